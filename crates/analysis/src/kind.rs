//! The part of the time split, and the entry of the ledger, that an execution's cycles belong to.

use wavesight_isa::{Control, Unit};
use wavesight_sqtt::Category;

use crate::{Entry, Memory};

/// Twice the longest `s_nop`, which is 16 slots of 4 cycles, since other waves can delay its issue.
const LONGEST_NOP_CYCLES: u64 = 128;

/// The part of the [`Split`](crate::Split) that an instruction's cycles belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "they are the fields of `ByUnit`, and then those of `Waits`")]
pub enum Kind {
    Matrix,
    Valu,
    Vmem,
    Lds,
    Salu,
    Smem,
    Branch,
    Message,
    VmemWait,
    LdsWait,
    SmemWait,
    Barrier,
    OtherWait,
    StoreDrain,
    Sleep,
    Translation,
    Unexplained,
}

use Kind::*;

impl Kind {
    /// In the order of their numbers.
    #[rustfmt::skip]
    pub const ALL: [Self; 17] = [
        Matrix, Valu, Vmem, Lds, Salu, Smem, Branch, Message,
        VmemWait, LdsWait, SmemWait, Barrier, OtherWait, StoreDrain, Sleep, Translation, Unexplained,
    ];
    /// The number of kinds that use a unit. They are listed first.
    pub const UNITS: usize = VmemWait as usize;

    /// Whether it stalls and issues, as against waiting.
    #[inline]
    pub fn uses_unit(self) -> bool {
        self < VmemWait
    }

    /// Whether it is a wait that released something.
    #[inline]
    pub fn awaits(self) -> bool {
        matches!(self, VmemWait | LdsWait | SmemWait)
    }

    /// Whether it is scalar work or a no-op, as against waiting for something else or skipping an
    /// instruction of a vector `unit`.
    pub(crate) fn is_scalar_work(self, unit: Unit) -> bool {
        let is_vector = matches!(unit, Unit::Matrix | Unit::Valu | Unit::Vmem | Unit::Lds);
        matches!(self, Salu | Smem | Branch | OtherWait) && !is_vector
    }

    /// That of an instruction, as far as it is known before the instruction executes.
    #[inline]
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

    /// That of a wait for `memory`, which took `waited` cycles beyond its issue slot.
    #[inline(always)]
    pub(crate) fn of_wait(memory: Option<Memory>, waited: u64) -> Self {
        match memory {
            Some(Memory::Vector) => VmemWait,
            Some(Memory::Lds) => LdsWait,
            Some(Memory::Scalar) => SmemWait,
            None if waited > 0 => Unexplained,
            None => OtherWait,
        }
    }

    /// Whether an instruction that should do nothing took too many `cycles` for that.
    #[inline(always)]
    pub(crate) fn is_unexplained(self, category: Category, cycles: u64) -> bool {
        self == OtherWait && cycles > LONGEST_NOP_CYCLES && category == Category::Immediate
    }

    pub(crate) fn entry(self) -> Entry {
        match self {
            Matrix | Valu => Entry::Valu,
            Vmem => Entry::VmemIssue,
            Lds => Entry::LdsIssue,
            Salu | Smem | Branch => Entry::Scalar,
            VmemWait => Entry::VmemWait,
            LdsWait => Entry::LdsWait,
            SmemWait => Entry::SmemWait,
            Barrier => Entry::Barrier,
            StoreDrain => Entry::StoreDrain,
            Message | OtherWait | Sleep | Translation | Unexplained => Entry::Other,
        }
    }
}
