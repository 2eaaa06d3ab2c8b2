//! One gfx9 wave while it runs.
//!
//! An instruction reaches the trace in two steps: an `ISSUE` token says when it issued, and a later
//! `INST` token says what it was. Between the two its entry is unfinished.

use std::collections::VecDeque;

use super::phase::Phase;
use super::types::{InstType, PC_WRITE, Special};
use crate::anchors::Anchors;
use crate::output::Finished;
use crate::prefetch::prefetch;
use crate::stitch::Quirks;
use crate::timeline::Timeline;
use crate::{Category, Cycle, Instruction, Pc, State, Wave};

/// The cycles that one issue takes.
const ISSUE: Cycle = 4;
const NO_STALL: Cycle = Cycle::MAX;
const NO_ACCESS: usize = usize::MAX - 1;
/// An entry is not dropped from under more than this many. Hardware has two instructions in flight;
/// the bound keeps damaged input linear.
const MAX_IN_FLIGHT: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Running,
    Empty,
    SaveRequested,
    Saved,
    AwaitingPc,
}

#[derive(Clone, Debug)]
#[repr(align(64))]
pub(crate) struct Slot {
    pub mode: Mode,
    pub wave: Wave,
    /// The index of the oldest unfinished entry, or the number of entries if there is none.
    oldest: usize,
    /// How many entries after that one need no `INST` token.
    complete_ahead: usize,
    timeline: Timeline<false>,
    /// Otherwise the timeline stays in one state, which costs next to nothing.
    keeps_timeline: bool,
    /// The oldest stall that no instruction has claimed; there is rarely another.
    first_stall: Cycle,
    later_stalls: VecDeque<Cycle>,
    /// The index of the latest access of each kind that can be replayed.
    latest_access: [usize; 8],
    anchors: Anchors,
    pub losses: Vec<Cycle>,
}

/// Shortens `entry` so that it does not reach past `time`, but keeps its issue slot.
#[inline(always)]
fn trim(entry: &mut Instruction, time: Cycle) {
    if time < entry.end() {
        entry.duration = (time - entry.time).max(ISSUE) as i32;
        entry.set_stall(Cycle::from(entry.stall()).min(entry.duration.into()) as u32);
    }
}

/// Fills in an unfinished entry. It takes in a stall that precedes its issue, and returns whether.
#[inline(always)]
fn finish(
    entry: &mut Instruction,
    inst: &InstType,
    time: Cycle,
    lag: u32,
    stall: Cycle,
    previous_end: Cycle,
) -> bool {
    let issue = entry.time;
    entry.category = inst.category;
    entry.duration = (ISSUE + (time - issue - 4 * Cycle::from(lag)).max(0)) as i32;
    if stall < issue {
        let (start, end) = (stall.max(previous_end), entry.end());
        entry.time = start;
        entry.set_stall((issue - start).max(0) as u32);
        entry.duration = (end - start).max(ISSUE) as i32;
    }
    stall < issue
}

impl Slot {
    pub fn empty() -> Self {
        Self { mode: Mode::Empty, ..Self::begin(Wave::default(), false) }
    }

    pub fn begin(mut wave: Wave, keeps_timeline: bool) -> Self {
        Self {
            mode: Mode::Running,
            oldest: 0,
            complete_ahead: 0,
            timeline: Timeline::new(wave.begin, std::mem::take(&mut wave.timeline)),
            keeps_timeline,
            first_stall: NO_STALL,
            later_stalls: VecDeque::new(),
            latest_access: [NO_ACCESS; 8],
            anchors: Anchors::new(wave.entry, std::mem::take(&mut wave.anchors)),
            losses: Vec::new(),
            wave,
        }
    }

    fn len(&self) -> usize {
        self.wave.instructions.len()
    }

    #[inline(always)]
    fn push_complete(&mut self, entry: Instruction) {
        if self.oldest == self.len() {
            self.oldest += 1;
        } else {
            self.complete_ahead += 1;
        }
        self.wave.instructions.push(entry);
    }

    #[inline(always)]
    pub fn stall(&mut self, time: Cycle) {
        if self.keeps_timeline {
            self.timeline.enter(State::Stall, time);
        }
        if self.first_stall == NO_STALL {
            self.first_stall = time;
        } else {
            self.later_stalls.push_back(time);
        }
    }

    #[inline(always)]
    pub fn issue(&mut self, time: Cycle, nibble: u64) {
        self.timeline.enter(State::Exec, time);
        prefetch(self.wave.instructions.as_ptr_range().end, 512);
        self.wave.instructions.push(Instruction::traced(time, Category::Unfinished, 0, 0, nibble));
    }

    /// A wait or no-op is reported only as it completes, so it began when the last entry ended.
    #[inline(never)]
    pub fn immediate(&mut self, time: Cycle, nibble: u64) {
        let start = match self.wave.instructions.last_mut() {
            Some(last) if last.category != Category::Unfinished => {
                trim(last, time);
                last.end().min(time)
            }
            _ => time,
        };
        let cycles = time + ISSUE - start;
        let category = Category::Immediate;
        self.push_complete(Instruction::traced(
            start,
            category,
            cycles as u32,
            cycles as i32,
            nibble,
        ));
        if self.keeps_timeline {
            self.timeline.append(State::Wait, start, time + ISSUE);
            self.timeline.state = State::Exec;
        }
    }

    /// Completes the oldest unfinished entry.
    #[inline(always)]
    pub fn complete(&mut self, inst: &InstType, time: Cycle, simd: u32, phase: &mut Phase) {
        let index = self.oldest;
        match self.wave.instructions.get_mut(index.wrapping_sub(1)..) {
            Some([previous, entry, later @ ..])
                if later.len() < 2
                    && entry.time >= previous.end()
                    && inst.special == Special::None
                    && self.complete_ahead | self.later_stalls.len() == 0 =>
            {
                let stall = self.first_stall;
                if finish(entry, inst, time, phase.lag(simd, inst.bias), stall, previous.end()) {
                    self.first_stall = NO_STALL;
                }
                self.latest_access[usize::from(inst.access % 8)] = index;
                self.oldest += 1;
            }
            _ => self.complete_in_general(inst, time, simd, phase),
        }
    }

    #[inline(never)]
    fn complete_in_general(&mut self, inst: &InstType, time: Cycle, simd: u32, phase: &mut Phase) {
        let (index, entries) = (self.oldest, &mut self.wave.instructions);
        let Some(issue) = entries.get(index).map(|entry| entry.time) else { return };
        if let [.., last_but_one, _] = entries[..]
            && issue < last_but_one.end()
        {
            phase.step(self.wave.offset, issue, time);
        }
        let previous_end = entries[..index].last_mut().map_or(0, |previous| {
            trim(previous, issue);
            previous.end()
        });
        self.oldest += 1;
        match inst.special {
            Special::Replay(access) => {
                let replayed =
                    std::mem::replace(&mut self.latest_access[usize::from(access)], NO_ACCESS);
                if replayed + 1 < index {
                    let entry = &mut entries[replayed];
                    let growth = (time + ISSUE - entry.end()).max(0);
                    entry.duration = entry.duration.wrapping_add(growth as i32);
                    entry.set_stall(entry.stall().wrapping_add(growth as u32));
                }
                self.drop_entry(index);
            }
            Special::Dropped => self.drop_entry(index),
            special => {
                let mut stall = NO_STALL;
                while self.first_stall < issue {
                    stall = self.first_stall;
                    self.first_stall = self.later_stalls.pop_front().unwrap_or(NO_STALL);
                }
                finish(
                    &mut entries[index],
                    inst,
                    time,
                    phase.lag(simd, inst.bias),
                    stall,
                    previous_end,
                );
                self.latest_access[usize::from(inst.access)] = index;
                if special == Special::PcWrite {
                    self.anchors.announce(index + 1);
                } else if special == Special::Trap {
                    self.trap();
                }
            }
        }
        while self.complete_ahead > 0
            && self.wave.instructions[self.oldest].category != Category::Unfinished
        {
            self.oldest += 1;
            self.complete_ahead -= 1;
        }
    }

    fn trap(&mut self) {
        self.mode = Mode::AwaitingPc;
        self.wave.trapped = true;
        let last = self.len() - 1;
        self.anchors.recent_indices().filter(|index| **index == last).for_each(|index| *index += 1);
    }

    fn drop_entry(&mut self, dropped: usize) {
        if self.len() - dropped <= MAX_IN_FLIGHT {
            self.wave.instructions.remove(dropped);
            self.oldest = dropped;
            self.anchors.recent_indices().filter(|index| **index > dropped).for_each(|i| *i -= 1);
        }
    }

    /// An `INST` token for a wave that is not running: the handler's write to the PC resumes it.
    pub fn resume(&mut self, kind: u8, time: Cycle) {
        if self.mode == Mode::AwaitingPc && kind == PC_WRITE {
            self.mode = Mode::Running;
            self.anchors.announce(self.len());
            if let Some(last) =
                self.wave.instructions.last_mut().filter(|last| last.category == Category::Context)
            {
                last.duration = (time + ISSUE - last.time) as i32;
            }
        }
    }

    pub fn new_pc(&mut self, pc: Pc) {
        if self.mode == Mode::Running && !self.anchors.is_empty() {
            self.anchors.supply(self.len(), pc);
        }
    }

    /// A context switch shows as two start tokens: one saves the wave and one restores it.
    pub fn switch_context(&mut self, time: Cycle, nibble: u64) {
        match self.mode {
            Mode::SaveRequested => {
                self.mode = Mode::Saved;
                self.wave.contexts = self.wave.contexts.saturating_add(1);
                self.wave.trapped = true;
                let entry = Instruction::traced(time, Category::Context, 0, ISSUE as i32, nibble);
                self.push_complete(entry);
            }
            Mode::Saved => self.mode = Mode::AwaitingPc,
            _ => {}
        }
    }

    pub fn end(&mut self, time: Cycle) {
        let end = time + ISSUE;
        (self.wave.ended, self.wave.end) = (true, end);
        if self.len() > 0 && !self.timeline.is_empty() && end > self.timeline.since {
            self.timeline.append(self.timeline.state, self.timeline.since, end);
        }
    }

    /// Empties the slot.
    pub fn take(&mut self) -> Finished {
        let mut slot = std::mem::replace(self, Self::empty());
        slot.wave.timeline = slot.timeline.finish();
        slot.wave.anchors = slot.anchors.finish();
        Finished { wave: slot.wave, quirks: Quirks::GFX9, losses: slot.losses }
    }
}
