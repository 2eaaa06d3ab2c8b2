//! What belongs to a whole recording, not to one dispatch: its clock, counters and markers.

mod counters;
mod curves;
mod latency;
mod markers;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Context, Fold, Run, Selection};
use wavesight_sqtt::{Record, Wave};

pub use self::counters::{Counter, Counters, Throughput, UnitUtilisation};
pub use self::curves::{CounterCurves, Ratio};
pub use self::latency::MemoryLatency;
pub(crate) use self::markers::{Delays, Walker};
pub use self::markers::{Mark, MarkKind, Markers, Region};
use crate::{Clock, ReportOptions};

/// The traces that were recorded together, one for each shader engine.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Recording {
    /// Its number: the `dispatch` of its dispatches, up to any dot.
    pub dispatch: u64,
    /// The folder or file that holds it.
    pub path: String,
    /// What the files of its process start with.
    pub process: String,
    /// Null unless real-time records fix the frequency within 2%.
    pub clock: Option<Clock>,
    /// Null if no counters were streamed.
    pub counters: Option<Counters>,
    /// The slowest memory instructions first. It takes `SQ_INST_LEVEL_VMEM` or `_LDS`.
    pub memory_latency: Vec<MemoryLatency>,
    /// Whether `memory_latency` is cut short.
    pub memory_latency_truncated: bool,
    /// Null unless an instrumented kernel emitted markers.
    pub markers: Option<Markers>,
}

/// The fold behind a [`Recording`]. It looks at no wave.
#[derive(Default)]
pub(crate) struct Series {
    counters: counters::Samples,
    markers: Walker,
}

impl Fold for Series {
    fn wave(&mut self, _: &Wave, _: &Context<'_>) {}

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        self.markers.record(record, context);
        if let Record::Counters(batch) = record {
            batch.iter().for_each(|sample| self.counters.add(sample));
        }
    }

    fn merge(&mut self, other: Self) {
        self.counters.merge(other.counters);
        self.markers.merge(other.markers);
    }
}

impl Recording {
    /// Decodes `run` again if it has level counters or markers with clocks.
    pub(crate) fn of(
        series: Series,
        clock: Option<Clock>,
        run: &Run,
        selection: &Selection,
        options: &ReportOptions,
    ) -> Self {
        let (counter_names, top) = (&options.counter_names, options.top);
        let names = if counter_names.is_empty() { run.counter_names() } else { counter_names };
        let hertz = clock.as_ref().map(|clock| clock.shader_hertz);
        let counters = series.counters.finish(names, hertz);
        let interval = counters.as_ref().and_then(|counters| counters.interval_cycles);
        let mut memory_latency =
            interval.map(|interval| latency::estimate(run, names, interval)).unwrap_or_default();
        let memory_latency_truncated = memory_latency.len() > top;
        memory_latency.truncate(top);
        Self {
            dispatch: run.number(),
            path: run.path().display().to_string(),
            process: run.prefix().into(),
            clock,
            counters,
            memory_latency,
            memory_latency_truncated,
            markers: Markers::of(series.markers, run, selection, top),
        }
    }
}
