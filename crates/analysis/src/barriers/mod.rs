//! What barriers cost, and which wave the others waited for.

mod meetings;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::meetings::{Lateness, Meetings, move_together};
use crate::{InstructionRef, Ledger};

/// One barrier of the program.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Barrier {
    /// The instruction in which waves wait.
    #[serde(flatten)]
    pub instruction: Arc<InstructionRef>,
    /// Its executions.
    pub hits: u64,
    /// Wave cycles from arrival to release.
    pub cycles: u64,
    /// `cycles` as a fraction of wave life.
    pub share: f64,
    /// How often at least two traced waves of a workgroup met here.
    pub meetings: u64,
    /// The most traced waves that a workgroup had in those.
    #[serde(skip)]
    pub(crate) most_waves: usize,
    /// The cycles from the first arrival to the last, over all meetings.
    pub spread_cycles: u64,
    /// How often each wave came last, by its order of launch among the workgroup's traced waves.
    pub last_wave_counts: Vec<u64>,
    /// What the last wave was doing during `spread_cycles`.
    pub last_wave_cycles: Ledger,
    /// The instruction in which it spent the most of them.
    #[serde(rename = "last_wave_spot")]
    pub last_wave_instruction: Option<Arc<InstructionRef>>,
}
