//! The first pass over a capture, and what is kept of it.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use wavesight_analysis::check::Health;
use wavesight_analysis::{AnalysisOptions, DispatchSummary, RunAnalysis};
use wavesight_capture::{Capture, Selection, Sources};

use crate::folders::{self, Folder};
use crate::rank::{self, Weight};

/// The analyses of runs stay in memory up to about this many bytes. In a sweep with more, the
/// cheapest runs are decoded again when they are asked about.
const KEPT_BYTES: usize = 128 << 20;
/// About what the analysis holds for one instruction of a dispatch, and for one wave.
const ROW_BYTES: usize = 1500;
const WAVE_BYTES: usize = 100;

/// The selected dispatches of a capture.
pub struct Survey {
    /// Whether the capture can be trusted.
    pub health: Health,
    /// Each dispatch that ran a wave on a traced engine, by process and then launch.
    pub dispatches: Vec<DispatchSummary>,
    /// The folders of the selected runs, by path, if there are several.
    pub folders: Vec<Folder>,
    /// For each dispatch, the index of its run in the capture, and its own in that run.
    places: Vec<(usize, usize)>,
    /// For each of them, whether its run is a copy of another selected one.
    pub(crate) copies: Vec<bool>,
    kept: Cache,
}

/// What a survey is made for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Questions about a few of its dispatches.
    Browsing,
    /// A comparison. That holds the figures of every kernel at once, so a run of each is kept
    /// whatever its size.
    Comparing,
}

/// The analyses of some runs.
#[derive(Default)]
struct Cache(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// By the run's index, each with its size.
    analyses: HashMap<usize, (Arc<RunAnalysis>, usize)>,
    /// The kernels that have a run which is never dropped.
    kernels: HashSet<String>,
    /// The other runs by their weight and then by when they were added, the first to be dropped first.
    order: BTreeMap<((u64, u64), usize), usize>,
    added: usize,
    bytes: usize,
}

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, run: usize) -> Option<Arc<RunAnalysis>> {
        self.lock().analyses.get(&run).map(|(analysis, _)| Arc::clone(analysis))
    }

    /// Keeps `analysis` for good, if it is the first to have one of its kernels.
    fn add_if_first(&self, run: usize, analysis: &Arc<RunAnalysis>) {
        let mut kept = self.lock();
        let known = kept.kernels.len();
        kept.kernels.extend(analysis.dispatches.iter().map(|one| one.summary.kernel.clone()));
        if kept.kernels.len() > known {
            kept.analyses.insert(run, (Arc::clone(analysis), 0));
        }
    }

    /// Keeps `analysis` before all those of a lesser `weight`, and drops what no longer fits.
    fn add(&self, run: usize, weight: (u64, u64), analysis: &Arc<RunAnalysis>) {
        let dispatches = analysis.model.dispatches.iter();
        let size = dispatches
            .map(|it| ROW_BYTES * (it.program.rows().len() + 1) + WAVE_BYTES * it.waves.all().len())
            .sum();
        let Kept { analyses, order, added, bytes, .. } = &mut *self.lock();
        let Entry::Vacant(place) = analyses.entry(run) else { return };
        place.insert((Arc::clone(analysis), size));
        order.insert((weight, *added), run);
        *added += 1;
        *bytes += size;
        while *bytes > KEPT_BYTES && order.len() > 1 {
            let dropped = order.pop_first().and_then(|(_, run)| analyses.remove(&run));
            *bytes -= dropped.map_or(0, |(_, size)| size);
        }
    }
}

impl Survey {
    pub(crate) fn of(
        capture: &Capture,
        selection: &Selection,
        options: &AnalysisOptions,
        purpose: Purpose,
    ) -> Self {
        let kept = Cache::default();
        let runs =
            capture.runs().par_iter().enumerate().filter(|(_, run)| selection.may_include(run));
        let each = runs.map_init(Sources::default, |sources, (index, run)| {
            let analysis = Arc::new(RunAnalysis::of(run, selection, options, sources)?);
            let summaries = analysis.dispatches.iter().map(|one| one.summary.clone());
            let listed =
                Vec::from_iter(summaries.enumerate().map(|(own, summary)| (summary, (index, own))));
            let weight = listed.iter().map(|(summary, _)| summary.weight()).max();
            if purpose == Purpose::Comparing {
                kept.add_if_first(index, &analysis);
            }
            kept.add(index, weight.unwrap_or_default(), &analysis);
            Some(((index, analysis.health.clone()), listed))
        });
        let (verdicts, listed): (Vec<_>, Vec<_>) = each.flatten_iter().unzip();
        let (dispatches, places): (_, Vec<_>) = listed.into_iter().flatten().unzip();
        let is_copy = |&(run, _): &(usize, usize)| {
            capture.original_of(run).is_some_and(|original| selection.may_include(original))
        };
        let copies = places.iter().map(is_copy).collect();
        let health = Health::of(capture, verdicts.iter().map(|(_, verdict)| verdict.clone()));
        let folders = folders::of(capture, &verdicts, &health);
        Self { health, dispatches, folders, places, copies, kept }
    }

    /// The index in the capture of the run of dispatch number `nth`.
    pub fn run_of(&self, nth: usize) -> usize {
        self.places[nth].0
    }

    /// The numbers of its dispatches, from the costliest down.
    pub(crate) fn ranked(&self) -> Vec<usize> {
        rank::ranked(self.dispatches.iter().map(|one| Weight {
            wave_cycles: one.wave_cycles,
            waves: one.waves(),
            time: one.time(),
        }))
    }

    /// The analysis of the run of dispatch number `nth`, and the index of that dispatch in it. If
    /// it was not kept, it comes from `analyse`.
    pub(crate) fn analysis(
        &self,
        nth: usize,
        analyse: impl FnOnce() -> Option<RunAnalysis>,
    ) -> Option<(Arc<RunAnalysis>, usize)> {
        let (run, own) = self.places[nth];
        let analysis = self.kept.find(run).or_else(|| {
            let analysis = Arc::new(analyse()?);
            self.kept.add(run, (u64::MAX, u64::MAX), &analysis);
            Some(analysis)
        })?;
        (own < analysis.dispatches.len()).then_some((analysis, own))
    }
}
