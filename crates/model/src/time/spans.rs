//! When each shader engine held the waves of each launch.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_capture::{Context, DispatchKey};
use wavesight_sqtt::{Cycle, Occupancy, Progress, Record};

use super::readings::Readings;
use crate::{Consumer, Ending, Event, InParts, Needs, WaveEnd, WaveStart, cycles_between};

/// What the real-time clock runs at unless the trace says otherwise.
const USUAL_REALTIME_HERTZ: u64 = 100_000_000;
/// A launch does not leave an engine empty for this long, and the pause between two is longer.
const LONGEST_PAUSE_CYCLES: u64 = 1000;

/// The consumer behind the times of a run. It keeps every launch apart, whatever is selected or pooled.
#[derive(Default)]
pub struct Spans {
    pub(super) traces: BTreeMap<usize, TraceSpans>,
    /// The launches that have a traced wave, each with whether one of those has instructions.
    pub(super) traced: BTreeMap<DispatchKey, bool>,
    pub(super) milestones: Vec<Milestone>,
    /// How far the decoder has read ahead in the trace that this consumer gets.
    scouted_bytes: u64,
    realtime_hertz: Option<u64>,
}

/// Once so many `bytes` of an engine's trace are read, all that waves did before `settled` is known.
pub(super) struct Milestone {
    pub engine: u32,
    pub settled: Cycle,
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct TraceSpans {
    pub engine: u32,
    pub spans: BTreeMap<DispatchKey, Span>,
    pub readings: Readings,
    pub launch_count: u32,
    /// The latest time that any of its records has.
    pub last_cycle: Cycle,
    /// Whether it holds waves that were running before it began.
    pub has_earlier_waves: bool,
}

/// The waves of one launch on one engine.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    first_start: Cycle,
    last_change: Cycle,
    /// The cycles in which at least one was running.
    pub held_cycles: u64,
    /// The held cycles before its first long pause, if it has one. It may then be several launches.
    pub cycles_before_pause: Option<u64>,
    pub started: u64,
    pub running: u64,
}

impl Span {
    pub fn extent(&self) -> Range<Cycle> {
        self.first_start..self.last_change
    }

    /// The span once the waves that are running have gone on until `time`.
    pub fn until(mut self, time: Cycle) -> Self {
        if self.running > 0 {
            self.held_cycles =
                self.held_cycles.saturating_add(cycles_between(self.last_change, time));
            self.last_change = self.last_change.max(time);
        }
        self
    }

    fn add(&mut self, record: &Occupancy) {
        if self.running == 0 && cycles_between(self.last_change, record.time) > LONGEST_PAUSE_CYCLES
        {
            self.cycles_before_pause.get_or_insert(self.held_cycles);
        }
        *self = self.until(record.time);
        self.last_change = self.last_change.max(record.time);
        self.started += u64::from(record.start);
        self.running = self.running.saturating_add_signed(if record.start { 1 } else { -1 });
    }
}

impl Spans {
    pub(super) fn realtime_hertz(&self) -> u64 {
        self.realtime_hertz.unwrap_or(USUAL_REALTIME_HERTZ)
    }
}

impl TraceSpans {
    fn of<'a>(traces: &'a mut BTreeMap<usize, Self>, context: &Context<'_>) -> &'a mut Self {
        traces.entry(context.trace).or_insert_with(|| Self {
            engine: context.engine,
            readings: Readings::new(context.generation),
            ..Self::default()
        })
    }

    fn occupancy(&mut self, record: &Occupancy, launch: DispatchKey) {
        self.last_cycle = self.last_cycle.max(record.time);
        if launch.entry.is_null() {
            self.has_earlier_waves = true;
            return;
        }
        let (first_start, last_change) = (record.time, record.time);
        let empty = Span { first_start, last_change, ..Span::default() };
        self.spans.entry(launch).or_insert(empty).add(record);
    }
}

impl InParts for Spans {}

impl Consumer for Spans {
    type Wave = DispatchKey;

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<DispatchKey> {
        Some(start.launch)
    }

    fn end(&mut self, launch: DispatchKey, end: &WaveEnd<'_>, context: &Context<'_>) {
        let trace = TraceSpans::of(&mut self.traces, context);
        trace.last_cycle = trace.last_cycle.max(end.info.end);
        *self.traced.entry(launch).or_default() |= end.info.entries > 0;
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        if let Event::Settled(Progress { settled, bytes, .. }) = event
            && !settled.is_empty()
        {
            let (engine, bytes) = (context.engine, bytes.end.max(self.scouted_bytes));
            self.milestones.push(Milestone { engine, settled: settled.end, bytes });
        }
        let trace = TraceSpans::of(&mut self.traces, context);
        match *event {
            Event::Launch { .. } => trace.launch_count = trace.launch_count.saturating_add(1),
            Event::Start { wave, record, .. }
            | Event::End { wave, ending: Ending::Recorded(record) } => {
                trace.occupancy(record, wave.launch);
            }
            Event::Other(Record::Scouted(bytes)) => {
                self.scouted_bytes = self.scouted_bytes.max(bytes.end)
            }
            Event::Other(Record::Realtime(batch)) => {
                for &reading in batch {
                    trace.last_cycle = trace.last_cycle.max(reading.shader_clock);
                    trace.readings.add(reading);
                }
            }
            Event::Other(Record::RealtimeFrequency(hertz @ 1..)) => {
                self.realtime_hertz = self.realtime_hertz.max(Some(hertz));
            }
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        self.milestones.extend(other.milestones);
        for (launch, has_instructions) in other.traced {
            *self.traced.entry(launch).or_default() |= has_instructions;
        }
        self.realtime_hertz = self.realtime_hertz.max(other.realtime_hertz);
        // Only one consumer of a trace has seen the records that are not waves.
        for (index, theirs) in other.traces {
            let Some(ours) = self.traces.get_mut(&index) else {
                self.traces.insert(index, theirs);
                continue;
            };
            ours.spans.extend(theirs.spans);
            ours.readings.merge(theirs.readings);
            ours.launch_count += theirs.launch_count;
            ours.last_cycle = ours.last_cycle.max(theirs.last_cycle);
            ours.has_earlier_waves |= theirs.has_earlier_waves;
        }
    }
}
