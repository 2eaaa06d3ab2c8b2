//! Exact order statistics, in memory that follows the number of distinct values.

use rustc_hash::FxHashMap;

/// How often each value occurred, with the least `Example` of it.
#[derive(Clone)]
pub struct Histogram<Example = ()>(FxHashMap<u64, (u64, Example)>);

impl<Example> Default for Histogram<Example> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

/// The order statistics of a histogram that is not empty.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Summary<Example> {
    /// How many values there are.
    pub count: u64,
    /// Their mean.
    pub mean: f64,
    /// Their median; of an even number, the mean of the middle two.
    pub median: f64,
    /// The least value that 95% of them do not exceed.
    pub p95: u64,
    /// The example of the median or, of an even number of values, of the lower middle one.
    pub typical: Example,
}

impl<Example: Copy + Ord> Histogram<Example> {
    /// Counts `value`.
    #[inline]
    pub fn add(&mut self, value: u64, example: Example) {
        self.add_many(value, 1, example);
    }

    #[inline]
    fn add_many(&mut self, value: u64, count: u64, example: Example) {
        let bin = self.0.entry(value).or_insert((0, example));
        *bin = (bin.0 + count, bin.1.min(example));
    }

    /// Counts the values of `other`.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&value, &(count, example))| self.add_many(value, count, example));
    }

    /// Its order statistics, unless it is empty.
    pub fn summary(&self) -> Option<Summary<Example>> {
        let mut bins = Vec::from_iter(self.0.iter().map(|(&value, &(n, one))| (value, n, one)));
        bins.sort_unstable_by_key(|&(value, ..)| value);
        let (mut count, mut sum) = (0, 0);
        for (value, times, _) in &mut bins {
            sum += u128::from(*value) * u128::from(*times);
            count += *times;
            *times = count;
        }
        let ranked = |rank: u64| bins.get(bins.partition_point(|&(_, so_far, _)| so_far < rank));
        let (lower, upper) = (ranked(count.div_ceil(2))?, ranked(count / 2 + 1)?);
        Some(Summary {
            count,
            mean: sum as f64 / count as f64,
            median: (lower.0 + upper.0) as f64 / 2.0,
            p95: ranked((count * 95).div_ceil(100))?.0,
            typical: lower.2,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Histogram;

    #[test]
    fn order_statistics_are_exact() {
        let mut histogram = Histogram::default();
        assert!(histogram.summary().is_none());
        (1..=20).rev().for_each(|value| histogram.add(value * 10, value));
        let even = histogram.summary().unwrap();
        assert_eq!((even.mean, even.median, even.p95, even.typical), (105.0, 105.0, 190, 10));
        histogram.add(100, 3);
        let odd = histogram.summary().unwrap();
        assert_eq!((odd.count, odd.median, odd.p95, odd.typical), (21, 100.0, 190, 3));
    }
}
