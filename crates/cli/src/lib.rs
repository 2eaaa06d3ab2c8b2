//! The `wavesight` command. It is a library only so that the Python package can hold it too.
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
#[doc(hidden)]
pub mod embedded;
mod exit;
mod findings;
mod input;
mod layout;
mod objects;
mod output;
mod progress;
mod signals;

use clap::Parser;

/// Explains why an AMD GPU kernel is slow, from its thread trace.
#[derive(Parser)]
#[command(bin_name = "wavesight", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}
