//! The copies of source files that `wavesight record` keeps with a recording.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::real_path;
use crate::side::Manifest;
use crate::{Format, Run, is_copy_name};

pub(super) struct RecordedCopies {
    folder: PathBuf,
    /// Where that folder is, unless it is a link that leads out of the recording.
    real_folder: PathBuf,
    /// The name of each copy, by the path of its original.
    names: BTreeMap<String, String>,
}

impl RecordedCopies {
    /// `None` unless `run` lies in a recording. The reader of side files reports a damaged manifest.
    pub fn of(run: &Run) -> Option<Self> {
        let trace = (run.format == Format::Att).then(|| run.first_file())?;
        Some(Self {
            names: Manifest::beside(trace).ok()??.sources,
            folder: run.path.join(Manifest::SOURCES),
            real_folder: real_path(&run.path)?.join(Manifest::SOURCES),
        })
    }

    /// The copy of the file that the compiler called `original`.
    pub fn find(&self, original: &str) -> Option<PathBuf> {
        let name = self.names.get(original).filter(|name| is_copy_name(name))?;
        Some(self.folder.join(name))
    }

    /// Whether `real`, a path without links, is one of the copies.
    pub fn holds(&self, real: &Path) -> bool {
        real.parent() == Some(&self.real_folder)
    }
}
