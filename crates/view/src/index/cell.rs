//! What a track did in a stretch of time.

use std::ops::Range;

use wavesight_analysis::explore::{Execution, Kind};
use wavesight_sqtt::Cycle;

/// The lanes below this are the kinds without their stalls, and from here on those stalls.
pub const STALLED: usize = Kind::ALL.len();
pub const IDLE: usize = STALLED + Kind::UNITS;
/// From here on, the work of each unit. The lanes before add up to the waves' life.
pub const WORK: usize = IDLE + 1;
pub const LANES: usize = WORK + Kind::UNITS;

/// The share of a lane that fills its cell. Work can be several times that.
const WHOLE: f32 = 8192.0;

pub type Lanes = [f32; LANES];

/// Calls `part` with each stretch of time that `execution` adds to a lane.
#[inline]
pub fn parts(execution: &Execution, mut part: impl FnMut(usize, Range<Cycle>)) {
    let Execution { kind, times, work, .. } = *execution;
    part(IDLE, times.free..times.attempt);
    if kind.uses_unit() {
        part(STALLED + kind as usize, times.attempt..times.issue);
        part(kind as usize, times.issue..times.end);
        part(WORK + kind as usize, times.issue..times.issue.saturating_add(work.into()));
    } else {
        part(kind as usize, times.attempt..times.end);
    }
}

pub struct Cell {
    pub time: Range<Cycle>,
    shares: [u16; LANES],
}

impl Cell {
    pub fn new(time: Range<Cycle>, cycles: Lanes) -> Self {
        let scale = WHOLE / time.end.abs_diff(time.start).max(1) as f32;
        // A short wave in a long cell must not vanish.
        let share = |cycles: f32| ((cycles * scale + 0.5) as u16).max(u16::from(cycles > 0.0));
        Self { time, shares: cycles.map(share) }
    }

    /// The sum of `cells`, which follow one another.
    pub fn over<'a>(cells: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let begin = cells.clone().map(|cell| cell.time.start).min().unwrap_or(0);
        let end = cells.clone().map(|cell| cell.time.end).max().unwrap_or(0);
        let mut cycles = [0.0; LANES];
        cells.for_each(|cell| cell.add_to(&mut cycles, cell.cycles() as f32));
        Self::new(begin..end, cycles)
    }

    pub fn cycles(&self) -> u64 {
        self.time.end.abs_diff(self.time.start)
    }

    /// Adds what each lane has of a stretch of this cell that is `length` long.
    #[inline]
    pub fn add_to(&self, lanes: &mut Lanes, length: f32) {
        let scale = length / WHOLE;
        lanes.iter_mut().zip(self.shares).for_each(|(sum, share)| *sum += f32::from(share) * scale);
    }
}
