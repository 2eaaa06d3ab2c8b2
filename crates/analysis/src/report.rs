//! Where each dispatch of a capture spends its cycles.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Capture, Run, Selection, Sources};
use wavesight_model::{Scope, ScopeError};

use crate::check::Health;
use crate::replay::Fit;
use crate::{
    AnalysisOptions, Bound, Costs, DispatchAnalysis, Finding, Occupancy, RunAnalysis, RunReport,
    SideFacts, SourceCosts, Structure, Time, UnadvisedChange, Units, WaveCounts, Work,
};

/// The result of `wavesight report`.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Whether the capture can be trusted.
    pub check: Health,
    /// What the costs are limited to, in words; null for whole dispatches. Times, bounds, work, structure, findings, occupancy,
    /// units and recordings are of whole dispatches in any case.
    pub scope: Option<String>,
    /// Every selected dispatch that ran a wave on a traced engine, by process and then launch.
    pub dispatches: Vec<DispatchReport>,
    /// The clocks, streamed counters and markers of the runs that hold those dispatches.
    pub recordings: Vec<RunReport>,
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
    /// What bounds it.
    pub bound: Bound,
    /// What it does. Null if no wave is complete.
    pub work: Option<Work>,
    /// What the files beside its trace say of it.
    #[serde(flatten)]
    pub side: SideFacts,
    /// How it is laid out over the GPU and over time.
    #[serde(flatten)]
    pub structure: Structure,
    /// Traced waves that have instructions.
    pub waves: u64,
    /// The mean life of the measured ones, whatever the scope.
    pub mean_wave_cycles: Option<f64>,
    /// Whether the costs are those of a part of the dispatch.
    #[serde(skip)]
    pub is_part: bool,
    /// Whether it cannot have run on the GPU that the user named, which is then ignored.
    #[serde(skip)]
    pub contradicts_named_gpu: bool,
    /// The trace entries of `waves`.
    pub instructions: u64,
    /// The entries that have no PC.
    pub unplaced_instructions: u64,
    /// All waves of the traced compute units.
    pub waves_by_status: WaveCounts,
    /// Waves on any compute unit of the traced engines.
    pub launched_waves: u64,
    /// What to try first: by predicted gain, and then by the time at stake. At most four, whatever `top` is.
    pub findings: Vec<Finding>,
    /// The changes that a replay predicts to gain under 5%.
    pub not_advised: Vec<UnadvisedChange>,
    /// How well that replay fits; null if no finding has advice that it can express.
    pub replay: Option<Fit>,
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
}

impl Report {
    /// Decodes the selected dispatches, once. Each ranked list keeps its first `top` rows.
    pub fn of(capture: &Capture, selection: &Selection, top: usize) -> Self {
        Self::within(capture, &Scope::of(selection.clone()), &AnalysisOptions::default(), top).0
    }

    /// Like [`of`](Self::of), for any `scope`, for which it may decode a second time. If the scope
    /// leaves out every dispatch, the error says why.
    pub fn within(
        capture: &Capture,
        scope: &Scope,
        options: &AnalysisOptions,
        top: usize,
    ) -> (Self, Option<ScopeError>) {
        let runs = capture.selected_runs(&scope.dispatches).into_par_iter();
        let each = runs.map_init(Sources::default, |sources, run| {
            let analysis = RunAnalysis::of(run, &scope.dispatches, options, sources)?;
            let reports = analysis.within(run, scope).map(|parts| {
                let dispatches =
                    Vec::from_iter(parts.iter().map(|part| DispatchReport::of(part, run, top)));
                ((!dispatches.is_empty()).then(|| RunReport::of(&analysis, run, top)), dispatches)
            });
            Some((analysis.health, reports))
        });
        let (checks, reports): (Vec<_>, Vec<_>) = each.flatten_iter().unzip();
        let error = ScopeError::of_all(&reports);
        let (recordings, dispatches): (Vec<_>, Vec<_>) = reports.into_iter().flatten().unzip();
        let report = Self {
            check: Health::of(capture, checks),
            scope: scope.describe(crate::words::number),
            dispatches: dispatches.concat(),
            recordings: recordings.into_iter().flatten().collect(),
        };
        (report, error)
    }
}

impl DispatchReport {
    /// The report on `analysis`, which is of `run`. Each ranked list keeps its first `top` rows.
    pub fn of(analysis: &DispatchAnalysis, run: &Run, top: usize) -> Self {
        let DispatchAnalysis { summary, profile, .. } = analysis;
        Self {
            dispatch: summary.number.clone(),
            path: run.path().display().to_string(),
            process: run.prefix().into(),
            kernel: summary.kernel.clone(),
            target: summary.target.clone(),
            time: summary.time(),
            bound: analysis.bound.clone(),
            work: analysis.work.clone(),
            side: analysis.side.clone(),
            structure: analysis.structure.shortened(top),
            waves: summary.waves(),
            mean_wave_cycles: summary.mean_wave_cycles(),
            is_part: analysis.whole.is_some(),
            contradicts_named_gpu: summary.contradicts_named_gpu,
            instructions: summary.instructions,
            unplaced_instructions: summary.unplaced_instructions,
            waves_by_status: summary.counts,
            launched_waves: summary.launched_waves,
            findings: analysis.findings.clone(),
            not_advised: analysis.not_advised.clone(),
            replay: analysis.replay.clone(),
            costs: Costs::of(profile, top),
            has_stalls: summary.has_stalls,
            hotspots_truncated: profile.rows.len() > top,
            hotspots_from_listing: profile.recorded.is_some(),
            loops_truncated: profile.loops.len() > top,
            waits_truncated: profile.waits.len() > top,
            barriers_truncated: profile.barriers.len() > top,
            occupancy: analysis.occupancy.clone(),
            source: SourceCosts::of(profile, run.code(), top),
            units: analysis.units.as_ref().map(|units| units.shortened(top)),
        }
    }
}
