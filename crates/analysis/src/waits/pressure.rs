//! Back-pressure: loads that stall because the memory pipeline does not take them.

use schemars::JsonSchema;
use serde::Serialize;

/// Loads with more instructions than this between them are in different bursts.
const MAX_GAP: u64 = 16;
/// The hardware counts no more outstanding loads than this.
const ROWS: usize = 64;

/// The stalls of vector-memory loads. The last row of each list includes all that lies beyond it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BackPressure {
    /// By how many loads precede it in its burst: a run with at most 16 instructions between two.
    pub by_burst_position: Vec<Stalls>,
    /// By how many instructions its counter held that no wait had released.
    pub by_outstanding: Vec<Stalls>,
}

/// Some executed loads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stalls {
    /// How many there are.
    pub loads: u64,
    /// The cycles from their attempts to their issues.
    pub stall_cycles: u64,
}

/// The burst that a wave is in.
#[derive(Default)]
pub(crate) struct Burst {
    loads: usize,
    last_index: u64,
}

impl Burst {
    /// The position of the load that is the wave's instruction number `index`.
    #[inline]
    pub fn join(&mut self, index: u64) -> usize {
        let position = if index - self.last_index > MAX_GAP + 1 { 0 } else { self.loads };
        *self = Self { loads: position + 1, last_index: index };
        position
    }
}

fn add(rows: &mut Vec<Stalls>, row: usize, more: Stalls) {
    let row = row.min(ROWS - 1);
    if row >= rows.len() {
        rows.resize(row + 1, Stalls::default());
    }
    rows[row].loads += more.loads;
    rows[row].stall_cycles += more.stall_cycles;
}

impl BackPressure {
    #[inline]
    pub(crate) fn add(&mut self, position: usize, outstanding: usize, stall_cycles: u64) {
        add(&mut self.by_burst_position, position, Stalls { loads: 1, stall_cycles });
        add(&mut self.by_outstanding, outstanding, Stalls { loads: 1, stall_cycles });
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (ours, theirs) in [
            (&mut self.by_burst_position, other.by_burst_position),
            (&mut self.by_outstanding, other.by_outstanding),
        ] {
            theirs.into_iter().enumerate().for_each(|(row, more)| add(ours, row, more));
        }
    }
}
