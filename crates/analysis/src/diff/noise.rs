//! Tells a change from noise, by the spread between workgroups.

use schemars::JsonSchema;
use serde::Serialize;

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
    /// Half the width of the growth's 95% interval. Null if a capture has only one workgroup.
    pub noise: Option<f64>,
    /// What can be said.
    pub verdict: Verdict,
}

/// What a change in time amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The means are equal.
    Same,
    /// They differ by no more than the noise.
    WithinNoise,
    /// They differ, and the noise is not known.
    Uncertain,
    /// It fell by more than the noise.
    Faster,
    /// It grew by more than the noise.
    Slower,
}

/// The number of measurements in one workgroup, and their sum.
pub(super) type Group = (u64, u64);

impl Estimate {
    /// `means` are those of all the measurements in `groups`.
    pub(super) fn of(means: [f64; 2], groups: [&[Group]; 2]) -> Self {
        let change = Change::of(means);
        let noise = spread(groups[0]).zip(spread(groups[1])).map(|((one, m), (other, n))| {
            // Welch's interval, for samples whose sizes and variances differ.
            let freedom = (one + other).powi(2) / (one * one / m + other * other / n);
            if one + other > 0.0 { student_975(freedom) * (one + other).sqrt() } else { 0.0 }
        });
        let verdict = match noise {
            _ if change.growth() == 0.0 => Verdict::Same,
            None => Verdict::Uncertain,
            Some(noise) if change.growth().abs() <= noise => Verdict::WithinNoise,
            Some(_) if change.growth() < 0.0 => Verdict::Faster,
            Some(_) => Verdict::Slower,
        };
        Self { change, noise, verdict }
    }

    /// Whether it grew by more than `fraction`, and by more than the noise if that is known.
    pub fn grew_beyond(&self, fraction: f64) -> bool {
        matches!(self.verdict, Verdict::Slower | Verdict::Uncertain)
            && self.change.growth() > fraction * self.change.before
    }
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
        assert!(!many.grew_beyond(0.05));
    }

    #[test]
    fn growth_must_pass_both_the_noise_and_the_threshold() {
        let slower = estimate(&[(1, 99), (1, 101), (1, 100)], &[(1, 109), (1, 111), (1, 110)]);
        assert_eq!((slower.grew_beyond(0.05), slower.grew_beyond(0.1)), (true, false));
        let alone = estimate(&[(4, 400)], &[(4, 440)]);
        assert_eq!((alone.verdict, alone.grew_beyond(0.05)), (Verdict::Uncertain, true));
    }
}
