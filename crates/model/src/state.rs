//! What a wave is doing during an execution.

use wavesight_isa::Control;
use wavesight_sqtt::Category;

use crate::Memory;

/// What a wave is doing in the cycles that an execution owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaveState {
    /// Issuing an MFMA, SMFMAC or WMMA, or stalled on one. The next seven states include stalls
    /// too.
    Matrix,
    /// Other vector arithmetic.
    Valu,
    /// Vector and flat memory, and ray tracing.
    Vmem,
    /// The local data share.
    Lds,
    /// Scalar arithmetic.
    Salu,
    /// Scalar memory.
    Smem,
    /// A branch, taken or not.
    Branch,
    /// A message, or the end of the program.
    Message,
    /// Waiting for vector memory.
    VmemWait,
    /// Waiting for the local data share.
    LdsWait,
    /// Waiting for scalar memory or a message.
    SmemWait,
    /// In a barrier, from the wave's arrival to its release.
    Barrier,
    /// A no-op, a trap, a skipped instruction, or a wait that has nothing to wait for.
    OtherWait,
    /// The wave has run its last instruction, and cannot end until its stores have completed.
    StoreDrain,
    /// Sleeping.
    Sleep,
    /// Waiting for the translation of addresses, on MI400.
    Translation,
    /// Waiting for long, and for nothing that is known.
    Unexplained,
}

use WaveState::*;

impl WaveState {
    /// Every state, in the order of their numbers.
    #[rustfmt::skip]
    pub const ALL: [Self; 17] = [
        Matrix, Valu, Vmem, Lds, Salu, Smem, Branch, Message,
        VmemWait, LdsWait, SmemWait, Barrier, OtherWait, StoreDrain, Sleep, Translation, Unexplained,
    ];
    /// The number of states that occupy an execution unit. They are listed first.
    pub const UNITS: usize = VmemWait as usize;

    /// Whether the wave stalls and issues in it, as against waiting.
    #[inline]
    pub fn uses_unit(self) -> bool {
        self < VmemWait
    }

    /// The state of a wait for `memory`.
    #[inline]
    pub fn waiting_for(memory: Memory) -> Self {
        match memory {
            Memory::Vector => VmemWait,
            Memory::Lds => LdsWait,
            Memory::Scalar => SmemWait,
        }
    }

    /// The state of an instruction, as far as that is known before it executes.
    pub(crate) fn of(category: Category, control: Control, is_matrix: bool) -> Self {
        match (control, category) {
            (Control::BarrierSignal | Control::Barrier, _) => Barrier,
            (Control::Wait, _) => OtherWait,
            (Control::TranslationWait, _) => Translation,
            (Control::Sleep, _) => Sleep,
            (_, Category::Valu) if is_matrix => Matrix,
            (_, Category::Valu) => Valu,
            (_, Category::Vmem | Category::Flat | Category::Bvh) => Vmem,
            (_, Category::Lds) => Lds,
            (_, Category::Salu) => Salu,
            (_, Category::Smem) => Smem,
            (_, Category::Jump | Category::Next) => Branch,
            (_, Category::Message) => Message,
            _ => OtherWait,
        }
    }
}
