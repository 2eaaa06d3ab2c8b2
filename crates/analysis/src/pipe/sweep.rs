//! Walks through time on each SIMD, and gives every cycle to the pipe or to an entry of the ledger.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_sqtt::Cycle;

use super::merge::{Change, Cursor, in_windows};
use super::track::OVERHANG;
use super::{Coincidence, Entry, Pipe, StateChange, Track};

/// The pipes that a ledger can be kept for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Matrix,
    Valu,
}

impl Unit {
    pub(super) const fn state(self) -> u8 {
        Entry::ALL.len() as u8 + self as u8
    }
}

/// A set of states has a bit for each; these are the bits of the entries.
const ENTRIES: usize = (1 << Entry::ALL.len()) - 1;
const SETS: usize = 2 << Unit::Valu.state();

/// Shares are counted in these parts of a cycle, which up to 16 waves divide exactly.
const PARTS: u64 = 720_720;
const PARTS_EACH: [u64; 64] = {
    let (mut table, mut waves) = ([0; 64], 1);
    while waves < table.len() {
        table[waves] = PARTS / waves as u64;
        waves += 1;
    }
    table
};

/// How an account's cycles fell on the pipe.
///
/// A wave subtracts a running clock on entering the account and adds it on leaving, hence the
/// wrapping arithmetic.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shares {
    idle_parts: u64,
    /// Wave cycles during which the pipe was busy.
    pub covered_cycles: u64,
}

impl Shares {
    /// Its share of the ledger, in whole cycles.
    pub fn idle_cycles(&self) -> u64 {
        self.idle_parts.saturating_add(PARTS / 2) / PARTS
    }

    #[inline(always)]
    fn add(&mut self, idle_parts: u64, covered_cycles: u64) {
        self.idle_parts = self.idle_parts.wrapping_add(idle_parts);
        self.covered_cycles = self.covered_cycles.wrapping_add(covered_cycles);
    }
}

/// The ledgers of both units. Which one counts is known only when every wave has been seen.
#[derive(Default)]
pub(crate) struct Sweep([Book; 2]);

#[derive(Default)]
struct Book {
    cycles_by_set: BTreeMap<usize, u64>,
    shares: Vec<Shares>,
}

impl Sweep {
    /// Accounts for what `tracks` have in `settled` and has not been accounted for yet.
    ///
    /// They are of one trace, and include every wave that overlaps `settled`.
    pub fn settle(
        &mut self,
        tracks: &mut [Track],
        settled: &Range<Cycle>,
        units: &[Unit],
        accounts: usize,
    ) {
        // A wave that ended just before the span may have left a pipe busy.
        let start = settled.start.saturating_add_unsigned(OVERHANG);
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for (index, track) in tracks.iter_mut().enumerate() {
            let from = if settled.start == Cycle::MIN { 0 } else { track.since_begin(start) };
            let to = if settled.end == Cycle::MAX {
                track.extent()
            } else {
                track.since_begin(settled.end)
            };
            let old = if track.swept.is_empty() { from..from } else { track.swept.clone() };
            if from < to {
                track.swept = from.min(old.start)..to.max(old.end);
                let new = [track.swept.start..old.start, old.end..track.swept.end];
                let new = new.into_iter().filter(|part| !part.is_empty());
                let simd = (track.place.cu, track.place.simd);
                new.for_each(|part| parts.entry(simd).or_default().push((index, part)));
            }
        }
        if parts.is_empty() {
            return;
        }
        let mut walks = Vec::from_iter(units.iter().map(|&unit| Walk::new(unit)));
        for &unit in units {
            self.0[unit as usize].shares.resize(accounts, Shares::default());
        }
        for parts in parts.into_values() {
            let cursors = parts.into_iter().flat_map(|(index, part)| {
                let track = &tracks[index];
                let lanes = units.iter().map(|&unit| &track.busy[unit as usize]);
                let lanes = lanes.chain([&track.steps]);
                lanes.filter_map(move |lane| Cursor::new(track, lane, part.clone()))
            });
            in_windows(&mut Vec::from_iter(cursors), |start, changes| {
                for walk in &mut walks {
                    walk.follow(start, changes, &mut self.0[walk.unit as usize].shares);
                }
            });
        }
        for walk in walks {
            for busy in [0, 1 << walk.unit.state()] {
                // The first of these sets has no entry, so no wave was resident.
                let sets = (busy..).zip(&walk.cycles_by_set[busy..=busy + ENTRIES]).skip(1);
                for (set, cycles) in sets.filter(|&(_, &cycles)| cycles > 0) {
                    *self.0[walk.unit as usize].cycles_by_set.entry(set).or_default() += cycles;
                }
            }
        }
    }

    pub fn merge(&mut self, other: Self, accounts: usize, renumber: impl Fn(u32) -> u32) {
        for (ours, theirs) in self.0.iter_mut().zip(other.0) {
            for (set, cycles) in theirs.cycles_by_set {
                *ours.cycles_by_set.entry(set).or_default() += cycles;
            }
            ours.shares.resize(accounts, Shares::default());
            for (shares, account) in theirs.shares.into_iter().zip(0..) {
                ours.shares[renumber(account) as usize]
                    .add(shares.idle_parts, shares.covered_cycles);
            }
        }
    }

    pub fn shares(&self, unit: Unit, account: u32) -> Shares {
        self.0[unit as usize].shares.get(account as usize).copied().unwrap_or_default()
    }

    /// The figures of `unit` that come from the sweep.
    pub fn pipe(&self, unit: Unit) -> Pipe {
        let mut pipe = Pipe::default();
        let mut coincidences = BTreeMap::new();
        for (&set, &cycles) in &self.0[unit as usize].cycles_by_set {
            let present = Entry::ALL.iter().copied().filter(|&entry| set >> entry as u8 & 1 == 1);
            let empty =
                || Coincidence { states: present.collect(), idle_cycles: 0, busy_cycles: 0 };
            let row = coincidences.entry(set & ENTRIES).or_insert_with(empty);
            pipe.resident_cycles += cycles;
            if set >> unit.state() & 1 == 1 {
                row.busy_cycles += cycles;
                pipe.busy_cycles += cycles;
            } else {
                row.idle_cycles += cycles;
                pipe.idle_cycles[row.states[0]] += cycles;
                row.states.iter().for_each(|&entry| pipe.idle_bound_cycles[entry] += cycles);
            }
        }
        pipe.utilisation = crate::fraction(pipe.busy_cycles, pipe.resident_cycles);
        pipe.coincidences = coincidences.into_values().collect();
        pipe.coincidences.sort_by_key(|row| Reverse(row.idle_cycles + row.busy_cycles));
        pipe
    }
}

/// The state of a SIMD, as one unit's ledger sees it.
struct Walk {
    unit: Unit,
    now: Cycle,
    /// How many lanes are in each state.
    counts: [u32; 16],
    /// The states that any is in.
    set: usize,
    /// For each entry, the idle time that a wave has earned if it was in that entry all along.
    idle_clocks: [u64; 16],
    busy_clock: u64,
    cycles_by_set: Box<[u64; SETS]>,
}

impl Walk {
    fn new(unit: Unit) -> Self {
        let cycles_by_set = Box::new([0; SETS]);
        Self {
            unit,
            now: 0,
            counts: [0; 16],
            set: 0,
            idle_clocks: [0; 16],
            busy_clock: 0,
            cycles_by_set,
        }
    }

    /// The hottest loop of a report. It has no branch that depends on the trace.
    fn follow(&mut self, start: Cycle, changes: &[Change], shares: &mut [Shares]) {
        let (mut set, mut busy_clock) = (self.set, self.busy_clock);
        let mut now = self.now.wrapping_sub(start) as u64;
        let relevant = ENTRIES | 1 << self.unit.state();
        for change in changes {
            let cycles = change.time().wrapping_sub(now);
            now = change.time();
            let seen = set & relevant;
            let total = &mut self.cycles_by_set[seen % SETS];
            *total = total.wrapping_add(cycles);
            let busy = std::hint::select_unpredictable(seen > ENTRIES, cycles, 0);
            busy_clock = busy_clock.wrapping_add(busy);
            let winner = (set | 1 << StateChange::ABSENT).trailing_zeros() as usize % 16;
            let each = PARTS_EACH[self.counts[winner] as usize % PARTS_EACH.len()];
            let clock = &mut self.idle_clocks[winner];
            *clock = clock.wrapping_add((cycles - busy).wrapping_mul(each));

            let (left, entered) = (change.left(), change.entered());
            shares[left.account() as usize].add(self.idle_clocks[left.state()], busy_clock);
            let clock = self.idle_clocks[entered.state()];
            shares[entered.account() as usize].add(clock.wrapping_neg(), busy_clock.wrapping_neg());
            let count = &mut self.counts[left.state()];
            *count = count.wrapping_sub(1);
            set ^= usize::from(*count == 0) << left.state();
            let count = &mut self.counts[entered.state()];
            set ^= usize::from(*count == 0) << entered.state();
            *count = count.wrapping_add(1);
        }
        (self.set, self.busy_clock) = (set, busy_clock);
        self.now = start.wrapping_add_unsigned(now);
    }
}
