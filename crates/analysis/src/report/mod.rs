//! Where each dispatch of a capture spends its cycles.

mod build;
mod fold;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{
    ByDispatch, Capture, DispatchKey, Folded, Run, Selection, Sources, TraceOutcome,
};

use self::build::Builder;
use self::fold::DispatchFold;
use crate::check::{Evidence, Health};
use crate::profile::Compiled;
use crate::series::Series;
use crate::{Costs, Finding, Occupancy, Recording, SourceCosts, Units, WaveCounts};

/// What a [`Report`] should hold.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// How many rows each ranked list keeps.
    pub top: usize,
    /// Whether to fill in [`DispatchReport::units`], which decodes each trace again on one thread.
    /// By default that is done from gfx10 on, for runs of up to 32 MiB.
    pub hidden_latency: Option<bool>,
    /// The names of the streamed counters, in place of those that a `ui_output` folder gives.
    pub counter_names: Vec<String>,
}

/// The result of `wavesight report`.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Whether the capture can be trusted.
    pub check: Health,
    /// Every selected dispatch that ran a wave on a traced engine, by process and then launch.
    pub dispatches: Vec<DispatchReport>,
    /// The clocks, streamed counters and markers of the runs that hold those dispatches.
    pub recordings: Vec<Recording>,
}

/// One dispatch, summed over its shader engines.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DispatchReport {
    /// Its number, as `--dispatch` takes it.
    pub dispatch: String,
    /// The folder or file that holds its run.
    pub path: String,
    /// What the files of its process start with.
    pub process: String,
    /// The kernel's demangled name, or its address if it has none.
    pub kernel: String,
    /// The GPU, such as `gfx950`; without a code object only the generation, such as `gfx9`.
    pub target: String,
    /// Traced waves that have instructions.
    pub waves: u64,
    /// Their trace entries.
    pub instructions: u64,
    /// The entries that have no PC.
    pub unplaced_instructions: u64,
    /// All waves of the traced compute units.
    pub waves_by_status: WaveCounts,
    /// Waves on any compute unit of the traced engines.
    pub launched_waves: u64,
    /// What to try first, by the SIMD time at stake. At most five, whatever `top` is.
    pub findings: Vec<Finding>,
    /// Where their cycles go.
    #[serde(flatten)]
    pub costs: Costs,
    /// Whether more instructions were executed than `hotspots` lists.
    pub hotspots_truncated: bool,
    /// Whether `hotspots` are the totals of a `code.json`, because wave files are missing.
    pub hotspots_from_listing: bool,
    /// Whether there are more than `loops` lists.
    pub loops_truncated: bool,
    /// Whether there are more than `waits` lists.
    pub waits_truncated: bool,
    /// Whether there are more than `barriers` lists.
    pub barriers_truncated: bool,
    /// How many waves ran at once, and what limits that. Null if the trace does not show it.
    pub occupancy: Option<Occupancy>,
    /// The cycles of `hotspots` by source line, function and basic block.
    pub source: SourceCosts,
    /// Unit utilisation and hidden latency. Null if they were not measured.
    pub units: Option<Units>,
    /// The index of its run in the capture.
    #[serde(skip)]
    pub(crate) run: usize,
    #[serde(skip)]
    pub(crate) key: DispatchKey,
}

impl Report {
    /// Decodes the selected dispatches. Each ranked list keeps its first `top` rows.
    pub fn of(capture: &Capture, selection: &Selection, top: usize) -> Self {
        Self::with(capture, selection, &ReportOptions { top, ..ReportOptions::default() })
    }

    /// Like [`of`](Self::of), with more choices.
    pub fn with(capture: &Capture, selection: &Selection, options: &ReportOptions) -> Self {
        let runs = capture.runs().par_iter().enumerate();
        let (checks, (dispatches, recordings)): (Vec<_>, (Vec<Vec<_>>, Vec<_>)) = runs
            .filter(|(_, run)| selection.may_include(run))
            .map_init(Sources::default, |sources, (index, run)| {
                let measured = Measured::of(run, index, selection, options, sources);
                let Measured { evidence, traces, dispatches, series } = measured;
                let recording = (!dispatches.is_empty())
                    .then(|| Recording::of(series, run, selection, options));
                (evidence.judge(run, &traces, selection), (dispatches, recording))
            })
            .unzip();
        Self {
            check: Health::of(capture, checks.into_iter().flatten()),
            dispatches: dispatches.into_iter().flatten().collect(),
            recordings: recordings.into_iter().flatten().collect(),
        }
    }
}

impl DispatchReport {
    /// Decodes and checks one run; `None` if it ran no selected dispatch.
    pub fn of_run(
        run: &Run,
        selection: &Selection,
        options: &ReportOptions,
    ) -> Option<(Vec<Self>, Health)> {
        let measured = Measured::of(run, 0, selection, options, &mut Sources::default());
        Some((measured.dispatches, measured.evidence.judge(run, &measured.traces, selection)?))
    }

    /// What identifies it within its run.
    pub fn key(&self) -> DispatchKey {
        self.key
    }
}

/// What decoding one run gives.
pub(crate) struct Measured {
    pub dispatches: Vec<DispatchReport>,
    evidence: Evidence,
    traces: Vec<TraceOutcome>,
    series: Series,
}

impl Measured {
    /// `index` is that of `run` in its capture.
    pub fn of<'a>(
        run: &'a Run,
        index: usize,
        selection: &Selection,
        options: &ReportOptions,
        sources: &mut Sources<'a>,
    ) -> Self {
        let compiled = Compiled::default();
        let make_dispatch = || DispatchFold::new(&compiled);
        let make = || {
            let dispatches = ByDispatch::new(selection, &make_dispatch);
            (Evidence::default(), (Series::default(), dispatches))
        };
        let Folded { fold: (evidence, (series, folds)), traces, .. } = run.fold(make);
        let (several, top) = (evidence.has_several_dispatches(), options.top);
        let mut builder = Builder {
            run,
            index,
            traces: &traces,
            several,
            top,
            sources,
            spots: Default::default(),
        };
        let folds = folds.into_folds().into_iter();
        let mut dispatches = Vec::from_iter(folds.map(|(key, fold)| builder.dispatch(key, fold)));
        let wants_units = options.hidden_latency.unwrap_or_else(|| Units::are_default(&traces));
        if wants_units && dispatches.iter().any(|one| one.costs.measured_waves > 0) {
            let mut units = Units::of(run, selection, top);
            dispatches.iter_mut().for_each(|one| one.units = units.remove(&one.key));
        }
        Self { dispatches, evidence, traces, series }
    }
}
