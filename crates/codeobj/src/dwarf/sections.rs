//! The debug sections, expanded and relocated so that they can be read as they stand.

use object::read::elf::{CompressionHeader, Rela, SectionHeader, Sym};
use object::{SectionIndex, SymbolIndex, elf};

use super::Reader;
use super::gimli::{self, SectionId};
use crate::CodeObject;
use crate::bytes::{Bytes, checked_range};
use crate::decompress::{self, Method};
use crate::error::{ErrorKind, Fault};
use crate::layout::{self, LE, Section};

const R_AMDGPU_ABS64: elf::RelocationType = elf::RelocationType(3);
const R_AMDGPU_ABS32: elf::RelocationType = elf::RelocationType(6);

/// Variable locations and macros, often the largest sections, are of no use here.
const NEEDED: [SectionId; 9] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

pub(crate) struct DebugSections(Vec<(SectionId, Bytes)>);

impl DebugSections {
    /// Loads all the sections or, since one is misread without the others, none.
    pub fn load(object: &CodeObject) -> Self {
        let sections = object.sections();
        let loaded = NEEDED.into_iter().filter_map(|id| {
            let (index, section) = sections.section_by_name(LE, id.name().as_bytes())?;
            Some(load(object, id.name(), index, section).map(|bytes| (id, bytes)))
        });
        let loaded: Result<_, _> = loaded.collect();
        Self(loaded.map_err(|fault| object.warnings.add(fault)).unwrap_or_default())
    }

    pub fn dwarf(&self) -> gimli::Dwarf<Reader<'_>> {
        let Ok(dwarf) = gimli::Dwarf::load(|wanted| {
            let found = self.0.iter().find(|(id, _)| *id == wanted);
            let bytes = found.map_or(&[][..], |(_, bytes)| bytes);
            Ok::<_, std::convert::Infallible>(Reader::new(bytes, gimli::LittleEndian))
        });
        dwarf
    }
}

fn load(
    object: &CodeObject,
    name: &str,
    index: SectionIndex,
    section: &Section,
) -> Result<Bytes, Fault> {
    let part = format!("DWARF section {name}");
    let stored = |(offset, size)| {
        object.bytes.slice(offset, size).ok_or_else(|| layout::past_end(name, object.bytes()))
    };
    let compression = section.compression(LE, object.bytes());
    let bytes = match compression.map_err(|cause| Fault::damaged(&part, cause))? {
        None => stored(section.file_range(LE).unwrap_or_default())?,
        Some((header, offset, size)) => {
            let method = match header.ch_type(LE) {
                elf::ELFCOMPRESS_ZLIB => Method::Zlib,
                elf::ELFCOMPRESS_ZSTD => Method::Zstd,
                other => {
                    let message = format!("{part} has unknown compression method {}", other.0);
                    return Err(Fault::new(ErrorKind::Unsupported, message));
                }
            };
            let data = stored((offset, size))?;
            Bytes::new(decompress::expand(&part, method, &data, header.ch_size(LE))?)
        }
    };
    if !object.is_relocatable() {
        return Ok(bytes);
    }
    let mut bytes = bytes.to_vec();
    relocate(object, index, &mut bytes)
        .map_err(|cause| Fault::damaged(format_args!("relocations of {part}"), cause))?;
    Ok(Bytes::new(bytes))
}

/// Writes symbol value plus addend wherever a relocation of the section says.
fn relocate(
    object: &CodeObject,
    target: SectionIndex,
    bytes: &mut [u8],
) -> Result<(), Box<dyn std::error::Error>> {
    let (data, sections) = (object.bytes(), object.sections());
    for section in sections.iter().filter(|section| section.info_link(LE) == target) {
        let Some((relocations, table)) = section.rela(LE, data)? else { continue };
        let symbols = sections.symbol_table_by_index(LE, data, table)?;
        for relocation in relocations {
            let size = match relocation.r_type(LE, false) {
                R_AMDGPU_ABS64 => 8,
                R_AMDGPU_ABS32 => 4,
                // Other types occur only in the locations of variables.
                _ => continue,
            };
            let base = match relocation.r_sym(LE, false) as usize {
                0 => 0,
                index => {
                    let symbol = symbols.symbol(SymbolIndex(index))?;
                    let section = symbols.symbol_section(LE, symbol, SymbolIndex(index))?;
                    object.layout.symbol_address(section, symbol.st_value(LE))
                }
            };
            let value = base.wrapping_add_signed(relocation.r_addend(LE));
            let offset = relocation.r_offset(LE);
            let field = checked_range(offset, size as u64, bytes.len())
                .ok_or_else(|| format!("offset {offset} is outside the section"))?;
            bytes[field].copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
    Ok(())
}
