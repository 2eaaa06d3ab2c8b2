//! Where each dispatch of a capture spends its cycles.

mod build;
mod fold;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{ByDispatch, Capture, Selection, Sources};

use self::build::Builder;
use self::fold::DispatchFold;
use crate::check::{Evidence, Health};
use crate::{Costs, Occupancy, SourceCosts, WaveCounts};

/// The result of `wavesight report`.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Whether the capture can be trusted.
    pub check: Health,
    /// Every selected dispatch that ran a wave on a traced engine, by process and then launch.
    pub dispatches: Vec<DispatchReport>,
}

/// One dispatch, summed over its shader engines.
#[derive(Debug, Serialize, JsonSchema)]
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
}

impl Report {
    /// Decodes the selected dispatches. Each ranked list keeps its first `top` rows.
    pub fn of(capture: &Capture, selection: &Selection, top: usize) -> Self {
        let runs = capture.runs().par_iter().filter(|run| selection.may_include(run));
        let (checks, dispatches): (Vec<_>, Vec<Vec<_>>) = runs
            .map_init(Sources::default, |sources, run| {
                let make =
                    || (Evidence::default(), ByDispatch::new(selection, &DispatchFold::default));
                let folded = run.fold(make);
                let (evidence, folds) = folded.fold;
                let several = evidence.has_several_dispatches();
                let mut builder = Builder { run, traces: &folded.traces, several, top, sources };
                let folds = folds.into_folds().into_iter();
                let reports = folds.map(|(key, fold)| builder.dispatch(key, fold)).collect();
                (evidence.judge(run, &folded.traces, selection), reports)
            })
            .unzip();
        let check = Health::of(capture, checks.into_iter().flatten());
        Self { check, dispatches: dispatches.into_iter().flatten().collect() }
    }
}
