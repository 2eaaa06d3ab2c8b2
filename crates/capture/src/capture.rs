//! Opens whatever the user has.

use std::collections::HashMap;
use std::path::PathBuf;
use std::slice;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use wavesight_isa::external::External;
use wavesight_sqtt::{CodeObjectId, Pc, PieceRules};

use crate::find::Folders;
use crate::{Error, Run, Selection, Watch, find};

/// The runs under some paths. Opening reads names and indexes, and of a trace at most its start.
pub struct Capture {
    pub(crate) runs: Vec<Run>,
    pub(crate) faults: Vec<Error>,
    pub(crate) remarks: Vec<Error>,
    pub(crate) unused_side_files: Vec<Error>,
    pub(crate) choices: Vec<CodeObjectChoice>,
    pub(crate) watch: Watch,
    pub(crate) originals: OnceLock<HashMap<usize, usize>>,
}

/// How to open a capture.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Code objects that the capture lacks or should not use its own copy of.
    pub code_objects: Vec<CodeObjectChoice>,
    /// Files or folders with the counters of the one traced program, from `rocprofv3 --pmc`.
    pub counters: Vec<PathBuf>,
    /// LLVM or comgr, to read machine code in place of the built-in tables.
    pub library: Option<External>,
    /// When waves come in pieces, in place of the rules for their generation. Tests use it.
    pub piece_rules: Option<PieceRules>,
}

/// A code object that the user supplies.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CodeObjectChoice {
    /// To be paired with whichever waves lack code and fit it.
    Loose(PathBuf),
    /// The one that the trace knows by this id.
    WithId(CodeObjectId, PathBuf),
    /// The one whose ELF address 0 was at this GPU address.
    AtAddress(u64, PathBuf),
}

impl Capture {
    /// Finds the runs in and below `paths`.
    ///
    /// It fails if a path does not exist or none leads to a trace. A file that cannot be used
    /// costs only itself, and is listed in [`faults`](Self::faults).
    pub fn open(paths: &[PathBuf], options: &Options) -> Result<Self, Error> {
        Self::open_among(paths, options, &mut Folders::default())
    }

    /// Opens each of `paths` as a capture of its own, and lists the folders around them only once.
    pub fn open_each(paths: &[PathBuf], options: &Options) -> Vec<Result<Self, Error>> {
        let folders = &mut Folders::default();
        paths.iter().map(|path| Self::open_among(slice::from_ref(path), options, folders)).collect()
    }

    fn open_among(
        paths: &[PathBuf],
        options: &Options,
        folders: &mut Folders,
    ) -> Result<Self, Error> {
        let mut capture = find::capture(paths, options, folders)?;
        capture.runs.iter_mut().for_each(|run| run.piece_rules = options.piece_rules);
        if capture.runs.is_empty() && capture.faults.is_empty() {
            return Err(Error::NoTrace { path: paths.first().cloned().unwrap_or_default() });
        }
        Ok(capture)
    }

    /// The runs, by process and then dispatch number.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The runs that may hold a dispatch of `selection`.
    pub fn selected_runs(&self, selection: &Selection) -> Vec<&Run> {
        self.runs.iter().filter(|run| selection.may_include(run)).collect()
    }

    /// The run of which the one at `index` of [`runs`](Self::runs) is a copy in another folder.
    ///
    /// The first call compares the bytes of the traces that have the same numbers and size.
    pub fn original_of(&self, index: usize) -> Option<&Run> {
        let originals = self.originals.get_or_init(|| find::copies::originals(&self.runs));
        originals.get(&index).map(|&original| &self.runs[original])
    }

    /// The files and folders that could not be used, or only in part.
    pub fn faults(&self) -> &[Error] {
        &self.faults
    }

    /// The archives that may hold files of a capture, but none that its runs are known to lack.
    pub fn unopened_archives(&self) -> &[Error] {
        &self.remarks
    }

    /// The counter files that could be about several of its processes, and so are used for none.
    pub fn unused_side_files(&self) -> &[Error] {
        &self.unused_side_files
    }

    /// Tells whether its files are still as they were. Ask it before a result is used.
    pub fn watch(&self) -> &Watch {
        &self.watch
    }

    /// Has all its folds, running or yet to come, end early. Their results then mean nothing.
    pub fn stop(&self) {
        self.runs.iter().for_each(|run| run.code.stopped.store(true, Ordering::Relaxed));
    }

    /// The code objects that the user placed by id or address, and that hold none of `pcs`.
    pub fn unused_choices(&self, pcs: &[Pc]) -> impl Iterator<Item = &CodeObjectChoice> {
        self.choices.iter().filter(move |choice| match choice {
            CodeObjectChoice::Loose(_) => false,
            CodeObjectChoice::WithId(id, _) => pcs.iter().all(|pc| pc.code_object != *id),
            CodeObjectChoice::AtAddress(base, path) => {
                let mut loads = self.runs.iter().flat_map(|run| &run.code.loads);
                let load = loads.find(|load| load.base == *base && load.file.path == *path);
                !load.is_some_and(|load| pcs.iter().any(|&pc| load.holds(pc)))
            }
        })
    }
}
