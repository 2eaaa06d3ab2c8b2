//! What the type field of a gfx9 `INST` token means.

use crate::Category::{self, *};

pub(crate) const PC_WRITE: u8 = 7;
pub(crate) const TRAP: u8 = 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    None,
    /// An indirect jump or call; a PC token follows.
    PcWrite,
    Trap,
    /// The latest access of this kind is tried again, which is no new instruction.
    Replay(Access),
    /// The token stands for no instruction of the program.
    Dropped,
    /// The type is reserved, so nothing is known of the instruction.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstType {
    pub category: Category,
    /// Cycles by which the token lags the issue.
    pub bias: u8,
    pub access: Access,
    pub special: Special,
}

/// The kinds of memory access that can be replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    None,
    ScalarRead,
    ScalarWrite,
    VectorRead,
    VectorWrite,
    FlatWrite,
    FlatRead,
}

impl Access {
    pub const COUNT: usize = Self::FlatRead as usize + 1;
}

const fn plain(category: Category, bias: u8) -> InstType {
    InstType { category, bias, access: Access::None, special: Special::None }
}

const fn memory(category: Category, bias: u8, access: Access) -> InstType {
    InstType { access, ..plain(category, bias) }
}

const DROPPED: InstType = InstType { special: Special::Dropped, ..plain(Unfinished, 0) };

const fn replay(access: Access) -> InstType {
    InstType { special: Special::Replay(access), ..DROPPED }
}

pub(crate) static INST_TYPES: [InstType; 32] = {
    let mut types = [InstType { special: Special::Unknown, ..DROPPED }; 32];
    types[0] = memory(Smem, 5, Access::ScalarRead);
    types[1] = plain(Salu, 5);
    types[2] = memory(Vmem, 0, Access::VectorRead);
    types[3] = memory(Vmem, 0, Access::VectorWrite);
    types[4] = memory(Flat, 0, Access::FlatWrite);
    types[5] = plain(Valu, 2);
    types[6] = plain(Lds, 1);
    types[PC_WRITE as usize] = InstType { special: Special::PcWrite, ..plain(Salu, 0) };
    // Export requests and grants.
    (types[8], types[9], types[10], types[11]) = (DROPPED, DROPPED, DROPPED, DROPPED);
    types[12] = plain(Jump, 1);
    types[13] = plain(Next, 1);
    types[14] = memory(Flat, 0, Access::FlatRead);
    types[15] = plain(Message, 1);
    types[16] = memory(Smem, 5, Access::ScalarWrite);
    types[17] = plain(Salu, 5); // 64 bits
    types[18] = plain(Valu, 2); // 64 bits
    types[19] = replay(Access::ScalarRead);
    types[20] = replay(Access::ScalarWrite);
    types[21] = replay(Access::VectorRead);
    types[22] = replay(Access::VectorWrite);
    types[23] = replay(Access::FlatWrite);
    types[24] = replay(Access::FlatRead);
    types[25] = DROPPED; // fatal halt
    types[28] = plain(Valu, 2); // matrix
    types[TRAP as usize] = InstType { special: Special::Trap, ..plain(Context, 0) };
    types
};
