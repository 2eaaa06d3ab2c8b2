//! DWARF: loading its sections, the line tables and the variables.

mod lines;
mod sections;
mod variables;

pub(crate) use addr2line::gimli;
pub(crate) use lines::LineTable;
pub(crate) use sections::DebugSections;
pub(crate) use variables::{Variable, variables};

pub(crate) type Reader<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;
