//! The number of resident waves over time.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use wavesight_sqtt::{Cycle, Occupancy, Place};

use super::canvas::{Canvas, Track};

/// The waves of one shader engine, in all and by compute unit.
#[derive(Default)]
pub(super) struct Residents {
    places: HashSet<Place>,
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
    pub fn add<'a>(
        &mut self,
        canvas: &mut impl Canvas<'a>,
        record: &Occupancy,
        window: &Range<Cycle>,
    ) {
        // Where data was lost, a place can have two starts or two ends in a row.
        let (place, places) = (record.place, &mut self.places);
        if !(if record.start { places.insert(place) } else { places.remove(&place) }) {
            return;
        }
        let unit = self.units.entry(place.cu).or_default();
        let levels = [(&mut self.all, Track::Occupancy), (unit, Track::UnitOccupancy(place.cu))];
        for (level, track) in levels {
            level.hold_until(record.time, canvas, track, window);
            level.value += if record.start { 1 } else { -1 };
        }
    }

    pub fn finish<'a>(&mut self, canvas: &mut impl Canvas<'a>, window: &Range<Cycle>) {
        self.all.hold_until(Cycle::MAX, canvas, Track::Occupancy, window);
        for (&cu, level) in &mut self.units {
            level.hold_until(Cycle::MAX, canvas, Track::UnitOccupancy(cu), window);
        }
    }
}

impl Level {
    fn hold_until<'a>(
        &mut self,
        time: Cycle,
        canvas: &mut impl Canvas<'a>,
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
