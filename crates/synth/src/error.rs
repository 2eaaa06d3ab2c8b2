//! Why a simulation could not be set up or run.

use std::io;
use std::path::PathBuf;

/// Why a simulation could not be set up or run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot read `{0}`")]
    Syntax(String),
    #[error("the listing has no label `{0}`")]
    NoLabel(String),
    #[error("there is no whole instruction at {address:#x}")]
    NoCode { address: u64 },
    #[error("cannot simulate `{text}` at {address:#x}")]
    Unsupported { address: u64, text: String },
    #[error("a wave is still at {address:#x} after {limit} instructions; does its loop end?")]
    Runaway { address: u64, limit: u64 },
    #[error("a wave waits for ever at the barrier at {address:#x}")]
    Deadlock { address: u64 },
    #[error("a workgroup of the kernel at {entry:#x} does not fit on a compute unit")]
    TooLarge { entry: u64 },
    #[error("cannot write the trace: {0}")]
    Write(#[from] io::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("`{program}` failed: {cause}")]
    Tool { program: &'static str, cause: String },
}
