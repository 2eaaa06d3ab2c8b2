//! The lines of the program that waves have met, compiled into a flat table.

use std::collections::HashMap;

use crate::Category::{self, *};
use crate::{Class, Generation, Line, Pc, Program};

/// The most lines in a row that may leave no entry in the trace. Without it, a program that calls
/// every address silent would hold up the decode.
pub(super) const MAX_SKIPPED: usize = 1000;

pub(super) type LineId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Link {
    Unasked,
    Missing,
    To(LineId),
}

/// The part of a line that the walk reads for every entry.
#[derive(Clone, Copy, Debug)]
// It has the size of an entry, so that one index steps through both arrays.
#[repr(align(32))]
pub(super) struct HotLine {
    pub pc: Pc,
    /// The category of the latest entry that fitted the line and fell through to the next.
    pub last_category: u8,
    /// The categories that fit the line and lead, with nothing else to do, to the table's next one.
    pub falls_through: u16,
    /// How many of the [adjusted](Lines::adjusted) lines come before it.
    adjusted_before: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LineDetail {
    pub line: Line,
    /// The categories that fit the line.
    pub fits: u16,
    /// The successor and the branch target.
    links: [Link; 2],
}

#[inline(always)]
pub(super) fn bit(category: Category) -> u16 {
    1 << category as u8
}

fn fitting(class: Class, generation: Generation) -> u16 {
    // From gfx10 on, hardware reports an instruction that it skips as immediate.
    let skipped = if generation == Generation::Gfx9 { 0 } else { bit(Immediate) };
    match class {
        Class::Salu => bit(Salu),
        Class::Smem => bit(Smem) | skipped,
        Class::Vmem => bit(Vmem) | bit(Flat) | skipped,
        Class::Flat => bit(Flat) | skipped,
        Class::Lds => bit(Lds) | skipped,
        Class::Valu | Class::ScaledMatrix | Class::WideMove => bit(Valu) | skipped,
        Class::Bvh => bit(Bvh) | skipped,
        Class::Immediate | Class::BarrierWait => bit(Immediate),
        Class::Branch => bit(Jump) | bit(Next),
        Class::Barrier | Class::Signal => bit(Message) | bit(Immediate),
        Class::Message | Class::EndProgram => bit(Message),
        Class::RegisterWait => bit(Immediate) | bit(Salu),
        Class::Silent | Class::Unknown => 0,
    }
}

/// Lines in the order first met, so that straight code is a run of neighbours.
#[derive(Debug, Default)]
pub(super) struct Lines {
    pub hot_lines: Vec<HotLine>,
    pub details: Vec<LineDetail>,
    /// The lines whose entries need their times adjusted.
    adjusted: Vec<LineId>,
    /// For each address asked, the first line from there that can leave an entry.
    known: HashMap<Pc, Option<LineId>>,
}

pub(super) struct Code<'a> {
    pub lines: &'a mut Lines,
    pub program: &'a mut dyn Program,
    pub generation: Generation,
}

impl Lines {
    pub fn clear(&mut self) {
        self.hot_lines.clear();
        self.details.clear();
        self.adjusted.clear();
        self.known.clear();
    }

    /// The adjusted lines among `count` from `first` on, counted from there.
    #[inline]
    pub fn adjusted_among(&self, first: LineId, count: usize) -> impl Iterator<Item = usize> {
        let before = |line: usize| {
            self.hot_lines
                .get(line)
                .map_or(self.adjusted.len(), |hot_line| hot_line.adjusted_before as usize)
        };
        let lines = &self.adjusted[before(first as usize)..before(first as usize + count)];
        lines.iter().map(move |line| (line - first) as usize)
    }
}

fn offset(pc: Pc, bytes: i64) -> Pc {
    Pc { address: pc.address.wrapping_add_signed(bytes), ..pc }
}

impl Code<'_> {
    /// The first line from `start` on that can leave an entry.
    pub fn find(&mut self, start: Pc) -> Option<LineId> {
        let mut pc = start;
        let mut found = None;
        for _ in 0..MAX_SKIPPED {
            if let Some(&known) = self.lines.known.get(&pc) {
                found = known;
                break;
            }
            let Some(mut line) = self.program.line(pc) else { break };
            line.size = line.size.max(4);
            if line.class != Class::Silent {
                found = self.add(pc, line);
                break;
            }
            pc = offset(pc, line.size.into());
        }
        self.lines.known.insert(start, found);
        found
    }

    fn add(&mut self, pc: Pc, line: Line) -> Option<LineId> {
        let id = LineId::try_from(self.lines.hot_lines.len()).ok()?;
        let adjusted_before = self.lines.adjusted.len() as u32;
        self.lines.hot_lines.push(HotLine {
            pc,
            last_category: 0,
            falls_through: 0,
            adjusted_before,
        });
        if matches!(line.class, Class::ScaledMatrix | Class::WideMove) {
            self.lines.adjusted.push(id);
        }
        let fits = fitting(line.class, self.generation);
        self.lines.details.push(LineDetail { line, fits, links: [Link::Unasked; 2] });
        self.lines.known.insert(pc, Some(id));
        Some(id)
    }

    pub fn class(&self, id: LineId) -> Class {
        self.lines.details[id as usize].line.class
    }

    pub fn pc(&self, id: LineId) -> Pc {
        self.lines.hot_lines[id as usize].pc
    }

    pub fn fits(&self, id: LineId, category: Category) -> bool {
        self.lines.details[id as usize].fits & bit(category) != 0
    }

    /// The address that follows a line; null for a jump to an unreadable target.
    pub fn address_after(&self, id: LineId, jumps: bool) -> Pc {
        let line = self.lines.details[id as usize].line;
        let distance =
            if jumps { line.displacement.map(i64::from) } else { Some(line.size.into()) };
        distance.map_or(Pc::NULL, |distance| offset(self.pc(id), distance))
    }

    /// The line that follows `id`, or that it `jumps` to.
    #[inline]
    pub fn after(&mut self, id: LineId, jumps: bool) -> Option<LineId> {
        match self.lines.details[id as usize].links[usize::from(jumps)] {
            Link::To(next) => Some(next),
            Link::Missing => None,
            Link::Unasked => self.link(id, jumps),
        }
    }

    #[cold]
    fn link(&mut self, id: LineId, jumps: bool) -> Option<LineId> {
        let readable = !jumps || self.lines.details[id as usize].line.displacement.is_some();
        let next = readable.then(|| self.find(self.address_after(id, jumps))).flatten();
        let detail = &mut self.lines.details[id as usize];
        detail.links[usize::from(jumps)] = next.map_or(Link::Missing, Link::To);
        let is_plain = !matches!(detail.line.class, Class::Barrier | Class::BarrierWait);
        if !jumps && next == Some(id + 1) && is_plain {
            self.lines.hot_lines[id as usize].falls_through = detail.fits & !bit(Jump);
        }
        next
    }
}
