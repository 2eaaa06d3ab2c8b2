//! Keeps the ledger: hands each SIMD's settled time to a walk, and sums what the walks find.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_sqtt::Cycle;

use super::merge::{Cursor, in_windows};
use super::track::OVERHANG;
use super::walk::{Shares, Walk};
use super::{Coincidence, Entry, Pipe, Track};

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
pub(super) const ENTRIES: usize = (1 << Entry::ALL.len()) - 1;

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
            for (set, cycles) in walk.cycles_by_set() {
                *self.0[walk.unit as usize].cycles_by_set.entry(set).or_default() += cycles;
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
                ours.shares[renumber(account) as usize].merge(shares);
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
