//! The fast path for what a wave nearly always does. Each method returns false, having lost
//! nothing, where the general method of the same name must take over. None makes a call, not even
//! to grow a buffer.

use super::{ISSUE, NO_STALL, Slot, unfinished};
use crate::gfx9::phase::InstTiming;
use crate::gfx9::token::Status;
use crate::prefetch::prefetch;
use crate::{Category, Cycle, Instruction, State};

/// A time that no token follows. Storing it turns the fast path off, so one comparison covers every
/// reason not to take that path.
pub(super) const NO_FAST_PATH: Cycle = Cycle::MAX;

impl Slot {
    /// Brings the timeline up to date with the statuses that the fast path has applied.
    pub(super) fn catch_up(&mut self) {
        let latest = std::mem::replace(&mut self.latest_status, NO_FAST_PATH);
        if latest != NO_FAST_PATH {
            if self.keeps_timeline {
                self.interruptions.tell(&mut self.timeline);
            }
            let since = self.timeline.since.max(latest).max(self.interruptions.clear());
            let state = if self.lone_stall == NO_STALL { State::Exec } else { State::Stall };
            self.timeline.enter(state, since);
        }
    }

    /// Makes a change by the general rules, and then works out whether the fast path applies again.
    #[inline(always)]
    pub(super) fn in_general(&mut self, change: impl FnOnce(&mut Self)) {
        self.catch_up();
        change(self);
        let is_clear = self.is_clear();
        if is_clear && self.lone_stall == NO_STALL && self.timeline.state == State::Exec {
            self.latest_status = self.timeline.since - 1;
        }
        let previous = self.wave.instructions[..self.oldest].last().filter(|_| is_clear);
        self.previous_end = previous.map_or(NO_FAST_PATH, Instruction::end);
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
        let applies = time > self.latest_status
            && !self.interruptions.is_full()
            && entries.len() != entries.capacity();
        if applies {
            let first_attempt = self.lone_stall.min(time);
            self.interruptions.stall(first_attempt, time);
            (self.lone_stall, self.latest_status) = (NO_STALL, time);
            prefetch(entries.as_ptr_range().end, 512);
            entries.push(unfinished(first_attempt, time, nibble));
        }
        applies
    }

    #[inline(always)]
    fn try_immediate(&mut self, time: Cycle, nibble: u64) -> bool {
        let (start, end) = (self.previous_end, time + ISSUE);
        let entries = &mut self.wave.instructions;
        let applies = start > self.latest_status
            && start <= time
            && self.lone_stall == NO_STALL
            && self.oldest == entries.len()
            && !self.interruptions.is_full()
            && entries.len() != entries.capacity();
        if applies {
            let cycles = end - start;
            let entry = Instruction::traced(
                start,
                Category::Immediate,
                cycles as u32,
                cycles as i32,
                nibble,
            );
            self.interruptions.wait(start, end);
            entries.push(entry);
            (self.oldest, self.previous_end) = (self.oldest + 1, entry.end());
            self.latest_status = end - 1;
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
        if issue < self.previous_end || inst.is_special {
            return false;
        }
        let start = super::first_attempt(entry).max(self.previous_end);
        let end = issue.max(time - Cycle::from(inst.lag)) + ISSUE;
        entry.set_category_and_stall(inst.category, (issue - start) as u32);
        (entry.time, entry.duration) = (start, (end - start) as i32);
        (self.oldest, self.previous_end) = (index + 1, entry.end());
        self.latest_access[inst.access as usize] = index;
        true
    }
}
