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

/// A wave of a workgroup, and how many of its arrivals have been taken.
struct Attendee<'a> {
    member: Member,
    track: &'a mut Track,
    passed: usize,
}

impl Attendee<'_> {
    fn stay(&self) -> Option<(Cycle, Cycle)> {
        stay(self.track, self.passed)
    }
}

/// When `track` signalled a barrier that it has yet to wait for.
fn signal(track: &Track) -> Option<Cycle> {
    Some(track.at(track.signal?))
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
    /// Returns, in order, the times from which the other meetings may need the steps of waves.
    ///
    /// `tracks` are of one trace, and include all that overlaps `settled`.
    pub fn settle(&mut self, tracks: &mut [Track], settled: &Range<Cycle>) -> Vec<Cycle> {
        let newcomers = tracks.iter().filter(|it| it.member.is_none() && it.arrivals.is_empty());
        let known_until = newcomers.filter_map(signal).fold(settled.end, Cycle::min);
        find_workgroups(tracks, &(settled.start..known_until));

        let mut workgroups = BTreeMap::<_, Vec<_>>::new();
        for track in tracks.iter_mut() {
            if let Some(member) = track.member {
                workgroups.entry(member.workgroup).or_default().push(Attendee {
                    member,
                    track,
                    passed: 0,
                });
            }
        }
        for mut waves in workgroups.into_values() {
            while self.add_next(&mut waves, settled.end) {}
            waves.into_iter().for_each(|wave| drop(wave.track.arrivals.drain(..wave.passed)));
        }
        if !tracks.iter().any(|track| track.is_running) {
            return Vec::new();
        }
        let arrivals = tracks.iter().flat_map(|track| {
            let times = track.arrivals.iter().map(|arrival| track.at(arrival.time));
            times.chain(signal(track)).filter(|&time| time < settled.end)
        });
        let mut times = Vec::from_iter(arrivals.chain([settled.end]));
        times.sort_unstable();
        times
    }

    /// Takes the earliest barrier of one workgroup, unless there is none or a wave may yet turn out to
    /// have been in it. A wave that was not, as one that lost data, only misses that meeting.
    fn add_next(&mut self, waves: &mut [Attendee<'_>], settled_until: Cycle) -> bool {
        let Some(release) = waves.iter().filter_map(|wave| Some(wave.stay()?.1)).min() else {
            return false;
        };
        let may_come = |wave: &Attendee<'_>| {
            let known_until =
                signal(wave.track).map_or(settled_until, |time| time.min(settled_until));
            wave.track.is_running && wave.stay().is_none() && known_until <= release
        };
        if waves.iter().any(may_come) {
            return false;
        }
        let arrival = |wave: &Attendee<'_>| Some(wave.stay()?.0).filter(|&time| time <= release);
        let present = waves.iter().enumerate();
        let present =
            present.filter_map(|(index, wave)| Some((arrival(wave)?, wave.member.rank, index)));
        if let (Some(first), Some(last)) = (present.clone().min(), present.max())
            && first != last
        {
            self.add(first.0, &waves[last.2]);
        }
        for wave in waves.iter_mut().filter(|wave| arrival(wave).is_some()) {
            wave.track.previous_arrival = wave.track.arrivals[wave.passed].time;
            wave.passed += 1;
        }
        true
    }

    /// Adds a meeting from its `first` arrival and its `last` wave.
    fn add(&mut self, first: Cycle, last: &Attendee<'_>) {
        let (wave, arrival) = (&*last.track, last.track.arrivals[last.passed]);
        let lateness = self.0.entry(arrival.account).or_default();
        lateness.meetings += 1;
        lateness.most_waves = lateness.most_waves.max(last.member.waves);
        if first < wave.at(arrival.time) {
            lateness.count_last(last.member.rank, 1);
        }
        // Going no further back than its previous barrier keeps the work linear.
        let (from, mut to) = (wave.since_begin(first).max(wave.previous_arrival), arrival.time);
        let earlier = &wave.steps[..wave.steps.partition_point(|step| step.time() < to)];
        for step in earlier.iter().rev() {
            let Some(entry) = step.entry().filter(|_| from < to) else { break };
            let cycles = to - step.time().max(from);
            lateness.last_wave_cycles[entry] += cycles;
            *lateness.accounts.entry(step.account()).or_default() += cycles;
            to = step.time();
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
