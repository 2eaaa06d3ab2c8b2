//! Sorts `.att` files into runs, so that a copy counts once and a renamed file keeps its run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use wavesight_sqtt::{Generation, Pc};

use super::copies::is_copy_of;
use super::names::{ObjectName, RunKey, TraceName};
use super::objects::Process;
use super::{Folders, copies, opening, scan};
use crate::{Error, Trace};

/// The traces of one run.
pub(super) struct TraceGroup {
    pub process: Process,
    pub run_key: Option<RunKey>,
    pub traces: BTreeMap<u32, Trace>,
    /// The errors for the files that may or may not belong to the run.
    pub doubts: Vec<Error>,
    /// Whether its names give the engines. Otherwise it is one trace of any name.
    names_engines: bool,
}

/// The runs that `paths` make, by process and then dispatch number.
pub(super) fn runs(paths: &[PathBuf], folders: &mut Folders) -> Vec<TraceGroup> {
    let mut groups = by_name(paths);
    merge_other_prefixes(&mut groups, folders);
    merge_copies(&mut groups);
    groups.retain(|group| !group.traces.is_empty());
    doubt_strays(&mut groups);
    groups
}

fn by_name(paths: &[PathBuf]) -> Vec<TraceGroup> {
    let mut groups = BTreeMap::new();
    let mut spellings = HashMap::new();
    let mut paths = Vec::from_iter(paths);
    // An original has a shorter name than its copies.
    paths.sort_by_key(|path| path.file_name().map(|name| name.len()));
    for path in paths {
        let mut name = TraceName::of(path);
        if name.run_key.is_none() && path.is_symlink() {
            let target = TraceName::of(&scan::identity(path));
            name = if target.run_key.is_some() { target } else { name };
        }
        // `a/x.att` and `./a/y.att` are in one folder.
        let folder = scan::folder_of(path);
        let folder = *spellings.entry(scan::identity(folder)).or_insert(folder);
        let TraceName { prefix, run_key, engine } = name;
        let process = Process { folder: folder.into(), prefix, renamed: run_key.is_none() };
        let names_engines = engine.is_some();
        let key = (process.clone(), run_key, (!names_engines).then_some(path));
        let (traces, doubts) = Default::default();
        let group = groups.entry(key).or_insert(TraceGroup {
            process,
            run_key,
            traces,
            doubts,
            names_engines,
        });
        group.add(Trace::at(path, engine));
    }
    groups.into_values().collect()
}

impl TraceGroup {
    /// Adds a trace. Of two files for one engine, the one that holds all of the other stays.
    fn add(&mut self, trace: Trace) {
        let Some(kept) = self.traces.get_mut(&trace.engine) else {
            self.traces.insert(trace.engine, trace);
            return;
        };
        match (kept.bytes(), trace.bytes()) {
            (_, Err(_)) => {}
            (Ok(old), Ok(new)) if old.begins_with(&new) => {}
            (Ok(old), Ok(new)) if !new.begins_with(&old) => {
                let cause = format!(
                    "it is left out, since it is named as the same engine and dispatch as {} but \
                     has other contents",
                    kept.path.display()
                );
                self.doubts.push(Error::ambiguous(&trace.path, cause));
            }
            _ => *kept = trace,
        }
    }

    /// Whether each trace of `other` is of an engine that this lacks, or is a copy.
    fn has_room_for(&self, other: &Self) -> bool {
        other
            .traces
            .iter()
            .all(|(engine, trace)| self.traces.get(engine).is_none_or(|own| is_copy_of(trace, own)))
    }

    pub fn first(&self) -> &Trace {
        self.traces.values().next().expect("a group has a trace")
    }

    /// The generation, and where the first wave starts if one does.
    fn origin(&self) -> Option<(Generation, Option<Pc>)> {
        let generation = self.traces.values().find_map(|trace| trace.header().ok())?.generation;
        Some((generation, self.traces.values().find_map(opening::first_entry)))
    }
}

/// Moves the traces of one group into another, and leaves the first empty.
fn merge(groups: &mut [TraceGroup], from: usize, into: usize) {
    let (traces, doubts) = (&mut groups[from].traces, &mut groups[from].doubts);
    let (traces, doubts) = (std::mem::take(traces), std::mem::take(doubts));
    groups[into].doubts.extend(doubts);
    traces.into_values().for_each(|trace| groups[into].add(trace));
}

/// Finds files whose prefix was changed. They keep their run's agent and dispatch number, and no
/// code object has their prefix. Another process would have the same engines, with other bytes.
fn merge_other_prefixes(groups: &mut [TraceGroup], folders: &mut Folders) {
    let mut namesakes = BTreeMap::<_, Vec<usize>>::new();
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| group.run_key.is_some()) {
        namesakes.entry((group.process.folder.clone(), group.run_key)).or_default().push(index);
    }
    let mut prefixes = HashMap::<PathBuf, HashSet<String>>::new();
    for ((folder, _), mut indexes) in namesakes.into_iter().filter(|(_, all)| all.len() > 1) {
        let with_code = prefixes.entry(folder).or_insert_with_key(|folder| {
            let files = folders.list(folder);
            let names = files.objects.iter().filter_map(|path| ObjectName::of(path));
            names.map(|name| name.prefix.to_ascii_lowercase()).collect()
        });
        let has_code =
            |group: &TraceGroup| with_code.contains(&group.process.prefix.to_ascii_lowercase());
        indexes.sort_by_key(|&index| {
            let group = &groups[index];
            (!has_code(group), std::cmp::Reverse(group.traces.len()), group.process.prefix.len())
        });
        let processes = indexes.partition_point(|&index| has_code(&groups[index])).max(1);
        let (homes, renamed) = indexes.split_at(processes);
        let mut by_engine = HashMap::new();
        for &index in renamed {
            let first = groups[index].first();
            let shortlist = by_engine.entry(first.engine);
            let shortlist = shortlist.or_insert_with(|| Homes::new(groups, homes, first.engine));
            let has_room = |home: &usize| groups[*home].has_room_for(&groups[index]);
            match Vec::from_iter(shortlist.for_trace(first).filter(has_room).take(2))[..] {
                [] => {}
                [home] => merge(groups, index, home),
                [one, ..] => {
                    doubt(groups, index, homes.iter().copied().find(has_room).unwrap_or(one))
                }
            }
        }
    }
}

/// The groups that a renamed trace of one engine may belong to, so that few need be compared with it.
#[derive(Default)]
struct Homes {
    /// Those that had no trace of the engine.
    lacking: Vec<usize>,
    /// The others, by how that trace starts.
    by_start: BTreeMap<Vec<u8>, Vec<usize>>,
}

impl Homes {
    fn new(groups: &[TraceGroup], homes: &[usize], engine: u32) -> Self {
        let mut all = Self::default();
        for &home in homes {
            match groups[home].traces.get(&engine).map(copies::start_of) {
                Some(Some(start)) => all.by_start.entry(start).or_default().push(home),
                Some(None) => {}
                None => all.lacking.push(home),
            }
        }
        all
    }

    fn for_trace(&self, trace: &Trace) -> impl Iterator<Item = usize> {
        let alike = copies::start_of(trace).into_iter().flat_map(|start| {
            self.by_start.range(start.clone()..).take_while(move |(own, _)| own.starts_with(&start))
        });
        alike.flat_map(|(_, homes)| homes).chain(&self.lacking).copied()
    }
}

/// Finds copies by their bytes: those under any name, and those in a copy of the folder.
///
/// Other files that `rocprofv3` named are never compared, since that would read them all.
fn merge_copies(groups: &mut [TraceGroup]) {
    let mut originals = HashMap::new();
    let mut same_size = BTreeMap::<_, Vec<_>>::new();
    for (index, group) in groups.iter().enumerate() {
        let folder = &group.process.folder;
        let original = originals.entry(folder).or_insert_with(|| copies::original_folder(folder));
        for trace in group.traces.values().filter(|trace| trace.size() > 0) {
            same_size
                .entry((original.clone(), trace.size()))
                .or_default()
                .push((index, trace.clone()));
        }
    }
    for mut traces in same_size.into_values() {
        let home = &groups[traces[0].0].process.folder;
        let is_plain =
            |group: &TraceGroup| group.run_key.is_some() && group.process.folder == *home;
        if traces.len() == 1 || traces.iter().all(|(index, _)| is_plain(&groups[*index])) {
            continue;
        }
        traces.sort_by_key(|(index, trace)| {
            let group = &groups[*index];
            (group.run_key.is_none(), !group.names_engines, trace.path.as_os_str().len())
        });
        let mut seen = HashMap::new();
        for (index, trace) in &traces {
            let (Ok(bytes), group) = (trace.bytes(), &groups[*index]) else { continue };
            // A copy must agree with its original in the dispatch and the engine, as far as its
            // name gives them.
            let key = |run_key, engine| (copies::fingerprint(&bytes), run_key, engine);
            let keys = [
                key(None, None),
                key(None, Some(trace.engine)),
                key(group.run_key, Some(trace.engine)),
            ];
            let own = keys[usize::from(group.names_engines) + usize::from(group.run_key.is_some())];
            let is_original = |&&(home, original): &&(usize, &Trace)| {
                let other = &groups[home];
                let is_other_process =
                    group.run_key.is_some() && other.process.prefix != group.process.prefix;
                home != *index
                    && !other.traces.is_empty()
                    && !is_other_process
                    && is_copy_of(trace, original)
            };
            match seen.get(&own).filter(is_original) {
                Some(_) if !group.names_engines => groups[*index].traces.clear(),
                Some(&(home, _)) => merge(groups, *index, home),
                None => {
                    keys.into_iter().for_each(|key| _ = seen.entry(key).or_insert((*index, trace)))
                }
            }
        }
    }
}

/// Finds traces whose names say nothing, beside a run of which they could be an engine.
fn doubt_strays(groups: &mut [TraceGroup]) {
    let mut by_folder = BTreeMap::<_, Vec<usize>>::new();
    for (index, group) in groups.iter().enumerate() {
        by_folder.entry(group.process.folder.clone()).or_default().push(index);
    }
    for indexes in by_folder.into_values() {
        if indexes.len() == 1 || indexes.iter().all(|&index| groups[index].names_engines) {
            continue;
        }
        let origins =
            Vec::from_iter(indexes.iter().filter_map(|&it| Some((it, groups[it].origin()?))));
        // One run of each shape is enough. A trace without waves is looked up without an entry.
        let mut homes = HashMap::<_, BTreeMap<(bool, BTreeSet<u32>), usize>>::new();
        for &(index, (generation, entry)) in &origins {
            let group = &groups[index];
            let shape = (!group.names_engines, group.traces.keys().copied().collect());
            for key in [(generation, Some(entry)), (generation, None)] {
                homes.entry(key).or_default().entry(shape.clone()).or_insert(index);
            }
        }
        for (index, (generation, entry)) in origins {
            let stray = &groups[index];
            // Only a gfx9 trace says which engine it is from.
            let has_room = |((is_stray, engines), _): &(&(bool, BTreeSet<u32>), _)| match generation
            {
                Generation::Gfx9 => !engines.contains(&stray.first().engine),
                _ => !is_stray,
            };
            let keys = [(generation, entry.map(Some)), (generation, Some(None))];
            let home = keys.iter().filter_map(|key| homes.get(key)).flatten().find(has_room);
            if let Some((_, &home)) = home.filter(|_| !stray.names_engines) {
                doubt(groups, index, home);
            }
        }
    }
}

fn doubt(groups: &mut [TraceGroup], stray: usize, home: usize) {
    let name = groups[home].first().path.file_name().map(Path::new).unwrap_or(Path::new(""));
    let cause = format!(
        "it is read as a run of its own, but may be a renamed engine of the run of {}",
        name.display()
    );
    let doubt = Error::ambiguous(&groups[stray].first().path, cause);
    // The run that may lack an engine is in doubt too, also when it alone is selected.
    groups[home].doubts.push(doubt.clone());
    groups[stray].doubts.push(doubt);
}
