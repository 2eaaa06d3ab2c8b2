//! Makes a code object from machine words, so that tests need no compiler.

use object::build::elf::{Builder, SectionData, SectionId};
use object::{Endianness, elf};
use serde_json::json;
use wavesight_isa::Target;
use wavesight_sqtt::Generation;

use crate::{Listing, Resources};

const KERNEL_ALIGNMENT: usize = 256;
const DESCRIPTOR_BYTES: u64 = 64;
/// After the headers. As in a linker's output, it differs from the code's address.
const TEXT_OFFSET: u64 = 0x200;
const S_NOP: u32 = 0xbf80_0000;

/// A loadable code object with symbols, kernel descriptors and metadata, but no DWARF.
///
/// ```
/// use wavesight_isa::Target;
/// use wavesight_synth::{Elf, Listing, Resources};
///
/// let mut elf = Elf::new(Target::from_name("gfx942")?);
/// let entry = elf.add_kernel("empty", &[0xbf81_0000], Resources::default());
/// assert_eq!(entry, Listing::START);
/// assert!(elf.to_bytes().starts_with(b"\x7fELF"));
/// # Ok::<(), wavesight_isa::TargetError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Elf {
    target: Target,
    text: Vec<u8>,
    kernels: Vec<Function>,
    marker_table: Option<String>,
}

#[derive(Clone, Debug)]
struct Function {
    name: String,
    address: u64,
    size: u64,
    resources: Resources,
}

impl Elf {
    /// An object without kernels.
    pub fn new(target: Target) -> Self {
        Self { target, text: Vec::new(), kernels: Vec::new(), marker_table: None }
    }

    /// Adds a kernel and gives its address. The first is at [`Listing::START`].
    pub fn add_kernel(&mut self, name: &str, words: &[u32], resources: Resources) -> u64 {
        while !self.text.len().is_multiple_of(KERNEL_ALIGNMENT) {
            self.text.extend(S_NOP.to_le_bytes());
        }
        let address = Listing::START + self.text.len() as u64;
        self.text.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        let size = 4 * words.len() as u64;
        self.kernels.push(Function { name: name.to_owned(), address, size, resources });
        address
    }

    /// Adds a `.sqtt_funcmap` section, whose rows name the markers that the kernels emit.
    pub fn name_markers(&mut self, rows: &str) {
        self.marker_table = Some(rows.to_owned());
    }

    /// The code of all kernels, which starts at [`Listing::START`].
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut builder = Builder::new(Endianness::Little, true);
        let header = &mut builder.header;
        (header.e_type, header.e_machine, header.e_phoff) = (elf::ET_DYN, elf::EM_AMDGPU, 0x40);
        // AMD's HSA ABI, code object version 5.
        (header.os_abi, header.abi_version) = (elf::OsAbi(64), 3);
        header.e_flags = elf::FileFlags(self.target.machine_id().into());

        let text_bytes = (self.text.len() as u64).next_multiple_of(KERNEL_ALIGNMENT as u64);
        let data_address = Listing::START + text_bytes;
        let descriptors = (data_address..).step_by(DESCRIPTOR_BYTES as usize).zip(&self.kernels);
        let rodata: Vec<u8> =
            descriptors.clone().flat_map(|(at, kernel)| self.descriptor(kernel, at)).collect();
        let mut section = |name: &'static str, kind, flags, alignment, data| {
            let section = builder.sections.add();
            (section.name, section.sh_type, section.sh_flags) = (name.into(), kind, flags);
            (section.sh_addralign, section.data) = (alignment, data);
            section.id()
        };
        let (loaded, none) = (elf::SHF_ALLOC, elf::SectionFlags(0));
        let code = SectionData::Data(self.text.clone().into());
        let text = section(".text", elf::SHT_PROGBITS, loaded | elf::SHF_EXECINSTR, 256, code);
        let data = SectionData::Data(rodata.into());
        let rodata = section(".rodata", elf::SHT_PROGBITS, loaded, 64, data);
        let note =
            section(".note", elf::SHT_NOTE, loaded, 4, SectionData::Note(self.note().into()));
        if let Some(rows) = &self.marker_table {
            let rows = SectionData::Data(rows.as_bytes().into());
            section(".sqtt_funcmap", elf::SHT_PROGBITS, none, 1, rows);
        }
        section(".symtab", elf::SHT_SYMTAB, none, 8, SectionData::Symbol);
        section(".strtab", elf::SHT_STRTAB, none, 1, SectionData::String);
        section(".shstrtab", elf::SHT_STRTAB, none, 1, SectionData::SectionString);

        for (descriptor, kernel) in descriptors {
            let mut symbol = |name: String, kind, section, address, size| {
                let symbol = builder.symbols.add();
                (symbol.name, symbol.section) = (name.into_bytes().into(), Some(section));
                (symbol.st_value, symbol.st_size) = (address, size);
                symbol.set_st_info(elf::STB_GLOBAL, kind);
            };
            symbol(kernel.name.clone(), elf::STT_FUNC, text, kernel.address, kernel.size);
            let name = format!("{}.kd", kernel.name);
            symbol(name, elf::STT_OBJECT, rodata, descriptor, DESCRIPTOR_BYTES);
        }

        builder.set_section_sizes();
        load(&mut builder, elf::PF_R | elf::PF_X, Listing::START, &[text]);
        load(&mut builder, elf::PF_R, data_address, &[rodata, note]);
        let notes = builder.segments.add();
        (notes.p_type, notes.p_flags, notes.p_align) = (elf::PT_NOTE, elf::PF_R, 4);
        notes.append_section(builder.sections.get_mut(note));

        let mut bytes = Vec::new();
        builder.write(&mut bytes).expect("the sections are laid out in order");
        bytes
    }

    /// MI400 has no other waves; elsewhere this is the default of [`Kernel`](crate::Kernel).
    fn wave_size(&self) -> u32 {
        if self.target.generation() == Generation::Mi400 { 32 } else { 64 }
    }

    fn descriptor(&self, kernel: &Function, address: u64) -> [u8; DESCRIPTOR_BYTES as usize] {
        let Resources { vgprs, sgprs, lds_bytes, .. } = kernel.resources;
        let blocks = |count: u32, unit| count.max(1).div_ceil(unit) - 1;
        let (generation, name) = (self.target.generation(), self.target.name());
        let rsrc1 = match generation {
            Generation::Gfx9 => {
                let unified = ["gfx90a", "gfx94", "gfx95"].iter().any(|it| name.starts_with(it));
                blocks(vgprs, if unified { 8 } else { 4 }) | blocks(sgprs, 8) << 6
            }
            Generation::Mi400 => blocks(vgprs, 16),
            _ => blocks(vgprs, 4),
        };
        let wave32 = u16::from(self.wave_size() == 32) << 10;
        let mut bytes = [0; DESCRIPTOR_BYTES as usize];
        bytes[..4].copy_from_slice(&lds_bytes.to_le_bytes());
        bytes[16..24].copy_from_slice(&kernel.address.wrapping_sub(address).to_le_bytes());
        bytes[48..52].copy_from_slice(&rsrc1.to_le_bytes());
        bytes[56..58].copy_from_slice(&wave32.to_le_bytes());
        bytes
    }

    fn note(&self) -> Vec<u8> {
        const OWNER: &[u8; 8] = b"AMDGPU\0\0";
        const METADATA: u32 = 32;
        let kernel = |Function { name, resources, .. }: &Function| {
            json!({
                ".name": name,
                ".symbol": format!("{name}.kd"),
                ".vgpr_count": resources.vgprs,
                ".sgpr_count": resources.sgprs,
                ".group_segment_fixed_size": resources.lds_bytes,
                ".private_segment_fixed_size": 0,
                ".kernarg_segment_size": 0,
                ".kernarg_segment_align": 8,
                ".wavefront_size": self.wave_size(),
                ".max_flat_workgroup_size": resources.workgroup_size.iter().product::<u32>(),
            })
        };
        let metadata = json!({
            "amdhsa.version": [1, 2],
            "amdhsa.target": format!("amdgcn-amd-amdhsa--{}", self.target),
            "amdhsa.kernels": self.kernels.iter().map(kernel).collect::<Vec<_>>(),
        });
        let contents = rmp_serde::to_vec(&metadata).expect("any JSON value is MessagePack");
        let header = [7, contents.len() as u32, METADATA].map(u32::to_le_bytes);
        let mut note = [header.as_flattened(), OWNER, &contents].concat();
        note.resize(note.len().next_multiple_of(4), 0);
        note
    }
}

fn load(builder: &mut Builder<'_>, flags: elf::ProgramFlags, address: u64, ids: &[SectionId]) {
    let segment = builder.segments.add_load_segment(flags, KERNEL_ALIGNMENT as u64);
    (segment.p_vaddr, segment.p_paddr) = (address, address);
    segment.p_offset = address - Listing::START + TEXT_OFFSET;
    for &id in ids {
        segment.append_section(builder.sections.get_mut(id));
    }
}
