//! The statuses that a [batch](super::batch) has for each wave, in order.

use std::hint::select_unpredictable;

use super::list::{self, GROUP, List, Mark};
use super::token::{SLOTS, Status};

/// Room for all queues and their ends, if every token is an `ISSUE` that names every slot.
const ROOM: usize = ((list::ROOM / 2 + 64) * SLOTS as usize + list::ROOM).next_power_of_two();
const SIMDS: usize = 4;

/// The queues of all waves, one after the other.
#[derive(Debug)]
pub(super) struct Queues {
    /// A bit for each wave that has any status.
    pub waves: u64,
    /// For each wave, the index of its next status.
    heads: [u32; 64],
    marks: [Mark; ROOM + GROUP],
    /// For each of `marks`, the other fields of its [`Head`].
    issues: [Mark; ROOM + GROUP],
    deadlines: [Mark; ROOM + GROUP],
    /// Room for the tokens of one SIMD.
    of_simd: List,
}

/// What a wave does next.
pub(super) struct Head {
    /// Its next status.
    pub first: Mark,
    /// If that is a stall, the status after it; otherwise the same.
    pub issue: Mark,
    /// If those two begin a usual instruction, an `INST` token between `issue` and this ends it.
    /// Otherwise no token is before this.
    pub deadline: Mark,
}

impl Queues {
    #[inline(always)]
    pub fn peek(&self, wave: usize) -> Head {
        let at = self.heads[wave] as usize % ROOM;
        Head { first: self.marks[at], issue: self.issues[at], deadline: self.deadlines[at] }
    }

    #[inline(always)]
    pub fn pop(&mut self, wave: usize, count: u32) {
        self.heads[wave] += count;
    }

    /// Replaces the queues by those of the tokens in `issues`.
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn fill(&mut self, issues: &List) {
        // The waves without a status share one end.
        (self.waves, self.heads, self.marks[0]) = (0, [0; _], Mark::END);
        let mut end = 1;
        for simd in 0..SIMDS {
            self.of_simd.take_simd(issues, simd);
            for slot in self.of_simd.slots() {
                let wave = 16 * simd + slot;
                (self.heads[wave], self.waves) = (end as u32, self.waves | 1 << wave);
                let queue =
                    self.marks[end..].first_chunk_mut().expect("there is room for every queue");
                end += self.of_simd.write_statuses(slot, queue);
                self.marks[end..][..2].fill(Mark::END);
                end += 2;
            }
        }
        self.look_ahead(end);
    }

    /// Fills in the issues and deadlines of the first `count` marks.
    #[inline(never)]
    #[target_feature(enable = "avx2")]
    fn look_ahead(&mut self, count: usize) {
        let count = count.next_multiple_of(GROUP);
        let ahead = |by: usize| &self.marks[by..][..count];
        let (firsts, seconds, thirds, fourths) = (ahead(0), ahead(1), ahead(2), ahead(3));
        let (issues, deadlines) = (&mut self.issues[..count], &mut self.deadlines[..count]);
        for at in 0..count {
            let (first, stalls) = (firsts[at], firsts[at].is(Status::Stalled));
            let either = |stalled: &[Mark], prompt: &[Mark]| {
                select_unpredictable(stalls, stalled[at], prompt[at])
            };
            let (issue, next, after) =
                (either(seconds, firsts), either(thirds, seconds), either(fourths, thirds));
            let is_usual = issue.is(Status::Issued) & (!stalls | (issue.ticks() > first.ticks()));
            // The next stall or issue often precedes the `INST` token, and means the same after it.
            let deadline = select_unpredictable(next.is(Status::Immediate), next, after);
            (issues[at], deadlines[at]) =
                (issue, select_unpredictable(is_usual, deadline, Mark::START));
        }
    }
}
