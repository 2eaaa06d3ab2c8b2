//! The fallback for a stretch of a wave that has no strict reading.
//!
//! Two faults can be mended: gfx9 entries that changed places, and lines that left no entry. A
//! repair stands only if the rest of the stretch then fits, and a PC that could as well be another
//! is withheld.

use std::ops::Range;

use super::lines::{LineId, MAX_SKIPPED};
use super::walk::{Cursor, Mismatch, Walker};
use crate::{Category, Class, Generation, Instruction, MisfitCause, Pc};

/// A stretch may need one repair, and one more for every so many entries. Code that needs more is
/// not the code that ran.
const ENTRIES_PER_REPAIR: usize = 8;

impl Walker<'_> {
    /// Places the rest of `stretch`, whose strict walk ended at `first`, and returns whether it could.
    pub fn repair(
        &mut self,
        entries: &mut [Instruction],
        stretch: Range<usize>,
        first: Mismatch,
    ) -> bool {
        let mut skips_left = MAX_SKIPPED + stretch.len();
        let (mut swaps, mut doubtful) = (Vec::new(), Vec::new());
        let (mut stop, mut resumed_at) = (first, stretch.start);
        for _ in 0..=stretch.len() / ENTRIES_PER_REPAIR {
            let (MisfitCause::WrongKind, Some(mut line)) = (stop.cause, stop.line) else { break };
            let index = stop.index;
            if self.fit_when_swapped(&entries[index..stretch.end], line) {
                entries.swap(index, index + 1);
                swaps.push(index);
            } else {
                // Any one of a run of like lines may be the one without an entry.
                let before = entries[resumed_at..index].iter().rev();
                let alike = before.take_while(|entry| self.code.fits(line, entry.category)).count();
                doubtful.push(index - alike..index);
                match self.skip_to_fit(line, entries[index].category, &mut skips_left) {
                    Some(fitting) => line = fitting,
                    None => break,
                }
            }
            resumed_at = index;
            match self.walk::<true>(entries, index..stretch.end, Cursor::At(line)) {
                Err(next) => stop = next,
                Ok(()) => {
                    doubtful.into_iter().flatten().for_each(|index| entries[index].pc = Pc::NULL);
                    return true;
                }
            }
        }
        swaps.into_iter().rev().for_each(|index| entries.swap(index, index + 1));
        false
    }

    fn fit_when_swapped(&mut self, entries: &[Instruction], line: LineId) -> bool {
        let [first, second, ..] = entries else { return false };
        let is_control =
            |category| matches!(category, Category::Jump | Category::Next | Category::Message);
        self.code.generation == Generation::Gfx9
            && !is_control(first.category)
            && !is_control(second.category)
            && self.code.fits(line, second.category)
            && self.code.after(line, false).is_some_and(|next| self.code.fits(next, first.category))
    }

    /// The next line of the same straight run of code that `category` fits.
    fn skip_to_fit(
        &mut self,
        mut line: LineId,
        category: Category,
        skips_left: &mut usize,
    ) -> Option<LineId> {
        for _ in 1..MAX_SKIPPED {
            if matches!(self.code.class(line), Class::Branch | Class::EndProgram) {
                break;
            }
            *skips_left = skips_left.checked_sub(1)?;
            line = self.code.after(line, false)?;
            if self.code.fits(line, category) {
                return Some(line);
            }
        }
        None
    }
}
