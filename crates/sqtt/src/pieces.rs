//! When a wave is delivered in pieces, so that memory does not grow with its life.

use crate::anchors::Anchors;
use crate::{Generation, Wave};

/// So many of a wave's latest entries stay in its slot, since later tokens can still change them.
pub(crate) const OPEN_ENTRIES: usize = 256;

/// When a wave counts as long, and how it is then cut into [pieces](crate::Record::Piece).
///
/// Hardware needs no other values than those of [`Self::of`]. Tests use small ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PieceRules {
    /// A wave is long once so many bytes of trace have passed since it began.
    pub long_bytes: usize,
    /// Long waves give a piece at every multiple of so many bytes.
    pub step_bytes: usize,
    /// A doubt about a long wave is decided by so many further entries, where a whole wave is
    /// judged by all of its own.
    pub evidence_entries: usize,
}

impl PieceRules {
    /// The rules under which the waves that stay whole hold at most half a million entries together.
    pub fn of(generation: Generation) -> Self {
        let long_bytes = match generation {
            Generation::Gfx9 => 4 << 20,
            Generation::Mi400 => 1 << 18,
            _ => 1 << 19,
        };
        Self { long_bytes, step_bytes: 1 << 16, evidence_entries: 8192 }
    }

    /// Whether the wave that began at byte `begin` is long at byte `now`.
    pub(crate) fn is_long(&self, begin: u64, now: usize) -> bool {
        begin.saturating_add(self.long_bytes as u64) <= now as u64
    }
}

impl Wave {
    /// Takes a piece off a wave that is still in its slot: its first `count` entries, with their
    /// anchors. The wave goes on in the lists of `blank`, so that only its open entries are copied.
    pub(crate) fn split_piece(&mut self, count: usize, anchors: &mut Anchors, blank: Self) -> Self {
        let mut piece = self.with_lists(blank);
        piece.instructions.extend_from_slice(&self.instructions[count..]);
        self.instructions.truncate(count);
        std::mem::swap(&mut piece.instructions, &mut self.instructions);
        anchors.give(count, &mut piece.anchors);
        self.earlier_instructions += count;
        piece
    }
}
