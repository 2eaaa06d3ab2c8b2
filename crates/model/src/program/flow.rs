//! Follows waves through the program, and times every edge that may turn out to close a loop.
//!
//! Which edges close loops is known only when all waves have been seen. But a header dominates
//! its loop, so every wave first executes it no later than the instruction that leads back to it.
//! Timing all edges of that kind gives exact periods in one pass.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Context;
use wavesight_isa::Control;
use wavesight_sqtt::{Cycle, Pc};

use super::paths::{PathClass, Paths};
use crate::{
    Behaviour, Chunk, Consumer, Execution, Histogram, InParts, RowId, WaveEnd, WaveStart,
    cycles_between,
};

/// From one instruction to another. A wave starts, and a call enters, from [`START`].
pub(super) type Edge = (RowId, RowId);
const START: RowId = RowId::UNPLACED;

/// One iteration of a loop in one wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Iteration {
    /// The wave's shader engine.
    pub engine: u32,
    /// The attempt of the header that begins the iteration, on that engine's clock.
    pub begin_cycle: Cycle,
    /// The next attempt of the header.
    pub end_cycle: Cycle,
    /// The wave's compute unit.
    pub cu: u8,
    /// Its SIMD.
    pub simd: u8,
    /// Its slot.
    pub slot: u8,
}

/// The executed control flow. A call is one step of its caller, and the callee has its own start.
#[derive(Default)]
pub struct Flow {
    pub(super) edges: FxHashSet<Edge>,
    /// From each call to its callees.
    pub(super) calls: FxHashSet<Edge>,
    /// The cycles from each call to its return.
    pub(super) called_cycles: FxHashMap<RowId, u64>,
    /// For each edge, the cycles since the previous attempt of its target.
    pub(super) periods: FxHashMap<Edge, Histogram<Iteration>>,
    pub(super) waves: Vec<FollowedWave>,
    pub(super) paths: Paths,
    /// The sums for each row.
    totals: Vec<RowTotals>,
    /// The tables that no wave is using.
    tables: Vec<Table>,
}

/// What all waves did at one row.
#[derive(Clone, Copy, Default)]
pub(super) struct RowTotals {
    /// The waves that executed it within the scope.
    pub waves: u64,
    /// The fewest and the most executions in one of them.
    pub hits: Option<(u64, u64)>,
    /// The cycles that it owns, and the idle ones before it.
    cycles: u64,
}

/// What one wave has done at each row.
#[derive(Default)]
struct Table {
    visits: Vec<Visit>,
    /// The rows that it has executed, in the order of their first executions.
    path: Vec<RowId>,
    /// The sum of their addresses.
    address_sum: u128,
}

#[derive(Clone, Copy)]
struct Visit {
    attempt: Cycle,
    cycles: u64,
    hits: u32,
    /// Its place in [`Table::path`], counted from 1, or 0 if it is not there.
    order: u32,
    /// The row from which it was last reached, in any wave. That edge is known.
    predecessor: RowId,
    /// Whether it is a call or an indirect jump.
    jumps: bool,
}

impl Visit {
    const NONE: Self = Self {
        attempt: 0,
        cycles: 0,
        hits: 0,
        order: 0,
        predecessor: RowId(u32::MAX),
        jumps: false,
    };
}

impl RowTotals {
    fn add(&mut self, other: Self) {
        let both = self.hits.into_iter().chain(other.hits);
        self.hits = both.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
        self.waves += other.waves;
        self.cycles += other.cycles;
    }
}

/// What is kept of every wave.
pub(super) struct FollowedWave {
    pub engine: u32,
    pub cu: u8,
    pub workgroup: u8,
    pub life: Range<Cycle>,
    /// Its cycles within the scope.
    pub cycles: u64,
    /// How many of its periods end with each edge, and their sum.
    pub periods: Box<[(Edge, (u64, u64))]>,
}

/// Where one wave is.
pub struct Position {
    table: Table,
    row: RowId,
    /// Since when it has stayed in the scope.
    in_scope_since: Cycle,
    cycles: u64,
    stack: Vec<Frame>,
    periods: FxHashMap<Edge, (u64, u64)>,
    /// Its engine and place.
    origin: Iteration,
    workgroup: u8,
}

struct Frame {
    caller: RowId,
    returns_to: Pc,
    since: Cycle,
}

impl Consumer for Flow {
    type Wave = Position;

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<Position> {
        let table = start.in_scope.then(|| self.tables.pop().unwrap_or_default())?;
        let (engine, place) = (context.engine, start.place);
        Some(Position {
            table,
            row: START,
            in_scope_since: Cycle::MAX,
            cycles: 0,
            stack: Vec::new(),
            periods: FxHashMap::default(),
            origin: Iteration {
                engine,
                cu: place.cu,
                simd: place.simd,
                slot: place.slot,
                ..Iteration::default()
            },
            workgroup: start.workgroup,
        })
    }

    fn chunk(&mut self, at: &mut Position, chunk: &Chunk<'_>) {
        let known = at.table.path.len();
        let mut visits = std::mem::take(&mut at.table.visits);
        visits.resize(visits.len().max(chunk.rows.len()), Visit::NONE);
        let (mut from, mut since) = (at.row, at.in_scope_since);
        let Visit { order: mut from_order, mut jumps, .. } = visits[from.index()];
        for execution in chunk.all.iter().filter(|one| one.row != RowId::UNPLACED) {
            let row = execution.row;
            if jumps {
                from = self.call_or_return(at, (from, since), execution, chunk.rows);
                from_order = visits[from.index()].order;
            }
            let visit = &mut visits[row.index()];
            if visit.predecessor != from {
                visit.predecessor = from;
                visit.jumps = self.connect((from, row), chunk.rows);
            }
            if visit.order == 0 {
                at.table.path.push(row);
                visit.order = at.table.path.len() as u32;
            } else if visit.order <= from_order && visit.attempt >= since {
                self.add_period(at, (from, row), visit.attempt..execution.attempt);
            }
            visit.attempt = execution.attempt;
            visit.cycles += (execution.end - execution.free) as u64;
            visit.hits = visit.hits.wrapping_add(execution.is_hit.into());
            since = if execution.is_hit { since.min(execution.attempt) } else { Cycle::MAX };
            (from, from_order, jumps) = (row, visit.order, visit.jumps);
        }
        (at.table.visits, at.row, at.in_scope_since) = (visits, from, since);
        let addresses = at.table.path[known..].iter().map(|row| chunk.rows[row.index()].pc.address);
        at.table.address_sum += addresses.map(u128::from).sum::<u128>();
        at.cycles += match chunk.in_scope {
            [first, .., last] if chunk.is_whole => (last.end - first.free) as u64,
            part => part.iter().map(|one| (one.end - one.free) as u64).sum(),
        };
    }

    fn end(&mut self, mut at: Position, end: &WaveEnd<'_>, _: &Context<'_>) {
        let (life, tail) = (end.info.span(), cycles_between(end.tail.start, end.tail.end));
        at.stack.iter().for_each(|frame| self.leave(frame, at.in_scope_since, life.end));
        if at.row != START {
            at.table.visits[at.row.index()].cycles += tail;
        }
        self.totals.resize(self.totals.len().max(at.table.visits.len()), RowTotals::default());
        let class =
            self.paths.class_of(at.table.path.len(), std::mem::take(&mut at.table.address_sum));
        class.waves += 1;
        class.wave_cycles += end.info.life();
        class.entries += end.info.entries;
        for row in at.table.path.drain(..) {
            let visit = &mut at.table.visits[row.index()];
            class.add_hits(row, visit.hits.into());
            let hits = (visit.hits > 0).then_some((visit.hits.into(), visit.hits.into()));
            let waves = hits.is_some().into();
            self.totals[row.index()].add(RowTotals { waves, hits, cycles: visit.cycles });
            (visit.cycles, visit.hits, visit.order) = (0, 0, 0);
        }
        let (Iteration { engine, cu, .. }, cycles) = (at.origin, at.cycles + tail);
        let (workgroup, periods) = (at.workgroup, at.periods.into_iter().collect());
        if cycles > 0 || life.is_empty() {
            self.waves.push(FollowedWave { engine, cu, workgroup, life, cycles, periods });
        }
        self.tables.push(at.table);
    }

    fn merge(&mut self, other: Self) {
        self.edges.extend(other.edges);
        self.calls.extend(other.calls);
        self.waves.extend(other.waves);
        self.paths.merge(other.paths);
        for (call, cycles) in other.called_cycles {
            let ours = self.called_cycles.entry(call).or_default();
            *ours = ours.saturating_add(cycles);
        }
        for (edge, periods) in other.periods {
            self.periods.entry(edge).or_default().merge(&periods);
        }
        self.totals.resize(self.totals.len().max(other.totals.len()), RowTotals::default());
        self.totals.iter_mut().zip(other.totals).for_each(|(ours, theirs)| ours.add(theirs));
    }
}

impl InParts for Flow {}

impl Flow {
    /// Notes `edge`, and says whether it leads to a call or an indirect jump.
    #[cold]
    fn connect(&mut self, edge: Edge, rows: &[Behaviour]) -> bool {
        self.edges.insert(edge);
        matches!(rows[edge.1.index()].control, Control::Call | Control::Indirect)
    }

    /// The row that counts as the one before `to`, which a call or an indirect jump at `from` led to.
    #[cold]
    fn call_or_return(
        &mut self,
        at: &mut Position,
        (from, in_scope_since): (RowId, Cycle),
        to: &Execution,
        rows: &[Behaviour],
    ) -> RowId {
        let (source, target) = (&rows[from.index()], rows[to.row.index()].pc);
        if source.control == Control::Call {
            at.stack.push(Frame {
                caller: from,
                returns_to: source.following_pc(),
                since: to.free,
            });
            self.calls.insert((from, to.row));
            return START;
        }
        let Some(frame) = at.stack.pop_if(|frame| frame.returns_to == target) else { return from };
        self.leave(&frame, in_scope_since, to.free);
        frame.caller
    }

    fn leave(&mut self, frame: &Frame, in_scope_since: Cycle, now: Cycle) {
        let cycles = self.called_cycles.entry(frame.caller).or_default();
        *cycles = cycles.saturating_add(cycles_between(frame.since.max(in_scope_since), now));
    }

    #[inline(never)]
    fn add_period(&mut self, at: &mut Position, edge: Edge, span: Range<Cycle>) {
        let cycles = cycles_between(span.start, span.end);
        let iteration = Iteration { begin_cycle: span.start, end_cycle: span.end, ..at.origin };
        self.periods.entry(edge).or_default().add(cycles, iteration);
        let sums = at.periods.entry(edge).or_default();
        *sums = (sums.0 + 1, sums.1 + cycles);
    }

    /// Takes out the classes of its waves, from the one with the most wave time down.
    pub(crate) fn take_classes(&mut self) -> Vec<PathClass> {
        std::mem::take(&mut self.paths).finish()
    }

    /// The rows that were executed, some of them twice.
    pub(super) fn executed(&self) -> impl Iterator<Item = RowId> {
        self.edges.iter().map(|edge| edge.1)
    }

    pub(super) fn totals_at(&self, row: RowId) -> RowTotals {
        self.totals.get(row.index()).copied().unwrap_or_default()
    }

    /// The cycles of `row`, the idle ones before it, and those of the functions that it calls.
    pub(super) fn cycles_with_callees(&self, row: RowId) -> u64 {
        self.totals_at(row).cycles.saturating_add(self.called_cycles(row))
    }

    pub(super) fn called_cycles(&self, row: RowId) -> u64 {
        self.called_cycles.get(&row).copied().unwrap_or(0)
    }

    pub(super) fn wave_cycles(&self) -> u64 {
        self.waves.iter().map(|wave| wave.cycles).sum()
    }
}
