//! Draws a wave: its iterations, its instructions, and the flows from loads to waits.

use std::collections::VecDeque;

use wavesight_model::{Chunk, DispatchFilter, LoopStep, WaveInfo};
use wavesight_sqtt::Cycle;

use super::canvas::{Canvas, ExecutionSlice, Label};
use super::lane::Lane;

/// A slice is written with its flows, so it waits for the waits that release it. One that is more
/// than this many slices old is written without them.
const MOST_QUEUED: usize = 1 << 16;

/// One wave that is being drawn.
pub(super) struct WaveDrawing<'a> {
    filter: &'a DispatchFilter<'a>,
    info: WaveInfo,
    lane: Lane<'a>,
    /// Each with the index of its trace entry, or of the next one.
    queue: VecDeque<(u64, Item<'a>)>,
    /// For each open iteration, whether it is drawn.
    open: Vec<bool>,
    /// When its latest execution ended.
    free: Cycle,
}

enum Item<'a> {
    Enter(Cycle, Label<'a>),
    Leave(Cycle),
    Execution(ExecutionSlice<'a>),
}

impl<'a> WaveDrawing<'a> {
    pub fn new(filter: &'a DispatchFilter<'a>, info: WaveInfo, lane: Lane<'a>) -> Self {
        let number = (info.number > 0).then_some(info.number);
        let label = Label::Wave { dispatch: filter.dispatch, number, status: info.status };
        let queue = VecDeque::from([(0, Item::Enter(info.begin, label))]);
        Self { filter, info, lane, queue, open: Vec::new(), free: info.begin }
    }

    /// Takes the next `chunk` of the wave. `flows` is the latest flow id.
    pub fn add(&mut self, canvas: &mut Canvas<'a>, chunk: &Chunk<'_>, flows: &mut u64) {
        let (program, mut entry) = (&self.filter.dispatch.program, chunk.first_entry);
        for (execution, entries, events) in chunk.steps() {
            for event in events {
                let item = match event.step {
                    LoopStep::Begin(id, number) => {
                        let is_wanted =
                            self.filter.iterations.as_ref().is_none_or(|(wanted, numbers)| {
                                *wanted == id && numbers.contains(&number)
                            });
                        self.open.push(is_wanted || self.open.last() == Some(&true));
                        let label = Label::Iteration { of: &program.loops()[id], number };
                        (self.open.last() == Some(&true)).then_some(Item::Enter(event.time, label))
                    }
                    LoopStep::End => {
                        (self.open.pop() == Some(true)).then_some(Item::Leave(event.time))
                    }
                };
                self.queue.extend(item.map(|item| (entry, item)));
            }
            if execution.is_hit {
                let slice = ExecutionSlice {
                    instruction: program.row(execution.row).map(|row| &*row.instruction),
                    category: entries[0].category,
                    cycles: execution.attempt..execution.end,
                    stall_cycles: execution.stall_cycles(),
                    flows_out: Vec::new(),
                    flows_in: Vec::new(),
                };
                self.queue.push_back((entry, Item::Execution(slice)));
            }
            (entry, self.free) = (entry + entries.len() as u64, execution.end);
        }

        // A flat instruction is released from two counters.
        let mut links = Vec::from_iter(chunk.freed.iter().map(|freed| (freed.wait, freed.access)));
        links.sort_unstable();
        links.dedup();
        for (wait, access) in links {
            if self.slice(wait).is_some()
                && let Some(access) = self.slice(access)
            {
                *flows += 1;
                access.flows_out.push(*flows);
                self.slice(wait).into_iter().for_each(|wait| wait.flows_in.push(*flows));
            }
        }
        self.draw(canvas, MOST_QUEUED);
    }

    /// The slice of the trace entry number `entry`, if it is seen and has not been written.
    fn slice(&mut self, entry: u64) -> Option<&mut ExecutionSlice<'a>> {
        let index = self.queue.partition_point(|item| item.0 <= entry).checked_sub(1)?;
        match &mut self.queue[index] {
            (own, Item::Execution(slice)) if *own == entry => Some(slice),
            _ => None,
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
    }

    pub fn finish(mut self, canvas: &mut Canvas<'a>) {
        let ends = self.open.iter().filter(|&&is_drawn| is_drawn).map(|_| self.free);
        self.queue
            .extend(ends.chain([self.info.span().end]).map(|time| (u64::MAX, Item::Leave(time))));
        self.draw(canvas, 0);
    }
}
