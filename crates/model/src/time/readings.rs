//! The real-time records of one engine, each of which pairs a shader cycle with a real-time tick.
//!
//! The cycle count does not keep pace with time while the GPU idles, so a rate holds only between
//! the records next to the cycles in question.

use std::ops::Range;

use wavesight_sqtt::{Cycle, Generation, Realtime};

/// The real-time clock advances by this many ticks at once.
const TICK_STEP: f64 = 4.0;
/// From gfx12 on a record is due every 256 cycles, and can appear at any cycle before the next.
const GFX12_DELAY_CYCLES: f64 = 256.0;
/// No rate is given that could be wrong by more than this fraction.
const MOST_ERROR: f64 = 0.02;
/// A rate stands for a span only if this much of the span lies between records.
const LEAST_COVERAGE: f64 = 0.75;

/// Beyond this many records, those that add nothing to their neighbours are dropped.
const KEPT_IN_FULL: usize = 4096;
/// A record adds nothing if it is within so many ticks of the line through its neighbours, and
/// those are at most `LONGEST_THINNED_TICKS` apart.
const THINNING_TOLERANCE_TICKS: f64 = 16.0;
const LONGEST_THINNED_TICKS: f64 = 4096.0;

#[derive(Default)]
pub(super) struct Readings {
    /// In order of their cycles, of which no two are equal.
    all: Vec<Realtime>,
    delay_cycles: f64,
}

/// Some cycles, and the real-time ticks that they took.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub cycles: f64,
    pub ticks: f64,
}

impl Rate {
    pub fn hertz(self, realtime_hertz: u64) -> f64 {
        realtime_hertz as f64 * self.cycles / self.ticks
    }

    pub fn plus(self, other: Self) -> Self {
        Self { cycles: self.cycles + other.cycles, ticks: self.ticks + other.ticks }
    }
}

/// The ticks from `earlier` to `later`. A float cannot hold the clock itself exactly.
pub(super) fn ticks_between(earlier: Realtime, later: Realtime) -> f64 {
    later.realtime_clock.wrapping_sub(earlier.realtime_clock) as i64 as f64
}

/// How far `cycle` is on the way from `earlier` to `later`.
fn progress(earlier: Realtime, later: Realtime, cycle: Cycle) -> f64 {
    let since = |cycle: Cycle| cycle.abs_diff(earlier.shader_clock) as f64;
    since(cycle) / since(later.shader_clock)
}

impl Readings {
    pub fn new(generation: Generation) -> Self {
        let delay_cycles = if generation >= Generation::Gfx12 { GFX12_DELAY_CYCLES } else { 0.0 };
        Self { all: Vec::new(), delay_cycles }
    }

    pub fn add(&mut self, reading: Realtime) {
        if self.all.last().is_some_and(|last| reading.shader_clock <= last.shader_clock) {
            return;
        }
        if let [.., before, last] = self.all[..]
            && self.all.len() > KEPT_IN_FULL
        {
            let across = ticks_between(before, reading);
            let expected = across * progress(before, reading, last.shader_clock);
            let off = (ticks_between(before, last) - expected).abs();
            if off <= THINNING_TOLERANCE_TICKS && across <= LONGEST_THINNED_TICKS {
                self.all.pop();
            }
        }
        self.all.push(reading);
    }

    /// At most one of the two has any.
    pub fn merge(&mut self, other: Self) {
        self.all.extend(other.all);
    }

    pub fn all(&self) -> &[Realtime] {
        &self.all
    }

    /// The rate during `span`, by interpolation at its two ends, if that is accurate.
    pub fn rate(&self, span: Range<Cycle>) -> Option<Rate> {
        let start = span.start.max(self.all.first()?.shader_clock);
        let end = span.end.min(self.all.last()?.shader_clock);
        let cycles = (start < end).then(|| end.abs_diff(start) as f64)?;
        let first = self.all.partition_point(|one| one.shader_clock <= start) - 1;
        let last = self.all.partition_point(|one| one.shader_clock < end);
        let around = &self.all[first..=last];

        // The ticks are a weighted sum of up to four records, and so is their error.
        let early = progress(around[0], around[1], start);
        let late = progress(self.all[last - 1], self.all[last], end);
        let terms =
            [(first, early - 1.0), (first + 1, -early), (last - 1, 1.0 - late), (last, late)];
        let weight = |index| terms.iter().filter(|it| it.0 == index).map(|it| it.1).sum::<f64>();
        let mut indexes = terms.map(|(index, _)| index).to_vec();
        indexes.sort_unstable();
        indexes.dedup();
        let weighted =
            indexes.iter().map(|&at| weight(at) * ticks_between(around[0], self.all[at]));
        let ticks: f64 = weighted.sum();
        let uncertain_records = indexes.iter().map(|&at| weight(at).abs()).sum::<f64>() / 2.0;
        let error = uncertain_records * (TICK_STEP / ticks + self.delay_cycles / cycles);

        let is_covered = cycles >= LEAST_COVERAGE * span.end.abs_diff(span.start) as f64;
        let never_goes_back = around.is_sorted_by_key(|one| one.realtime_clock);
        (is_covered && never_goes_back && ticks > 0.0 && error <= MOST_ERROR)
            .then_some(Rate { cycles, ticks })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(shader_clock: Cycle, ticks: u64) -> Realtime {
        let mut reading = Realtime::default();
        (reading.shader_clock, reading.realtime_clock) = (shader_clock, (1 << 60) + ticks);
        reading
    }

    fn readings(generation: Generation, all: impl IntoIterator<Item = (Cycle, u64)>) -> Readings {
        let mut readings = Readings::new(generation);
        all.into_iter().for_each(|(cycle, ticks)| readings.add(reading(cycle, ticks)));
        readings
    }

    fn ticks(readings: &Readings, span: Range<Cycle>) -> Option<f64> {
        readings.rate(span).map(|rate| rate.ticks.round())
    }

    #[test]
    fn only_the_records_next_to_a_span_count() {
        let all = [(1000, 0), (2000, 9000), (10_000, 9400), (14_000, 9800), (15_000, 50_000)];
        let readings = readings(Generation::Gfx11, all);
        assert_eq!(ticks(&readings, 3000..5000), Some(100.0));
        assert_eq!(ticks(&readings, 6000..12_000), Some(400.0));
        assert_eq!(ticks(&readings, 2000..14_000), Some(800.0));
    }

    #[test]
    fn a_rate_that_the_records_cannot_fix_is_not_given() {
        let short = readings(Generation::Gfx11, [(1000, 0), (3000, 100)]);
        assert_eq!(ticks(&short, 1500..2500), None);
        let steady = readings(Generation::Gfx12, (1..200).map(|n| (256 * n, 8 * n as u64)));
        assert_eq!(ticks(&steady, 256..10_496), None);
        assert_eq!(ticks(&steady, 256..25_856), Some(800.0));
        assert_eq!(ticks(&steady, 256..100_000), None);
        let wrapped = readings(Generation::Gfx11, [(1000, 500), (9000, 0), (20_000, 2000)]);
        assert_eq!(ticks(&wrapped, 2000..19_000), None);
    }

    #[test]
    fn thinning_keeps_the_edges_of_an_idle_gap() {
        let gap = |n: Cycle| if n > 50_000 { 1000 } else { 0 };
        let all = (1..100_000).map(|n| (256 * n, 8 * n as u64 + gap(n)));
        let readings = readings(Generation::Gfx12, all);
        assert!(readings.all.len() < KEPT_IN_FULL + 300);
        assert_eq!(ticks(&readings, 256 * 49_900..256 * 50_000), Some(800.0));
        assert_eq!(ticks(&readings, 256 * 50_001..256 * 50_101), Some(800.0));
    }
}
