//! LLVM's and comgr's disassemblers, loaded at run time, for GPUs newer than the built-in tables.
//!
//! Both crash on some words and exit on a GPU name that they do not know, so they run in a child
//! process. A program starts itself with arguments that make it call [`serve`]:
//!
//! ```no_run
//! use wavesight_isa::external::{External, Library, serve};
//!
//! if std::env::args().any(|argument| argument == "--worker") {
//!     return Ok(serve(Library::Llvm)?);
//! }
//! let llvm = External::start(Library::Llvm, std::env::current_exe()?, ["--worker"])?;
//! let gfx942 = llvm.disassembler(0x4c, None)?;
//! let code = 0xbf81_0000_u32.to_le_bytes();
//! assert_eq!(gfx942.listing(&code, code.len())?[0].text, "s_endpgm");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod child;
mod comgr;
mod library;
mod llvm;
mod names;
mod protocol;
mod worker;

pub(crate) use self::names::nearest_target;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use child::Child;
pub use library::Library;
use protocol::{Gpu, Request};
pub use worker::serve;

use crate::{Disassembler, Target};

/// Code sent at a time. A rejected word ends a batch, so a larger one would be sent in vain.
const BATCH_BYTES: usize = 4096;
/// More than any instruction takes.
const WINDOW_BYTES: usize = 32;

/// Why a library cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExternalError {
    /// It is not installed, or was built without AMD GPUs.
    #[error("cannot load {library}: {cause}; set {} to the library's path", library.variable())]
    Load {
        /// The library that was asked for.
        library: Library,
        /// What the loader said.
        cause: String,
    },
    /// It is older than the GPU.
    #[error("{file} does not know {gpu}; set {} to a library that does", library.variable())]
    UnknownGpu {
        /// The library that was asked for.
        library: Library,
        /// The file that was loaded.
        file: String,
        /// The GPU's name or machine id.
        gpu: String,
    },
    /// The child process could not be started, or spoke nonsense.
    #[error("cannot run {library} in a child process: {cause}")]
    Process {
        /// The library that was asked for.
        library: Library,
        /// What went wrong.
        cause: String,
    },
}

/// A library running in a child process. Clones share the process, which ends with the last one.
#[derive(Clone, Debug)]
pub struct External(Arc<Mutex<Child>>);

impl External {
    /// Runs `program` with `arguments`, which must make it call [`serve`] for the same library.
    pub fn start(
        library: Library,
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Self, ExternalError> {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Ok(Self(Arc::new(Mutex::new(Child::start(library, program.into(), arguments)?))))
    }

    /// A disassembler for the GPU with an ELF machine id. `name`, such as the one in the code
    /// object's metadata, is used if the id is not that of a [`Target`].
    pub fn disassembler(
        &self,
        machine_id: u8,
        name: Option<&str>,
    ) -> Result<ExternalDisassembler, ExternalError> {
        let target = Target::from_elf_flags(machine_id.into()).ok();
        let name = target.map(Target::llvm_cpu).or(name).unwrap_or_default().to_owned();
        let gpu = Gpu { machine_id, name, wave64: false };
        let name = self.child().run(&Request { gpu: gpu.clone(), length: 0, code: vec![] })?.gpu;
        let fallback = target.or_else(|| nearest_target(&name)).map(Disassembler::new);
        Ok(ExternalDisassembler { external: self.clone(), gpu: Gpu { name, ..gpu }, fallback })
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads the machine code of one GPU with an [`External`] library.
#[derive(Clone, Debug)]
pub struct ExternalDisassembler {
    external: External,
    gpu: Gpu,
    fallback: Option<Disassembler>,
}

/// One entry of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// Bytes from the start of the code.
    pub offset: usize,
    /// The length in bytes.
    pub size: u32,
    /// As the library prints it, without the indentation.
    pub text: String,
    /// The library refused this word or crashed on it. Size and text then come from the built-in
    /// tables for this GPU or another of its family, or else the word is shown as `.long`.
    pub rejected: bool,
}

impl ExternalDisassembler {
    /// Chooses 64-lane masks, like [`Disassembler::with_wave64`]. comgr has no such choice.
    #[must_use]
    pub fn with_wave64(mut self, wave64: bool) -> Self {
        self.gpu.wave64 = wave64;
        self.fallback = self.fallback.map(|fallback| fallback.with_wave64(wave64));
        self
    }

    /// The instructions that start in the first `length` bytes of `code`, one after another.
    /// The last may reach further. Fewer than four bytes at the end of `code` are left out.
    pub fn listing(&self, code: &[u8], length: usize) -> Result<Vec<Instruction>, ExternalError> {
        let length = length.min(code.len().saturating_sub(3));
        let mut listing = Vec::new();
        let mut offset = 0;
        while offset < length {
            let batch = BATCH_BYTES.min(length - offset);
            let batch_end = offset + batch;
            let code_sent = code[offset..code.len().min(batch_end + WINDOW_BYTES)].to_vec();
            let request = Request { gpu: self.gpu.clone(), length: batch as u32, code: code_sent };
            for (size, text) in self.external.child().run(&request)?.instructions {
                listing.push(Instruction { offset, size, text, rejected: false });
                offset += size as usize;
            }
            if let Some(word) = code[offset..].first_chunk().filter(|_| offset < batch_end) {
                let mut text = String::new();
                let built_in =
                    self.fallback.and_then(|it| it.write_text(&code[offset..], &mut text));
                let size = built_in.unwrap_or_else(|| {
                    text = format!(".long {:#010x}", u32::from_le_bytes(*word));
                    4
                });
                listing.push(Instruction { offset, size, text, rejected: true });
                offset += size as usize;
            }
        }
        Ok(listing)
    }
}
