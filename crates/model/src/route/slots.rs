//! Pairs the start of each wave, on any compute unit, with its end.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_capture::DispatchKey;
use wavesight_sqtt::{Cycle, Occupancy, Place, ShaderData};

/// A wave in its slot, on any compute unit. Of most of them a trace has only the start and the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotWave {
    /// Where it runs.
    pub place: Place,
    /// When it started, unless the trace has only its end. It is 0 if the wave was already running.
    pub begin: Option<Cycle>,
    /// The single launch that it belongs to, selected or not.
    pub launch: DispatchKey,
    /// Its dispatch, if that is selected. A wave that was already running is selected only with
    /// all of its run.
    pub dispatch: Option<DispatchKey>,
}

impl SlotWave {
    /// Whether it may have run within `window`, given its `ending`.
    pub fn overlaps(&self, ending: Ending<'_>, window: &Range<Cycle>) -> bool {
        self.begin < Some(window.end) && ending.time().is_none_or(|end| end >= window.start)
    }
}

/// How a [`SlotWave`] leaves its slot.
#[derive(Clone, Copy, Debug)]
pub enum Ending<'a> {
    /// The trace has its end.
    Recorded(&'a Occupancy),
    /// Its end was lost, and another wave starts in its slot at this time.
    Replaced(Cycle),
    /// The trace ends first.
    Cut,
}

impl Ending<'_> {
    /// When the slot was free again, if the trace shows that.
    pub fn time(self) -> Option<Cycle> {
        match self {
            Self::Recorded(record) => Some(record.time),
            Self::Replaced(time) => Some(time),
            Self::Cut => None,
        }
    }
}

/// The waves that are running in one trace.
#[derive(Default)]
pub(super) struct Slots {
    pub running: FxHashMap<Place, SlotWave>,
    /// For each slot, the times from which its wave is selected, or no longer. Shader data comes
    /// in batches of its own, which can lag behind the starts of later waves.
    turns: FxHashMap<Place, VecDeque<(Cycle, bool)>>,
}

impl Slots {
    /// Notes whether the shader data of the slot of `wave` is selected from `time` on.
    pub fn note_turn(&mut self, wave: &SlotWave, time: Cycle) {
        let (turns, is_selected) =
            (self.turns.entry(wave.place).or_default(), wave.dispatch.is_some());
        if turns.back().is_none_or(|&(_, was_selected)| was_selected != is_selected) {
            turns.push_back((time, is_selected));
        }
    }

    /// Whether a selected wave wrote `record`.
    pub fn is_selected(&mut self, record: &ShaderData) -> bool {
        let turns = self.turns.entry(record.place).or_default();
        while turns.get(1).is_some_and(|&(from, _)| from <= record.time) {
            turns.pop_front();
        }
        turns.front().is_some_and(|&(from, is_selected)| is_selected && from <= record.time)
    }
}
