//! Where each dispatch of a capture spends its cycles.

mod build;
mod fold;

use std::collections::BTreeMap;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{ByDispatch, Capture, DispatchKey, Folded, Run, Selection, Sources};
use wavesight_isa::Gpu;

use self::build::Builder;
use self::fold::DispatchFold;
use crate::check::{Evidence, Health};
use crate::profile::Compiled;
use crate::series::Series;
use crate::time::{Launch, Spans, Timing};
use crate::{Clock, Costs, Finding, Occupancy, Recording, SourceCosts, Time, Units, WaveCounts};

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
    /// How long the kernel took.
    pub time: Time,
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
    /// False if the capture does not tell stalls from issue. Every stall figure is then 0.
    pub has_stalls: bool,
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
    /// Its one launch, or all those that it pools.
    #[serde(skip)]
    pub(crate) launches: Vec<Launch>,
    /// Whether its run is damaged.
    #[serde(skip)]
    pub(crate) is_damaged: bool,
    /// What is known of its GPU.
    #[serde(skip)]
    pub(crate) gpu: Option<Gpu>,
    /// A hash of the kernel's code, which tells apart kernels that share a name.
    #[serde(skip)]
    pub(crate) code_hash: Option<u64>,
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
                let Measured { health, clock, dispatches, series } = measured;
                let recording = (!dispatches.is_empty())
                    .then(|| Recording::of(series, clock, run, selection, options));
                (health, (dispatches, recording))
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
        Some((measured.dispatches, measured.health?))
    }

    /// What identifies it within its run.
    pub fn key(&self) -> DispatchKey {
        self.key
    }
}

/// What decoding one run gives.
pub(crate) struct Measured {
    pub dispatches: Vec<DispatchReport>,
    /// `None` if the run has no selected dispatch.
    health: Option<Health>,
    clock: Option<Clock>,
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
            ((Evidence::default(), Spans::default()), (Series::default(), dispatches))
        };
        let Folded { fold: ((evidence, spans), (series, folds)), traces, .. } = run.fold(make);
        let health = evidence.judge(run, &traces, selection);
        let timing = Timing::new(spans, &traces, health.as_ref());
        let mut launches = BTreeMap::<_, Vec<_>>::new();
        for launch in timing.launches() {
            let key = selection.key(launch.key.ordinal(), launch.key.entry, run.code());
            key.into_iter().for_each(|key| launches.entry(key).or_default().push(launch));
        }
        let top = options.top;
        let mut builder = Builder {
            run,
            index,
            selection,
            traces: &traces,
            evidence: &evidence,
            timing: &timing,
            launches,
            is_damaged: health.as_ref().is_some_and(Health::is_damaged),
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
        Self { dispatches, health, clock: timing.clock(), series }
    }
}
