//! Gives each instruction of a wave its PC.
//!
//! A trace says what kind of instruction a wave issued, but rarely where. Stitching follows the
//! program from each anchor, in step with the wave: [`stretches`] divides the wave there, [`walk`]
//! goes strictly over the table in [`lines`], [`repair`] salvages what does not fit, and [`adjust`]
//! corrects times. [`long_wave`] does all that a piece at a time. The result for a wave never
//! depends on other waves.

mod adjust;
mod lines;
mod long_wave;
mod repair;
mod stretches;
mod walk;

use std::collections::BTreeMap;

use adjust::Splitter;
use lines::{Code, Lines};
use long_wave::LongWave;
use stretches::Stretch;
use walk::{PendingFixes, Walker};

use crate::outlet::TracedWave;
use crate::output::room;
use crate::{Cycle, Generation, Instruction, Misfit, MisfitCause, Program, Wave};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quirks {
    generation: Generation,
    /// Whether `s_barrier_wait` leaves no entry, if that is known. It then leaves none anywhere in
    /// the wave.
    waits_are_mute: Option<bool>,
}

impl Quirks {
    pub const GFX9: Self = Self::new(Generation::Gfx9, false);

    pub const fn new(generation: Generation, waits_may_be_mute: bool) -> Self {
        Self { generation, waits_are_mute: if waits_may_be_mute { None } else { Some(false) } }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Stitcher {
    tables: Tables,
    /// By the byte at which they began.
    long_waves: BTreeMap<u64, LongWave>,
    /// See [`PieceRules::evidence_entries`](crate::PieceRules::evidence_entries).
    evidence_entries: usize,
    has_timelines: bool,
}

/// What is known of the program, and room for the work on one wave.
#[derive(Debug, Default)]
struct Tables {
    lines: Lines,
    notes: PendingFixes,
    stretches: Vec<Stretch>,
}

impl Stitcher {
    /// Forgets the program and the waves.
    pub fn reset(&mut self, evidence_entries: usize, has_timelines: bool) {
        self.tables.lines.clear();
        self.long_waves.clear();
        (self.evidence_entries, self.has_timelines) = (evidence_entries, has_timelines);
    }

    pub fn retained_bytes(&self) -> usize {
        let Tables { lines, notes, .. } = &self.tables;
        room(&lines.hot_lines) + room(&lines.details) + room(&notes.adjusted)
    }

    /// Stitches a wave, or as much of a running one as can be decided, and returns that.
    pub fn stitch<'a>(
        &'a mut self,
        traced: &'a mut TracedWave,
        program: &mut dyn Program,
    ) -> Option<&'a Wave> {
        let TracedWave { wave, quirks, losses, is_running } = traced;
        let may_split = self.has_timelines && quirks.waits_are_mute.is_none();
        let splitter = may_split.then(|| Splitter::new(wave.begin));
        if *is_running {
            let new = || LongWave::new(wave, *quirks, splitter);
            let long = self.long_waves.entry(wave.offset).or_insert_with(new);
            long.append(wave, losses);
            return long.next_piece(self.evidence_entries, &mut self.tables, program);
        }
        if let Some(mut long) = self.long_waves.remove(&wave.offset) {
            long.append(wave, losses);
            *wave = long.finish(&mut self.tables, program);
            return Some(wave);
        }
        let Tables { stretches, .. } = &mut self.tables;
        stretches::divide(&wave.instructions, (Stretch::FIRST, 0), &wave.anchors, stretches);
        wave.misfit =
            self.tables.place_to_the_end(&mut wave.instructions, *quirks, losses, program);
        let waits = self.tables.adjust(wave, quirks.generation);
        if let Some(mut splitter) = splitter.filter(|_| !waits.is_empty()) {
            splitter.split(&mut wave.timeline, waits, None);
        }
        wave.lost_data = !losses.is_empty();
        if !wave.ended {
            wave.end = wave.end.max(cut_end(&wave.instructions));
        }
        Some(wave)
    }

    /// The time up to which the long waves have been delivered.
    pub fn delivered_until(&self) -> Cycle {
        self.long_waves.values().map(LongWave::delivered_until).fold(Cycle::MAX, Cycle::min)
    }
}

/// When a wave with these `entries` is taken to end, if its end is not in the trace.
fn cut_end(entries: &[Instruction]) -> Cycle {
    entries.iter().map(|entry| entry.end() + 4).fold(Cycle::MIN, Cycle::max)
}

impl Tables {
    fn walker<'a>(
        &'a mut self,
        quirks: Quirks,
        program: &'a mut dyn Program,
    ) -> (Walker<'a>, &'a [Stretch]) {
        let code = Code { lines: &mut self.lines, program, generation: quirks.generation };
        let mute = quirks.waits_are_mute == Some(true);
        (Walker { code, notes: &mut self.notes, mute }, &self.stretches)
    }

    /// Places the last `entries` of a wave, which have been divided into stretches.
    fn place_to_the_end(
        &mut self,
        entries: &mut [Instruction],
        quirks: Quirks,
        losses: &[Cycle],
        program: &mut dyn Program,
    ) -> Option<Misfit> {
        let (mut walker, stretches) = self.walker(quirks, program);
        let fits = losses.is_empty() && walker.walk_all::<true>(entries, stretches);
        let in_doubt = quirks.waits_are_mute.is_none() && !(fits && walker.reached_the_end());
        if fits && !(in_doubt && walker.notes.met_barrier_wait) {
            return None;
        }
        if in_doubt {
            walker.choose_reading(entries, stretches);
        }
        walker.place_all(entries, stretches, losses, false)
    }

    /// Makes the corrections that the accepted walk noted. Returns when the wave was in the waits
    /// that left no entry.
    fn adjust(&self, wave: &mut Wave, generation: Generation) -> Vec<(Cycle, Cycle)> {
        match generation {
            Generation::Gfx9 => adjust::widen_scaled_matrices(wave, &self.notes.adjusted),
            _ => adjust::widen_moves(wave, &self.notes.adjusted),
        }
        adjust::insert_mute_waits(wave, &self.notes.mute_waits)
    }
}

impl Wave {
    /// Whether every instruction of the wave fits `program`, starting from the wave's anchors.
    ///
    /// This tells the right code object from a wrong one without decoding again. The wave should
    /// come from a decode whose program knew none of its code.
    pub fn fits(&self, generation: Generation, program: &mut dyn Program) -> bool {
        let (mut tables, mut entries) = (Tables::default(), self.instructions.clone());
        stretches::divide(&entries, (Stretch::FIRST, 0), &self.anchors, &mut tables.stretches);
        let quirks = Quirks::new(generation, generation == Generation::Gfx12);
        let misfit = tables.place_to_the_end(&mut entries, quirks, &[], program);
        // An unknown code can come before any evidence.
        let may_be_cut = self.unknown_code.is_none();
        misfit.is_none_or(|misfit| may_be_cut && misfit.cause == MisfitCause::Unfinished)
    }
}
