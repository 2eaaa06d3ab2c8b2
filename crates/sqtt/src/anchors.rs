//! Collects the PCs that a trace states for a wave.

use std::ops::RangeBounds;

use crate::{Anchor, Pc};

/// How many of the latest anchors can lie ahead of an unfinished instruction. Hardware has two
/// instructions in flight; the bound keeps damaged input linear.
const RECENT: usize = 64;

/// Its methods count entries from the first that the wave's slot still holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Anchors {
    list: Vec<Anchor>,
    /// The list ends with the anchors whose PC token has not come yet. This is the index of the
    /// first.
    awaiting: usize,
    /// How many entries have left the slot in pieces.
    earlier_entries: usize,
    has_any: bool,
}

impl Anchors {
    pub fn new(entry: Pc, list: Vec<Anchor>) -> Self {
        let mut anchors = Self { list, ..Self::default() };
        if !entry.is_null() {
            anchors.supply(0, entry);
        }
        anchors
    }

    pub fn is_empty(&self) -> bool {
        !self.has_any
    }

    /// Notes that a PC token will follow for the instruction at `index`.
    pub fn announce(&mut self, index: usize) {
        self.list.push(Anchor { index: self.earlier_entries + index, pc: Pc::NULL });
        self.has_any = true;
    }

    /// Gives `pc` to the oldest announcement, or without one to the instruction at `index`.
    pub fn supply(&mut self, index: usize, pc: Pc) {
        if self.awaiting == self.list.len() {
            self.announce(index);
        }
        self.list[self.awaiting].pc = pc;
        self.awaiting += usize::from(!pc.is_null());
    }

    /// Moves the latest anchors whose index is `among` these by `distance`.
    pub fn shift_recent(&mut self, among: impl RangeBounds<usize>, distance: isize) {
        for anchor in self.list.iter_mut().rev().take(RECENT) {
            if anchor.index.checked_sub(self.earlier_entries).is_some_and(|it| among.contains(&it))
            {
                anchor.index = anchor.index.saturating_add_signed(distance);
            }
        }
    }

    /// How many of the first `count` entries can leave in a piece. An announcement holds back those
    /// after it, until `patience` of them show that its PC token was lost.
    pub fn known_entries(&self, count: usize, patience: usize) -> usize {
        let awaited = self.list[self.awaiting..].iter();
        let awaited = awaited.map(|anchor| anchor.index.saturating_sub(self.earlier_entries));
        awaited.filter(|index| index.saturating_add(patience) > count).fold(count, usize::min)
    }

    /// Moves the anchors of the first `count` entries to `piece`.
    pub fn give(&mut self, count: usize, piece: &mut Vec<Anchor>) {
        self.earlier_entries += count;
        let given = self.list.iter().take_while(|it| it.index < self.earlier_entries).count();
        piece.extend(self.list.drain(..given));
        self.awaiting = self.awaiting.saturating_sub(given);
    }

    pub fn finish(&mut self) -> Vec<Anchor> {
        std::mem::take(self).list
    }
}
