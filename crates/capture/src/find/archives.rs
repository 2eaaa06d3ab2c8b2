//! Judges the archives among a capture's files by the names that they hold.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wavesight_codeobj::Packing;

use super::archive_names;
use super::names::{self, ObjectName, RunKey, TraceName};
use super::scan::{self, FileKind, Files};
use crate::ui::{self, UiFolder};
use crate::{Error, Format, Run};

/// How much a file in an archive matters to the capture, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    /// The file is no part of a capture, or is there unpacked too.
    None,
    /// The file is of some other run, or is code that no wave may need.
    Unread,
    /// A run lacks it.
    Lacking,
}

/// The files of the capture that lie outside the archives.
struct Unpacked<'a> {
    file_names: HashSet<OsString>,
    engines: HashMap<(&'a str, Option<RunKey>), HashSet<u32>>,
    /// The runs that are read from a `ui_output` folder, by the folder's path and by its name.
    folders: HashMap<&'a Path, &'a UiFolder>,
    folder_names: HashMap<&'a Path, &'a UiFolder>,
}

/// Returns the errors for the archives that hold something which a run lacks, and then for those
/// that are only worth a note.
pub(super) fn judge(files: &Files, named: &[PathBuf], runs: &[Run]) -> (Vec<Error>, Vec<Error>) {
    let (mut faults, mut remarks) = (Vec::new(), Vec::new());
    if files.archives.is_empty() {
        return (faults, remarks);
    }
    let unpacked = Unpacked::new(files, runs);
    let named = HashSet::<_>::from_iter(named);
    for path in &files.archives {
        let Some(packing) = scan::first_bytes(path).ok().and_then(|start| Packing::of(&start))
        else {
            continue;
        };
        let mut most_relevant = (Relevance::None, None);
        let mut weigh = |name: PathBuf| {
            let relevance = unpacked.relevance(&name, path);
            if relevance > most_relevant.0 {
                most_relevant = (relevance, Some(name));
            }
        };
        let is_listed = archive_names::list(path, packing, &mut weigh).is_ok();
        if !is_listed {
            // All that is known of `x.att.zip` may be its own name.
            weigh(Packing::uncompressed_path(path).file_stem().unwrap_or_default().into());
        }
        let (relevance, holds) = most_relevant;
        let is_of_interest = holds.is_some() || !is_listed;
        let error = Error::Packed { path: path.clone(), packing, holds };
        if relevance == Relevance::Lacking
            || (runs.is_empty() && (is_of_interest || named.contains(path)))
        {
            faults.push(error);
        } else if is_of_interest {
            remarks.push(error);
        }
    }
    (faults, remarks)
}

impl<'a> Unpacked<'a> {
    fn new(files: &Files, runs: &'a [Run]) -> Self {
        let found =
            [&files.traces, &files.objects, &files.rgp, &files.ui_folders].into_iter().flatten();
        let paths = found.chain(runs.iter().filter_map(|run| Some(&run.code.ui.as_ref()?.path)));
        let file_names =
            paths.filter_map(|path| Some(path.file_name()?.to_ascii_lowercase())).collect();
        let mut engines = HashMap::<_, HashSet<_>>::new();
        for run in runs.iter().filter(|run| run.format == Format::Att) {
            let own = run.traces().iter().map(|trace| trace.engine);
            engines.entry((run.prefix(), run.run_key)).or_default().extend(own);
        }
        let decoded = || {
            let runs = runs.iter().filter(|run| run.format == Format::UiOutput);
            runs.filter_map(|run| Some((run, run.code.ui.as_deref()?)))
        };
        Self {
            file_names,
            engines,
            folders: decoded().map(|(run, folder)| (run.path(), folder)).collect(),
            folder_names: decoded()
                .map(|(run, folder)| (Path::new(run.prefix()), folder))
                .collect(),
        }
    }

    fn has(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.file_names.contains(&name.to_ascii_lowercase()))
    }

    /// How much the file `name` in `archive` matters to the capture.
    fn relevance(&self, name: &Path, archive: &Path) -> Relevance {
        let name = &Packing::uncompressed_path(name);
        let unread_if =
            |is_unread: bool| if is_unread { Relevance::Unread } else { Relevance::None };
        match FileKind::of(name) {
            _ if scan::is_mac_litter(name) || self.has(name) => Relevance::None,
            Some(FileKind::Trace) => {
                let TraceName { prefix, run_key, engine } = TraceName::of(name);
                match self.engines.get(&(prefix.as_str(), run_key)).zip(engine) {
                    Some((engines, engine)) if engines.contains(&engine) => Relevance::None,
                    Some(_) => Relevance::Lacking,
                    // An archive of this one trace is that trace, as `x.att.gz` would be.
                    None if names::stem(archive)
                        .starts_with(&*name.file_name().unwrap_or_default().to_string_lossy()) =>
                    {
                        Relevance::Lacking
                    }
                    None => Relevance::Unread,
                }
            }
            Some(FileKind::Rgp) => Relevance::Unread,
            // Logs and host programs end in `.out` too.
            Some(FileKind::Object) => unread_if(
                ObjectName::of(name).is_some() || name.extension().is_some_and(|it| it != "out"),
            ),
            _ => self.relevance_of_decoded(name, archive),
        }
    }

    fn relevance_of_decoded(&self, name: &Path, archive: &Path) -> Relevance {
        let file = name.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        if !ui::is_essential_file(&file) {
            return Relevance::None;
        }
        let parent = scan::folder_of(name);
        let by_name = parent.file_name().and_then(|name| self.folder_names.get(Path::new(name)));
        match by_name.or_else(|| self.folders.get(scan::folder_of(archive))) {
            Some(folder) if !folder.has_file(&file) => Relevance::Lacking,
            None if !self.has(parent) && FileKind::of(name) == Some(FileKind::UiFile) => {
                Relevance::Unread
            }
            _ => Relevance::None,
        }
    }
}
