//! What one wave did, cycle by cycle.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Context;
use wavesight_model::{
    Chunk, Consumer, DispatchFilter, InParts, LoopStep, Needs, RowId, WaveStart,
};
use wavesight_sqtt::Cycle;

use crate::Address;

const MAX_STEPS: usize = 20_000;

/// The instructions that the annotation's `only_wave` executed within the limits.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Timeline {
    /// The iteration of `only_loop` in which it starts, counted from 1.
    pub first_iteration: Option<u64>,
    /// The executions, in order.
    pub steps: Vec<TimelineStep>,
    /// Whether there were more than 20,000.
    pub steps_truncated: bool,
}

/// One execution of an instruction.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TimelineStep {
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
    /// The part of `cycles` before its issue.
    pub stall_cycles: u64,
    /// For a wait that released anything, the instruction that it waited for.
    pub waits_for: Vec<WaitCause>,
}

/// An execution that a wait proved complete.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WaitCause {
    /// Where the instruction is.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    pub instruction: String,
    /// When it issued.
    pub issue_cycle: Cycle,
}

/// The consumer behind a [`Timeline`], for a filter that takes one wave.
pub(super) struct TimelineBuilder<'a> {
    pub filter: &'a DispatchFilter<'a>,
    pub timeline: Timeline,
}

impl TimelineBuilder<'_> {
    fn describe(&self, row: RowId) -> (Address, String) {
        let row = self.filter.dispatch.program.row(row).map(|row| &row.instruction);
        row.map(|row| (row.place, row.text.clone())).unwrap_or_default()
    }
}

impl Consumer for TimelineBuilder<'_> {
    /// The iteration of the chosen loop that the wave is in.
    type Wave = Option<u64>;

    fn needs(&self) -> Needs {
        Needs::LOOP_EVENTS
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<Self::Wave> {
        start.in_scope.then_some(None)
    }

    fn chunk(&mut self, iteration: &mut Self::Wave, chunk: &Chunk<'_>) {
        let chosen = self.filter.iterations.as_ref().map(|(id, _)| *id);
        for (execution, _, events) in chunk.steps() {
            for event in events {
                if let LoopStep::Begin(id, number) = event.step
                    && Some(id) == chosen
                {
                    *iteration = Some(number);
                }
            }
            self.timeline.steps_truncated |=
                execution.is_hit && self.timeline.steps.len() == MAX_STEPS;
            if !execution.is_hit || self.timeline.steps_truncated {
                continue;
            }
            let cause = execution
                .release(chunk.releases)
                .and_then(|it| it.cause(self.filter.dispatch.usual_ages));
            let waits_for = Vec::from_iter(cause.map(|cause| {
                let (place, instruction) = self.describe(cause.row);
                WaitCause {
                    place,
                    instruction,
                    issue_cycle: execution.attempt.saturating_sub_unsigned(cause.distance),
                }
            }));
            let (place, instruction) = self.describe(execution.row);
            self.timeline.first_iteration = self.timeline.first_iteration.or(*iteration);
            self.timeline.steps.push(TimelineStep {
                place,
                instruction,
                attempt_cycle: execution.attempt,
                idle_cycles: execution.idle_cycles(),
                cycles: execution.cycles(),
                stall_cycles: execution.stall_cycles(),
                waits_for,
            });
        }
    }

    fn merge(&mut self, other: Self) {
        if self.timeline.steps.is_empty() {
            self.timeline = other.timeline;
        }
    }
}

impl InParts for TimelineBuilder<'_> {}
