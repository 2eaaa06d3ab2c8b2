//! The derived counters of an `.rgp` file, summed over all samples and over those of each dispatch.

use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{DerivedSamples, DerivedSeries, DerivedUnit};
use wavesight_model::{Dispatch, RunModel, TickScale};

use super::Doubt;

/// The counters that the driver sampled on the whole GPU. No bound and no finding uses them.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DerivedCounters {
    /// The shader cycles between two samples, as the driver asked for them.
    pub interval_cycles: u32,
    /// How many samples there are.
    pub samples: usize,
    /// The time from the end of the first to the end of the last.
    pub microseconds: f64,
    /// Each counter over all samples, idle time included.
    pub counters: Vec<DerivedCounter>,
    /// The dispatches of one whole launch that the real-time records place among the samples.
    pub dispatches: Vec<DerivedWindow>,
}

/// One derived counter.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DerivedCounter {
    /// Its name, as the file spells it.
    pub name: String,
    /// The name of its group, if it is in one.
    pub group: Option<String>,
    /// What `value` is measured in.
    pub unit: DerivedUnit,
    /// Why it may be wrong; null if nothing says so.
    pub doubt: Option<Doubt>,
    /// Its figure over all samples.
    #[serde(flatten)]
    pub total: DerivedTotal,
}

/// A derived counter over some samples.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DerivedTotal {
    /// Their sum, or for a percentage 100 × `numerator` ÷ `denominator`. Null if that is not known.
    pub value: Option<f64>,
    /// For a percentage, the sum of its numerators, such as the hits.
    pub numerator: Option<f64>,
    /// For a percentage, the sum of its denominators, such as the requests.
    pub denominator: Option<f64>,
}

/// The samples that overlap the waves of one dispatch. They include whatever else ran then.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DerivedWindow {
    /// Its number, as `--dispatch` takes it.
    pub dispatch: String,
    /// The first of those samples, counted from 0.
    pub first_sample: usize,
    /// How many they are.
    pub samples: usize,
    /// The time that they cover.
    pub microseconds: f64,
    /// One for each of the run's derived counters, in their order.
    pub counters: Vec<DerivedTotal>,
}

impl DerivedCounters {
    pub(super) fn of(all: &DerivedSamples, model: &RunModel) -> Self {
        let times = &all.timestamps;
        let scales = model.tick_scales(times[0]);
        let mut dispatches = Vec::from_iter(model.dispatches.iter().filter_map(|dispatch| {
            let Range { start, end } = samples_during(dispatch, &scales, times)?;
            Some(DerivedWindow {
                dispatch: dispatch.number.clone(),
                first_sample: start,
                samples: end - start,
                microseconds: model.microseconds(times[end - 1] - times[start - 1]),
                counters: Vec::new(),
            })
        }));
        let counters = all.counters.iter().zip(Doubt::of_each(all)).map(|(series, doubt)| {
            let sums = Sums::of(series);
            for DerivedWindow { first_sample, samples, counters, .. } in &mut dispatches {
                counters.push(sums.total(*first_sample..*first_sample + *samples));
            }
            let (name, group) = (series.name.clone(), series.group.clone());
            let total = sums.total(0..times.len());
            DerivedCounter { name, group, unit: series.unit, doubt, total }
        });
        Self {
            interval_cycles: all.interval_cycles,
            samples: times.len(),
            microseconds: model.microseconds(times[times.len() - 1] - times[0]),
            counters: counters.collect(),
            dispatches,
        }
    }
}

/// The samples from the first wave of `dispatch` to its last, if they cover all of that time.
fn samples_during(
    dispatch: &Dispatch,
    scales: &BTreeMap<u32, TickScale>,
    timestamps: &[u64],
) -> Option<Range<usize>> {
    dispatch.whole_launch()?;
    let (mut begin, mut end) = (f64::INFINITY, f64::NEG_INFINITY);
    for (engine, cycles) in &dispatch.spans {
        let scale = scales.get(engine)?;
        begin = begin.min(scale.tick_at(cycles.start)?);
        end = end.max(scale.tick_at(cycles.end)?);
    }
    let tick = |timestamp: &u64| (timestamp - timestamps[0]) as f64;
    let first = timestamps.partition_point(|it| tick(it) <= begin);
    let last = timestamps.partition_point(|it| tick(it) < end);
    // Nothing says when sample 0 begins.
    (0 < first && first <= last && last < timestamps.len()).then_some(first..last + 1)
}

/// Running sums of a counter, so that the work does not grow with the dispatches.
enum Sums {
    Amount(Vec<f64>),
    Ratio([Vec<f64>; 2]),
    Unknown,
}

impl Sums {
    fn of(series: &DerivedSeries) -> Self {
        let running = |values: &[f64]| {
            let sums = [0.0].iter().chain(values).scan(0.0, |sum, value| {
                *sum += value;
                Some(*sum)
            });
            sums.collect()
        };
        match &series.ratio {
            Some([parts, wholes]) => Self::Ratio([running(parts), running(wholes)]),
            None if series.unit.adds_up() => Self::Amount(running(&series.values)),
            None => Self::Unknown,
        }
    }

    fn total(&self, samples: Range<usize>) -> DerivedTotal {
        // An impossible value makes a sum NaN, which fails this test too.
        let sum =
            |sums: &[f64]| Some(sums[samples.end] - sums[samples.start]).filter(|&it| it >= 0.0);
        match self {
            Self::Amount(sums) => DerivedTotal { value: sum(sums), ..DerivedTotal::default() },
            Self::Ratio([parts, wholes]) => {
                let (numerator, denominator) = (sum(parts), sum(wholes));
                let ratio = numerator.zip(denominator).map(|(part, whole)| 100.0 * part / whole);
                DerivedTotal { value: ratio.filter(|it| it.is_finite()), numerator, denominator }
            }
            Self::Unknown => DerivedTotal::default(),
        }
    }
}
