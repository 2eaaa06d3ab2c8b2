//! Lays stretches of time side by side, so that none overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use wavesight_sqtt::Cycle;

#[derive(Default)]
pub(super) struct LaneAllocator {
    taken: BinaryHeap<Reverse<(Cycle, u32)>>,
    free: BinaryHeap<Reverse<u32>>,
    pub count: u32,
}

impl LaneAllocator {
    /// The lowest lane that is free for `time`. Times must come in the order of their starts.
    pub fn take(&mut self, time: Range<Cycle>) -> u32 {
        while let Some(&Reverse((_, lane))) = self.taken.peek().filter(|one| one.0.0 <= time.start)
        {
            self.taken.pop();
            self.free.push(Reverse(lane));
        }
        let lane = self.free.pop().map_or(self.count, |lane| lane.0);
        self.count = self.count.max(lane + 1);
        self.taken.push(Reverse((time.end, lane)));
        lane
    }
}
