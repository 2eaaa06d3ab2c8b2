//! Counters as both containers store them: series and groups that refer to each other by index.

use std::sync::Arc;

use super::{DerivedSamples, DerivedSeries, DerivedUnit};

/// No counter reaches this in one sample, and a float still holds every whole number below it.
const IMPOSSIBLE: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
/// A small negative number that was computed without a sign is at least this.
const WRAPPED: f64 = (1_u64 << 63) as f64;
/// How far a percentage may be from the ratio of its components, relative to that plus 1.
const TOLERANCE: f64 = 1e-4;

pub(super) struct Stored {
    pub interval_cycles: u32,
    pub timestamps: Vec<u64>,
    /// The counters and their components.
    pub series: Vec<Series>,
    pub groups: Vec<Group>,
}

pub(super) struct Series {
    pub name: String,
    pub unit: DerivedUnit,
    pub components: Vec<usize>,
    pub values: Arc<[f64]>,
}

pub(super) struct Group {
    pub name: String,
    pub members: Vec<usize>,
}

impl Stored {
    /// The members of the groups, and then whatever else is no component. It gives `None` if there
    /// is nothing to show, and fails with the end of a sentence.
    pub fn resolve(self) -> Result<Option<DerivedSamples>, String> {
        let Self { interval_cycles, timestamps, series, groups } = self;
        let components = series.iter().flat_map(|one| &one.components);
        let members = groups.iter().flat_map(|one| one.members.iter().map(move |it| (it, one)));
        let mut indexes = components.clone().chain(members.clone().map(|(index, _)| index));
        if indexes.any(|&index| index >= series.len()) {
            return Err("refers to a counter that the file does not have".into());
        }
        let mut is_taken = vec![false; series.len()];
        let mut shown = Vec::new();
        for (&index, group) in members {
            if !std::mem::replace(&mut is_taken[index], true) {
                shown.push((index, Some(group.name.clone())));
            }
        }
        components.for_each(|&index| is_taken[index] = true);
        shown.extend((0..series.len()).filter(|&index| !is_taken[index]).map(|it| (it, None)));

        let counters = Vec::from_iter(shown.into_iter().map(|(index, group)| {
            let Series { name, unit, values, .. } = &series[index];
            let ratio = series[index].ratio(&series);
            DerivedSeries {
                name: name.clone(),
                group,
                unit: *unit,
                values: possible(values),
                ratio,
            }
        }));
        let has_any = !timestamps.is_empty() && !counters.is_empty();
        Ok(has_any.then_some(DerivedSamples { interval_cycles, timestamps, counters }))
    }
}

impl Series {
    /// Drivers list the denominator first and the numerator next, but users can define counters of
    /// their own. So that is believed only if it gives the percentage in every sample.
    fn ratio(&self, all: &[Self]) -> Option<[Arc<[f64]>; 2]> {
        let component = |nth: usize| Some(&all[*self.components.get(nth)?].values);
        let (wholes, parts) = (component(0)?, component(1)?);
        let agrees = |(sample, &value): (usize, &f64)| {
            let (part, whole) = (parts[sample], wholes[sample]);
            let ratio = if whole == 0.0 { 0.0 } else { 100.0 * part / whole };
            // AMD's tool stops at 100.
            [ratio, ratio.min(100.0)].iter().any(|it| (value - it).abs() <= TOLERANCE * (1.0 + it))
        };
        (self.unit == DerivedUnit::Percent && self.values.iter().enumerate().all(agrees))
            .then_some(())?;
        // Mesa's hits are requests less misses, which wraps where misses come a sample late.
        let unwrapped = parts.iter().enumerate().map(|(sample, &part)| match component(2) {
            Some(misses) if part >= WRAPPED && misses[sample] > wholes[sample] => {
                or_nan(wholes[sample]) - or_nan(misses[sample])
            }
            _ => or_nan(part),
        });
        Some([unwrapped.collect(), possible(wholes)])
    }
}

fn or_nan(value: f64) -> f64 {
    if (0.0..IMPOSSIBLE).contains(&value) { value } else { f64::NAN }
}

fn possible(values: &Arc<[f64]>) -> Arc<[f64]> {
    if values.iter().any(|&value| or_nan(value).is_nan()) {
        values.iter().copied().map(or_nan).collect()
    } else {
        Arc::clone(values)
    }
}
