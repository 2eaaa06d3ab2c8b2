//! Tells a change from noise: a kernel's time by the spread between launches, and a wave's figures
//! by that between workgroups.

use std::f64::consts::FRAC_PI_2;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::median;

/// Single launches of one kernel differ by up to this fraction of their time.
const SINGLE_LAUNCH_NOISE: f64 = 0.03;
/// Launches that are shorter than this differ by up to `SHORT_LAUNCH_NOISE_CYCLES`.
const SHORT_LAUNCH_CYCLES: f64 = 100_000.0;
const SHORT_LAUNCH_NOISE_CYCLES: f64 = 20_000.0;

/// A figure in both captures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// In the first capture.
    pub before: f64,
    /// In the second.
    pub after: f64,
}

impl Change {
    /// From the first figure to the second.
    pub fn of([before, after]: [f64; 2]) -> Self {
        Self { before, after }
    }

    /// By how much it grew.
    pub fn growth(&self) -> f64 {
        self.after - self.before
    }

    /// The growth as a fraction of `before`, unless that is 0.
    pub fn relative(&self) -> Option<f64> {
        (self.before != 0.0).then(|| self.growth() / self.before)
    }
}

/// A mean time in both captures, and whether it differs by more than chance would make it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Estimate {
    /// The means.
    #[serde(flatten)]
    pub change: Change,
    /// Half the width of the growth's 95% interval. Null if a capture has only one workgroup, or
    /// the figure is not comparable.
    pub noise: Option<f64>,
    /// What can be said.
    pub verdict: Verdict,
}

/// What a change in a wave's figure amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The means are equal.
    Same,
    /// The means differ by no more than the noise.
    WithinNoise,
    /// The means differ, and the noise is not known.
    Uncertain,
    /// The mean fell by more than the noise.
    Faster,
    /// The mean grew by more than the noise.
    Slower,
    /// The launches differ or cannot be judged, so the figure says nothing about speed.
    NotComparable,
}

/// The number of measurements in one workgroup, and their sum.
pub(super) type Group = (u64, u64);

impl Estimate {
    /// `means` are those of all the measurements in `groups`.
    pub(super) fn of(means: [f64; 2], groups: [&[Group]; 2]) -> Self {
        let change = Change::of(means);
        let noise = spread(groups[0]).zip(spread(groups[1])).map(|(one, other)| welch(one, other));
        let verdict = match noise {
            _ if change.growth() == 0.0 => Verdict::Same,
            None => Verdict::Uncertain,
            Some(noise) if change.growth().abs() <= noise => Verdict::WithinNoise,
            Some(_) if change.growth() < 0.0 => Verdict::Faster,
            Some(_) => Verdict::Slower,
        };
        Self { change, noise, verdict }
    }

    /// Keeps the two figures, and takes back what was said of them.
    pub(super) fn withdraw_verdict(&mut self) {
        (self.noise, self.verdict) = (None, Verdict::NotComparable);
    }
}

/// Half the width of the 95% interval of a difference, from the variance and the degrees of freedom
/// of each side. This is Welch's interval, for samples whose sizes and variances differ.
fn welch((one, m): (f64, f64), (other, n): (f64, f64)) -> f64 {
    let freedom = (one + other).powi(2) / (one * one / m + other * other / n);
    if one + other > 0.0 { student_975(freedom) * (one + other).sqrt() } else { 0.0 }
}

/// The difference between the medians of two sets of launches' times that chance can explain.
pub(super) fn of_times(times: [&[f64]; 2]) -> f64 {
    let [old, new] = times.map(|all| median(all.iter().copied()).unwrap_or(0.0));
    let [old_deviation, new_deviation] = [deviation(times[0], old), deviation(times[1], new)];
    if let Some((old_deviation, new_deviation)) = old_deviation.zip(new_deviation) {
        let of_median = |deviation: f64, all: &[f64]| {
            let launches = all.len() as f64;
            // A median varies π / 2 times as much as a mean, and the median deviation is worth
            // about 0.4 degrees of freedom for each sample.
            (FRAC_PI_2 * deviation * deviation / launches, (0.4 * launches).max(1.0))
        };
        return welch(of_median(old_deviation, times[0]), of_median(new_deviation, times[1]));
    }
    let is_short = old.min(new) < SHORT_LAUNCH_CYCLES;
    let usual = if is_short { SHORT_LAUNCH_NOISE_CYCLES } else { SINGLE_LAUNCH_NOISE * old };
    // A side with several launches may show that this kernel varies by more.
    usual.max(2.0 * old_deviation.or(new_deviation).unwrap_or(0.0))
}

/// The standard deviation of several `times`, estimated from their median deviation from `middle`,
/// so that one cold launch does not count.
fn deviation(times: &[f64], middle: f64) -> Option<f64> {
    let launches = times.len() as f64;
    let typical = median(times.iter().map(|time| (time - middle).abs()))?;
    (times.len() > 1).then(|| 1.4826 * typical * launches / (launches - 0.8))
}

/// The variance of the mean when each group is one independent sample, and its degrees of freedom.
fn spread(groups: &[Group]) -> Option<(f64, f64)> {
    let groups = || groups.iter().filter(|one| one.0 > 0).map(|&(n, sum)| (n as f64, sum as f64));
    let samples = groups().count() as f64;
    let (count, sum) = groups().fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
    let squares: f64 = groups().map(|(n, cycles)| (cycles - sum / count * n).powi(2)).sum();
    (samples > 1.0).then(|| (squares / (count * count) * samples / (samples - 1.0), samples - 1.0))
}

/// The 97.5th percentile of Student's t, to within 1%: a series in 1 / `freedom`, whose last term
/// is fitted to one degree of freedom.
fn student_975(freedom: f64) -> f64 {
    [1.406, 1.590, 2.555, 2.823, 2.372, 1.960]
        .into_iter()
        .fold(0.0, |sum, term| sum / freedom + term)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimate(before: &[Group], after: &[Group]) -> Estimate {
        let mean = |groups: &[Group]| {
            let total = |part: fn(&Group) -> u64| groups.iter().map(part).sum::<u64>() as f64;
            total(|group| group.1) / total(|group| group.0)
        };
        Estimate::of([mean(before), mean(after)], [before, after])
    }

    #[test]
    fn the_percentiles_are_those_of_the_tables() {
        for (freedom, table) in [(1.0, 12.706), (2.0, 4.303), (5.0, 2.571), (30.0, 2.042)] {
            assert!((student_975(freedom) / table - 1.0).abs() < 0.01, "{freedom}");
        }
    }

    #[test]
    fn the_waves_of_a_workgroup_are_one_sample() {
        let groups = |waves: u64, lives: [u64; 3]| lives.map(|life| (waves, waves * life));
        let few = estimate(&groups(1, [90, 100, 110]), &groups(1, [100, 110, 120]));
        let many = estimate(&groups(64, [90, 100, 110]), &groups(64, [100, 110, 120]));
        assert_eq!(few, many);
        // The standard error is the root of 200 / 3, with 4 degrees of freedom.
        assert!((many.noise.unwrap() - 22.67).abs() < 0.02);
        assert_eq!(many.verdict, Verdict::WithinNoise);
    }

    #[test]
    fn a_single_launch_has_the_usual_noise() {
        assert_eq!(of_times([&[200_000.0], &[300_000.0]]), 6_000.0);
        assert_eq!(of_times([&[200_000.0], &[99_999.0]]), 20_000.0);
        assert_eq!(of_times([&[200_000.0, 200_004.0], &[300_000.0]]), 0.03 * 200_002.0);
        assert!(of_times([&[150_000.0, 200_000.0, 250_000.0], &[300_000.0]]) > 100_000.0);
    }

    #[test]
    fn a_cold_launch_does_not_hide_a_change() {
        let before = [25_200.0, 17_200.0, 17_500.0, 17_400.0, 17_300.0];
        assert!(of_times([&before, &before.map(|time| 1.1 * time)]) < 0.05 * 17_400.0);
    }

    #[test]
    fn launches_of_one_kernel_seldom_differ_by_more_than_the_noise() {
        let mut random = fastrand::Rng::with_seed(1);
        for launches in [2, 3, 4, 5, 8, 30] {
            // A sum of twelve uniform numbers is nearly normal, with a deviation of 1.
            let mut sample =
                || Vec::from_iter((0..launches).map(|_| (0..12).map(|_| random.f64()).sum()));
            let (mut false_alarms, mut found) = (0, 0);
            for _ in 0..1000 {
                let (old, new): (Vec<f64>, Vec<f64>) = (sample(), sample());
                let noise = of_times([&old, &new]);
                let growth = median(new).unwrap() - median(old).unwrap();
                false_alarms += u32::from(growth.abs() > noise);
                found += u32::from(growth + 60.0 / f64::from(launches) > noise);
            }
            assert!(false_alarms <= 50 && found >= 850, "{launches}: {false_alarms}, {found}");
        }
    }
}
