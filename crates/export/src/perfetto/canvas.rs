//! What can be drawn. Everything is counted, and encoded for as long as the count is within a limit.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use wavesight_model::{Dispatch, InstructionRef, NaturalLoop, Status};
use wavesight_sqtt::{self as sqtt, Category, Cycle, Place};

use super::encoder::Encoder;
use super::size::Tally;

/// An engine reports its events to the others in batches of this many.
const SHARED_EVENTS: u64 = 1024;

/// A track of one shader engine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Track {
    Engine,
    /// Launches and losses.
    Events,
    /// The waves on all compute units, and below it, on each.
    Occupancy,
    OccupancyByUnit,
    UnitOccupancy(u8),
    /// A streamed counter, and below it, its samples on each compute unit.
    Counter(usize),
    UnitCounter(usize, u8),
    /// The waves of a slot. Those that overlap, as after a context switch, take further lanes.
    Slot(Place, usize),
    AllMarkers,
    Markers(Place),
    /// The shader data that no marker table explains, and below it, that of each slot.
    AllValues,
    Values(Place),
}

/// A slice that can hold others, or an instant.
#[derive(Clone)]
pub(super) enum Label<'a> {
    Wave { dispatch: &'a Dispatch, number: Option<u64>, status: Status },
    Iteration { of: &'a NaturalLoop, number: u64 },
    Marker { name: String, source: Option<String> },
    Value { value: u32, wave_begin: Option<Cycle>, wave_number: Option<u64> },
    Launch(sqtt::Dispatch),
    PacketLoss,
}

/// The slice of one execution.
pub(super) struct ExecutionSlice<'a> {
    pub instruction: Option<&'a InstructionRef>,
    pub category: Category,
    pub cycles: Range<Cycle>,
    pub stall_cycles: u64,
    /// The ids of the flows to the waits that release it.
    pub flows_out: Vec<u64>,
    /// The ids of the flows from what it releases.
    pub flows_in: Vec<u64>,
}

/// The drawing of one shader engine.
pub(super) struct Canvas<'a> {
    pub tally: Tally,
    /// The encoder, which is dropped once the trace has too many events.
    pub encoder: Option<Encoder<'a>>,
    /// How many more events all engines together may have.
    pub allowance: &'a AtomicU64,
    pub events: u64,
}

impl<'a> Canvas<'a> {
    /// Counts an event, and gives the encoder if it is still to be written.
    #[inline]
    fn count(&mut self, time: Cycle) -> Option<&mut Encoder<'a>> {
        self.tally.add(time);
        self.events += 1;
        let spend = |left: u64| left.checked_sub(SHARED_EVENTS);
        if self.events.is_multiple_of(SHARED_EVENTS)
            && self.allowance.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err()
        {
            self.encoder = None;
        }
        self.encoder.as_mut()
    }

    /// Learns that so many more `events` are sure to come.
    pub fn expect(&mut self, events: u64) {
        if events > self.allowance.load(Ordering::Relaxed) {
            self.encoder = None;
        }
    }

    pub fn begin(&mut self, track: Track, time: Cycle, label: &Label<'a>) {
        self.count(time).into_iter().for_each(|encoder| encoder.begin(track, time, label));
    }

    pub fn end(&mut self, track: Track, time: Cycle) {
        self.encoder.iter_mut().for_each(|encoder| encoder.end(track, time));
    }

    pub fn instant(&mut self, track: Track, time: Cycle, label: &Label<'a>) {
        self.count(time).into_iter().for_each(|encoder| encoder.instant(track, time, label));
    }

    #[inline]
    pub fn execution(&mut self, track: Track, slice: &ExecutionSlice<'_>) {
        self.count(slice.cycles.start)
            .into_iter()
            .for_each(|encoder| encoder.execution(track, slice));
    }

    pub fn value(&mut self, track: Track, time: Cycle, value: i64) {
        self.count(time).into_iter().for_each(|encoder| encoder.value(track, time, value));
    }
}
