//! Why an output could not be written.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

/// How many losses a message names.
const LOSSES_LISTED: usize = 4;

/// Why an output could not be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something is in its place, and may not be replaced.
    #[error("{}: it exists already; give --force to replace it", .0.display())]
    Exists(PathBuf),
    /// A link, pipe or device is in its place, which a new file would destroy.
    #[error("{}: it is a link, pipe or device, not a regular file; give another name", .0.display())]
    NotAFile(PathBuf),
    /// The output is, or holds, a file that is being read.
    #[error("{}: the capture is read from it, so it is never replaced; write elsewhere", .0.display())]
    IsInput(PathBuf),
    /// What is in its place holds these things, and the new output does not.
    #[error(
        "{}: it holds more than the new export, so it is not replaced; export elsewhere, or delete \
         it first\nWhat would be lost: {}",
        .0.display(),
        first_losses(.1)
    )]
    HoldsMore(PathBuf, Vec<String>),
    /// What is in its place is no earlier output, for this reason.
    #[error("{}: {}, so it is never changed; write into another folder", .0.display(), .1)]
    InTheWay(PathBuf, &'static str),
    /// The scope holds nothing to write.
    #[error(transparent)]
    Scope(#[from] wavesight_model::ScopeError),
    /// The system refused.
    #[error("{}: cannot write it: {}", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
}

impl Error {
    /// An entry for [`HoldsMore`](Self::HoldsMore), if there would be fewer `things` than before.
    pub fn loss(things: impl Display, before: u64, after: u64) -> Option<String> {
        (after < before).then(|| format!("{} of {before} {things}", before - after))
    }
}

fn first_losses(losses: &[String]) -> String {
    let more = if losses.len() > LOSSES_LISTED { "; and more" } else { "" };
    losses[..losses.len().min(LOSSES_LISTED)].join("; ") + more
}
