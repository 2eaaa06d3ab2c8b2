//! One engine's cycles as ticks of the real-time clock, and back.

use wavesight_sqtt::{Cycle, Realtime};

/// The records of gfx11 hold only so many bits of the clock, and no generation has fewer.
const CLOCK_BITS: u32 = 36;

/// Converts between an engine's cycles and the real-time ticks since some origin.
///
/// The cycle count does not keep pace with time, so it interpolates between neighbouring records.
pub struct TickScale {
    /// The cycle and the tick of each record. Neither falls.
    points: Vec<(Cycle, i64)>,
}

impl TickScale {
    /// `None` unless there are two `readings`, and their clock never goes back.
    pub(super) fn new(readings: &[Realtime], origin: u64) -> Option<Self> {
        let spare = u64::BITS - CLOCK_BITS;
        let since = |clock: u64| ((clock.wrapping_sub(origin) << spare) as i64) >> spare;
        let points = readings.iter().map(|one| (one.shader_clock, since(one.realtime_clock)));
        let points = Vec::from_iter(points);
        (points.len() > 1 && points.is_sorted_by_key(|point| point.1)).then_some(Self { points })
    }

    /// The tick at `cycle`, if that lies between records.
    pub fn tick_at(&self, cycle: Cycle) -> Option<f64> {
        let next = self.points.partition_point(|point| point.0 < cycle).max(1);
        let (before, after) = (self.points[next - 1], *self.points.get(next)?);
        let progress = cycle.abs_diff(before.0) as f64 / after.0.abs_diff(before.0).max(1) as f64;
        (cycle >= before.0).then_some(before.1 as f64 + progress * (after.1 - before.1) as f64)
    }

    /// The cycle at `tick`. Outside the records, the error is the cycle of the nearest one.
    pub fn cycle_at(&self, tick: u64) -> Result<Cycle, Cycle> {
        let tick = i64::try_from(tick).unwrap_or(i64::MAX);
        let next = self.points.partition_point(|point| point.1 < tick).max(1);
        let before = self.points[next - 1];
        let after = self.points.get(next).filter(|_| tick >= before.1).ok_or(before.0)?;
        let progress = (tick - before.1) as f64 / (after.1 - before.1).max(1) as f64;
        let cycles = (progress * after.0.abs_diff(before.0) as f64).round();
        Ok(before.0.saturating_add_unsigned(cycles as u64).min(after.0))
    }
}
