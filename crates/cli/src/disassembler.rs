//! The `--disassembler` option, and the hidden subcommand that runs a library for it.

use std::ffi::OsString;
use std::sync::OnceLock;

use anyhow::Context;
use clap::ValueEnum;
use wavesight_isa::external::{self, External, Library};

use crate::exit::Outcome;

/// The name of the hidden subcommand.
pub const WORKER: &str = "disassembler-worker";

/// The interpreter and script that start this program, if it is not an executable of its own.
pub static SCRIPT: OnceLock<[OsString; 2]> = OnceLock::new();

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// Wavesight's own tables, which need nothing installed
    Builtin,
    /// The newest libLLVM installed, or the one that WAVESIGHT_LLVM names
    Llvm,
    /// ROCm's libamd_comgr, or the one that WAVESIGHT_COMGR names
    Comgr,
}

#[derive(clap::Args)]
pub struct DisassemblerArgs {
    /// What reads the machine code; a library helps with a GPU newer than Wavesight
    #[arg(long, value_enum, default_value = "builtin", value_name = "WHICH")]
    disassembler: Choice,
}

impl DisassemblerArgs {
    fn library(&self) -> Option<Library> {
        match self.disassembler {
            Choice::Builtin => None,
            Choice::Llvm => Some(Library::Llvm),
            Choice::Comgr => Some(Library::Comgr),
        }
    }

    /// Loads the chosen library in a child process. `None` means the built-in disassembler.
    pub fn start(&self) -> anyhow::Result<Option<External>> {
        let Some(library) = self.library() else { return Ok(None) };
        let (program, script) = match SCRIPT.get() {
            Some([interpreter, script]) => (interpreter.into(), Some(script.clone())),
            None => (std::env::current_exe().context("cannot find the wavesight program")?, None),
        };
        let choice = format!("--disassembler={}", library.to_string().to_lowercase());
        let arguments = script.into_iter().chain([WORKER.into(), choice.into()]);
        Ok(Some(External::start(library, program, arguments)?))
    }

    /// The child process's side of [`start`](Self::start).
    pub fn serve(self) -> anyhow::Result<Outcome> {
        external::serve(self.library().context("no library was chosen")?)?;
        Ok(Outcome::Done)
    }
}
