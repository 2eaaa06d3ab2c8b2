//! `code.json`: the instructions of a `ui_output` folder, with their totals.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use wavesight_isa::MAX_INSTRUCTION_BYTES;
use wavesight_sqtt::{Class, CodeObjectId, Generation, Line, Pc};

use super::extras::ExportedFacts;
use super::json;
use super::v2::{self, V2Row};
use crate::ui_format::{CodeFile, CodeRow, Columns, LARGEST, MarkerRow};
use crate::{Error, Function};

/// What AMD's tools add up for one instruction, over all the waves of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Trace entries. A gfx9 barrier has two for each execution.
    pub hits: u64,
    /// Cycles from the first attempt to the end, the stall included.
    pub latency: u64,
    /// Cycles from the first attempt to the issue.
    pub stall: u64,
    /// Cycles between the end of the wave's earlier instructions and the first attempt.
    pub idle: u64,
}

pub(crate) struct ListingRow {
    pub text: String,
    pub source: String,
    pub totals: Totals,
}

#[derive(Default)]
pub(crate) struct Listing {
    pub path: PathBuf,
    /// Whether it is the early form, whose totals lack stall and idle.
    pub early: bool,
    /// Whether `rocprof` v2 wrote it, so that its addresses are made up and no stall is known.
    pub is_v2: bool,
    /// The first `s_endpgm`, if `rocprof` v2 wrote the listing.
    pub(super) default_end: Option<Pc>,
    pub rows: BTreeMap<Pc, ListingRow>,
    /// The marker tables, in the form of the `.sqtt_funcmap` sections that they were read from.
    pub marker_tables: BTreeMap<CodeObjectId, String>,
    pub known: ExportedFacts,
    by_number: FxHashMap<u64, Pc>,
    functions: BTreeMap<Pc, Function>,
    labels: HashMap<String, u64>,
    with_sources: BTreeSet<CodeObjectId>,
}

/// The marker tables of `file`, in the form of the sections that they were read from.
fn marker_tables(file: &CodeFile) -> BTreeMap<CodeObjectId, String> {
    let mut tables = BTreeMap::<_, String>::new();
    let mut add = |object: &u64, row: String| {
        tables.entry(CodeObjectId(*object)).or_default().extend([&row, "\n"]);
    };
    for Columns(marker) in file.sqtt_funcmap.iter().flatten() {
        let MarkerRow { code_object, id, kind, name, source, .. } = marker;
        let id = if kind == "K" { String::new() } else { format!("{id}:") };
        add(code_object, format!("{kind}:{id}{name}@{}", source.as_deref().unwrap_or_default()));
    }
    for (object, bits, shift) in file.sqtt_funcmap_layout.iter().flatten() {
        add(object, format!("M:shader_clock_bits={bits};shader_clock_shift={shift}"));
    }
    for (object, id, count) in file.sqtt_funcmap_payloads.iter().flatten() {
        add(object, format!("R:{id}:extra_payload_count={count}"));
    }
    tables
}

impl Listing {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = json::read::<CodeFile>(path)?;
        let marker_tables = marker_tables(&file);
        let rows = Vec::from_iter(file.code.into_iter().flatten().map(|Columns(row)| row));
        let is_v2 = v2::is_listing(&rows);
        let mut listing = Self { marker_tables, path: path.into(), is_v2, ..Self::default() };
        let origins = file.wavesight.origins.iter();
        let starts = BTreeSet::from_iter(
            origins.map(|it| Pc::new(CodeObjectId(it.code_object), it.address)),
        );
        if listing.is_v2 {
            v2::items(rows).for_each(|item| listing.add_v2(item));
            listing.default_end = v2::default_end(&listing);
        } else {
            rows.into_iter().for_each(|row| listing.add(row, |pc| starts.contains(&pc)));
        }
        let counts = listing.rows.values().flat_map(|ListingRow { totals, .. }| {
            [totals.hits, totals.latency, totals.stall, totals.idle]
        });
        if counts.fold(0, u64::saturating_add) > LARGEST {
            return Err(Error::damaged(path, "its totals add up to more than 2^60"));
        }
        listing.measure_functions();
        listing.known = ExportedFacts::new(file.wavesight, |number| listing.pc_of_line(number));
        Ok(listing)
    }

    fn add(&mut self, row: CodeRow, is_function: impl Fn(Pc) -> bool) {
        let pc = Pc::new(CodeObjectId(row.code_object), row.address);
        let name = row.text.trim_start_matches("; ").trim_end_matches(':');
        // A kernel may be called `label_pixels` too.
        if name.starts_with("label") && !is_function(pc) {
            self.labels.insert(name.into(), row.address);
        } else if row.text.starts_with(';') {
            self.add_function(name.into(), pc);
        } else {
            let source = row.source.unwrap_or_default();
            if !source.is_empty() {
                self.with_sources.insert(pc.code_object);
            }
            self.early |= row.stall.is_none();
            let CodeRow { hits, latency, idle, .. } = row;
            let totals = Totals { hits, latency, stall: row.stall.unwrap_or(0), idle };
            self.by_number.extend(row.number.map(|number| (number, pc)));
            self.rows.insert(pc, ListingRow { text: row.text, source, totals });
        }
    }

    fn add_v2(&mut self, item: V2Row) {
        match item {
            V2Row::Function(symbol, address) => self.add_function(symbol, Pc::raw(address)),
            V2Row::Label(name, address) => drop(self.labels.insert(name, address)),
            V2Row::Instruction(row) => self.add(row, |_| false),
        }
    }

    fn add_function(&mut self, symbol: String, start: Pc) {
        self.functions.insert(start, Function { symbol, start, size: 0 });
    }

    /// A function reaches as far as its rows follow one another.
    fn measure_functions(&mut self) {
        let mut functions = std::mem::take(&mut self.functions);
        let starts: BTreeSet<Pc> = functions.keys().copied().collect();
        for function in functions.values_mut() {
            let mut pc = function.start;
            while self.rows.contains_key(&pc) && (function.size == 0 || !starts.contains(&pc)) {
                function.size += u64::from(self.size(pc));
                pc.address = function.start.address.wrapping_add(function.size);
            }
        }
        self.functions = functions;
    }

    /// The listing gives no sizes, but the next row does. A last instruction needs none.
    fn size(&self, pc: Pc) -> u32 {
        let next = self.rows.range(pc..).nth(1).map(|(next, _)| next);
        next.filter(|next| next.code_object == pc.code_object)
            .map(|next| next.address - pc.address)
            .filter(|&gap| gap <= MAX_INSTRUCTION_BYTES as u64)
            .map_or(4, |gap| gap as u32)
    }

    pub fn covers(&self, pc: Pc) -> bool {
        self.rows.contains_key(&pc)
            || self.function(pc).is_some()
            || self.known.kernel(pc).is_some()
    }

    pub fn row(&self, pc: Pc) -> Option<&ListingRow> {
        self.rows.get(&pc)
    }

    pub fn line(&self, pc: Pc, generation: Generation) -> Option<Line> {
        let text = &self.row(pc)?.text;
        let mut line = Line::from_text(text, self.size(pc), generation);
        // A distance in bytes means nothing among made-up addresses.
        if line.class == Class::Branch && (line.displacement.is_none() || self.is_v2) {
            let target = text.split_whitespace().nth(1).and_then(|label| self.labels.get(label));
            line.displacement = target.map(|target| target.wrapping_sub(pc.address) as i32);
        }
        Some(line)
    }

    pub fn function(&self, pc: Pc) -> Option<&Function> {
        let (start, function) = self.functions.range(..=pc).next_back()?;
        (start.code_object == pc.code_object && pc.address - start.address < function.size)
            .then_some(function)
    }

    pub fn function_named(&self, symbol: &str) -> Option<&Function> {
        // AMD's Python tool puts an underscore before a name that has none.
        let named =
            |one: &&Function| one.symbol == symbol || one.symbol.strip_prefix('_') == Some(symbol);
        self.functions.values().find(named)
    }

    pub fn pc_of_line(&self, number: u64) -> Option<Pc> {
        self.by_number.get(&number).copied()
    }

    pub fn has_sources(&self, id: CodeObjectId) -> bool {
        self.with_sources.contains(&id)
    }
}
