//! The fold behind a dispatch's [`Costs`].
//!
//! `wave` makes one pass over each wave, with the rows of `sites`, into a `tally`. What depends on
//! several waves at once is worked out from their tracks as soon as a span of time is settled.
//! `finish` turns the sums into results.

mod finish;
mod sites;
mod tally;
mod wave;

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Generation, Pc, Record, Wave};

pub(crate) use self::sites::Compiled;
use self::tally::Tally;
use crate::status::unplaced_instructions;
use crate::{Costs, Spot, Status, WaveCounts};

#[derive(Default)]
pub(crate) struct Profile {
    pub waves: WaveCounts,
    /// On any compute unit of the traced engines.
    pub launched_waves: u64,
    pub instructions: u64,
    pub unplaced_instructions: u64,
    pub generation: Option<Generation>,
    /// Of the complete waves or, while there is none, of the others: when a long kernel fills the
    /// buffer, those are all there is.
    tally: Tally,
}

impl Profile {
    pub fn new(compiled: &Compiled) -> Self {
        Self { tally: Tally::new(compiled), ..Self::default() }
    }

    /// The costs of every executed instruction, loop, wait and barrier.
    pub fn costs(self, spot: impl FnMut(Pc) -> Spot) -> Costs {
        self.tally.finish(spot)
    }
}

impl Fold for Profile {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let status = Status::of(wave);
        match (status, self.waves.complete) {
            (Status::NoInstructions, _) => {}
            (Status::Complete, 0) => {
                self.tally = Tally::new(&self.tally.compiled);
                self.tally.add(wave, context);
            }
            (Status::Complete, _) | (_, 0) => self.tally.add(wave, context),
            _ => {}
        }
        self.waves.add(status);
        self.instructions += wave.instructions.len() as u64;
        self.unplaced_instructions += unplaced_instructions(wave);
        self.generation = self.generation.max(Some(context.generation));
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        match record {
            Record::Occupancy(batch) => {
                self.launched_waves += batch.iter().filter(|one| one.start).count() as u64;
                self.generation = self.generation.max(Some(context.generation));
            }
            Record::Progress(progress) => {
                self.tally.settle(context.trace, progress.settled.clone())
            }
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        match (self.waves.complete > 0, other.waves.complete > 0) {
            (true, false) => {}
            (false, true) => self.tally = other.tally,
            _ => self.tally.merge(other.tally),
        }
        self.waves += other.waves;
        self.launched_waves += other.launched_waves;
        self.instructions += other.instructions;
        self.unplaced_instructions += other.unplaced_instructions;
        self.generation = self.generation.max(other.generation);
    }
}

#[cfg(test)]
mod tests;
