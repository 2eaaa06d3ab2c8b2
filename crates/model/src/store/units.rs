//! The waves of every compute unit, of which the trace has only the start and the end.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use wavesight_sqtt::{Cycle, Place};

use super::Columns;
use super::lanes::LaneAllocator;
use crate::SlotWave;

/// One wave of a [`ComputeUnit`].
pub struct Resident {
    /// Its life, on the axis that all engines share.
    pub time: Range<Cycle>,
    /// Its slot.
    pub place: Place,
    /// Its line in a picture in which no two waves of the unit overlap.
    pub lane: u32,
}

/// The waves by engine and compute unit. One whose end is not in the trace ends at `Cycle::MAX`.
#[derive(Default)]
pub(super) struct Residents(BTreeMap<(u32, u8), Vec<Resident>>);

/// The waves of one compute unit, traced or not.
pub struct ComputeUnit {
    /// Its shader engine.
    pub engine: u32,
    /// Its number there.
    pub cu: u8,
    /// How many lanes its waves need.
    pub lanes: u32,
    /// How many of its SIMDs ran any of them.
    pub simds: usize,
    /// What has been added to the times of its engine.
    pub offset: Cycle,
    waves: Vec<Resident>,
    /// How many of its waves ran at any time.
    pub presence: Presence,
}

impl Residents {
    pub fn add(&mut self, engine: u32, wave: &SlotWave, end: Option<Cycle>) {
        if let Some(begin) = wave.begin {
            let resident = Resident {
                time: begin..end.unwrap_or(Cycle::MAX).max(begin),
                place: wave.place,
                lane: 0,
            };
            self.0.entry((engine, wave.place.cu)).or_default().push(resident);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(unit, waves)| self.0.entry(unit).or_default().extend(waves));
    }

    /// Each engine has an `offset` to the shared axis, and a time until which its waves are known
    /// to have `run`. A wave whose end is not in the trace lasts until then.
    pub fn finish(
        self,
        offset: impl Fn(u32) -> Option<Cycle>,
        run: impl Fn(u32) -> Option<Cycle>,
    ) -> Vec<ComputeUnit> {
        let units = self.0.into_iter().map(|((engine, cu), mut waves)| {
            waves.sort_unstable_by_key(|wave| (wave.time.start, wave.place, wave.time.end));
            let mut lanes = LaneAllocator::default();
            let offset = offset(engine).unwrap_or(0);
            let last = run(engine);
            for Resident { time, lane, .. } in &mut waves {
                let end = time.end.min(last.unwrap_or(time.start)).max(time.start);
                *time = time.start.saturating_add(offset)..end.saturating_add(offset);
                *lane = lanes.take(time.clone());
            }
            waves.shrink_to_fit();
            let presence = Presence::of(waves.iter());
            let simds = BTreeSet::from_iter(waves.iter().map(|wave| wave.place.simd)).len();
            ComputeUnit { engine, cu, lanes: lanes.count, simds, offset, waves, presence }
        });
        units.collect()
    }
}

impl ComputeUnit {
    /// Its waves, in the order of their starts.
    pub fn waves(&self) -> &[Resident] {
        &self.waves
    }

    /// The waves that touch `span`.
    pub fn waves_in(&self, span: &Range<Cycle>) -> Vec<&Resident> {
        let begun = &self.waves[..self.presence.begins.before(span.end)];
        let running = begun.iter().rev().filter(|wave| wave.time.end >= span.start);
        let mut waves = Vec::from_iter(running.take(self.presence.count_in(span)));
        waves.reverse();
        waves
    }
}

/// How many of some waves ran at any time.
#[derive(Default)]
pub struct Presence {
    begins: Moments,
    ends: Moments,
}

/// Times in order, each with the sum of those up to it. Sums wrap; their differences are exact.
#[derive(Default)]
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
    pub(super) fn of<'a>(waves: impl Iterator<Item = &'a Resident> + Clone) -> Self {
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
