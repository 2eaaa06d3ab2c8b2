//! The phase between the waves of a SIMD: how far apart they begin the matrix work of an iteration.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::{Execution, RowId, median};
use wavesight_sqtt::{Cycle, Pc, Place};

/// Turns are kept for at most so many windows of time, of 2 to this power cycles each. A hash
/// chooses them, so the choice does not depend on the order in which waves arrive.
const WINDOWS: usize = 32;
const WINDOW_BITS: u32 = 16;
/// No SIMD holds so many waves. The bound keeps the work on a damaged trace linear.
const MOST_NEIGHBOURS: usize = 32;
/// Fewer iterations than this say nothing.
const LEAST_SAMPLES: usize = 8;

/// How far apart the waves of a SIMD are in the main loop.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WavePhase {
    /// The median offset at the loop's first matrix instruction, as a fraction of the period: from
    /// 0, in step, to 0.5. Of more than two waves, the farthest counts.
    pub median: f64,
    /// The iterations that it is the median of.
    pub iterations: u64,
    /// Whether those come from a sample of 32 windows of 65,536 cycles, and not from all the trace.
    pub is_sampled: bool,
}

/// A wave issues the first matrix instruction of an iteration.
#[derive(Clone, Copy)]
struct Turn {
    place: Place,
    row: RowId,
    time: Cycle,
    /// When it did so before.
    previous: Option<Cycle>,
}

#[derive(Default)]
pub(crate) struct Turns {
    /// By a window's hash, its engine and its number.
    windows: BTreeMap<(u64, u32, Cycle), Vec<Turn>>,
    is_sampled: bool,
}

/// What is kept of one wave.
pub(crate) struct WaveTurns {
    engine: u32,
    place: Place,
    last_matrix: Pc,
    last_turn: Option<(RowId, Cycle)>,
}

impl WaveTurns {
    pub fn new(engine: u32, place: Place) -> Self {
        Self { engine, place, last_matrix: Pc::NULL, last_turn: None }
    }
}

fn window(engine: u32, time: Cycle) -> (u64, u32, Cycle) {
    let number = time >> WINDOW_BITS;
    (FxBuildHasher.hash_one((engine, number)), engine, number)
}

impl Turns {
    /// Takes a matrix instruction at `pc`. One that does not lie after the last one begins a turn.
    #[inline]
    pub fn follow(&mut self, wave: &mut WaveTurns, execution: &Execution, pc: Pc) {
        if pc.address <= std::mem::replace(&mut wave.last_matrix, pc).address {
            self.add(wave, execution.row, execution.issue);
        }
    }

    fn add(&mut self, wave: &mut WaveTurns, row: RowId, time: Cycle) {
        let previous =
            wave.last_turn.replace((row, time)).filter(|last| last.0 == row).map(|last| last.1);
        self.windows.entry(window(wave.engine, time)).or_default().push(Turn {
            place: wave.place,
            row,
            time,
            previous,
        });
        self.trim();
    }

    fn trim(&mut self) {
        while self.windows.len() > WINDOWS {
            self.windows.pop_last();
            self.is_sampled = true;
        }
    }

    pub fn merge(&mut self, other: Self) {
        other
            .windows
            .into_iter()
            .for_each(|(key, turns)| self.windows.entry(key).or_default().extend(turns));
        self.is_sampled |= other.is_sampled;
        self.trim();
    }

    /// The phase at the rows that are `wanted`.
    pub fn phase(&self, wanted: impl Fn(RowId) -> bool) -> Option<WavePhase> {
        let mut simds = BTreeMap::<_, Vec<_>>::new();
        for (&(_, engine, _), turns) in &self.windows {
            for turn in turns.iter().filter(|turn| wanted(turn.row)) {
                simds
                    .entry((engine, turn.place.cu, turn.place.simd, turn.row))
                    .or_default()
                    .push(turn);
            }
        }
        let mut offsets = Vec::new();
        for ((engine, ..), mut turns) in simds {
            turns.sort_unstable_by_key(|turn| (turn.time, turn.place));
            for (index, turn) in turns.iter().enumerate() {
                let is_kept = |since: &Cycle| {
                    turn.time.abs_diff(*since) >> WINDOW_BITS == 0
                        && self.windows.contains_key(&window(engine, *since))
                };
                let Some(since) = turn.previous.filter(is_kept) else { continue };
                let earlier = turns[..index]
                    .iter()
                    .rev()
                    .take(MOST_NEIGHBOURS)
                    .take_while(|other| other.time >= since);
                let each = earlier.filter(|other| other.place != turn.place).map(|other| {
                    let part =
                        crate::fraction(other.time.abs_diff(since), turn.time.abs_diff(since));
                    part.min(1.0 - part)
                });
                offsets.extend(each.reduce(f64::max));
            }
        }
        let iterations = offsets.len();
        let median = median(offsets).filter(|_| iterations >= LEAST_SAMPLES)?;
        Some(WavePhase { median, iterations: iterations as u64, is_sampled: self.is_sampled })
    }
}
