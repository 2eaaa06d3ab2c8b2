//! Gives each run the side files that are about its program, and no other's.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names::TraceName;
use super::{Files, Folders, scan};
use crate::side::{SideFile, SideFiles};
use crate::{Error, Format, Run};

/// A traced process: its real folder, and its prefix. A `ui_output` folder does not tell its
/// process, so the number of its GPU, which differs between processes, stands for that.
type Process = (PathBuf, String);

fn folder_of(run: &Run) -> Option<PathBuf> {
    match run.format {
        Format::Att => Some(run.path.clone()),
        Format::UiOutput => Some(scan::above(&run.path)),
        Format::Rgp => None,
    }
}

fn process_of(run: &Run) -> Option<Process> {
    let agent = run.agent().filter(|_| run.format == Format::UiOutput);
    let prefix = agent.map_or_else(|| run.prefix.clone(), agent_prefix);
    Some((scan::identity(&folder_of(run)?), prefix))
}

/// The processes whose traces lie beside those of `runs`, though the user may not have named them.
fn neighbours(runs: &[Run], folders: &mut Folders) -> Vec<Process> {
    let read: HashSet<_> = runs.iter().flat_map(Run::traces).map(|trace| trace.path()).collect();
    let homes = runs.iter().filter_map(|run| Some((folder_of(run)?, run.format == Format::Att)));
    let mut all = Vec::new();
    for (folder, is_raw) in BTreeSet::from_iter(homes) {
        let real = scan::identity(&folder);
        if is_raw {
            let files = folders.list(&folder);
            let names = files
                .traces
                .iter()
                .filter(|it| !read.contains(it.as_path()))
                .map(|it| TraceName::of(it));
            all.extend(names.filter(|it| it.run_key.is_some()).map(|it| (real.clone(), it.prefix)));
        } else {
            let keys = folders.ui_folders_near(&folder).iter().filter_map(|(_, key)| *key);
            all.extend(keys.map(|key| (real.clone(), agent_prefix(key.agent))));
        }
    }
    all
}

fn agent_prefix(agent: u64) -> String {
    format!("agent {agent}")
}

/// The files at `path`, which the user named for their counters. Each must be usable.
fn named_files(path: &PathBuf) -> Result<Vec<Arc<SideFile>>, Error> {
    let paths = if path.is_dir() {
        Files::below(std::slice::from_ref(path))?.side
    } else {
        vec![path.clone()]
    };
    let files = Vec::from_iter(paths.iter().map(|path| SideFile::new(path)));
    let mut has_counters = false;
    for file in &files {
        has_counters |= file.records().map_err(Error::clone)?.iter().any(|it| it.has_counters());
    }
    let cause =
        "no counters here: expected what rocprofv3 --pmc writes, such as a counter_collection.csv";
    if has_counters { Ok(files) } else { Err(Error::unsupported(path, cause)) }
}

/// Shares out the side files that were `found` under the user's `roots`, those beside the `runs`, and
/// those at the `named` paths. Returns why some belong to no run.
pub(super) fn attach(
    runs: &mut [Run],
    (found, roots): (&[PathBuf], &[PathBuf]),
    named: &[PathBuf],
    folders: &mut Folders,
) -> Result<Vec<Error>, Error> {
    let mut paths = found.to_vec();
    for folder in BTreeSet::from_iter(runs.iter().filter_map(folder_of)) {
        paths.extend(folders.list(&folder).side.iter().cloned());
    }
    if paths.is_empty() && named.is_empty() {
        return Ok(Vec::new());
    }
    let processes = Vec::from_iter(runs.iter().map(process_of));
    let mut shares: BTreeMap<&Process, SideFiles> =
        processes.iter().flatten().map(|process| (process, SideFiles::default())).collect();
    let left_out = neighbours(runs, folders);
    let all = BTreeSet::from_iter(shares.keys().copied().chain(&left_out));
    let (owners, count) = (Owners::of(all.into_iter()), shares.len());
    let (mut traced_prefixes, mut unowned) = (HashMap::<_, HashSet<_>>::new(), Vec::new());
    scan::keep_one_path_to_each(&mut paths);
    let roots: HashSet<_> = roots.iter().map(PathBuf::as_path).collect();
    for path in &paths {
        let (folder, prefix) = (scan::folder_of(path), SideFile::prefix(path));
        let place = (scan::identity(folder), prefix.clone().unwrap_or_default());
        if let Some(share) = shares.get_mut(&place) {
            share.own.push(SideFile::new(path));
            continue;
        }
        let traced = traced_prefixes.entry(folder).or_insert_with(|| {
            folders.list(folder).traces.iter().map(|trace| TraceName::of(trace).prefix).collect()
        });
        // The traces of its process are there, and the user has left them out.
        if prefix.is_some_and(|prefix| traced.contains(&prefix)) {
            continue;
        }
        let is_named = roots.contains(path.as_path()) || roots.contains(folder);
        match owners.owner(&place, is_named).and_then(|process| shares.get_mut(process)) {
            Some(share) => share.others.push(SideFile::new(path)),
            None if count > 0 && SideFile::is_named_for_counters(path) => {
                let cause =
                    "it is not used, since its place does not say which traced process it is about";
                unowned.push(Error::ambiguous(path, cause.into()));
            }
            None => {}
        }
    }
    for path in named {
        let Some(only) = shares.values_mut().next().filter(|_| count == 1) else {
            let cause = format!(
                "counters are those of one program, but the capture has {count} processes of rocprofv3; name the folder or the traces of one"
            );
            return Err(Error::ambiguous(path, cause));
        };
        let known: HashSet<_> = only.all().map(|file| scan::identity(file.path())).collect();
        let files = named_files(path)?.into_iter();
        only.others.extend(files.filter(|file| !known.contains(&scan::identity(file.path()))));
    }
    let shares: HashMap<_, _> = shares.into_iter().map(|(key, it)| (key, Arc::new(it))).collect();
    for (run, process) in runs.iter_mut().zip(&processes) {
        process.iter().for_each(|process| run.side_files = Arc::clone(&shares[process]));
    }
    Ok(unowned)
}

/// For each folder and each process id, the traced process below it or with it, or `None` if there
/// are several.
#[derive(Default)]
struct Owners<'a> {
    by_folder: HashMap<&'a Path, Option<&'a Process>>,
    by_id: HashMap<u32, Option<&'a Process>>,
}

impl<'a> Owners<'a> {
    fn of(processes: impl Iterator<Item = &'a Process>) -> Self {
        let mut owners = Self::default();
        for process @ (folder, prefix) in processes {
            for above in folder.ancestors() {
                owners.by_folder.entry(above).and_modify(|it| *it = None).or_insert(Some(process));
            }
            if let Ok(id) = prefix.parse() {
                owners.by_id.entry(id).and_modify(|it| *it = None).or_insert(Some(process));
            }
        }
        owners
    }

    /// The one traced process that is nearest to a file's folder, or else has its process id.
    fn owner(&self, (folder, prefix): &Process, is_named: bool) -> Option<&'a Process> {
        let nearest =
            folder.ancestors().find_map(|above| Some((above, *self.by_folder.get(above)?)));
        let nearest = nearest.and_then(|(above, process)| {
            process.filter(|(traced, _)| is_named || !are_two_variants(above, folder, traced))
        });
        nearest.or_else(|| *self.by_id.get(&prefix.parse().ok()?)?)
    }
}

/// Whether two folders under `above` lie as `a/trace` and `b/pmc` do in a sweep, and not as
/// `run/trace` and `run/pmc`. In each, `rocprofv3` may have made a folder with the host's name.
fn are_two_variants(above: &Path, one: &Path, other: &Path) -> bool {
    let depth = |folder: &Path| folder.components().count() - above.components().count();
    depth(one).min(depth(other)) > 1 + usize::from(one.file_name() == other.file_name())
}
