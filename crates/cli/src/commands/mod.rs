//! The subcommands, one module each.

mod disasm;
mod symbolize;

use crate::disassembler::{self, DisassemblerArgs};
use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a code object's instructions, with labels, source lines and resources
    Disasm(disasm::Args),
    /// Give the function, source line and inlined calls at addresses of a code object
    Symbolize(symbolize::Args),
    #[command(name = disassembler::WORKER, hide = true)]
    DisassemblerWorker(DisassemblerArgs),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Disasm(args) => args.run(),
            Self::Symbolize(args) => args.run(),
            Self::DisassemblerWorker(args) => args.serve(),
        }
    }
}
