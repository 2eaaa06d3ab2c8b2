//! What there is to draw of a wave: its iterations, its instructions, and what its waits release.

use std::ops::Range;

use wavesight_model::{Chunk, DispatchFilter, LoopId, LoopStep};
use wavesight_sqtt::{Category, Cycle};

/// One thing to draw. An `entry` is the index of a trace entry in the wave.
pub(super) enum Step {
    /// An iteration begins.
    Enter { time: Cycle, id: LoopId, number: u64 },
    /// The innermost iteration ends.
    Leave { time: Cycle },
    /// `row` is an index into the program's rows.
    Execution {
        entry: u64,
        row: Option<usize>,
        category: Category,
        cycles: Range<Cycle>,
        stall_cycles: u64,
    },
    /// The latest execution is a wait that releases the one at `entry`.
    Release { entry: u64 },
}

/// A step as numbers. The first is its kind, and the second is the category of an execution.
pub(super) type StepRow = [i64; 7];

impl Step {
    pub fn to_row(&self) -> StepRow {
        match *self {
            Self::Enter { time, id, number } => [0, 0, time, 0, id as i64, number as i64, 0],
            Self::Leave { time } => [1, 0, time, 0, 0, 0, 0],
            Self::Release { entry } => [2, 0, 0, 0, 0, 0, entry as i64],
            Self::Execution { entry, row, category, ref cycles, stall_cycles } => {
                let (row, stall) = (row.map_or(-1, |row| row as i64), stall_cycles as i64);
                [3, category as i64, cycles.start, cycles.end, row, stall, entry as i64]
            }
        }
    }

    pub fn of_row([kind, category, time, end, index, count, entry]: StepRow) -> Self {
        match kind {
            0 => Self::Enter { time, id: index as usize, number: count as u64 },
            1 => Self::Leave { time },
            2 => Self::Release { entry: entry as u64 },
            _ => Self::Execution {
                entry: entry as u64,
                row: index.try_into().ok(),
                category: Category::from_number(category as u8).unwrap_or(Category::Unfinished),
                cycles: time..end,
                stall_cycles: count as u64,
            },
        }
    }
}

/// Turns the chunks of one wave into steps.
pub(super) struct Steps<'a> {
    pub filter: &'a DispatchFilter<'a>,
    /// For each open iteration, whether it is drawn.
    open: Vec<bool>,
    /// When the latest execution ended.
    free: Cycle,
    released: Vec<u64>,
}

impl<'a> Steps<'a> {
    pub fn new(filter: &'a DispatchFilter<'a>) -> Self {
        Self { filter, open: Vec::new(), free: 0, released: Vec::new() }
    }

    pub fn add(&mut self, chunk: &Chunk<'_>, mut take: impl FnMut(Step)) {
        let mut entry = chunk.first_entry;
        let mut waits = chunk.freed.chunk_by(|one, next| one.wait == next.wait).peekable();
        for (execution, entries, events) in chunk.steps() {
            for event in events {
                let time = event.time;
                match event.step {
                    LoopStep::Begin(id, number) => {
                        let is_wanted =
                            self.filter.iterations.as_ref().is_none_or(|(wanted, numbers)| {
                                *wanted == id && numbers.contains(&number)
                            });
                        let is_drawn = is_wanted || self.open.last() == Some(&true);
                        self.open.push(is_drawn);
                        if is_drawn {
                            take(Step::Enter { time, id, number });
                        }
                    }
                    LoopStep::End => {
                        if self.open.pop() == Some(true) {
                            take(Step::Leave { time });
                        }
                    }
                }
            }
            let next_entry = entry + entries.len() as u64;
            let freed = waits.next_if(|freed| freed[0].wait < next_entry).unwrap_or_default();
            if execution.is_hit {
                take(Step::Execution {
                    entry,
                    row: self.filter.dispatch.program.index_of(execution.row),
                    category: entries[0].category,
                    cycles: execution.attempt..execution.end,
                    stall_cycles: execution.stall_cycles(),
                });
                // A flat instruction is released from two counters.
                self.released.extend(freed.iter().map(|one| one.access));
                self.released.sort_unstable();
                self.released.dedup();
                self.released.drain(..).for_each(|entry| take(Step::Release { entry }));
            }
            (entry, self.free) = (next_entry, execution.end);
        }
    }

    /// The ends of the iterations that are open at the wave's end.
    pub fn finish(self) -> impl Iterator<Item = Step> {
        let drawn = self.open.into_iter().filter(|&is_drawn| is_drawn);
        drawn.map(move |_| Step::Leave { time: self.free })
    }
}
