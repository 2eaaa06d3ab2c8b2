//! One dispatch with every instruction, and its costs by row of the listing.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use wavesight_capture::{Context, DispatchKey, Run, Selection, SourceFrame};
use wavesight_sqtt::{Category, Pc, Wave};

use super::Kind;
use crate::annotate::excerpt::{Excerpt, Sums, Waited};
use crate::annotate::{Call, Row, calls, listing};
use crate::diff::{self, Change};
use crate::source::{self, Executed};
use crate::{Attributed, DispatchReport, Status};

/// A dispatch whose lists are whole.
pub struct Detail<'a> {
    /// Its figures.
    pub report: DispatchReport,
    /// Its listing, as `annotate` has it. A row is an index into this.
    pub rows: Vec<Row>,
    /// The run that holds it.
    pub run: &'a Run,
    /// What was selected of that run.
    pub selection: Selection,
}

/// The costs of a dispatch, or of a part of it.
pub struct RowCosts {
    /// The waves behind them.
    pub waves: u64,
    /// What a share is a fraction of.
    pub cycles: u64,
    /// By row.
    pub sums: Vec<Sums>,
    /// By wait, and then costliest first.
    pub links: Vec<PairCost>,
}

/// A [`Link`](crate::annotate::Link) between two rows.
#[derive(serde::Serialize)]
pub struct PairCost {
    pub wait_row: usize,
    pub load_row: usize,
    pub cycles: u64,
    pub hits: u64,
    pub waited_hits: u64,
    pub median_distance_cycles: f64,
    pub from_earlier_iteration: bool,
}

impl<'a> Detail<'a> {
    pub(super) fn new(report: DispatchReport, run: &'a Run, selection: Selection) -> Self {
        let rows = listing::rows(&report, &Excerpt::whole(&report), run.code());
        Self { report, rows, run, selection }
    }

    /// Which of its run's dispatches it is.
    pub fn key(&self) -> DispatchKey {
        self.report.key
    }

    /// The row of the instruction at `pc`.
    pub fn row_of(&self, pc: Pc) -> Option<usize> {
        self.rows.binary_search_by_key(&pc, |row| row.spot.pc).ok()
    }

    /// Whether `wave` belongs to it.
    pub fn holds(&self, wave: &Wave, context: &Context<'_>) -> bool {
        self.selection.key_of(wave, context.code) == Some(self.report.key)
    }

    /// Whether its figures cover the waves that have this status.
    pub fn measures(&self, status: Status) -> bool {
        self.report.waves_by_status.measures(status)
    }

    /// For each row that ran, what it mostly was.
    pub fn kinds(&self) -> Vec<Option<Kind>> {
        let mut kinds = vec![None; self.rows.len()];
        for cost in &self.report.costs.hotspots {
            // No wave file shows an unfinished one.
            let kind = (cost.category != Category::Unfinished).then_some(cost.kind);
            self.row_of(cost.spot.pc).into_iter().for_each(|row| kinds[row] = kind);
        }
        kinds
    }

    /// The costs of all of it.
    pub fn costs(&self) -> RowCosts {
        let Excerpt { waves, cycles, sums, waits } = Excerpt::whole(&self.report);
        let sums = self.rows.iter().map(|row| sums.get(&row.spot.pc).copied().unwrap_or_default());
        let waits = waits.into_iter().filter_map(|((wait, load), waited)| {
            Some(((self.row_of(wait)?, self.row_of(load)?), waited))
        });
        RowCosts { waves, cycles, sums: sums.collect(), links: self.links(waits) }
    }

    /// The same with each instruction's `ledger_cycles` as its cycles, out of the resident ones.
    pub fn exposed_costs(&self) -> RowCosts {
        let (mut exposed, all) = (self.costs(), &self.report.costs);
        for cost in &all.hotspots {
            if let Some(row) = self.row_of(cost.spot.pc) {
                exposed.sums[row].cycles = cost.ledger_cycles;
            }
        }
        let cycles = all.pipe().map_or(0, |pipe| pipe.resident_cycles);
        RowCosts { waves: all.measured_waves, cycles, ..exposed }
    }

    pub(super) fn links(
        &self,
        waits: impl Iterator<Item = ((usize, usize), Waited)>,
    ) -> Vec<PairCost> {
        let carried = self.report.costs.waits.iter().filter(|link| link.from_earlier_iteration);
        let carried = BTreeSet::from_iter(carried.map(|link| (link.wait.pc, link.load.pc)));
        let pc = |row: usize| self.rows[row].spot.pc;
        let mut links = Vec::from_iter(waits.map(|((wait_row, load_row), waited)| PairCost {
            wait_row,
            load_row,
            cycles: waited.cycles,
            hits: waited.hits,
            waited_hits: waited.waited_hits,
            median_distance_cycles: waited.median_distance,
            from_earlier_iteration: carried.contains(&(pc(wait_row), pc(load_row))),
        }));
        links.sort_by_key(|link| (link.wait_row, Reverse((link.cycles, link.hits)), link.load_row));
        links
    }

    /// The rows that ran within `costs`.
    fn executed(&self, costs: &RowCosts) -> (Vec<usize>, Vec<Executed<'_>>) {
        let all = self.rows.iter().zip(&costs.sums).enumerate();
        let ran = all.filter(|(_, (_, sums))| sums.hits > 0 || sums.cycles > 0);
        ran.map(|(index, (row, &Sums { hits, cycles, .. }))| {
            (index, Executed { pc: row.spot.pc, hits, cycles, frames: &row.spot.source })
        })
        .unzip()
    }

    /// `costs` by source line, each with one of its frames.
    pub fn lines(&self, costs: &RowCosts) -> Vec<(SourceFrame, Attributed)> {
        let (_, executed) = self.executed(costs);
        let lines = source::attribute(&executed, |frame| Some((&frame.file, frame.line)));
        lines.into_iter().map(|(frame, cost)| (frame.clone(), cost)).collect()
    }

    /// `costs` as the tree of inlined functions, each with its own rows.
    pub fn calls(&self, costs: &RowCosts) -> Vec<(Call, Vec<usize>)> {
        let (rows, executed) = self.executed(costs);
        let mut calls = calls::tree(&executed);
        calls.iter_mut().flat_map(|(_, own)| own).for_each(|index| *index = rows[*index]);
        calls
    }

    /// The executed rows here and in `after`, paired as `diff` does, with their cycles per wave.
    pub fn align(&self, after: &Detail<'_>) -> Vec<([Option<usize>; 2], Change)> {
        let pairs = diff::align(&self.report, &after.report).into_iter().map(|pair| {
            let old = pair.before.and_then(|spot| self.row_of(spot.pc));
            ([old, pair.after.and_then(|spot| after.row_of(spot.pc))], pair.cycles_per_wave)
        });
        pairs.collect()
    }
}
