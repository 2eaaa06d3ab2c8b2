//! What one wave did, cycle by cycle.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Cycle, Instruction, Pc, Wave};

use super::scope::Filter;
use crate::waits::{Effect, Outstanding};
use crate::walk::{Entry, join_barriers, walk};
use crate::{Address, PcTable, Spot, split};

const MAX_STEPS: usize = 20_000;

/// The instructions that the annotation's `only_wave` executed within the limits.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Timeline {
    /// The iteration of `only_loop` in which it starts, counted from 1.
    pub first_iteration: Option<u64>,
    /// The executions, in order.
    pub steps: Vec<Step>,
    /// Whether there were more than 20,000.
    pub steps_truncated: bool,
}

/// One execution of an instruction.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Step {
    /// Where the instruction is.
    #[serde(flatten)]
    pub place: Address,
    /// Its text; empty if it could not be placed.
    pub instruction: String,
    /// Its first attempt to issue, on the engine's clock.
    pub attempt_cycle: Cycle,
    /// The cycles before that, since the previous instruction.
    pub idle_cycles: u64,
    /// The cycles that it owns.
    pub cycles: u64,
    /// Those before its issue.
    pub stall_cycles: u64,
    /// For a wait that released anything, the instruction that it waited for.
    pub waits_for: Vec<Awaited>,
}

/// An execution that a wait proved complete.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Awaited {
    /// Where the instruction is.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    pub instruction: String,
    /// When it issued.
    pub issue_cycle: Cycle,
}

impl Timeline {
    pub(super) fn of(filter: &Filter<'_>) -> Self {
        let spots = filter.report.costs.hotspots.iter().map(|row| (row.spot.pc, &row.spot));
        let spots = &HashMap::from_iter(spots);
        let recorder = filter.run.fold(|| Recorder { filter, spots, timeline: None }).fold;
        recorder.timeline.unwrap_or_default()
    }
}

struct Recorder<'a> {
    filter: &'a Filter<'a>,
    spots: &'a HashMap<Pc, &'a Spot>,
    timeline: Option<Timeline>,
}

impl Fold for Recorder<'_> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let filter = self.filter;
        if !filter.takes(wave, context) {
            return;
        }
        let text = |pc| self.spots.get(&pc).map_or("", |spot| &spot.instruction);
        let mut facts = PcTable::<Option<(Effect, bool)>>::default();
        let look_up = |&Instruction { pc, .. }: &Instruction| {
            *facts.at(pc).get_or_insert_with(|| (Effect::at(pc, context), filter.covers(pc)))
        };
        let (mut timeline, mut iteration) = (Timeline::default(), 0);
        let mut outstanding = Outstanding::default();
        for (entry, covered) in join_barriers(walk(wave, &mut outstanding, look_up)) {
            let Entry { index, times, released, .. } = entry;
            let pc = wave.instructions[index].pc;
            let overlaps = times.attempt < filter.window.end
                && (times.attempt >= filter.window.start || times.end > filter.window.start);
            if !(filter.step(pc, &mut iteration) && covered && overlaps) {
                continue;
            }
            if timeline.steps.len() == MAX_STEPS {
                timeline.steps_truncated = true;
                break;
            }
            let causes =
                released.by_cause(&wave.instructions, index, filter.report.costs.usual_ages);
            let awaited =
                causes.take(1).map(|cause| &wave.instructions[cause.index]).map(|load| Awaited {
                    place: Address::of(load.pc, context.code),
                    instruction: text(load.pc).into(),
                    issue_cycle: load.time.saturating_add(load.stall().into()),
                });
            timeline.first_iteration =
                timeline.first_iteration.or((iteration > 0).then_some(iteration));
            timeline.steps.push(Step {
                place: Address::of(pc, context.code),
                instruction: text(pc).into(),
                attempt_cycle: times.attempt,
                idle_cycles: split::life(times.free, times.attempt),
                cycles: split::life(times.attempt, times.end),
                stall_cycles: split::life(times.attempt, times.issue),
                waits_for: awaited.collect(),
            });
        }
        self.timeline = Some(timeline);
    }

    fn merge(&mut self, other: Self) {
        self.timeline = self.timeline.take().or(other.timeline);
    }
}
