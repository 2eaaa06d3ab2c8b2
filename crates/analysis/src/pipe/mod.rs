//! How busy the matrix pipe or the vector ALU of each SIMD was, and what waves did while it idled.

mod ledger;
mod merge;
mod sweep;
mod track;
mod walk;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::ledger::{Entry, Ledger};
pub(crate) use self::sweep::{Sweep, Unit};
pub(crate) use self::track::{Arrival, Member, StateChange, Track};

/// One pipe, summed over the traced SIMDs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pipe {
    /// The instructions that it executed.
    pub instructions: u64,
    /// Cycles in which the SIMD held a measured wave.
    pub resident_cycles: u64,
    /// The resident cycles in which the pipe was executing an instruction.
    pub busy_cycles: u64,
    /// The sum of the instructions' own cycles. It exceeds `busy_cycles` where they overlap.
    pub work_cycles: u64,
    /// `busy_cycles` as a fraction of `resident_cycles`.
    pub utilisation: f64,
    /// The idle ledger: each other resident cycle, under the first entry that some wave was in.
    pub idle_cycles: Ledger,
    /// The idle cycles in which any wave was in each state. They bound the gain from removing it.
    pub idle_bound_cycles: Ledger,
    /// Wave life under the same names, whether or not the pipe was idle. Waits go by their cause.
    pub wave_cycles: Ledger,
    /// Which states coincided on a SIMD, longest first.
    pub coincidences: Vec<Coincidence>,
    /// Whether there are more than `coincidences` lists.
    pub coincidences_truncated: bool,
    /// Matrix opcodes whose cycles are not known on this GPU. They add nothing to `busy_cycles`.
    pub unknown_opcodes: Vec<String>,
}

/// The cycles in which the waves of a SIMD were in exactly these states.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Coincidence {
    /// The states, in the ledger's order; at least one wave was in each.
    pub states: Vec<Entry>,
    /// While the pipe was idle.
    pub idle_cycles: u64,
    /// While it was busy.
    pub busy_cycles: u64,
}
