//! The rows of the table of instructions, made a column at a time.

use std::ops::Range;

use wavesight_model::{Chunk, DispatchFilter, Execution, LoopEvent, LoopStep, WaveStart};
use wavesight_sqtt::{Category, Instruction};

use super::column::{ColumnSet, Usual};
use super::schema::Instructions;
use crate::spill::HeldRows;
use crate::stats_csv::AmdIdle;

/// The columns but for the ids of the dispatch and the wave.
pub const HELD_COLUMNS: usize = 11;

/// Makes the rows of one wave.
pub struct InstructionRows<'a> {
    pub dispatch_id: i64,
    filter: &'a DispatchFilter<'a>,
    is_measured: bool,
    idle: AmdIdle,
    /// The header and the number of each open iteration.
    iterations: Vec<(Usual, Usual)>,
}

impl<'a> InstructionRows<'a> {
    pub fn new(start: &WaveStart, filter: &'a DispatchFilter<'a>, dispatch_id: i64) -> Self {
        let (is_measured, idle) = (start.may_be_measured, AmdIdle::new(start));
        Self { dispatch_id, filter, is_measured, idle, iterations: Vec::new() }
    }

    /// Adds to `rows` those of the next `chunk`, for the wave with the id `wave`.
    pub fn add(&mut self, chunk: &Chunk<'_>, wave: i32, rows: &mut Instructions) {
        let (mut events, mut position, mut entry) = (chunk.loop_events, 0, 0);
        for run in chunk.all.chunk_by(|one, next| one.is_hit == next.is_hit) {
            let entries = &chunk.entries[entry..][..entries_of(chunk, run)];
            let (positions, own_events);
            positions = position..position + run.len();
            let due = events.partition_point(|event| event.position < positions.end);
            (own_events, events) = events.split_at(due);
            if run[0].is_hit {
                self.add_loops(chunk, positions, own_events, rows);
                self.add_owned_cycles(chunk, run, entries.len(), rows);
                self.add_entries(entries, (chunk.first_entry + entry as u64) as i32, rows);
                rows.dispatch_id.resize(rows.step.len(), self.dispatch_id);
                rows.wave.resize(rows.step.len(), wave);
            } else {
                own_events.iter().for_each(|event| self.follow(event));
                entries.iter().for_each(|entry| _ = self.idle.before(entry));
            }
            (position, entry) = (position + run.len(), entry + entries.len());
        }
    }

    fn follow(&mut self, event: &LoopEvent) {
        match event.step {
            LoopStep::Begin(id, number) => {
                let header = self.filter.dispatch.program.loops()[id].header.pc.address;
                self.iterations.push((Usual(header as i64), Usual(number as i64)));
            }
            LoopStep::End => drop(self.iterations.pop()),
        }
    }

    /// The loops of the executions at `positions` of the chunk, among which are `events`.
    fn add_loops(
        &mut self,
        chunk: &Chunk<'_>,
        mut positions: Range<usize>,
        events: &[LoopEvent],
        rows: &mut Instructions,
    ) {
        for event in events.iter().map(Some).chain([None]) {
            let until = event.map_or(positions.end, |event| event.position);
            let length =
                rows.iteration.len() + entries_of(chunk, &chunk.all[positions.start..until]);
            let (header, number) = *self.iterations.last().unwrap_or(&(Usual::NULL, Usual::NULL));
            rows.loop_header.resize(length, header);
            rows.iteration.resize(length, number);
            positions.start = until;
            event.inspect(|event| self.follow(event));
        }
    }

    fn add_owned_cycles(
        &self,
        chunk: &Chunk<'_>,
        run: &[Execution],
        entries: usize,
        rows: &mut Instructions,
    ) {
        let (column, first) = (&mut rows.owned_cycles, rows.step.len());
        column.resize(first + entries, if self.is_measured { Usual(0) } else { Usual::NULL });
        if !self.is_measured {
            return;
        }
        // The first of a gfx9 barrier's two entries has all of its cycles.
        let (cells, mut entry) = (&mut column[first..], 0);
        for execution in run {
            cells[entry] = Usual(match chunk.is_whole {
                true => execution.cycles(),
                false => execution.clipped(&self.filter.window).map_or(0, |part| part.cycles()),
            } as i64);
            entry += usize::from(execution.entries);
        }
    }

    fn add_entries(&mut self, entries: &[Instruction], first_step: i32, rows: &mut Instructions) {
        let placed = |entry: &Instruction, value: u64| {
            if entry.pc.is_null() { Usual::NULL } else { Usual(value as i64) }
        };
        let each = || entries.iter();
        rows.step.extend((0..entries.len() as i32).map(|step| first_step.wrapping_add(step)));
        rows.code_object.extend(each().map(|entry| placed(entry, entry.pc.code_object.0)));
        rows.address.extend(each().map(|entry| placed(entry, entry.pc.address)));
        rows.category.extend(each().map(|entry| entry.category));
        rows.begin_cycle.extend(each().map(|entry| entry.time));
        rows.latency_cycles.extend(each().map(|entry| entry.duration.max(0)));
        rows.stall_cycles.extend(each().map(|entry| entry.stall() as i32));
        rows.idle_cycles.extend(each().map(|entry| self.idle.before(entry)));
    }
}

/// How many trace entries some `executions` of `chunk` have.
fn entries_of(chunk: &Chunk<'_>, executions: &[Execution]) -> usize {
    if chunk.all.len() == chunk.entries.len() {
        return executions.len();
    }
    executions.iter().map(|execution| usize::from(execution.entries)).sum()
}

impl Instructions {
    /// Moves every row to `held`.
    pub fn move_to(&mut self, held: &mut HeldRows<'_, HELD_COLUMNS>) {
        for row in 0..self.len() {
            held.push([
                self.step[row].into(),
                self.code_object[row].0,
                self.address[row].0,
                self.category[row] as i64,
                self.begin_cycle[row],
                self.latency_cycles[row].into(),
                self.stall_cycles[row].into(),
                self.idle_cycles[row],
                self.owned_cycles[row].0,
                self.loop_header[row].0,
                self.iteration[row].0,
            ]);
        }
        held.set_aside();
        self.clear();
    }

    /// Takes back such a row.
    #[inline]
    pub fn push_held(&mut self, dispatch_id: i64, wave: i32, row: [i64; HELD_COLUMNS]) {
        let [step, object, address, category, begin, latency, stall, idle, owned, header, number] =
            row;
        self.dispatch_id.push(dispatch_id);
        self.wave.push(wave);
        self.step.push(step as i32);
        self.code_object.push(Usual(object));
        self.address.push(Usual(address));
        self.category.push(Category::from_number(category as u8).unwrap_or(Category::Unfinished));
        self.begin_cycle.push(begin);
        self.latency_cycles.push(latency as i32);
        self.stall_cycles.push(stall as i32);
        self.idle_cycles.push(idle);
        self.owned_cycles.push(Usual(owned));
        self.loop_header.push(Usual(header));
        self.iteration.push(Usual(number));
    }
}
