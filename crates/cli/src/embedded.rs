//! The way in for the executable and the Python package. It may change in any release.

use std::ffi::OsString;

use clap::Parser;

use crate::{Cli, disassembler, exit, signals};

/// Runs a command line and gives its exit status. It takes over the process, so call it once.
///
/// `script` is the interpreter and file that start the program again, if an interpreter runs it.
pub fn main(arguments: impl IntoIterator<Item = OsString>, script: Option<[OsString; 2]>) -> u8 {
    if let Some(script) = script {
        disassembler::SCRIPT.get_or_init(|| script);
    }
    let result = Cli::parse_from(arguments).command.run();
    signals::yield_to_signal();
    exit::status(result)
}
