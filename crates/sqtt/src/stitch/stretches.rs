//! Divides a wave at its anchors, and places each stretch as well as it can.

use std::ops::Range;

use super::walk::{Cursor, Mismatch, Walker};
use crate::{Anchor, Category, Class, Cycle, Instruction, Misfit, MisfitCause, Pc};

/// The entries from one anchor to the next.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    pub entries: Range<usize>,
    pub start: Pc,
    /// When its anchor was true. A loss of data from then on may have led it astray.
    pub anchored: Cycle,
    /// Whether it may be where a wave without any address begins.
    pub may_start_at_zero: bool,
}

impl Stretch {
    /// How every wave opens.
    pub const FIRST: Self =
        Self { entries: 0..0, start: Pc::NULL, anchored: Cycle::MIN, may_start_at_zero: true };

    /// The first of its entries that follows a loss of data within it.
    pub fn first_after_loss(&self, entries: &[Instruction], losses: &[Cycle]) -> Option<usize> {
        let loss = *losses.get(losses.partition_point(|&loss| loss < self.anchored))?;
        let issue = |entry: &Instruction| entry.time + Cycle::from(entry.stall());
        self.entries.clone().find(|&index| issue(&entries[index]) >= loss)
    }
}

/// Cuts `entries` at the anchors, leaving out those that go backwards. The first stretch goes on
/// from `open`, and `earlier` entries of the wave precede it.
pub(super) fn divide(
    entries: &[Instruction],
    (mut open, earlier): (Stretch, usize),
    anchors: &[Anchor],
    stretches: &mut Vec<Stretch>,
) {
    stretches.clear();
    let anchors = anchors.iter().map(|anchor| (anchor.index.saturating_sub(earlier), anchor.pc));
    for (index, start) in anchors.take_while(|&(index, _)| index < entries.len()) {
        if index > open.entries.start {
            stretches.push(Stretch { entries: open.entries.start..index, ..open });
            let anchored = entries[index].time;
            open = Stretch { entries: index..index, start, anchored, may_start_at_zero: false };
        } else if index == open.entries.start && !start.is_null() {
            open.start = start;
        }
    }
    if open.entries.start < entries.len() {
        stretches.push(Stretch { entries: open.entries.start..entries.len(), ..open });
    }
}

impl Walker<'_> {
    fn walk_stretch<const PLACE: bool>(
        &mut self,
        entries: &mut [Instruction],
        stretch: &Stretch,
    ) -> Result<(), Mismatch> {
        let Stretch { entries: range, start, may_start_at_zero, .. } = stretch.clone();
        let is_traced = |index: &usize| entries[*index].category != Category::Context;
        let index = range.clone().find(is_traced).unwrap_or(range.end);
        if PLACE {
            entries[range.start..index].iter_mut().for_each(|entry| entry.pc = Pc::NULL);
        }
        if index == range.end {
            return Ok(());
        }
        let mut line = if start.is_null() { None } else { self.code.find(start) };
        // A gfx12 trace may carry no addresses at all. AMD's viewer then takes the code to start at
        // address 0.
        if line.is_none() && may_start_at_zero && self.code.generation.gfxip() == 12 {
            line = self.code.find(Pc::NULL);
        }
        let Some(line) = line else {
            let cause = if start.is_null() { MisfitCause::NoAnchor } else { MisfitCause::NoCode };
            return Err(Mismatch { index, cause, pc: start, line: None });
        };
        self.walk::<PLACE>(entries, range, Cursor::At(line))
    }

    pub fn walk_all<const PLACE: bool>(
        &mut self,
        entries: &mut [Instruction],
        all: &[Stretch],
    ) -> bool {
        self.notes.clear();
        all.iter().all(|stretch| self.walk_stretch::<PLACE>(entries, stretch).is_ok())
    }

    pub fn reached_the_end(&self) -> bool {
        self.notes.last_line.is_some_and(|line| self.code.class(line) == Class::EndProgram)
    }

    fn withhold(&mut self, entries: &mut [Instruction], range: Range<usize>) {
        self.notes.truncate(range.start);
        entries[range].iter_mut().for_each(|entry| entry.pc = Pc::NULL);
    }

    /// Tries the wave both with and without entries for `s_barrier_wait`, and takes the way in
    /// which it fits for longer. Returns whether one of them does.
    pub fn choose_reading(&mut self, entries: &mut [Instruction], stretches: &[Stretch]) -> bool {
        let [traced, mute] = [false, true].map(|mute| {
            self.mute = mute;
            self.notes.clear();
            let mut fitting = Vec::with_capacity(stretches.len());
            for stretch in stretches {
                let stop = self.walk_stretch::<false>(entries, stretch).err();
                fitting.push(stop.map_or(stretch.entries.end, |stop| stop.index));
            }
            (fitting, self.reached_the_end())
        });
        self.mute = mute > traced;
        mute != traced
    }

    /// Places every stretch as well as it can, and returns the first entry that did not fit.
    /// A wave that `is_running` goes on after its last stretch.
    pub fn place_all(
        &mut self,
        entries: &mut [Instruction],
        stretches: &[Stretch],
        losses: &[Cycle],
        is_running: bool,
    ) -> Option<Misfit> {
        self.notes.clear();
        let mut misfit = None;
        for stretch in stretches {
            let range = stretch.entries.clone();
            let goes_on = is_running && range.end == entries.len();
            let after_loss = stretch.first_after_loss(entries, losses).map(|index| {
                Misfit::new(index, Pc::NULL, entries[index].token_offset(), MisfitCause::DataLost)
            });
            match (self.walk_stretch::<true>(entries, stretch).err(), after_loss) {
                (Some(stop), _) if after_loss.is_none_or(|lost| stop.index < lost.index) => {
                    // No reading that was tried got further, so the entry still holds its offset.
                    let offset = entries[stop.index].token_offset();
                    misfit.get_or_insert(Misfit::new(stop.index, stop.pc, offset, stop.cause));
                    if after_loss.is_some() || !self.repair(entries, range.clone(), stop) {
                        self.withhold(entries, stop.index..range.end);
                    }
                }
                // With entries missing, some of the rest may fit by chance, but hardly all of it.
                (stop, Some(lost)) if stop.is_some() || !(goes_on || self.reached_the_end()) => {
                    misfit.get_or_insert(lost);
                    self.withhold(entries, lost.index..range.end);
                }
                _ => {}
            }
        }
        misfit
    }
}
