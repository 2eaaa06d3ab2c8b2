//! The shader clock's frequency, and how the engines' clocks line up.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_sqtt::{Cycle, Realtime};

use super::readings::{Rate, ticks_between};
use super::spans::{Spans, TraceSpans};

/// The shader clock, measured against the real-time clock.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Clock {
    /// Its mean frequency while waves ran, over all engines.
    pub shader_hertz: f64,
    /// The real-time clock's frequency: 100 MHz unless the trace says otherwise.
    pub realtime_hertz: u64,
    /// The engines that have real-time records.
    pub engines: Vec<EngineClock>,
}

/// The clock of one shader engine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EngineClock {
    /// The engine's number.
    pub engine: u32,
    /// Its frequency while it ran waves; null unless its records fix that within 2%.
    pub shader_hertz: Option<f64>,
    /// Add this to its times to put all engines on one axis. Null if some engine has no reading.
    pub offset_cycles: Option<u64>,
}

impl TraceSpans {
    fn rate(&self) -> Option<Rate> {
        self.spans.values().filter_map(|span| self.readings.rate(span.extent())).reduce(Rate::plus)
    }

    /// The record that is nearest to its first wave's start.
    fn first_busy_reading(&self) -> Option<Realtime> {
        let start = self.spans.values().map(|span| span.extent().start).min()?;
        self.readings.all().iter().copied().min_by_key(|one| one.shader_clock.abs_diff(start))
    }
}

impl Clock {
    /// What to add to the times of `engine` to put them on the axis that all engines share.
    pub fn offset_of(&self, engine: u32) -> Option<Cycle> {
        let offset = self.engines.iter().find(|one| one.engine == engine)?.offset_cycles?;
        Some(Cycle::try_from(offset).unwrap_or(Cycle::MAX))
    }
    pub(super) fn of(spans: &Spans) -> Option<Self> {
        let (realtime_hertz, traces) = (spans.realtime_hertz(), spans.traces.values());
        let rate = traces.clone().filter_map(TraceSpans::rate).reduce(Rate::plus)?;

        // The engines' counts drift apart while they idle, so they are lined up where work begins.
        let first_busy = traces.clone().filter_map(TraceSpans::first_busy_reading);
        let reference = first_busy.min_by_key(|reading| reading.realtime_clock)?;
        let origin = |trace: &TraceSpans| {
            let distance = |one: &&Realtime| one.realtime_clock.abs_diff(reference.realtime_clock);
            let nearest = *trace.readings.all().iter().min_by_key(distance)?;
            let cycles_later = ticks_between(reference, nearest) * rate.cycles / rate.ticks;
            Some(cycles_later - nearest.shader_clock as f64)
        };
        let origins = Vec::from_iter(traces.map(|trace| (trace, origin(trace))));
        let all_read = origins.iter().all(|(it, origin)| origin.is_some() || it.spans.is_empty());
        let least = origins.iter().filter_map(|it| it.1).fold(f64::INFINITY, f64::min);
        let engines = origins.into_iter().filter_map(|(trace, origin)| {
            let offset = (origin? - least) as u64;
            Some(EngineClock {
                engine: trace.engine,
                shader_hertz: trace.rate().map(|rate| rate.hertz(realtime_hertz)),
                offset_cycles: all_read.then_some(offset),
            })
        });
        let shader_hertz = rate.hertz(realtime_hertz);
        Some(Self { shader_hertz, realtime_hertz, engines: engines.collect() })
    }
}
