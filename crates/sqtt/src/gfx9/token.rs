//! The gfx9 token table.
//!
//! Tokens are one to four 16-bit units long. The low four bits give the type, and every token
//! carries a time delta in steps of four cycles.

use crate::Place;
use crate::bits::{Field, field, flag};
use crate::registers::{Queue, Write};

pub(crate) const MISC: u8 = 0;
pub(crate) const TIME: u8 = 1;
pub(crate) const REG: u8 = 2;
pub(crate) const WAVE_START: u8 = 3;
pub(crate) const WAVE_ALLOC: u8 = 4;
pub(crate) const REG_CS: u8 = 5;
pub(crate) const WAVE_END: u8 = 6;
pub(crate) const INST: u8 = 10;
pub(crate) const INST_PC: u8 = 11;
pub(crate) const SHADERDATA: u8 = 12;
pub(crate) const ISSUE: u8 = 13;
pub(crate) const PERF: u8 = 14;
pub(crate) const REG_CS_PRIV: u8 = 15;

pub(crate) const CYCLES_PER_TICK: i64 = 4;
pub(crate) const SLOTS: u8 = 10;

/// The kinds of `MISC` token.
pub(crate) mod misc {
    pub const TIME_RESET: u8 = 1;
    pub const PACKET_LOST: u8 = 2;
    pub const STALL_BEGIN: u8 = 4;
    pub const STALL_END: u8 = 5;
    pub const SAVE_CONTEXT: u8 = 6;
}

pub(crate) const MISC_KIND: Field = field(15, 13);
pub(crate) const TIMESTAMP: Field = field(63, 16);
pub(crate) const ARRAY: Field = flag(5);
pub(crate) const CU: Field = field(9, 6);
const SLOT: Field = field(13, 10);
const SIMD: Field = field(15, 14);
pub(crate) const START_PIPE: Field = field(17, 16);
pub(crate) const START_ME: Field = field(19, 18);
pub(crate) const START_COUNT: Field = field(28, 22);
pub(crate) const START_GROUP: Field = field(31, 29);
pub(crate) const REG_PIPE: Field = field(6, 5);
pub(crate) const REG_ENGINE: Field = field(8, 7);
pub(crate) const REG_IS_WRITE: Field = flag(15);
pub(crate) const REG_ADDRESS: Field = field(31, 16);
pub(crate) const REG_VALUE: Field = field(63, 32);
pub(crate) const COMPUTE_ADDRESS: Field = field(15, 9);
pub(crate) const VALUE: Field = field(47, 16);
pub(crate) const INST_SLOT: Field = field(8, 5);
pub(crate) const INST_SIMD: Field = field(10, 9);
/// The SIMD and the slot as one field, whose value is 16 × SIMD + slot.
pub(crate) const INST_WAVE: Field = field(10, 5);
pub(crate) const INST_TYPE: Field = field(15, 11);
/// The type and the SIMD as one field, whose value is 4 × type + SIMD.
pub(crate) const INST_TYPE_AND_SIMD: Field = field(15, 9);
pub(crate) const PC_WORDS: Field = field(63, 16);
pub(crate) const ISSUE_SIMD: Field = field(6, 5);
/// Two bits for each of the ten slots.
pub(crate) const ISSUE_STATUSES: Field = field(27, 8);
pub(crate) const BANK: Field = field(11, 10);
pub(crate) const COUNTERS: [Field; 4] =
    [field(24, 12), field(37, 25), field(50, 38), field(63, 51)];

pub(crate) struct Type {
    pub name: &'static str,
    pub bytes: u8,
    pub fields: &'static [&'static [(&'static str, Field)]],
}

const PLACE: &[(&str, Field)] = &[("array", ARRAY), ("cu", CU), ("simd", SIMD), ("slot", SLOT)];
const WAVE: &[(&str, Field)] = &[("simd", INST_SIMD), ("slot", INST_SLOT)];
const QUEUE: &[(&str, Field)] = &[("engine", REG_ENGINE), ("pipe", REG_PIPE)];
const COMPUTE: &[(&str, Field)] = &[("address", COMPUTE_ADDRESS), ("value", VALUE)];
const USERDATA: &[(&str, Field)] =
    &[("write", REG_IS_WRITE), ("address", REG_ADDRESS), ("value", REG_VALUE)];
const LAUNCH: &[(&str, Field)] =
    &[("me", START_ME), ("pipe", START_PIPE), ("count", START_COUNT), ("group", START_GROUP)];
const SAMPLE: &[(&str, Field)] = &[
    ("array", ARRAY),
    ("cu", CU),
    ("bank", BANK),
    ("counter0", COUNTERS[0]),
    ("counter1", COUNTERS[1]),
    ("counter2", COUNTERS[2]),
    ("counter3", COUNTERS[3]),
];

#[rustfmt::skip]
pub(crate) static TYPES: [Type; 16] = [
    Type { name: "MISC", bytes: 2, fields: &[&[("array", flag(12)), ("kind", MISC_KIND)]] },
    Type { name: "TIME", bytes: 8, fields: &[&[("timestamp", TIMESTAMP)]] },
    Type { name: "REG", bytes: 8, fields: &[QUEUE, USERDATA] },
    Type { name: "WAVE_START", bytes: 4, fields: &[PLACE, LAUNCH] },
    Type { name: "WAVE_ALLOC", bytes: 2, fields: &[PLACE] },
    Type { name: "REG_CS", bytes: 6, fields: &[QUEUE, COMPUTE] },
    Type { name: "WAVE_END", bytes: 2, fields: &[PLACE] },
    Type { name: "EVENT", bytes: 2, fields: &[] },
    Type { name: "EVENT_CS", bytes: 2, fields: &[] },
    Type { name: "EVENT_GFX1", bytes: 2, fields: &[] },
    Type { name: "INST", bytes: 2, fields: &[WAVE, &[("type", INST_TYPE)]] },
    Type { name: "INST_PC", bytes: 8, fields: &[WAVE, &[("error", flag(15)), ("dwords", PC_WORDS)]] },
    Type { name: "SHADERDATA", bytes: 6, fields: &[PLACE, &[("value", VALUE)]] },
    Type { name: "ISSUE", bytes: 4, fields: &[&[("simd", ISSUE_SIMD), ("statuses", ISSUE_STATUSES)]] },
    Type { name: "PERF", bytes: 8, fields: &[SAMPLE] },
    Type { name: "REG_CS_PRIV", bytes: 6, fields: &[QUEUE, COMPUTE] },
];

/// What an `ISSUE` token says of a slot.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Status {
    Stalled = 1,
    Issued = 2,
    /// A wait or a no-op has completed.
    Immediate = 3,
}

impl Status {
    /// The status in the low two bits, which are not both 0.
    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        match bits & 3 {
            1 => Self::Stalled,
            2 => Self::Issued,
            _ => Self::Immediate,
        }
    }
}

/// A token in the low bits of a word; the bits beyond its length are those of later tokens.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token(pub u64);

impl Token {
    /// The token at `offset`, unless the trace ends before it does.
    #[inline]
    pub fn read(trace: &[u8], offset: usize) -> Option<Self> {
        let token = Self(crate::bits::load(trace, offset) as u64);
        (offset + token.bytes() <= trace.len()).then_some(token)
    }

    #[inline(always)]
    pub fn get(self, field: Field) -> u64 {
        self.0 >> field.low & field.mask
    }

    #[inline(always)]
    pub fn byte(self, field: Field) -> u8 {
        self.get(field) as u8
    }

    #[inline(always)]
    pub fn kind(self) -> u8 {
        self.0 as u8 & 15
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        TYPES[usize::from(self.kind())].bytes.into()
    }

    #[inline(always)]
    pub fn ticks(self) -> u8 {
        self.byte(if self.kind() == MISC { field(11, 4) } else { flag(4) })
    }

    /// The slots that an `ISSUE` token names, with what it says of each.
    #[inline(always)]
    pub fn statuses(self) -> impl Iterator<Item = (usize, Status)> {
        let bits = self.get(ISSUE_STATUSES);
        let shifts = crate::bits::ones((bits | bits >> 1) & 0x5555_5555);
        shifts.map(move |shift| (shift / 2, Status::from_bits((bits >> shift) as u32)))
    }

    pub fn is_time_reset(self) -> bool {
        self.kind() == MISC && self.byte(MISC_KIND) == misc::TIME_RESET
    }

    pub fn place(self) -> Place {
        Place { cu: self.byte(CU), simd: self.byte(SIMD), slot: self.byte(SLOT) }
    }

    /// The slot number that the token names, if that is beyond the slots of a SIMD.
    #[inline]
    pub fn impossible_slot(self) -> Option<u8> {
        let slot = match self.kind() {
            WAVE_START | WAVE_ALLOC | WAVE_END | SHADERDATA => self.byte(SLOT),
            INST | INST_PC => self.byte(INST_SLOT),
            _ => 0,
        };
        (slot >= SLOTS).then_some(slot)
    }

    /// The write of a `REG`, `REG_CS` or `REG_CS_PRIV` token.
    pub fn write(self) -> Write {
        let queue = Queue { me: !self.byte(REG_ENGINE) & 1, pipe: self.byte(REG_PIPE) };
        let (address, value) =
            if self.kind() == REG { (REG_ADDRESS, REG_VALUE) } else { (COMPUTE_ADDRESS, VALUE) };
        Write { queue, address: self.get(address) as u16, value: self.get(value) as u32 }
    }
}
