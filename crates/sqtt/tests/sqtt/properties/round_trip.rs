//! Decoding gives back each token that was encoded, with its time and fields.

use proptest::prelude::*;
use proptest::sample::Index;
use wavesight_sqtt::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Mi400};
use wavesight_sqtt::{Cycle, Place, Tokens};
use wavesight_synth::{Queue, gfx9, place, rdna};

use crate::support::{RDNA, token};

/// A token's name and fields, as the decoder should give them.
type Expected = (&'static str, Vec<(&'static str, u64)>);

/// Random bits, from which a token takes as many as each field holds.
#[derive(Clone, Copy, Debug)]
struct Values([u64; 4]);

impl Values {
    fn queue(self) -> Queue {
        Queue { me: self.0[0] as u8 & 1, pipe: (self.0[0] >> 1) as u8 & 3 }
    }

    fn place(self, units: u8, slots: u8) -> Place {
        let [array, unit, simd, slot, ..] = self.0[1].to_le_bytes();
        place(array & 0x80 | (unit % units), simd % 4, slot % slots)
    }

    /// Two numbers of the given widths.
    fn pair(self, first: u32, second: u32) -> (u64, u64) {
        (self.0[2] >> (64 - first), self.0[3] >> (64 - second))
    }
}

fn place_fields(unit: &'static str, at: Place) -> Vec<(&'static str, u64)> {
    let fields =
        [("array", at.cu >> 7), (unit, at.cu & 0x7f), ("simd", at.simd), ("slot", at.slot)];
    fields.map(|(name, value)| (name, value.into())).to_vec()
}

fn gfx9_tokens(values: Values) -> Vec<(gfx9::Token, Expected)> {
    use gfx9::Token::*;
    let (queue, place) = (values.queue(), values.place(16, 10));
    let Place { simd, slot, cu } = place;
    let at = |more: &[_]| [&place_fields("cu", place), more].concat();
    let of_wave = |more| vec![("simd", simd.into()), ("slot", slot.into()), more];
    let write = |address, value| {
        let (engine, pipe) = ((1 - queue.me).into(), queue.pipe.into());
        vec![("engine", engine), ("pipe", pipe), ("address", address), ("value", value)]
    };
    let ((small, group), (short, word), (long, kind)) =
        (values.pair(7, 3), values.pair(16, 32), values.pair(48, 5));
    let (address, value) = (small as u8, word as u32);
    let (me, pipe) = (("me", queue.me.into()), ("pipe", queue.pipe.into()));
    let statuses = ("statuses", 2 << (2 * slot));
    vec![
        (Misc(gfx9::Misc::SurfaceSync), ("MISC", vec![("kind", 3)])),
        (Time { timestamp: long }, ("TIME", vec![("timestamp", long)])),
        (Reg { queue, write: true, address: short as u16, value }, ("REG", write(short, word))),
        (RegCs { queue, address, value }, ("REG_CS", write(small, word))),
        (RegCsPriv { queue, address, value }, ("REG_CS_PRIV", write(small, word))),
        (
            WaveStart { place, queue, count: small as u8, group: group as u8 },
            ("WAVE_START", at(&[me, pipe, ("count", small), ("group", group)])),
        ),
        (WaveAlloc(place), ("WAVE_ALLOC", at(&[]))),
        (WaveEnd(place), ("WAVE_END", at(&[]))),
        (Event, ("EVENT", vec![])),
        (EventCs, ("EVENT_CS", vec![])),
        (EventGfx1, ("EVENT_GFX1", vec![])),
        (Inst { simd, slot, kind: kind as u8 }, ("INST", of_wave(("type", kind)))),
        (InstPc { simd, slot, address: 4 * long }, ("INST_PC", of_wave(("dwords", long)))),
        (ShaderData { place, value }, ("SHADERDATA", at(&[("value", word)]))),
        (
            gfx9::Token::issue(simd, slot, gfx9::Status::Issued),
            ("ISSUE", vec![("simd", simd.into()), statuses]),
        ),
        (
            Perf { cu, bank: simd, counters: [0x1fff; 4] },
            ("PERF", [&at(&[])[..2], &[("bank", simd.into())]].concat()),
        ),
    ]
}

fn rdna_tokens(generation: Generation, values: Values) -> Vec<(rdna::Token, Expected)> {
    use rdna::Token::*;
    let recent = generation >= Gfx12;
    let (queue, place) = (values.queue(), values.place(if recent { 16 } else { 8 }, 32));
    let slot = place.slot;
    let at = |more: &[_]| [&place_fields("wgp", place), more].concat();
    let of_wave = |more: &[_]| [&[("slot", slot.into())], more].concat();
    let (me, pipe) = (("me", queue.me.into()), ("pipe", queue.pipe.into()));
    let code_bits = [Gfx12, Mi400].iter().filter(|&&it| it <= generation).count() as u32 + 7;
    let ((count, id), (short, word)) = (values.pair(7, 6), values.pair(16, 32));
    let ((code, dwords), (byte, clock)) =
        (values.pair(code_bits, if recent { 55 } else { 46 }), values.pair(8, 36));
    let (slots, value, privileged) = (short as u16, word as u32, recent && id % 2 == 1);
    let launch = [me, pipe, ("count", count)];
    let (count, workgroup) = (count as u8, Some(id as u8 / 2));
    let long = if recent { &[("workgroup", id / 2), ("other_form", 0)][..] } else { &[] };
    let origin = if recent { &[("origin", privileged.into())][..] } else { &[] };
    let data = |value| at(&[&[("value", value)], origin].concat());
    let flags = rdna::Flags { rinse: true, power_stall_end: true, ..Default::default() };
    let bare = |token, name| (token, (name, vec![]));

    let mut tokens = vec![
        (Realtime(clock), ("TIMESTAMP", vec![("value", clock)])),
        (Inst { slot, code: code as u16 }, ("INST", of_wave(&[("code", code)]))),
        (Immediate { slot }, ("IMMEDIATE", of_wave(&[]))),
        (ImmediateMask { slots }, ("IMMEDIATE_MASK", vec![("slots", short)])),
        (Ready { slots }, ("READY", vec![("slots", short)])),
        (NewPc { slot, address: 4 * dwords }, ("NEW_PC", of_wave(&[("dwords", dwords)]))),
        (WaveStart { place, queue, count }, ("WAVE_START", at(&launch))),
        (
            WaveStartLong { place, queue, count, workgroup },
            ("WAVE_START_LONG", at(&[&launch, long].concat())),
        ),
        (WaveEnd(place), ("WAVE_END", at(&[]))),
        (Data { place, value, privileged }, ("DATA", data(word))),
        (DataShort { place, value: byte as u8, privileged }, ("DATA_SHORT", data(byte))),
        (Misc(flags), ("MISC", vec![("rinse", 1), ("save_context", 0), ("didt_stall_end", 1)])),
        (
            Event { queue, id: id as u8, bottom_of_pipe: true },
            ("EVENT", vec![me, pipe, ("id", id), ("bottom_of_pipe", 1)]),
        ),
        (
            Reg { queue, compute: true, address: slots, value },
            ("REG", vec![me, pipe, ("compute", 1), ("address", short), ("value", word)]),
        ),
        (
            Initiator { queue, kind: place.simd, value },
            ("INITIATOR", vec![me, pipe, ("kind", place.simd.into()), ("value", word)]),
        ),
        bare(WaveAlloc, "WAVE_ALLOC"),
        bare(Utilisation, "UTILISATION"),
        bare(EventSync, "EVENT_SYNC"),
        bare(Undefined, "UNDEFINED"),
        bare(Nop, "NOP"),
    ];
    if generation == Mi400 {
        tokens.push(bare(LdsConfig, "LDS_CONFIG"));
    } else {
        tokens.push((Valu { slot }, ("VALU", of_wave(&[]))));
        tokens.extend([bare(AluExec, "ALU_EXEC"), bare(MemExec, "MEM_EXEC")]);
    }
    if recent {
        tokens.extend([bare(Popcount1, "POPCOUNT_1"), bare(Popcount3, "POPCOUNT_3")]);
    }
    if generation == Gfx11 {
        tokens.push((NotData, ("DATA_SHORT", vec![("not_data", 1)])));
    }
    if generation != Gfx10 {
        tokens.push((Lost, ("TIMESTAMP", vec![("lost", 1), ("realtime", 0)])));
    }
    tokens
}

/// The gap before each token in clock steps, which token it is, and its fields.
fn steps() -> impl Strategy<Value = Vec<(Cycle, Index, Values)>> {
    let gap = prop_oneof![0..2i64, 0..24i64, 0..2000i64];
    prop::collection::vec((gap, any::<Index>(), any::<[u64; 4]>().prop_map(Values)), 1..60)
}

/// Whether the encoder may have added `token`, to pass time or to close a long start.
fn is_filler(token: &wavesight_sqtt::Token) -> bool {
    ["HEADER", "NOP", "TIME", "MEDIUM_TIME", "TIMESTAMP"].contains(&token.name)
        || ["MISC", "READY"].contains(&token.name) && token.fields().all(|field| field.1 == 0)
}

#[track_caller]
fn assert_tokens(trace: &[u8], expected: &[(Cycle, Expected)]) {
    let mut expected = expected.iter().peekable();
    for found in Tokens::new(trace).unwrap().map(Result::unwrap) {
        let matches = |(time, (name, fields)): &&(Cycle, Expected)| {
            let has = |&(name, value)| found.field(name) == Some(value);
            (found.time, found.name) == (*time, *name) && fields.iter().all(has)
        };
        let fits = expected.next_if(matches).is_some() || is_filler(&found);
        assert!(fits, "found {}, expected {:?}", token(&found), expected.peek());
    }
    assert_eq!(expected.next(), None);
}

proptest! {
    #![proptest_config(super::seeded(300))]

    #[test]
    fn gfx9_tokens_come_back(steps in steps()) {
        let mut encoder = gfx9::Encoder::new(gfx9::Header::default());
        let (mut time, mut expected) = (0, Vec::new());
        for (gap, choice, values) in steps {
            let (token, read) = choice.get(&gfx9_tokens(values)).clone();
            time += gap * gfx9::TICK;
            encoder.at(time).put(token);
            expected.push((time, read));
        }
        assert_eq!(Generation::detect(&encoder.finish()), Ok(Gfx9));
        assert_tokens(&encoder.finish(), &expected);
    }

    #[test]
    fn later_tokens_come_back(generation in prop::sample::select(&RDNA[..]), steps in steps()) {
        let mut encoder = rdna::Encoder::new(generation, rdna::Header::default());
        let (mut time, mut expected) = (0, Vec::new());
        for (gap, choice, values) in steps {
            let (token, read) = choice.get(&rdna_tokens(generation, values)).clone();
            time += gap;
            encoder.at(time).put(token);
            expected.push((time, read));
        }
        assert_tokens(&encoder.finish(), &expected);
    }

    #[test]
    fn mi400_vector_instructions_reach_their_waves(
        issues in prop::collection::vec((0..7i64, 0..8u8), 1..100),
    ) {
        let mut trace = wavesight_synth::Trace::new(Mi400);
        (0..8).for_each(|slot| _ = trace.start(place(0, 0, slot)));
        let mut expected = vec![Vec::new(); 8];
        for (gap, slot) in issues {
            trace.after(gap).put_rdna(rdna::Token::Valu { slot });
            expected[usize::from(slot)].push(trace.now());
        }
        let waves = crate::support::decode(&trace.finish()).waves;
        let times = waves.iter().map(|wave| wave.instructions.iter().map(|it| it.time).collect());
        prop_assert_eq!(times.collect::<Vec<Vec<_>>>(), expected);
    }
}
