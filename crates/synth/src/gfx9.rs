//! Writes the tokens of Vega, MI200, MI300 and MI350.
//!
//! ```
//! use wavesight_synth::gfx9::{Encoder, Header, Token};
//! use wavesight_synth::place;
//!
//! let mut encoder = Encoder::new(Header::default());
//! encoder.at(4).put(Token::WaveEnd(place(1, 2, 3)));
//! assert_eq!(encoder.finish(), [0, 0xa0, 0, 0, 0, 0, 0, 0, 0x56, 0x8c]);
//! ```

use wavesight_sqtt::{Cycle, Place};

use crate::Queue;
use crate::word::Word;

/// The clock advances in steps of this many cycles.
pub const TICK: Cycle = 4;

/// The word that the profiler puts before the tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// 4 up to MI200, 5 for MI300, 6 for MI350.
    pub chip: u8,
    /// The compute unit whose instructions are traced.
    pub target_cu: u8,
    /// The shader engine.
    pub engine: u8,
    /// Whether the capture was double-buffered.
    pub double_buffered: bool,
}

impl Default for Header {
    fn default() -> Self {
        Self { chip: 5, target_cu: 0, engine: 0, double_buffered: false }
    }
}

/// What a [`Token::Misc`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Misc {
    TimePasses,
    TimeReset,
    PacketLost,
    SurfaceSync,
    TraceStallBegin,
    TraceStallEnd,
    SaveContext,
    Reserved,
}

/// What the wave in one slot did, in a [`Token::Issue`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Status {
    Nothing,
    Stalled,
    Issued,
    Immediate,
}

/// The instruction types of a [`Token::Inst`].
#[allow(missing_docs)]
pub mod kind {
    pub const SMEM_READ: u8 = 0;
    pub const SALU: u8 = 1;
    pub const VMEM_READ: u8 = 2;
    pub const VMEM_WRITE: u8 = 3;
    pub const FLAT_WRITE: u8 = 4;
    pub const VALU: u8 = 5;
    pub const LDS: u8 = 6;
    pub const WRITE_PC: u8 = 7;
    pub const EXPORT_REQUEST: u8 = 8;
    pub const JUMP: u8 = 12;
    pub const NEXT: u8 = 13;
    pub const FLAT_READ: u8 = 14;
    pub const MESSAGE: u8 = 15;
    pub const SMEM_WRITE: u8 = 16;
    pub const SALU_64: u8 = 17;
    pub const VALU_64: u8 = 18;
    pub const REPLAY_SMEM_READ: u8 = 19;
    pub const REPLAY_VMEM_READ: u8 = 21;
    pub const MATRIX: u8 = 28;
    pub const TRAP: u8 = 29;
}

/// One token, without its time. Bit 7 of a `cu` is the shader array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Token {
    Misc(Misc),
    Time { timestamp: u64 },
    Reg { queue: Queue, write: bool, address: u16, value: u32 },
    WaveStart { place: Place, queue: Queue, count: u8, group: u8 },
    WaveAlloc(Place),
    RegCs { queue: Queue, address: u8, value: u32 },
    WaveEnd(Place),
    Event,
    EventCs,
    EventGfx1,
    Inst { simd: u8, slot: u8, kind: u8 },
    InstPc { simd: u8, slot: u8, address: u64 },
    ShaderData { place: Place, value: u32 },
    Issue { simd: u8, slots: [Status; 10] },
    Perf { cu: u8, bank: u8, counters: [u16; 4] },
    RegCsPriv { queue: Queue, address: u8, value: u32 },
}

impl Token {
    /// An `Issue` token that concerns one slot.
    pub fn issue(simd: u8, slot: u8, status: Status) -> Self {
        let mut slots = [Status::Nothing; 10];
        slots[usize::from(slot)] = status;
        Self::Issue { simd, slots }
    }

    fn delta_width(self) -> u32 {
        if matches!(self, Self::Misc(_)) { 8 } else { 1 }
    }

    /// The token's bits with a delta of 0, and its length in bytes.
    fn encode(self) -> (Word, usize) {
        let unit = |kind, cu: u8| Word(kind).with(5, 1, cu >> 7).with(6, 4, cu & 0x7f);
        let placed = |kind, at: Place| unit(kind, at.cu).with(10, 4, at.slot).with(14, 2, at.simd);
        let queued = |kind, queue: Queue| Word(kind).with(5, 2, queue.pipe).flag(7, queue.me == 0);
        let compute = |kind, queue, address: u8, value: u32| {
            (queued(kind, queue).with(9, 7, address).with(16, 32, value), 6)
        };
        let slotted = |kind, simd: u8, slot: u8| Word(kind).with(5, 4, slot).with(9, 2, simd);
        match self {
            Self::Misc(misc) => (Word(0).with(13, 3, misc as u8), 2),
            Self::Time { timestamp } => (Word(1).with(16, 48, timestamp), 8),
            Self::Reg { queue, write, address, value } => {
                let userdata = queued(2, queue).with(10, 3, 3u8).flag(15, write);
                (userdata.with(16, 16, address).with(32, 32, value), 8)
            }
            Self::WaveStart { place, queue, count, group } => {
                let word = placed(3, place).with(16, 2, queue.pipe).with(18, 2, queue.me);
                (word.with(22, 7, count).with(29, 3, group), 4)
            }
            Self::WaveAlloc(place) => (placed(4, place), 2),
            Self::RegCs { queue, address, value } => compute(5, queue, address, value),
            Self::WaveEnd(place) => (placed(6, place), 2),
            Self::Event => (Word(7), 2),
            Self::EventCs => (Word(8), 2),
            Self::EventGfx1 => (Word(9), 2),
            Self::Inst { simd, slot, kind } => (slotted(10, simd, slot).with(11, 5, kind), 2),
            Self::InstPc { simd, slot, address } => {
                (slotted(11, simd, slot).with(16, 48, address / 4), 8)
            }
            Self::ShaderData { place, value } => (placed(12, place).with(16, 32, value), 6),
            Self::Issue { simd, slots } => {
                let statuses = slots.iter().rev().fold(0, |all, &one| all << 2 | one as u32);
                (Word(13).with(5, 2, simd).with(8, 20, statuses), 4)
            }
            Self::Perf { cu, bank, counters: [a, b, c, d] } => {
                let word = unit(14, cu).with(10, 2, bank).with(12, 13, a).with(25, 13, b);
                (word.with(38, 13, c).with(51, 13, d), 8)
            }
            Self::RegCsPriv { queue, address, value } => compute(15, queue, address, value),
        }
    }
}

/// Appends tokens to a trace. It panics on a value that the format cannot hold.
#[derive(Clone, Debug)]
pub struct Encoder {
    pub(crate) bytes: Vec<u8>,
    /// The time that a decoder has reached after the bytes so far.
    clock: Cycle,
    now: Cycle,
}

impl Encoder {
    /// A trace that holds only its header.
    pub fn new(header: Header) -> Self {
        let word = Word(0).with(13, 3, header.chip).with(20, 5, header.target_cu);
        let word = word.with(26, 6, header.engine).flag(32, header.double_buffered);
        Self { bytes: word.0.to_le_bytes()[..8].to_vec(), clock: 0, now: 0 }
    }

    /// Sets the time of the next tokens: a multiple of [`TICK`], not before the last.
    #[track_caller]
    pub fn at(&mut self, time: Cycle) -> &mut Self {
        assert!(time >= self.now && time % TICK == 0, "cannot go from {} to {time}", self.now);
        self.now = time;
        self
    }

    /// Appends `token` at the present time, after as many time tokens as that takes.
    pub fn put(&mut self, token: Token) -> &mut Self {
        let now = self.now;
        loop {
            let ticks = (now - self.clock) / TICK;
            if ticks >> token.delta_width() == 0 {
                return self.raw(ticks as u8, token);
            }
            self.raw(ticks.min(255) as u8, Token::Misc(Misc::TimePasses));
        }
    }

    /// Appends exactly `token`, with `delta` ticks in its delta field.
    pub fn raw(&mut self, delta: u8, token: Token) -> &mut Self {
        let (word, length) = token.encode();
        let word = word.with(4, token.delta_width(), delta);
        self.bytes.extend_from_slice(&word.0.to_le_bytes()[..length]);
        self.clock += TICK * Cycle::from(delta);
        self.now = self.now.max(self.clock);
        self
    }

    /// The trace.
    pub fn finish(&self) -> Vec<u8> {
        self.bytes.clone()
    }
}
