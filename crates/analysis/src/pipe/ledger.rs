//! The states that a wave can be in while a pipe idles, and cycles by state.

use std::fmt;
use std::ops::{AddAssign, Index, IndexMut};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::WaveState;

/// Declares the entries once, for the enum and for the struct that has a field for each.
macro_rules! entries {
    ($($(#[$doc:meta])* $variant:ident, $field:ident, $label:literal;)*) => {
        /// An entry of the idle ledger. An idle cycle goes to the first that some wave is in.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Entry {
            $($(#[$doc])* $variant,)*
        }

        /// Cycles for each entry of the idle ledger.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
        #[non_exhaustive]
        pub struct Ledger {
            $($(#[$doc])* pub $field: u64,)*
        }

        impl Entry {
            /// Every entry, in the order of precedence.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl fmt::Display for Entry {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $label,)* })
            }
        }

        impl Index<Entry> for Ledger {
            type Output = u64;

            fn index(&self, entry: Entry) -> &u64 {
                match entry { $(Entry::$variant => &self.$field,)* }
            }
        }

        impl IndexMut<Entry> for Ledger {
            fn index_mut(&mut self, entry: Entry) -> &mut u64 {
                match entry { $(Entry::$variant => &mut self.$field,)* }
            }
        }
    };
}

entries! {
    /// A vector-memory instruction, stalled or issuing.
    VmemIssue, vmem_issue, "vector memory issue";
    /// A wait that releases a vector-memory instruction, whatever else it releases.
    VmemWait, vmem_wait, "vector memory wait";
    /// An LDS instruction, stalled or issuing.
    LdsIssue, lds_issue, "LDS issue";
    /// Any other wait whose youngest released instruction is LDS.
    LdsWait, lds_wait, "LDS wait";
    /// Any other wait that releases something: scalar memory or a message.
    SmemWait, smem_wait, "scalar memory wait";
    /// Vector arithmetic, a stalled matrix instruction included.
    Valu, valu, "VALU";
    /// Scalar arithmetic, scalar memory and branches.
    Scalar, scalar, "scalar";
    /// No-ops, clauses, messages, sleeps, and waits that release nothing.
    Other, other, "other";
    /// A barrier, from arrival to release.
    Barrier, barrier, "barrier";
    /// From a wave's last instruction to its end, while stores are outstanding.
    StoreDrain, store_drain, "store drain";
    /// Between instructions.
    Nothing, nothing, "between instructions";
}

impl Entry {
    /// The entry of a wave that is in `state`.
    #[inline(always)]
    pub(crate) fn of(state: WaveState) -> Self {
        use WaveState::*;
        match state {
            Matrix | Valu => Self::Valu,
            Vmem => Self::VmemIssue,
            Lds => Self::LdsIssue,
            Salu | Smem | Branch => Self::Scalar,
            VmemWait => Self::VmemWait,
            LdsWait => Self::LdsWait,
            SmemWait => Self::SmemWait,
            Barrier => Self::Barrier,
            StoreDrain => Self::StoreDrain,
            Message | OtherWait | Sleep | Translation | Unexplained => Self::Other,
        }
    }
}

impl Ledger {
    /// Each entry with its cycles, in the order of precedence.
    pub fn parts(&self) -> impl Iterator<Item = (Entry, u64)> {
        Entry::ALL.iter().map(|&entry| (entry, self[entry]))
    }

    /// The sum of the entries.
    pub fn total(&self) -> u64 {
        self.parts().map(|(_, cycles)| cycles).sum()
    }
}

impl AddAssign for Ledger {
    fn add_assign(&mut self, other: Self) {
        other.parts().for_each(|(entry, cycles)| self[entry] += cycles);
    }
}
