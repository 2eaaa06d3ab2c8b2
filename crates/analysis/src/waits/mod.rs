//! Who each wait waits for, and how long loads queue to be issued.

mod pressure;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::{InstructionRef, Memory};

pub(crate) use self::pressure::Burst;
pub use self::pressure::{BackPressure, Stalls};

/// A wait, and the youngest instruction that it released: of vector memory, or else of LDS and
/// scalar memory.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WaitLink {
    /// The wait.
    pub wait: Arc<InstructionRef>,
    /// The instruction that it waited for: a load, a store or a message.
    pub load: Arc<InstructionRef>,
    /// What kind of memory that instruction uses.
    pub memory: Memory,
    /// The cycles that the wait owned beyond its issue slot, when this instruction was their cause.
    pub cycles: u64,
    /// `cycles` as a fraction of wave life.
    pub share: f64,
    /// The pair's part of the wait's share of the idle ledger.
    pub ledger_cycles: u64,
    /// How often the pair occurred.
    pub hits: u64,
    /// How many of those waited beyond the issue slot, with this instruction as the cause.
    pub waited_hits: u64,
    /// How many of `waited_hits` had another possible cause, in another kind of memory.
    pub shared_hits: u64,
    /// The instructions released from the counter, over all hits.
    pub released: u64,
    /// From the load's issue to the wait's attempt.
    pub median_distance_cycles: f64,
    /// Whether the load mostly belongs to an earlier iteration of a loop that holds both.
    pub from_earlier_iteration: bool,
    /// From the load's issue to the wait's end, over `waited_hits`; null if there are none.
    pub latency_cycles: Option<Latency>,
    /// The sum over `waited_hits` of the bytes in each lane of the wave's outstanding loads.
    #[serde(skip)]
    pub(crate) loaded_bytes: u64,
}

/// How long some instructions took to complete.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Latency {
    /// The mean.
    pub mean: f64,
    /// The shortest.
    pub least: u64,
    /// The longest.
    pub most: u64,
}
