//! One executed instruction, and one span of a wave's timeline.

use std::fmt;

use crate::Pc;

/// A time in shader clock cycles, on the clock of one shader engine.
pub type Cycle = i64;

/// What the hardware says about the kind of an executed instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
#[non_exhaustive]
pub enum Category {
    /// Scalar memory.
    Smem = 1,
    /// Scalar arithmetic, indirect jumps included.
    Salu = 2,
    /// Vector memory.
    Vmem = 3,
    /// Flat memory; on gfx9 also global and scratch.
    Flat = 4,
    /// Local data share.
    Lds = 5,
    /// Vector arithmetic, matrix instructions included.
    Valu = 6,
    /// A branch that was taken.
    Jump = 7,
    /// A branch that was not taken.
    Next = 8,
    /// An instruction that uses no unit: a wait, a no-op, the release from a barrier.
    Immediate = 9,
    /// A trap or a context switch. It is no instruction of the program, and has no PC.
    Context = 10,
    /// A message, the arrival at a barrier, or the end of the program.
    Message = 11,
    /// Ray tracing.
    Bvh = 12,
    /// An instruction that issued, but whose kind never reached the trace (gfx9) or has an
    /// [unknown code](crate::Wave::unknown_code).
    Unfinished = 14,
}

impl Category {
    /// The category that AMD's interface and JSON files number `number`.
    pub fn from_number(number: u8) -> Option<Self> {
        use Category::*;
        [
            Smem, Salu, Vmem, Flat, Lds, Valu, Jump, Next, Immediate, Context, Message, Bvh,
            Unfinished,
        ]
        .into_iter()
        .find(|&category| category as u8 == number)
    }

    /// AMD's name for it, such as `VALU`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Smem => "SMEM",
            Self::Salu => "SALU",
            Self::Vmem => "VMEM",
            Self::Flat => "FLAT",
            Self::Lds => "LDS",
            Self::Valu => "VALU",
            Self::Jump => "JUMP",
            Self::Next => "NEXT",
            Self::Immediate => "IMMED",
            Self::Context => "CONTEXT",
            Self::Message => "MESSAGE",
            Self::Bvh => "BVH",
            Self::Unfinished => "UNFINISHED",
        }
    }
}

/// One executed instruction. The layout is that of AMD's C interface.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Instruction {
    /// What kind of instruction it was.
    pub category: Category,
    stall: [u8; 3],
    /// Cycles from `time` to the end: the stall, plus issue (gfx9) or execution (later).
    pub duration: i32,
    /// The first attempt to issue.
    pub time: Cycle,
    /// Where it is in the program; null if it could not be placed.
    pub pc: Pc,
}

impl Instruction {
    /// The longest stall that the 24-bit field holds.
    pub const MAX_STALL: u32 = (1 << 24) - 1;

    /// An instruction; a stall above [`Self::MAX_STALL`] saturates.
    #[inline]
    pub fn new(time: Cycle, category: Category, stall: u32, duration: i32, pc: Pc) -> Self {
        let [low, middle, high, _] = stall.min(Self::MAX_STALL).to_le_bytes();
        Self { category, stall: [low, middle, high], duration, time, pc }
    }

    /// An instruction that is yet to be stitched. Until then its PC holds the place of its token
    /// in nibbles, which saves the decoder a second array.
    #[inline(always)]
    pub(crate) fn traced(
        time: Cycle,
        category: Category,
        stall: u32,
        duration: i32,
        nibble: u64,
    ) -> Self {
        let [low, middle, high, _] = stall.to_le_bytes();
        Self { category, stall: [low, middle, high], duration, time, pc: Pc::raw(nibble) }
    }

    /// The byte offset of an instruction that is yet to be stitched.
    pub(crate) fn token_offset(&self) -> u64 {
        self.pc.address / 2
    }

    /// Stores the low 24 bits of `stall`.
    #[inline(always)]
    pub(crate) fn set_stall(&mut self, stall: u32) {
        self.set_category_and_stall(self.category, stall);
    }

    /// The same, and the category, in one store; the compiler would make it four.
    #[inline(always)]
    pub(crate) fn set_category_and_stall(&mut self, category: Category, stall: u32) {
        let word = (stall << 8 | category as u32).to_le();
        // SAFETY: the two fields are the first four bytes of an aligned C struct, and the first of
        // them gets the number of a category.
        unsafe { std::ptr::from_mut(self).cast::<u32>().write(word) }
    }

    /// Cycles from the first attempt to the issue.
    #[inline]
    pub fn stall(&self) -> u32 {
        // SAFETY: the category and the stall are the first four bytes of an aligned C struct. The
        // compiler would read them in two or three parts.
        u32::from_le(unsafe { std::ptr::from_ref(self).cast::<u32>().read() }) >> 8
    }

    /// The first cycle after the instruction.
    #[inline]
    pub fn end(&self) -> Cycle {
        self.time.wrapping_add(self.duration.into())
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { time, duration, pc, .. } = self;
        write!(f, "({time} {} {} {duration} at {pc})", self.category.name(), self.stall())
    }
}

/// What a wave is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(i32)]
#[non_exhaustive]
pub enum State {
    /// The wave has ended.
    Empty = 0,
    /// Resident, with nothing to issue yet.
    Idle = 1,
    /// Executing.
    Exec = 2,
    /// In a wait or a barrier.
    Wait = 3,
    /// Ready, but the unit does not accept the instruction.
    Stall = 4,
}

/// A stretch of a wave's timeline. The layout is that of AMD's C interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    /// The state throughout the span.
    pub state: State,
    /// Its length in cycles.
    pub duration: i32,
}
