//! The costs within a span of time, from executions that were kept.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_sqtt::{Cycle, Generation};

use super::{Awaited, Detail, Execution, RowCosts, Sums};
use crate::annotate::excerpt::{Waited, Window};
use crate::histogram::Histogram;

/// Gives the figures of `annotate --cycles` without decoding the trace again.
pub struct Meter {
    window: Window,
    sums: Vec<Sums>,
    pairs: FxHashMap<(u32, u32), Pair>,
    waves: u64,
    cycles: u64,
    /// Those of the wave that is being counted.
    wave_cycles: u64,
}

#[derive(Default)]
struct Pair {
    cycles: u64,
    waited_hits: u64,
    distances: Histogram,
}

impl Meter {
    /// For the cycles of `detail` that lie in `window`.
    pub fn new(detail: &Detail<'_>, generation: Generation, window: Range<Cycle>) -> Self {
        Self {
            window: Window::new(window, generation),
            sums: vec![Sums::default(); detail.rows.len()],
            pairs: FxHashMap::default(),
            waves: 0,
            cycles: 0,
            wave_cycles: 0,
        }
    }

    /// Counts an entry of the present wave. Those outside the window may be left out.
    #[inline]
    pub fn count(&mut self, execution: &Execution, awaited: &[Awaited]) {
        let sums = self.window.count(&execution.times);
        self.add(execution.row, sums);
        if sums.hits > 0 && !awaited.is_empty() {
            // The first is the cause.
            let mut waited = self.window.waited(&execution.times);
            for load in awaited {
                let pair = self.pairs.entry((execution.row, load.row)).or_default();
                pair.waited_hits += u64::from(waited > 0);
                pair.cycles += std::mem::take(&mut waited);
                pair.distances.add(load.distance, ());
            }
        }
    }

    /// Ends the present wave, which was idle in `tail`, after its last instruction at `row`.
    pub fn end_wave(&mut self, row: u32, tail: Range<Cycle>) {
        self.add(row, Sums { idle: self.window.overlap(tail), ..Sums::default() });
        self.waves += u64::from(self.wave_cycles > 0);
        self.cycles += std::mem::take(&mut self.wave_cycles);
    }

    #[inline]
    fn add(&mut self, row: u32, sums: Sums) {
        self.wave_cycles += sums.idle + sums.cycles;
        if let Some(ours) = self.sums.get_mut(row as usize) {
            *ours += sums;
        }
    }

    /// Adds the waves that `other` has counted.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.sums.iter_mut().zip(other.sums).for_each(|(ours, theirs)| *ours += theirs);
        for (rows, theirs) in other.pairs {
            let ours = self.pairs.entry(rows).or_default();
            ours.cycles += theirs.cycles;
            ours.waited_hits += theirs.waited_hits;
            ours.distances.merge(&theirs.distances);
        }
        Self { waves: self.waves + other.waves, cycles: self.cycles + other.cycles, ..self }
    }

    /// The costs of the waves that have ended.
    pub fn finish(self, detail: &Detail<'_>) -> RowCosts {
        let placed = self.pairs.iter().filter(|(rows, _)| rows.0.max(rows.1) != Execution::NO_ROW);
        let waits = placed.filter_map(|(&(wait, load), pair)| {
            let (distances, &Pair { cycles, waited_hits, .. }) = (pair.distances.summary()?, pair);
            let (hits, median_distance) = (distances.count, distances.median);
            let waited = Waited { cycles, hits, waited_hits, median_distance };
            Some(((wait as usize, load as usize), waited))
        });
        let links = detail.links(waits);
        RowCosts { waves: self.waves, cycles: self.cycles, sums: self.sums, links }
    }
}
