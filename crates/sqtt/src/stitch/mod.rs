//! Gives each instruction of a wave its PC.
//!
//! A trace says what kind of instruction a wave issued, but rarely where. Stitching follows the
//! program from each anchor, in step with the wave: [`walk`] does so strictly over the table in
//! [`lines`], [`repair`] salvages what does not fit, and [`adjust`] corrects times. The result for
//! a wave never depends on other waves.

mod adjust;
mod lines;
mod repair;
mod walk;

use std::ops::Range;

use lines::{Code, Lines};
use walk::{Cursor, Mismatch, PendingFixes, Walker};

use crate::output::room;
use crate::{
    Anchor, Category, Class, Cycle, Generation, Instruction, Misfit, MisfitCause, Pc, Program, Wave,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quirks {
    generation: Generation,
    /// Whether `s_barrier_wait` may leave no entry. It then leaves none anywhere in the wave.
    waits_may_be_mute: bool,
}

impl Quirks {
    pub const GFX9: Self = Self::new(Generation::Gfx9, false);

    pub const fn new(generation: Generation, waits_may_be_mute: bool) -> Self {
        Self { generation, waits_may_be_mute }
    }
}

/// The entries from one anchor to the next.
#[derive(Clone, Debug)]
struct Stretch {
    entries: Range<usize>,
    start: Pc,
}

#[derive(Debug, Default)]
pub(crate) struct Stitcher {
    lines: Lines,
    notes: PendingFixes,
    stretches: Vec<Stretch>,
}

impl Stitcher {
    /// Forgets the program.
    pub fn reset(&mut self) {
        self.lines.clear();
    }

    pub fn retained_bytes(&self) -> usize {
        room(&self.lines.hot_lines) + room(&self.lines.details) + room(&self.notes.adjusted)
    }

    pub fn stitch(
        &mut self,
        wave: &mut Wave,
        quirks: Quirks,
        losses: &[Cycle],
        program: &mut dyn Program,
    ) {
        divide(wave.instructions.len(), &wave.anchors, &mut self.stretches);
        let code = Code { lines: &mut self.lines, program, generation: quirks.generation };
        let mut walker = Walker { code, notes: &mut self.notes, mute: false };
        let (entries, stretches) = (&mut wave.instructions[..], &self.stretches[..]);

        let fits = losses.is_empty() && walker.walk_all::<true>(entries, stretches);
        let in_doubt = quirks.waits_may_be_mute && !(fits && walker.reached_the_end());
        if !fits || in_doubt && walker.notes.met_barrier_wait {
            if in_doubt {
                walker.choose_reading(entries, stretches);
            }
            wave.misfit = walker.place_all(entries, stretches, losses);
        }

        match quirks.generation {
            Generation::Gfx9 => adjust::widen_scaled_matrices(wave, &self.notes.adjusted),
            _ => adjust::widen_moves(wave, &self.notes.adjusted),
        }
        if !self.notes.mute_waits.is_empty() {
            adjust::insert_mute_waits(wave, &self.notes.mute_waits);
        }
    }
}

/// Cuts `count` entries at the anchors, leaving out those that go backwards.
fn divide(count: usize, anchors: &[Anchor], stretches: &mut Vec<Stretch>) {
    stretches.clear();
    let mut open = Anchor { index: 0, pc: Pc::NULL };
    for &anchor in anchors.iter().take_while(|anchor| anchor.index < count) {
        if anchor.index > open.index {
            stretches.push(Stretch { entries: open.index..anchor.index, start: open.pc });
            open = anchor;
        } else if anchor.index == open.index && !anchor.pc.is_null() {
            open = anchor;
        }
    }
    if open.index < count {
        stretches.push(Stretch { entries: open.index..count, start: open.pc });
    }
}

/// The first entry of `range` that follows a loss of data within it.
fn first_after_loss(
    entries: &[Instruction],
    range: Range<usize>,
    losses: &[Cycle],
) -> Option<usize> {
    // The first anchor is the wave's start, which precedes its first entry.
    let anchored = if range.start == 0 { Cycle::MIN } else { entries[range.start].time };
    let loss = *losses.get(losses.partition_point(|&loss| loss < anchored))?;
    range
        .into_iter()
        .find(|&index| entries[index].time + Cycle::from(entries[index].stall()) >= loss)
}

impl Walker<'_> {
    fn walk_stretch<const PLACE: bool>(
        &mut self,
        entries: &mut [Instruction],
        stretch: &Stretch,
    ) -> Result<(), Mismatch> {
        let Stretch { entries: range, start } = stretch.clone();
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
        if line.is_none() && range.start == 0 && self.code.generation.gfxip() == 12 {
            line = self.code.find(Pc::NULL);
        }
        let Some(line) = line else {
            let cause = if start.is_null() { MisfitCause::NoAnchor } else { MisfitCause::NoCode };
            return Err(Mismatch { index, cause, pc: start, line: None });
        };
        self.walk::<PLACE>(entries, range, Cursor::At(line))
    }

    fn walk_all<const PLACE: bool>(
        &mut self,
        entries: &mut [Instruction],
        all: &[Stretch],
    ) -> bool {
        self.notes.clear();
        all.iter().all(|stretch| self.walk_stretch::<PLACE>(entries, stretch).is_ok())
    }

    fn reached_the_end(&self) -> bool {
        self.notes.last_line.is_some_and(|line| self.code.class(line) == Class::EndProgram)
    }

    fn withhold(&mut self, entries: &mut [Instruction], range: Range<usize>) {
        self.notes.truncate(range.start);
        entries[range].iter_mut().for_each(|entry| entry.pc = Pc::NULL);
    }

    /// Tries the wave both with and without entries for `s_barrier_wait`, and takes the way in
    /// which it fits for longer.
    fn choose_reading(&mut self, entries: &mut [Instruction], stretches: &[Stretch]) {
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
    }

    /// Places every stretch as well as it can, and returns the first entry that did not fit.
    fn place_all(
        &mut self,
        entries: &mut [Instruction],
        stretches: &[Stretch],
        losses: &[Cycle],
    ) -> Option<Misfit> {
        self.notes.clear();
        let mut misfit = None;
        for stretch in stretches {
            let range = stretch.entries.clone();
            let after_loss = first_after_loss(entries, range.clone(), losses).map(|index| {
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
                (stop, Some(lost)) if stop.is_some() || !self.reached_the_end() => {
                    misfit.get_or_insert(lost);
                    self.withhold(entries, lost.index..range.end);
                }
                _ => {}
            }
        }
        misfit
    }
}

impl Wave {
    /// Whether every instruction of the wave fits `program`, starting from the wave's anchors.
    ///
    /// This tells the right code object from a wrong one without decoding again. The wave should
    /// come from a decode whose program knew none of its code.
    pub fn fits(&self, generation: Generation, program: &mut dyn Program) -> bool {
        let mut wave = Self { misfit: None, ..self.clone() };
        let quirks = Quirks::new(generation, generation == Generation::Gfx12);
        Stitcher::default().stitch(&mut wave, quirks, &[], program);
        wave.misfit.is_none_or(|misfit| misfit.cause == MisfitCause::Unfinished)
    }
}
