//! Reports the traces that are not read because their extension has changed.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::names::{self, TraceName};
use super::scan;
use crate::{Error, Format, Run, Trace};

/// Gives each of `runs` a doubt for each of `paths` that is named as an engine which it lacks.
/// Returns the errors for the files of which no run is there.
pub(super) fn judge(paths: &[PathBuf], runs: &mut [Run]) -> Vec<Error> {
    let mut faults = Vec::new();
    if paths.is_empty() {
        return faults;
    }
    let mut by_folder = HashMap::new();
    let mut anywhere = HashMap::new();
    let mut decoded = HashSet::new();
    for (index, run) in runs.iter().enumerate() {
        let name = (run.prefix.clone(), run.run_key);
        by_folder.insert((scan::identity(&run.path), name.clone()), index);
        anywhere.insert(name, index);
        decoded.extend(run.run_key.filter(|_| run.format == Format::UiOutput));
    }
    for (path, proper) in paths.iter().filter_map(|path| Some((path, names::as_trace(path)?))) {
        let TraceName { prefix, run_key, engine } = TraceName::of(&proper);
        let key = (scan::identity(scan::folder_of(path)), (prefix, run_key));
        let is_read = |run: &Run| {
            run.traces().iter().any(|trace| engine.is_none_or(|engine| engine == trace.engine))
        };
        let error = |whose: &str| {
            let cause = format!(
                "it is not read, since its name does not end in .att, and {whose}. Finish its \
                 download or unpack it if need be, and call it {}",
                proper.file_name().unwrap_or_default().display()
            );
            Error::ambiguous(path, cause)
        };
        match by_folder.get(&key).or_else(|| anywhere.get(&key.1)).map(|&index| &mut runs[index]) {
            Some(run) if is_read(run) => {}
            Some(run) => {
                run.doubts.push(error(&format!("its run lacks engine {}", engine.unwrap_or(0))))
            }
            None if run_key.is_some_and(|run_key| decoded.contains(&run_key)) => {}
            // Notes and listings can be called `x.att.txt` too.
            None if engine.is_none() && Trace::at(path, Some(0)).header().is_err() => {}
            None => faults.push(error("its run has no other trace")),
        }
    }
    faults
}
