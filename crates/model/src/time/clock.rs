//! The shader clock's frequency, and how the engines' clocks line up.

use std::collections::BTreeMap;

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
    /// For each other engine, the offset that has its first wave start with the first of these.
    #[serde(skip)]
    guessed_offsets: BTreeMap<u32, Cycle>,
}

/// The clock of one shader engine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EngineClock {
    /// The engine's number.
    pub engine: u32,
    /// Its frequency while it ran waves; null unless its records fix that within 2%.
    pub shader_hertz: Option<f64>,
    /// Add this to its times to put all engines on one axis.
    pub offset_cycles: u64,
}

impl TraceSpans {
    fn rate(&self) -> Option<Rate> {
        self.spans.values().filter_map(|span| self.readings.rate(span.extent())).reduce(Rate::plus)
    }

    fn first_start(&self) -> Option<Cycle> {
        self.spans.values().map(|span| span.extent().start).min()
    }

    /// The record that is nearest to its first wave's start.
    fn first_busy_reading(&self) -> Option<Realtime> {
        let start = self.first_start()?;
        self.readings.all().iter().copied().min_by_key(|one| one.shader_clock.abs_diff(start))
    }
}

impl Clock {
    /// What to add to the times of `engine` to put them on the axis that all engines share.
    ///
    /// For an engine without real-time records, such as one whose trace is cut, it is a guess.
    pub fn offset_of(&self, engine: u32) -> Option<Cycle> {
        match self.engines.iter().find(|one| one.engine == engine) {
            Some(one) => Some(Cycle::try_from(one.offset_cycles).unwrap_or(Cycle::MAX)),
            None => self.guessed_offsets.get(&engine).copied(),
        }
    }

    /// The engines whose offset is a guess.
    pub fn guessed_engines(&self) -> impl Iterator<Item = u32> {
        self.guessed_offsets.keys().copied()
    }

    fn guess_offsets(&self, spans: &Spans) -> BTreeMap<u32, Cycle> {
        let starts = spans.traces.values().filter_map(|it| Some((it.engine, it.first_start()?)));
        let shared =
            |(engine, start): (u32, Cycle)| Some(start.saturating_add(self.offset_of(engine)?));
        let first = starts.clone().filter_map(shared).min();
        let unplaced = starts.filter(|&(engine, _)| self.offset_of(engine).is_none());
        unplaced
            .filter_map(|(engine, start)| Some((engine, first?.saturating_sub(start))))
            .collect()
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
        let least = origins.iter().filter_map(|it| it.1).fold(f64::INFINITY, f64::min);
        let engines = origins.into_iter().filter_map(|(trace, origin)| {
            Some(EngineClock {
                engine: trace.engine,
                shader_hertz: trace.rate().map(|rate| rate.hertz(realtime_hertz)),
                offset_cycles: (origin? - least) as u64,
            })
        });
        let shader_hertz = rate.hertz(realtime_hertz);
        let (engines, guessed_offsets) = (engines.collect(), BTreeMap::new());
        let measured = Self { shader_hertz, realtime_hertz, engines, guessed_offsets };
        Some(Self { guessed_offsets: measured.guess_offsets(spans), ..measured })
    }
}
