//! The program's instructions, each with its costs, loops and waits.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::{Listing, LoopId, Program};

use crate::{Address, InstructionRef, Latency, Producer, Profile, fraction};

/// One instruction of the listing.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AnnotatedRow {
    /// Which instruction it is. Only one that ran has its source.
    #[serde(flatten)]
    pub instruction: Arc<InstructionRef>,
    /// The function that starts here.
    pub starts_function: Option<String>,
    /// Where it branches to.
    pub branch_target: Option<u64>,
    /// The headers of the loops that hold it, outermost first.
    pub loops: Vec<u64>,
    /// Whether it ran within the limits. Some instructions do so without leaving a trace entry.
    pub executed: bool,
    /// Its traced executions.
    pub hits: u64,
    /// The cycles that it owns.
    pub cycles: u64,
    /// The part of `cycles` before its issue.
    pub stall_cycles: u64,
    /// The cycles between the previous instruction and this one, which neither owns.
    pub idle_cycles: u64,
    /// `cycles` as a fraction of the annotation's `wave_cycles`.
    pub share: f64,
    /// For a wait, the instructions that it waited for, costliest first.
    pub waits_for: Vec<AwaitedInstruction>,
    /// For a no-op, a gap or a stall, the instruction whose result is needed, if there is one.
    pub producer: Option<Producer>,
}

/// The youngest instruction that a wait released: of vector memory, or else of LDS and scalar
/// memory.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AwaitedInstruction {
    /// Where it is.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    pub instruction: String,
    /// The cycles that the wait owned beyond its issue slot, when this instruction was their cause.
    pub cycles: u64,
    /// How often the pair occurred.
    pub hits: u64,
    /// How many of those waited beyond the issue slot, with this instruction as the cause.
    pub waited_hits: u64,
    /// From its issue to the wait's attempt.
    pub median_distance_cycles: f64,
    /// Whether, over the whole dispatch, it mostly belongs to an earlier iteration.
    pub from_earlier_iteration: bool,
    /// From its issue to the wait's end, over `waited_hits`; null if there are none.
    pub latency_cycles: Option<Latency>,
}

/// The rows of `listing` with their costs in `profile`. With `only_loop` they are those of that
/// loop, and of the functions that ran within it.
pub(super) fn rows(
    listing: Listing,
    program: &Program,
    profile: &Profile,
    only_loop: Option<LoopId>,
) -> Vec<AnnotatedRow> {
    let costs = FxHashMap::from_iter(profile.rows.iter().map(|row| (row.id, row)));
    let mut links = FxHashMap::<_, Vec<_>>::default();
    for link in &profile.waits {
        links.entry(link.wait.pc).or_default().push(AwaitedInstruction {
            place: link.load.place,
            instruction: link.load.text.clone(),
            cycles: link.cycles,
            hits: link.hits,
            waited_hits: link.waited_hits,
            median_distance_cycles: link.median_distance_cycles,
            from_earlier_iteration: link.from_earlier_iteration,
            latency_cycles: link.latency_cycles,
        });
    }
    let mut producers = profile.producers();
    let rows = listing.rows.into_iter().filter_map(|row| {
        let [cost, companion] = [row.row, row.executed_with].map(|id| costs.get(&id?).copied());
        let executed = companion.is_some_and(|cost| cost.hits > 0 || cost.cycles > 0);
        let ran_within =
            companion.is_some_and(|cost| executed && cost.loops.len() == row.loops.len());
        if only_loop.is_some_and(|id| !(row.loops.contains(&id) || ran_within)) {
            return None;
        }
        let mut waits_for = links.remove(&row.instruction.pc).unwrap_or_default();
        waits_for.sort_by_key(|link| Reverse((link.cycles, link.hits)));
        let [hits, cycles, stall_cycles, idle_cycles] = cost
            .map_or([0; 4], |cost| [cost.hits, cost.cycles, cost.stall_cycles, cost.idle_cycles]);
        let address = row.instruction.place.address;
        Some(AnnotatedRow {
            starts_function: row.starts_function,
            branch_target: row.displacement.map(|by| address.wrapping_add_signed(by)),
            loops: row.loops.iter().map(|&id| program.loops()[id].header.place.address).collect(),
            executed,
            hits,
            cycles,
            stall_cycles,
            idle_cycles,
            share: fraction(cycles, profile.row_totals().1),
            waits_for,
            producer: row.row.and_then(|id| producers.remove(&id)),
            instruction: row.instruction,
        })
    });
    rows.collect()
}
