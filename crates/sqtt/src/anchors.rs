//! Collects the PCs that a trace states for a wave.

use crate::{Anchor, Pc};

/// How many of the latest anchors can lie ahead of an unfinished instruction. Hardware has two
/// instructions in flight; the bound keeps damaged input linear.
const RECENT: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Anchors {
    list: Vec<Anchor>,
    /// The list ends with the anchors whose PC token has not come yet. This is the index of the
    /// first.
    awaiting: usize,
}

impl Anchors {
    pub fn new(entry: Pc, list: Vec<Anchor>) -> Self {
        let mut anchors = Self { list, awaiting: 0 };
        if !entry.is_null() {
            anchors.supply(0, entry);
        }
        anchors
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Notes that a PC token will follow for the instruction at `index`.
    pub fn announce(&mut self, index: usize) {
        self.list.push(Anchor { index, pc: Pc::NULL });
    }

    /// Gives `pc` to the oldest announcement, or without one to the instruction at `index`.
    pub fn supply(&mut self, index: usize, pc: Pc) {
        match self.list.get_mut(self.awaiting) {
            Some(anchor) => anchor.pc = pc,
            None => self.list.push(Anchor { index, pc }),
        }
        self.awaiting += usize::from(!pc.is_null());
    }

    pub fn recent_indices(&mut self) -> impl Iterator<Item = &mut usize> {
        self.list.iter_mut().rev().take(RECENT).map(|anchor| &mut anchor.index)
    }

    pub fn finish(&mut self) -> Vec<Anchor> {
        std::mem::take(self).list
    }
}
