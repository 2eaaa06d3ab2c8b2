//! The first pass over a run: its model and the verdict on it, with any consumer beside them.

use std::collections::BTreeMap;

use wavesight_capture::{Run, Selection, Sources, TraceOutcome};
use wavesight_model::{Condition, Consumer, InParts, Pass, Reader, RunModel};

use crate::check::{Diagnostic, Evidence, Health, Kind, Severity};

/// What a first pass gives.
#[non_exhaustive]
pub struct FirstPass<C> {
    /// The selected dispatches.
    pub model: RunModel,
    /// The verdict on the run.
    pub health: Health,
    /// The consumer that ran beside.
    pub consumer: C,
}

impl<C: Consumer> FirstPass<C> {
    /// Decodes `run` once, dividing large traces among threads; `None` if it ran no selected dispatch.
    pub fn in_parts<'a>(
        run: &'a Run,
        selection: &Selection,
        sources: &mut Sources<'a>,
        make: impl Fn() -> C + Sync,
    ) -> Option<Self>
    where
        C: InParts,
    {
        let pass = Pass::first(run, selection);
        let ((own, consumer), traces) = pass.in_parts(|| (Default::default(), make()));
        Self::new(run, &pass, own, consumer, traces, sources)
    }

    /// Like [`in_parts`](Self::in_parts), for a consumer that needs each trace whole.
    pub fn in_order<'a>(
        run: &'a Run,
        selection: &Selection,
        sources: &mut Sources<'a>,
        make: impl Fn() -> C + Sync,
    ) -> Option<Self> {
        let pass = Pass::first(run, selection);
        let ((own, consumer), traces) = pass.in_order(|| (Default::default(), make()));
        Self::new(run, &pass, own, consumer, traces, sources)
    }

    /// Replaces its consumer by what `change` makes of it.
    pub(crate) fn map<D>(self, change: impl FnOnce(C) -> D) -> FirstPass<D> {
        FirstPass { model: self.model, health: self.health, consumer: change(self.consumer) }
    }

    fn new<'a>(
        run: &'a Run,
        pass: &Pass<'_>,
        (evidence, reader): (Evidence, Reader),
        consumer: C,
        traces: Vec<TraceOutcome>,
        sources: &mut Sources<'a>,
    ) -> Option<Self> {
        let health = evidence.judge(run, &traces, pass.selection)?;
        let conditions = conditions(&health, &traces);
        let model = RunModel::new(run, pass, reader, traces, conditions, sources);
        Some(Self { model, health, consumer })
    }
}

/// How far the starts and ends of waves can be trusted, on each engine that has a diagnostic.
fn conditions(health: &Health, traces: &[TraceOutcome]) -> BTreeMap<u32, Condition> {
    let mut conditions = BTreeMap::new();
    for diagnostic in &health.findings {
        let Some(engine) = diagnostic.engine else { continue };
        // Other files, such as a listing or the file of one wave, hold no starts and ends.
        if !traces.iter().any(|trace| trace.engine == engine && !diagnostic.is_about(&trace.path)) {
            let condition = conditions.entry(engine).or_insert(Condition::Whole);
            *condition = condition_after(diagnostic).max(*condition);
        }
    }
    conditions
}

fn condition_after(diagnostic: &Diagnostic) -> Condition {
    match diagnostic.kind {
        Kind::Truncated | Kind::EndsWithWavesRunning => Condition::Cut,
        _ if diagnostic.severity == Severity::Note || diagnostic.is_about_empty_capture() => {
            Condition::Whole
        }
        Kind::MostlyZeros => Condition::Cut,
        // The times of waves do not depend on their code.
        Kind::MissingCodeObject | Kind::AmbiguousCodeObject | Kind::CodeMismatch => {
            Condition::Whole
        }
        Kind::Unsupported if diagnostic.pc.is_some() || !diagnostic.waves.is_empty() => {
            Condition::Whole
        }
        _ => Condition::Unreliable,
    }
}
