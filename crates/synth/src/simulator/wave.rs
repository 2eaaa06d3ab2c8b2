//! The state of one simulated wave.

use std::collections::BTreeMap;

use wavesight_sqtt::{Cycle, Place};

use super::Branch;
use super::recorder::Recorder;
use crate::listing::Counter;
use crate::random::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Starting,
    Running,
    /// Between the arrival at an `s_barrier` and the release.
    InBarrier,
    /// At `s_endpgm`.
    Ending,
}

#[derive(Debug)]
pub(super) struct Wave {
    pub place: Place,
    /// Its workgroup's place among those of the compute unit.
    pub group: usize,
    /// Its number in the workgroup.
    pub member: u32,
    pub phase: Phase,
    /// The index of its next instruction.
    pub row: usize,
    pub executed: u64,
    /// How many barriers it has arrived at.
    pub arrivals: u64,
    pub return_addresses: Vec<u64>,
    /// How often it met each counted branch, by row.
    pub visits: BTreeMap<usize, u64>,
    /// When its memory accesses complete, earliest first.
    pub outstanding: Vec<(Cycle, Counter)>,
    /// `None` for a wave whose instructions are not traced.
    pub recorder: Option<Recorder>,
}

impl Wave {
    /// Whether the branch at its row is taken this time.
    pub fn takes(&mut self, rule: Branch, random: &mut Random) -> bool {
        let mut is_last_of = |count| {
            let visits = self.visits.entry(self.row).or_default();
            *visits += 1;
            visits.is_multiple_of(count)
        };
        match rule {
            Branch::Never => false,
            Branch::Always => true,
            Branch::Loop(count) => !is_last_of(count),
            Branch::Exit(count) => is_last_of(count),
            Branch::UnlessWave(member) => self.member != member,
            Branch::InWaves(first, last) => (first..=last).contains(&self.member),
            Branch::Percent(percent) => random.below(100) < percent,
        }
    }

    /// Adds an access that completes at `done`, or after the earlier ones of its kind.
    pub fn access(&mut self, counter: Counter, now: Cycle, done: Cycle) {
        self.outstanding.retain(|&(done, _)| done > now);
        let done = done.max(self.drained(&[counter], 0));
        let position = self.outstanding.partition_point(|&(other, _)| other <= done);
        self.outstanding.insert(position, (done, counter));
    }

    /// When no more than `most` accesses of these kinds are outstanding.
    pub fn drained(&self, counters: &[Counter], most: usize) -> Cycle {
        let mut latest_first = self.outstanding.iter().rev().filter(|a| counters.contains(&a.1));
        latest_first.nth(most).map_or(0, |&(done, _)| done)
    }
}
