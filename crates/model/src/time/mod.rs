//! How long each launch of a kernel took, in cycles and in microseconds.
//!
//! | Module | Job |
//! |---|---|
//! | `spans` | When each engine held the waves of each launch |
//! | `readings` | One engine's real-time records, and the time between two of its cycles |
//! | `clock` | The shader frequency of a run, and how its engines line up |
//! | `ticks` | One engine's cycles as real time, and back |

mod clock;
mod readings;
mod spans;
mod ticks;

use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{DispatchKey, Position};
use wavesight_sqtt::{Cycle, Pc};

pub use self::clock::{Clock, EngineClock};
pub(crate) use self::spans::Spans;
use self::spans::{Span, TraceSpans};
pub use self::ticks::TickScale;

/// A kernel's time: the cycles in which the slowest traced engine held one of its waves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Time {
    /// The time; of several launches, their median. Null unless the trace holds a launch whole.
    pub cycles: Option<u64>,
    /// The time in microseconds. Null unless the real-time records around it fix that within 2%.
    pub microseconds: Option<f64>,
    /// A lower bound in place of `cycles`, if the trace holds only a part of the launch.
    pub at_least_cycles: Option<u64>,
    /// How many launches the dispatch stands for.
    pub launches: u64,
    /// How many of those the trace holds whole, and `cycles` is the median of.
    pub timed_launches: u64,
}

/// The time of one launch of a kernel, whether or not it is pooled with others.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LaunchTime {
    /// Which one it is.
    pub key: DispatchKey,
    /// Its time if it `is_whole`, and otherwise a lower bound.
    pub cycles: u64,
    /// Whether the trace shows all of it.
    pub is_whole: bool,
    /// The shader frequency while it ran, if the real-time records fix that.
    pub hertz: Option<f64>,
    /// By how much the slowest engine took longer than the fastest one that ran any of its waves.
    pub engine_spread_cycles: u64,
    /// The waves that it started on the traced engines.
    pub waves: u64,
    /// How many engines are traced.
    pub engines: usize,
    /// How many of those ran any of its waves.
    pub busy_engines: usize,
    /// Whether any of its waves has instructions.
    pub is_traced: bool,
}

impl LaunchTime {
    /// Its waves, as a mean over the traced engines.
    pub fn waves_per_engine(&self) -> f64 {
        self.waves as f64 / self.engines.max(1) as f64
    }
}

impl Time {
    /// The time of a dispatch that stands for `launches`.
    pub fn of<'a>(launches: impl Iterator<Item = &'a LaunchTime> + Clone) -> Self {
        let whole = launches.clone().filter(|launch| launch.is_whole);
        let cycles = median(whole.clone().map(|launch| launch.cycles as f64));
        let hertz = median(whole.clone().filter_map(|launch| launch.hertz));
        let longest = launches.clone().map(|launch| launch.cycles).max();
        Self {
            cycles: cycles.map(|cycles| cycles.round() as u64),
            microseconds: cycles.zip(hertz).map(|(cycles, hertz)| 1e6 * cycles / hertz),
            at_least_cycles: longest.filter(|_| cycles.is_none()),
            launches: launches.count() as u64,
            timed_launches: whole.count() as u64,
        }
    }
}

/// The median of `values`. That of an even number of them is the mean of the middle two.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// How far the starts and ends of waves in a trace can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    /// All of them are there.
    Whole,
    /// The trace is right as far as it goes.
    Cut,
    /// Any record may be missing or false.
    Unreliable,
}

/// The times of all launches of one run.
pub(crate) struct Timing {
    spans: Spans,
    conditions: BTreeMap<u32, Condition>,
    engines: usize,
    pub has_several_dispatches: bool,
}

impl Timing {
    /// An engine that is not in `conditions` is whole. `engines` is how many are traced.
    pub fn new(spans: Spans, conditions: BTreeMap<u32, Condition>, engines: usize) -> Self {
        let mut timing = Self { spans, conditions, engines, has_several_dispatches: false };
        let first_kernel = timing.kernels().next();
        timing.has_several_dispatches =
            timing.spans.traces.values().any(|seen| seen.launch_count > 1)
                || timing.kernels().any(|entry| Some(entry) != first_kernel);
        timing
    }

    pub fn condition(&self, engine: u32) -> Condition {
        self.conditions.get(&engine).copied().unwrap_or(Condition::Whole)
    }

    /// The entry points at which waves started.
    fn kernels(&self) -> impl Iterator<Item = Pc> {
        let spans = self.spans.traces.values().flat_map(|seen| seen.spans.keys());
        spans.chain(self.spans.traced.keys()).map(|key| key.entry).filter(|entry| !entry.is_null())
    }

    /// Whether the dispatch `key` needs a number of its own, since the run holds another one.
    pub fn needs_own_number(&self, key: DispatchKey) -> bool {
        // Kernels whose launches the trace does not show cannot be numbered among themselves.
        let can_be_numbered = key.position != Position::Unknown || key.was_already_running();
        let already_running = DispatchKey::of_launch(None, Pc::NULL);
        (self.has_several_dispatches && can_be_numbered)
            || (self.spans.traced.contains_key(&already_running) && self.kernels().next().is_some())
    }

    /// The cycle up to which the waves that a trace leaves running are known to have run.
    pub fn running_until(&self, trace: usize) -> Option<Cycle> {
        let seen = self.spans.traces.get(&trace)?;
        // After a loss, a wave that seems to run on may have ended long before.
        (self.condition(seen.engine) != Condition::Unreliable).then_some(seen.last_cycle)
    }

    /// How many bytes of the trace of `engine` hold all that its waves did up to `time`.
    pub fn bytes_until(&self, engine: u32, time: Cycle) -> u64 {
        // The clock of a damaged trace can go back.
        let is_reliable = self.condition(engine) != Condition::Unreliable;
        let all = self.spans.milestones.iter().filter(|one| is_reliable && one.engine == engine);
        all.filter(|one| one.settled > time).map(|one| one.bytes).min().unwrap_or(u64::MAX)
    }

    /// The number of the first launch that some trace may hold only a part of.
    fn first_doubtful_launch(&self) -> Option<u32> {
        let doubts = self.conditions.iter().filter_map(|(&engine, condition)| match condition {
            Condition::Whole => None,
            Condition::Unreliable => Some(0),
            // A cut can fall between two waves, so only the next launch proves that one is over.
            Condition::Cut => {
                let seen = self.spans.traces.values().find(|seen| seen.engine == engine);
                Some(seen.map_or(0, |seen| seen.launch_count.saturating_sub(1)))
            }
        });
        doubts.min()
    }

    /// Every launch that started a wave, in order.
    pub fn launches(&self) -> Vec<LaunchTime> {
        let mut parts = BTreeMap::<_, Vec<(&TraceSpans, Span)>>::new();
        for (&trace, seen) in &self.spans.traces {
            for (&key, span) in &seen.spans {
                let span = self.running_until(trace).map_or(*span, |end| span.until(end));
                parts.entry(key).or_default().push((seen, span));
            }
        }
        let first_doubtful = self.first_doubtful_launch();
        let launches = parts.into_iter().map(|(key, mut parts)| {
            // Where the trace does not show launches, a pause may lie between two of them.
            let has_launch = key.ordinal().is_some();
            let first_part = |span: &Span| span.cycles_before_pause.filter(|_| !has_launch);
            let cycles = |span: &Span| first_part(span).unwrap_or(span.held_cycles);
            parts.sort_by_key(|(_, span)| std::cmp::Reverse(cycles(span)));
            let is_shown_whole = match key.position {
                Position::At(ordinal) => first_doubtful.is_none_or(|first| ordinal < first),
                // Without the launch, waves from before the trace may be the kernel's own.
                _ => first_doubtful.is_none() && parts.iter().all(|it| !it.0.has_earlier_waves),
            };
            let is_one_and_over = |span: &Span| span.running == 0 && first_part(span).is_none();
            let rate = parts.iter().find_map(|(seen, span)| seen.readings.rate(span.extent()));
            let [slowest, fastest] = [0, parts.len() - 1].map(|index| cycles(&parts[index].1));
            LaunchTime {
                key,
                cycles: slowest,
                is_whole: is_shown_whole && parts.iter().all(|(_, span)| is_one_and_over(span)),
                hertz: rate.map(|rate| rate.hertz(self.spans.realtime_hertz())),
                engine_spread_cycles: slowest - fastest,
                waves: parts.iter().map(|(_, span)| span.started).sum(),
                engines: self.engines,
                busy_engines: parts.len(),
                is_traced: self.spans.traced.get(&key) == Some(&true),
            }
        });
        launches.collect()
    }

    pub fn hertz_during(&self, trace: usize, span: Range<Cycle>) -> Option<f64> {
        Some(self.spans.traces.get(&trace)?.readings.rate(span)?.hertz(self.realtime_hertz()))
    }

    pub fn realtime_hertz(&self) -> u64 {
        self.spans.realtime_hertz()
    }

    pub fn tick_scales(&self, origin: u64) -> BTreeMap<u32, TickScale> {
        let traces = self.spans.traces.values();
        let reliable = traces.filter(|seen| self.condition(seen.engine) != Condition::Unreliable);
        let scale = |seen: &TraceSpans| TickScale::new(seen.readings.all(), origin);
        reliable.filter_map(|seen| Some((seen.engine, scale(seen)?))).collect()
    }

    /// The shader clock, if the real-time records fix its frequency.
    pub fn clock(&self) -> Option<Clock> {
        Clock::of(&self.spans)
    }
}
