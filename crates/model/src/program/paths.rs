//! Groups the waves of a dispatch by the instructions that they ran.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::RowId;

/// Paths belong to one class if they have this share of all their instructions in common.
const LEAST_OVERLAP: f64 = 0.8;
/// While a pass runs, waves are summed together if their paths differ by less than this factor in
/// length, and by less than this part of their length in position. That bounds the memory.
const LENGTH_STEP: f64 = 1.05;
const POSITION_STEP: f64 = 0.25;

/// Some waves that ran nearly the same instructions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PathClass {
    /// How many there are.
    pub waves: u64,
    /// The sum of their lives.
    pub wave_cycles: u64,
    /// Their trace entries.
    pub entries: u64,
    /// Their executions, by [`RowId`].
    hits: Vec<u64>,
}

/// The classes so far, by the rough length and position of their paths.
#[derive(Default)]
pub(super) struct Paths(BTreeMap<(u32, u64), PathClass>);

impl PathClass {
    /// How often they executed `row`.
    pub fn hits_at(&self, row: RowId) -> u64 {
        self.hits.get(row.index()).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn add_hits(&mut self, row: RowId, hits: u64) {
        if row.index() >= self.hits.len() {
            self.hits.resize(row.index() + 1, 0);
        }
        self.hits[row.index()] += hits;
    }

    fn merge(&mut self, other: Self) {
        self.waves += other.waves;
        self.wave_cycles += other.wave_cycles;
        self.entries += other.entries;
        (0..).zip(other.hits).for_each(|(row, hits)| self.add_hits(RowId(row), hits));
    }

    fn overlaps(&self, other: &Self) -> bool {
        let length = |class: &Self| class.hits.iter().filter(|&&hits| hits > 0).count();
        let both = self.hits.iter().zip(&other.hits).filter(|&(&a, &b)| a > 0 && b > 0).count();
        both as f64 >= LEAST_OVERLAP * (length(self) + length(other) - both) as f64
    }
}

impl Paths {
    /// The class of a wave that ran `length` distinct instructions, whose addresses have this sum.
    pub fn class_of(&mut self, length: usize, address_sum: u128) -> &mut PathClass {
        let steps = (length.max(1) as f64).log(LENGTH_STEP).floor();
        // An instruction has about six bytes.
        let unit = (6.0 * LENGTH_STEP.powf(steps) * POSITION_STEP).ceil() as u64;
        let position = (address_sum / length.max(1) as u128) as u64 / unit;
        self.0.entry((steps as u32, position)).or_default()
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, class)| self.0.entry(key).or_default().merge(class));
    }

    /// The classes, from the one with the most wave time down.
    pub fn finish(self) -> Vec<PathClass> {
        let mut parts = Vec::from_iter(self.0.into_values());
        parts.sort_by_key(|part| Reverse(part.wave_cycles));
        let mut classes = Vec::<PathClass>::new();
        for part in parts {
            match classes.iter_mut().find(|class| class.overlaps(&part)) {
                Some(class) => class.merge(part),
                None => classes.push(part),
            }
        }
        classes.sort_by_key(|class| Reverse(class.wave_cycles));
        classes
    }
}
