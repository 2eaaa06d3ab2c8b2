//! The store drain: a wave cannot end before its last stores have completed.

use wavesight_sqtt::{Cycle, Wave};

use super::Outstanding;
use crate::split::{Owned, life};

/// The cycles that `s_endpgm` takes to issue on gfx9. Now and then it takes twice as long.
const ISSUE_CYCLES: Cycle = 4;
/// A wave that has nothing left to wait for ends within this many cycles of `s_endpgm`.
const LONGEST_ENDING_CYCLES: u64 = 64;

/// The end of a wave that drains its stores.
pub(crate) struct Drain {
    /// What `s_endpgm` owns, from the end of the instruction before it.
    pub owned: Owned,
    /// How many of those cycles, from the first on, are the drain. The rest are its issue.
    pub cycles: u64,
}

impl Drain {
    /// That of `wave`, if it has one. Its instruction number `index` ends the program and would
    /// otherwise have `owned`, and the one before ended `free` cycles after its begin.
    pub fn of(
        wave: &Wave,
        index: usize,
        (free, owned): (u64, Owned),
        outstanding: &Outstanding,
    ) -> Option<Self> {
        let [last] = wave.instructions[index..] else { return None };
        // A raw gfx9 trace has the drain before `s_endpgm`. AMD's JSON has it within that
        // instruction, and ends the wave 4 cycles earlier. Both agree on the instruction's issue.
        let issue = last.time.saturating_add(last.stall().into());
        let end = if life(last.end(), wave.end) > LONGEST_ENDING_CYCLES {
            wave.end
        } else if last.end().saturating_sub(issue) <= 2 * ISSUE_CYCLES {
            issue
        } else {
            last.end().saturating_sub(ISSUE_CYCLES)
        };
        let cycles = life(wave.begin, end.min(wave.end)).saturating_sub(free);
        let all = cycles.max(owned.start + owned.cycles - free);
        (cycles > 0 && outstanding.has_stores(wave))
            .then_some(Self { owned: Owned { start: free, cycles: all, stalled: 0 }, cycles })
    }
}
