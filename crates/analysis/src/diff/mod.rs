//! What changed between two captures.
//!
//! Kernels are paired by name, their loops by what they execute, and the instructions of those by
//! sequence alignment. Every figure is per wave or per iteration.

mod compare;
mod instructions;
mod kernels;
mod loops;
mod noise;
mod places;

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Capture, Selection};

pub use self::compare::{Comparison, EntryChange, PartChange, PipeChange, Side};
pub use self::loops::{LoopChange, LoopSide};
pub use self::noise::{Change, Estimate, Verdict};
pub use self::places::{KindChange, LineChange, PlaceChange};
use crate::DispatchReport;
use crate::check::Health;
use crate::survey::Survey;

/// The result of `wavesight diff`.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diff {
    /// Whether the first capture can be trusted.
    pub check_before: Health,
    /// Whether the second can.
    pub check_after: Health,
    /// The dispatches that both have, with the most wave time in the first capture first.
    pub dispatches: Vec<Comparison>,
    /// The measured dispatches of the first capture that have no counterpart.
    pub only_before: Vec<Side>,
    /// Those of the second.
    pub only_after: Vec<Side>,
}

impl Diff {
    /// Compares the selected dispatches, and lists the `top` greatest changes of each sort.
    pub fn of(before: (&Capture, &Selection), after: (&Capture, &Selection), top: usize) -> Self {
        let survey = |(capture, selection)| Survey::of(capture, selection);
        let ((mut before, check_before), (mut after, check_after)) =
            rayon::join(|| survey(before), || survey(after));
        let pairs = pair_dispatches(&before.dispatches, &after.dispatches);
        let (only_before, only_after) = unpaired(&pairs, &before.dispatches, &after.dispatches);
        let dispatches = ranked(&pairs, |old, new| {
            let (old, new) = rayon::join(|| before.in_full(old).0, || after.in_full(new).0);
            (old.costs.wave_cycles, Comparison::of(old, new, top))
        });
        Self { check_before, check_after, dispatches, only_before, only_after }
    }
}

/// Pairs the dispatches that have a measured wave.
pub(crate) fn pair_dispatches(before: &[DispatchReport], after: &[DispatchReport]) -> Vec<Pair> {
    let [(old, old_names), (new, new_names)] = [before, after].map(|all| {
        let measured = all.iter().enumerate().filter(|(_, one)| one.costs.measured_waves > 0);
        measured.map(|(index, one)| (index, one.kernel.clone())).unzip::<_, _, Vec<_>, Vec<_>>()
    });
    let pairs = kernels::pair(&old_names, &new_names).into_iter();
    pairs.map(|pair| (pair.0.map(|at| old[at]), pair.1.map(|at| new[at]))).collect()
}

/// The dispatches of each capture that `pairs` leaves alone.
pub(crate) fn unpaired(
    pairs: &[Pair],
    before: &[DispatchReport],
    after: &[DispatchReport],
) -> (Vec<Side>, Vec<Side>) {
    let alone = || pairs.iter().filter(|pair| pair.0.is_none() || pair.1.is_none());
    (
        alone().filter_map(|pair| Some(Side::of(&before[pair.0?]))).collect(),
        alone().filter_map(|pair| Some(Side::of(&after[pair.1?]))).collect(),
    )
}

/// What `compare` makes of each whole pair, with the greatest of the cycles that it gives first.
pub(crate) fn ranked<T>(
    pairs: &[Pair],
    mut compare: impl FnMut(usize, usize) -> (u64, T),
) -> Vec<T> {
    let mut all = Vec::from_iter(pairs.iter().filter_map(|pair| Some(compare(pair.0?, pair.1?))));
    all.sort_by_key(|&(cycles, _)| Reverse(cycles));
    all.into_iter().map(|(_, compared)| compared).collect()
}

/// Every executed instruction of two dispatches, with its counterpart if it has one.
pub(crate) fn align(before: &DispatchReport, after: &DispatchReport) -> Vec<PlaceChange> {
    let costs = [&before.costs, &after.costs];
    places::Places::of(costs, &loops::pair(costs)).instructions
}

/// An index into the first of two lists, one into the second, or both if they correspond.
type Pair = (Option<usize>, Option<usize>);

/// Adds to `partners`, which has an entry for each of the first list, the rest of the second.
fn with_unpaired(partners: Vec<Option<usize>>, second_length: usize) -> Vec<Pair> {
    let mut is_paired = vec![false; second_length];
    partners.iter().flatten().for_each(|&index| is_paired[index] = true);
    let added =
        (0..second_length).filter(|&index| !is_paired[index]).map(|index| (None, Some(index)));
    partners.into_iter().enumerate().map(|(old, new)| (Some(old), new)).chain(added).collect()
}
