//! One ELF file of GPU code.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use object::read::elf::{FileHeader, SectionHeader};
use wavesight_isa::Target;

use crate::bytes::Bytes;
use crate::dwarf::DebugSections;
use crate::error::{Error, ErrorKind, Fault, Warnings};
use crate::instructions::LibraryReader;
use crate::layout::{self, LE, Layout, Sections};
use crate::metadata::Metadata;
use crate::symbols::{self, Symbols};
use crate::{Container, Kernel, Symbol, Symbolizer, kernel};

/// An ELF file of AMD GPU code, linked or relocatable.
///
/// Addresses are ELF virtual addresses. In a relocatable object they are offsets into the
/// executable section; if it has several, they count on from one to the next.
pub struct CodeObject {
    name: String,
    pub(crate) bytes: Bytes,
    pub(crate) layout: Layout,
    pub(crate) warnings: Warnings,
    pub(crate) library: Option<LibraryReader>,
    symbols: OnceLock<Symbols>,
    metadata: OnceLock<Metadata>,
    kernels: OnceLock<Vec<Kernel>>,
    debug_sections: OnceLock<DebugSections>,
}

/// An executable section.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CodeSection<'a> {
    /// Usually `.text`.
    pub name: &'a str,
    /// The address of the first byte.
    pub address: u64,
    /// The machine code.
    pub bytes: &'a [u8],
}

impl CodeObject {
    /// Opens a path or `file://` URI that holds one code object, bare or bundled.
    /// For a file that may hold several, use [`Container`].
    pub fn open(location: impl AsRef<Path>) -> Result<Self, Error> {
        Container::open(location)?.single()
    }

    /// Like [`open`](Self::open), for bytes already in memory. `name` stands for them in messages.
    pub fn from_bytes(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Container::from_bytes(name, bytes)?.single()
    }

    pub(crate) fn parse(name: String, bytes: Bytes) -> Result<Self, Error> {
        let warnings = Warnings::default();
        let layout = Layout::read(&bytes, &warnings).map_err(|fault| fault.in_file(&name))?;
        Ok(Self {
            name,
            bytes,
            layout,
            warnings,
            library: None,
            symbols: OnceLock::new(),
            metadata: OnceLock::new(),
            kernels: OnceLock::new(),
            debug_sections: OnceLock::new(),
        })
    }

    /// The file's name, followed by the place in it if it is a bundle.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole ELF file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether this is a compiler's output that has not been linked.
    pub fn is_relocatable(&self) -> bool {
        self.layout.relocatable
    }

    /// The number by which the ELF header names the GPU.
    pub fn machine_id(&self) -> u8 {
        self.layout.flags as u8
    }

    /// The GPU that the code is for. Everything else works even if it is an unknown one.
    pub fn target(&self) -> Result<Target, Error> {
        Target::from_elf_flags(self.layout.flags).map_err(|cause| {
            let name = self
                .declared_target()
                .map(|name| format!("; the metadata calls it {name}"))
                .unwrap_or_default();
            Fault::new(ErrorKind::Unsupported, format!("{cause}{name}")).in_file(&self.name)
        })
    }

    /// The GPU's name, such as `gfx942`. For an unknown GPU it is the name in the metadata, or
    /// failing that the machine id, as `machine-0x77`.
    pub fn target_name(&self) -> Cow<'_, str> {
        let known = Target::from_elf_flags(self.layout.flags).ok().map(Target::name);
        match known.or_else(|| self.declared_target()) {
            Some(name) => name.into(),
            None => format!("machine-{:#04x}", self.machine_id()).into(),
        }
    }

    pub(crate) fn declared_target(&self) -> Option<&str> {
        self.metadata().processor.as_deref()
    }

    /// The executable sections that are not empty, by address.
    pub fn code_sections(&self) -> impl Iterator<Item = CodeSection<'_>> {
        self.layout.code.iter().map(|code| CodeSection {
            name: &code.name,
            address: code.address,
            bytes: &self.bytes[code.file_range.clone()],
        })
    }

    /// The machine code from an address to the end of its section.
    pub fn code_at(&self, address: u64) -> Option<&[u8]> {
        let code = self.layout.code_containing(address)?;
        Some(&self.bytes[code.file_range.clone()][(address - code.address) as usize..])
    }

    /// Where the byte at an address is in [`bytes`](Self::bytes).
    pub fn file_offset(&self, address: u64) -> Option<u64> {
        match self.layout.code_containing(address) {
            Some(code) => Some(code.file_range.start as u64 + (address - code.address)),
            None => self.layout.segment_offset(address).filter(|&at| at < self.bytes.len() as u64),
        }
    }

    /// The address of the machine code at an offset in [`bytes`](Self::bytes).
    pub fn code_address(&self, file_offset: u64) -> Option<u64> {
        let offset = usize::try_from(file_offset).ok()?;
        let code = self.layout.code.iter().find(|code| code.file_range.contains(&offset))?;
        Some(code.address + (offset - code.file_range.start) as u64)
    }

    /// The bytes of the first section with this name, such as `.sqtt_funcmap`, as they are stored.
    /// A section that is cut short counts as missing, and leaves a warning.
    pub fn section(&self, name: &str) -> Option<&[u8]> {
        self.find_section(name).map_err(|fault| self.warnings.add(fault)).ok()?
    }

    /// Like [`section`](Self::section), but a section that is cut short is an error.
    pub fn try_section(&self, name: &str) -> Result<Option<&[u8]>, Error> {
        self.find_section(name).map_err(|fault| fault.in_file(&self.name))
    }

    fn find_section(&self, name: &str) -> Result<Option<&[u8]>, Fault> {
        let found = self.sections().section_by_name(LE, name.as_bytes());
        let data = found.map(|(_, section)| section.data(LE, self.bytes()));
        data.transpose().map_err(|_| layout::past_end(name, &self.bytes))
    }

    /// Kernels and device functions, by address. One whose symbol has no size is taken to reach
    /// the next function or the end of its section.
    pub fn functions(&self) -> &[Symbol] {
        &self.symbols().functions
    }

    /// The function that contains an address.
    pub fn function_at(&self, address: u64) -> Option<&Symbol> {
        symbols::containing(self.functions(), address)
    }

    /// The other names for places in the code, such as an assembly kernel's labels, by address.
    pub fn labels(&self) -> &[Symbol] {
        &self.symbols().labels
    }

    /// The kernels, or a graphics pipeline's shaders, by address.
    pub fn kernels(&self) -> &[Kernel] {
        self.kernels.get_or_init(|| kernel::read_all(self))
    }

    /// The kernel whose own code contains an address.
    pub fn kernel_at(&self, address: u64) -> Option<&Kernel> {
        let kernels = self.kernels();
        let after = kernels.partition_point(|kernel| kernel.address <= address);
        kernels[..after].last().filter(|kernel| address - kernel.address < kernel.size)
    }

    /// The work-items per wave that the code at an address is written for: its kernel's, or for
    /// a device function the size that all the kernels share.
    pub fn wave_size_at(&self, address: u64) -> Option<u32> {
        if let Some(kernel) = self.kernel_at(address) {
            return kernel.resources.wave_size;
        }
        let mut sizes = self.kernels().iter().map(|kernel| kernel.resources.wave_size);
        let first = sizes.next()?;
        first.filter(|_| sizes.all(|size| size == first))
    }

    /// The hash by which an `.rgp` file refers to a graphics pipeline's code object.
    pub fn pipeline_hash(&self) -> Option<[u64; 2]> {
        self.metadata().pipeline_hash
    }

    /// Whether the compiler recorded source lines.
    pub fn has_line_table(&self) -> bool {
        let has = |name| self.section(name).is_some_and(|section| !section.is_empty());
        has(".debug_line") && has(".debug_info")
    }

    /// A symbolizer, which remembers the DWARF it has read: keep one for many addresses.
    pub fn symbolizer(&self) -> Symbolizer<'_> {
        Symbolizer::new(self, self.debug_sections.get_or_init(|| DebugSections::load(self)))
    }

    /// The damage met so far. Parts are read on first use, so ask after the work is done.
    pub fn warnings(&self) -> Vec<Error> {
        self.warnings.in_file(&self.name)
    }

    /// Empty if the table is damaged, which opening has already noted.
    pub(crate) fn sections(&self) -> Sections<'_> {
        let header = layout::header(&self.bytes).ok();
        header.and_then(|header| header.sections(LE, self.bytes()).ok()).unwrap_or_default()
    }

    pub(crate) fn symbols(&self) -> &Symbols {
        self.symbols.get_or_init(|| Symbols::read(self))
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        self.metadata.get_or_init(|| Metadata::read(self))
    }
}

impl fmt::Debug for CodeObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodeObject").field("name", &self.name).finish_non_exhaustive()
    }
}
