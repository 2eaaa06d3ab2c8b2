//! One wave while it runs, from gfx10 on. These are the general rules; [`fast_path`] takes the
//! common cases.

mod fast_path;
#[cfg(test)]
mod tests;

use super::Settings;
use super::codes::{Action, Code};
use crate::anchors::Anchors;
use crate::outlet::TracedWave;
use crate::pieces::OPEN_ENTRIES;
use crate::stitch::Quirks;
use crate::timeline::{Timeline, narrow};
use crate::{Category, Cycle, Instruction, Pc, State, UnknownCode, Wave};

/// The conditions that take a wave off the fast path. They are bits of one byte, so that one test
/// covers them all.
mod conditions {
    /// The slot holds no wave.
    pub const EMPTY: u8 = 1;
    /// The wave is in a trap handler, or a context switch has saved it.
    pub const SUSPENDED: u8 = 2;
    pub const IN_BARRIER: u8 = 4;
    /// The first half of a scaled matrix multiplication has been seen.
    pub const SCALED: u8 = 8;
    pub const REPLAYING: u8 = 16;
}
use conditions::*;

/// The position of a token in the trace, and its time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TracePoint {
    pub time: Cycle,
    pub nibble: u64,
}

impl TracePoint {
    /// The byte in which the token starts.
    pub fn offset(self) -> u64 {
        self.nibble / 2
    }
}

#[derive(Clone, Debug)]
// The state of one wave slot. Its size is a power of two, so that finding a slot takes only a
// shift.
#[repr(align(512))]
pub(crate) struct Slot {
    conditions: u8,
    /// The end of the last instruction, even if its stored duration saturated; `MAX` without one.
    finish: Cycle,
    timeline: Timeline<true>,
    pub wave: Wave,
    /// When the latest replayed instruction issued again.
    replay_end: Cycle,
    /// So many entries can no longer be withdrawn. Hardware withdraws a few, and the bound lets a
    /// long wave give up the others.
    final_entries: usize,
    pub ended_at: Option<Cycle>,
    anchors: Anchors,
    quirks: Quirks,
    pub losses: Vec<Cycle>,
}

impl Slot {
    pub fn empty() -> Self {
        Self { conditions: EMPTY, ..Self::begin(Wave::default(), Quirks::GFX9) }
    }

    pub fn begin(mut wave: Wave, quirks: Quirks) -> Self {
        Self {
            conditions: 0,
            finish: Cycle::MAX,
            timeline: Timeline::new(wave.begin, std::mem::take(&mut wave.timeline)),
            replay_end: -1,
            final_entries: 0,
            ended_at: None,
            anchors: Anchors::new(wave.entry, std::mem::take(&mut wave.anchors)),
            quirks,
            losses: Vec::new(),
            wave,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.conditions & EMPTY != 0
    }

    /// Turns a condition off, and returns whether it was on.
    fn clear(&mut self, condition: u8) -> bool {
        let was_on = self.conditions & condition != 0;
        self.conditions &= !condition;
        was_on
    }

    fn is_active(&self) -> bool {
        self.conditions & (EMPTY | SUSPENDED) == 0
    }

    #[inline(always)]
    fn push(&mut self, start: Cycle, category: Category, stall: Cycle, end: Cycle, nibble: u64) {
        let (mut stall, mut duration) = (stall, end - start);
        if duration > Instruction::MAX_STALL.into() {
            std::hint::cold_path();
            stall = stall.min(Instruction::MAX_STALL.into());
            duration = duration.min(i32::MAX.into());
        }
        let entry = Instruction::traced(start, category, stall as u32, duration as i32, nibble);
        self.wave.instructions.push(entry);
        self.finish = end;
    }

    /// Returns whether the instruction had stalled.
    #[inline(always)]
    fn issue(
        &mut self,
        category: Category,
        cycles: u32,
        TracePoint { time, nibble }: TracePoint,
    ) -> bool {
        let stalled = self.timeline.state == State::Stall;
        let start = if stalled { self.timeline.since.min(time) } else { time };
        self.timeline.enter(State::Exec, time);
        self.push(start, category, time - start, time + Cycle::from(cycles), nibble);
        start < time
    }

    /// A wait or no-op is reported only as it completes, so it began when the last entry ended.
    #[inline(always)]
    fn push_immediate(&mut self, TracePoint { time, nibble }: TracePoint) {
        let start = self.finish.min(time);
        self.push(start, Category::Immediate, time - start, time + 1, nibble);
        self.timeline.enter(State::Wait, start);
        self.timeline.enter(State::Exec, time + 1);
    }

    /// Whether the wave goes on with an instruction at `time`.
    #[inline(always)]
    fn proceeds(&mut self, time: Cycle) -> bool {
        self.conditions == 0 || {
            self.leave_barrier(time);
            self.is_active()
        }
    }

    #[cold]
    fn leave_barrier(&mut self, time: Cycle) {
        if self.clear(IN_BARRIER)
            && let Some(last) = self.wave.instructions.last_mut()
            && last.category == Category::Immediate
        {
            self.timeline.enter(State::Wait, self.finish);
            self.timeline.enter(State::Exec, time + 1);
            self.finish = time.max(last.time);
            last.category = Category::Message;
            last.duration = narrow::<true>(self.finish - last.time);
        }
    }

    pub fn valu(&mut self, at: TracePoint) {
        if self.proceeds(at.time) {
            self.issue(Category::Valu, 1, at);
        }
    }

    pub fn immediate(&mut self, at: TracePoint) {
        if self.proceeds(at.time) {
            self.push_immediate(at);
        }
    }

    pub fn ready(&mut self, time: Cycle) {
        if self.conditions != 0 {
            self.leave_barrier(time - 1);
        }
        if self.conditions & (EMPTY | REPLAYING) == 0 && time > self.replay_end {
            self.timeline.enter(State::Stall, time);
        }
    }

    pub fn new_pc(&mut self, pc: Pc, time: Cycle) {
        if self.proceeds(time) && !self.anchors.is_empty() {
            self.anchors.supply(self.wave.instructions.len(), pc);
        }
    }

    /// `code` is what the table says of `number`.
    pub fn inst(&mut self, code: &Code, number: u16, mut at: TracePoint, settings: &Settings) {
        let mut cycles = settings.cycles(code);
        match code.action {
            _ if self.is_empty() => return,
            Action::Replay => return self.replay(),
            Action::Scale => return self.conditions |= SCALED,
            _ => {}
        }
        if self.clear(SCALED) {
            at.time -= 1;
            cycles += 1;
        }
        let active = self.proceeds(at.time);
        match code.action {
            Action::TrapReturn => {
                self.anchors.announce(self.wave.instructions.len());
                self.clear(SUSPENDED);
                return self.stretch_trap(at.time);
            }
            Action::Trap => return self.trap(at),
            _ if !active => return,
            Action::Nothing => {}
            Action::Unlisted => {
                self.issue(Category::Unfinished, cycles, at);
                self.wave
                    .unknown_code
                    .get_or_insert(UnknownCode { offset: at.offset(), code: number });
            }
            Action::Barrier => {
                self.push_immediate(at);
                self.conditions |= if settings.barrier_lasts { IN_BARRIER } else { 0 };
            }
            action => {
                if self.issue(code.category, cycles, at) && self.clear(REPLAYING) {
                    self.replay_end = at.time;
                }
                if action == Action::IndirectJump {
                    self.anchors.announce(self.wave.instructions.len());
                }
            }
        }
        self.wave.end = at.time;
    }

    /// Withdraws the memory instruction that faulted, and the waits after it.
    fn replay(&mut self) {
        let instructions = &mut self.wave.instructions;
        self.final_entries =
            self.final_entries.max(instructions.len().saturating_sub(OPEN_ENTRIES));
        let open = &instructions[self.final_entries..];
        let waits =
            open.iter().rev().take_while(|entry| entry.category == Category::Immediate).count();
        instructions.truncate(instructions.len() - waits);
        if let Some(last) = instructions.last() {
            self.timeline.rewind(last.time - 1);
            if matches!(last.category, Category::Vmem | Category::Lds | Category::Smem)
                && instructions.len() > self.final_entries
            {
                instructions.pop();
            }
        }
        self.finish = instructions.last().map_or(Cycle::MAX, Instruction::end);
        self.timeline.force(State::Stall);
        self.conditions |= REPLAYING;
    }

    fn trap(&mut self, TracePoint { time, nibble }: TracePoint) {
        self.push(time, Category::Context, 0, time + 1, nibble);
        self.suspend();
    }

    fn stretch_trap(&mut self, time: Cycle) {
        if let Some(last) = self.wave.instructions.last_mut()
            && last.category == Category::Context
        {
            self.finish = self.finish.max(time + 1);
            last.duration = narrow::<true>(self.finish - last.time);
        }
    }

    pub fn suspend(&mut self) {
        self.conditions |= SUSPENDED;
        self.wave.trapped |= !self.wave.ended;
    }

    pub fn save(&mut self, at: TracePoint) {
        self.wave.contexts = self.wave.contexts.wrapping_add(1);
        self.trap(at);
    }

    pub fn restore(&mut self, time: Cycle) {
        self.wave.contexts = self.wave.contexts.wrapping_add(1);
        self.stretch_trap(time);
        self.suspend();
    }

    pub fn end(&mut self, TracePoint { time, nibble }: TracePoint) {
        self.timeline.enter(State::Empty, time);
        (self.wave.ended, self.wave.end, self.ended_at) = (true, time, Some(time));
        // Hardware does not trace the program's last instruction.
        if self.is_active() && self.finish < time {
            self.push(self.finish, Category::Message, 0, time, nibble);
        }
    }

    /// Gives up the entries that are final, if there are any, but for the last of them.
    pub fn take_piece(
        &mut self,
        patience: usize,
        blank: impl FnOnce() -> Wave,
    ) -> Option<TracedWave> {
        let count = self.wave.instructions.len().saturating_sub(OPEN_ENTRIES + 1);
        let count = self.anchors.known_entries(count, patience);
        if count == 0 {
            return None;
        }
        self.final_entries = self.final_entries.saturating_sub(count);
        let mut wave = self.wave.split_piece(count, &mut self.anchors, blank());
        self.timeline.give(&mut wave.timeline);
        let losses = std::mem::take(&mut self.losses);
        Some(TracedWave { wave, quirks: self.quirks, losses, is_running: true })
    }

    pub fn into_finished(mut self) -> TracedWave {
        self.wave.timeline = self.timeline.finish();
        self.wave.anchors = self.anchors.finish();
        TracedWave { wave: self.wave, quirks: self.quirks, losses: self.losses, is_running: false }
    }
}
