//! DWARF: loading its sections, and the line tables.

mod lines;
mod sections;

pub(crate) use addr2line::gimli;
pub(crate) use lines::LineTable;
pub(crate) use sections::DebugSections;

pub(crate) type Reader<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;
