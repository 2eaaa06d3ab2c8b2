//! The number of resident waves over time.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_sqtt::Cycle;

use super::canvas::{Canvas, Track};

/// The waves of one shader engine, in all and by compute unit.
#[derive(Default)]
pub(super) struct Residents {
    all: Level,
    units: BTreeMap<u8, Level>,
}

/// A count that is drawn once for each cycle in which it changes.
#[derive(Default)]
struct Level {
    value: i64,
    since: Cycle,
    drawn: i64,
}

impl Residents {
    /// At `time`, the compute unit `cu` has so many `more` waves.
    pub fn add(
        &mut self,
        canvas: &mut Canvas<'_>,
        cu: u8,
        time: Cycle,
        more: i64,
        window: &Range<Cycle>,
    ) {
        let unit = self.units.entry(cu).or_default();
        for (level, track) in [(&mut self.all, Track::Occupancy), (unit, Track::UnitOccupancy(cu))]
        {
            level.hold_until(time, canvas, track, window);
            level.value += more;
        }
    }

    pub fn finish(&mut self, canvas: &mut Canvas<'_>, window: &Range<Cycle>) {
        self.all.hold_until(Cycle::MAX, canvas, Track::Occupancy, window);
        for (&cu, level) in &mut self.units {
            level.hold_until(Cycle::MAX, canvas, Track::UnitOccupancy(cu), window);
        }
    }
}

impl Level {
    fn hold_until(
        &mut self,
        time: Cycle,
        canvas: &mut Canvas<'_>,
        track: Track,
        window: &Range<Cycle>,
    ) {
        let from = self.since.max(window.start);
        if from < time.min(window.end) && self.value != self.drawn {
            canvas.value(track, from, self.value);
            self.drawn = self.value;
        }
        self.since = self.since.max(time);
    }
}
