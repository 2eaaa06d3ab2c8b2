//! The fast path for what a wave nearly always does. Each method returns false, having lost
//! nothing, where the general method of the same name must take over. None makes a call, not even
//! to grow a buffer.

use super::{ISSUE, NO_STALL, Slot, unfinished};
use crate::bits::ones;
use crate::gfx9::phase::InstTiming;
use crate::gfx9::token::Status;
use crate::prefetch::prefetch;
use crate::timeline::Timeline;
use crate::{Category, Cycle, Instruction, State};

/// A time that no token follows. Storing it turns the fast path off, so one comparison covers every
/// reason not to take that path.
pub(super) const NO_FAST_PATH: Cycle = Cycle::MAX;

/// The stall or wait of an entry that the fast path has made, with its start and end.
#[inline(always)]
fn interruption(entry: &Instruction) -> (State, Cycle, Cycle) {
    let state = if entry.category == Category::Immediate { State::Wait } else { State::Stall };
    (state, super::first_attempt(entry), entry.time + Cycle::from(entry.stall()))
}

/// Adds the interruptions of up to 64 such entries. Which have one is hard to predict.
#[inline(always)]
fn tell(entries: &[Instruction], timeline: &mut Timeline<false>) {
    let interrupted = entries
        .iter()
        .map(interruption)
        .rfold(0u64, |mask, (_, start, end)| 2 * mask + u64::from(start < end));
    timeline.interrupt(
        interrupted.count_ones() as usize,
        ones(interrupted).map(|index| interruption(&entries[index])),
    );
}

impl Instruction {
    #[inline(always)]
    fn finish(&mut self, category: Category, [start, issue, end]: [Cycle; 3]) {
        self.set_category_and_stall(category, (issue - start) as u32);
        (self.time, self.duration) = (start, (end - start) as i32);
    }
}

impl Slot {
    /// Brings the timeline up to date with the statuses that the fast path has applied.
    pub(super) fn catch_up(&mut self) {
        let latest = std::mem::replace(&mut self.latest_status, NO_FAST_PATH);
        if latest != NO_FAST_PATH {
            let untold = &self.wave.instructions[self.untold..];
            if self.keeps_timeline {
                untold.chunks(64).for_each(|entries| tell(entries, &mut self.timeline));
            }
            let end = untold.last().map_or(latest, |last| interruption(last).2);
            let since = self.timeline.since.max(latest).max(end);
            let state = if self.lone_stall == NO_STALL { State::Exec } else { State::Stall };
            self.timeline.enter(state, since);
        }
    }

    /// Makes a change by the general rules, and then works out whether the fast path applies again.
    #[inline(always)]
    pub(super) fn in_general(&mut self, change: impl FnOnce(&mut Self)) {
        self.catch_up();
        change(self);
        self.untold = self.len();
        let is_clear = self.is_clear();
        if is_clear && self.lone_stall == NO_STALL && self.timeline.state == State::Exec {
            self.latest_status = self.timeline.since - 1;
        }
        let previous = self.wave.instructions[..self.oldest].last().filter(|_| is_clear);
        self.previous_end = previous.map_or(NO_FAST_PATH, Instruction::end);
    }

    /// Applies a status of an `ISSUE` token, by the fast path if it can.
    #[inline(always)]
    pub fn status(&mut self, status: Status, time: Cycle, nibble: u64) {
        if !self.try_status(status, time, nibble) {
            self.take_status(status, time, nibble);
        }
    }

    #[inline(always)]
    pub fn try_status(&mut self, status: Status, time: Cycle, nibble: u64) -> bool {
        match status {
            Status::Issued => self.try_issue(time, nibble),
            Status::Stalled => self.try_stall(time),
            Status::Immediate => self.try_immediate(time, nibble),
        }
    }

    #[inline(always)]
    fn try_stall(&mut self, time: Cycle) -> bool {
        let applies = time > self.latest_status && self.lone_stall == NO_STALL;
        if applies {
            (self.lone_stall, self.latest_status) = (time, time);
        }
        applies
    }

    #[inline(always)]
    fn try_issue(&mut self, time: Cycle, nibble: u64) -> bool {
        let entries = &mut self.wave.instructions;
        let applies = time > self.latest_status && entries.len() != entries.capacity();
        if applies {
            let first_attempt = self.lone_stall.min(time);

            (self.lone_stall, self.latest_status) = (NO_STALL, time);
            prefetch(entries.as_ptr_range().end, 512);
            entries.push(unfinished(first_attempt, time, nibble));
        }
        applies
    }

    #[inline(always)]
    pub fn try_immediate(&mut self, time: Cycle, nibble: u64) -> bool {
        let (start, end) = (self.previous_end, time + ISSUE);
        let entries = &mut self.wave.instructions;
        let applies = start > self.latest_status
            && start <= time
            && self.lone_stall == NO_STALL
            && self.oldest == entries.len()
            && end - start <= Instruction::MAX_STALL.into()
            && entries.len() != entries.capacity();
        if applies {
            entries
                .push_mut(unfinished(start, start, nibble))
                .finish(Category::Immediate, [start, end, end]);
            (self.oldest, self.previous_end) = (self.oldest + 1, end);
            self.latest_status = end - 1;
        }
        applies
    }

    /// Applies at once the stall of an instruction, if its `first_attempt` is before its `issue`,
    /// that issue, and the `INST` token at `time`. The stall is at most [`Instruction::MAX_STALL`].
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn try_instruction(
        &mut self,
        inst: &InstTiming,
        [first_attempt, issue, time]: [Cycle; 3],
        nibble: u64,
    ) -> bool {
        let (entries, index) = (&mut self.wave.instructions, self.oldest);
        let applies = first_attempt > self.latest_status
            && issue >= self.previous_end
            && self.lone_stall == NO_STALL
            && index == entries.len()
            && index != entries.capacity()
            && !inst.is_special;
        if applies {
            let start = first_attempt.max(self.previous_end);
            let end = issue.max(time - Cycle::from(inst.lag)) + ISSUE;
            prefetch(entries.as_ptr_range().end, 512);
            entries
                .push_mut(unfinished(first_attempt, issue, nibble))
                .finish(inst.category, [start, issue, end]);

            (self.oldest, self.previous_end, self.latest_status) = (index + 1, end, issue);
            self.latest_access[inst.access as usize] = index;
        }
        applies
    }

    #[inline(always)]
    pub fn try_complete(&mut self, inst: &InstTiming, time: Cycle) -> bool {
        let index = self.oldest;
        let Some([entry] | [entry, _]) = self.wave.instructions.get_mut(index..) else {
            return false;
        };
        let issue = entry.time;
        let start = super::first_attempt(entry).max(self.previous_end);
        if issue < self.previous_end
            || issue - start > Instruction::MAX_STALL.into()
            || inst.is_special
        {
            return false;
        }
        let end = issue.max(time - Cycle::from(inst.lag)) + ISSUE;
        entry.finish(inst.category, [start, issue, end]);
        (self.oldest, self.previous_end) = (index + 1, entry.end());
        self.latest_access[inst.access as usize] = index;
        true
    }
}
