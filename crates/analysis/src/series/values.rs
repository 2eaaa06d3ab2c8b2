//! The shader data that no marker table explains, summed up.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

/// What waves wrote with `s_ttracedata` and no marker table explains, on every compute unit.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ShaderValues {
    /// How many values were written.
    pub count: u64,
    /// The least of them.
    pub min_value: u32,
    /// The greatest of them.
    pub max_value: u32,
    /// How many different ones there are. Null if that is more than 4,096.
    pub distinct_values: Option<u64>,
    /// The most frequent first, and then the least. Empty if `distinct_values` is null.
    pub values: Vec<ValueCount>,
    /// Whether there are more than `values` lists.
    pub values_truncated: bool,
}

/// One value of shader data.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ValueCount {
    /// The value.
    pub value: u32,
    /// How often it was written.
    pub count: u64,
}

impl ShaderValues {
    /// So many different values are counted. It bounds the memory for addresses or time stamps.
    pub const MAX_DISTINCT: usize = 4096;

    pub(super) fn of(tally: &Tally, top: usize) -> Option<Self> {
        let counts = tally.by_value.iter().flatten();
        let mut values = Vec::from_iter(counts.map(|(&value, &count)| ValueCount { value, count }));
        values.sort_unstable_by_key(|one| (Reverse(one.count), one.value));
        let distinct = tally.by_value.as_ref().map(FxHashMap::len);
        values.truncate(top);
        (tally.count > 0).then_some(Self {
            count: tally.count,
            min_value: tally.min,
            max_value: tally.max,
            distinct_values: distinct.map(|distinct| distinct as u64),
            values,
            values_truncated: distinct.is_none_or(|distinct| distinct > top),
        })
    }
}

/// Counts values, with the same result in any order.
pub(super) struct Tally {
    pub count: u64,
    min: u32,
    max: u32,
    /// `None` once there are too many.
    by_value: Option<FxHashMap<u32, u64>>,
}

impl Default for Tally {
    fn default() -> Self {
        Self { count: 0, min: u32::MAX, max: 0, by_value: Some(FxHashMap::default()) }
    }
}

impl Tally {
    pub fn add(&mut self, value: u32) {
        self.count += 1;
        (self.min, self.max) = (self.min.min(value), self.max.max(value));
        self.add_times(value, 1);
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        match other.by_value {
            Some(counts) => counts.into_iter().for_each(|(value, n)| self.add_times(value, n)),
            None => self.by_value = None,
        }
    }

    fn add_times(&mut self, value: u32, times: u64) {
        if let Some(counts) = &mut self.by_value {
            *counts.entry(value).or_default() += times;
        }
        self.by_value.take_if(|counts| counts.len() > ShaderValues::MAX_DISTINCT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distinct_values_are_counted_up_to_the_limit_over_all_engines() {
        let merged = |last: u32| {
            let [mut one, other] = [0..=3000, 2000..=last].map(|values| {
                let mut tally = Tally::default();
                values.for_each(|value| tally.add(value));
                tally
            });
            one.merge(other);
            ShaderValues::of(&one, 1).unwrap()
        };
        let within = merged(4095);
        assert_eq!(within.distinct_values, Some(4096));
        assert_eq!((within.values[0].value, within.values[0].count), (2000, 2));
        let beyond = merged(4096);
        assert_eq!((beyond.count, beyond.min_value, beyond.max_value), (5098, 0, 4096));
        assert!(beyond.distinct_values.is_none() && beyond.values.is_empty());
        assert!(beyond.values_truncated);
    }
}
