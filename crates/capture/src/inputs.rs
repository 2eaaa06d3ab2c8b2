//! The files and folders behind a capture, for those who write files or pass on its paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::side::{SideFile, side_files};
use crate::ui::{SourceCopies, UiFolder};
use crate::{Capture, Code, Error, Format, Run};

impl Capture {
    /// Every file and folder that it reads or may read, and those that it could not use.
    pub fn paths(&self) -> BTreeSet<&Path> {
        let doubts = self.runs.iter().flat_map(|run| &run.doubts);
        let mut paths = BTreeSet::from_iter(self.watch.code_paths());
        paths.extend(side_files(&self.runs).map(SideFile::path));
        for fault in
            self.faults.iter().chain(&self.remarks).chain(&self.unused_side_files).chain(doubts)
        {
            // The remedy for an archive names the folder to unpack it into.
            let folder = fault.path().parent().filter(|_| matches!(fault, Error::Packed { .. }));
            paths.extend(folder.into_iter().chain([fault.path()]));
        }
        for Run { path, code, .. } in &self.runs {
            let folder = code.ui.iter().map(|folder| &folder.path);
            paths.extend(folder.chain([path]).map(PathBuf::as_path));
            paths.extend(code.traces.iter().map(|trace| trace.path()));
        }
        paths
    }
}

impl Run {
    /// What the `ui_output` folder at `path` holds by itself, whatever raw files lie near it.
    ///
    /// A damaged folder gives what can be read of it. One that may be sound but cannot be read,
    /// such as one that is compressed or not supported, is an error.
    pub fn of_ui_folder(path: &Path) -> Result<Self, Error> {
        let folder = UiFolder::new(path);
        let faults = [folder.index().err(), folder.listing().err()];
        let may_be_sound = |fault: &&Error| {
            matches!(
                fault,
                Error::Unsupported { .. } | Error::Unreadable { .. } | Error::Packed { .. }
            ) && fault.path().exists()
        };
        if let Some(fault) = faults.into_iter().flatten().find(may_be_sound) {
            return Err(fault.clone());
        }
        let generation = folder.index().ok().and_then(|index| index.generation());
        let generation = generation.map(Into::into).unwrap_or_default();
        let code = Code { ui: Some(Arc::new(folder)), generation, ..Code::default() };
        Ok(Self::new(Format::UiOutput, path, String::new(), code))
    }

    /// Each source file that its `ui_output` folder lists a copy of, with that copy.
    pub fn source_copies(&self) -> Vec<(String, PathBuf)> {
        let copies = self.code.ui.as_deref().map(SourceCopies::of);
        let listed = copies.iter().flat_map(SourceCopies::listed);
        listed.map(|(original, copy)| (original.into(), copy)).collect()
    }
}
