//! What belongs to a whole run, not to one dispatch: its clock, counters and shader data.

mod counters;
mod curves;
mod derived;
mod doubt;
mod latency;
mod markers;
mod values;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Code, Context, Run};
use wavesight_model::{Consumer, Event, InParts, Needs};
use wavesight_sqtt::Record;

pub use self::counters::{Counter, Counters, Throughput, UnitUtilisation};
pub use self::curves::{CounterCurves, Ratio};
pub use self::derived::{DerivedCounter, DerivedCounters, DerivedTotal, DerivedWindow};
pub use self::doubt::Doubt;
pub(crate) use self::latency::LatencyEstimator;
pub use self::latency::MemoryLatency;
pub use self::markers::{
    Content, Mark, MarkKind, MarkerWalker, Markers, Region, WritingWave, Written,
};
pub use self::values::{ShaderValues, ValueCount};
use crate::{Clock, RunAnalysis, first};

/// The traces that were recorded together, one for each shader engine.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RunReport {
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
    /// Null unless it is an `.rgp` file that has them.
    pub derived_counters: Option<DerivedCounters>,
    /// The slowest memory instructions first. It takes `SQ_INST_LEVEL_VMEM` or `_LDS`.
    pub memory_latency: Vec<MemoryLatency>,
    /// Whether `memory_latency` is cut short.
    pub memory_latency_truncated: bool,
    /// Null unless an instrumented kernel emitted markers.
    pub markers: Option<Markers>,
    /// Left out unless waves wrote values that no marker table explains.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shader_data: Option<ShaderValues>,
}

/// The streamed counters and the shader data of a run.
#[non_exhaustive]
pub struct Series {
    /// The counters, if any were streamed.
    pub counters: Option<Counters>,
    memory_latency: Vec<MemoryLatency>,
    markers: markers::Totals,
    values: values::Tally,
}

impl Series {
    /// Whether an instrumented kernel emitted markers.
    pub fn has_markers(&self) -> bool {
        !self.markers.scopes.is_empty()
    }

    /// Whether waves wrote values that no marker table explains.
    pub fn has_values(&self) -> bool {
        self.values.count > 0
    }
}

/// The consumer behind a [`Series`]. It looks at no wave.
#[derive(Default)]
pub(crate) struct SeriesReader {
    counters: counters::Samples,
    markers: MarkerWalker,
    values: values::Tally,
}

impl SeriesReader {
    pub fn finish(
        self,
        latency: Option<LatencyEstimator>,
        names: &[String],
        code: &Code,
        clock: Option<&Clock>,
    ) -> Series {
        Series {
            counters: self.counters.finish(names, clock.map(|clock| clock.shader_hertz)),
            memory_latency: latency.map(|latency| latency.finish(code)).unwrap_or_default(),
            markers: self.markers.finish(),
            values: self.values,
        }
    }
}

impl Consumer for SeriesReader {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        self.markers.follow(event, context, |written| {
            if let Content::Value { value, .. } = written.content {
                self.values.add(value);
            }
        });
        if let Event::Other(Record::Counters(batch)) = event {
            batch.iter().for_each(|sample| self.counters.add(sample));
        }
    }

    fn merge(&mut self, other: Self) {
        self.counters.merge(other.counters);
        self.markers.merge(other.markers);
        self.values.merge(other.values);
    }
}

impl InParts for SeriesReader {}

impl RunReport {
    /// The report on `analysis`, which is that of `run`. Each ranked list keeps its first `top` rows.
    pub fn of(analysis: &RunAnalysis, run: &Run, top: usize) -> Self {
        let Series { counters, memory_latency, markers, values } = &analysis.series;
        Self {
            dispatch: run.number(),
            path: run.path().display().to_string(),
            process: run.prefix().into(),
            clock: analysis.model.clock.clone(),
            counters: counters.clone(),
            derived_counters: (run.derived_counters())
                .map(|samples| DerivedCounters::of(samples, &analysis.model)),
            memory_latency: first(memory_latency, top),
            memory_latency_truncated: memory_latency.len() > top,
            markers: Markers::of(markers, &analysis.model, run.code(), top),
            shader_data: ShaderValues::of(values, top),
        }
    }
}
