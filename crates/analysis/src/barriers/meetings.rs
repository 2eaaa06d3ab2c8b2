//! Finds the waves that met at each barrier, and what the last of them was doing.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_sqtt::Cycle;

use crate::Ledger;
use crate::pipe::Track;

/// No compute unit holds more waves. The bound keeps the work on a damaged trace linear.
const MAX_CANDIDATES: usize = 128;

/// The meetings at each barrier, by account.
#[derive(Default)]
pub(crate) struct Meetings(pub FxHashMap<u32, Lateness>);

#[derive(Default)]
pub(crate) struct Lateness {
    pub meetings: u64,
    pub most_waves: usize,
    pub last_wave_counts: Vec<u64>,
    pub last_wave_cycles: Ledger,
    /// `last_wave_cycles`, by account.
    pub accounts: FxHashMap<u32, u64>,
}

/// The cycles in which `track` was in its barrier number `nth`, both ends included.
fn stay(track: &Track, nth: usize) -> Option<(Cycle, Cycle)> {
    track.arrivals.get(nth).map(|arrival| (track.at(arrival.time), track.at(arrival.release)))
}

fn stays(track: &Track) -> impl Iterator<Item = (Cycle, Cycle)> {
    (0..).map_while(|nth| stay(track, nth))
}

/// Whether two waves with these stays in their barriers are of one workgroup. Not every trace
/// numbers workgroups, but their waves are in every barrier together.
pub(crate) fn move_together(
    one: impl Iterator<Item = (Cycle, Cycle)>,
    other: impl Iterator<Item = (Cycle, Cycle)>,
) -> bool {
    one.zip(other).all(|(ours, theirs)| ours.0.max(theirs.0) <= ours.1.min(theirs.1))
}

impl Meetings {
    /// Takes the arrivals of the workgroups whose first barrier lies within `settled`.
    ///
    /// `tracks` are of one trace, and include every wave that overlaps `settled`.
    pub fn settle(&mut self, tracks: &mut [Track], settled: &Range<Cycle>) {
        let mut firsts = BTreeMap::<_, Vec<_>>::new();
        for (index, track) in tracks.iter().enumerate() {
            if let Some(stay) = stay(track, 0) {
                let key = (track.place.cu, track.workgroup);
                firsts.entry(key).or_default().push((stay, track.begin, track.place, index));
            }
        }
        for mut firsts in firsts.into_values() {
            firsts.sort_unstable();
            let mut rest = &firsts[..];
            while let Some(&((start, mut end), ..)) = rest.first() {
                let overlapping = rest.iter().take_while(|&&((arrival, release), ..)| {
                    let overlaps = arrival <= end;
                    end = if overlaps { end.max(release) } else { end };
                    overlaps
                });
                let (candidates, later) = rest.split_at(overlapping.count());
                rest = later;
                let opens = settled.start == Cycle::MIN || settled.start < start;
                if opens && (settled.end == Cycle::MAX || end < settled.end) {
                    for candidates in candidates.chunks(MAX_CANDIDATES) {
                        self.divide(candidates.iter().map(|one| &tracks[one.3]).collect());
                    }
                    candidates.iter().for_each(|one| tracks[one.3].arrivals = Vec::new());
                }
            }
        }
    }

    fn divide(&mut self, mut candidates: Vec<&Track>) {
        candidates.sort_by_key(|track| (track.begin, track.place));
        let mut workgroups: Vec<Vec<&Track>> = Vec::new();
        for track in candidates {
            match workgroups.iter_mut().find(|group| move_together(stays(group[0]), stays(track))) {
                Some(group) => group.push(track),
                None => workgroups.push(vec![track]),
            }
        }
        workgroups.iter().for_each(|waves| self.add(waves));
    }

    fn add(&mut self, waves: &[&Track]) {
        for nth in 0.. {
            let ranked = waves.iter().enumerate();
            let arrivals = ranked.filter_map(|(rank, wave)| Some((stay(wave, nth)?.0, rank)));
            let (Some(first), Some(last)) = (arrivals.clone().min(), arrivals.max()) else { break };
            if first == last {
                break;
            }
            let (wave, rank) = (waves[last.1], last.1);
            let lateness = self.0.entry(wave.arrivals[nth].account).or_default();
            lateness.meetings += 1;
            lateness.most_waves = lateness.most_waves.max(waves.len());
            if first.0 < last.0 {
                lateness.count_last(rank, 1);
            }
            // Going no further back than its previous barrier keeps the work linear.
            let floor = nth.checked_sub(1).map_or(0, |previous| wave.arrivals[previous].time);
            let from = wave.since_begin(first.0).max(floor);
            let mut to = wave.arrivals[nth].time;
            let earlier = &wave.steps[..wave.steps.partition_point(|step| step.time() < to)];
            for step in earlier.iter().rev() {
                let Some(entry) = step.entry().filter(|_| from < to) else { break };
                let cycles = to - step.time().max(from);
                lateness.last_wave_cycles[entry] += cycles;
                *lateness.accounts.entry(step.account()).or_default() += cycles;
                to = step.time();
            }
        }
    }

    pub fn merge(&mut self, other: Self, renumber: impl Fn(u32) -> u32) {
        for (account, theirs) in other.0 {
            self.0.entry(renumber(account)).or_default().merge(&theirs, &renumber);
        }
    }
}

impl Lateness {
    fn count_last(&mut self, rank: usize, times: u64) {
        self.last_wave_counts.resize(self.last_wave_counts.len().max(rank + 1), 0);
        self.last_wave_counts[rank] += times;
    }

    pub fn merge(&mut self, other: &Self, renumber: impl Fn(u32) -> u32) {
        self.meetings += other.meetings;
        self.most_waves = self.most_waves.max(other.most_waves);
        other.last_wave_counts.iter().enumerate().for_each(|(rank, &n)| self.count_last(rank, n));
        self.last_wave_cycles += other.last_wave_cycles;
        for (&account, cycles) in &other.accounts {
            *self.accounts.entry(renumber(account)).or_default() += cycles;
        }
    }
}
