//! The waves of every compute unit, of which the trace has only the start and the end.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Cycle, Place, Record, Wave};

use super::clocks::Offsets;
use super::lanes::Lanes;
use crate::columns::Columns;

pub struct Resident {
    pub time: Range<Cycle>,
    pub place: Place,
    pub lane: u32,
}

/// The fold over the occupancy records of one dispatch.
#[derive(Default)]
pub struct Residents {
    running: HashMap<(u32, Place), Cycle>,
    latest: HashMap<u32, Cycle>,
    by_unit: BTreeMap<(u32, u8), Vec<Resident>>,
}

pub struct ComputeUnit {
    pub engine: u32,
    pub cu: u8,
    pub lanes: u32,
    /// What has been added to the times of its engine.
    pub offset: Cycle,
    /// In the order of their starts.
    waves: Vec<Resident>,
    pub presence: Presence,
}

impl Residents {
    fn end(&mut self, (engine, place): (u32, Place), begin: Cycle, end: Cycle) {
        let resident = Resident { time: begin..end.max(begin), place, lane: 0 };
        self.by_unit.entry((engine, place.cu)).or_default().push(resident);
    }

    /// A wave whose end is not in the trace lasts as long as anything on its engine, and `traced`
    /// says until when instructions ran there.
    pub fn finish(
        mut self,
        offsets: &Offsets,
        traced: impl Fn(u32) -> Option<Cycle>,
    ) -> Vec<ComputeUnit> {
        for (&engine, latest) in &mut self.latest {
            *latest = traced(engine).map_or(*latest, |end| end.max(*latest));
        }
        for (slot, begin) in std::mem::take(&mut self.running) {
            self.end(slot, begin, self.latest[&slot.0]);
        }
        let units = self.by_unit.into_iter().map(|((engine, cu), mut waves)| {
            waves.sort_unstable_by_key(|wave| (wave.time.start, wave.place, wave.time.end));
            let mut lanes = Lanes::default();
            let offset = offsets.of_engine(engine);
            for Resident { time, lane, .. } in &mut waves {
                *time = time.start.saturating_add(offset)..time.end.saturating_add(offset);
                *lane = lanes.take(time.clone());
            }
            waves.shrink_to_fit();
            let presence = Presence::of(waves.iter());
            ComputeUnit { engine, cu, lanes: lanes.count, offset, waves, presence }
        });
        units.collect()
    }
}

impl Fold for Residents {
    fn wave(&mut self, _: &Wave, _: &Context<'_>) {}

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        let Record::Occupancy(batch) = record else { return };
        for change in batch {
            let slot = (context.engine, change.place);
            let latest = self.latest.entry(context.engine).or_insert(change.time);
            *latest = change.time.max(*latest);
            if let Some(begin) = self.running.remove(&slot) {
                self.end(slot, begin, change.time);
            }
            if change.start {
                self.running.insert(slot, change.time);
            }
        }
    }

    fn merge(&mut self, other: Self) {
        self.running.extend(other.running);
        self.latest.extend(other.latest);
        for (unit, waves) in other.by_unit {
            self.by_unit.entry(unit).or_default().extend(waves);
        }
    }
}

impl ComputeUnit {
    pub fn waves(&self) -> &[Resident] {
        &self.waves
    }

    pub fn waves_in(&self, span: &Range<Cycle>) -> Vec<&Resident> {
        let begun = &self.waves[..self.presence.begins.before(span.end)];
        let running = begun.iter().rev().filter(|wave| wave.time.end >= span.start);
        let mut waves = Vec::from_iter(running.take(self.presence.count_in(span)));
        waves.reverse();
        waves
    }
}

/// How many of some waves ran at any time.
pub struct Presence {
    begins: Moments,
    ends: Moments,
}

/// Times in order, each with the sum of those up to it. Sums wrap; their differences are exact.
struct Moments(Vec<(Cycle, u64)>);

impl Moments {
    fn new(times: impl Iterator<Item = Cycle>) -> Self {
        let mut times = Vec::from_iter(times.map(|time| (time, 0)));
        times.sort_unstable();
        times.iter_mut().fold(0_u64, |sum, (time, so_far)| {
            *so_far = sum.wrapping_add_signed(*time);
            *so_far
        });
        Self(times)
    }

    fn before(&self, time: Cycle) -> usize {
        self.0.partition_point(|moment| moment.0 < time)
    }

    /// The sum of the cycles from each earlier moment to `time`.
    fn elapsed(&self, time: Cycle) -> u64 {
        let earlier = &self.0[..self.before(time)];
        let sum = earlier.last().map_or(0, |moment| moment.1);
        (earlier.len() as u64).wrapping_mul(time as u64).wrapping_sub(sum)
    }
}

impl Presence {
    pub fn of<'a>(waves: impl Iterator<Item = &'a Resident> + Clone) -> Self {
        let begins = Moments::new(waves.clone().map(|wave| wave.time.start));
        Self { begins, ends: Moments::new(waves.map(|wave| wave.time.end)) }
    }

    /// From the first begin to the last end.
    pub fn span(&self) -> Option<Range<Cycle>> {
        Some(self.begins.0.first()?.0..self.ends.0.last()?.0)
    }

    /// The waves that touch `span`.
    pub fn count_in(&self, span: &Range<Cycle>) -> usize {
        self.begins.before(span.end) - self.ends.before(span.start)
    }

    /// The mean number of waves in each column.
    pub fn means(&self, columns: &Columns) -> impl Iterator<Item = f64> {
        let lived = |time| self.begins.elapsed(time).wrapping_sub(self.ends.elapsed(time));
        let mut previous = (columns.span.start, lived(columns.span.start), 0.0);
        (1..=columns.width).map(move |column| {
            let end = columns.start_of(column);
            // A column that is shorter than a cycle repeats the one before.
            if end > previous.0 {
                let so_far = lived(end);
                let mean = so_far.wrapping_sub(previous.1) as f64 / end.abs_diff(previous.0) as f64;
                previous = (end, so_far, mean);
            }
            previous.2
        })
    }
}
