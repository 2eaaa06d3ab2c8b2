//! What stitching needs to know about the traced program.

use crate::Pc;

/// How an instruction of the program shows in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Scalar arithmetic, with `s_setpc_b64`, `s_swappc_b64` and `s_call_b64`.
    Salu,
    /// Scalar memory.
    Smem,
    /// Buffer, image, global, scratch and tensor memory.
    Vmem,
    /// Flat memory.
    Flat,
    /// Local data share.
    Lds,
    /// Vector arithmetic.
    Valu,
    /// Ray tracing.
    Bvh,
    /// Uses no unit: waits, `s_nop`, `s_clause`, `s_sleep`.
    Immediate,
    /// `s_branch` and `s_cbranch_*`.
    Branch,
    /// `s_barrier`, which has two entries on gfx9.
    Barrier,
    /// `s_barrier_wait`, which may leave no entry on gfx12.
    BarrierWait,
    /// `s_sendmsg*` and the other `s_barrier_*`.
    Message,
    /// `s_endpgm*`.
    EndProgram,
    /// `s_ttracedata*` and `s_wakeup*`, which may count as immediate or as a message.
    Signal,
    /// `s_waitcnt_vmcnt` and its relatives with a register, which may count as scalar arithmetic.
    RegisterWait,
    /// gfx9 `v_mfma_scale_*`: a scale load and a multiplication with one entry.
    ScaledMatrix,
    /// `v_mov_b64` from gfx12 on, which takes a cycle longer than it reports.
    WideMove,
    /// Leaves no entry: `s_delay_alu`, `s_wait_alu`, `s_set_vgpr_msb`, `buffer_nop`, exports.
    Silent,
    /// Not known to be an instruction.
    Unknown,
}

/// One instruction of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Its length in bytes.
    pub size: u32,
    /// How it shows in a trace.
    pub class: Class,
    /// For a branch whose target is known: the target's address minus the branch's own.
    pub displacement: Option<i32>,
}

impl Line {
    /// A line without a branch target.
    pub const fn new(size: u32, class: Class) -> Self {
        Self { size, class, displacement: None }
    }

    /// A branch with the 16-bit operand `words`, which counts from the word after the branch.
    pub const fn branch(words: i16) -> Self {
        Self { size: 4, class: Class::Branch, displacement: Some(4 + 4 * words as i32) }
    }
}

/// The source of a program's instructions. A closure will do.
pub trait Program {
    /// The instruction at `pc`, if there is one.
    ///
    /// The decoder asks only for lines that a traced instruction needs, and remembers the answers.
    fn line(&mut self, pc: Pc) -> Option<Line>;

    /// The bytes in one unit of a dispatch's LDS size, for the kernel that starts at `entry`.
    ///
    /// gfx950 counts in 1,280 bytes, but its traces claim to be from an older chip. `None` leaves
    /// the choice to the trace.
    fn lds_unit(&mut self, _entry: Pc) -> Option<u32> {
        None
    }
}

impl<F: FnMut(Pc) -> Option<Line>> Program for F {
    fn line(&mut self, pc: Pc) -> Option<Line> {
        self(pc)
    }
}
