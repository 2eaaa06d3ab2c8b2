//! The fast path for what a wave nearly always does. Each method returns false, having lost
//! nothing, where the general method must take over. None makes a call, not even to grow a buffer.

use super::{Slot, TracePoint};
use crate::prefetch::prefetch;
use crate::rdna::codes::{Action, Code, Rate};
use crate::timeline::Timeline;
use crate::{Category, Cycle, Instruction, State};

impl Slot {
    #[inline(always)]
    pub fn try_valu(&mut self, at: TracePoint) -> bool {
        self.try_issue(Category::Valu, 1, at)
    }

    /// After [`Self::try_valu`] has succeeded, adds as many more from `next` as there is room for.
    #[cfg(any(target_arch = "x86_64", test))]
    #[inline(always)]
    pub fn repeat_valu(&mut self, mut next: impl FnMut() -> Option<TracePoint>) {
        let entries = &mut self.wave.instructions;
        let (mut count, mut latest) = (entries.len(), self.finish - 1);
        for room in entries.spare_capacity_mut() {
            let Some(TracePoint { time, nibble }) = next() else { break };
            prefetch(room, 512);
            room.write(Instruction::traced(time, Category::Valu, 0, 1, nibble));
            (count, latest) = (count + 1, time);
        }
        // SAFETY: the entries up to there have just been written.
        unsafe { entries.set_len(count) };
        (self.timeline.since, self.finish) = (self.timeline.since.max(latest), latest + 1);
    }

    #[inline(always)]
    pub fn try_inst(&mut self, code: &Code, at: TracePoint) -> bool {
        let applies = code.action == Action::Issue
            && code.rate == Rate::One
            && self.try_issue(code.category, code.cycles, at);
        if applies {
            self.wave.end = at.time;
        }
        applies
    }

    #[inline(always)]
    fn try_issue(
        &mut self,
        category: Category,
        cycles: u16,
        TracePoint { time, nibble }: TracePoint,
    ) -> bool {
        let end = time + Cycle::from(cycles);
        if self.conditions != 0 {
            false
        } else if self.timeline.state == State::Exec {
            self.try_push((time, category, 0, end), nibble, |timeline| {
                timeline.since = timeline.since.max(time);
                true
            })
        } else {
            let start = self.timeline.since.min(time);
            self.timeline.state == State::Stall
                && self.try_push((start, category, time - start, end), nibble, |timeline| {
                    timeline.try_enter(State::Exec, time)
                })
        }
    }

    #[inline(always)]
    pub fn try_immediate(&mut self, TracePoint { time, nibble }: TracePoint) -> bool {
        let start = self.finish.min(time);
        self.conditions == 0
            && self.try_push(
                (start, Category::Immediate, time - start, time + 1),
                nibble,
                |timeline| {
                    // If only the first of these two succeeds, the general method repeats it, which
                    // does no harm.
                    timeline.try_enter(State::Wait, start)
                        && timeline.try_enter(State::Exec, time + 1)
                },
            )
    }

    #[inline(always)]
    pub fn try_ready(&mut self, time: Cycle) -> bool {
        self.conditions == 0
            && time > self.replay_end
            && self.timeline.try_enter(State::Stall, time)
    }

    /// Adds an entry from its start, category, stall and end, if the timeline takes it too.
    #[inline(always)]
    fn try_push(
        &mut self,
        (start, category, stall, end): (Cycle, Category, Cycle, Cycle),
        nibble: u64,
        log: impl FnOnce(&mut Timeline<true>) -> bool,
    ) -> bool {
        let entries = &mut self.wave.instructions;
        let duration = end.wrapping_sub(start);
        let Some(room) = entries.spare_capacity_mut().first_mut() else { return false };
        if duration > Instruction::MAX_STALL.into() || !log(&mut self.timeline) {
            return false;
        }
        prefetch(room, 512);
        room.write(Instruction::traced(start, category, 0, duration as i32, nibble))
            .set_stall(stall as u32);
        // SAFETY: the first spare entry has just been written.
        unsafe { entries.set_len(entries.len() + 1) };
        self.finish = end;
        true
    }
}
