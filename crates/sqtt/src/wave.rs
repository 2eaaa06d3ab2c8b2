//! The record of one wave.

use crate::{Cycle, Instruction, Pc, Span};

/// Where a wave runs within its shader engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// The compute unit. From gfx10 on: the WGP in bits 0-6 and the shader array in bit 7.
    pub cu: u8,
    /// The SIMD, 0 to 3.
    pub simd: u8,
    /// The wave slot: 0 to 9 on gfx9, 0 to 31 later.
    pub slot: u8,
}

/// A point at which the trace states a wave's PC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// The index of the instruction, as traced, that the PC belongs to. It may be past the end.
    pub index: usize,
    /// The PC; null if the trace announced one that never came.
    pub pc: Pc,
}

/// The first instruction of a wave that did not fit the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misfit {
    /// Its index among all of the wave's instructions.
    pub index: usize,
    /// Where the program expected it; null if the trace gives no PC to start from.
    pub pc: Pc,
    /// Where its token starts, in bytes from the start of the trace.
    pub offset: u64,
    /// What went wrong.
    pub cause: MisfitCause,
}

/// Why an instruction did not fit the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MisfitCause {
    /// The trace gives no PC here: the wave's start or the target of a jump is missing.
    NoAnchor,
    /// The program has no instruction at the PC.
    NoCode,
    /// The program has another kind of instruction at the PC.
    WrongKind,
    /// The trace does not say what kind of instruction it was, because it ends there or has an
    /// [unknown code](Wave::unknown_code).
    Unfinished,
    /// Trace data was lost before it, and what follows could be anywhere in the program.
    DataLost,
}

/// An instruction whose code is not in the table of its generation, as from a newer GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct UnknownCode {
    /// Where its token starts, in bytes from the start of the trace. On gfx9 that is its issue.
    pub offset: u64,
    /// The code, or on gfx9 the type, that the `INST` token gives.
    pub code: u16,
}

/// A wave of the traced compute unit, with everything it executed.
///
/// For a wave that comes in [pieces](crate::Record::Piece), its three lists go on from those of
/// the piece before, and indexes count from the wave's start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wave {
    /// Where it ran.
    pub place: Place,
    /// The micro engine of the queue that launched it.
    pub me: u8,
    /// The pipe of that queue.
    pub pipe: u8,
    /// Its workgroup's number on the compute unit, where the trace gives one; otherwise 0.
    pub workgroup: u8,
    /// gfx9: the start token's count of active threads; otherwise 0.
    pub threads: u8,
    /// Its cluster (MI400); 0 for none.
    pub cluster: u8,
    /// How many context switches it went through.
    pub contexts: u8,
    /// Whether it was ever trapped or saved.
    pub trapped: bool,
    /// Whether its end is in the trace.
    pub ended: bool,
    /// Whether the hardware dropped trace data during its life.
    pub lost_data: bool,
    /// The address at which it started; null if unknown.
    pub entry: Pc,
    /// How many [`Dispatch`](crate::Dispatch) records precede the one that launched it, in its
    /// trace; `None` if no dispatch of its queue precedes it.
    pub dispatch: Option<u32>,
    /// Where the token that began it starts, in bytes from the start of the trace.
    pub offset: u64,
    /// When it began.
    pub begin: Cycle,
    /// When it ended; if it has not, a little after its last instruction, or 0 without any.
    pub end: Cycle,
    /// How many of its instructions came in earlier pieces.
    pub earlier_instructions: usize,
    /// What it executed, in program order.
    pub instructions: Vec<Instruction>,
    /// Its states, back to back from `begin`.
    pub timeline: Vec<Span>,
    /// The PCs that the trace states, from which the others were derived.
    pub anchors: Vec<Anchor>,
    /// `None` if every instruction fits the program exactly.
    pub misfit: Option<Misfit>,
    /// The first of its instructions with an unknown code. Each such instruction is an entry of
    /// category [`Unfinished`](crate::Category::Unfinished), which fits no program.
    pub unknown_code: Option<UnknownCode>,
}

impl Wave {
    /// A copy that has the lists of `lists` in place of its own.
    pub(crate) fn with_lists(&self, lists: Self) -> Self {
        let Self { instructions, timeline, anchors, .. } = lists;
        Self { instructions, timeline, anchors, ..*self }
    }

    /// An empty wave that keeps the room of its lists.
    pub(crate) fn emptied(mut self) -> Self {
        self.instructions.clear();
        self.timeline.clear();
        self.anchors.clear();
        Self::default().with_lists(self)
    }
}

impl UnknownCode {
    /// The token at byte `offset` gives `code`.
    pub fn new(offset: u64, code: u16) -> Self {
        Self { offset, code }
    }
}

impl Misfit {
    /// The instruction at `index`, whose token starts at byte `offset`, did not fit at `pc`.
    pub fn new(index: usize, pc: Pc, offset: u64, cause: MisfitCause) -> Self {
        Self { index, pc, offset, cause }
    }
}
