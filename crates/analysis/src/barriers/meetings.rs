//! Finds the waves that met at each barrier, and what the last of them was doing.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_sqtt::Cycle;

use crate::Ledger;
use crate::pipe::{Member, Track};

/// No compute unit holds more waves. The bound keeps the work on a damaged trace linear.
const MAX_CANDIDATES: usize = 128;

/// Waves are of one workgroup if they share their barriers for so long, which a long wave need not
/// be kept beyond.
const TRIAL_CYCLES: Cycle = 1 << 19;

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

/// Its first stay, and the others that are over before `limit`.
fn stays(track: &Track, limit: Cycle) -> impl Iterator<Item = (Cycle, Cycle)> {
    (0..).map_while(move |nth| stay(track, nth).filter(|stay| nth == 0 || stay.1 < limit))
}

/// Whether two waves with these stays in their barriers are of one workgroup. Not every trace
/// numbers workgroups, but their waves are in every barrier together.
pub(crate) fn move_together(
    one: impl Iterator<Item = (Cycle, Cycle)>,
    other: impl Iterator<Item = (Cycle, Cycle)>,
) -> bool {
    one.zip(other).all(|(ours, theirs)| ours.0.max(theirs.0) <= ours.1.min(theirs.1))
}

/// Makes members of the waves whose first barrier, and the trial after it, lie within `settled`.
fn find_workgroups(tracks: &mut [Track], settled: &Range<Cycle>) {
    let mut firsts = BTreeMap::<_, Vec<_>>::new();
    for (index, track) in tracks.iter().enumerate().filter(|(_, track)| track.member.is_none()) {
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
            let limit = end.saturating_add(TRIAL_CYCLES);
            let is_running = candidates.iter().any(|one| tracks[one.3].is_running);
            let opens = settled.start == Cycle::MIN || settled.start < start;
            if opens
                && (settled.end == Cycle::MAX || if is_running { limit } else { end } < settled.end)
            {
                for candidates in candidates.chunks(MAX_CANDIDATES) {
                    divide(tracks, candidates.iter().map(|one| one.3).collect(), limit);
                }
            }
        }
    }
}

/// Divides the tracks with these indexes into workgroups, by their barriers before `limit`.
fn divide(tracks: &mut [Track], mut candidates: Vec<usize>, limit: Cycle) {
    let origin = |track: &Track| (track.begin, track.place);
    candidates.sort_by_key(|&index| origin(&tracks[index]));
    let mut workgroups: Vec<Vec<usize>> = Vec::new();
    for index in candidates {
        let stays = |index: usize| stays(&tracks[index], limit);
        match workgroups.iter_mut().find(|group| move_together(stays(group[0]), stays(index))) {
            Some(group) => group.push(index),
            None => workgroups.push(vec![index]),
        }
    }
    for group in workgroups {
        let (workgroup, waves) = (origin(&tracks[group[0]]), group.len());
        for (rank, index) in group.into_iter().enumerate() {
            tracks[index].member = Some(Member { workgroup, waves, rank });
        }
    }
}

impl Meetings {
    /// Takes the meetings that are known, of the workgroups whose first barrier lies in `settled`.
    /// Returns the time from which the other meetings need the steps of waves.
    ///
    /// `tracks` are of one trace, and include all that overlaps `settled`.
    pub fn settle(&mut self, tracks: &mut [Track], settled: &Range<Cycle>) -> Cycle {
        let signal = |track: &Track| Some(track.at(track.signal?));
        let newcomers = tracks.iter().filter(|it| it.member.is_none() && it.arrivals.is_empty());
        let known_until = newcomers.filter_map(signal).fold(settled.end, Cycle::min);
        find_workgroups(tracks, &(settled.start..known_until));

        let mut workgroups = BTreeMap::<_, Vec<_>>::new();
        for track in tracks.iter_mut() {
            if let Some(member) = track.member {
                workgroups.entry(member.workgroup).or_default().push((member, track));
            }
        }
        for mut waves in workgroups.into_values() {
            let running = waves.iter().filter(|(_, wave)| wave.is_running);
            let known = running.map(|(_, wave)| wave.arrivals.len()).min().unwrap_or(usize::MAX);
            self.add(&waves, known);
            for (_, wave) in &mut waves {
                let last = wave.arrivals.drain(..known.min(wave.arrivals.len())).next_back();
                wave.previous_arrival = last.map_or(wave.previous_arrival, |last| last.time);
            }
        }
        let waiting = tracks.iter().filter_map(|it| stay(it, 0).map(|stay| stay.0).or(signal(it)));
        waiting.fold(settled.end, Cycle::min)
    }

    /// Adds up to `count` meetings of one workgroup.
    fn add(&mut self, waves: &[(Member, &mut Track)], count: usize) {
        for nth in 0..count {
            let arrivals = waves.iter().enumerate();
            let arrivals = arrivals.filter_map(|(index, (member, wave))| {
                Some((stay(wave, nth)?.0, member.rank, index))
            });
            let (Some(first), Some(last)) = (arrivals.clone().min(), arrivals.max()) else { break };
            if first == last {
                break;
            }
            let (Member { waves: size, rank, .. }, wave) = (waves[last.2].0, &*waves[last.2].1);
            let lateness = self.0.entry(wave.arrivals[nth].account).or_default();
            lateness.meetings += 1;
            lateness.most_waves = lateness.most_waves.max(size);
            if first.0 < last.0 {
                lateness.count_last(rank, 1);
            }
            // Going no further back than its previous barrier keeps the work linear.
            let floor = nth
                .checked_sub(1)
                .map_or(wave.previous_arrival, |previous| wave.arrivals[previous].time);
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
