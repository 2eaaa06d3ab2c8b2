//! Diagnostics about raw traces that hold less than their `ui_output` folder lists.

use super::damage::COPY_AGAIN;
use super::diagnostic::count;
use super::{CheckedRun, Diagnostic, Kind, Severity};

/// More waves than listed mean nothing, since AMD's tools leave some out.
pub(super) fn diagnostics(checked: &CheckedRun<'_>, known: &[Diagnostic]) -> Vec<Diagnostic> {
    let CheckedRun { run, traces, evidence } = *checked;

    let Some(listed) = run.listed_waves() else { return Vec::new() };
    let folder = listed.folder.display();
    let remedy = format!("{COPY_AGAIN} Or move that folder away, to read its waves on their own.");
    let compare = |(&engine, &waves): (&u32, &u64)| {
        let Some(index) = traces.iter().position(|trace| trace.engine == engine) else {
            let message = format!(
                "the .att file of engine {engine} is missing: {folder} lists {} for it",
                count(waves, "wave")
            );
            let diagnostic =
                Diagnostic::problem(Kind::MissingTrace, run.path(), message, remedy.as_str());
            return Some(Diagnostic { engine: Some(engine), ..diagnostic });
        };
        let trace = &traces[index];
        let found = evidence.trace(index).waves.with_instructions();
        let explained =
            known.iter().any(|one| one.engine == Some(engine) && one.severity == Severity::Problem);
        (found < waves && !explained).then(|| {
            let message = format!(
                "the file is truncated: it ends at byte {} after {}, but {folder} lists {waves} \
                 for engine {engine}",
                trace.size,
                count(found, "traced wave")
            );
            Diagnostic::problem(Kind::Truncated, &trace.path, message, remedy.as_str())
                .at(trace, Some(trace.size))
        })
    };
    listed.by_engine.iter().filter_map(compare).collect()
}
