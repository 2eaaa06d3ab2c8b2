//! Ties each `ui_output` folder to the raw run that it was decoded from, if that is there too.
//!
//! The raw files win, being exact and complete. The folder then only stands in for missing code
//! objects, and names the counters.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesight_sqtt::{Cycle, Record};

use super::names::{self, TraceName};
use super::{Files, Folders, RunKey, scan};
use crate::ui::UiFolder;
use crate::{Code, Error, Format, Run, Trace, decode};

/// For a `ui_output` folder that the user named, or a file of, adds the raw traces near it.
pub(super) fn add_raw_files(paths: &[PathBuf], files: &mut Files, folders: &mut Folders) {
    let mut known = None;
    let named: HashSet<&Path> = paths.iter().flat_map(|path| path.ancestors().take(2)).collect();
    for folder in files.ui_folders.iter().filter(|folder| named.contains(folder.as_path())) {
        let root = folders.list(&scan::above(folder));
        let mut near = root.traces.clone();
        for host in root.subfolders.iter().filter(|path| names::ui_launch(path).is_none()) {
            near.extend(folders.list(host).traces.iter().cloned());
        }
        let known: &mut HashSet<_> = known
            .get_or_insert_with(|| files.traces.iter().map(|path| scan::identity(path)).collect());
        let raw = source_of(folder, near).into_iter().flatten().map(|trace| trace.path);
        files.traces.extend(raw.filter(|path| known.insert(scan::identity(path))));
    }
}

/// The one run among `traces` that `folder` was decoded from, by its name or else its waves.
fn source_of(folder: &Path, mut traces: Vec<PathBuf>) -> Option<Vec<Trace>> {
    let launch = names::ui_launch(&scan::identity(folder));
    if launch.is_some() {
        traces.retain(|path| [launch, None].contains(&TraceName::of(path).launch));
    }
    traces.sort_by_cached_key(|path| path.is_symlink());
    let mut seen = HashSet::new();
    traces.retain(|path| seen.insert(scan::identity(path)));
    let mut runs = super::group(&traces);
    let is_named = |key: &RunKey| launch.is_some() && key.launch == launch;
    if runs.keys().filter(|key| is_named(key)).count() == 1 {
        runs.retain(|key, _| is_named(key));
    } else {
        let folder = UiFolder::new(folder);
        let listed = folder.index().ok()?;
        runs.retain(|_, traces| {
            first_wave(traces).is_some_and(|(engine, begin)| listed.has_wave(engine, begin))
        });
    }
    runs.pop_first().filter(|_| runs.is_empty()).map(|(_, traces)| traces)
}

/// Gives each of `runs` its folder, and returns the runs of the folders in `found` that have none.
pub(super) fn link(
    runs: &mut [Run],
    found: &[PathBuf],
    folders: &mut Folders,
    faults: &mut Vec<Error>,
) -> Vec<Run> {
    let homes: BTreeSet<PathBuf> = runs.iter().map(|run| run.path.clone()).collect();
    let roots: HashMap<&Path, [PathBuf; 2]> = homes
        .iter()
        .map(|home| (home.as_path(), [scan::identity(home), scan::identity(&scan::above(home))]))
        .collect();
    let mut nearby = Vec::new();
    for root in BTreeSet::from_iter(homes.iter().flat_map(|home| [home.clone(), scan::above(home)]))
    {
        let files = folders.list(&root);
        let with_code = files.subfolders.iter().filter(|path| UiFolder::new(path).has_listing());
        nearby.extend(files.ui_folders.iter().chain(with_code).cloned());
    }

    let mut by_launch = BTreeMap::<_, Vec<usize>>::new();
    runs.iter()
        .enumerate()
        .for_each(|(index, run)| by_launch.entry(run.launch).or_default().push(index));
    let first_waves: Vec<_> = runs.iter().map(|_| OnceCell::new()).collect();
    let mut seen = HashSet::new();
    let mut alone = Vec::new();
    for (position, path) in found.iter().chain(&nearby).enumerate() {
        let real = scan::identity(path);
        if !seen.insert(real.clone()) {
            continue;
        }
        let folder = Arc::new(UiFolder::new(path));
        let launch = names::ui_launch(&real).or_else(|| names::ui_launch(path));
        let has_waves = folder.has_waves();
        let mut owners: Vec<usize> = match launch {
            Some(_) => [launch, None]
                .iter()
                .filter_map(|key| by_launch.get(key))
                .flatten()
                .copied()
                .collect(),
            None => (0..runs.len()).collect(),
        };
        let is_near = |index: usize| {
            let roots = &roots[runs[index].path.as_path()];
            roots.iter().any(|root| *root == real || Some(root.as_path()) == real.parent())
        };
        let evident = matches!(owners[..], [only] if is_near(only)
            && (!has_waves || (launch.is_some() && runs[only].launch == launch)));
        if !evident {
            owners.retain(|&index| {
                let Ok(listed) = folder.index() else { return false };
                let first = first_waves[index].get_or_init(|| first_wave(runs[index].traces()));
                first.is_some_and(|(engine, begin)| listed.has_wave(engine, begin))
            });
        }
        for &index in &owners {
            runs[index].code.ui.get_or_insert_with(|| Arc::clone(&folder));
        }
        // Among raw traces, a stray `code.json` may belong to any other program.
        if owners.is_empty() && position < found.len() && (has_waves || runs.is_empty()) {
            match run_of(folder, &real) {
                Ok(run) => alone.push(Run { launch, ..run }),
                Err(fault) => faults.push(fault),
            }
        }
    }
    alone.sort_by_key(|run| (run.path.parent().map(Path::to_owned), run.launch));
    alone
}

fn run_of(folder: Arc<UiFolder>, real: &Path) -> Result<Run, Error> {
    let generation = folder.index().map_err(Error::clone)?.generation();
    let name = real.file_name().unwrap_or_default().to_string_lossy().into();
    let path = folder.path.clone();
    let generation = generation.map(Into::into).unwrap_or_default();
    let code = Code { ui: Some(folder), generation, ..Code::default() };
    Ok(Run::new(Format::UiOutput, &path, name, code))
}

/// The engine and begin time of a wave with instructions.
fn first_wave(traces: &[Trace]) -> Option<(u32, Cycle)> {
    traces.iter().find_map(|trace| {
        let mut begin = None;
        decode::decode(trace, &mut |_| None, &mut |record: Record<'_>| match record {
            Record::Wave(wave) if !wave.instructions.is_empty() => {
                begin = Some(wave.begin);
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        });
        Some((trace.engine, begin?))
    })
}
