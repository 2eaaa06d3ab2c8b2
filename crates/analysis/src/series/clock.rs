//! The shader clock's frequency, and how the engines' clocks line up.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_sqtt::{Realtime, Record};

/// What the real-time clock runs at unless the trace says otherwise.
const USUAL_REALTIME_HERTZ: u64 = 100_000_000;

/// The shader clock, measured against the real-time clock.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Clock {
    /// Its mean frequency over all engines.
    pub shader_hertz: f64,
    /// The real-time clock's frequency: 100 MHz unless the trace says otherwise.
    pub realtime_hertz: u64,
    /// The engines that have real-time records.
    pub engines: Vec<EngineClock>,
}

/// The clock of one shader engine.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EngineClock {
    /// The engine's number.
    pub engine: u32,
    /// Its frequency; null with only one reading.
    pub shader_hertz: Option<f64>,
    /// Add this to its times to put all engines on one axis. Null if some engine has no reading.
    pub offset_cycles: Option<u64>,
}

#[derive(Default)]
pub(super) struct Readings {
    hertz: Option<u64>,
    /// The first and last reading of each engine that ran a wave or has any.
    engines: BTreeMap<u32, Option<[Realtime; 2]>>,
}

impl Readings {
    pub fn record(&mut self, record: Record<'_>, engine: u32) {
        match record {
            Record::RealtimeFrequency(hertz @ 1..) => self.hertz = self.hertz.max(Some(hertz)),
            Record::Realtime(batch) => self.add(engine, batch),
            Record::Occupancy(_) => self.add(engine, &[]),
            _ => {}
        }
    }

    fn add(&mut self, engine: u32, readings: &[Realtime]) {
        let ends = self.engines.entry(engine).or_default();
        let all = || ends.iter().flatten().chain(readings).copied();
        let key = |reading: &Realtime| (reading.shader_clock, reading.realtime_clock);
        *ends = all().min_by_key(key).zip(all().max_by_key(key)).map(Into::into);
    }

    pub fn merge(&mut self, other: Self) {
        self.hertz = self.hertz.max(other.hertz);
        for (engine, ends) in other.engines {
            self.add(engine, ends.as_ref().map_or(&[], |ends| ends));
        }
    }

    pub fn finish(&self) -> Option<Clock> {
        let realtime_hertz = self.hertz.unwrap_or(USUAL_REALTIME_HERTZ);
        let read = || self.engines.iter().filter_map(|(&engine, ends)| Some((engine, (*ends)?)));
        let spans = read().filter_map(|(_, ends)| span(ends));
        let (cycles, ticks) = spans.reduce(|all, one| (all.0 + one.0, all.1 + one.1))?;

        // Ticks are counted from the earliest, since a float cannot hold the clock itself exactly.
        let earliest = read().map(|(_, [first, _])| first.realtime_clock).min()?;
        let origin = |first: Realtime| {
            (first.realtime_clock - earliest) as f64 * cycles / ticks - first.shader_clock as f64
        };
        let least = read().map(|(_, [first, _])| origin(first)).fold(f64::INFINITY, f64::min);
        let all_read = self.engines.values().all(Option::is_some);
        let engines = read().map(|(engine, ends)| EngineClock {
            engine,
            shader_hertz: span(ends).map(|(cycles, ticks)| realtime_hertz as f64 * cycles / ticks),
            offset_cycles: all_read.then(|| (origin(ends[0]) - least) as u64),
        });
        let shader_hertz = realtime_hertz as f64 * cycles / ticks;
        Some(Clock { shader_hertz, realtime_hertz, engines: engines.collect() })
    }
}

/// The cycles and the real-time ticks between two readings, if both clocks advanced.
fn span([first, last]: [Realtime; 2]) -> Option<(f64, f64)> {
    let cycles = last.shader_clock.abs_diff(first.shader_clock);
    let ticks = last.realtime_clock.saturating_sub(first.realtime_clock);
    (first.shader_clock > 0 && cycles > 0 && ticks > 0).then_some((cycles as f64, ticks as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(readings: &mut Readings, engine: u32, shader_clock: i64, realtime_clock: u64) {
        let mut reading = Realtime::default();
        (reading.shader_clock, reading.realtime_clock) = (shader_clock, realtime_clock);
        readings.record(Record::Realtime(&[reading]), engine);
    }

    #[test]
    fn an_engine_that_starts_later_is_moved_later() {
        let (mut readings, start) = (Readings::default(), 1 << 60);
        readings.record(Record::RealtimeFrequency(25_000_000), 0);
        read(&mut readings, 0, 100, start);
        read(&mut readings, 0, 8100, start + 100);
        read(&mut readings, 1, 100, start + 10);
        let clock = readings.finish().unwrap();
        assert_eq!(clock.shader_hertz, 2e9);
        let offsets = Vec::from_iter(clock.engines.iter().map(|engine| engine.offset_cycles));
        assert_eq!(offsets, [Some(0), Some(800)]);

        readings.add(2, &[]);
        assert_eq!(readings.finish().unwrap().engines[1].offset_cycles, None);
    }
}
