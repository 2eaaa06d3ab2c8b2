//! Why a file of a capture could not be used.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesight_codeobj::{Change, InputFile, Packing};

/// Why a file or folder could not be used. The message names it, the place and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system could not open or read it.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: Arc<io::Error>,
    },
    /// The path holds no trace.
    #[error(
        "{}: no thread trace here: expected .att files, an .rgp file or a ui_output folder",
        path.display()
    )]
    #[non_exhaustive]
    NoTrace {
        /// The file or folder.
        path: PathBuf,
    },
    /// The file may be sound, but is of a kind or size that this version does not read.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Unsupported {
        /// The file.
        path: PathBuf,
        /// What it is.
        cause: String,
    },
    /// The file breaks the rules of its format.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
        /// Where and how.
        cause: String,
    },
    /// The decoder rejected a trace, or stopped part of the way through.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Trace {
        /// The file.
        path: PathBuf,
        /// The decoder's reason.
        cause: wavesight_sqtt::Error,
    },
    /// The file has to be unpacked or fetched first.
    #[error("{}: {}", path.display(), packing.explain(path))]
    #[non_exhaustive]
    Packed {
        /// The file.
        path: PathBuf,
        /// What it is.
        packing: Packing,
        /// For an archive, a file of a capture that is only in there.
        holds: Option<PathBuf>,
    },
    /// Neither its name nor its contents say which run a trace belongs to.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Ambiguous {
        /// The trace.
        path: PathBuf,
        /// What it could be, and what was done with it.
        cause: String,
    },
    /// The file is no longer what it was when the capture was opened.
    #[error("{}: {cause}; open the capture again once nothing writes to it", path.display())]
    #[non_exhaustive]
    Changed {
        /// The file.
        path: PathBuf,
        /// What happened to it.
        cause: Change,
    },
}

impl Error {
    /// The file or folder at fault.
    pub fn path(&self) -> &Path {
        match self {
            Self::Unreadable { path, .. }
            | Self::NoTrace { path }
            | Self::Unsupported { path, .. }
            | Self::Damaged { path, .. }
            | Self::Packed { path, .. }
            | Self::Ambiguous { path, .. }
            | Self::Changed { path, .. }
            | Self::Trace { path, .. } => path,
        }
    }

    /// The message without the path.
    pub fn cause(&self) -> String {
        let path = format!("{}: ", self.path().display());
        self.to_string().split_off(path.len())
    }

    pub(crate) fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Unreadable { path: path.into(), cause: Arc::new(cause) }
    }

    pub(crate) fn unsupported(path: &Path, cause: impl ToString) -> Self {
        Self::Unsupported { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn ambiguous(path: &Path, cause: String) -> Self {
        Self::Ambiguous { path: path.into(), cause }
    }

    pub(crate) fn changed(file: &InputFile, cause: Change) -> Self {
        Self::Changed { path: file.path().into(), cause }
    }

    pub(crate) fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged { path: path.into(), cause: cause.to_string() }
    }
}
