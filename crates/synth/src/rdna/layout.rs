//! Where each generation puts the bits of each token.

use std::ops::RangeInclusive;

use wavesight_sqtt::Generation::{self, Gfx10, Gfx11, Gfx12, Mi400};
use wavesight_sqtt::{Cycle, Place};

use super::{Flags, Header, Token};
use crate::Queue;
use crate::word::Word;

/// A token with everything filled in but its delta.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    word: Word,
    pub bits: u32,
    delta_low: u32,
    delta_width: u32,
    /// The cycles that a delta field of 0 stands for.
    least: Cycle,
}

impl Layout {
    fn new(prefix: u8, bits: u32) -> Self {
        Self { word: Word(prefix.into()), bits, delta_low: 0, delta_width: 0, least: 0 }
    }

    fn delta(self, low: u32, width: u32) -> Self {
        Self { delta_low: low, delta_width: width, ..self }
    }

    fn plus(self, least: Cycle) -> Self {
        Self { least, ..self }
    }

    #[track_caller]
    fn with(self, low: u32, width: u32, value: impl Into<u64>) -> Self {
        Self { word: self.word.with(low, width, value), ..self }
    }

    fn flag(self, bit: u32, value: bool) -> Self {
        self.with(bit, 1, value)
    }

    /// Array, SIMD and WGP are always neighbours, from bit `low` up.
    fn place(self, low: u32, wgp_width: u32, slot_low: u32, place: Place) -> Self {
        let unit = self.with(low, 1, place.cu >> 7).with(low + 3, wgp_width, place.cu & 0x7f);
        unit.with(low + 1, 2, place.simd).with(slot_low, 5, place.slot)
    }

    fn queue(self, low: u32, queue: Queue) -> Self {
        self.with(low, 2, queue.pipe).with(low + 2, 2, queue.me)
    }

    /// The cycles that the token can add to the clock.
    pub fn deltas(self) -> RangeInclusive<Cycle> {
        self.least..=self.least + (1 << self.delta_width) - 1
    }

    pub fn with_delta(self, cycles: Cycle) -> Word {
        assert!(self.deltas().contains(&cycles), "{cycles} cycles are not in {:?}", self.deltas());
        self.word.with(self.delta_low, self.delta_width, (cycles - self.least) as u64)
    }
}

pub(super) fn of(generation: Generation, token: Token) -> Layout {
    let new = Layout::new;
    let since_gfx12 = generation >= Gfx12;
    let smallest = if generation == Mi400 { 8 } else { 4 };
    let mask = |prefix, slots: u16| new(prefix, 24).delta(5, 3).with(8, 16, slots);
    let timestamp = new(0b000_0001, if generation == Gfx11 { 48 } else { 64 });
    match (token, generation) {
        (Token::Nop, _) => new(0b0000, smallest),
        (Token::Undefined, _) => new(0b0111, smallest),
        (Token::Header(fields), _) => header(generation, fields),

        (Token::Time, Mi400) => new(0b1110, 8).delta(4, 4).plus(1),
        (Token::Time, _) => new(0b1000, 8).delta(4, 4).plus(4),
        (Token::MediumTime, Mi400) => new(0b1010_0110, 16).delta(8, 8),
        (Token::LongTime, Gfx10) => timestamp.flag(14, true).delta(16, 48),
        (Token::LongTime, _) => timestamp.delta(12, timestamp.bits - 12),
        (Token::Lost, Gfx11 | Gfx12 | Mi400) => of(generation, Token::LongTime).flag(8, true),
        (Token::Realtime(value), Gfx10) => timestamp.flag(15, true).with(16, 48, value),
        (Token::Realtime(value), Gfx11) => timestamp.flag(9, true).with(12, 36, value),
        (Token::Realtime(value), _) => timestamp.flag(7, true).with(12, 52, value),

        (Token::Inst { slot, code }, Gfx10 | Gfx11) => {
            new(0b0010, 20).delta(4, 3).with(8, 5, slot).with(13, 7, code)
        }
        (Token::Inst { slot, code }, Gfx12) => {
            new(0b010, 20).delta(3, 3).with(7, 5, slot).with(12, 8, code)
        }
        (Token::Inst { slot, code }, Mi400) => {
            new(0b0010, 24).delta(4, 2).with(7, 5, slot).with(12, 9, code)
        }
        (Token::Valu { slot }, Gfx10 | Gfx11 | Gfx12) => {
            new(0b011, 12).delta(3, 3).with(7, 5, slot)
        }
        (Token::RecentValu { position: position @ 0..3 }, Mi400) => {
            new(0b011, 8).delta(4, 2).plus(1).with(6, 2, position)
        }
        (Token::RecentValu { position }, Mi400) => {
            new(0b011, 8).delta(4, 1).plus(1).with(5, 3, position + 3)
        }
        (Token::Immediate { slot }, Mi400) => new(0b1101, 16).delta(7, 3).with(10, 5, slot),
        (Token::Immediate { slot }, _) => new(0b1101, 12).delta(4, 3).with(7, 5, slot),
        (Token::ImmediateMask { slots }, _) => mask(0b00100, slots),
        (Token::Ready { slots }, _) => mask(0b10100, slots),
        (Token::NewPc { slot, address }, _) => {
            let (bits, width) = if since_gfx12 { (72, 55) } else { (64, 46) };
            new(0b010_0001, bits).delta(8, 3).with(11, 5, slot).with(16, width, address / 4)
        }

        (Token::WaveStart { place, queue, count }, _) => {
            start(new(0b01100, 32), since_gfx12, place, queue, count)
        }
        (Token::WaveStartLong { place, queue, count, .. }, Gfx10 | Gfx11) => {
            start(new(0b11100, 48), false, place, queue, count)
        }
        (Token::WaveStartLong { place, queue, count, workgroup }, _) => {
            let long = start(new(0b11100, 40), true, place, queue, count);
            long.flag(32, workgroup.is_none()).with(33, 5, workgroup.unwrap_or(0))
        }
        (Token::WaveAlloc, _) => new(0b00101, if since_gfx12 { 24 } else { 20 }).delta(5, 3),
        (Token::WaveEnd(place), Mi400) => new(0b100_0001, 24).delta(7, 3).place(10, 4, 17, place),
        (Token::WaveEnd(place), Gfx12) => new(0b10101, 20).delta(5, 3).place(8, 4, 15, place),
        (Token::WaveEnd(place), _) => new(0b10101, 20).delta(5, 3).place(8, 3, 15, place),

        (Token::Data { place, value, privileged: false }, Gfx10 | Gfx11) => {
            new(0b00110, 52).delta(5, 3).place(8, 3, 15, place).with(20, 32, value)
        }
        (Token::DataShort { place, value, privileged: false }, Gfx10 | Gfx11) => {
            new(0b10110, 28).delta(5, 3).place(8, 3, 15, place).with(20, 8, value)
        }
        (Token::NotData, Gfx11) => new(0b10110, 28).delta(5, 3).flag(14, true),
        (Token::Data { place, value, privileged }, Gfx12 | Mi400) => {
            let data = new(0b000_0110, 56).delta(7, 3).place(10, 4, 17, place);
            data.with(22, 32, value).flag(54, privileged)
        }
        (Token::DataShort { place, value, privileged }, Gfx12 | Mi400) => {
            let data = new(0b100_0110, 32).delta(7, 3).place(10, 4, 17, place);
            data.with(22, 8, value).flag(30, privileged)
        }

        (Token::Misc(flags), _) => misc(generation, flags),
        (Token::Event { queue, id, bottom_of_pipe }, _) => {
            let event = new(0b0110_0001, 24).delta(8, 3).flag(11, bottom_of_pipe);
            event.queue(14, queue).with(18, 6, id)
        }
        (Token::Reg { queue, compute, address, value }, _) => {
            let write = new(0b1001, 64).delta(4, 3).queue(7, queue).flag(15, compute);
            write.with(16, 16, address).with(32, 32, value)
        }
        (Token::Initiator { queue, kind, value }, _) => {
            new(0b111_0001, 64).delta(7, 3).queue(14, queue).with(18, 2, kind).with(20, 32, value)
        }

        (Token::AluExec, Gfx10 | Gfx11 | Gfx12) => new(0b1110, 8).delta(4, 2),
        (Token::MemExec, Gfx10 | Gfx11 | Gfx12) => new(0b1111, 8).delta(4, 2),
        (Token::Popcount1, Gfx12 | Mi400) => new(0b110_0110, 24).delta(7, 3),
        (Token::Popcount3, Gfx12 | Mi400) => new(0b01_0110, 48).delta(6, 3),
        (Token::LdsConfig, Mi400) => new(0b0010_0110, 24).delta(8, 2),
        (Token::Utilisation, Gfx10) => new(0b011_0001, 64).delta(7, 2),
        (Token::Utilisation, _) => new(0b011_0001, 48).delta(7, 2),
        (Token::EventSync, _) => new(0b1110_0001, 32).delta(8, 3),
        _ => panic!("{generation} has no {token:?}"),
    }
}

fn header(generation: Generation, header: Header) -> Layout {
    let common = |version: u8, wgp_width| {
        let word = Layout::new(0b001_0001, 64).with(7, 6, version).with(13, 2, header.simd);
        word.with(15, wgp_width, header.cu & 0x7f).with(19, 1, header.cu >> 7)
    };
    match generation {
        Gfx10 => common(if header.rdna1 { 1 } else { 2 }, 3).with(28, 4, header.dp_rate),
        Gfx11 => common(3, 3).with(28, 3, header.dp_rate),
        Gfx12 => {
            let rates = common(4, 3).with(28, 3, header.dp_rate).with(33, 3, header.dp_derate);
            rates.flag(43, header.double_buffered).flag(59, header.no_barrier_wait)
        }
        _ => common(5, 4).flag(43, header.double_buffered).flag(60, header.fast_transcendental),
    }
}

fn start(token: Layout, since_gfx12: bool, place: Place, queue: Queue, count: u8) -> Layout {
    let (wgp_width, slot_low, pipe_low) = if since_gfx12 { (4, 15, 20) } else { (3, 13, 21) };
    let placed = token.delta(5, 2).place(7, wgp_width, slot_low, place);
    placed.with(pipe_low, 2, queue.pipe).with(pipe_low + 2, 1, queue.me).with(25, 7, count)
}

fn misc(generation: Generation, flags: Flags) -> Layout {
    let (first, absent) = match generation {
        Gfx10 => (flags.lost, flags.monitor_sample),
        _ => (flags.monitor_sample, flags.lost),
    };
    assert!(!absent, "{generation} cannot report {flags:?}");
    let token = Layout::new(0b101_0001, 24);
    let (token, bits) = if generation == Mi400 {
        let cluster = token.flag(18, flags.cluster_first).flag(19, flags.cluster_last);
        (cluster.with(20, 4, flags.cluster).delta(7, 3), [10, 11, 12, 13, 14, 15, 16])
    } else {
        (token.delta(7, 9), [16, 17, 19, 20, 21, 22, 23])
    };
    let values = [
        first,
        flags.rinse,
        flags.save_context,
        flags.trace_stall_begin,
        flags.trace_stall_end,
        flags.power_stall_begin,
        flags.power_stall_end,
    ];
    bits.into_iter().zip(values).fold(token, |token, (bit, value)| token.flag(bit, value))
}
