//! Plays the waves of each SIMD in time order, as far as the decoder has settled them.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_capture::{Context, DispatchKey};
use wavesight_isa::PipeCycles;
use wavesight_model::{
    Chunk, Consumer, Event, Needs, RowId, Status, WaveEnd, WaveStart, cycles_between, issue_slot,
};
use wavesight_sqtt::{Cycle, OtherSimd, Record};

use super::Stretches;
use super::pipes::{LANES, Lane, Pipes};

/// The consumer behind [`super::Units`].
#[derive(Default)]
pub(crate) struct UnitSweep {
    /// The index in `tallies` for each dispatch, with one for its complete waves and one for the others.
    indexes: BTreeMap<(DispatchKey, bool), u32>,
    tallies: Vec<Tally>,
    simds: BTreeMap<(u8, u8), Simd>,
    neighbour: Vec<OtherSimd>,
    settled: Option<Cycle>,
}

#[derive(Default)]
pub(super) struct Tally {
    pub busy: [u64; LANES],
    /// By [`RowId`].
    pub rows: Vec<RowSums>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct RowSums {
    pub total: Stretches,
    pub hidden: Stretches,
}

impl Tally {
    fn add(&mut self, row: usize, more: RowSums) {
        self.rows.resize(self.rows.len().max(row + 1), RowSums::default());
        self.rows[row].total.add(more.total);
        self.rows[row].hidden.add(more.hidden);
    }
}

#[derive(Default)]
struct Simd {
    pipes: Pipes,
    unplayed: Vec<Interval>,
    /// For each tally, up to when each lane has been counted as busy.
    lanes_until: Vec<[Cycle; LANES]>,
    /// The chunks that reach beyond the history of the pipes.
    waiting: Vec<WaitingChunk>,
}

#[derive(Clone, Copy)]
struct Interval {
    start: Cycle,
    end: Cycle,
    lane: Lane,
    tally: Option<u32>,
}

pub(crate) struct SweptWave {
    /// A wave that is not selected has none, but still keeps the pipes busy.
    tally: Option<u32>,
    simd: (u8, u8),
    issue_slot: Cycle,
    /// When its latest entry ended.
    previous_end: Cycle,
    /// Up to when it has been counted as resident.
    resident_until: Cycle,
}

impl SweptWave {
    fn resident(&mut self, until: Cycle) -> Interval {
        let start = std::mem::replace(&mut self.resident_until, until);
        Interval { start, end: until, lane: Lane::Resident, tally: self.tally }
    }
}

/// Entries of one wave that have yet to be compared with the history of the pipes.
struct WaitingChunk {
    tally: u32,
    /// When the entry before them ended.
    previous_end: Cycle,
    /// The history that they need.
    span: Range<Cycle>,
    steps: Vec<TimedEntry>,
}

struct TimedEntry {
    row: RowId,
    attempt: Cycle,
    stall: u32,
    issue: u32,
    lane: Lane,
}

impl TimedEntry {
    fn times(&self) -> [Cycle; 3] {
        let issue = self.attempt.saturating_add(self.stall.into());
        [self.attempt, issue, issue.saturating_add(self.issue.into())]
    }
}

impl UnitSweep {
    /// The sums over the measured waves of the dispatch `key`.
    pub(super) fn tally(&self, key: DispatchKey) -> Option<&Tally> {
        let index = self.indexes.get(&(key, true)).or(self.indexes.get(&(key, false)))?;
        Some(&self.tallies[*index as usize])
    }

    fn index_of(&mut self, waves: (DispatchKey, bool)) -> u32 {
        *self.indexes.entry(waves).or_insert_with(|| {
            self.tallies.push(Tally::default());
            self.tallies.len() as u32 - 1
        })
    }

    fn settle(&mut self, time: Cycle) {
        if Some(time) <= self.settled {
            return;
        }
        self.settled = Some(time);
        let due = self.neighbour.extract_if(.., |one| one.time < time).map(|one| Interval {
            start: one.time,
            end: one.time.saturating_add(one.cycles.into()),
            lane: Lane::Neighbour,
            tally: None,
        });
        let due = Vec::from_iter(due);
        for simd in self.simds.values_mut() {
            simd.unplayed.extend(&due);
            simd.play(time, &mut self.tallies);
        }
    }
}

impl Simd {
    fn play(&mut self, time: Cycle, tallies: &mut [Tally]) {
        self.lanes_until.resize(tallies.len(), [Cycle::MIN; LANES]);
        // Each wave is a sorted run, which the stable sort merges.
        self.unplayed.sort_by_key(|interval| interval.start);
        let due = self.unplayed.partition_point(|interval| interval.start < time);
        for Interval { start, end, lane, tally } in self.unplayed.drain(..due) {
            self.pipes.issue(lane, start, end - start);
            if let Some(tally) = tally {
                let until = &mut self.lanes_until[tally as usize][lane as usize];
                let busy = &mut tallies[tally as usize].busy[lane as usize];
                *busy = busy.saturating_add(cycles_between(start.max(*until), end));
                *until = end.max(*until);
            }
        }
        self.pipes.advance(time);

        for chunk in self.waiting.extract_if(.., |chunk| chunk.span.end <= time) {
            let tally = &mut tallies[chunk.tally as usize];
            let (mut previous_end, mut hint) = (chunk.previous_end, 0);
            for step in &chunk.steps {
                let [attempt, issue, end] = step.times();
                let idle = cycles_between(previous_end, attempt);
                let total = Stretches { idle, stall: step.stall.into(), issue: step.issue.into() };
                let hidden = self.pipes.hidden(
                    step.lane,
                    [attempt - idle as Cycle, attempt, issue, end],
                    &mut hint,
                );
                tally.add(step.row.index(), RowSums { total, hidden });
                previous_end = end;
            }
        }
        self.pipes.forget_before(
            self.waiting.iter().map(|chunk| chunk.span.start).fold(time, Cycle::min),
        );
    }
}

impl Consumer for UnitSweep {
    type Wave = SweptWave;

    fn needs(&self) -> Needs {
        Needs::EVERY_WAVE | Needs::STATUS
    }

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<SweptWave> {
        (start.status != Status::NoInstructions).then(|| SweptWave {
            tally: start.dispatch.map(|key| self.index_of((key, start.status == Status::Complete))),
            simd: (start.place.cu, start.place.simd),
            issue_slot: issue_slot(context.generation) as Cycle,
            previous_end: start.begin,
            resident_until: start.begin,
        })
    }

    fn chunk(&mut self, wave: &mut SweptWave, chunk: &Chunk<'_>) {
        let simd = self.simds.entry(wave.simd).or_default();
        simd.unplayed.extend(chunk.all.last().map(|last| wave.resident(last.end)));
        let (previous_end, mut steps) =
            (wave.previous_end, Vec::with_capacity(chunk.entries.len()));
        let mut span = previous_end..previous_end;
        for (row, entry) in
            chunk.steps().flat_map(|(it, entries, _)| entries.iter().map(|entry| (it.row, entry)))
        {
            let (pipe_cycles, stall) = (chunk.rows[row.index()].pipe_cycles, entry.stall());
            let lane = Lane::of(entry.category, pipe_cycles.is_some());
            let issue = (entry.duration.max(0) as u32).saturating_sub(stall);
            let step = TimedEntry { row, attempt: entry.time, stall, issue, lane };
            let [_, start, end] = step.times();
            let start = match (lane, pipe_cycles) {
                (Lane::Other, _) => start.max(end.saturating_sub(wave.issue_slot)),
                (_, Some(PipeCycles::TracedAfter(lead))) => start.saturating_add(lead.into()),
                _ => start,
            };
            simd.unplayed.extend((start < end).then_some(Interval {
                start,
                end,
                lane,
                tally: wave.tally,
            }));
            (span, wave.previous_end) = (span.start.min(entry.time)..span.end.max(end), end);
            steps.push(step);
        }
        simd.waiting.extend(wave.tally.map(|tally| WaitingChunk {
            tally,
            previous_end,
            span,
            steps,
        }));
    }

    fn end(&mut self, mut wave: SweptWave, end: &WaveEnd<'_>, _: &Context<'_>) {
        self.simds.entry(wave.simd).or_default().unplayed.push(wave.resident(end.info.span().end));
    }

    fn event(&mut self, event: &Event<'_>, _: &Context<'_>) {
        match event {
            Event::Other(Record::OtherSimd(batch)) => self.neighbour.extend(*batch),
            Event::Settled(progress) => self.settle(progress.settled.end),
            Event::TraceEnd => self.settle(Cycle::MAX),
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        for (waves, index) in other.indexes {
            let (index, theirs) = (self.index_of(waves), &other.tallies[index as usize]);
            let ours = &mut self.tallies[index as usize];
            ours.busy = std::array::from_fn(|at| ours.busy[at].saturating_add(theirs.busy[at]));
            theirs.rows.iter().enumerate().for_each(|(row, &sums)| ours.add(row, sums));
        }
    }
}
