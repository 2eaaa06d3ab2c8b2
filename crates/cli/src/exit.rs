//! How a command ends: its last message and its exit status.

use std::io;

use crate::output;

pub const HELP: &str = "Exit status: 0 done, 1 could not do it, 2 wrong usage, 3 found a problem.";

/// The result of a command that did its work.
#[derive(Clone, Copy)]
pub enum Outcome {
    Done,
    /// The answer is bad news, such as a damaged capture.
    Verdict,
}

/// A mistake in the command line that the parser cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// Prints the error, if there is one, and gives the exit status.
pub fn status(result: anyhow::Result<Outcome>) -> u8 {
    match result {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Verdict) => 3,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            output::warnings(error.downcast_ref().map_or(&[], wavesight_query::Error::warnings));
            output::error(format_args!("{error:#}"));
            #[cfg(target_os = "linux")]
            if let Some(failure) = error.downcast_ref::<crate::record::Failure>() {
                return failure.pass_on();
            }
            if error.is::<Usage>() { 2 } else { 1 }
        }
    }
}

/// Whether the reader of our output, such as `head`, has seen enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
