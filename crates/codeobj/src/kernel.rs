//! Kernels and what they need, from their descriptors and the metadata.

use std::borrow::Cow;
use std::collections::HashMap;

use object::SectionIndex;
use object::read::elf::SectionHeader;
use wavesight_isa::RegisterFile::{self, Gfx9, Gfx90a, Gfx1250, Rdna};

use crate::error::Fault;
use crate::layout::LE;
use crate::metadata::KernelNote;
use crate::symbols::DESCRIPTOR_SUFFIX;
use crate::{CodeObject, Symbol, demangle};

/// With preloaded arguments, waves skip a prologue of this size that is there for old firmware.
/// Kernels for gfx1250 preload arguments too, but have no prologue.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;

/// A function that the GPU can launch: a compute kernel or a graphics shader.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The function's name as the linker sees it.
    pub name: String,
    /// The address of the function.
    pub address: u64,
    /// The length of the function in bytes.
    pub size: u64,
    /// Where waves start: `address`, or on gfx9 256 bytes later if arguments are preloaded.
    pub entry: u64,
    /// What it needs to run.
    pub resources: Resources,
}

impl Kernel {
    /// The name as the programmer wrote it.
    pub fn demangled(&self) -> Cow<'_, str> {
        demangle(&self.name)
    }
}

/// What a kernel needs to run. A field is `None` if the file does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Resources {
    /// Work-items per wave: 32 or 64.
    pub wave_size: Option<u32>,
    /// Vector registers used. From gfx90a on this includes the accumulation registers.
    pub vgprs: Option<u32>,
    /// Accumulation registers used.
    pub agprs: Option<u32>,
    /// Scalar registers used.
    pub sgprs: Option<u32>,
    /// Vector registers that each wave is given, which is what limits occupancy.
    pub allocated_vgprs: Option<u32>,
    /// Scalar registers that each wave is given. Only gfx9 varies it.
    pub allocated_sgprs: Option<u32>,
    /// The first accumulation register, where they share a file with the vector registers.
    pub first_agpr: Option<u32>,
    /// Vector registers spilled to scratch memory.
    pub vgpr_spills: Option<u32>,
    /// Scalar registers spilled.
    pub sgpr_spills: Option<u32>,
    /// Static LDS per workgroup. A launch can add more.
    pub lds_bytes: Option<u32>,
    /// Fixed scratch memory per work-item.
    pub scratch_bytes: Option<u32>,
    /// Whether the stack can outgrow `scratch_bytes`.
    pub dynamic_stack: Option<bool>,
    /// The size of the arguments.
    pub argument_bytes: Option<u32>,
    /// How many dwords of the arguments are in registers when a wave starts.
    pub preloaded_argument_dwords: Option<u32>,
    /// The most work-items that a workgroup may have.
    pub max_workgroup_size: Option<u32>,
    /// On gfx10 to gfx12.0, whether a workgroup may span both compute units of a processor.
    pub wgp_mode: Option<bool>,
}

pub(crate) fn read_all(object: &CodeObject) -> Vec<Kernel> {
    let metadata = object.metadata();
    let functions: HashMap<_, _> = object.functions().iter().map(|f| (&*f.name, f)).collect();
    let file = RegisterFile::of(&object.target_name());
    let mut kernels = Vec::new();
    for (symbol, section) in &object.symbols().descriptors {
        let name = symbol.name.strip_suffix(DESCRIPTOR_SUFFIX).unwrap_or(&symbol.name);
        let descriptor = Descriptor::read(object, symbol, *section);
        // A linker that folds identical functions leaves only one name at their address.
        let function = functions.get(name).copied().or_else(|| {
            let offset = descriptor.filter(|_| !object.is_relocatable())?.entry_offset();
            object.function_at(symbol.address.wrapping_add(offset))
        });
        if descriptor.is_none() || function.is_none() {
            let cause = if descriptor.is_none() { "is outside its section" } else { "has no code" };
            object.warnings.add(Fault::damaged("kernel descriptor", format!("{name} {cause}")));
        }
        let resources = descriptor.map(|found| found.resources(file)).unwrap_or_default();
        let resources = resources.with(metadata.kernels.get(name));
        kernels.extend(function.map(|function| kernel(name, function, file, resources)));
    }
    for (name, note) in &metadata.shaders {
        let resources = Resources::default().with(Some(note));
        kernels
            .extend(functions.get(&**name).map(|function| kernel(name, function, file, resources)));
    }
    kernels.sort_by_key(|kernel| kernel.address);
    kernels
}

fn kernel(
    name: &str,
    function: &Symbol,
    file: Option<RegisterFile>,
    resources: Resources,
) -> Kernel {
    let preloads = resources.preloaded_argument_dwords.is_some_and(|dwords| dwords > 0);
    let has_prologue = preloads && file == Some(Gfx90a);
    Kernel {
        name: name.to_owned(),
        address: function.address,
        size: function.size,
        entry: function.address + if has_prologue { PRELOAD_PROLOGUE_BYTES } else { 0 },
        resources,
    }
}

impl Resources {
    /// Adds the compiler's notes. The descriptor wins, since it is what the hardware reads.
    fn with(self, note: Option<&KernelNote>) -> Self {
        let Some(note) = note else { return self };
        Self {
            wave_size: self.wave_size.or(note.wave_size),
            vgprs: note.vgprs,
            agprs: note.agprs,
            sgprs: note.sgprs,
            vgpr_spills: note.vgpr_spills,
            sgpr_spills: note.sgpr_spills,
            lds_bytes: self.lds_bytes.or(note.lds_bytes),
            scratch_bytes: self.scratch_bytes.or(note.scratch_bytes),
            dynamic_stack: self.dynamic_stack.or(note.dynamic_stack),
            // Assembly usually leaves the descriptor's copy at 0, meaning "not given".
            argument_bytes: note.argument_bytes.or(self.argument_bytes),
            max_workgroup_size: note.max_workgroup_size,
            ..self
        }
    }
}

/// The 64 bytes from which the hardware launches a kernel, as dwords.
#[derive(Clone, Copy)]
struct Descriptor<'a>(&'a [[u8; 4]; 16]);

impl<'a> Descriptor<'a> {
    const LDS_BYTES: usize = 0;
    const SCRATCH_BYTES: usize = 1;
    const ARGUMENT_BYTES: usize = 2;
    const ENTRY_OFFSET: usize = 4;
    const RSRC3: usize = 11;
    const RSRC1: usize = 12;
    const PROPERTIES: usize = 14;

    fn read(object: &'a CodeObject, symbol: &Symbol, index: SectionIndex) -> Option<Self> {
        let section = object.sections().section(index).ok()?;
        let base = if object.is_relocatable() { 0 } else { section.sh_addr(LE) };
        let start = symbol.address.checked_sub(object.layout.symbol_address(Some(index), base))?;
        let bytes = section.data(LE, object.bytes()).ok()?.get(usize::try_from(start).ok()?..)?;
        bytes.as_chunks().0.first_chunk().map(Self)
    }

    fn dword(self, index: usize) -> u32 {
        u32::from_le_bytes(self.0[index])
    }

    fn bits(self, dword: usize, first: u32, count: u32) -> u32 {
        self.dword(dword) >> first & ((1 << count) - 1)
    }

    fn entry_offset(self) -> u64 {
        let [low, high] = [0, 1].map(|half| u64::from(self.dword(Self::ENTRY_OFFSET + half)));
        high << 32 | low
    }

    fn resources(self, file: Option<RegisterFile>) -> Resources {
        let gfx9 = matches!(file, Some(Gfx9 | Gfx90a));
        let wave32 = !gfx9 && self.bits(Self::PROPERTIES, 10, 1) == 1;
        let wave_size = if wave32 || file == Some(Gfx1250) { 32 } else { 64 };
        let vgpr_granule = file.map(|file| file.vgpr_granule(wave_size));
        let granules = |dword, first, count| self.bits(dword, first, count) + 1;
        Resources {
            wave_size: Some(wave_size),
            allocated_vgprs: vgpr_granule.map(|size| granules(Self::RSRC1, 0, 6) * size),
            allocated_sgprs: gfx9.then(|| granules(Self::RSRC1, 6, 4) * 8),
            first_agpr: (file == Some(Gfx90a)).then(|| granules(Self::RSRC3, 0, 6) * 4),
            lds_bytes: Some(self.dword(Self::LDS_BYTES)),
            scratch_bytes: Some(self.dword(Self::SCRATCH_BYTES)),
            dynamic_stack: Some(self.bits(Self::PROPERTIES, 11, 1) == 1),
            argument_bytes: Some(self.dword(Self::ARGUMENT_BYTES)),
            preloaded_argument_dwords: Some(self.bits(Self::PROPERTIES, 16, 7)),
            wgp_mode: (file == Some(Rdna)).then(|| self.bits(Self::RSRC1, 29, 1) == 1),
            ..Resources::default()
        }
    }
}
