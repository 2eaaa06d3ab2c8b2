//! Whether a capture is sound; if not, where, why, and what to change.
//!
//! [`Evidence`] is a consumer that can run beside any other. Its [`judge`](Evidence::judge) gives the
//! diagnostics of one run, and [`Health`] gathers those of a capture.

mod choices;
mod code;
mod damage;
mod diagnostic;
mod empty;
mod evidence;
mod garbage;
mod listed;
mod packed;
mod recorder;
mod remedy;
mod rgp;
mod side;
mod waves;

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;
use wavesight_capture::{Capture, Run, Selection, Sources, TraceOutcome};
use wavesight_model::{Pass, Reader, RunModel, Scope, ScopeError};

use self::choices::Visited;
pub use self::diagnostic::{Diagnostic, Kind, Severity, WaveId, unit_name};
pub use self::evidence::Evidence;
use self::recorder::Setup;
pub use self::remedy::{Action, FrontEnd, Recorder, Remedy, Setting, python_string};
use self::waves::WaveList;
pub use self::waves::WaveRow;
use crate::WaveCounts;

/// The verdict on a capture.
#[derive(Clone, Debug, Default, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Health {
    /// Whether no diagnostic is a problem.
    pub sound: bool,
    /// The selected runs.
    pub runs: u64,
    /// Their traces that have a valid header, and are not garbage after it.
    pub traces: u64,
    /// Their waves on the traced compute units.
    pub waves_by_status: WaveCounts,
    /// The trace entries of the waves in `waves_by_status`.
    pub instructions: u64,
    /// The entries that have no PC.
    pub unplaced_instructions: u64,
    /// The diagnostics: problems first, then notes.
    pub findings: Vec<Diagnostic>,
    #[serde(skip)]
    visited: Visited,
}

/// Decodes the runs of `scope` once, only to check the traces of its engines. Damage can hide that
/// a trace holds a wave, a loop or a cycle, so those limits apply only to the list of waves, which
/// it gives with `list_waves`.
pub fn run(
    capture: &Capture,
    scope: &Scope,
    list_waves: bool,
) -> Result<(Health, Vec<WaveRow>), ScopeError> {
    let runs = capture.selected_runs(&scope.dispatches).into_par_iter();
    let results: Vec<_> = runs.filter_map(|run| check_run(run, scope, list_waves)).collect();
    ScopeError::of_all(&results).map_or(Ok(()), Err)?;
    let (mut checks, waves): (Vec<_>, Vec<_>) = results.into_iter().flatten().unzip();
    checks.push(copied_runs(capture, &scope.dispatches));
    Ok((Health::of(capture, checks), waves.concat()))
}

/// The verdict on one run with its waves; `None` if it ran no selected kernel.
fn check_run(
    run: &Run,
    scope: &Scope,
    list_waves: bool,
) -> Option<Result<(Health, Vec<WaveRow>), ScopeError>> {
    let pass = Pass::first(run, &scope.dispatches);
    let reader = || (list_waves || !scope.takes_whole_dispatches()).then(Reader::default);
    let make = || (Evidence::default(), (list_waves.then(WaveList::default), reader()));
    let ((evidence, (list, reader)), traces) = pass.in_parts(make);
    let sources = &mut Sources::default();
    let model = reader
        .map(|reader| RunModel::new(run, &pass, reader, traces.clone(), BTreeMap::new(), sources));
    let filter = model.as_ref().map(|model| model.filter(scope)).transpose();
    let takes = |engine| scope.takes_engine(engine);
    let health = evidence.judge_engines(run, &traces, &scope.dispatches, takes)?;
    let rows = |filter| list.zip(filter).map(|(list, filter)| list.rows(&filter));
    Some(filter.map(|filter| (health, rows(filter).unwrap_or_default())))
}

/// A note on each selected run that is a copy of another.
fn copied_runs(capture: &Capture, selection: &Selection) -> Health {
    let runs = capture.runs().iter().enumerate().filter(|(_, run)| selection.may_include(run));
    let notes = runs.filter_map(|(index, run)| {
        let original = capture.original_of(index)?.path().display();
        let message = format!("it holds a copy of a run in {original}, which `diff` counts once");
        let remedy = "To have the run reported and exported once too, move the copy away.";
        Some(Diagnostic::note(Kind::CopiedRun, run.path(), message, remedy))
    });
    Health { findings: notes.collect(), ..Health::default() }
}

impl Health {
    /// Adds up the verdicts on the runs of `capture`, and the faults met in opening it.
    pub fn of(capture: &Capture, runs: impl IntoIterator<Item = Self>) -> Self {
        let faults = capture.faults().iter().map(damage::of_fault);
        let findings =
            faults.chain(packed::unopened(capture)).chain(side::unowned(capture)).collect();
        let mut all = Self { findings, ..Self::default() };
        for run in runs {
            all.runs += run.runs;
            all.traces += run.traces;
            all.waves_by_status += run.waves_by_status;
            all.instructions += run.instructions;
            all.unplaced_instructions += run.unplaced_instructions;
            all.findings.extend(run.findings);
            all.visited.merge(run.visited);
        }
        if all.traces > 0 {
            all.findings.extend(all.visited.unused_choices(capture));
        }
        // The runs of a process share their code objects, and so the remarks on them.
        let mut seen = HashSet::new();
        all.findings.retain(|diagnostic| seen.insert(diagnostic.clone()));
        packed::merge(&mut all.findings);
        if let Err(change) = capture.watch().require_unchanged() {
            // The other diagnostics may be about a mix of two runs.
            (all.findings, all.traces) = (vec![damage::of_fault(&change)], 0);
        }
        all.conclude()
    }

    /// Whether any diagnostic casts doubt on what was recorded.
    pub(crate) fn is_damaged(&self) -> bool {
        self.findings.iter().any(|one| {
            let is_problem = one.severity == Severity::Problem && !one.is_about_empty_capture();
            is_problem || one.kind == Kind::Truncated
        })
    }

    fn conclude(mut self) -> Self {
        self.findings
            .sort_by_key(|diagnostic| (diagnostic.severity, !diagnostic.deserves_warning()));
        self.sound = self.findings.iter().all(|diagnostic| diagnostic.severity == Severity::Note);
        self
    }
}

/// A run that is being judged, with how its traces ended and what was seen in them.
#[derive(Clone, Copy)]
struct CheckedRun<'a> {
    run: &'a Run,
    traces: &'a [TraceOutcome],
    evidence: &'a Evidence,
}

impl Evidence {
    /// The verdict on `run`, which ended as `traces` say; `None` if it ran no selected kernel.
    pub fn judge(
        &self,
        run: &Run,
        traces: &[TraceOutcome],
        selection: &Selection,
    ) -> Option<Health> {
        self.judge_engines(run, traces, selection, |_| true)
    }

    /// Like [`judge`](Self::judge), but only for the traces of the engines that it `takes`.
    fn judge_engines(
        &self,
        run: &Run,
        traces: &[TraceOutcome],
        selection: &Selection,
        takes: impl Fn(u32) -> bool,
    ) -> Option<Health> {
        let selected = |entry| selection.includes_kernel(entry, run.code());
        let any_selected = selection.kernel.is_none() || self.entries.iter().copied().any(selected);
        let has_dispatch =
            selection.names_a_part_of(self.launches(), self.has_already_running_waves);
        if !any_selected || !has_dispatch {
            return None;
        }
        let visited = Visited { entries: self.entries.clone(), targets: self.targets.clone() };
        let mut health = Health { runs: 1, visited, ..Health::default() };
        let checked = CheckedRun { run, traces, evidence: self };
        let setup = Setup::of(&checked);
        health.findings.extend(run.doubts().iter().map(damage::of_fault));
        let has_complete_wave = (0..traces.len()).any(|index| self.trace(index).waves.complete > 0);
        let mut garbage = Vec::new();
        for (index, outcome) in traces.iter().enumerate().filter(|(_, it)| takes(it.engine)) {
            let seen = self.trace(index);
            // A second look costs time, so only a trace that gives cause for doubt gets one.
            let is_suspect = seen.waves.complete == 0
                && (!has_complete_wave || seen.running() > 0 || seen.lost_data);
            let raw = run.traces().get(index).filter(|_| is_suspect);
            if let Some(diagnostic) = raw.and_then(|trace| garbage::diagnostic(trace, outcome)) {
                garbage.push(index);
                health.findings.push(diagnostic);
            } else {
                health.traces += u64::from(outcome.generation.is_some());
                health.findings.extend(damage::of_trace(run, &setup, outcome, seen));
            }
            health.waves_by_status += seen.waves;
            health.waves_by_status.unread += outcome.unread_waves.len() as u64;
            health.instructions += seen.instructions;
            health.unplaced_instructions += seen.unplaced_instructions;
        }
        health.findings.extend(listed::diagnostics(&checked, &health.findings));
        health.findings.extend(damage::odd_length(traces, &health.findings));
        health.findings.extend(damage::of_unread_waves(run, &health.waves_by_status));
        if health.waves_by_status.with_instructions() == 0 {
            health.findings.extend(damage::much_shorter(traces, &health.findings));
            empty::explain(&checked, &setup, &takes, &mut health.findings);
        }
        health.findings.extend(code::of_v2(run));
        health.findings.extend(side::unreadable(run));
        health.findings.extend(rgp::of_counters(run));
        health.findings.extend(code::diagnostics(&checked, &garbage));
        health.findings.retain(|finding| finding.engine.is_none_or(&takes));
        damage::explain_partial_export(run, &mut health.findings);
        damage::blame_earlier_damage(&mut health.findings);
        Some(health.conclude())
    }
}
