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
        for survey in [&mut before, &mut after] {
            survey.dispatches.retain(|one| one.costs.measured_waves > 0);
        }
        let names = |survey: &Survey<'_>| {
            Vec::from_iter(survey.dispatches.iter().map(|one| one.kernel.clone()))
        };
        let pairs = kernels::pair(&names(&before), &names(&after));
        let (mut dispatches, mut only_before, mut only_after) =
            <(Vec<_>, Vec<_>, Vec<_>)>::default();
        for pair in pairs {
            match pair {
                (Some(old), Some(new)) => {
                    let (old, new) = rayon::join(|| before.in_full(old).0, || after.in_full(new).0);
                    dispatches.push((old.costs.wave_cycles, Comparison::of(old, new, top)));
                }
                (old, new) => {
                    only_before.extend(old.map(|old| Side::of(&before.dispatches[old])));
                    only_after.extend(new.map(|new| Side::of(&after.dispatches[new])));
                }
            }
        }
        dispatches.sort_by_key(|&(cycles, _)| Reverse(cycles));
        let dispatches = dispatches.into_iter().map(|(_, comparison)| comparison).collect();
        Self { check_before, check_after, dispatches, only_before, only_after }
    }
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
