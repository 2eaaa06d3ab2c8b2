//! The subcommands, one module each.

mod annotate;
mod check;
mod compare;
mod cut;
mod diff;
mod disasm;
mod export;
mod manual;
pub mod record;
mod report;
mod symbolize;
mod tokens;
mod view;
mod what_if;

use crate::disassembler::{self, DisassemblerArgs};
use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Trace a kernel of a program with rocprofv3, and report on it
    Record(record::Args),
    /// Say what bounds a kernel, and what to try
    Report(report::Args),
    /// Predict what a change to the main loop would gain
    WhatIf(what_if::Args),
    /// Show the listing or the source with costs, loops and wait links
    Annotate(annotate::Args),
    /// Show what changed between two captures
    Diff(diff::Args),
    /// Rank any number of variants by kernel time
    Compare(compare::Args),
    /// Say whether a capture is sound; if not, where, why, and what to change
    Check(check::Args),
    /// Open a capture in the browser, or compare two there
    View(view::Args),
    /// Write a capture's results in another tool's format
    Export(export::Args),
    /// Write one dispatch of a long trace as a capture of its own
    Cut(cut::Args),
    /// List the tokens of a trace, with their byte offsets and times
    Tokens(tokens::Args),
    /// List a code object's instructions, with labels, source lines and resources
    Disasm(disasm::Args),
    /// Give the function, source line and inlined calls at addresses of a code object
    Symbolize(symbolize::Args),
    /// Print a script that completes commands and options in a shell
    Completions(manual::CompletionsArgs),
    /// Print or install the manual pages
    Man(manual::ManArgs),
    #[command(name = disassembler::WORKER, hide = true)]
    DisassemblerWorker(DisassemblerArgs),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Record(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::WhatIf(args) => args.run(),
            Self::Annotate(args) => args.run(),
            Self::Diff(args) => args.run(),
            Self::Compare(args) => args.run(),
            Self::Check(args) => args.run(),
            Self::View(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Cut(args) => args.run(),
            Self::Tokens(args) => args.run(),
            Self::Disasm(args) => args.run(),
            Self::Symbolize(args) => args.run(),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(),
            Self::DisassemblerWorker(args) => args.serve(),
        }
    }
}
