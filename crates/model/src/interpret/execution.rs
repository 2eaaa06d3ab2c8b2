//! What the interpreter makes of a wave's trace entries.

use std::ops::Range;

use wavesight_sqtt::{Cycle, Instruction};

use super::{LoopEvent, Release};
use crate::{Behaviour, RowId, WaveState};

/// One execution of an instruction by one wave. A gfx9 barrier is one, although it has two entries.
///
/// Its four times never go back, and the `end` of one execution is the `free` of the next. So each
/// cycle of a wave's life belongs to exactly one execution, or to the wave's tail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// When the previous execution ended. The wave is idle from here until `attempt`.
    pub free: Cycle,
    /// The first attempt to issue it.
    pub attempt: Cycle,
    /// When its stall ended or, in [`WaveState::StoreDrain`], the drain.
    pub issue: Cycle,
    /// Its end, or the next attempt if that is earlier. It owns the cycles from `attempt` to here.
    pub end: Cycle,
    /// The instruction.
    pub row: RowId,
    /// For how long it holds its unit, whether or not it owns those cycles.
    pub work_cycles: u32,
    /// For a wait, the cycles that it owns beyond its issue slot.
    pub blocked_cycles: u32,
    /// For a wait that released anything, its index in [`Chunk::releases`].
    pub(crate) release: u16,
    /// What the wave is doing. A wait goes by the slowest kind of memory that it released.
    pub state: WaveState,
    /// How long after `issue` it takes hold of its unit.
    pub lead_cycles: u8,
    /// For a vector-memory load, how many others no wait has released.
    pub loads_in_flight: Option<u8>,
    /// How many trace entries it has.
    pub entries: u8,
    /// Whether it counts in the scope. If it does not, the idle cycles before it still may.
    pub is_hit: bool,
}

impl Execution {
    pub(crate) const NO_RELEASE: u16 = u16::MAX;

    /// An execution with these four times, which holds no unit and releases nothing.
    #[inline(always)]
    pub(crate) fn new(
        row: RowId,
        state: WaveState,
        [free, attempt, issue, end]: [Cycle; 4],
    ) -> Self {
        Self {
            free,
            attempt,
            issue,
            end,
            row,
            work_cycles: 0,
            blocked_cycles: 0,
            release: Self::NO_RELEASE,
            state,
            lead_cycles: 0,
            loads_in_flight: None,
            entries: 1,
            is_hit: true,
        }
    }

    /// The cycles that it owns.
    #[inline]
    pub fn cycles(&self) -> u64 {
        (self.end - self.attempt) as u64
    }

    /// The owned cycles in which it was stalled.
    #[inline]
    pub fn stall_cycles(&self) -> u64 {
        if self.state == WaveState::StoreDrain { 0 } else { (self.issue - self.attempt) as u64 }
    }

    /// The cycles between the previous execution and this one, which neither owns.
    #[inline]
    pub fn idle_cycles(&self) -> u64 {
        (self.attempt - self.free) as u64
    }

    /// When it holds its unit.
    #[inline]
    pub fn work(&self) -> Range<Cycle> {
        let start = self.issue.saturating_add(self.lead_cycles.into());
        start..start.saturating_add(self.work_cycles.into())
    }

    /// What it released, given the `releases` of its chunk.
    #[inline]
    pub fn release<'a>(&self, releases: &'a [Release]) -> Option<&'a Release> {
        releases.get(usize::from(self.release))
    }

    /// The two parts of an execution in [`WaveState::StoreDrain`]: the drain, and then the issue of
    /// `s_endpgm`, which is the hit.
    pub fn drain_and_end(&self) -> [Self; 2] {
        let Self { issue, .. } = *self;
        [
            Self { end: issue, is_hit: false, ..*self },
            Self { free: issue, attempt: issue, state: WaveState::Message, ..*self },
        ]
    }

    /// Whether it owns any cycle of `window`, or is attempted there.
    #[inline]
    pub fn lies_in(&self, window: &Range<Cycle>) -> bool {
        self.attempt < window.end && (self.attempt >= window.start || self.end > window.start)
    }

    /// Its part of `window`, if it has any.
    #[inline]
    pub fn clipped(&self, window: &Range<Cycle>) -> Option<Self> {
        let clip = |time: Cycle| time.clamp(window.start, window.end);
        let [free, attempt, issue, end] = [self.free, self.attempt, self.issue, self.end].map(clip);
        let blocked_cycles = (end - clip(self.end - Cycle::from(self.blocked_cycles))) as u32;
        let is_hit = self.lies_in(window);
        (is_hit || free < attempt).then_some(Self {
            free,
            attempt,
            issue,
            end,
            blocked_cycles,
            is_hit,
            ..*self
        })
    }
}

/// A memory instruction that a wait proved complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Freed {
    /// The wait, as the index of its trace entry in the wave.
    pub wait: u64,
    /// The counter that held the instruction, as an index into `WaitCounter::ALL`.
    pub counter: u8,
    /// The memory instruction, as the index of its trace entry.
    pub access: u64,
    /// Its row.
    pub row: RowId,
}

/// The next few things that one wave did. The consumer's [`Needs`](crate::Needs) say which lists
/// are filled in.
#[non_exhaustive]
pub struct Chunk<'a> {
    /// The trace entries, with AMD's times. Only AMD's own formats and definitions need them.
    pub entries: &'a [Instruction],
    /// The index of the first of them in the wave.
    pub first_entry: u64,
    /// Whether the scope takes all of the wave.
    pub is_whole: bool,
    /// Their executions, whether or not those are [hits](Execution::is_hit) in the scope.
    pub all: &'a [Execution],
    /// What lies in the scope of those executions, cut to its cycles.
    pub in_scope: &'a [Execution],
    /// What their waits released.
    pub releases: &'a [Release],
    /// Every instruction that their waits released: by wait and counter, and then oldest first.
    pub freed: &'a [Freed],
    /// The iterations that begin or end just before one of `all`, in order.
    pub loop_events: &'a [LoopEvent],
    /// What each row does, by [`RowId::index`].
    pub rows: &'a [Behaviour],
}

impl<'a> Chunk<'a> {
    /// Entries of a wave that the scope takes whole, without their executions.
    pub(crate) fn of_entries(entries: &'a [Instruction], first_entry: u64) -> Self {
        let (all, releases, freed, loop_events, rows) = Default::default();
        Self {
            entries,
            first_entry,
            is_whole: true,
            all,
            in_scope: all,
            releases,
            freed,
            loop_events,
            rows,
        }
    }

    /// Calls `visit` with each trace entry, and with whether its execution is a hit in the scope.
    #[inline]
    pub fn for_each_entry(&self, mut visit: impl FnMut(&Instruction, bool)) {
        if self.is_whole {
            return self.entries.iter().for_each(|entry| visit(entry, true));
        }
        for (execution, entries, _) in self.steps() {
            entries.iter().for_each(|entry| visit(entry, execution.is_hit));
        }
    }

    /// Each of `all`, with its trace entries and the loop events that precede it.
    pub fn steps(
        &self,
    ) -> impl Iterator<Item = (&'a Execution, &'a [Instruction], &'a [LoopEvent])> {
        let (mut entries, mut events) = (self.entries, self.loop_events);
        self.all.iter().enumerate().map(move |(index, execution)| {
            let due = events.iter().take_while(|event| event.position == index).count();
            let (own_entries, own_events);
            (own_entries, entries) = entries.split_at(execution.entries.into());
            (own_events, events) = events.split_at(due);
            (execution, own_entries, own_events)
        })
    }
}
