//! A value that takes in waves and merges with its like.

use wavesight_sqtt::{Generation, Record, Wave};

use crate::Code;

/// Accumulates the waves and other records of a run.
///
/// A run is spread over several folds, which are then merged. Any wave may go to any fold, in any
/// order, and the merged result must not depend on that. The other records of one trace all go to
/// one fold, in the decoder's order, and a fold sees only one trace before it is merged.
pub trait Fold: Send + Sized {
    /// Whether it reads [`Wave::timeline`], which may otherwise be left empty to save time.
    const TIMELINES: bool = false;

    /// Whether it takes long waves in [pieces](Self::piece). Otherwise they come whole.
    const PIECES: bool = false;

    /// Takes one wave, whose instructions have their PCs, or the rest of one that came in pieces.
    fn wave(&mut self, wave: &Wave, context: &Context<'_>);

    /// Takes what a long wave did next, which is at least one instruction. The pieces of several
    /// waves may alternate; a wave is known by its place and begin.
    ///
    /// Analyses across waves hold them until a [`Record::Progress`] settles their time. So bounded
    /// memory takes both: waves and pieces roughly in order of time, and those records.
    fn piece(&mut self, _wave: &Wave, _context: &Context<'_>) {}

    /// Whether time must settle even while a long wave is quiet, at the price of reading ahead and
    /// of the order in which waves end.
    fn needs_scouting(&self) -> bool {
        false
    }

    /// Takes a record that is not a wave.
    fn record(&mut self, _record: Record<'_>, _context: &Context<'_>) {}

    /// Learns that the trace whose records it got has no more records or waves.
    fn end_trace(&mut self, _context: &Context<'_>) {}

    /// Takes over what `other` has accumulated.
    fn merge(&mut self, other: Self);
}

/// Where a record comes from.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Context<'a> {
    /// The trace's index in [`Folded::traces`](crate::Folded::traces).
    pub trace: usize,
    /// Its shader engine. Each engine has its own clock.
    pub engine: u32,
    /// Its format.
    pub generation: Generation,
    /// The instructions, functions and source lines behind its PCs.
    pub code: &'a Code,
}

impl Context<'_> {
    pub(crate) fn deliver(&self, record: Record<'_>, fold: &mut impl Fold) {
        match record {
            Record::Wave(wave) => fold.wave(wave, self),
            Record::Piece(wave) => fold.piece(wave, self),
            other => fold.record(other, self),
        }
    }
}
