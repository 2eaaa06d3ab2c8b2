//! Notices when the files of an open capture change.

use std::path::Path;
use std::sync::Arc;

use wavesight_codeobj::{Change, InputFile};

use crate::code::CodeFile;
use crate::side::side_files;
use crate::{Error, Run};

/// The files of a capture, as they were when it was opened.
///
/// Files are read as they are needed, so a capture that is recorded again meanwhile would give a
/// mix of two runs. A result counts only if this finds no change after it was made.
#[derive(Clone, Default)]
pub struct Watch {
    files: Arc<[Arc<InputFile>]>,
    code: Arc<[Arc<CodeFile>]>,
}

impl Watch {
    pub(crate) fn new(runs: &[Run], code: Vec<Arc<CodeFile>>) -> Self {
        let traces = runs.iter().flat_map(Run::traces).filter_map(|trace| trace.file.clone());
        let folders = runs.iter().filter_map(|run| Some(run.code.ui.as_ref()?.inputs(run.format)));
        let side = side_files(runs).map(|file| Arc::clone(&file.input));
        Self { files: traces.chain(folders.flatten()).chain(side).collect(), code: code.into() }
    }

    /// The files of code that some run may use.
    pub(crate) fn code_paths(&self) -> impl Iterator<Item = &Path> {
        self.code.iter().map(|file| file.path.as_path())
    }

    /// Fails, and names the file, if one has been changed, replaced or deleted.
    pub fn require_unchanged(&self) -> Result<(), Error> {
        self.require(InputFile::change)
    }

    /// Checks only the files that have been read so far, which is cheap enough to do during a pass.
    pub fn require_unchanged_so_far(&self) -> Result<(), Error> {
        self.require(InputFile::change_while_read)
    }

    fn require(&self, change: fn(&InputFile) -> Option<Change>) -> Result<(), Error> {
        let code = self.code.iter().flat_map(|file| file.inputs());
        let mut files = self.files.iter().map(Arc::as_ref).chain(code);
        files.try_for_each(|file| {
            change(file).map_or(Ok(()), |cause| Err(Error::changed(file, cause)))
        })?;
        let lost = self.code.iter().find_map(|file| file.lost.get().map(|cause| (file, cause)));
        lost.map_or(Ok(()), |(file, cause)| Err(Error::unsupported(&file.path, cause.to_string())))
    }
}
