//! Streamed performance counters (gfx9), and the utilisation that follows from them.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_sqtt::{CounterSample, Cycle};

pub(super) const BANK: usize = 4;
pub(super) const COUNTERS: usize = 2 * BANK;
/// An engine's sampling interval is read off this many samples at its start.
const SAMPLES_FOR_INTERVAL: usize = 4096;
const SHORTEST_INTERVAL: u64 = 32;
/// Samples come nearly in time order, so an interval this far back is complete.
const OPEN_INTERVALS: usize = 64;
const OPERATIONS_PER_COUNT: f64 = 512.0;

pub(super) const BUSY: &str = "BUSY_CU_CYCLES";
/// Each unit, its counter, and the busy cycles of a compute unit that one count stands for.
pub(super) const UNITS: &[(&str, &str, f64)] = &[
    ("MFMA", "VALU_MFMA_BUSY_CYCLES", 0.25),
    ("VALU", "ACTIVE_INST_VALU", 1.0),
    ("LDS", "ACTIVE_INST_LDS", 2.0),
    ("VMEM", "ACTIVE_INST_VMEM", 2.0),
    ("FLAT", "ACTIVE_INST_FLAT", 2.0),
    ("SCA", "ACTIVE_INST_SCA", 1.0),
    ("MISC", "ACTIVE_INST_MISC", 1.0),
];

/// The counters of all sampled compute units.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Counters {
    /// The cycles between two samples of a counter; null if none was sampled twice.
    pub interval_cycles: Option<u64>,
    /// The counters, in the order in which they were asked for.
    pub counters: Vec<Counter>,
    /// The units whose counters are there, if `SQ_BUSY_CU_CYCLES` is too.
    pub utilisation: Vec<UnitUtilisation>,
    /// The busiest of the memory units and of MFMA with VALU, from 0 to 1.
    pub overall_utilisation: Option<f64>,
    /// The matrix work of each type whose `SQ_INSTS_VALU_MFMA_MOPS_*` is there.
    pub matrix_throughput: Vec<Throughput>,
}

/// One streamed counter.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Counter {
    /// Null if it is unknown: a raw trace does not hold the names.
    pub name: Option<String>,
    /// The sum of its samples.
    pub total: u64,
    /// Each engine's greatest sum within one interval, added up.
    pub peak: u64,
}

/// How busy one unit was while its compute unit held waves.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnitUtilisation {
    /// `MFMA`, `VALU`, `LDS`, `VMEM`, `FLAT`, `SCA` or `MISC`.
    pub unit: String,
    /// The name of the counter that measures it.
    pub counter: String,
    /// The mean over the whole run, where 1 is fully busy.
    pub mean: f64,
    /// From the counters' peaks.
    pub peak: f64,
}

/// Matrix operations of one type.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Throughput {
    /// The type of the operands, such as `F16`.
    pub r#type: String,
    /// Their number on the sampled compute units.
    pub operations: f64,
    /// Their peak rate there; null if the clock's frequency is unknown.
    pub peak_operations_per_second: Option<f64>,
}

#[derive(Default)]
pub(super) struct Samples {
    totals: [u64; COUNTERS],
    peaks: [u64; COUNTERS],
    interval: Option<u64>,
    engine: Engine,
}

/// The engine whose samples are arriving.
#[derive(Default)]
struct Engine {
    first_samples: Vec<CounterSample>,
    /// The interval, and for each bank the time of its first sample.
    grid: Option<(Option<u64>, [Cycle; 2])>,
    open: BTreeMap<Cycle, [u64; COUNTERS]>,
    peaks: [u64; COUNTERS],
}

/// Whether the hardware took `sample`. The decoder marks gaps with zeros, at times of its own.
pub(super) fn is_measured(sample: &CounterSample) -> bool {
    sample.values != [0; BANK] && usize::from(sample.bank) < COUNTERS / BANK
}

/// The index of the counter that is called `SQ_` and then `wanted`, with any SIMD mask.
pub(super) fn position(names: &[String], wanted: &str) -> Option<usize> {
    names.iter().take(COUNTERS).position(|name| plain(name) == wanted)
}

fn plain(name: &str) -> &str {
    name.split(':').next().unwrap_or(name).trim_start_matches("SQ_")
}

impl Engine {
    fn add(&mut self, sample: &CounterSample) {
        let Some((interval, starts)) = self.grid else {
            self.first_samples.push(*sample);
            if self.first_samples.len() == SAMPLES_FOR_INTERVAL {
                self.choose_grid();
            }
            return;
        };
        let bank = usize::from(sample.bank);
        let interval = interval.unwrap_or(1 << 32) as Cycle;
        let nearest = sample.time.saturating_sub(starts[bank]).saturating_add(interval / 2);
        let sums = self.open.entry(nearest.div_euclid(interval)).or_default();
        for (counter, value) in (bank * BANK..).zip(sample.values) {
            sums[counter] += u64::from(value);
            self.peaks[counter] = self.peaks[counter].max(sums[counter]);
        }
        if self.open.len() > OPEN_INTERVALS {
            self.open.pop_first();
        }
    }

    fn choose_grid(&mut self) {
        let samples = std::mem::take(&mut self.first_samples);
        let mut previous = HashMap::new();
        let gaps = samples.iter().filter_map(|sample| {
            Some(sample.time.abs_diff(previous.insert((sample.cu, sample.bank), sample.time)?))
        });
        let interval = gaps.filter(|gap| (SHORTEST_INTERVAL..1 << 32).contains(gap)).min();
        let start = |bank| samples.iter().find(|one| one.bank == bank).map_or(0, |one| one.time);
        self.grid = Some((interval, [start(0), start(1)]));
        samples.iter().for_each(|sample| self.add(sample));
    }
}

impl Samples {
    pub fn add(&mut self, sample: &CounterSample) {
        if is_measured(sample) {
            let totals = &mut self.totals[usize::from(sample.bank) * BANK..];
            totals.iter_mut().zip(sample.values).for_each(|(sum, one)| *sum += u64::from(one));
            self.engine.add(sample);
        }
    }

    /// The sampling interval of the engine whose samples are arriving, once it has had enough of
    /// them to tell, or has had all.
    pub fn interval(&mut self, has_all: bool) -> Option<u64> {
        if has_all && self.engine.grid.is_none() {
            self.engine.choose_grid();
        }
        self.engine.grid?.0
    }

    fn close_engine(&mut self) {
        let interval = self.interval(true);
        let peaks = std::mem::take(&mut self.engine).peaks;
        self.absorb(peaks, interval);
    }

    fn absorb(&mut self, peaks: [u64; COUNTERS], interval: Option<u64>) {
        self.peaks.iter_mut().zip(peaks).for_each(|(ours, theirs)| *ours += theirs);
        self.interval = self.interval.into_iter().chain(interval).min();
    }

    pub fn merge(&mut self, mut other: Self) {
        other.close_engine();
        self.absorb(other.peaks, other.interval);
        self.totals.iter_mut().zip(other.totals).for_each(|(ours, theirs)| *ours += theirs);
    }

    pub fn finish(mut self, names: &[String], shader_hertz: Option<f64>) -> Option<Counters> {
        self.close_engine();
        let Self { totals, peaks, interval, .. } = self;
        let sampled = totals.iter().rposition(|&total| total > 0)? + 1;
        let counters = (0..sampled.max(names.len()).min(COUNTERS)).map(|index| Counter {
            name: names.get(index).cloned(),
            total: totals[index],
            peak: peaks[index],
        });
        let busy = position(names, BUSY).filter(|&busy| totals[busy] > 0);
        let utilisation = Vec::from_iter(UNITS.iter().filter_map(|&(unit, name, factor)| {
            let (busy, index) = (busy?, position(names, name)?);
            let ratio = |sums: [u64; COUNTERS]| factor * sums[index] as f64 / sums[busy] as f64;
            Some(UnitUtilisation {
                unit: unit.into(),
                counter: names[index].clone(),
                mean: ratio(totals),
                peak: ratio(peaks),
            })
        }));
        let matrix_throughput = names.iter().zip(0..COUNTERS).filter_map(|(name, index)| {
            let rate = |(hertz, interval)| peaks[index] as f64 * hertz / interval as f64;
            Some(Throughput {
                r#type: plain(name).strip_prefix("INSTS_VALU_MFMA_MOPS_")?.into(),
                operations: OPERATIONS_PER_COUNT * totals[index] as f64,
                peak_operations_per_second: (shader_hertz.zip(interval))
                    .map(|clock| OPERATIONS_PER_COUNT * rate(clock)),
            })
        });
        Some(Counters {
            interval_cycles: interval,
            counters: counters.collect(),
            overall_utilisation: overall(&utilisation),
            utilisation,
            matrix_throughput: matrix_throughput.collect(),
        })
    }
}

/// AMD's `GPUutil`, in which VALU work counts for less the more it can overlap with MFMA.
fn overall(units: &[UnitUtilisation]) -> Option<f64> {
    let of = |name| units.iter().find(|one| one.unit == name).map(|one| one.mean.min(1.0));
    let (matrix, vector) = (of("MFMA")?, of("VALU")?);
    let arithmetic = (matrix + vector * (1.0 - matrix) / (1.7 - matrix)).min(1.0);
    Some(["LDS", "VMEM", "FLAT"].into_iter().filter_map(of).fold(arithmetic, f64::max))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_banks_give_utilisation_and_throughput() {
        let mut samples = Samples::default();
        for (time, cu, bank, values) in [
            (1000, 0, 0, [100, 200, 30, 0]),
            (1004, 1, 0, [100, 0, 10, 0]),
            (1050, 0, 1, [5, 2, 0, 0]),
            (1060, 0, 0, [0; 4]),
            (1100, 0, 0, [100, 400, 20, 0]),
            (1304, 1, 0, [100, 200, 20, 0]),
        ] {
            let mut sample = CounterSample::default();
            (sample.time, sample.cu, sample.bank, sample.values) = (time, cu, bank, values);
            samples.add(&sample);
        }
        let names = "BUSY_CU_CYCLES VALU_MFMA_BUSY_CYCLES ACTIVE_INST_VALU:3 WAVES \
                     ACTIVE_INST_LDS INSTS_VALU_MFMA_MOPS_F16";
        let names = Vec::from_iter(names.split(' ').map(|name| format!("SQ_{name}")));
        let counters = samples.finish(&names, Some(2e9)).unwrap();
        assert_eq!(counters.interval_cycles, Some(100));
        let units = counters.utilisation.iter().map(|one| (&*one.unit, one.mean, one.peak));
        let expected = [("MFMA", 0.5, 0.5), ("VALU", 0.2, 0.2), ("LDS", 0.025, 0.05)];
        assert_eq!(Vec::from_iter(units), expected);
        assert_eq!(counters.overall_utilisation, Some(0.5 + 0.2 * 0.5 / 1.2));
        assert_eq!(counters.matrix_throughput[0].peak_operations_per_second, Some(1024.0 * 2e7));
    }
}
