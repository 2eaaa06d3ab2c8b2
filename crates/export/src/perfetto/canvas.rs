//! What can be drawn. The same drawing is first counted and then encoded.

use std::ops::Range;

use wavesight_analysis::replay::Outline;
use wavesight_analysis::{Loop, Status};
use wavesight_sqtt::{Cycle, Dispatch, Instruction, Place};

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
}

/// A slice that can hold others, or an instant.
#[derive(Clone)]
pub(super) enum Label<'a> {
    Wave { dispatch: &'a Outline, number: Option<u64>, status: Status },
    Iteration { of: &'a Loop, number: u64 },
    Marker { name: String, source: Option<String> },
    Launch(Dispatch),
    PacketLoss,
}

/// One execution of an instruction.
pub(super) struct Step<'a> {
    pub instruction: &'a Instruction,
    pub cycles: Range<Cycle>,
    pub stall_cycles: u64,
    pub flows_out: &'a [u64],
    pub flows_in: &'a [u64],
}

pub(super) trait Canvas<'a>: Send {
    /// Whether it looks at the flows of a [`Step`].
    const FLOWS: bool;

    /// The number of the wave whose slices follow, if they are of a wave that has one.
    fn set_wave(&mut self, _number: Option<u64>) {}

    fn begin(&mut self, track: Track, time: Cycle, label: &Label<'a>);

    fn end(&mut self, track: Track, time: Cycle);

    fn instant(&mut self, track: Track, time: Cycle, label: &Label<'a>);

    fn step(&mut self, track: Track, step: &Step<'_>);

    fn value(&mut self, track: Track, time: Cycle, value: i64);
}
