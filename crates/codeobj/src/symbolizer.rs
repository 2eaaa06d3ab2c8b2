//! Addresses to functions and source lines.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt::{self, Write};
use std::sync::Arc;

use crate::dwarf::{self, DebugSections, LineTable, Reader, Variable, gimli};
use crate::{Checksum, CodeObject, Frame, Location, Symbol, demangle, symbols};

const DWARF: &str = "DWARF";

/// Looks up addresses in one [`CodeObject`], reading only the compilation units that they are in.
///
/// Missing DWARF gives answers without locations. So does damaged DWARF, which also leaves a
/// message in [`CodeObject::warnings`].
pub struct Symbolizer<'a> {
    object: &'a CodeObject,
    dwarf: gimli::Dwarf<Reader<'a>>,
    context: Option<addr2line::Context<Reader<'a>>>,
    /// Every unit; read only to find a variable, or to find out why a look-up failed.
    units: OnceCell<Vec<gimli::Unit<Reader<'a>>>>,
    variables: OnceCell<Vec<Variable>>,
    /// By the unit's offset in `.debug_info`.
    line_tables: RefCell<HashMap<usize, Arc<LineTable>>>,
    /// Demangling a template's name costs far more than the look-up.
    demangled: RefCell<HashMap<&'a [u8], String>>,
}

/// A function that an address is in, and where it was inlined.
struct InlineScope<'a> {
    name: Option<&'a [u8]>,
    call: Option<Location>,
}

impl<'a> Symbolizer<'a> {
    pub(crate) fn new(object: &'a CodeObject, sections: &'a DebugSections) -> Self {
        let context = addr2line::Context::from_dwarf(sections.dwarf());
        Self {
            object,
            dwarf: sections.dwarf(),
            context: object.warnings.check(DWARF, context),
            units: OnceCell::new(),
            variables: OnceCell::new(),
            line_tables: RefCell::default(),
            demangled: RefCell::default(),
        }
    }

    /// The inline stack of an instruction, innermost first. There is always at least one frame.
    ///
    /// The answer is that of `llvm-symbolizer --skip-line-zero`.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let mut scopes = self.scopes(address);
        if scopes.is_empty() {
            scopes.push(InlineScope { name: None, call: None });
        }
        if let (Some(function), Some(outer)) = (self.object.function_at(address), scopes.last_mut())
        {
            outer.name = Some(function.name.as_bytes());
        }
        let (mut location, mut approximate) = self.nearest_line(address).unwrap_or_default();
        let frames = scopes.into_iter().map(|scope| Frame {
            function: scope.name.map(|name| self.demangle(name)),
            location: std::mem::replace(&mut location, scope.call),
            approximate: std::mem::take(&mut approximate),
        });
        frames.collect()
    }

    /// The lines that comgr's symbolizer and `llvm-symbolizer --pretty-print` write for an
    /// instruction, without their ends. The last is empty.
    pub fn describe_code(&self, address: u64) -> Vec<String> {
        let frames = self.frames(address).into_iter().enumerate();
        let prefix = |depth| if depth == 0 { "" } else { " (inlined by) " };
        let lines = frames.map(|(depth, frame)| format!("{}{frame}", prefix(depth)));
        lines.chain([String::new()]).collect()
    }

    /// The same for a variable: its name, its address and size, and its declaration.
    pub fn describe_data(&self, address: u64) -> Vec<String> {
        let symbol = self.data_symbol(address);
        let declaration = symbol.and_then(|symbol| self.declaration(symbol));
        vec![
            symbol.map_or("??".into(), |symbol| symbol.demangled().into()),
            symbol.map_or("0 0".into(), |symbol| format!("{} {}", symbol.address, symbol.size)),
            declaration.map_or("??:?".into(), |place| format!("{}:{}", place.file, place.line)),
            String::new(),
        ]
    }

    /// The text of the Source column in AMD's CSV and JSON files: the instruction's line, then
    /// each call that it was inlined through, as in `k.hip:6 -> k.hip:17`. Line 0 is written `?`.
    /// It is empty if the address has no entry in a line table.
    pub fn source_column(&self, address: u64) -> String {
        let Some(table) = self.line_table(address) else { return String::new() };
        let Some(row) = table.row_at(address) else { return String::new() };
        let mut text = match table.location(row) {
            Some(Location { file, line: 0, .. }) => format!("{file}:?"),
            Some(Location { file, line, .. }) => format!("{file}:{line}"),
            None => return String::new(),
        };
        let calls = self.scopes(row.address).into_iter().filter_map(|scope| scope.call);
        for call in calls.filter(|call| call.line != 0) {
            let _ = write!(text, " -> {}:{}", call.file, call.line);
        }
        text
    }

    /// The MD5 that `file`, which a frame of `address` names, had when that code was compiled.
    /// Line tables have it from DWARF 5 on, and only if the compiler chose to write it.
    pub fn checksum(&self, address: u64, file: &str) -> Option<Checksum> {
        self.line_table(address)?.checksum(file)
    }

    /// The variable, or failing that the function, that contains an address.
    pub fn data_symbol(&self, address: u64) -> Option<&'a Symbol> {
        let variable = symbols::containing(&self.object.symbols().variables, address);
        variable.or_else(|| self.object.function_at(address))
    }

    /// Where a variable from [`data_symbol`](Self::data_symbol) is declared. As in LLVM, this is
    /// known for `__constant__` variables but not for `__device__` ones.
    pub fn declaration(&self, symbol: &Symbol) -> Option<Location> {
        let variables = self.variables.get_or_init(|| {
            let found = self.units().map(dwarf::variables);
            found.filter_map(|found| self.object.warnings.check(DWARF, found)).flatten().collect()
        });
        // The name tells apart the sections of a relocatable object, whose addresses collide.
        let is_it = |it: &&Variable| it.address == symbol.address && symbol.name.contains(&it.name);
        variables.iter().find(is_it).map(|variable| variable.declaration.clone())
    }

    /// The instruction's location, and whether it had to be borrowed from an earlier one.
    fn nearest_line(&self, address: u64) -> Option<(Option<Location>, bool)> {
        let table = self.line_table(address)?;
        let row = table.row_at(address)?;
        let nearest = table.nearest_with_line(row).unwrap_or(row);
        Some((table.location(nearest), nearest.line != row.line))
    }

    /// addr2line adds 1 to an address, which overflows for the last. No code can be there.
    fn context_for(&self, address: u64) -> Option<&addr2line::Context<Reader<'a>>> {
        self.context.as_ref().filter(|_| address < u64::MAX)
    }

    fn line_table(&self, address: u64) -> Option<Arc<LineTable>> {
        let found = self.context_for(address).map(|context| context.find_dwarf_and_unit(address));
        if let Some(unit) = found.and_then(addr2line::LookupResult::skip_all_loads) {
            return Some(self.line_table_of(unit));
        }
        // addr2line passes over damaged units in silence. Reading them all names the damage, and
        // a line table is often sound although the functions beside it are not.
        let units = self.units();
        let damaged = self.context.is_none() || self.read_scopes(address).is_err();
        let mut tables = damaged.then_some(units)?.map(|unit| self.line_table_of(unit));
        tables.find(|table| table.row_at(address).is_some())
    }

    fn units(&self) -> impl Iterator<Item = gimli::UnitRef<'_, Reader<'a>>> {
        let units = self.units.get_or_init(|| {
            let (mut headers, warnings) = (self.dwarf.units(), &self.object.warnings);
            let headers = std::iter::from_fn(|| warnings.check(DWARF, headers.next())?);
            headers.filter_map(|header| warnings.check(DWARF, self.dwarf.unit(header))).collect()
        });
        units.iter().map(|unit| unit.unit_ref(&self.dwarf))
    }

    fn line_table_of(&self, unit: gimli::UnitRef<'_, Reader<'a>>) -> Arc<LineTable> {
        let mut tables = self.line_tables.borrow_mut();
        let table = tables.entry(unit.header.offset().0).or_insert_with(|| {
            let mut table = LineTable::default();
            self.object.warnings.check("DWARF line table", table.read(unit));
            Arc::new(table)
        });
        Arc::clone(table)
    }

    /// The functions that `address` is in, the innermost first.
    fn scopes(&self, address: u64) -> Vec<InlineScope<'a>> {
        self.object.warnings.check(DWARF, self.read_scopes(address)).unwrap_or_default()
    }

    fn read_scopes(&self, address: u64) -> gimli::Result<Vec<InlineScope<'a>>> {
        let mut scopes: Vec<InlineScope<'a>> = Vec::new();
        let Some(context) = self.context_for(address) else { return Ok(scopes) };
        let mut frames = context.find_frames(address).skip_all_loads()?;
        while let Some(frame) = frames.next()? {
            // A frame's location is where the one before it was called.
            if let (Some(callee), Some(location)) = (scopes.last_mut(), frame.location) {
                callee.call = location.file.map(|file| Location {
                    file: file.to_owned(),
                    line: location.line.unwrap_or(0),
                    column: location.column.unwrap_or(0),
                });
            }
            scopes.push(InlineScope {
                name: frame.function.map(|name| name.name.slice()),
                call: None,
            });
        }
        Ok(scopes)
    }

    fn demangle(&self, name: &'a [u8]) -> String {
        let mut known = self.demangled.borrow_mut();
        let text = || demangle(&String::from_utf8_lossy(name)).into_owned();
        known.entry(name).or_insert_with(text).clone()
    }
}

impl fmt::Debug for Symbolizer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Symbolizer").field("object", self.object).finish_non_exhaustive()
    }
}
