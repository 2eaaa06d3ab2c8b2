//! Streamed counters over time.

use wavesight_sqtt::{CounterSample, Cycle};

use super::counters::{self, BANK, BUSY, COUNTERS, Counters, UNITS};

/// Beyond this many steps they double in length, which bounds the memory.
const MAX_STEPS: u64 = 1 << 18;
/// Samples do not lie on the grid of steps, so with one step for each a lone peak would be halved.
const STEPS_PER_SAMPLE: u64 = 16;

/// The counters of all sampled compute units, in equal steps of time from cycle 0.
pub struct CounterCurves {
    interval: u64,
    step: u64,
    /// A sample counts in each cycle of the interval that it ends.
    sums: Vec<[u64; COUNTERS]>,
}

/// A unit's utilisation: `factor` times one counter over another.
pub struct Ratio {
    /// The unit's name, such as `MFMA`.
    pub unit: &'static str,
    /// The index of the unit's counter.
    pub counter: usize,
    /// The index of the counter of busy cycles.
    pub busy: usize,
    /// The busy cycles that one count stands for.
    pub factor: f64,
}

impl Counters {
    /// How each of `utilisation` follows from `counters`.
    pub fn ratios(&self) -> Vec<Ratio> {
        let names = self.counters.iter().map(|counter| counter.name.clone().unwrap_or_default());
        let names = Vec::from_iter(names);
        let ratios = UNITS.iter().filter_map(|&(unit, name, factor)| {
            let counter = counters::position(&names, name)?;
            let busy = counters::position(&names, BUSY)?;
            Some(Ratio { unit, counter, busy, factor })
        });
        ratios.collect()
    }
}

impl CounterCurves {
    /// For counters that were sampled every `interval` cycles.
    pub fn new(interval: u64) -> Self {
        Self { interval, step: (interval / STEPS_PER_SAMPLE).max(1), sums: Vec::new() }
    }

    /// The length of a step.
    pub fn step_cycles(&self) -> u64 {
        self.step
    }

    /// How many steps there are.
    pub fn steps(&self) -> usize {
        self.sums.len()
    }

    /// The mean of each counter in step number `step`, as a count for one sampling interval.
    pub fn means(&self, step: usize) -> [f64; COUNTERS] {
        self.sums[step].map(|sum| sum as f64 / self.step as f64)
    }

    fn coarsen(&mut self) {
        self.step *= 2;
        let pairs = self.sums.chunks(2).map(|pair| pair.iter().copied().reduce(add));
        self.sums = pairs.flatten().collect();
    }

    fn add(&mut self, sample: &CounterSample) {
        let end = (sample.time.max(0) as u64).max(self.interval);
        while end / self.step >= MAX_STEPS {
            self.coarsen();
        }
        let mut from = end - self.interval;
        while from < end {
            let step = from / self.step;
            let next = end.min((step + 1) * self.step);
            self.sums.resize(self.sums.len().max(step as usize + 1), [0; COUNTERS]);
            let sums = &mut self.sums[step as usize][usize::from(sample.bank) * BANK..];
            for (sum, value) in sums.iter_mut().zip(sample.values) {
                *sum = sum.saturating_add(u64::from(value) * (next - from));
            }
            from = next;
        }
    }

    /// Takes the samples of an engine whose times lie `offset` cycles later on the shared axis.
    pub fn add_all(&mut self, samples: &[CounterSample], offset: Cycle) {
        for mut sample in samples.iter().copied().filter(counters::is_measured) {
            sample.time = sample.time.saturating_add(offset);
            self.add(&sample);
        }
    }

    /// Takes the samples of `other`.
    pub fn merge(&mut self, mut other: Self) {
        while self.step != other.step {
            if self.step < other.step { self.coarsen() } else { other.coarsen() }
        }
        self.sums.resize(self.sums.len().max(other.sums.len()), [0; COUNTERS]);
        self.sums.iter_mut().zip(other.sums).for_each(|(ours, theirs)| *ours = add(*ours, theirs));
    }
}

fn add(one: [u64; COUNTERS], other: [u64; COUNTERS]) -> [u64; COUNTERS] {
    std::array::from_fn(|counter| one[counter].saturating_add(other[counter]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curves(samples: &[(i64, u16)]) -> CounterCurves {
        let mut curves = CounterCurves::new(100);
        for &(time, value) in samples {
            let mut sample = CounterSample::default();
            (sample.time, sample.bank, sample.values) = (time, 1, [0, value, 0, 0]);
            curves.add(&sample);
        }
        curves
    }

    #[test]
    fn a_sample_counts_in_the_interval_before_it_and_no_count_is_lost() {
        let mut near = curves(&[(125, 40), (225, 80)]);
        let at = |cycle: u64| near.means((cycle / near.step_cycles()) as usize)[5];
        assert_eq!([20, 35, 115, 135, 215].map(at), [0.0, 40.0, 40.0, 80.0, 80.0]);
        near.merge(curves(&[(i64::MAX, 8)]));
        assert!(near.steps() as u64 <= MAX_STEPS);
        assert_eq!(near.sums.iter().map(|sums| sums[5]).sum::<u64>(), 128 * 100);
    }
}
