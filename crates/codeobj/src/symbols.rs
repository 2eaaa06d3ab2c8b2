//! The symbol tables, sorted into functions, labels and variables.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use object::read::elf::{SectionHeader, Sym};
use object::{SectionIndex, elf};

use crate::layout::LE;
use crate::{CodeObject, demangle};

/// What a kernel's name is followed by in the name of its descriptor.
pub(crate) const DESCRIPTOR_SUFFIX: &str = ".kd";

/// A named range of addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// The name as the linker sees it, mangled if it is C++.
    pub name: String,
    /// The address of the first byte.
    pub address: u64,
    /// The length in bytes.
    pub size: u64,
}

impl Symbol {
    /// The name as the programmer wrote it.
    pub fn demangled(&self) -> Cow<'_, str> {
        demangle(&self.name)
    }
}

/// The last of `symbols`, which are sorted, to start at or before an address, if it reaches it.
pub(crate) fn containing(symbols: &[Symbol], address: u64) -> Option<&Symbol> {
    let after = symbols.partition_point(|symbol| symbol.address <= address);
    symbols[..after].last().filter(|symbol| address - symbol.address < symbol.size.max(1))
}

/// Each list is sorted by address and has one symbol for an address.
pub(crate) struct Symbols {
    pub functions: Vec<Symbol>,
    pub labels: Vec<Symbol>,
    pub variables: Vec<Symbol>,
    /// Each kernel descriptor and its section, in no order.
    pub descriptors: Vec<(Symbol, SectionIndex)>,
}

struct SymbolEntry {
    symbol: Symbol,
    kind: elf::SymbolType,
    section: SectionIndex,
}

impl Symbols {
    pub fn read(object: &CodeObject) -> Self {
        let mut entries = read_table(object, elf::SHT_SYMTAB, "symbol table");
        entries.extend(read_table(object, elf::SHT_DYNSYM, "dynamic symbol table"));
        let (code, mut data): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .partition(|entry| object.layout.code_section(entry.section).is_some());
        data.retain(|entry| entry.kind != elf::STT_FUNC);

        let mut kernels = HashSet::new();
        let mut descriptors = Vec::new();
        for SymbolEntry { symbol, kind, section } in data.iter().chain(&code) {
            if let Some(kernel) = symbol.name.strip_suffix(DESCRIPTOR_SUFFIX)
                && *kind == elf::STT_OBJECT
                && kernels.insert(kernel.to_owned())
            {
                descriptors.push((symbol.clone(), *section));
            }
        }

        // Assembly often forgets `.type name,@function`; a descriptor settles it.
        let (functions, labels): (Vec<_>, Vec<_>) = code
            .into_iter()
            .partition(|entry| entry.kind == elf::STT_FUNC || kernels.contains(&entry.symbol.name));
        let mut functions = by_address(functions);
        fit_to_sections(object, &mut functions);
        // In a relocatable object the sections' addresses collide. The larger variable then wins,
        // and of two equals the one that is not a descriptor.
        data.sort_by_key(|it| (it.symbol.size, !it.symbol.name.ends_with(DESCRIPTOR_SUFFIX)));
        Self { functions, labels: by_address(labels), variables: by_address(data), descriptors }
    }
}

/// The named symbols of loaded sections in the first table of a type.
fn read_table(object: &CodeObject, table_type: elf::SectionType, part: &str) -> Vec<SymbolEntry> {
    let sections = object.sections();
    let table = sections.symbols(LE, object.bytes(), table_type);
    let Some(table) = object.warnings.check_elf(part, table) else { return Vec::new() };
    let entries = table.enumerate().filter_map(|(index, symbol)| {
        let kind = symbol.st_type();
        if ![elf::STT_FUNC, elf::STT_OBJECT, elf::STT_NOTYPE].contains(&kind) {
            return None;
        }
        let section =
            object.warnings.check_elf(part, table.symbol_section(LE, symbol, index))??;
        let flags = object.warnings.check_elf(part, sections.section(section))?.sh_flags(LE);
        let name = object.warnings.check_elf(part, table.symbol_name(LE, symbol))?;
        let loaded = flags.contains(elf::SHF_ALLOC) || flags.contains(elf::SHF_EXECINSTR);
        (loaded && !name.is_empty()).then(|| {
            let symbol = Symbol {
                name: String::from_utf8_lossy(name).into_owned(),
                address: object.layout.symbol_address(Some(section), symbol.st_value(LE)),
                size: symbol.st_size(LE),
            };
            SymbolEntry { symbol, kind, section }
        })
    });
    entries.collect()
}

/// Sorts, and keeps the last entry for each address.
fn by_address(entries: Vec<SymbolEntry>) -> Vec<Symbol> {
    let mut symbols = BTreeMap::new();
    symbols.extend(entries.into_iter().map(|entry| (entry.symbol.address, entry.symbol)));
    symbols.into_values().collect()
}

/// Keeps each function within its section, and gives a size to those that have none.
fn fit_to_sections(object: &CodeObject, functions: &mut Vec<Symbol>) {
    functions.retain(|function| object.code_at(function.address).is_some());
    let mut next = u64::MAX;
    for function in functions.iter_mut().rev() {
        let room = object.code_at(function.address).map_or(0, <[u8]>::len) as u64;
        let size = if function.size == 0 { next - function.address } else { function.size };
        function.size = size.min(room);
        next = function.address;
    }
}
