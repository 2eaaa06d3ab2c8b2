//! Derives the tables of `wavesight-isa` from LLVM, and compares the two disassemblers.
//!
//! | Module | Job |
//! |---|---|
//! | `worker`, `job`, `llvm` | Call libLLVM in a child process, and survive its crashes |
//! | `probe` | Find the words of an opcode that LLVM accepts |
//! | `learn` | Turn LLVM's text for those words into tables |
//! | `differential`, `corpus`, `tally` | Compare on random words and on real code objects |
//! | `bench` | Compare speeds |
//!
//! ```text
//! cargo run --release -p wavesight-isagen -- generate
//! cargo run --release -p wavesight-isagen -- compare gfx950 --show 10
//! ```

mod bench;
mod bits;
mod commands;
mod corpus;
mod differential;
mod job;
mod learn;
mod llvm;
mod probe;
mod tally;
mod worker;

use std::path::PathBuf;

use clap::Parser;
use wavesight_isa::Target;

/// Derives the disassembler's tables from LLVM, and compares the two.
#[derive(Parser)]
enum Command {
    /// Rewrites the tables in crates/isa/tables
    Generate,
    /// Fails if `generate` would change the tables
    Check,
    /// Compares with LLVM on every opcode, with random operands
    Compare {
        /// [default: all]
        #[arg(value_parser = Target::from_name)]
        targets: Vec<Target>,
        /// Chooses the random words
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Random words for each form of each opcode
        #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..))]
        samples: u16,
        /// How many kinds of difference to print for each target
        #[arg(long, default_value_t = 0)]
        show: usize,
    },
    /// Prints what each disassembler makes of one instruction
    Show {
        /// Such as gfx950
        #[arg(value_parser = Target::from_name)]
        target: Target,
        /// In hexadecimal
        #[arg(required = true, value_parser = |hex: &str| u32::from_str_radix(hex, 16))]
        dwords: Vec<u32>,
    },
    /// Compares with LLVM on real code objects
    Corpus {
        /// Code objects (.co, .hsaco, .o, .out), or folders to search for them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Times both disassemblers on real code objects
    Bench {
        /// Code objects (.co, .hsaco, .o, .out), or folders to search for them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    #[command(hide = true)]
    Worker { journal: PathBuf, job: String },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Generate => commands::generate(),
        Command::Check => commands::check(),
        Command::Compare { mut targets, seed, samples, show } => {
            if targets.is_empty() {
                targets.extend(commands::llvm_targets());
            }
            commands::compare(&targets, seed, samples.into(), show)
        }
        Command::Show { target, dwords } => commands::show(target, &dwords),
        Command::Corpus { paths } => commands::corpus(paths),
        Command::Bench { paths } => commands::bench(paths),
        Command::Worker { journal, job } => worker::serve(&journal, &job),
    }
}
