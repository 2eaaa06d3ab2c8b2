//! Stitches a wave a piece at a time.
//!
//! A piece ends just before a branch, which is kept with its PC as the start of the next. No
//! correction or repair reaches across a branch, so a wave that fits comes out as if it were whole.
//! A doubt, such as a misfit or a loss of data, holds the wave back until enough entries follow.

use super::adjust::Splitter;
use super::stretches::{Stretch, divide};
use super::{Quirks, Tables, cut_end};
use crate::{Category, Cycle, Instruction, Misfit, Program, Wave};

#[derive(Debug)]
pub(super) struct LongWave {
    /// What has been traced and not delivered. Its `earlier_instructions` count traced entries.
    pending: Wave,
    /// The latest piece.
    piece: Wave,
    quirks: Quirks,
    losses: Vec<Cycle>,
    /// The stretch that the first pending entry lies in.
    open: Stretch,
    /// If there is a doubt, how many entries must be pending to decide it.
    needed_entries: Option<usize>,
    /// So many pending entries have been searched for a branch in vain.
    searched_entries: usize,
    misfit: Option<Misfit>,
    /// There is one if its timeline may have to take in waits that left no entry.
    splitter: Option<Splitter>,
    cut_end: Cycle,
}

impl LongWave {
    pub fn new(first: &Wave, quirks: Quirks, splitter: Option<Splitter>) -> Self {
        Self {
            pending: first.with_lists(Wave::default()),
            piece: Wave::default(),
            quirks,
            losses: Vec::new(),
            open: Stretch::FIRST,
            needed_entries: None,
            searched_entries: 0,
            misfit: None,
            splitter,
            cut_end: Cycle::MIN,
        }
    }

    pub fn append(&mut self, more: &mut Wave, losses: &[Cycle]) {
        // An entry point that a late marker explains must not change the wave's dispatch midway.
        let Wave { entry, earlier_instructions, .. } = self.pending;
        let lists = std::mem::take(&mut self.pending);
        self.pending = Wave { entry, earlier_instructions, ..more.with_lists(lists) };
        // The first piece is by far the longest, and is not copied.
        if self.pending.instructions.is_empty() {
            std::mem::swap(&mut self.pending.instructions, &mut more.instructions);
        } else {
            self.pending.instructions.extend_from_slice(&more.instructions);
        }
        self.pending.timeline.extend_from_slice(&more.timeline);
        self.pending.anchors.extend_from_slice(&more.anchors);
        self.losses.extend_from_slice(losses);
    }

    pub fn delivered_until(&self) -> Cycle {
        let next =
            self.pending.instructions.first().filter(|_| self.pending.earlier_instructions > 0);
        next.map_or(self.pending.begin, |entry| entry.time)
    }

    /// Stitches the entries before the last branch, unless a doubt needs more of them.
    pub fn next_piece(
        &mut self,
        evidence_entries: usize,
        tables: &mut Tables,
        program: &mut dyn Program,
    ) -> Option<&Wave> {
        let entries = &self.pending.instructions;
        let is_branch =
            |entry: &Instruction| matches!(entry.category, Category::Jump | Category::Next);
        let searched = std::mem::replace(&mut self.searched_entries, entries.len());
        let earliest = self.needed_entries.unwrap_or(1).max(searched);
        let branch = earliest + entries.get(earliest..)?.iter().rposition(is_branch)?;
        let unplaced = entries[branch].pc;
        self.divide(branch + 1, tables);

        let (mut walker, stretches) = tables.walker(self.quirks, program);
        let (entries, losses) = (&mut self.pending.instructions[..=branch], &self.losses[..]);
        let is_undecided = self.quirks.waits_are_mute.is_none();
        let mut misfit = None;
        if self.needed_entries.take().is_some() {
            if is_undecided && walker.choose_reading(entries, stretches) {
                self.quirks.waits_are_mute = Some(walker.mute);
            }
            misfit = walker.place_all(entries, stretches, losses, true);
        } else if stretches.iter().any(|one| one.first_after_loss(entries, losses).is_some())
            || !walker.walk_all::<true>(entries, stretches)
            || (is_undecided && walker.notes.met_barrier_wait)
        {
            self.needed_entries = Some(branch.saturating_add(evidence_entries));
            return None;
        }
        let (start, anchored) = (entries[branch].pc, stretches.last()?.anchored);

        self.take(branch + 1, misfit, tables, true);
        let mut kept = self.piece.instructions.pop()?;
        kept.pc = unplaced;
        self.pending.instructions.insert(0, kept);
        self.pending.earlier_instructions -= 1;
        self.searched_entries = self.pending.instructions.len();
        let may_start_at_zero = self.misfit.is_none();
        self.open = Stretch { entries: 0..0, start, anchored, may_start_at_zero };
        Some(&self.piece)
    }

    /// Stitches the rest, once the wave has left its slot.
    pub fn finish(mut self, tables: &mut Tables, program: &mut dyn Program) -> Wave {
        let count = self.pending.instructions.len();
        self.divide(count, tables);
        let entries = &mut self.pending.instructions;
        let misfit = tables.place_to_the_end(entries, self.quirks, &self.losses, program);
        self.take(count, misfit, tables, false);
        if !self.piece.ended {
            self.piece.end = self.piece.end.max(self.cut_end);
        }
        self.piece
    }

    fn divide(&self, count: usize, tables: &mut Tables) {
        let Wave { instructions, anchors, earlier_instructions, .. } = &self.pending;
        let start = (self.open.clone(), *earlier_instructions);
        divide(&instructions[..count], start, anchors, &mut tables.stretches);
    }

    /// Makes a piece of the first `count` pending entries, which have been placed.
    fn take(&mut self, count: usize, misfit: Option<Misfit>, tables: &Tables, is_running: bool) {
        let Self { pending, piece, .. } = self;
        let earlier_instructions = piece.earlier_instructions + piece.instructions.len();
        let lists = std::mem::take(piece).emptied();
        *piece = Wave { earlier_instructions, misfit, ..pending.with_lists(lists) };
        piece.instructions.extend_from_slice(&pending.instructions[count..]);
        pending.instructions.truncate(count);
        std::mem::swap(&mut piece.instructions, &mut pending.instructions);
        std::mem::swap(&mut piece.timeline, &mut pending.timeline);
        pending.earlier_instructions += count;
        let anchors = pending.anchors.iter();
        let anchors =
            anchors.take_while(|it| !is_running || it.index < pending.earlier_instructions);
        piece.anchors.extend(pending.anchors.drain(..anchors.count()));

        let waits = tables.adjust(piece, self.quirks.generation);
        if let Some(splitter) = &mut self.splitter {
            // A wait that is yet to be found starts after the last entry does.
            let known_until =
                piece.instructions.last().filter(|_| is_running).map(|last| last.time);
            splitter.split(&mut piece.timeline, waits, known_until);
        }
        let absolute = |it: Misfit| Misfit { index: earlier_instructions + it.index, ..it };
        self.misfit = self.misfit.or(piece.misfit.map(absolute));
        (piece.misfit, piece.lost_data) = (self.misfit, !self.losses.is_empty());
        self.cut_end = self.cut_end.max(cut_end(&piece.instructions));
    }
}
