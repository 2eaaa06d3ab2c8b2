//! Ties each `ui_output` folder to the raw run that it was decoded from, if that is there too.
//!
//! The raw files win, being exact and complete. The folder then only stands in for missing code
//! objects, and names the counters.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::owners::Owners;
use super::{Files, Folders, copies, names, opening, scan};
use crate::ui::UiFolder;
use crate::{Code, Error, Format, Run};

/// Adds the raw traces near each `ui_output` folder that the user named, or named a file of.
pub(super) fn add_raw_files(paths: &[PathBuf], files: &mut Files, folders: &mut Folders) {
    let mut known = None;
    let is_file_or_folder = |path: &PathBuf| if path.is_dir() { 1 } else { 2 };
    let named: HashSet<&Path> =
        paths.iter().flat_map(|path| path.ancestors().take(is_file_or_folder(path))).collect();
    for folder in files.ui_folders.iter().filter(|folder| named.contains(folder.as_path())) {
        let owners = folders.raw_runs_near(&scan::above(folder));
        let [only] = owners.of(&UiFolder::new(folder))[..] else { continue };
        let known: &mut HashSet<_> = known
            .get_or_insert_with(|| files.traces.iter().map(|path| scan::identity(path)).collect());
        let group = &owners.groups[only];
        let raw = group
            .traces
            .values()
            .map(|trace| trace.path())
            .chain(group.doubts.iter().map(Error::path));
        files
            .traces
            .extend(raw.filter(|path| known.insert(scan::identity(path))).map(Path::to_owned));
    }
}

/// Gives each of `runs` its folder, and returns the runs of the folders in `found` that have none.
///
/// `runs` are those of the groups of `owners`. Any that a folder replaces is removed.
pub(super) fn link(
    runs: &mut Vec<Run>,
    owners: &Owners,
    found: &[PathBuf],
    folders: &mut Folders,
    faults: &mut Vec<Error>,
) -> Vec<Run> {
    let homes: BTreeSet<PathBuf> = runs.iter().map(|run| run.path.clone()).collect();
    let mut nearby = Vec::new();
    for root in BTreeSet::from_iter(homes.iter().flat_map(|home| [home.clone(), scan::above(home)]))
    {
        let near = folders.ui_folders_near(&root).iter();
        nearby.extend(near.filter(|(_, key)| owners.may_have(*key)).map(|(path, _)| path.clone()));
    }

    let mut seen = HashSet::new();
    let mut alone = Vec::new();
    let mut replaced = HashSet::new();
    for (position, path) in found.iter().chain(&nearby).enumerate() {
        if !seen.insert(scan::identity(path)) {
            continue;
        }
        let (folder, is_found) = (Arc::new(UiFolder::new(path)), position < found.len());
        let mut indexes = owners.of(&folder);
        let mut raw_folder = None;
        // A listing without addresses cannot stand in for a code object, but its waves are placed.
        if is_found
            && !indexes.is_empty()
            && folder.is_v2()
            && indexes.iter().all(|&it| lacks_code(&runs[it]))
        {
            raw_folder = Some(runs[indexes[0]].path.clone());
            replaced.extend(indexes.drain(..));
        }
        for &index in &indexes {
            let tied = runs[index].code.ui.get_or_insert_with(|| Arc::clone(&folder));
            if rank(&folder) < rank(tied) {
                *tied = Arc::clone(&folder);
            }
        }
        // Among raw traces, a stray `code.json` may belong to any other program.
        if indexes.is_empty() && is_found && (folder.has_waves() || runs.is_empty()) {
            match run_of(folder) {
                Ok(run) => alone.push(Run { raw_folder, ..run }),
                Err(fault) => faults.push(fault),
            }
        }
    }
    for run in runs.iter_mut() {
        let fault = run
            .code
            .ui
            .as_ref()
            .filter(|folder| folder.has_waves())
            .and_then(|folder| folder.index_fault());
        run.doubts.extend(fault.filter(|fault| matches!(fault, Error::Packed { .. })).cloned());
    }
    let mut indexes = 0..;
    runs.retain(|_| indexes.next().is_some_and(|index| !replaced.contains(&index)));
    drop_copies(&mut alone);
    alone.sort_by_key(|run| (run.path.parent().map(Path::to_owned), run.run_key, run.path.clone()));
    alone
}

/// Of two folders of one run, the one with the lower rank is used.
fn rank(folder: &UiFolder) -> (bool, bool, usize) {
    (!folder.has_listing(), !folder.has_waves(), folder.path.as_os_str().len())
}

fn lacks_code(run: &Run) -> bool {
    let entry = run.traces().iter().find_map(opening::first_entry);
    entry.is_none_or(|entry| run.code.object(entry).is_none())
}

/// Of folders side by side that list the very same waves, the one with the most files stays.
fn drop_copies(runs: &mut Vec<Run>) {
    if runs.len() < 2 {
        return;
    }
    let folder = |run: &Run| Arc::clone(run.code.ui.as_ref().expect("the run is a folder"));
    runs.sort_by_cached_key(|run| {
        (Reverse(folder(run).file_count()), run.run_key.is_none(), rank(&folder(run)))
    });
    let mut seen = HashMap::<_, HashSet<_>>::new();
    runs.retain(|run| {
        let lives = copies::listed_lives(run);
        if lives.is_empty() {
            return true;
        }
        let run_keys =
            seen.entry((copies::original_folder(&scan::above(&run.path)), lives)).or_default();
        // Folders that are named for different dispatches are different ones.
        let is_copy = run_keys.contains(&None) || (run.run_key.is_none() && !run_keys.is_empty());
        !is_copy && run_keys.insert(run.run_key)
    });
}

fn run_of(folder: Arc<UiFolder>) -> Result<Run, Error> {
    let generation = folder.index().map_err(Error::clone)?.generation();
    let described_gpu = folder.index().ok().and_then(|index| index.gpu().cloned());
    let path = folder.path.clone();
    let name = scan::identity(&path).file_name().unwrap_or_default().to_string_lossy().into();
    let generation = generation.map(Into::into).unwrap_or_default();
    let code = Code { ui: Some(folder), generation, ..Code::default() };
    Ok(Run {
        run_key: names::ui_folder_run_key(&path),
        described_gpu,
        ..Run::new(Format::UiOutput, &path, name, code)
    })
}
