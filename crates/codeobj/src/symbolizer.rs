//! Addresses to functions and source lines.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::{self, Write};
use std::rc::Rc;

use crate::dwarf::{DebugSections, LineTable, Reader, gimli};
use crate::{CodeObject, Frame, Location, Symbol, demangle, symbols};

/// Looks up addresses in one [`CodeObject`], reading only the compilation units that they are in.
///
/// Missing DWARF gives answers without locations. So does damaged DWARF, which also leaves a
/// message in [`CodeObject::warnings`].
pub struct Symbolizer<'a> {
    object: &'a CodeObject,
    context: Option<addr2line::Context<Reader<'a>>>,
    /// By the unit's offset in `.debug_info`.
    line_tables: RefCell<HashMap<usize, Rc<LineTable>>>,
    /// Demangling a template's name costs far more than the look-up.
    demangled: RefCell<HashMap<&'a [u8], String>>,
}

/// A function that an address is in, and where it was inlined.
struct Scope<'a> {
    name: Option<&'a [u8]>,
    call: Option<Location>,
}

impl<'a> Symbolizer<'a> {
    pub(crate) fn new(object: &'a CodeObject, sections: &'a DebugSections) -> Self {
        let context = addr2line::Context::from_dwarf(sections.dwarf());
        Self {
            object,
            context: object.warnings.check("DWARF (.debug_info)", context),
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
            scopes.push(Scope { name: None, call: None });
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

    /// The variable, or failing that the function, that contains an address.
    pub fn data_symbol(&self, address: u64) -> Option<&'a Symbol> {
        let variable = symbols::containing(&self.object.symbols().variables, address);
        variable.or_else(|| self.object.function_at(address))
    }

    /// The instruction's location, and whether it had to be borrowed from an earlier one.
    fn nearest_line(&self, address: u64) -> Option<(Option<Location>, bool)> {
        let table = self.line_table(address)?;
        let row = table.row_at(address)?;
        let nearest = table.nearest_with_line(row).unwrap_or(row);
        Some((table.location(nearest), nearest.line != row.line))
    }

    fn line_table(&self, address: u64) -> Option<Rc<LineTable>> {
        let unit = self.context.as_ref()?.find_dwarf_and_unit(address).skip_all_loads()?;
        let mut tables = self.line_tables.borrow_mut();
        let table = tables.entry(unit.header.offset().0).or_insert_with(|| {
            let mut table = LineTable::default();
            self.object.warnings.check("DWARF (.debug_line)", table.read(unit));
            Rc::new(table)
        });
        Some(Rc::clone(table))
    }

    /// Innermost first.
    fn scopes(&self, address: u64) -> Vec<Scope<'a>> {
        self.object.warnings.check("DWARF", self.read_scopes(address)).unwrap_or_default()
    }

    fn read_scopes(&self, address: u64) -> gimli::Result<Vec<Scope<'a>>> {
        let mut scopes: Vec<Scope<'a>> = Vec::new();
        let Some(context) = &self.context else { return Ok(scopes) };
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
            scopes.push(Scope { name: frame.function.map(|name| name.name.slice()), call: None });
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
