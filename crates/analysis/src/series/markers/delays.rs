//! Corrects markers for the time that they took to reach the trace, by the clock that they carry.

use std::collections::HashMap;

use wavesight_sqtt::{Cycle, ShaderData};

use super::table::Packing;

/// The least delay of each SIMD of a trace, which is taken to be no delay.
#[derive(Default)]
pub(super) struct Delays(HashMap<(u8, u8, Packing), Group>);

#[derive(Clone, Copy)]
struct Group {
    first_time: Cycle,
    first_clock: u32,
    least: Cycle,
    /// A clock that never changes was not really sampled.
    ticks: bool,
}

impl Group {
    /// Against the first marker's. The clock wraps, so this is the nearest value to 0.
    fn delay(&self, time: Cycle, (packing, clock): (Packing, u32)) -> Cycle {
        let wrap: Cycle = 1 << (packing.bits + packing.shift);
        let ticked = Cycle::from(clock) - Cycle::from(self.first_clock);
        let late = time.wrapping_sub(self.first_time).wrapping_sub(ticked);
        late.wrapping_add(wrap / 2).rem_euclid(wrap) - wrap / 2
    }
}

impl Delays {
    pub(super) fn observe(&mut self, record: &ShaderData, clock: (Packing, u32)) {
        let first = Group { first_time: record.time, first_clock: clock.1, least: 0, ticks: false };
        let key = (record.place.cu, record.place.simd, clock.0);
        let group = self.0.entry(key).or_insert(first);
        group.least = group.least.min(group.delay(record.time, clock));
        group.ticks |= clock.1 != group.first_clock;
    }

    /// When the wave issued `record`.
    pub(super) fn corrected(&self, record: &ShaderData, clock: (Packing, u32)) -> Cycle {
        let group = self.0.get(&(record.place.cu, record.place.simd, clock.0));
        let excess = group.filter(|group| group.ticks).map_or(0, |group| {
            let resolution = (1 << clock.0.shift) - 1;
            group.delay(record.time, clock) - group.least - resolution
        });
        record.time.saturating_sub(excess.max(0))
    }
}
