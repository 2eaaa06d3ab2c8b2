//! How many events a trace would have, and which limits would leave fewer.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use wavesight_model::Scope;
use wavesight_sqtt::Cycle;

/// Beyond this, an engine's buckets of time get twice as long.
const MAX_BUCKETS: usize = 4096;

/// The slices, instants and counter values of a trace.
pub struct Size {
    /// How many there are.
    pub events: u64,
    start: Cycle,
    /// At the first cycle of each bucket of time. Those of different engines may overlap.
    by_time: BTreeMap<Cycle, u64>,
    /// By wave number; `None` if waves were chosen already.
    by_wave: Option<BTreeMap<u64, u64>>,
}

impl Size {
    pub(super) fn of(tallies: Vec<Tally>, scope: &Scope) -> Self {
        let (mut by_time, mut by_wave) = (BTreeMap::new(), BTreeMap::new());
        for mut tally in tallies {
            tally.settle();
            for (bucket, events) in tally.buckets {
                *by_time.entry(bucket << tally.shift).or_default() += events;
            }
            for (number, events) in tally.by_wave {
                *by_wave.entry(number).or_default() += events;
            }
        }
        let events = by_time.values().sum();
        let by_wave = scope.waves.is_empty().then_some(by_wave);
        Self { events, start: scope.window().start.max(0), by_time, by_wave }
    }

    /// The start of the window, about as far as it has at most `limit` events.
    pub fn cycles_within(&self, limit: u64) -> Option<RangeInclusive<u64>> {
        let (&end, fitting) = first_beyond(&self.by_time, limit)?;
        (fitting > 0 && end > self.start).then(|| self.start as u64..=end as u64 - 1)
    }

    /// The first waves of each dispatch that surely have at most `limit` events.
    pub fn waves_within(&self, limit: u64) -> Option<RangeInclusive<u64>> {
        let by_wave = self.by_wave.as_ref()?;
        let others = self.events - by_wave.values().sum::<u64>();
        let (&next, fitting) = first_beyond(by_wave, limit.checked_sub(others)?)?;
        (fitting > 0).then(|| 1..=next - 1)
    }
}

/// The key with which the counts first add up to more than `limit`, and the sum before it.
fn first_beyond<K>(counts: &BTreeMap<K, u64>, limit: u64) -> Option<(&K, u64)> {
    let mut sum = 0;
    counts.iter().find_map(|(key, count)| {
        sum += count;
        (sum > limit).then_some((key, sum - count))
    })
}

/// Counts the events of one shader engine.
#[derive(Default)]
pub(super) struct Tally {
    shift: u32,
    buckets: BTreeMap<Cycle, u64>,
    by_wave: BTreeMap<u64, u64>,
    /// The events that are not yet in `buckets` and `by_wave`, and what they have in common.
    pending: u64,
    cycles: Range<Cycle>,
    wave: Option<u64>,
}

impl Tally {
    /// Notes the number of the wave whose events follow, if they are of a wave that has one.
    pub fn set_wave(&mut self, number: Option<u64>) {
        self.settle();
        self.wave = number;
    }

    #[inline]
    pub fn add(&mut self, time: Cycle) {
        if !self.cycles.contains(&time) {
            self.settle();
            let start = time >> self.shift << self.shift;
            self.cycles = start..start.saturating_add(1 << self.shift);
        }
        self.pending += 1;
    }

    fn settle(&mut self) {
        let events = std::mem::take(&mut self.pending);
        if events == 0 {
            return;
        }
        if let Some(number) = self.wave {
            *self.by_wave.entry(number).or_default() += events;
        }
        *self.buckets.entry(self.cycles.start >> self.shift).or_default() += events;
        while self.buckets.len() > MAX_BUCKETS {
            self.shift += 1;
            for (bucket, events) in std::mem::take(&mut self.buckets) {
                *self.buckets.entry(bucket >> 1).or_default() += events;
            }
        }
    }
}
