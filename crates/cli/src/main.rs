//! The `wavesight` command.
//!
//! Each subcommand is a module of `commands`, with an `Args` and a `run`. `exit` turns what `run`
//! returns into a message and an exit status, and `output` holds what all commands print with.
//!
//! ```text
//! wavesight report examples/gemm
//! ```

mod choices;
mod columns;
mod commands;
mod disassembler;
mod exit;
mod findings;
mod input;
mod layout;
mod objects;
mod output;
mod progress;
mod signals;

use std::process::ExitCode;

use clap::Parser;

/// Explains why an AMD GPU kernel is slow, from its thread trace.
#[derive(Parser)]
#[command(version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let result = Cli::parse().command.run();
    signals::yield_to_signal();
    exit::status(result)
}
