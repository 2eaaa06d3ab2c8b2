//! Turns the trace entries of a wave into executions, a chunk at a time.
//!
//! | Module | Job |
//! |---|---|
//! | `execution` | What comes out |
//! | `effect`, `outstanding` | The counters of a wave, and what each wait releases from them |
//! | `cause` | Which of those instructions the wait had to wait for |
//! | `iterations` | Which iteration of which loop a wave is in |

mod cause;
mod effect;
mod execution;
mod iterations;
mod outstanding;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavesight_capture::Context;
use wavesight_isa::{Control, PipeCycles, WaitCounter};
use wavesight_sqtt::{Category, Cycle, Instruction, Pc};

pub(crate) use self::cause::PureAges;
pub use self::cause::{Awaited, Release, UsualAges};
pub use self::effect::Memory;
pub(crate) use self::effect::{Effect, lane_bytes};
pub use self::execution::{Chunk, Execution, Freed};
pub(crate) use self::iterations::Iterations;
pub use self::iterations::{LoopEvent, LoopStep};
pub use self::outstanding::released_by_waits;
use self::outstanding::{Access, Outstanding};
use crate::program::RowTable;
use crate::{Behaviour, MAX_LIFE_CYCLES, RowId, WaveState, cycles_between, issue_slot};

/// The interpreter looks this many entries beyond the one that it is at.
pub(crate) const LOOKAHEAD: usize = 2;
/// Twice the longest `s_nop`, which is 16 slots of 4 cycles, since other waves can delay its issue.
const LONGEST_NOP_CYCLES: Cycle = 128;
/// The cycles that `s_endpgm` takes to issue on gfx9. Now and then it takes twice as long.
const END_ISSUE_CYCLES: Cycle = 4;
/// A wave that has nothing left to wait for ends within this many cycles of `s_endpgm`.
const LONGEST_ENDING_CYCLES: u64 = 64;

/// Interprets the waves of one kernel on one thread.
pub(crate) struct Interpreter {
    shared: Arc<RowTable>,
    /// A copy of the shared rows, so that only a new instruction takes their lock.
    pub rows: Vec<Behaviour>,
    by_pc: FxHashMap<Pc, RowId>,
}

/// How far the interpreter has come in one wave.
#[derive(Default)]
pub(crate) struct Cursor {
    /// The index of the next trace entry.
    pub entry: u64,
    /// When the latest execution ended.
    pub free: Cycle,
    /// No execution owns a cycle from here on.
    pub limit: Cycle,
    row: RowId,
    outstanding: Outstanding,
    /// The entries of the waves that it has been through before this one.
    earlier_entries: u64,
    /// For each wait, its latest entry, counted over all those waves. It needs no clearing.
    last_waits: Vec<u64>,
}

impl Cursor {
    /// Starts on a wave that began at `begin`.
    pub fn reset(&mut self, begin: Cycle) {
        self.earlier_entries += self.entry;
        (self.entry, self.free, self.row, self.limit) =
            (0, begin, RowId::UNPLACED, begin.saturating_add(MAX_LIFE_CYCLES));
        self.outstanding.clear();
    }

    /// Learns that the wave lives from `begin` to `end`. Only a clock that went back can have taken
    /// it further already.
    pub fn end_at(&mut self, begin: Cycle, end: Cycle) {
        self.limit = begin.saturating_add_unsigned(cycles_between(begin, end)).max(self.free);
    }
}

/// The lists behind a [`Chunk`].
#[derive(Default)]
pub(crate) struct Output {
    pub executions: Vec<Execution>,
    pub releases: Vec<Release>,
    /// `None` unless a consumer needs it.
    pub freed: Option<Vec<Freed>>,
}

impl Interpreter {
    pub fn new(shared: Arc<RowTable>) -> Self {
        let mut rows = Vec::new();
        shared.copy_new_rows(&mut rows);
        Self { shared, rows, by_pc: FxHashMap::default() }
    }

    /// Interprets about the first `count` of `entries` into `out`, and says how many it took.
    ///
    /// Unless the wave ends with them, [`LOOKAHEAD`] more entries have to follow those.
    pub fn interpret(
        &mut self,
        wave: &mut Cursor,
        (entries, count): (&[Instruction], usize),
        out: &mut Output,
        context: &Context<'_>,
    ) -> usize {
        out.executions.resize(count, Execution::new(RowId::UNPLACED, WaveState::OtherWait, [0; 4]));
        out.releases.clear();
        out.freed.iter_mut().for_each(Vec::clear);
        let (mut index, mut free, mut id, limit) = (0, wave.free, wave.row, wave.limit);
        let (executions, mut filled) = (&mut out.executions[..], 0);
        let issue_slot = issue_slot(context.generation) as Cycle;
        while index < count {
            let entry = &entries[index];
            // Rows are numbered as they are met, so straight code has neighbouring ones.
            id = match self.rows.get(id.index() + 1) {
                Some(next) if next.pc == entry.pc => RowId(id.0 + 1),
                _ => self.follow(id, entry.pc, context),
            };
            let row = &self.rows[id.index()];
            let state = row.states[entry.category as usize % row.states.len()];
            // It is filled in where it lies. Copying it after byte-sized writes would stall.
            let execution = &mut executions[filled];
            *execution = Execution::new(id, state, times(entries, index, free, limit));
            filled += 1;
            if state.uses_unit() {
                execution.work_cycles =
                    (entry.duration.max(0) as u32).saturating_sub(entry.stall());
                if state == WaveState::Matrix {
                    hold_pipe(execution, row.pipe_cycles);
                }
            } else if state == WaveState::OtherWait
                && entry.category == Category::Immediate
                && execution.end - execution.attempt > LONGEST_NOP_CYCLES
            {
                execution.state = WaveState::Unexplained;
            }
            if row.is_plain {
                (free, index) = (execution.end, index + 1);
                continue;
            }
            match row.effect {
                Effect::None
                    if row.control == Control::Barrier && is_arrival(&entries[index..]) =>
                {
                    index += 1;
                    let [_, attempt, issue, end] = times(entries, index, execution.end, limit);
                    (execution.end, execution.entries) = (end, 2);
                    execution.issue += issue - attempt;
                }
                Effect::None => {}
                Effect::Raise { raises, memory, is_load, is_store, loaded_bytes } => {
                    execution.loads_in_flight = is_load.then(|| wave.outstanding.loads());
                    let access = Access {
                        entry: wave.entry + index as u64,
                        attempt: entry.time,
                        stall: entry.stall(),
                        row: id,
                        memory,
                        loaded_bytes,
                        // The hardware reports a store that it skips as an immediate instruction.
                        is_store: is_store && entry.category != Category::Immediate,
                    };
                    wave.outstanding.raise(raises, access);
                }
                Effect::Wait(_) => {
                    let blocked = (execution.end - execution.attempt - issue_slot).max(0);
                    execution.blocked_cycles = blocked.try_into().unwrap_or(u32::MAX);
                    wave.wait(
                        execution,
                        row.effect,
                        (entry, wave.entry + index as u64),
                        (&mut out.releases, out.freed.as_mut()),
                    );
                }
                Effect::End if index + 1 == entries.len() && wave.outstanding.has_stores() => {
                    drain(execution, entry, limit);
                }
                Effect::End => {}
            }
            free = execution.end;
            index += 1;
        }
        out.executions.truncate(filled);
        (wave.entry, wave.free, wave.row) = (wave.entry + index as u64, free, id);
        index
    }

    /// The row of the instruction at `pc`, which comes after `previous`.
    #[inline]
    fn follow(&mut self, previous: RowId, pc: Pc, context: &Context<'_>) -> RowId {
        let expected = self.rows[previous.index()].next;
        if self.rows[expected.index()].pc == pc {
            expected
        } else {
            self.turn(previous, pc, context)
        }
    }

    /// The row of an instruction other than the one that followed `previous` last time.
    #[cold]
    fn turn(&mut self, previous: RowId, pc: Pc, context: &Context<'_>) -> RowId {
        let id = *self
            .by_pc
            .entry(pc)
            .or_insert_with(|| self.shared.find_or_add(pc, context.code, context.generation));
        if id.index() >= self.rows.len() {
            self.shared.copy_new_rows(&mut self.rows);
        }
        self.rows[previous.index()].next = id;
        id
    }
}

impl Cursor {
    /// Executes a wait, whose trace entry is `entry` and has this `index` in the wave.
    #[inline]
    fn wait(
        &mut self,
        execution: &mut Execution,
        effect: Effect,
        (entry, index): (&Instruction, u64),
        (releases, mut freed): (&mut Vec<Release>, Option<&mut Vec<Freed>>),
    ) {
        let Effect::Wait(limits) = effect else { return };
        let row = execution.row.index();
        if row >= self.last_waits.len() {
            self.last_waits.resize(row + 1, 0);
        }
        let last_wait = std::mem::replace(&mut self.last_waits[row], self.earlier_entries + index);
        let last_wait = last_wait.saturating_sub(self.earlier_entries);
        let (mut youngest, mut freed_bytes) = (cause::Youngest::default(), 0);
        self.outstanding.wait(&limits, |counter, accesses| {
            youngest.consider(accesses);
            if counter == WaitCounter::Load as u8 {
                freed_bytes = outstanding::loaded_bytes(accesses);
            }
            if let Some(freed) = &mut freed {
                let one =
                    |it: &Access| Freed { wait: index, counter, access: it.entry, row: it.row };
                freed.extend(accesses.iter().map(one));
            }
        });
        let mut release = youngest.release(entry, last_wait, execution.blocked_cycles > 0);
        if release.vector.is_some() {
            release.loaded_bytes = (freed_bytes + self.outstanding.loaded_bytes()) as u16;
            release.has_drained = !self.outstanding.has_vector_memory();
        }
        execution.state = match release.vector.or(release.other) {
            Some(slowest) => {
                execution.release = releases.len() as u16;
                releases.push(release);
                WaveState::waiting_for(slowest.memory)
            }
            None if execution.blocked_cycles > 0 => WaveState::Unexplained,
            None => WaveState::OtherWait,
        };
    }
}

/// Gives a matrix instruction the cycles for which it holds the pipe, in place of the traced ones.
#[inline(always)]
fn hold_pipe(execution: &mut Execution, cycles: Option<PipeCycles>) {
    (execution.lead_cycles, execution.work_cycles) = match cycles {
        Some(PipeCycles::Fixed(cycles)) => (0, cycles.into()),
        Some(PipeCycles::TracedAfter(lead)) => {
            (lead, execution.work_cycles.saturating_sub(lead.into()))
        }
        _ => (0, 0),
    };
}

/// The four times of the entry at `index`. It owns the cycles until its end or the next attempt,
/// whichever is first, but none before `free` or from `limit` on.
#[inline(always)]
fn times(entries: &[Instruction], index: usize, free: Cycle, limit: Cycle) -> [Cycle; 4] {
    let entry = &entries[index];
    let next = entries.get(index + 1).map_or(limit, |next| next.time.min(limit));
    let attempt = entry.time.max(free).min(limit);
    let end = entry.end().min(next).max(attempt);
    [free, attempt, entry.time.wrapping_add(entry.stall().into()).max(attempt).min(end), end]
}

/// Whether `entries` begin with the two of a gfx9 barrier: its arrival and its release.
fn is_arrival(entries: &[Instruction]) -> bool {
    matches!(entries, [arrival, release, ..] if arrival.pc == release.pc
        && (arrival.category, release.category) == (Category::Message, Category::Immediate))
}

/// Gives the `s_endpgm` of a wave that has stores outstanding the cycles in which those drain.
#[cold]
fn drain(execution: &mut Execution, entry: &Instruction, wave_end: Cycle) {
    // A raw gfx9 trace has the drain before `s_endpgm`. AMD's JSON has it within that instruction,
    // and ends the wave 4 cycles earlier. Both agree on the instruction's issue.
    let issue = entry.time.saturating_add(entry.stall().into());
    let drained = if cycles_between(entry.end(), wave_end) > LONGEST_ENDING_CYCLES {
        wave_end
    } else if entry.end().saturating_sub(issue) <= 2 * END_ISSUE_CYCLES {
        issue
    } else {
        entry.end().saturating_sub(END_ISSUE_CYCLES)
    };
    let (Execution { row, free, end, .. }, drained) = (*execution, drained.min(wave_end));
    if drained > free {
        *execution =
            Execution::new(row, WaveState::StoreDrain, [free, free, drained, end.max(drained)]);
    }
}
