//! Where each run's output goes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use wavesight_capture::Run;

/// For each of `runs`, the folder for its files, relative to the output folder.
///
/// AMD's names do not say which process a run belongs to. So where two runs share a name, each
/// gets a subfolder named for its process; all others stay at the top, as AMD's tools put them.
pub fn folders(runs: &[Run]) -> Vec<PathBuf> {
    // Some file systems ignore case.
    let key = |run: &Run| run.name().to_lowercase();
    let mut uses = HashMap::<String, usize>::new();
    runs.iter().for_each(|run| *uses.entry(key(run)).or_default() += 1);
    let mut taken = HashSet::new();
    // For each process and name, the last number that was tried.
    let mut tried = HashMap::<_, usize>::new();
    let place = |run: &Run| {
        if uses[&key(run)] == 1 {
            return PathBuf::new();
        }
        let process = format!("process_{}", run.prefix());
        let last = tried.entry((process.to_lowercase(), key(run))).or_default();
        let mut names = std::iter::repeat_with(|| {
            *last += 1;
            if *last == 1 { process.clone() } else { format!("{process}.{last}") }
        });
        names.find(|name| taken.insert((name.to_lowercase(), key(run)))).unwrap_or_default().into()
    };
    runs.iter().map(place).collect()
}
