//! The figures that the hardware counters of a launch give, against the GPU's peaks.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_isa::{Bytes, Measurement};
use wavesight_model::Time;

use super::Joined;
use crate::Work;
use crate::device::Device;
use crate::words::{self, number, share};

/// From this share of the memory's peak on, little more can be had of it.
const SATURATING_SHARE: f64 = 0.75;
/// Below this share, the memory is not what holds the requests up.
const SPARE_SHARE: f64 = 0.5;
/// A hit rate shows reuse if it is so far above that of a kernel without any.
const REUSE_MARGIN: f64 = 0.1;
/// From this hit rate on, more hits can save little.
const HIGH_HIT_RATE: f64 = 0.9;
/// From these shares on, bank conflicts and misses of the instruction cache are worth a change.
const COSTLY_CONFLICTS: f64 = 0.1;
const COSTLY_MISSES: f64 = 0.01;

/// The hardware counters of one launch, over the whole GPU.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pmc {
    /// What follows from them.
    #[serde(flatten)]
    pub figures: CounterFigures,
    /// The launch against the GPU's peaks; null without its arithmetic, all its traffic and its time.
    pub roofline: Option<Roofline>,
    /// Each counter, by its name in upper case and without `_SUM`.
    pub values: BTreeMap<String, f64>,
    /// The files that they come from.
    pub files: Vec<String>,
}

/// What follows from the counters. A figure is null unless all of its counters are there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CounterFigures {
    /// The bytes that L2 read from behind it, where a last-level cache may have served them.
    pub read_bytes: Option<f64>,
    /// Whether that is only an upper bound.
    pub is_read_upper_bound: bool,
    /// The bytes that L2 wrote.
    pub written_bytes: Option<f64>,
    /// Whether that is only an upper bound.
    pub is_written_upper_bound: bool,
    /// Those of the two that are known, over the launch's time.
    pub gigabytes_per_second: Option<f64>,
    /// That, as a fraction of the memory's peak.
    pub peak_share: Option<f64>,
    /// The clock that those two assume, if no time was measured.
    pub assumed_megahertz: Option<u32>,
    /// The share of L2's requests that hit.
    pub l2_hit_rate: Option<f64>,
    /// That of a kernel that reuses nothing, on this GPU.
    pub l2_hit_rate_without_reuse: Option<f64>,
    /// The share of the vector cache's accesses that did not go on to L2.
    pub l1_hit_rate: Option<f64>,
    /// That of a kernel that reuses nothing.
    pub l1_hit_rate_without_reuse: Option<f64>,
    /// The cycles that LDS loses to bank conflicts, on all compute units.
    pub lds_conflict_cycles: Option<f64>,
    /// The share of LDS cycles that are lost to bank conflicts.
    pub lds_conflict_share: Option<f64>,
    /// The share of the instruction cache's requests that missed.
    pub instruction_miss_rate: Option<f64>,
}

/// A launch under the two roofs of its GPU.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Roofline {
    /// Whether the arithmetic is that of matrix instructions. That of others is an upper bound.
    pub is_matrix: bool,
    /// Whether its traffic is only an upper bound, so that it may lie further right.
    pub is_traffic_upper_bound: bool,
    /// Its arithmetic over its traffic.
    pub flops_per_byte: f64,
    /// Its arithmetic over its time.
    pub tflops: f64,
    /// The peak for the inputs of its matrix instructions, at the GPU's top clock.
    pub peak_tflops: Option<f64>,
    /// The peak of the memory.
    pub peak_gigabytes_per_second: u32,
}

impl Pmc {
    pub(crate) fn of(joined: &Joined, device: &Device, time: &Time) -> Option<Self> {
        let counted =
            device.gpu.counted(|name| joined.counters.get(&name.to_ascii_uppercase()).copied());
        let product = device.product().filter(|_| device.is_named);
        let measured = joined.launch.as_ref().and_then(|it| it.microseconds).or(time.microseconds);
        let rated = product.map(|it| it.megahertz).filter(|_| measured.is_none());
        let microseconds = measured.or_else(|| Some(time.cycles? as f64 / f64::from(rated?)));
        let traffic = [counted.read, counted.written]
            .into_iter()
            .flatten()
            .map(|it| it.bytes)
            .reduce(|a, b| a + b);
        let rate = traffic
            .zip(microseconds.filter(|&it| it > 0.0))
            .map(|(bytes, time)| bytes / time / 1e3);
        let is_bound = |bytes: Option<Bytes>| bytes.is_some_and(|it| it.is_upper_bound);
        let [l2_hit_rate_without_reuse, l1_hit_rate_without_reuse] =
            device.gpu.hit_rates_without_reuse();
        let figures = CounterFigures {
            read_bytes: counted.read.map(|it| it.bytes),
            is_read_upper_bound: is_bound(counted.read),
            written_bytes: counted.written.map(|it| it.bytes),
            is_written_upper_bound: is_bound(counted.written),
            gigabytes_per_second: rate,
            peak_share: rate
                .zip(product.and_then(|it| it.gigabytes_per_second))
                .map(|(rate, peak)| rate / f64::from(peak)),
            assumed_megahertz: rate.and(rated),
            l2_hit_rate: counted.l2_hit_rate,
            l2_hit_rate_without_reuse,
            l1_hit_rate: counted.l1_hit_rate,
            l1_hit_rate_without_reuse,
            lds_conflict_cycles: counted.lds_conflict_cycles,
            lds_conflict_share: counted.lds_conflict_share,
            instruction_miss_rate: counted.instruction_miss_rate,
        };
        let (values, files) = (joined.counters.clone(), joined.counter_files.clone());
        (!values.is_empty()).then_some(Self { figures, roofline: None, values, files })
    }

    /// Adds the roofline of a launch of so many `waves`.
    pub(crate) fn with_roofline(
        self,
        work: Option<&Work>,
        waves: Option<u64>,
        device: &Device,
    ) -> Self {
        let roofline = || {
            let (mean, product) =
                (work?.rates.as_ref()?.mean_wave, device.product().filter(|_| device.is_named)?);
            let bytes = self.figures.read_bytes? + self.figures.written_bytes?;
            let is_matrix = mean.matrix_flops > 0.0;
            let flops =
                waves? as f64 * if is_matrix { mean.matrix_flops } else { mean.vector_flops };
            let unit_cycles_per_second =
                f64::from(product.compute_units) * f64::from(product.megahertz) * 1e6;
            (flops > 0.0 && bytes > 0.0).then_some(Roofline {
                is_matrix,
                is_traffic_upper_bound: self.figures.is_read_upper_bound
                    || self.figures.is_written_upper_bound,
                flops_per_byte: flops / bytes,
                tflops: flops / bytes * self.figures.gigabytes_per_second? / 1e3,
                peak_tflops: mean
                    .cycles_at_peak
                    .map(|cycles| mean.matrix_flops / cycles * unit_cycles_per_second / 1e12),
                peak_gigabytes_per_second: product.gigabytes_per_second?,
            })
        };
        Self { roofline: roofline(), ..self }
    }

    /// What advice says of `measurement` in place of naming its counters, with a space before it.
    pub(crate) fn remark(&self, measurement: Measurement) -> Option<String> {
        let figures = &self.figures;
        Some(match measurement {
            Measurement::BytesRead => figures.read_bytes.map(|_| String::new())?,
            Measurement::BytesWritten => figures.written_bytes.map(|_| String::new())?,
            Measurement::L2Hits => {
                let rate = CounterFigures::hit_rate(
                    figures.l2_hit_rate?,
                    figures.l2_hit_rate_without_reuse,
                );
                format!(" The L2 hit rate is {rate}.")
            }
            Measurement::LdsBankConflicts if figures.lds_conflict_cycles == Some(0.0) => {
                " Counters show no bank conflicts.".into()
            }
            Measurement::LdsBankConflicts => match figures.lds_conflict_share? {
                COSTLY_CONFLICTS.. => String::new(),
                lost => format!(
                    " Bank conflicts are not the cause: they take {} of LDS cycles.",
                    share(lost)
                ),
            },
            Measurement::InstructionCacheMisses => match figures.instruction_miss_rate? {
                rate @ COSTLY_MISSES.. => format!(
                    " The instruction cache misses {} of its requests, which may be the cause.",
                    share(rate)
                ),
                rate => {
                    format!(" The instruction cache misses only {} of its requests.", share(rate))
                }
            },
            _ => return None,
        })
    }

    /// The value of the counter that `rocprofv3` calls `name`.
    pub(crate) fn value(&self, name: &str) -> Option<f64> {
        self.values.get(&name.trim_end_matches("_sum").to_ascii_uppercase()).copied()
    }
}

impl CounterFigures {
    /// A hit `rate` in words, against that of a kernel `without_reuse`.
    pub fn hit_rate(rate: f64, without_reuse: Option<f64>) -> String {
        match without_reuse {
            Some(least) if rate >= least + REUSE_MARGIN => {
                format!(
                    "{}, above the {} of a kernel that reuses nothing",
                    share(rate),
                    share(least)
                )
            }
            Some(least) => format!(
                "{}, which shows no reuse: a kernel without any has {}",
                share(rate),
                share(least)
            ),
            None => share(rate),
        }
    }

    /// The rate of the traffic in words, with what it counts and assumes.
    pub fn rate(&self) -> Option<String> {
        let most =
            if self.is_read_upper_bound || self.is_written_upper_bound { "at most " } else { "" };
        let part = match (self.read_bytes, self.written_bytes) {
            (_, None) => " of reads",
            (None, _) => " of writes",
            _ => "",
        };
        let mut text =
            format!("{most}{} GB/s{part}", number(self.gigabytes_per_second?.round() as u64));
        text.extend(
            self.assumed_megahertz
                .map(|it| format!(" at an assumed {} MHz", words::number(it.into()))),
        );
        text.extend(self.peak_share.map(|it| format!(", {} of the memory's peak", share(it))));
        Some(text)
    }

    /// Whether the memory is surely near its peak. A launch that fits the last-level cache may
    /// never reach the memory.
    pub(crate) fn saturates_memory(&self, device: &Device) -> bool {
        let all = [
            (self.read_bytes, self.is_read_upper_bound),
            (self.written_bytes, self.is_written_upper_bound),
        ];
        let sum = |takes_bounds: bool| -> f64 {
            all.iter().filter(|it| takes_bounds || !it.1).filter_map(|it| it.0).sum()
        };
        let cache =
            device.product().map_or(0.0, |it| f64::from(it.last_level_mebibytes) * 1_048_576.0);
        self.assumed_megahertz.is_none()
            && sum(false) > 2.0 * cache
            && self.peak_share.is_some_and(|it| it * sum(false) / sum(true) >= SATURATING_SHARE)
    }

    /// Whether the memory surely has bandwidth to spare.
    pub(crate) fn spares_memory(&self) -> bool {
        self.read_bytes
            .and(self.written_bytes)
            .and(self.peak_share)
            .is_some_and(|it| it < SPARE_SHARE)
    }

    pub(crate) fn mostly_hits(&self) -> bool {
        self.l2_hit_rate.is_some_and(|rate| rate >= HIGH_HIT_RATE)
    }

    /// The share of LDS cycles that conflicts take, if that is worth a change.
    pub(crate) fn costly_conflicts(&self) -> Option<f64> {
        self.lds_conflict_share.filter(|&share| share >= COSTLY_CONFLICTS)
    }
}
