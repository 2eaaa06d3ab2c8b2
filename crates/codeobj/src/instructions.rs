//! The instruction at an address, from the built-in tables or from a library.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use wavesight_isa::external::{External, ExternalDisassembler, Instruction};
use wavesight_isa::{Disassembler, Target};
use wavesight_sqtt::{Generation, Line};

use crate::CodeObject;
use crate::error::{Error, ErrorKind, Fault};

/// A wave that runs one instruction mostly runs the next, so a library is asked for this much.
const READ_AHEAD_BYTES: u64 = 2048;

/// A library, and what it has said about one code object.
pub(crate) struct LibraryReader {
    library: External,
    disassembler: OnceLock<Result<ExternalDisassembler, Error>>,
    known: Mutex<HashMap<u64, Instruction>>,
}

impl CodeObject {
    /// Makes [`line_at`](Self::line_at) and [`text_at`](Self::text_at) ask LLVM or comgr.
    /// `None` means the built-in tables, which is the default.
    #[must_use]
    pub fn with_library(mut self, library: Option<&External>) -> Self {
        self.library = library.map(|library| LibraryReader {
            library: library.clone(),
            disassembler: OnceLock::new(),
            known: Mutex::default(),
        });
        self
    }

    /// Whether the disassembler in use knows this object's GPU.
    pub fn check_gpu(&self) -> Result<(), Error> {
        match &self.library {
            Some(reader) => reader.disassembler(self).map(drop).map_err(Error::clone),
            None => self.target().map(drop),
        }
    }

    /// The size, class and branch target of the instruction at an address.
    /// A library gives only text, which is classed by the rules of the trace's `generation`.
    pub fn line_at(&self, address: u64, generation: Generation) -> Option<Line> {
        match &self.library {
            Some(reader) => {
                reader.read(self, address, |it| Line::from_text(&it.text, it.size, generation))
            }
            None => self.built_in()?.line(self.code_at(address)?),
        }
    }

    /// The text of the instruction at an address, with the operands of its kernel's wave size.
    pub fn text_at(&self, address: u64) -> Option<String> {
        self.instruction_at(address).map(|(text, _)| text)
    }

    /// That text, and the instruction's size in bytes.
    pub fn instruction_at(&self, address: u64) -> Option<(String, u32)> {
        if let Some(reader) = &self.library {
            return reader.read(self, address, |it| (it.text.clone(), it.size));
        }
        let mut text = String::new();
        let disassembler = self.built_in()?.with_wave64(self.wave_size_at(address) == Some(64));
        disassembler.write_text(self.code_at(address)?, &mut text).map(|size| (text, size))
    }

    /// A disassembler that uses LLVM or comgr, which may know a GPU that is no [`Target`].
    pub fn external_disassembler(&self, library: &External) -> Result<ExternalDisassembler, Error> {
        let name = self.built_in().is_none().then(|| self.declared_target()).flatten();
        let found = library.disassembler(self.machine_id(), name);
        found.map_err(|cause| Fault::new(ErrorKind::Unsupported, cause).in_file(self.name()))
    }

    fn built_in(&self) -> Option<Disassembler> {
        Target::from_elf_flags(self.layout.flags).ok().map(Disassembler::new)
    }
}

impl LibraryReader {
    fn disassembler(&self, object: &CodeObject) -> Result<&ExternalDisassembler, &Error> {
        self.disassembler.get_or_init(|| object.external_disassembler(&self.library)).as_ref()
    }

    fn read<T>(
        &self,
        object: &CodeObject,
        address: u64,
        view: impl FnOnce(&Instruction) -> T,
    ) -> Option<T> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(&address) {
            let code = object.code_at(address)?;
            // The next function may have another wave size.
            let in_function = object.function_at(address).map(|it| it.address + it.size - address);
            let length = in_function.unwrap_or(1).min(READ_AHEAD_BYTES);
            let wave64 = object.wave_size_at(address) == Some(64);
            let disassembler = self.disassembler(object).ok()?.clone().with_wave64(wave64);
            let listing = disassembler.listing(code, length as usize);
            let listing = listing.map_err(|e| object.warnings.add(Fault::new(ErrorKind::Io, e)));
            known.extend(listing.ok()?.into_iter().map(|it| (address + it.offset as u64, it)));
        }
        known.get(&address).map(view)
    }
}
