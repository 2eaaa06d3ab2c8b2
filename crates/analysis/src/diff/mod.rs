//! What changed between two captures.
//!
//! Kernels are paired by name and judged by their time, over all their launches. A typical launch
//! of each then shows where the change lies: loops are paired by what they execute, and their
//! instructions by sequence alignment. Those figures are per wave or per iteration.

mod compare;
mod instructions;
mod kernels;
mod launches;
mod loops;
mod noise;
mod places;
mod subject;
mod verdict;
mod work;

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Capture, Selection};

pub use self::compare::{Comparison, EntryChange, PartChange, PipeChange, Side};
use self::launches::Group;
pub use self::loops::{LoopChange, LoopSide};
pub use self::noise::{Change, Estimate, Verdict};
pub use self::places::{KindChange, LineChange, PlaceChange};
pub(crate) use self::subject::Subject;
pub use self::verdict::{Gate, TimeChange, TimeVerdict};
use self::work::Work;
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
    /// The kernels that both have, with the most time in the first capture first.
    pub dispatches: Vec<Comparison>,
    /// The kernels of the first capture that have no counterpart.
    pub only_before: Vec<Side>,
    /// Those of the second.
    pub only_after: Vec<Side>,
}

impl Diff {
    /// Compares the selected dispatches, and lists the `top` greatest changes of each sort.
    pub fn of(before: (&Capture, &Selection), after: (&Capture, &Selection), top: usize) -> Self {
        let survey = |(capture, selection)| Survey::of(capture, selection);
        let (before, after) = rayon::join(|| survey(before), || survey(after));
        Self::between([before.0.subject(&before.1), after.0.subject(&after.1)], top)
    }

    pub(crate) fn between(subjects: [Subject<'_>; 2], top: usize) -> Self {
        let mut pairing = launches::pair(subjects);
        let cycles =
            |group: &Group<'_>| group.launches().map(|it| u128::from(it.cycles)).sum::<u128>();
        pairing.pairs.sort_by_cached_key(|[before, _]| Reverse(cycles(before)));

        let typical = [0, 1]
            .map(|side| Vec::from_iter(pairing.pairs.iter().map(|pair| pair[side].typical())));
        let in_full = |side: usize| subjects[side].in_full(&typical[side]);
        let reports = <[_; 2]>::from(rayon::join(|| in_full(0), || in_full(1)));
        let has_faults = subjects.map(|subject| !subject.capture.faults().is_empty());
        let dispatches = pairing.pairs.iter().enumerate().map(|(nth, groups)| {
            let work =
                [0, 1].map(|side| Work { member: typical[side][nth], report: &reports[side][nth] });
            Comparison::of(groups, work, verdict::judge(groups, work, has_faults), top)
        });
        let [only_before, only_after] = pairing.alone.each_ref().map(|groups| {
            groups.iter().map(|group| Side::of(group, group.typical().report)).collect()
        });
        let [check_before, check_after] = subjects.map(|subject| subject.check.clone());
        Self {
            check_before,
            check_after,
            dispatches: dispatches.collect(),
            only_before,
            only_after,
        }
    }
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
