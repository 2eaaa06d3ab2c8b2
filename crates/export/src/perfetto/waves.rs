//! Draws the steps of a wave, with flows from loads to waits.

use std::collections::VecDeque;

use wavesight_model::{Dispatch, WaveInfo};
use wavesight_sqtt::Cycle;

use super::canvas::{Canvas, ExecutionSlice, Label};
use super::lane::Lane;
use super::steps::Step;

/// A slice is written with its flows, so it waits for the waits that release it. One that is more
/// than this many slices old is written without them.
const MOST_QUEUED: usize = 1 << 16;
/// So many slices are drawn at once.
const DRAWN_AT_ONCE: usize = 256;

/// One wave that is being drawn.
pub(super) struct WaveDrawing<'a> {
    dispatch: &'a Dispatch,
    info: WaveInfo,
    lane: Lane<'a>,
    /// Each with the index of its trace entry, or one more than that of the execution before.
    queue: VecDeque<(u64, Item<'a>)>,
    next_entry: u64,
}

enum Item<'a> {
    Enter(Cycle, Label<'a>),
    Leave(Cycle),
    Execution(ExecutionSlice<'a>),
}

impl<'a> WaveDrawing<'a> {
    pub fn new(dispatch: &'a Dispatch, info: WaveInfo, lane: Lane<'a>) -> Self {
        let number = (info.number > 0).then_some(info.number);
        let label = Label::Wave { dispatch, number, status: info.status };
        let queue = VecDeque::from([(0, Item::Enter(info.begin, label))]);
        Self { dispatch, info, lane, queue, next_entry: 0 }
    }

    /// Takes the next `step` of the wave. `flows` is the latest flow id.
    #[inline]
    pub fn add(&mut self, canvas: &mut Canvas<'a>, step: Step, flows: &mut u64) {
        let (program, is_encoded) = (&self.dispatch.program, canvas.encoder.is_some());
        let item = match step {
            Step::Enter { time, id, number } => {
                let label = Label::Iteration { of: &program.loops()[id], number };
                (self.next_entry, Item::Enter(time, label))
            }
            Step::Leave { time } => (self.next_entry, Item::Leave(time)),
            Step::Execution { entry, row, category, cycles, stall_cycles } => {
                let instruction = row.map(|row| &*program.rows()[row].instruction);
                let (flows_out, flows_in) = Default::default();
                let slice = ExecutionSlice {
                    instruction,
                    category,
                    cycles,
                    stall_cycles,
                    flows_out,
                    flows_in,
                };
                self.next_entry = entry + 1;
                (entry, Item::Execution(slice))
            }
            Step::Release { entry } if is_encoded => return self.link(entry, flows),
            Step::Release { .. } => return,
        };
        // What is only counted needs no flows.
        let kept = if is_encoded { MOST_QUEUED } else { 0 };
        if self.queue.len() + 1 >= kept.max(DRAWN_AT_ONCE) {
            self.draw(canvas, kept.saturating_sub(DRAWN_AT_ONCE));
        }
        self.queue.push_back(item);
    }

    /// Adds a flow to the latest slice from that of `entry`, if that is seen and not yet written.
    fn link(&mut self, entry: u64, flows: &mut u64) {
        let index = self.queue.partition_point(|item| item.0 <= entry).checked_sub(1);
        if let Some((own, Item::Execution(access))) = index.map(|index| &mut self.queue[index])
            && *own == entry
        {
            *flows += 1;
            access.flows_out.push(*flows);
            if let Some((_, Item::Execution(wait))) = self.queue.back_mut() {
                wait.flows_in.push(*flows);
            }
        }
    }

    /// Draws the queue but for its last `kept` items.
    fn draw(&mut self, canvas: &mut Canvas<'a>, kept: usize) {
        canvas.tally.set_wave((self.info.number > 0).then_some(self.info.number));
        for (_, item) in self.queue.drain(..self.queue.len().saturating_sub(kept)) {
            match item {
                Item::Enter(time, label) => self.lane.enter(canvas, time, label),
                Item::Leave(time) => self.lane.leave(canvas, time),
                Item::Execution(slice) => self.lane.execution(canvas, slice),
            }
        }
        canvas.tally.set_wave(None);
        if kept == 0 {
            self.queue.shrink_to(DRAWN_AT_ONCE);
        }
    }

    pub fn finish(mut self, canvas: &mut Canvas<'a>) {
        self.queue.push_back((u64::MAX, Item::Leave(self.info.span().end)));
        self.draw(canvas, 0);
    }
}
