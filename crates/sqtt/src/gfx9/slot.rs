//! One gfx9 wave while it runs.
//!
//! An instruction reaches the trace in two steps: an `ISSUE` token says when it issued, and a later
//! `INST` token says what it was. Entries wait in a queue between the two.

use std::collections::VecDeque;

use super::types::{INST_TYPES, PC_WRITE, Special};
use crate::anchors::Anchors;
use crate::output::Finished;
use crate::stitch::Quirks;
use crate::timeline::Timeline;
use crate::{Category, Cycle, Instruction, Pc, State, Wave};

/// The cycles that one issue takes.
const ISSUE: Cycle = 4;
const NO_STALL: Cycle = Cycle::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Running,
    Empty,
    SaveRequested,
    Saved,
    AwaitingPc,
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub mode: Mode,
    /// `wave.instructions` holds the entries before the oldest unfinished one.
    pub wave: Wave,
    /// The oldest unfinished entry and all after it.
    queue: VecDeque<Instruction>,
    /// How many entries of the queue need no `INST` token.
    complete_in_queue: usize,
    timeline: Timeline<false>,
    /// The oldest stall that no instruction has claimed; there is rarely another.
    first_stall: Cycle,
    later_stalls: VecDeque<Cycle>,
    /// The index of the latest access of each kind that can be replayed.
    latest_access: [Option<usize>; 8],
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

impl Slot {
    pub fn empty() -> Self {
        Self { mode: Mode::Empty, ..Self::begin(Wave::default()) }
    }

    pub fn begin(mut wave: Wave) -> Self {
        Self {
            mode: Mode::Running,
            queue: VecDeque::new(),
            complete_in_queue: 0,
            timeline: Timeline::new(wave.begin, std::mem::take(&mut wave.timeline)),
            first_stall: NO_STALL,
            later_stalls: VecDeque::new(),
            latest_access: [None; 8],
            anchors: Anchors::new(wave.entry, std::mem::take(&mut wave.anchors)),
            losses: Vec::new(),
            wave,
        }
    }

    fn len(&self) -> usize {
        self.wave.instructions.len() + self.queue.len()
    }

    #[inline(always)]
    fn last_mut(&mut self) -> Option<&mut Instruction> {
        self.queue.back_mut().or(self.wave.instructions.last_mut())
    }

    #[inline(always)]
    fn push_complete(&mut self, entry: Instruction) {
        if self.queue.is_empty() {
            self.wave.instructions.push(entry);
        } else {
            self.queue.push_back(entry);
            self.complete_in_queue += 1;
        }
    }

    #[inline(always)]
    pub fn stall(&mut self, time: Cycle) {
        self.timeline.enter(State::Stall, time);
        if self.first_stall == NO_STALL {
            self.first_stall = time;
        } else {
            self.later_stalls.push_back(time);
        }
    }

    #[inline(always)]
    pub fn issue(&mut self, time: Cycle, offset: u64) {
        self.timeline.enter(State::Exec, time);
        self.queue.push_back(Instruction::traced(time, Category::Unfinished, 0, 0, offset));
    }

    /// A wait or no-op is reported only as it completes, so it began when the last entry ended.
    #[inline(always)]
    pub fn immediate(&mut self, time: Cycle, offset: u64) {
        let start = match self.last_mut() {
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
            offset,
        ));
        self.timeline.append(State::Wait, start, time + ISSUE);
        self.timeline.state = State::Exec;
    }

    /// Completes the oldest unfinished entry, and returns whether `phase` moves on.
    ///
    /// An `INST` token lags its issue by up to two ticks, depending on the instruction, the SIMD
    /// and a phase that the trace does not state. Like AMD's decoder, this tries the next phase
    /// whenever entries overlap.
    #[inline(always)]
    pub fn complete(&mut self, kind: u8, time: Cycle, phase: u8) -> bool {
        let Some(mut entry) = self.queue.pop_front() else { return false };
        let issue = entry.time;
        let mut previous_end = 0;
        let mut overlaps = false;
        if let Some(previous) = self.wave.instructions.last_mut() {
            overlaps = (issue < previous.end()) & self.queue.is_empty();
            trim(previous, issue);
            previous_end = previous.end();
        }
        if self.queue.len() >= 2 {
            overlaps = issue < self.queue[self.queue.len() - 2].end();
        }

        let inst = INST_TYPES[usize::from(kind & 31)];
        if let Some(category) = inst.category {
            let lag = ((phase + u8::from(overlaps)) % 4 + inst.bias) / 4;
            let duration = ISSUE + (time - issue - 4 * Cycle::from(lag)).max(0);
            let end = issue + Cycle::from(duration as i32);
            let stall = self.claim_stall(issue);
            let stalled = stall < issue;
            let start = if stalled { stall.max(previous_end) } else { issue };
            entry.category = category;
            entry.time = start;
            entry.set_stall((issue - start).max(0) as u32);
            entry.duration = if stalled { (end - start).max(ISSUE) } else { duration } as i32;
            self.latest_access[usize::from(inst.access & 7)] = Some(self.wave.instructions.len());
            self.wave.instructions.push(entry);
        }
        if inst.special != Special::None || self.complete_in_queue != 0 {
            self.after_completion(inst.special, time);
        }
        overlaps
    }

    /// Removes the stalls before `issue` and returns the last; without any, a later time.
    #[inline(always)]
    fn claim_stall(&mut self, issue: Cycle) -> Cycle {
        let mut claimed = self.first_stall;
        if self.later_stalls.is_empty() {
            self.first_stall = std::hint::select_unpredictable(claimed < issue, NO_STALL, claimed);
            return claimed;
        }
        while self.first_stall < issue {
            claimed = self.first_stall;
            self.first_stall = self.later_stalls.pop_front().unwrap_or(NO_STALL);
        }
        claimed
    }

    #[cold]
    fn after_completion(&mut self, special: Special, time: Cycle) {
        let done = self.wave.instructions.len();
        match special {
            Special::None => {}
            Special::PcWrite => self.anchors.announce(done),
            Special::Trap => {
                self.mode = Mode::AwaitingPc;
                self.wave.trapped = true;
                let last = self.len() - 1;
                self.anchors.recent_indices().filter(|index| **index == last).for_each(|i| *i += 1);
            }
            Special::Replay(access) => {
                let replayed = self.latest_access[usize::from(access)].take();
                if let Some(index) = replayed.filter(|index| index + 1 < done) {
                    let entry = &mut self.wave.instructions[index];
                    let growth = (time + ISSUE - entry.end()).max(0);
                    entry.duration = entry.duration.wrapping_add(growth as i32);
                    entry.set_stall(entry.stall().wrapping_add(growth as u32));
                }
                self.close_gap(done);
            }
            Special::Dropped => self.close_gap(done),
        }
        while let Some(entry) = self.queue.pop_front_if(|e| e.category != Category::Unfinished) {
            self.wave.instructions.push(entry);
            self.complete_in_queue -= 1;
        }
    }

    fn close_gap(&mut self, dropped: usize) {
        self.anchors.recent_indices().filter(|index| **index > dropped).for_each(|i| *i -= 1);
    }

    /// An `INST` token for a wave that is not running: the handler's write to the PC resumes it.
    pub fn resume(&mut self, kind: u8, time: Cycle) {
        if self.mode == Mode::AwaitingPc && kind == PC_WRITE {
            self.mode = Mode::Running;
            self.anchors.announce(self.len());
            if let Some(last) = self.last_mut().filter(|last| last.category == Category::Context) {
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
    pub fn switch_context(&mut self, time: Cycle, offset: u64) {
        match self.mode {
            Mode::SaveRequested => {
                self.mode = Mode::Saved;
                self.wave.contexts = self.wave.contexts.saturating_add(1);
                self.wave.trapped = true;
                let entry = Instruction::traced(time, Category::Context, 0, ISSUE as i32, offset);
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
        slot.wave.instructions.extend(slot.queue);
        slot.wave.timeline = slot.timeline.finish();
        slot.wave.anchors = slot.anchors.finish();
        Finished { wave: slot.wave, quirks: Quirks::GFX9, losses: slot.losses }
    }
}
