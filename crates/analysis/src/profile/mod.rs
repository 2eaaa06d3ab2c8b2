//! Where the cycles of a dispatch go, by instruction, loop, wait and barrier.
//!
//! | Module | Job |
//! |---|---|
//! | `summer` | Sums the cycles of each instruction in each state |
//! | `links` | Charges each wait to the instruction that it waited for |
//! | `profiler` | Adds what depends on several waves at once: the idle ledger and the barriers |
//! | `finish` | Turns the profiler's sums into results |

mod finish;
mod links;
mod profiler;
mod summer;

use std::cmp::Reverse;
use std::sync::Arc;

use wavesight_isa::{Operation, Semantics};
use wavesight_model::{Dispatch, InstructionRef, LoopId, Phase, Row, RowId, WaveState, Workgroup};

pub(crate) use self::finish::is_scalar_work;
pub use self::profiler::Profiler;
pub use self::summer::{CostSummer, SummedWave};
use crate::{BackPressure, Barrier, Ledger, Loop, Phases, Pipe, Split, WaitLink};

/// Where the measured waves of a dispatch spend their cycles, within a scope. Its lists are whole,
/// and have the costliest first.
///
/// A [`CostSummer`] fills in the fields up to `waits`, and a [`Profiler`] all of them.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The waves behind these figures.
    pub measured_waves: u64,
    /// The sum of their cycles.
    pub wave_cycles: u64,
    /// The parts of `wave_cycles`.
    pub split_cycles: Split,
    /// `wave_cycles` by where it lies relative to the outermost loops.
    pub phase_cycles: Phases,
    /// The executed instructions.
    pub rows: Vec<RowCost>,
    /// If `rows` are the totals of a `code.json`, the waves that they cover and those waves' cycles.
    pub recorded: Option<(u64, u64)>,
    /// The pairs of a wait and an instruction that it waited for.
    pub waits: Vec<WaitLink>,
    /// The loops.
    pub loops: Vec<Loop>,
    /// The matrix pipe, if the kernel uses it.
    pub matrix: Option<Pipe>,
    /// The vector ALU, in place of `matrix`.
    pub valu: Option<Pipe>,
    /// The barriers.
    pub barriers: Vec<Barrier>,
    /// How long vector-memory loads stalled at issue.
    pub back_pressure: BackPressure,
    /// The measured workgroups, whose spread says how noisy the figures are.
    pub workgroups: Vec<Workgroup>,
}

/// One instruction of the program, and what it cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RowCost {
    /// What executions call it.
    pub id: RowId,
    /// Which instruction it is.
    pub instruction: Arc<InstructionRef>,
    /// What it does.
    pub semantics: Semantics,
    /// The loops that hold it, outermost first.
    pub loops: Vec<LoopId>,
    /// The header of the innermost of them.
    pub loop_header: Option<u64>,
    /// Where it lies relative to the outermost loops.
    pub phase: Phase,
    /// The state that has most of its cycles, unless no wave file shows it.
    pub state: Option<WaveState>,
    /// The execution unit that it went to, if it ever did.
    pub unit: Option<WaveState>,
    /// Its executions.
    pub hits: u64,
    /// The cycles that it owns.
    pub cycles: u64,
    /// The part of `cycles` before its issue.
    pub stall_cycles: u64,
    /// The cycles between the previous instruction and this one, which neither owns.
    pub idle_cycles: u64,
    /// `cycles` and `idle_cycles` by part.
    pub split: Split,
    /// Its share of each entry of the idle ledger, rounded to whole cycles.
    pub ledger: Ledger,
    /// The part of `ledger` in which it was scalar work or a no-op.
    pub scalar_ledger_cycles: u64,
    /// Its `cycles` and `idle_cycles` during which the pipe was busy.
    pub covered_cycles: u64,
}

impl RowCost {
    /// What it does with memory, if it reaches any.
    pub(crate) fn operation(&self) -> Option<Operation> {
        self.semantics.access.map(|access| access.operation)
    }

    /// Whether it only reads from some memory.
    pub(crate) fn is_load(&self) -> bool {
        self.operation() == Some(Operation::Load)
    }

    /// An instruction of `dispatch` that has cost nothing yet.
    fn new(row: &Row, dispatch: &Dispatch) -> Self {
        Self {
            id: row.id,
            instruction: Arc::clone(&row.instruction),
            semantics: row.semantics,
            loops: row.loops.clone(),
            loop_header: row
                .loops
                .last()
                .map(|&id| dispatch.program.loops()[id].header.place.address),
            phase: row.phase,
            state: None,
            unit: None,
            hits: 0,
            cycles: 0,
            stall_cycles: 0,
            idle_cycles: 0,
            split: Split::default(),
            ledger: Ledger::default(),
            scalar_ledger_cycles: 0,
            covered_cycles: 0,
        }
    }
}

impl Profile {
    /// The matrix pipe or, for a kernel that does not use it, the vector ALU.
    pub fn pipe(&self) -> Option<&Pipe> {
        self.matrix.as_ref().or(self.valu.as_ref())
    }

    /// The costliest loop, if that is the main loop.
    pub fn main_loop(&self) -> Option<&Loop> {
        self.loops.first().filter(|first| first.is_main)
    }

    /// The waves that `rows` cover, and the cycles of which theirs are a part.
    pub fn row_totals(&self) -> (u64, u64) {
        self.recorded.unwrap_or((self.measured_waves, self.wave_cycles))
    }

    /// Its rows and waits, with the exposed cycles of each row as its `cycles`. Those are a part of
    /// the cycles in which a SIMD held a wave.
    pub fn exposed(&self) -> Self {
        Self {
            measured_waves: self.measured_waves,
            wave_cycles: self.pipe().map_or(0, |pipe| pipe.resident_cycles),
            rows: self
                .rows
                .iter()
                .map(|row| RowCost { cycles: row.ledger.total(), ..row.clone() })
                .collect(),
            waits: self.waits.clone(),
            ..Self::default()
        }
    }

    /// Where a `ui_output` folder lacks wave files, its listing still has the totals of all waves.
    pub(crate) fn use_recorded_totals(&mut self, dispatch: &Dispatch) {
        let Some((totals, wave_cycles)) = &dispatch.recorded_totals else { return };
        let mut measured = std::mem::take(&mut self.rows);
        measured.sort_unstable_by_key(|row| row.id);
        self.rows = Vec::from_iter(totals.iter().filter_map(|&(id, totals)| {
            let row = match measured.binary_search_by_key(&id, |row| row.id) {
                Ok(index) => measured[index].clone(),
                Err(_) => RowCost::new(dispatch.program.row(id)?, dispatch),
            };
            Some(RowCost {
                hits: totals.hits,
                cycles: totals.latency,
                stall_cycles: totals.stall,
                idle_cycles: totals.idle,
                ..row
            })
        }));
        self.rows.sort_by_cached_key(|row| Reverse(row.cycles));
        self.recorded = Some((dispatch.counts.with_instructions(), *wave_cycles));
    }
}

#[cfg(test)]
mod tests;
