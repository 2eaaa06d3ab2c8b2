//! Random streams of valid tokens in orders that no hardware writes.
//!
//! Each stream has its own mix of tokens, so that what is rare in one is dense in another.

use fastrand::Rng;
use wavesight_sqtt::Generation::{self, Gfx9, Gfx10, Mi400};
use wavesight_sqtt::{Cycle, Place};
use wavesight_synth::gfx9::Misc::{TimeReset, TraceStallBegin};
use wavesight_synth::gfx9::Status;
use wavesight_synth::rdna::{code, count};
use wavesight_synth::{Queue, Trace, gfx9, place, rdna};

const KINDS: u8 = 16;

struct Stream {
    trace: Trace,
    rng: Rng,
    slots: u8,
    has_traps: bool,
}

/// A trace of about `bytes` bytes.
pub fn stream(generation: Generation, seed: u64, bytes: usize) -> Vec<u8> {
    stream_of_waves(generation, seed, bytes, false)
}

/// The same, in which waves seldom start or end if they `are_long`.
pub fn stream_of_waves(generation: Generation, seed: u64, bytes: usize, are_long: bool) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let weights = (0..KINDS).map(|kind| match kind {
        0..4 => [5, 20, 100][rng.usize(..3)],
        4..6 => [2, 10][rng.usize(..2)],
        _ => [0, 0, 1, 1, 20][rng.usize(..5)],
    });
    let kinds: Vec<u8> = (0..).zip(weights).flat_map(|(kind, weight)| vec![kind; weight]).collect();
    let (slots, has_traps, gap_percent) = (rng.u8(1..=4), rng.u8(..4) == 0, rng.u8(10..100));
    let is_divisible = rng.u8(..4) != 0 && !are_long;
    let mut stream = Stream { trace: Trace::new(generation), rng, slots, has_traps };
    stream.trace.restate_clock().enable_userdata().program(0x1000);
    while stream.trace.buffered_bytes() < bytes {
        if stream.rng.u8(..100) < gap_percent {
            stream.pass_time();
        }
        if is_divisible && stream.rng.u8(..40) == 0 {
            stream.end_all_waves();
        }
        let kind = kinds[stream.rng.usize(..kinds.len())];
        if are_long
            && (4..6).contains(&kind)
            && stream.trace.buffered_bytes() > 200
            && stream.rng.u8(..) > 0
        {
            continue;
        }
        if generation == Gfx9 { stream.put_gfx9(kind) } else { stream.put_rdna(kind) }
    }
    let mut trace = stream.trace.finish();
    // Half of the traces end without padding, or inside a token.
    trace.truncate(trace.len() - if stream.rng.bool() { stream.rng.usize(..40) } else { 0 });
    trace
}

/// A gfx9 trace of a few waves that stall, issue and report as hardware does, but for one token in
/// `rarity`. Such orders test where the vector path's usual case ends.
pub fn nearly_regular_gfx9(seed: u64, rarity: u32) -> Vec<u8> {
    use Status::*;
    let (mut rng, mut trace) = (Rng::with_seed(seed), Trace::new(Gfx9));
    let places = Vec::from_iter((0..rng.u8(1..12)).map(|wave| place(0, wave % 4, wave / 4 * 4)));
    trace.restate_clock().program(0x1000);
    places.iter().for_each(|&place| _ = trace.start(place));
    // For each wave: whether it is stalled, and how many of its instructions are unreported.
    let mut waves = vec![(false, 0); places.len()];
    for _ in 0..6000 {
        let index = rng.usize(..places.len());
        let (Place { simd, slot, .. }, (stalled, unreported)) = (places[index], &mut waves[index]);
        let is_odd = rng.u32(..rarity) == 0;
        trace.after(gfx9::TICK * if is_odd { rng.i64(0..2) } else { rng.i64(1..4) });
        let status = match rng.u8(..8) {
            _ if is_odd => [Nothing, Stalled, Issued, Immediate][rng.usize(..4)],
            0..6 if *unreported > 0 => Nothing,
            _ if *unreported > 1 => Nothing,
            0 if !*stalled => Immediate,
            1..3 | 6 if !*stalled => Stalled,
            _ => Issued,
        };
        if status == Nothing {
            let kind =
                if is_odd { rng.u8(..gfx9::kind::TRAP) } else { [0, 2, 5, 6][rng.usize(..4)] };
            trace.put_gfx9(gfx9::Token::Inst { simd, slot, kind });
            *unreported = 0.max(*unreported - 1);
        } else {
            let slots =
                std::array::from_fn(|at| if at == usize::from(slot) { status } else { Nothing });
            trace.put_gfx9(gfx9::Token::Issue { simd, slots });
            (*stalled, *unreported) =
                (status == Stalled, *unreported + i32::from(status == Issued));
        }
    }
    trace.finish()
}

impl Stream {
    fn pass_time(&mut self) {
        let longest = match self.rng.u8(..200) {
            0 => 40_000,
            1..8 => 900,
            8..40 => 30,
            _ => 3,
        };
        let step: Cycle = if self.trace.generation() == Gfx9 { gfx9::TICK } else { 1 };
        self.trace.after(step * self.rng.i64(1..=longest));
    }

    fn end_all_waves(&mut self) {
        for slot in 0..self.slots {
            self.trace.end(place(0, 0, slot)).end(place(0, 1, slot));
        }
    }

    /// Mostly on the traced SIMD.
    fn place(&mut self) -> Place {
        let rng = &mut self.rng;
        place(u8::from(rng.u8(..8) == 0), u8::from(rng.u8(..8) == 0), rng.u8(..self.slots))
    }

    fn put_gfx9(&mut self, kind: u8) {
        use gfx9::Token::*;
        let place @ Place { simd, slot, cu } = self.place();
        let Self { trace, rng, .. } = self;
        let types = if self.has_traps { 32 } else { gfx9::kind::TRAP };
        let status = [Status::Nothing, Status::Stalled, Status::Issued, Status::Immediate];
        match kind {
            0 | 1 => trace.issue_as(place, [0, 1, 2, 3, 4, 5, 6, 12, 13][rng.usize(..9)], 0),
            2 => trace.put_gfx9(Inst { simd, slot, kind: rng.u8(..types) }),
            3 => {
                let slots = std::array::from_fn(|_| status[rng.usize(..4)]);
                trace.put_gfx9(Issue { simd, slots })
            }
            4 => trace.start(place),
            5 => trace.end(place),
            6 => trace.lose_packets(),
            7 => trace.indirect_jump(place).new_pc(place, 4 * rng.u64(..0x800)),
            8 => trace.restate_clock(),
            9 => trace.put_gfx9(Time { timestamp: rng.u64(..1 << 32) }),
            10 => trace.put_gfx9(Perf { cu, bank: simd, counters: [rng.u16(..0x2000); 4] }),
            11 => trace.shader_data(place, rng.u32(..)).realtime(rng.u64(..)),
            12 => trace.dispatch().counter_interval(rng.u32(..64)),
            13 => trace.put_gfx9(Misc([TraceStallBegin, TimeReset][rng.usize(..2)])),
            14 if self.has_traps => trace.request_save().save(place),
            14 => trace.put_gfx9(WaveAlloc(place)),
            _ => trace.restore(place).resume(place),
        };
    }

    fn put_rdna(&mut self, kind: u8) {
        use rdna::Token::*;
        let place @ Place { slot, .. } = self.place();
        let Self { trace, rng, .. } = self;
        let (generation, queue) = (trace.generation(), Queue::default());
        let slots = rng.u16(..1 << self.slots);
        let codes = [code::SALU, code::JUMP, code::NEXT, code::LDS_READ, code::OTHER_SIMD_LDS];
        let counts = [count::LAUNCH, count::SAVE, count::RESTORE];
        let count = counts[rng.usize(..if self.has_traps { 3 } else { 1 })];
        let workgroup = rng.bool().then_some(3);
        let token = match kind {
            0 => Valu { slot },
            1 => Inst { slot, code: codes[rng.usize(..codes.len())] },
            2 => Ready { slots },
            3 => [Immediate { slot }, ImmediateMask { slots }][rng.usize(..2)],
            4 => WaveStart { place, queue, count },
            5 => WaveEnd(place),
            6 if generation == Gfx10 => Misc(rdna::Flags { lost: true, ..Default::default() }),
            6 => Lost,
            7 => {
                trace.indirect_jump(place);
                NewPc { slot, address: 4 * rng.u64(..0x800) }
            }
            8 => [LongTime, Realtime(rng.u64(..1 << 36))][rng.usize(..2)],
            9 => WaveStartLong { place, queue, count, workgroup },
            10 if generation == Mi400 => [LdsConfig, MediumTime, Popcount1][rng.usize(..3)],
            10 => [AluExec, MemExec][rng.usize(..2)],
            11 => [Nop, WaveAlloc, Utilisation, EventSync, Undefined][rng.usize(..5)],
            12 => Initiator { queue, kind: 2, value: 1 },
            13 => DataShort { place, value: rng.u8(..), privileged: false },
            14 => NewPc { slot, address: 4 * rng.u64(..0x800) },
            _ => Inst { slot, code: rng.u16(..128) },
        };
        trace.put_rdna(token);
    }
}
