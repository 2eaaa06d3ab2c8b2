//! One gfx9 wave while it runs.
//!
//! An instruction reaches the trace in two steps: an `ISSUE` token says when it issued, and a later
//! `INST` token says what it was. Between the two its entry is unfinished. These are the general rules;
//! [`fast_path`] takes the common cases.

mod fast_path;

#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use fast_path::NO_FAST_PATH;

use super::phase::{InstTiming, Phase};
use super::token::{self, Status, Token};
use super::types::{Access, INST_TYPES, PC_WRITE, Special};
use crate::anchors::Anchors;
use crate::outlet::TracedWave;
use crate::pieces::OPEN_ENTRIES;
use crate::stitch::Quirks;
use crate::timeline::Timeline;
use crate::{Category, CodeObjectId, Cycle, Instruction, Pc, State, UnknownCode, Wave};

/// The cycles that one issue takes.
const ISSUE: Cycle = 4;
const NO_STALL: Cycle = Cycle::MAX;
const NO_ACCESS: usize = usize::MAX - 1;
/// An entry is removed only if at most this many follow it. Hardware has two instructions in
/// flight, and the bound keeps the time linear on damaged input.
const MAX_IN_FLIGHT: usize = OPEN_ENTRIES;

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
    mode: Mode,
    /// The time of the latest status. The fast path takes only a later one. This is
    /// [`NO_FAST_PATH`] unless the wave is executing and has at most one stall pending.
    latest_status: Cycle,
    pub wave: Wave,
    /// The index of the oldest unfinished entry, or the number of entries if there is none.
    oldest: usize,
    /// The end of the entry before the oldest unfinished one, or [`NO_FAST_PATH`].
    previous_end: Cycle,
    /// How many entries after the oldest need no `INST` token.
    complete_ahead: usize,
    timeline: Timeline<false>,
    /// The entries from here on come from the fast path, and are not yet in the timeline.
    untold: usize,
    /// Whether the timeline is wanted. If not, it gets none of those and is thrown away.
    keeps_timeline: bool,
    /// The one pending stall, if there is only one and it follows every issue so far. It becomes
    /// part of the next entry.
    lone_stall: Cycle,
    /// The other pending stalls, oldest first.
    stalls: VecDeque<Cycle>,
    /// The index of the latest access of each kind that can be replayed.
    latest_access: [usize; Access::COUNT],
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

/// An entry that has issued. Until it is stitched, its PC holds the time of its first attempt.
#[inline(always)]
fn unfinished(first_attempt: Cycle, issue: Cycle, nibble: u64) -> Instruction {
    let pc = Pc::new(CodeObjectId(first_attempt as u64), nibble);
    Instruction::new(issue, Category::Unfinished, 0, 0, pc)
}

#[inline(always)]
fn first_attempt(entry: &Instruction) -> Cycle {
    entry.pc.code_object.0 as Cycle
}

/// Fills in an unfinished entry. It takes in a stall that precedes its issue.
fn finish(
    entry: &mut Instruction,
    inst: &InstTiming,
    time: Cycle,
    stall: Cycle,
    previous_end: Cycle,
) {
    let issue = entry.time;
    entry.category = inst.category;
    entry.duration = (ISSUE + (time - issue - Cycle::from(inst.lag)).max(0)) as i32;
    if stall < issue {
        let (start, end) = (stall.max(previous_end), entry.end());
        entry.time = start;
        entry.set_stall((issue - start).max(0) as u32);
        entry.duration = (end - start).max(ISSUE) as i32;
    }
}

impl Slot {
    pub fn empty() -> Self {
        Self { mode: Mode::Empty, ..Self::begin(Wave::default(), false) }
    }

    pub fn begin(mut wave: Wave, keeps_timeline: bool) -> Self {
        Self {
            mode: Mode::Running,
            latest_status: NO_FAST_PATH,
            oldest: 0,
            previous_end: NO_FAST_PATH,
            complete_ahead: 0,
            timeline: Timeline::new(wave.begin, std::mem::take(&mut wave.timeline)),
            untold: 0,
            keeps_timeline,
            lone_stall: NO_STALL,
            stalls: VecDeque::new(),
            latest_access: [NO_ACCESS; Access::COUNT],
            anchors: Anchors::new(wave.entry, std::mem::take(&mut wave.anchors)),
            losses: Vec::new(),
            wave,
        }
    }

    fn len(&self) -> usize {
        self.wave.instructions.len()
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn request_save(&mut self) {
        self.in_general(|slot| slot.mode = Mode::SaveRequested);
    }

    fn push_complete(&mut self, entry: Instruction) {
        if self.oldest == self.len() {
            self.oldest += 1;
        } else {
            self.complete_ahead += 1;
        }
        self.wave.instructions.push(entry);
    }

    /// Applies a status of an `ISSUE` token.
    #[inline(never)]
    pub fn take_status(&mut self, status: Status, time: Cycle, nibble: u64) {
        if self.mode == Mode::Running {
            self.in_general(|slot| match status {
                Status::Issued => slot.issue(time, nibble),
                Status::Stalled => slot.stall(time),
                Status::Immediate => slot.immediate(time, nibble),
            });
        }
    }

    fn stall(&mut self, time: Cycle) {
        if self.is_clear() && self.lone_stall == NO_STALL && time >= self.timeline.since {
            self.lone_stall = time;
        } else {
            // If the clock has stepped back, the stall may belong to an entry that has issued
            // already.
            self.requeue_stalls(self.oldest.max(self.len().saturating_sub(MAX_IN_FLIGHT)));
            self.stalls.push_back(time);
        }
        self.timeline.enter(State::Stall, time);
    }

    /// Whether the wave is running, with no stall queued and no entry finished out of order.
    fn is_clear(&self) -> bool {
        self.mode == Mode::Running && self.stalls.is_empty() && self.complete_ahead == 0
    }

    fn queue_lone_stall(&mut self) {
        let stall = std::mem::replace(&mut self.lone_stall, NO_STALL);
        self.stalls.extend(Some(stall).filter(|&stall| stall != NO_STALL));
    }

    /// Makes the stalls pending again that have become part of the entries from `first` on.
    fn requeue_stalls(&mut self, first: usize) {
        self.queue_lone_stall();
        for entry in self.wave.instructions[first..].iter_mut().rev() {
            if entry.category == Category::Unfinished && first_attempt(entry) < entry.time {
                self.stalls.push_front(first_attempt(entry));
                *entry = unfinished(entry.time, entry.time, entry.pc.address);
            }
        }
    }

    fn issue(&mut self, time: Cycle, nibble: u64) {
        if self.lone_stall >= time {
            self.queue_lone_stall();
        }
        let stall = std::mem::replace(&mut self.lone_stall, NO_STALL);
        self.timeline.enter(State::Exec, time);
        self.wave.instructions.push(unfinished(stall.min(time), time, nibble));
    }

    /// A wait or no-op is reported only as it completes, so it began when the last entry ended.
    fn immediate(&mut self, time: Cycle, nibble: u64) {
        // An entry of an unknown type is finished, though it has no category.
        let are_all_finished = self.oldest == self.len();
        let start = match self.wave.instructions.last_mut() {
            Some(last) if are_all_finished || last.category != Category::Unfinished => {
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
        self.timeline.append(State::Wait, start, time + ISSUE);
        self.timeline.state = State::Exec;
    }

    /// Applies an `INST` token, or returns false if the wave is not running.
    #[inline(never)]
    pub fn take_inst(&mut self, inst: Token, time: Cycle, phase: &mut Phase) -> bool {
        let is_running = self.mode == Mode::Running;
        if is_running {
            self.in_general(|slot| slot.complete(inst, time, phase));
        }
        is_running
    }

    /// Completes the oldest unfinished entry.
    fn complete(&mut self, inst: Token, time: Cycle, phase: &mut Phase) {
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
        let code = inst.get(token::INST_TYPE) as u16;
        match INST_TYPES[usize::from(code)].special {
            Special::Replay(access) => {
                let replayed =
                    std::mem::replace(&mut self.latest_access[access as usize], NO_ACCESS);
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
                let mut stall = first_attempt(&entries[index]);
                while let Some(later) = self.stalls.pop_front_if(|stall| *stall < issue) {
                    stall = later;
                }
                let inst = phase.timings().of(inst);
                finish(&mut entries[index], inst, time, stall, previous_end);
                self.latest_access[inst.access as usize] = index;
                if special == Special::PcWrite {
                    self.anchors.announce(index + 1);
                } else if special == Special::Trap {
                    self.trap();
                } else if special == Special::Unknown {
                    let offset = entries[index].token_offset();
                    self.wave.unknown_code.get_or_insert(UnknownCode { offset, code });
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
        self.anchors.shift_recent(last..=last, 1);
    }

    fn drop_entry(&mut self, dropped: usize) {
        if self.len() - dropped <= MAX_IN_FLIGHT {
            self.requeue_stalls(dropped);
            self.wave.instructions.remove(dropped);
            self.oldest = dropped;
            self.anchors.shift_recent(dropped + 1.., -1);
        }
    }

    /// An `INST` token for a wave that is not running: the handler's write to the PC resumes it.
    pub fn resume(&mut self, kind: u8, time: Cycle) {
        if self.mode == Mode::AwaitingPc && kind == PC_WRITE {
            self.anchors.announce(self.len());
            if let Some(last) =
                self.wave.instructions.last_mut().filter(|last| last.category == Category::Context)
            {
                last.duration = (time + ISSUE - last.time) as i32;
            }
            self.in_general(|slot| slot.mode = Mode::Running);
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
        self.catch_up();
        let end = time + ISSUE;
        (self.wave.ended, self.wave.end) = (true, end);
        if self.len() > 0 && !self.timeline.is_empty() && end > self.timeline.since {
            self.timeline.append(self.timeline.state, self.timeline.since, end);
        }
    }

    /// Gives up the entries that are final, if there are any. A later replay no longer lengthens
    /// one of those.
    pub fn take_piece(
        &mut self,
        patience: usize,
        blank: impl FnOnce() -> Wave,
    ) -> Option<TracedWave> {
        let count = self.anchors.known_entries(self.oldest.saturating_sub(OPEN_ENTRIES), patience);
        if count == 0 {
            return None;
        }
        self.in_general(|_| {});
        (self.oldest, self.untold) = (self.oldest - count, self.untold - count);
        for index in self.latest_access.iter_mut().filter(|index| **index != NO_ACCESS) {
            *index = index.checked_sub(count).unwrap_or(NO_ACCESS);
        }
        let mut wave = self.wave.split_piece(count, &mut self.anchors, blank());
        self.timeline.give(&mut wave.timeline);
        let losses = std::mem::take(&mut self.losses);
        Some(TracedWave { wave, quirks: Quirks::GFX9, losses, is_running: true })
    }

    /// Empties the slot.
    pub fn take(&mut self) -> TracedWave {
        self.catch_up();
        let mut slot = std::mem::replace(self, Self::empty());
        slot.wave.timeline = slot.timeline.finish();
        slot.wave.anchors = slot.anchors.finish();
        TracedWave { wave: slot.wave, quirks: Quirks::GFX9, losses: slot.losses, is_running: false }
    }
}
