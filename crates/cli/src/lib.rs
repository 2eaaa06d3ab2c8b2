//! The `wavesight` command. It is a library only so that the Python package can hold it too.
//!
//! [`main`] runs it. Each subcommand is a module of `commands`, with an `Args` and a `run`. `exit` turns what `run`
//! returns into a message and an exit status, and `output` holds what all commands print with. The
//! results and their words come from `wavesight-query`. `record` runs a program under `rocprofv3`.
//!
//! ```text
//! wavesight report examples/gemm
//! ```

mod commands;
mod device;
mod disassembler;
mod exit;
mod input;
mod objects;
mod output;
mod progress;
#[cfg(target_os = "linux")]
mod record;
mod scope;
mod signals;

use std::ffi::OsString;

use clap::Parser;

/// Explains why an AMD GPU kernel is slow, from its thread trace.
#[derive(Parser)]
#[command(bin_name = "wavesight", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs a command line, whose first argument is the program's name, and gives its exit status.
///
/// It takes over the process's threads and signals, so call it once. If an interpreter runs the
/// program, `script` is that interpreter and the file that start the program again.
pub fn main(arguments: impl IntoIterator<Item = OsString>, script: Option<[OsString; 2]>) -> u8 {
    if let Some(script) = script {
        disassembler::SCRIPT.get_or_init(|| script);
    }
    let result = Cli::parse_from(arguments).command.run();
    signals::yield_to_signal();
    exit::status(result)
}
