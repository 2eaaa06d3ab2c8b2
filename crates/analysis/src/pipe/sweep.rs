//! Keeps the ledger: hands each SIMD's settled time to a walk, and sums what the walks find.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use wavesight_sqtt::Cycle;

use super::merge::{LanePart, in_windows};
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
pub(crate) struct Sweep(Arc<Mutex<Ledgers>>);

#[derive(Default)]
struct Ledgers {
    books: [Book; 2],
    /// It is done by whichever thread gets to it first.
    waiting: Option<Job<'static>>,
}

/// A span of time to account for.
struct Job<'a> {
    /// The lanes of each SIMD.
    simds: Vec<Vec<LanePart<'a>>>,
    units: &'static [Unit],
    accounts: usize,
}

#[derive(Default)]
struct Book {
    cycles_by_set: BTreeMap<usize, u64>,
    shares: Vec<Shares>,
}

impl Ledgers {
    fn up_to_date(shared: &Mutex<Self>) -> MutexGuard<'_, Self> {
        let mut ledgers = shared.lock().expect("no sweep has panicked");
        ledgers.waiting.take().into_iter().for_each(|job| ledgers.add(job));
        ledgers
    }

    fn add(&mut self, Job { simds, units, accounts }: Job<'_>) {
        let mut walks = Vec::from_iter(units.iter().map(|&unit| Walk::new(unit)));
        for &unit in units {
            self.books[unit as usize].shares.resize(accounts, Shares::default());
        }
        for lanes in simds {
            in_windows(&lanes, |start, changes| {
                for walk in &mut walks {
                    walk.follow(start, changes, &mut self.books[walk.unit as usize].shares);
                }
            });
        }
        for walk in walks {
            for (set, cycles) in walk.cycles_by_set() {
                *self.books[walk.unit as usize].cycles_by_set.entry(set).or_default() += cycles;
            }
        }
    }
}

impl Sweep {
    /// Accounts for what `tracks` have in `settled` and has not been accounted for yet.
    ///
    /// They are of one trace, and include every wave that overlaps `settled`.
    pub fn settle(
        &mut self,
        tracks: &mut [Track],
        settled: &Range<Cycle>,
        units: &'static [Unit],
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
        let has_running = tracks.iter().any(|track| track.is_running);
        let lanes_of = |(index, part): (usize, Range<u64>)| {
            let track = &tracks[index];
            let lanes = units.iter().map(|&unit| &track.busy[unit as usize]).chain([&track.steps]);
            lanes.filter_map(move |lane| LanePart::new(track, lane, part.clone()))
        };
        let simds = parts.into_values().map(|parts| parts.into_iter().flat_map(lanes_of));
        let mut ledgers = Ledgers::up_to_date(&self.0);
        if !has_running || rayon::current_num_threads() == 1 {
            return ledgers.add(Job {
                simds: simds.map(Vec::from_iter).collect(),
                units,
                accounts,
            });
        }
        // A trace with long waves is not divided, so a thread is likely to be free.
        let simds = simds.map(|lanes| lanes.map(LanePart::into_owned).collect()).collect();
        ledgers.waiting = Some(Job { simds, units, accounts });
        drop(ledgers);
        let shared = Arc::downgrade(&self.0);
        rayon::spawn(move || shared.upgrade().iter().for_each(|it| drop(Ledgers::up_to_date(it))));
    }

    pub fn merge(&mut self, other: Self, accounts: usize, renumber: impl Fn(u32) -> u32) {
        let theirs = std::mem::take(&mut Ledgers::up_to_date(&other.0).books);
        for (ours, theirs) in Ledgers::up_to_date(&self.0).books.iter_mut().zip(theirs) {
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
        Ledgers::up_to_date(&self.0).books[unit as usize]
            .shares
            .get(account as usize)
            .copied()
            .unwrap_or_default()
    }

    /// The figures of `unit` that come from the sweep.
    pub fn pipe(&self, unit: Unit) -> Pipe {
        let mut pipe = Pipe::default();
        let mut coincidences = BTreeMap::new();
        for (&set, &cycles) in &Ledgers::up_to_date(&self.0).books[unit as usize].cycles_by_set {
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
