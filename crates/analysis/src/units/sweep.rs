//! Plays the waves of each SIMD in time order, as far as the decoder has settled them.

use std::collections::BTreeMap;

use wavesight_capture::{Context, DispatchKey, Fold, Selection};
use wavesight_isa::PipeCycles;
use wavesight_sqtt::{Cycle, OtherSimd, Pc, Record, Wave};

use super::Stretches;
use super::pipes::{LANES, Lane, Pipes};
use crate::waits::semantics_at;
use crate::{PcTable, split};

/// The fold behind [`super::Units`]. It needs a whole trace, in order.
pub(super) struct Sweep<'a> {
    selection: &'a Selection,
    pipe_cycles: PcTable<Option<Option<PipeCycles>>>,
    /// The index in `tallies` of each launch and entry point, if it is selected.
    indexes: BTreeMap<DispatchKey, Option<u32>>,
    tallies: Vec<Tally>,
    simds: BTreeMap<(u8, u8), Simd>,
    neighbour: Vec<OtherSimd>,
    settled: Cycle,
    finished: BTreeMap<DispatchKey, Tally>,
}

#[derive(Default)]
pub(super) struct Tally {
    pub busy: [u64; LANES],
    pub rows: PcTable<Row>,
}

#[derive(Default)]
pub(super) struct Row {
    pub total: Stretches,
    pub hidden: Stretches,
}

#[derive(Default)]
struct Simd {
    pipes: Pipes,
    unplayed: Vec<Interval>,
    lanes_until: [Cycle; LANES],
    /// Waves that reach beyond the history of the pipes.
    waiting: Vec<WaitingWave>,
}

#[derive(Clone, Copy)]
struct Interval {
    start: Cycle,
    end: Cycle,
    lane: Lane,
    tally: Option<u32>,
}

struct WaitingWave {
    tally: u32,
    begin: Cycle,
    end: Cycle,
    steps: Vec<Step>,
}

struct Step {
    pc: Pc,
    attempt: Cycle,
    stall: u32,
    issue: u32,
    lane: Lane,
}

impl Step {
    fn times(&self) -> [Cycle; 3] {
        let issue = self.attempt.saturating_add(self.stall.into());
        [self.attempt, issue, issue.saturating_add(self.issue.into())]
    }
}

impl<'a> Sweep<'a> {
    pub fn new(selection: &'a Selection) -> Self {
        Self {
            selection,
            pipe_cycles: PcTable::default(),
            indexes: BTreeMap::new(),
            tallies: Vec::new(),
            simds: BTreeMap::new(),
            neighbour: Vec::new(),
            settled: Cycle::MIN,
            finished: BTreeMap::new(),
        }
    }

    pub fn finish(mut self) -> BTreeMap<DispatchKey, Tally> {
        self.settle(Cycle::MAX);
        for (key, index) in std::mem::take(&mut self.indexes) {
            let tally = index.map(|index| std::mem::take(&mut self.tallies[index as usize]));
            self.absorb(tally.map(|tally| (key, tally)));
        }
        self.finished
    }

    fn absorb(&mut self, tallies: impl IntoIterator<Item = (DispatchKey, Tally)>) {
        for (key, theirs) in tallies {
            let ours = self.finished.entry(key).or_default();
            ours.busy = std::array::from_fn(|at| ours.busy[at].saturating_add(theirs.busy[at]));
            ours.rows.merge(&theirs.rows, |ours, theirs| {
                ours.total.add(theirs.total);
                ours.hidden.add(theirs.hidden);
            });
        }
    }

    /// Waves that are not selected get no tally, but still keep the pipes busy.
    fn tally_of(&mut self, wave: &Wave, context: &Context<'_>) -> Option<u32> {
        let key = self.selection.key_of(wave, context.code)?;
        *self.indexes.entry(key).or_insert_with(|| {
            self.selection.includes_kernel(key.entry, context.code).then(|| {
                self.tallies.push(Tally::default());
                self.tallies.len() as u32 - 1
            })
        })
    }

    fn settle(&mut self, time: Cycle) {
        if time <= self.settled {
            return;
        }
        self.settled = time;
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
        // Each wave is a sorted run, which the stable sort merges.
        self.unplayed.sort_by_key(|interval| interval.start);
        let due = self.unplayed.partition_point(|interval| interval.start < time);
        for Interval { start, end, lane, tally } in self.unplayed.drain(..due) {
            self.pipes.issue(lane, start, end - start);
            if let Some(tally) = tally {
                let until = &mut self.lanes_until[lane as usize];
                let busy = &mut tallies[tally as usize].busy[lane as usize];
                *busy = busy.saturating_add(split::life(start.max(*until), end));
                *until = end.max(*until);
            }
        }
        self.pipes.advance(time);

        for wave in self.waiting.extract_if(.., |wave| wave.end <= time) {
            let rows = &mut tallies[wave.tally as usize].rows;
            let (mut previous_end, mut hint) = (wave.begin, 0);
            for step in &wave.steps {
                let [attempt, issue, end] = step.times();
                let idle = split::life(previous_end, attempt);
                let times = [attempt - idle as Cycle, attempt, issue, end];
                let row = rows.at(step.pc);
                row.total.add(Stretches {
                    idle,
                    stall: step.stall.into(),
                    issue: step.issue.into(),
                });
                row.hidden.add(self.pipes.hidden(step.lane, times, &mut hint));
                previous_end = end;
            }
        }
        self.pipes.forget_before(self.waiting.iter().map(|wave| wave.begin).fold(time, Cycle::min));
    }
}

impl Fold for Sweep<'_> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        if wave.instructions.is_empty() {
            return;
        }
        let tally = self.tally_of(wave, context);
        let simd = self.simds.entry((wave.place.cu, wave.place.simd)).or_default();
        let slot = split::issue_slot(context.generation) as Cycle;
        let life =
            wave.begin..wave.begin.saturating_add(split::life(wave.begin, wave.end) as Cycle);
        simd.unplayed.push(Interval {
            start: life.start,
            end: life.end,
            lane: Lane::Resident,
            tally,
        });
        let mut last_end = life.end;
        let steps = wave.instructions.iter().map(|instruction| {
            let pc = instruction.pc;
            let look_up = || semantics_at(pc, context).pipe_cycles;
            let pipe_cycles = *self.pipe_cycles.at(pc).get_or_insert_with(look_up);
            let lane = Lane::of(instruction.category, pipe_cycles.is_some());
            let stall = instruction.stall();
            let issue = (instruction.duration.max(0) as u32).saturating_sub(stall);
            let step = Step { pc, attempt: instruction.time, stall, issue, lane };
            let [_, start, end] = step.times();
            let start = match (lane, pipe_cycles) {
                (Lane::Other, _) => start.max(end.saturating_sub(slot)),
                (_, Some(PipeCycles::TracedAfter(lead))) => start.saturating_add(lead.into()),
                _ => start,
            };
            if start < end {
                simd.unplayed.push(Interval { start, end, lane, tally });
            }
            last_end = last_end.max(end);
            step
        });
        let steps = steps.collect();
        let waiting = |tally| WaitingWave { tally, begin: wave.begin, end: last_end, steps };
        simd.waiting.extend(tally.map(waiting));
    }

    fn record(&mut self, record: Record<'_>, _: &Context<'_>) {
        match record {
            Record::OtherSimd(batch) => self.neighbour.extend(batch),
            Record::Progress(progress) => self.settle(progress.settled.end),
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        self.absorb(other.finish());
    }
}
