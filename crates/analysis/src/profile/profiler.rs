//! Keeps a track of each wave's states until the waves beside it are known, and then accounts for
//! the pipes and the barriers.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_capture::Context;
use wavesight_isa::Control;
use wavesight_model::{
    Chunk, Consumer, Event, InParts, Needs, RowId, WaveEnd, WaveStart, WaveState,
};
use wavesight_sqtt::Cycle;

use super::{CostSummer, SummedWave};
use crate::barriers::Meetings;
use crate::pipe::{Arrival, StateChange, Sweep, Track, Unit};
use crate::waits::Burst;
use crate::{BackPressure, Entry};

/// While waves run, time is settled only once they have so many new steps, since that has a price.
const LEAST_SETTLED_STEPS: usize = 1 << 15;

/// The consumer behind a whole [`Profile`](super::Profile).
///
/// Account n of the summer has two in the ledger: 2n for its own cycles, and 2n + 1 for the idle
/// ones before it.
#[derive(Default)]
pub struct Profiler {
    pub(super) summer: CostSummer,
    pub(super) pressure: BackPressure,
    pub(super) sweep: Sweep,
    pub(super) meetings: Meetings,
    pub(super) has_matrix: bool,
    /// The sum of the cycles for which instructions hold each [`Unit`].
    pub(super) work: [u64; 2],
    pub(super) traces: BTreeMap<usize, Pending>,
    /// The tracks of the waves that are running, which are all of one trace.
    running: Vec<Option<Track>>,
    /// How many steps those have gained since time was last settled.
    new_steps: usize,
    /// How many more they must gain, since settling also goes through the barriers that are open.
    backlog: usize,

    /// Room for the steps of one chunk.
    steps: Vec<StateChange>,
}

/// What is left to do for one trace.
#[derive(Default)]
pub(super) struct Pending {
    pub tracks: Vec<Track>,
    settled: Range<Cycle>,
}

/// What a [`Profiler`] keeps of a wave until its end.
pub struct ProfiledWave {
    summed: SummedWave,
    /// Its index in [`Profiler::running`].
    track: usize,
    burst: Burst,
    /// Up to when its track has steps, counted from its begin.
    traced_until: u64,
}

impl Profiler {
    /// Accounts for `span` of `trace`. All that overlaps it has been added.
    pub(super) fn settle(&mut self, trace: usize, span: Range<Cycle>) {
        let has_running = self.running.iter().any(Option::is_some);
        if has_running && self.new_steps < LEAST_SETTLED_STEPS + self.backlog {
            return;
        }
        let Pending { tracks, settled } = self.traces.entry(trace).or_default();
        if span.is_empty() || span == *settled {
            return;
        }
        let ended = tracks.len();
        let places =
            Vec::from_iter((0..self.running.len()).filter(|&at| self.running[at].is_some()));
        tracks.extend(self.running.iter_mut().filter_map(Option::take));
        let units = if self.has_matrix { &[Unit::Matrix][..] } else { &[Unit::Matrix, Unit::Valu] };
        let needed = self.meetings.settle(tracks, &span);
        self.sweep.settle(tracks, &span, units, 2 * self.summer.accounts.len());
        for (mut track, place) in tracks.drain(ended..).zip(places) {
            track.forget(&needed);
            self.running[place] = Some(track);
        }
        tracks.retain(|track| !track.is_done());
        (*settled, self.new_steps, self.backlog) = (span, 0, 8 * needed.len());
    }

    /// Accounts for what is left, once there are no more waves.
    pub(super) fn settle_all(&mut self) {
        // A pass that was stopped leaves waves without an end.
        self.running.clear();
        for trace in Vec::from_iter(self.traces.keys().copied()) {
            self.traces.entry(trace).or_default().settled = 0..0;
            self.settle(trace, Cycle::MIN..Cycle::MAX);
        }
    }
}

impl Consumer for Profiler {
    type Wave = ProfiledWave;

    fn needs(&self) -> Needs {
        Needs::EXECUTIONS | Needs::SETTLED
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<ProfiledWave> {
        let (summed, burst) = Default::default();
        let track = self.running.iter().position(Option::is_none).unwrap_or_else(|| {
            self.running.push(None);
            self.running.len() - 1
        });
        self.running[track] = Some(Track::new(start));
        Some(ProfiledWave { summed, track, burst, traced_until: 0 })
    }

    fn chunk(&mut self, wave: &mut ProfiledWave, chunk: &Chunk<'_>) {
        let ProfiledWave { summed, track, burst, traced_until } = wave;
        let Some(track) = &mut self.running[*track] else { return };
        let begin = track.begin;
        let since_begin = |time: Cycle| (time - begin) as u64;
        // What lies outside the scope still keeps the pipe busy.
        let mut entry = chunk.first_entry;
        for execution in chunk.all {
            let unit = match execution.state {
                WaveState::Matrix => Some(Unit::Matrix),
                WaveState::Valu if !self.has_matrix => Some(Unit::Valu),
                _ => None,
            };
            if let Some(unit) = unit {
                let (work, cycles) = (execution.work(), u64::from(execution.work_cycles));
                self.has_matrix |= unit == Unit::Matrix;
                self.work[unit as usize] += if execution.is_hit { cycles } else { 0 };
                track.occupy(unit, since_begin(work.start), cycles);
            } else if let Some(in_flight) = execution.loads_in_flight {
                let position = burst.join(entry);
                if execution.is_hit {
                    self.pressure.add(position, in_flight.into(), execution.stall_cycles());
                }
            }
            entry += u64::from(execution.entries);
        }

        summed.follow(chunk.all.last(), chunk.in_scope);
        let mut until = *traced_until;
        // An execution has up to three steps, and a store drain is counted as two executions.
        self.steps.resize(self.steps.len().max(3 * chunk.in_scope.len() + 3), StateChange::end(0));
        let (steps, mut filled) = (&mut self.steps[..], 0);
        self.summer.count(
            chunk.in_scope,
            chunk.releases,
            #[inline(always)]
            |part, account| {
                let [free, attempt, end] = [part.free, part.attempt, part.end].map(since_begin);
                if free > until {
                    std::hint::cold_path();
                    steps[filled] = StateChange::end(until);
                    filled += 1;
                }
                // Whether the wave was idle is hard to predict, so the next step overwrites this one if not.
                steps[filled] = StateChange::new(free, Entry::Nothing, 2 * account + 1);
                filled += usize::from(attempt > free);
                steps[filled] = StateChange::new(attempt, Entry::of(part.state), 2 * account);
                (filled, until) = (filled + 1, end);
                if part.state == WaveState::Barrier && part.is_hit {
                    if chunk.rows[part.row.index()].control == Control::BarrierSignal {
                        track.signal = Some(attempt);
                    } else {
                        let time = track.signal.take().unwrap_or(attempt);
                        track.arrivals.push(Arrival { time, release: end, account: 2 * account });
                    }
                }
            },
        );
        track.steps.pop();
        track.steps.extend_from_slice(&steps[..filled]);
        track.steps.push(StateChange::end(until));
        track.life = chunk.all.last().map_or(track.life, |last| since_begin(last.end));
        // The wait of a wave that is no longer placed would never be seen.
        track.signal.take_if(|_| chunk.all.last().is_some_and(|last| last.row == RowId::UNPLACED));
        self.new_steps += chunk.all.len();
        *traced_until = until;
    }

    fn end(&mut self, wave: ProfiledWave, end: &WaveEnd<'_>, context: &Context<'_>) {
        let Some(mut track) = self.running[wave.track].take() else { return };
        let account = self.summer.end_wave(&wave.summed, &end.tail);
        if !end.tail.is_empty() {
            let [from, to] = [end.tail.start, end.tail.end].map(|time| (time - track.begin) as u64);
            track.steps.push(StateChange::new(from, Entry::Nothing, 2 * account + 1));
            track.steps.push(StateChange::end(to));
        }
        track.end(end.info.life());
        self.traces.entry(context.trace).or_default().tracks.push(track);
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        if let Event::Settled(progress) = event {
            self.settle(context.trace, progress.settled.clone());
        }
    }

    fn merge(&mut self, other: Self) {
        let indexes = self.summer.absorb(other.summer);
        let renumber = |account: u32| 2 * indexes[account as usize / 2] + account % 2;
        self.pressure.merge(other.pressure);
        self.sweep.merge(other.sweep, 2 * self.summer.accounts.len(), renumber);
        self.meetings.merge(other.meetings, renumber);
        self.has_matrix |= other.has_matrix;
        self.work = [0, 1].map(|unit| self.work[unit].saturating_add(other.work[unit]));
        for (trace, Pending { mut tracks, settled: later }) in other.traces {
            tracks.iter_mut().for_each(|track| track.renumber(renumber));
            let ours = self.traces.entry(trace).or_default();
            ours.tracks.append(&mut tracks);
            // Consumers merge in the order of the file, so these two hold the seam between their spans.
            let start = if ours.settled.is_empty() { later.start } else { ours.settled.start };
            if !later.is_empty() {
                self.settle(trace, start..later.end);
            }
        }
    }
}

impl InParts for Profiler {}
