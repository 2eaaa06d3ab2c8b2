//! Numbers the waves of a dispatch, so that a user can name one.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Cycle, Place, Wave};

use super::scope::Filter;
use crate::split;

/// One measured wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WaveEntry {
    /// Counts from 1, by shader engine and then by begin.
    pub number: u64,
    /// Its shader engine.
    pub engine: u32,
    /// When it began, on that engine's clock.
    pub begin_cycle: Cycle,
    /// Its compute unit.
    pub cu: u8,
    /// Its SIMD.
    pub simd: u8,
    /// Its slot.
    pub slot: u8,
    /// When it ended.
    pub end_cycle: Cycle,
    /// Its trace entries.
    pub instructions: u64,
}

impl WaveEntry {
    pub(crate) fn of(wave: &Wave, context: &Context<'_>) -> Self {
        let (Place { cu, simd, slot }, engine) = (wave.place, context.engine);
        let (begin_cycle, end_cycle) = (wave.begin, wave.end);
        let instructions = wave.instructions.len() as u64;
        Self { number: 0, engine, begin_cycle, cu, simd, slot, end_cycle, instructions }
    }

    /// Puts the measured waves of a dispatch in order, and numbers them.
    pub(crate) fn numbered(mut waves: Vec<Self>) -> Vec<Self> {
        waves.sort_unstable();
        waves.iter_mut().zip(1..).for_each(|(wave, number)| wave.number = number);
        waves
    }

    /// The cycles from its begin to its end.
    pub fn life(&self) -> u64 {
        split::life(self.begin_cycle, self.end_cycle)
    }

    pub(super) fn is(&self, wave: &Wave, context: &Context<'_>) -> bool {
        Self { number: 0, ..*self } == Self::of(wave, context)
    }
}

/// Decodes the run for the waves that `filter` takes.
pub(super) fn list(filter: &Filter<'_>) -> Vec<WaveEntry> {
    WaveEntry::numbered(filter.run.fold(|| Register { filter, waves: Vec::new() }).fold.waves)
}

struct Register<'a> {
    filter: &'a Filter<'a>,
    waves: Vec<WaveEntry>,
}

impl Fold for Register<'_> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        self.waves.extend(self.filter.takes(wave, context).then(|| WaveEntry::of(wave, context)));
    }

    fn merge(&mut self, other: Self) {
        self.waves.extend(other.waves);
    }
}
