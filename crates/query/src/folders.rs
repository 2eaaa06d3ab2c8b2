//! The verdict on each folder of a sweep, so that one is not blamed for the damage of another.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use wavesight_analysis::check::{Health, Severity};
use wavesight_capture::Capture;

/// The runs of a capture that have the same [path](wavesight_capture::Run::path).
#[derive(Default)]
pub struct Folder {
    /// That path.
    pub path: PathBuf,
    /// Whether those runs and the files beside them can be trusted.
    pub health: Health,
    /// Whether it may have files that could not even be given to a run.
    pub(crate) has_faults: bool,
}

/// The folders of the runs that have `verdicts`, by path, or none if they share one. `whole` is the
/// verdict on the capture.
pub(crate) fn of(capture: &Capture, verdicts: &[(usize, Health)], whole: &Health) -> Vec<Folder> {
    let (mut folders, mut of_runs) = (HashMap::<&Path, Folder>::new(), HashSet::new());
    for (run, verdict) in verdicts {
        let path = capture.runs()[*run].path();
        let health = &mut folders.entry(path).or_default().health;
        health.runs += verdict.runs;
        health.traces += verdict.traces;
        health.waves_by_status += verdict.waves_by_status;
        health.instructions += verdict.instructions;
        health.unplaced_instructions += verdict.unplaced_instructions;
        health.findings.extend(verdict.findings.iter().cloned());
        of_runs.extend(&verdict.findings);
    }
    if folders.len() < 2 {
        return Vec::new();
    }
    for finding in whole.findings.iter().filter(|one| !of_runs.contains(one)) {
        let nearest = Path::new(&finding.file).ancestors().find(|it| folders.contains_key(*it));
        if let Some(folder) = nearest.and_then(|path| folders.get_mut(path)) {
            folder.health.findings.push(finding.clone());
            folder.has_faults = !capture.faults().is_empty();
        }
    }
    let mut folders = Vec::from_iter(folders.into_iter().map(|(path, mut folder)| {
        let (findings, mut seen) = (&mut folder.health.findings, HashSet::new());
        findings.retain(|one| seen.insert(one.clone()));
        findings.sort_by_key(|one| one.severity);
        folder.health.sound = findings.iter().all(|one| one.severity == Severity::Note);
        Folder { path: path.into(), ..folder }
    }));
    folders.sort_by(|one, other| one.path.cmp(&other.path));
    folders
}
