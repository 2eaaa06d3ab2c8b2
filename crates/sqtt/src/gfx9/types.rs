//! What the type field of a gfx9 `INST` token means.

use crate::Category::{self, *};

pub(crate) const PC_WRITE: u8 = 7;
pub(crate) const TRAP: u8 = 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Special {
    None,
    /// An indirect jump or call; a PC token follows.
    PcWrite,
    Trap,
    /// The latest access of this kind is tried again, which is no new instruction.
    Replay(u8),
    /// No instruction of the program.
    Dropped,
}

#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub(crate) struct InstType {
    pub category: Category,
    /// Cycles by which the token lags the issue.
    pub bias: u8,
    /// The kind of access that a replay refers to; 0 for none.
    pub access: u8,
    pub special: Special,
}

const SCALAR_READ: u8 = 1;
const SCALAR_WRITE: u8 = 2;
const VECTOR_READ: u8 = 3;
const VECTOR_WRITE: u8 = 4;
const FLAT_WRITE: u8 = 5;
const FLAT_READ: u8 = 6;

const fn plain(category: Category, bias: u8) -> InstType {
    InstType { category, bias, access: 0, special: Special::None }
}

const fn memory(category: Category, bias: u8, access: u8) -> InstType {
    InstType { access, ..plain(category, bias) }
}

const DROPPED: InstType = InstType { special: Special::Dropped, ..plain(Unfinished, 0) };

const fn replay(access: u8) -> InstType {
    InstType { special: Special::Replay(access), ..DROPPED }
}

/// Types that are not listed are export requests and grants, a fatal halt, or reserved.
pub(crate) static INST_TYPES: [InstType; 32] = {
    let mut types = [DROPPED; 32];
    types[0] = memory(Smem, 5, SCALAR_READ);
    types[1] = plain(Salu, 5);
    types[2] = memory(Vmem, 0, VECTOR_READ);
    types[3] = memory(Vmem, 0, VECTOR_WRITE);
    types[4] = memory(Flat, 0, FLAT_WRITE);
    types[5] = plain(Valu, 2);
    types[6] = plain(Lds, 1);
    types[PC_WRITE as usize] = InstType { special: Special::PcWrite, ..plain(Salu, 0) };
    types[12] = plain(Jump, 1);
    types[13] = plain(Next, 1);
    types[14] = memory(Flat, 0, FLAT_READ);
    types[15] = plain(Message, 1);
    types[16] = memory(Smem, 5, SCALAR_WRITE);
    types[17] = plain(Salu, 5); // 64 bits
    types[18] = plain(Valu, 2); // 64 bits
    types[19] = replay(SCALAR_READ);
    types[20] = replay(SCALAR_WRITE);
    types[21] = replay(VECTOR_READ);
    types[22] = replay(VECTOR_WRITE);
    types[23] = replay(FLAT_WRITE);
    types[24] = replay(FLAT_READ);
    types[28] = plain(Valu, 2); // matrix
    types[TRAP as usize] = InstType { special: Special::Trap, ..plain(Context, 0) };
    types
};
