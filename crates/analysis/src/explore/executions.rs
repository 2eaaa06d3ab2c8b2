//! A wave's trace entries, each with its row, its part of the time split and what it waited for.

use wavesight_capture::Context;
use wavesight_isa::{Control, PipeCycles, Semantics};
use wavesight_sqtt::{Cycle, Instruction, Wave};

use super::{Detail, Times};
pub use crate::kind::Kind;
use crate::waits::{self, Effect, Outstanding, semantics_at};
use crate::walk::{Entry, walk};
use crate::{PcTable, split};

/// One trace entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Execution {
    /// Its row of the listing, or [`Self::NO_ROW`].
    pub row: u32,
    /// Its part of the time split.
    pub kind: Kind,
    /// The time that belongs to it.
    pub times: Times,
    /// For how long it holds its unit from its issue on, whether or not it owns that time.
    pub work: u32,
}

impl Execution {
    /// The row of an entry that is not in the listing.
    pub const NO_ROW: u32 = u32::MAX;
}

/// An instruction that a wait may have waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Awaited {
    /// Its row of the listing, or [`Execution::NO_ROW`].
    pub row: u32,
    /// From its issue to the wait's attempt.
    pub distance: u64,
}

#[derive(Clone, Copy)]
struct Facts {
    row: u32,
    control: Control,
    pipe_cycles: Option<PipeCycles>,
    effect: Effect,
}

/// Turns the waves of one dispatch into [`Execution`]s.
pub struct Interpreter<'a> {
    detail: &'a Detail<'a>,
    facts: PcTable<Option<Facts>>,
    outstanding: Outstanding,
    awaited: Vec<Awaited>,
    /// The row of each entry of the wave so far.
    rows: Vec<u32>,
}

impl<'a> Interpreter<'a> {
    /// For the waves that `detail` holds.
    pub fn new(detail: &'a Detail<'a>) -> Self {
        let (facts, outstanding, awaited, rows) = Default::default();
        Self { detail, facts, outstanding, awaited, rows }
    }

    /// Calls `visit` with each entry of `wave`, and with what that may have waited for, of which
    /// the first is the cause. Gives the wave's end.
    #[inline]
    pub fn run(
        &mut self,
        wave: &Wave,
        context: &Context<'_>,
        mut visit: impl FnMut(&Execution, &[Awaited]),
    ) -> Cycle {
        let Self { detail, facts, outstanding, awaited, rows } = self;
        let issue_slot = split::issue_slot(context.generation);
        let look_up = |&Instruction { pc, .. }: &Instruction| {
            let facts = *facts.at(pc).get_or_insert_with(|| {
                let semantics = semantics_at(pc, context);
                let row = detail.row_of(pc).map_or(Execution::NO_ROW, |row| row as u32);
                let Semantics { control, pipe_cycles, .. } = semantics;
                Facts { row, control, pipe_cycles, effect: Effect::of(&semantics) }
            });
            (facts.effect, facts)
        };
        rows.clear();
        for (entry, Facts { row, control, pipe_cycles, .. }) in walk(wave, outstanding, look_up) {
            let instruction = &wave.instructions[entry.index];
            rows.push(row);
            awaited.clear();
            let Entry { index, times, released, drains } = entry;
            let (category, cycles) = (instruction.category, times.end.abs_diff(times.attempt));
            let kind = match Kind::of(category, control, pipe_cycles.is_some()) {
                // Its last few cycles, in which `s_endpgm` issues, are not told apart here.
                _ if drains => Kind::StoreDrain,
                _ if control == Control::Wait => {
                    let usual = detail.report.costs.usual_ages;
                    let causes = || released.by_cause(&wave.instructions, index, usual);
                    awaited.extend(causes().map(|cause| Awaited {
                        row: rows[cause.index],
                        distance: waits::distance(&wave.instructions[cause.index], instruction),
                    }));
                    // A wait that did not block has no cause, and goes by what it released.
                    let waited = cycles.saturating_sub(issue_slot);
                    let cause = causes().next().filter(|_| waited > 0).map(|cause| cause.memory);
                    Kind::of_wait(cause.or(released.memory()), waited)
                }
                kind if kind.is_unexplained(category, cycles) => Kind::Unexplained,
                kind => kind,
            };
            let traced = (instruction.duration.max(0) as u32).saturating_sub(instruction.stall());
            let work = match pipe_cycles {
                _ if !kind.uses_unit() => 0,
                Some(PipeCycles::Fixed(cycles)) => cycles.into(),
                Some(PipeCycles::TracedAfter(lead)) => traced.saturating_sub(lead.into()),
                _ => traced,
            };
            visit(&Execution { row, kind, times, work }, awaited);
        }
        wave.begin + split::life(wave.begin, wave.end) as Cycle
    }
}
