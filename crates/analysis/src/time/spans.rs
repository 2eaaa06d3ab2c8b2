//! When each shader engine held the waves of each launch.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use wavesight_capture::{Context, DispatchKey, Fold, Launches};
use wavesight_sqtt::{Cycle, Occupancy, Record, Wave};

use super::readings::Readings;
use crate::split;

/// What the real-time clock runs at unless the trace says otherwise.
const USUAL_REALTIME_HERTZ: u64 = 100_000_000;
/// A launch does not leave an engine empty for this long, and the pause between two is longer.
const LONGEST_PAUSE_CYCLES: u64 = 1000;

/// The fold behind [`super::Timing`]. It keeps every launch apart, whatever is selected or pooled.
#[derive(Default)]
pub(crate) struct Spans {
    pub(super) traces: BTreeMap<usize, TraceSpans>,
    /// The launches that have a wave with instructions.
    pub(super) traced: BTreeSet<DispatchKey>,
    realtime_hertz: Option<u64>,
    /// Of the trace whose records are arriving.
    launches: Launches,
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
    /// Those before its first long pause, if it has one. It may then be several launches.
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
            self.held_cycles = self.held_cycles.saturating_add(split::life(self.last_change, time));
            self.last_change = self.last_change.max(time);
        }
        self
    }

    fn add(&mut self, record: &Occupancy) {
        if self.running == 0 && split::life(self.last_change, record.time) > LONGEST_PAUSE_CYCLES {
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

    fn occupancy(&mut self, record: &Occupancy, launches: &mut Launches) {
        self.last_cycle = self.last_cycle.max(record.time);
        let (ordinal, entry) = launches.origin_of(record);
        if entry.is_null() {
            self.has_earlier_waves = true;
            return;
        }
        let (first_start, last_change) = (record.time, record.time);
        let empty = Span { first_start, last_change, ..Span::default() };
        self.spans.entry(DispatchKey::of_launch(ordinal, entry)).or_insert(empty).add(record);
    }
}

impl Fold for Spans {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let trace = TraceSpans::of(&mut self.traces, context);
        trace.last_cycle = trace.last_cycle.max(wave.end);
        if !wave.instructions.is_empty() {
            self.traced.insert(DispatchKey::of_launch(wave.dispatch, wave.entry));
        }
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        let trace = TraceSpans::of(&mut self.traces, context);
        match record {
            Record::Dispatch(launch) => {
                self.launches.push(launch);
                trace.launch_count = trace.launch_count.saturating_add(1);
            }
            Record::Occupancy(batch) => {
                batch.iter().for_each(|one| trace.occupancy(one, &mut self.launches));
            }
            Record::Realtime(batch) => {
                for &reading in batch {
                    trace.last_cycle = trace.last_cycle.max(reading.shader_clock);
                    trace.readings.add(reading);
                }
            }
            Record::RealtimeFrequency(hertz @ 1..) => {
                self.realtime_hertz = self.realtime_hertz.max(Some(hertz));
            }
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        self.traced.extend(other.traced);
        self.realtime_hertz = self.realtime_hertz.max(other.realtime_hertz);
        // Only one fold of a trace has seen the records that are not waves.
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
