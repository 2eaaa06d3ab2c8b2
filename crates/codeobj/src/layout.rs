//! Where an ELF file's code lies, in the file and in the address space.

use std::ops::Range;

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian, SectionIndex, elf};

use crate::bytes::checked_range;
use crate::error::{ErrorKind, Fault, Warnings};

pub(crate) use object::LittleEndian as LE;
pub(crate) type Header = elf::FileHeader64<LittleEndian>;
pub(crate) type Section = elf::SectionHeader64<LittleEndian>;
pub(crate) type Segment = elf::ProgramHeader64<LittleEndian>;
pub(crate) type Sections<'a> = object::read::elf::SectionTable<'a, Header>;

/// The header of a 64-bit little-endian ELF file for any processor.
pub(crate) fn header(data: &[u8]) -> Result<&Header, Fault> {
    let other = |what: &str| Err(Fault::new(ErrorKind::NotCodeObject, what));
    match data {
        [] => other("the file is empty"),
        [0x7f, b'E', b'L', b'F', ..] if data.len() < size_of::<Header>() => {
            Err(Fault::damaged_elf("header", format!("it ends after {} bytes", data.len())))
        }
        [0x7f, b'E', b'L', b'F', 2, 1, ..] => {
            Header::parse(data).map_err(|cause| Fault::damaged_elf("header", cause))
        }
        [0x7f, b'E', b'L', b'F', ..] => other("not a 64-bit little-endian ELF file"),
        [b'B', b'C', 0xc0, 0xde, ..] => other("LLVM bitcode, not machine code; link it first"),
        _ => other("not a code object: it is neither an ELF file nor an offload bundle"),
    }
}

pub(crate) fn past_end(section: &str, data: &[u8]) -> Fault {
    let cause = format!("it passes the end of the file, at byte {}", data.len());
    Fault::damaged_elf(format_args!("section {section}"), cause)
}

/// An executable section.
pub(crate) struct Code {
    pub name: String,
    /// `None` for an executable segment that stands in for lost sections.
    pub index: Option<SectionIndex>,
    pub address: u64,
    pub file_range: Range<usize>,
}

impl Code {
    pub fn end(&self) -> u64 {
        self.address + self.file_range.len() as u64
    }
}

pub(crate) struct Layout {
    pub flags: u32,
    pub relocatable: bool,
    pub segments: Vec<Segment>,
    /// Sorted by address; none is empty and none overlaps another.
    pub code: Vec<Code>,
}

impl Layout {
    pub fn read(data: &[u8], warnings: &Warnings) -> Result<Self, Fault> {
        let header = header(data)?;
        if header.e_machine(LE) != elf::EM_AMDGPU {
            return Err(Fault::new(ErrorKind::NotCodeObject, "an ELF file for another processor"));
        }
        let segments = warnings.check_elf("program headers", header.program_headers(LE, data));
        let mut layout = Self {
            flags: header.e_flags(LE).0,
            relocatable: header.e_type(LE) == elf::ET_REL,
            segments: segments.unwrap_or_default().to_vec(),
            code: Vec::new(),
        };
        match header.sections(LE, data) {
            Ok(sections) if !sections.is_empty() => layout.add_sections(data, &sections, warnings),
            Ok(_) => layout.add_segments(data, warnings),
            Err(cause) => {
                let fault = section_table_fault(header, data, cause);
                layout.add_segments(data, warnings);
                if layout.code.is_empty() {
                    return Err(fault);
                }
                warnings.add(fault);
            }
        }
        layout.code.sort_by_key(|code| code.address);
        layout.code.dedup_by(|next, previous| {
            let overlaps = next.address < previous.end();
            if overlaps {
                let cause = format!("{} overlaps {}", next.name, previous.name);
                warnings.add(Fault::damaged_elf("section table", cause));
            }
            overlaps
        });
        Ok(layout)
    }

    fn add_sections(&mut self, data: &[u8], sections: &Sections<'_>, warnings: &Warnings) {
        for (index, section) in sections.enumerate() {
            let Some((offset, size)) = section.file_range(LE) else { continue };
            if !section.sh_flags(LE).contains(elf::SHF_EXECINSTR) || size == 0 {
                continue;
            }
            let name = warnings.check_elf("section names", sections.section_name(LE, section));
            let name = String::from_utf8_lossy(name.unwrap_or(b"?")).into_owned();
            let address = self.place(section);
            // The GPU runs what the segments say, so they overrule the section's own offset.
            let offset = self.segment_offset(address).unwrap_or(offset);
            self.add_code(data, name, Some(index), address, (offset, size), warnings);
        }
    }

    /// Every section of a relocatable object claims address 0. Placing the executable ones end to
    /// end, as a linker would, gives each instruction an address of its own.
    fn place(&self, section: &Section) -> u64 {
        if !self.relocatable {
            return section.sh_addr(LE);
        }
        let end = self.code.last().map_or(0, Code::end);
        end.next_multiple_of(section.sh_addralign(LE).clamp(4, 1 << 16))
    }

    fn add_segments(&mut self, data: &[u8], warnings: &Warnings) {
        for segment in self.segments.clone() {
            if segment.p_type(LE) == elf::PT_LOAD && segment.p_flags(LE).contains(elf::PF_X) {
                let (address, range) = (segment.p_vaddr(LE), segment.file_range(LE));
                self.add_code(data, ".text".into(), None, address, range, warnings);
            }
        }
    }

    /// Adds as much of the code as the file holds.
    fn add_code(
        &mut self,
        data: &[u8],
        name: String,
        index: Option<SectionIndex>,
        address: u64,
        (offset, size): (u64, u64),
        warnings: &Warnings,
    ) {
        let present = size.min((data.len() as u64).saturating_sub(offset));
        if present < size {
            warnings.add(past_end(&name, data));
        }
        if address > i64::MAX as u64 {
            let cause = format!("no GPU has the address {address:#x}");
            warnings.add(Fault::damaged_elf(format_args!("section {name}"), cause));
        } else if let Some(file_range) = checked_range(offset, present, data.len())
            && present > 0
        {
            self.code.push(Code { name, index, address, file_range });
        }
    }

    pub fn code_containing(&self, address: u64) -> Option<&Code> {
        let after = self.code.partition_point(|code| code.address <= address);
        self.code[..after].last().filter(|code| address < code.end())
    }

    /// The executable section with this index.
    pub fn code_section(&self, index: SectionIndex) -> Option<&Code> {
        if self.relocatable {
            // Placed in the table's order, and there can be one for each of thousands of functions.
            let found = self.code.binary_search_by_key(&Some(index.0), |c| c.index.map(|i| i.0));
            return found.ok().map(|position| &self.code[position]);
        }
        self.code.iter().find(|code| code.index == Some(index))
    }

    /// The address of a symbol with this value in this section.
    pub fn symbol_address(&self, section: Option<SectionIndex>, value: u64) -> u64 {
        let code = section.filter(|_| self.relocatable).and_then(|index| self.code_section(index));
        value.wrapping_add(code.map_or(0, |code| code.address))
    }

    /// Where the first loaded segment that contains an address keeps it in the file.
    pub fn segment_offset(&self, address: u64) -> Option<u64> {
        let mut loaded = self.segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD);
        let (segment, within) = loaded.find_map(|segment| {
            let within = address.checked_sub(segment.p_vaddr(LE))?;
            (within < segment.p_memsz(LE)).then_some((segment, within))
        })?;
        segment.p_offset(LE).checked_add(within).filter(|_| within < segment.p_filesz(LE))
    }
}

fn section_table_fault(header: &Header, data: &[u8], cause: object::Error) -> Fault {
    let offset = header.e_shoff(LE);
    let size = u64::from(header.e_shnum(LE)) * size_of::<Section>() as u64;
    let cause = match checked_range(offset, size, data.len()) {
        Some(_) => cause.to_string(),
        None => format!("it is at byte {offset}, but the file is cut short at {}", data.len()),
    };
    Fault::damaged_elf("section table", cause)
}
