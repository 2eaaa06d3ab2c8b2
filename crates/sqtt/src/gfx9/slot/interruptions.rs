//! The stalls and waits of a wave that are not yet in its timeline.

use crate::timeline::Timeline;
use crate::{Cycle, State};

const ROOM: usize = 32;

/// The stalls and waits are stored so that noting one needs no branch on its length, which would be
/// hard to predict.
#[derive(Clone, Debug, Default)]
pub(super) struct Interruptions {
    count: usize,
    /// Bit `n` is set if interruption `n` is a wait rather than a stall.
    waits: u32,
    times: [(Cycle, Cycle); ROOM],
}

impl Interruptions {
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.count >= ROOM
    }

    /// Notes a stall, unless it takes no time.
    #[inline(always)]
    pub fn stall(&mut self, start: Cycle, end: Cycle) {
        self.times[self.count] = (start, end);
        self.count += usize::from(start < end);
    }

    #[inline(always)]
    pub fn wait(&mut self, start: Cycle, end: Cycle) {
        self.waits |= 1 << self.count;
        self.stall(start, end);
    }

    /// Discards the interruptions, and returns the time at which the last one ended.
    pub fn clear(&mut self) -> Cycle {
        let end = self.times[..self.count].last().map_or(Cycle::MIN, |last| last.1);
        (self.count, self.waits) = (0, 0);
        end
    }

    /// Adds the interruptions to the timeline of a wave that has otherwise been executing.
    #[inline]
    pub fn tell(&self, timeline: &mut Timeline<false>) {
        let state = |index| if self.waits >> index & 1 == 1 { State::Wait } else { State::Stall };
        let all = self.times[..self.count].iter().enumerate();
        timeline.interrupt(all.map(|(index, &(start, end))| (state(index), start, end)));
    }
}
