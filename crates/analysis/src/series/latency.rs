//! Estimates how long memory instructions take, from a counter of those in flight.
//!
//! The trace does not say when one completes. But if they complete in order, a sample of `n` means
//! that all but the last `n` have.

use std::collections::{BTreeMap, VecDeque};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Code, Context};
use wavesight_model::{Chunk, Consumer, Event, Needs, PcTable, WaveStart, cycles_between};
use wavesight_sqtt::{Category, CounterSample, Cycle, Pc, Record};

use super::counters::{self, BANK};
use crate::Address;

/// Scalar memory has such a counter too, but completes in any order.
const LEVELS: [(&str, &[Category]); 2] =
    [("INST_LEVEL_VMEM", &[Category::Vmem, Category::Flat]), ("INST_LEVEL_LDS", &[Category::Lds])];

/// The time from a memory instruction's issue to its completion.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryLatency {
    /// Where the instruction is.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    pub instruction: String,
    /// The executions that were measured.
    pub hits: u64,
    /// Their mean latency.
    pub mean_cycles: f64,
    /// Its standard deviation.
    pub deviation_cycles: f64,
    /// The uncertainty of the mean, with that of the sampling interval.
    pub error_cycles: f64,
    /// The mean stall before the issue.
    pub mean_stall_cycles: f64,
    /// The mean time that the issue took.
    pub mean_issue_cycles: f64,
}

/// The consumer behind [`MemoryLatency`].
pub(crate) struct LatencyEstimator {
    queues: Vec<Queue>,
    /// Only here to tell the sampling interval.
    samples: counters::Samples,
    longest_interval: u64,
    sums: PcTable<Sums>,
}

impl LatencyEstimator {
    /// `None` unless one of the counters with these `names` is a level of memory instructions.
    pub fn new(names: &[String]) -> Option<Self> {
        let levels = LEVELS
            .iter()
            .filter_map(|&(name, kinds)| Some((counters::position(names, name)?, kinds)));
        let queues = Vec::from_iter(levels.map(|(counter, kinds)| Queue::new(counter, kinds)));
        let (samples, sums) = Default::default();
        (!queues.is_empty()).then_some(Self { queues, samples, longest_interval: 0, sums })
    }

    /// The slowest instructions first.
    pub fn finish(self, code: &Code) -> Vec<MemoryLatency> {
        let Self { sums, longest_interval: interval, .. } = self;
        let measured = sums.iter().filter(|(pc, sums)| sums.count > 0 && !pc.is_null());
        let mut rows = Vec::from_iter(measured.map(|(pc, sums)| {
            let count = sums.count as f64;
            let mean = sums.half_cycles as f64 / 2.0 / count;
            let spread = (sums.squares as f64 / 4.0 - count * mean * mean).max(0.0);
            let variance = spread / (count - 1.0).max(1.0);
            let weight = if sums.count > 1 { (count - 1.5).sqrt() } else { 0.1 };
            MemoryLatency {
                place: Address::of(pc, code),
                instruction: code.text(pc).unwrap_or_default(),
                hits: sums.count,
                mean_cycles: mean,
                deviation_cycles: variance.sqrt(),
                error_cycles: (variance + (interval as f64).powi(2) / 3.0).sqrt() / weight,
                mean_stall_cycles: sums.stall as f64 / count,
                mean_issue_cycles: sums.issue as f64 / count,
            }
        }));
        rows.sort_by(|one, other| other.mean_cycles.total_cmp(&one.mean_cycles));
        rows
    }

    fn settle(&mut self, time: Cycle) {
        let Some(interval) = self.samples.interval(time == Cycle::MAX) else { return };
        self.longest_interval = self.longest_interval.max(interval);
        for queue in &mut self.queues {
            queue.interval = interval;
            queue.settle(time, &mut self.sums);
            if time == Cycle::MAX {
                queue.incomplete.make_contiguous().sort_by_key(|access| access.start);
                queue.omitted_sample(&mut self.sums);
            }
        }
    }
}

#[derive(Default)]
struct Sums {
    count: u64,
    half_cycles: u128,
    squares: u128,
    stall: u64,
    issue: u64,
}

struct Access {
    start: Cycle,
    pc: Pc,
    stall: u32,
    issue: u32,
}

/// One level counter, and the instructions that it counts.
#[derive(Default)]
struct Queue {
    counter: usize,
    categories: &'static [Category],
    interval: u64,
    /// Times and levels by compute unit, since the traced one is known only from its first wave.
    samples: BTreeMap<u8, VecDeque<(Cycle, u16)>>,
    traced_unit: Option<u8>,
    last_sample: Option<Cycle>,
    incomplete: VecDeque<Access>,
}

impl Queue {
    fn new(counter: usize, categories: &'static [Category]) -> Self {
        Self { counter, categories, ..Self::default() }
    }

    fn add_sample(&mut self, sample: &CounterSample) {
        if counters::is_measured(sample) && usize::from(sample.bank) == self.counter / BANK {
            let level = sample.values[self.counter % BANK];
            self.samples.entry(sample.cu).or_default().push_back((sample.time, level));
        }
    }

    /// Uses the samples before `time`, by which every earlier access is known.
    fn settle(&mut self, time: Cycle, sums: &mut PcTable<Sums>) {
        let mut due = Vec::new();
        for (&unit, samples) in &mut self.samples {
            let earlier = samples.drain(..samples.partition_point(|sample| sample.0 < time));
            due.extend(earlier.filter(|_| Some(unit) == self.traced_unit));
        }
        if !due.is_empty() {
            self.incomplete.make_contiguous().sort_by_key(|access| access.start);
        }
        for (time, level) in due {
            // Half an interval more allows for the jitter of the samples' times.
            let is_late = |last| cycles_between(last, time) > self.interval * 3 / 2;
            if self.last_sample.is_some_and(is_late) {
                self.omitted_sample(sums);
            }
            self.complete(time, level, sums);
            self.last_sample = Some(time);
        }
    }

    /// The hardware leaves out a sample that is all zeros.
    fn omitted_sample(&mut self, sums: &mut PcTable<Sums>) {
        if let Some(last) = self.last_sample {
            self.complete(last.saturating_add_unsigned(self.interval), 0, sums);
        }
    }

    fn complete(&mut self, time: Cycle, level: u16, sums: &mut PcTable<Sums>) {
        let started = self.incomplete.partition_point(|access| access.start <= time);
        for access in self.incomplete.drain(..started.saturating_sub(level.into())) {
            // It completed between the previous sample, or its own start, and this one.
            let most = cycles_between(access.start, time);
            let half_cycles = u128::from(most + most.saturating_sub(self.interval));
            let sums = sums.at(access.pc);
            sums.count += 1;
            sums.half_cycles += half_cycles;
            sums.squares += half_cycles * half_cycles;
            sums.stall += u64::from(access.stall);
            sums.issue += u64::from(access.issue);
        }
    }
}

impl Consumer for LatencyEstimator {
    /// The wave's SIMD.
    type Wave = u8;

    fn needs(&self) -> Needs {
        Needs::EVERY_WAVE
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<u8> {
        let traced = self.queues.iter_mut().filter(|_| start.expected_entries > 0);
        traced.for_each(|queue| queue.traced_unit = Some(start.place.cu));
        Some(start.place.simd)
    }

    fn chunk(&mut self, simd: &mut u8, chunk: &Chunk<'_>) {
        for queue in &mut self.queues {
            let categories = queue.categories;
            let counted = chunk.entries.iter().filter(|one| categories.contains(&one.category));
            queue.incomplete.extend(counted.map(|one| Access {
                // The SIMDs take turns within the four cycles that the trace's times count in.
                start: one.time.saturating_add((one.stall() + u32::from(*simd)).into()),
                pc: one.pc,
                stall: one.stall(),
                issue: (one.duration.max(0) as u32).saturating_sub(one.stall()),
            }));
        }
    }

    fn event(&mut self, event: &Event<'_>, _: &Context<'_>) {
        match event {
            Event::Other(Record::Counters(batch)) => {
                for sample in *batch {
                    self.samples.add(sample);
                    self.queues.iter_mut().for_each(|queue| queue.add_sample(sample));
                }
            }
            Event::Settled(progress) => self.settle(progress.settled.end),
            Event::TraceEnd => self.settle(Cycle::MAX),
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        self.longest_interval = self.longest_interval.max(other.longest_interval);
        self.sums.merge(&other.sums, |ours, theirs| {
            ours.count += theirs.count;
            ours.half_cycles += theirs.half_cycles;
            ours.squares += theirs.squares;
            ours.stall += theirs.stall;
            ours.issue += theirs.issue;
        });
    }
}
