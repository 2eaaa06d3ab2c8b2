//! What a track did in a stretch of time.

use std::ops::Range;

use wavesight_sqtt::Cycle;

use crate::{Execution, WaveState};

/// The lanes below this are the states without their stalls, and from here on come those stalls.
pub const STALLED: usize = WaveState::ALL.len();
/// The lane of the cycles between executions.
pub const IDLE: usize = STALLED + WaveState::UNITS;
/// From here on comes the work of each unit. The lanes before add up to the waves' life.
pub const WORK: usize = IDLE + 1;
/// How many lanes there are.
pub const LANES: usize = WORK + WaveState::UNITS;

/// The share of a lane that fills its cell. Work can be several times that.
const WHOLE: f32 = 8192.0;

/// An amount of time for each lane.
pub type Lanes = [f32; LANES];

/// Calls `part` with each stretch of time that `execution` adds to a lane.
#[inline]
pub fn parts(execution: &Execution, mut part: impl FnMut(usize, Range<Cycle>)) {
    let Execution { state, free, attempt, issue, end, .. } = *execution;
    part(IDLE, free..attempt);
    if state.uses_unit() {
        part(STALLED + state as usize, attempt..issue);
        part(state as usize, issue..end);
        part(WORK + state as usize, execution.work());
    } else {
        part(state as usize, attempt..end);
    }
}

/// The share of a stretch of time that each lane takes.
pub struct Cell {
    /// The stretch of time.
    pub time: Range<Cycle>,
    shares: [u16; LANES],
}

impl Cell {
    pub(super) fn new(time: Range<Cycle>, cycles: Lanes) -> Self {
        let scale = WHOLE / time.end.abs_diff(time.start).max(1) as f32;
        // A short wave in a long cell must not vanish.
        let share = |cycles: f32| ((cycles * scale + 0.5) as u16).max(u16::from(cycles > 0.0));
        Self { time, shares: cycles.map(share) }
    }

    /// The sum of `cells`, which follow one another.
    pub(super) fn over<'a>(cells: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let begin = cells.clone().map(|cell| cell.time.start).min().unwrap_or(0);
        let end = cells.clone().map(|cell| cell.time.end).max().unwrap_or(0);
        let mut cycles = [0.0; LANES];
        cells.for_each(|cell| cell.add_to(&mut cycles, cell.cycles() as f32));
        Self::new(begin..end, cycles)
    }

    pub(super) fn cycles(&self) -> u64 {
        self.time.end.abs_diff(self.time.start)
    }

    /// Adds what each lane has of a stretch of this cell that is `length` long.
    #[inline]
    pub fn add_to(&self, lanes: &mut Lanes, length: f32) {
        let scale = length / WHOLE;
        lanes.iter_mut().zip(self.shares).for_each(|(sum, share)| *sum += f32::from(share) * scale);
    }
}
