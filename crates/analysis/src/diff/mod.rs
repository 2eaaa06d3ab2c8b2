//! What changed between two captures.
//!
//! Kernels are paired by name and judged by their time, over all their launches. A typical launch
//! of each then shows where the change lies: loops are paired by what they execute, and their
//! instructions by sequence alignment. Those figures are per wave or per iteration.
//!
//! A [`Ranking`] applies the same pairing and verdicts to any number of captures.

mod compare;
mod diagnosis;
mod instructions;
mod kernels;
mod launches;
mod likeness;
mod loops;
mod noise;
mod places;
mod ranking;
mod verdict;
mod work;

use std::cmp::Reverse;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::DispatchKey;

pub use self::compare::{Comparison, EntryChange, PartChange, PipeChange, Side};
pub use self::diagnosis::{BoundChange, BriefBound, ReportedFinding};
pub use self::loops::{LoopChange, LoopSide};
pub use self::noise::{Change, Estimate, Verdict};
pub use self::places::{KindChange, LineChange, PlaceChange};
pub use self::ranking::{Entrant, KernelRanking, Ranking, Standing};
pub use self::verdict::{Gate, TimeChange, TimeVerdict};
use self::work::Work;
use crate::check::Health;
use crate::{DispatchAnalysis, DispatchSummary, Profile};

/// The result of `wavesight diff`.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diff {
    /// Whether the first capture can be trusted.
    pub check_before: Health,
    /// Whether the second can.
    pub check_after: Health,
    /// What the figures per wave are limited to, in words; null for whole dispatches. Times and
    /// verdicts are of whole dispatches in any case.
    pub scope: Option<String>,
    /// The kernels that both have, with the most time in the first capture first.
    pub dispatches: Vec<Comparison>,
    /// The kernels of the first capture that have no counterpart.
    pub only_before: Vec<Side>,
    /// The kernels of the second capture that have no counterpart.
    pub only_after: Vec<Side>,
}

/// One of the captures.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The verdict on it.
    pub check: &'a Health,
    /// Whether it has files that could not even be given to a run.
    pub has_faults: bool,
    /// Its selected dispatches.
    pub dispatches: &'a [DispatchSummary],
    /// For each of those, whether its run is a copy of another selected one.
    pub copies: &'a [bool],
}

impl Subject<'_> {
    /// Whether none of its dispatches can have run on the GPU that the user named.
    pub fn contradicts_named_gpu(&self) -> bool {
        self.dispatches.iter().all(|one| one.contradicts_named_gpu)
    }
}

/// A single launch, with the index of the dispatch that it is, or that pools it.
pub type LaunchRef = (usize, DispatchKey);

impl Diff {
    /// Compares the dispatches of two captures, and lists the `top` greatest changes of each sort.
    ///
    /// `analyse` gives the figures of the launches that stand for the kernels of one side, 0 or 1.
    /// A pair is left out if it has none for one of them, as when its files have changed.
    pub fn between(
        subjects: [Subject<'_>; 2],
        analyse: impl Fn(usize, &[LaunchRef]) -> Vec<Option<Arc<DispatchAnalysis>>> + Sync,
        top: usize,
    ) -> Self {
        let mut pairing = launches::pair(subjects);
        pairing.pairs.sort_by_cached_key(|[before, _]| Reverse(before.total_cycles()));

        let typical = [0, 1]
            .map(|side| Vec::from_iter(pairing.pairs.iter().map(|pair| pair[side].typical())));
        let analyse = |side: usize| {
            let launches = typical[side].iter().map(|one| one.reference());
            analyse(side, &Vec::from_iter(launches))
        };
        let (before, after) = rayon::join(|| analyse(0), || analyse(1));
        let has_faults = subjects.map(|subject| subject.has_faults);
        let dispatches = pairing.pairs.iter().enumerate().filter_map(|(nth, groups)| {
            let analyses = [before[nth].as_ref()?, after[nth].as_ref()?];
            let work = [0, 1].map(|side| Work::of(typical[side][nth], analyses[side]));
            let judgement = verdict::judge(groups, work, has_faults, ["A", "B"]);
            Some(Comparison::of(groups, work, judgement, top))
        });
        let [only_before, only_after] = pairing.alone.each_ref().map(|groups| {
            groups.iter().map(|group| Side::of(group, group.typical().summary)).collect()
        });
        let [check_before, check_after] = subjects.map(|subject| subject.check.clone());
        Self {
            check_before,
            check_after,
            scope: None,
            dispatches: dispatches.collect(),
            only_before,
            only_after,
        }
    }
}

/// Every executed instruction of two dispatches, with its counterpart if it has one.
pub fn align(profiles: [&Profile; 2]) -> Vec<PlaceChange> {
    places::ChangesByPlace::of(profiles, &loops::pair(profiles)).instructions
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
