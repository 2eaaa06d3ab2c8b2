//! The waves of one slot in order of time, under a pyramid of summaries.

use std::ops::Range;

use wavesight_sqtt::{Cycle, Place};

use super::cell::Cell;
use super::{Block, Columns, StoredWave};

const FAN_OUT: usize = 8;

/// The waves of one slot.
pub struct Track {
    /// Its shader engine.
    pub engine: u32,
    /// The slot.
    pub place: Place,
    /// Indexes into the waves of the store, in order of time.
    pub waves: Vec<usize>,
    /// The blocks of those waves.
    pub blocks: Vec<Block>,
    /// The first is over the blocks, and each other over the one before.
    levels: Vec<Vec<Cell>>,
}

/// A part of a track, of a size that suits a screen.
pub enum Piece<'a> {
    /// A cell that lies in one column, or is small beside one.
    Small(&'a Cell),
    /// A block that reaches over several.
    Wide(&'a Block),
}

impl Track {
    pub(super) fn new(engine: u32, place: Place, waves: Vec<usize>, blocks: Vec<Block>) -> Self {
        let first = blocks.chunks(FAN_OUT).map(|some| Cell::over(some.iter().map(|one| &one.cell)));
        let levels = std::iter::successors(Some(Vec::from_iter(first)), |below| {
            let above = below.chunks(FAN_OUT).map(|some| Cell::over(some.iter()));
            (below.len() > 1).then(|| above.collect())
        });
        Self { engine, place, waves, levels: levels.collect(), blocks }
    }

    /// The blocks that touch `span`.
    pub fn blocks_in(&self, span: &Range<Cycle>) -> &[Block] {
        &self.blocks[touching(&self.blocks, span)]
    }

    /// The blocks of one of its waves that touch `span`.
    pub fn blocks_of(&self, wave: &StoredWave, span: &Range<Cycle>) -> &[Block] {
        let own = &self.blocks[wave.blocks.clone()];
        &own[touching(own, span)]
    }

    /// Calls `visit` with pieces that together cover `columns`: a few for each column at most.
    pub fn pieces<'a>(&'a self, columns: &Columns, visit: &mut impl FnMut(Piece<'a>)) {
        self.descend(self.levels.len(), 0, columns, visit);
    }

    /// Level 0 is that of the blocks.
    fn descend<'a>(
        &'a self,
        level: usize,
        index: usize,
        columns: &Columns,
        visit: &mut impl FnMut(Piece<'a>),
    ) {
        let cell = match level {
            0 => self.blocks.get(index).map(|block| &block.cell),
            _ => self.levels[level - 1].get(index),
        };
        let span = &columns.span;
        let Some(cell) = cell.filter(|one| one.time.start < span.end && one.time.end > span.start)
        else {
            return;
        };
        if columns.hold_in_one(&cell.time) || 2.0 * cell.cycles() as f64 <= columns.cycles {
            visit(Piece::Small(cell));
        } else if level == 0 {
            visit(Piece::Wide(&self.blocks[index]));
        } else {
            let below = FAN_OUT * index..FAN_OUT * (index + 1);
            below.for_each(|index| self.descend(level - 1, index, columns, visit));
        }
    }
}

/// The indexes of those of `blocks` that touch `span`.
pub fn touching(blocks: &[Block], span: &Range<Cycle>) -> Range<usize> {
    let first = blocks.partition_point(|block| block.cell.time.end < span.start);
    first..blocks.partition_point(|block| block.cell.time.start < span.end).max(first)
}
