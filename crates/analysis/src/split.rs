//! The parts of a wave's life. Each cycle belongs to exactly one.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::WaveState;

/// Cycles of wave life, by what the wave was doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Split {
    /// From an instruction's issue to its end.
    pub issuing: ByUnit,
    /// From an instruction's first attempt to its issue: the unit did not accept it.
    pub stalled: ByUnit,
    /// In an instruction whose purpose is to let time pass.
    pub waiting: Waits,
    /// Between instructions, as when the next one is being fetched.
    pub idle: u64,
}

/// Declares a struct of counts, with a name for each, their sum and their addition.
macro_rules! counts {
    ($(#[$doc:meta])* $type:ident { $($(#[$field_doc:meta])* $field:ident: $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
        #[non_exhaustive]
        pub struct $type {
            $($(#[$field_doc])* pub $field: u64,)*
        }

        impl $type {
            /// Each part with its name for people.
            pub fn parts(&self) -> Vec<(&'static str, u64)> {
                vec![$(($name, self.$field)),*]
            }

            /// The sum of the parts.
            pub fn total(&self) -> u64 {
                0 $(+ self.$field)*
            }
        }

        impl AddAssign for $type {
            fn add_assign(&mut self, other: Self) {
                $(self.$field += other.$field;)*
            }
        }
    };
}

counts! {
    /// Cycles by the unit that an instruction goes to.
    ByUnit {
        /// MFMA, SMFMAC and WMMA.
        matrix: "matrix",
        /// Other vector arithmetic.
        valu: "VALU",
        /// Vector and flat memory, and ray tracing.
        vmem: "vector memory",
        /// Local data share.
        lds: "LDS",
        /// Scalar arithmetic.
        salu: "SALU",
        /// Scalar memory.
        smem: "scalar memory",
        /// Branches, taken or not.
        branch: "branch",
        /// Messages, the end of the program included.
        message: "message",
    }
}

counts! {
    /// Cycles of waiting, by what for.
    Waits {
        /// Waits whose cause is a vector-memory instruction.
        vmem: "vector memory",
        /// Waits whose cause is an LDS instruction.
        lds: "LDS",
        /// Waits whose cause is scalar memory or a message.
        smem: "scalar memory",
        /// Barriers, from arrival to release.
        barrier: "barrier",
        /// No-ops, traps, and waits that had nothing to wait for.
        other: "other",
        /// From a wave's last instruction to its end, while stores are outstanding.
        store_drain: "store drain",
        /// `s_sleep` and its relatives.
        sleep: "sleep",
        /// Waits for the translation of addresses, on MI400.
        translation: "address translation",
        /// Long waits that release nothing known.
        unexplained: "unexplained",
    }
}

impl Split {
    /// The sum of the parts, which is the waves' life.
    pub fn total(&self) -> u64 {
        self.issuing.total() + self.stalled.total() + self.waiting.total() + self.idle
    }

    /// Adds `cycles` that instructions in `state` own, of which `stalled` lie before their issue.
    pub(crate) fn add(&mut self, state: WaveState, cycles: u64, stalled: u64) {
        if let (Some(before), Some(after)) = (self.stalled.of(state), self.issuing.of(state)) {
            *before += stalled;
            *after += cycles - stalled;
            return;
        }
        *match state {
            WaveState::VmemWait => &mut self.waiting.vmem,
            WaveState::LdsWait => &mut self.waiting.lds,
            WaveState::SmemWait => &mut self.waiting.smem,
            WaveState::Barrier => &mut self.waiting.barrier,
            WaveState::StoreDrain => &mut self.waiting.store_drain,
            WaveState::Sleep => &mut self.waiting.sleep,
            WaveState::Translation => &mut self.waiting.translation,
            WaveState::Unexplained => &mut self.waiting.unexplained,
            _ => &mut self.waiting.other,
        } += cycles;
    }
}

impl AddAssign for Split {
    fn add_assign(&mut self, other: Self) {
        self.issuing += other.issuing;
        self.stalled += other.stalled;
        self.waiting += other.waiting;
        self.idle += other.idle;
    }
}

impl ByUnit {
    /// The count for an instruction in `state`, if it uses a unit.
    pub(crate) fn of(&mut self, state: WaveState) -> Option<&mut u64> {
        Some(match state {
            WaveState::Matrix => &mut self.matrix,
            WaveState::Valu => &mut self.valu,
            WaveState::Vmem => &mut self.vmem,
            WaveState::Lds => &mut self.lds,
            WaveState::Salu => &mut self.salu,
            WaveState::Smem => &mut self.smem,
            WaveState::Branch => &mut self.branch,
            WaveState::Message => &mut self.message,
            _ => return None,
        })
    }
}
