//! Numbers the instructions and the kernels, in the order in which the waves meet them.

use std::collections::{HashMap, HashSet};

use wavesight_capture::ui_format::name_of_entry;
use wavesight_capture::{Code, Context};
use wavesight_model::{Chunk, Consumer, Event, Needs, PcTable, WaveEnd, WaveStart};
use wavesight_sqtt::{Pc, Record};

use crate::stats_csv::Stats;

/// The line of an instruction that could not be placed. No instruction is listed there.
pub(super) const UNPLACED: u32 = 0;

pub(super) struct Listing {
    pub rows: Vec<CodeLine>,
    /// Each kernel id's entry point and name. Id 0 is for waves that began before the trace.
    pub kernels: Vec<(Pc, String)>,
    lines: HashMap<Pc, u32>,
    kernel_ids: HashMap<Pc, usize>,
}

pub(super) struct CodeLine {
    pub line: u32,
    pub pc: Pc,
    /// For the header of a function, its symbol.
    pub symbol: Option<String>,
}

impl Listing {
    pub fn new(seen: FirstSeen, stats: &Stats<'_>, code: &Code) -> Self {
        let (rows, kernels, lines, kernel_ids) = Default::default();
        let mut listing = Self { rows, kernels, lines, kernel_ids };
        let mut functions = HashSet::new();
        // The totals of a `ui_output` folder can have instructions that its wave files lack.
        for pc in seen.instructions.into_iter().chain(stats.executed().keys().copied()) {
            if listing.lines.contains_key(&pc) {
                continue;
            }
            if let Some(function) = code.function(pc).filter(|one| functions.insert(one.start)) {
                listing.push(function.start, Some(function.symbol.clone()));
                code.instructions(&function).for_each(|pc| listing.push_instruction(pc));
            }
            listing.push_instruction(pc);
        }
        for entry in [Pc::NULL].into_iter().chain(seen.started).chain(seen.launched) {
            listing.kernel_ids.entry(entry).or_insert_with(|| {
                let nameless = || name_of_entry(entry);
                let name = code.function(entry).map_or_else(nameless, |function| function.symbol);
                listing.kernels.push((entry, name));
                listing.kernels.len() - 1
            });
        }
        listing
    }

    fn push(&mut self, pc: Pc, symbol: Option<String>) -> u32 {
        let first = if symbol.is_some() { UNPLACED } else { UNPLACED + 1 };
        let line = self.rows.last().map_or(first, |last| last.line + 1);
        self.rows.push(CodeLine { line, pc, symbol });
        line
    }

    fn push_instruction(&mut self, pc: Pc) {
        if !self.lines.contains_key(&pc) {
            let line = self.push(pc, None);
            self.lines.insert(pc, line);
        }
    }

    pub fn line(&self, pc: Pc) -> u32 {
        self.lines.get(&pc).copied().unwrap_or(UNPLACED)
    }

    pub fn kernel_id(&self, entry: Pc) -> usize {
        self.kernel_ids.get(&entry).copied().unwrap_or(0)
    }

    /// Where its functions and kernels start.
    pub fn starts(&self) -> impl Iterator<Item = Pc> {
        let functions = self.rows.iter().filter(|row| row.symbol.is_some()).map(|row| row.pc);
        functions.chain(self.kernels.iter().skip(1).map(|(entry, _)| *entry))
    }
}

/// The PCs of a run, engine by engine. Each is there once for every engine that has it.
#[derive(Default)]
pub(super) struct FirstSeen {
    instructions: Vec<Pc>,
    started: Vec<Pc>,
    launched: Vec<Pc>,
    is_seen: PcTable<bool>,
    has_started: HashSet<Pc>,
    was_launched: HashSet<Pc>,
}

impl FirstSeen {
    fn see(&mut self, pcs: impl Iterator<Item = Pc>) {
        for pc in pcs.filter(|pc| !pc.is_null()) {
            if !std::mem::replace(self.is_seen.at(pc), true) {
                self.instructions.push(pc);
            }
        }
    }
}

impl Consumer for FirstSeen {
    /// What a long wave has seen. It counts at the wave's end, as that of a whole one does.
    type Wave = Option<Box<Self>>;

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<Self::Wave> {
        start.in_scope.then(|| start.is_long.then(Box::default))
    }

    fn chunk(&mut self, own: &mut Self::Wave, chunk: &Chunk<'_>) {
        own.as_deref_mut().unwrap_or(self).see(chunk.entries.iter().map(|one| one.pc));
    }

    fn end(&mut self, own: Self::Wave, _: &WaveEnd<'_>, _: &Context<'_>) {
        self.see(own.into_iter().flat_map(|own| own.instructions));
    }

    fn event(&mut self, event: &Event<'_>, _: &Context<'_>) {
        match event.selected_record() {
            Some(Record::Occupancy([one])) if self.has_started.insert(one.pc) => {
                self.started.push(one.pc)
            }
            Some(Record::Dispatch(launch)) if self.was_launched.insert(launch.entry) => {
                self.launched.push(launch.entry)
            }
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        self.instructions.extend(other.instructions);
        self.started.extend(other.started);
        self.launched.extend(other.launched);
    }
}
