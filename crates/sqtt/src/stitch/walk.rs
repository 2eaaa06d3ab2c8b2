//! The strict walk: every entry must fit its line, and only silent lines are passed over.

use std::ops::Range;

use super::lines::{Code, LineId, bit};
use crate::{Category, Class, Generation, Instruction, MisfitCause, Pc};

/// Where in the program a walk stands. A line is fetched only once an entry needs it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cursor {
    At(LineId),
    After { line: LineId, jumps: bool },
}

/// The corrections that a walk has noted, and that are made only if it is accepted.
#[derive(Debug, Default)]
pub(super) struct PendingFixes {
    /// The entries whose times need adjusting.
    pub adjusted: Vec<usize>,
    /// Each `s_barrier_wait` that left no entry, with the index of the entry after it.
    pub mute_waits: Vec<(usize, Pc)>,
    pub met_barrier_wait: bool,
    /// The line of the last entry placed.
    pub last_line: Option<LineId>,
}

impl PendingFixes {
    pub fn clear(&mut self) {
        self.truncate(0);
        self.met_barrier_wait = false;
    }

    /// Forgets what concerns the entries from `index` on.
    pub fn truncate(&mut self, index: usize) {
        self.adjusted.truncate(self.adjusted.partition_point(|&entry| entry < index));
        self.mute_waits.truncate(self.mute_waits.partition_point(|&(entry, _)| entry < index));
        self.last_line = None;
    }
}

/// The entry at which a walk could not go on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mismatch {
    pub index: usize,
    pub cause: MisfitCause,
    pub pc: Pc,
    /// The line that the entry did not fit.
    pub line: Option<LineId>,
}

pub(super) struct Walker<'a> {
    pub code: Code<'a>,
    pub notes: &'a mut PendingFixes,
    /// Whether `s_barrier_wait` leaves no entry.
    pub mute: bool,
}

impl Walker<'_> {
    /// Matches the entries in `range` to the program; with `PLACE`, gives them their PCs.
    pub fn walk<const PLACE: bool>(
        &mut self,
        entries: &mut [Instruction],
        range: Range<usize>,
        mut cursor: Cursor,
    ) -> Result<(), Mismatch> {
        let entries = &mut entries[..range.end];
        let mut index = range.start;
        while let Some(category) = entries.get(index).map(|entry| entry.category) {
            if category == Category::Context {
                if PLACE {
                    entries[index].pc = Pc::NULL;
                }
                index += 1;
                continue;
            }
            let line = self.next_line(cursor, index)?;
            let run = self.run::<PLACE>(entries, index, line);
            if run > 0 {
                self.note_adjusted(index, line, run);
                index += run;
                cursor = Cursor::At(line + run as LineId);
                self.notes.last_line = Some(line + run as LineId - 1);
                continue;
            }

            let (pc, class) = (self.code.pc(line), self.code.class(line));
            if !self.code.fits(line, category) {
                let unfinished = category == Category::Unfinished;
                let cause =
                    if unfinished { MisfitCause::Unfinished } else { MisfitCause::WrongKind };
                return Err(Mismatch { index, cause, pc, line: Some(line) });
            }
            self.note_adjusted(index, line, 1);
            // A gfx9 barrier has an entry for the arrival and one for the release.
            let is_pair = class == Class::Barrier
                && self.code.generation == Generation::Gfx9
                && category == Category::Message
                && entries.get(index + 1).is_some_and(|next| next.category == Category::Immediate);
            let count = 1 + usize::from(is_pair);
            if PLACE {
                entries[index..index + count].iter_mut().for_each(|entry| entry.pc = pc);
            }
            index += count;
            cursor = Cursor::After { line, jumps: category == Category::Jump };
            self.notes.last_line = Some(line);
        }
        Ok(())
    }

    /// Notes which of `count` entries from `index` on need adjusting; the first is at `line`.
    #[inline(always)]
    fn note_adjusted(&mut self, index: usize, line: LineId, count: usize) {
        let adjusted = self.code.lines.adjusted_among(line, count);
        self.notes.adjusted.extend(adjusted.map(|distance| index + distance));
    }

    /// The line for the entry at `index`.
    #[inline(always)]
    fn next_line(&mut self, mut cursor: Cursor, index: usize) -> Result<LineId, Mismatch> {
        for _ in 0..super::lines::MAX_SKIPPED {
            let line = match cursor {
                Cursor::At(line) => line,
                Cursor::After { line, jumps } => match self.code.after(line, jumps) {
                    Some(line) => line,
                    None => break,
                },
            };
            if self.code.class(line) != Class::BarrierWait {
                return Ok(line);
            }
            self.notes.met_barrier_wait = true;
            if !self.mute {
                return Ok(line);
            }
            self.notes.mute_waits.push((index, self.code.pc(line)));
            cursor = Cursor::After { line, jumps: false };
        }
        let pc = match cursor {
            Cursor::At(line) => self.code.pc(line),
            Cursor::After { line, jumps } => self.code.address_after(line, jumps),
        };
        Err(Mismatch { index, cause: MisfitCause::NoCode, pc, line: None })
    }

    /// Matches straight code that an earlier pass has linked, and returns how many entries.
    #[inline(always)]
    fn run<const PLACE: bool>(
        &mut self,
        entries: &mut [Instruction],
        start: usize,
        line: LineId,
    ) -> usize {
        let hot_lines = &mut self.code.lines.hot_lines[line as usize..];
        let count = hot_lines.len().min(entries.len() - start);
        let (hot_lines, entries) = (&mut hot_lines[..count], &mut entries[start..start + count]);
        for (index, (entry, hot_line)) in entries.iter_mut().zip(hot_lines).enumerate() {
            if hot_line.last_category != entry.category as u8 {
                std::hint::cold_path();
                if hot_line.falls_through & bit(entry.category) == 0 {
                    return index;
                }
                hot_line.last_category = entry.category as u8;
            }
            if PLACE {
                entry.pc = hot_line.pc;
            }
        }
        count
    }
}
