//! How well a wave fits the program, gathered from its pieces.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashSet;
use wavesight_sqtt::{Category, Cycle, Instruction, Pc, Wave};

use crate::{WaveEnd, WaveInfo};

/// Entries that are further apart than this have more than silent instructions between them.
const LONGEST_STEP_BYTES: u64 = 32;

#[derive(Default)]
pub(super) struct Fit {
    stated_pcs: BTreeSet<Pc>,
    unplaced_entries: u64,
    /// The first and last PC of each run of straight code in its earlier pieces.
    runs: FxHashSet<(Pc, Pc)>,
    misfit_category: Option<Category>,
    misfit_repeats: bool,
}

fn is_straight(entry: &Instruction, next: &Instruction) -> bool {
    entry.category != Category::Jump
        && entry.pc.code_object == next.pc.code_object
        && next.pc.address.wrapping_sub(entry.pc.address) <= LONGEST_STEP_BYTES
}

impl Fit {
    pub fn add(&mut self, piece: &Wave, is_last: bool) {
        let entries = &piece.instructions;
        self.stated_pcs.extend(piece.anchors.iter().map(|anchor| anchor.pc));
        if let Some(misfit) = piece.misfit {
            let unplaced =
                |one: &&Instruction| one.pc.is_null() && one.category != Category::Context;
            self.unplaced_entries += entries.iter().filter(unplaced).count() as u64;
            let Some(index) = misfit.index.checked_sub(piece.earlier_instructions) else { return };
            self.misfit_category = entries.get(index).map(|entry| entry.category);
            self.misfit_repeats = entries.iter().take(index).any(|one| one.pc == misfit.pc)
                || self.runs.iter().any(|&(first, last)| (first..=last).contains(&misfit.pc));
        } else if !is_last {
            let runs = entries.chunk_by(is_straight);
            self.runs.extend(runs.map(|run| (run[0].pc, run[run.len() - 1].pc)));
        }
    }

    /// The end of the wave whose last piece is `wave`.
    pub fn end(&self, wave: &Wave, info: WaveInfo, tail: Range<Cycle>) -> WaveEnd<'_> {
        WaveEnd {
            info,
            tail,
            has_ended: wave.ended,
            lost_data: wave.lost_data,
            unplaced_entries: self.unplaced_entries,
            misfit: wave.misfit,
            unknown_code: wave.unknown_code,
            misfit_category: self.misfit_category,
            misfit_repeats: self.misfit_repeats,
            stated_pcs: &self.stated_pcs,
        }
    }
}
