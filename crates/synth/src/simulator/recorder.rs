//! Writes a traced wave's tokens, and keeps the entries that a decoder should make of them.

use wavesight_sqtt::{Category, Cycle, Generation, Instruction, Pc, Place};

use crate::Trace;

/// A traced wave as it really ran.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TrueWave {
    /// Where it ran.
    pub place: Place,
    /// The index of its kernel in [`Simulation::kernels`](super::Simulation::kernels).
    pub dispatch: u32,
    /// The number of its workgroup in the dispatch.
    pub workgroup: u32,
    /// When it began.
    pub begin: Cycle,
    /// When it ended.
    pub end: Cycle,
    /// What a decoder should report, but that the times of `v_mfma_scale_*` and `v_mov_b64` lack
    /// the corrections that a decoder makes for these two.
    pub instructions: Vec<Instruction>,
}

#[derive(Debug, Default)]
pub(super) struct Recorder {
    pub wave: TrueWave,
    pub entries: u64,
    /// Whether to keep every entry, or only the latest.
    keep: bool,
    stalled_since: Option<Cycle>,
    /// gfx10 and gfx11 show the end of a barrier only by the wave's next token.
    in_barrier: bool,
    /// An `s_barrier_wait` that left no token, and gets the gap before the next entry.
    mute_wait: Option<Pc>,
}

impl Recorder {
    pub fn new(wave: TrueWave, keep: bool) -> Self {
        Self { wave, keep, ..Self::default() }
    }

    pub fn stall(&mut self, trace: &mut Trace) {
        if self.stalled_since.is_none() {
            self.leave_barrier(trace.now() - 1);
            self.stalled_since = Some(trace.stall(self.wave.place).now());
        }
    }

    /// Notes an instruction whose token has been written.
    pub fn issued(&mut self, now: Cycle, pc: Pc, category: Category, cycles: Cycle) {
        self.leave_barrier(now);
        let attempt = self.stalled_since.take().unwrap_or(now);
        self.push(attempt, category, now - attempt, now + cycles - attempt, pc);
    }

    /// Notes a wait whose token has been written. It owns the time since the entry before.
    pub fn waited(&mut self, trace: &Trace, pc: Pc) {
        let now = trace.now();
        self.leave_barrier(now);
        let since = self.wave.instructions.last().map_or(now, Instruction::end);
        let duration = now + trace.cycles(Category::Immediate) - since;
        let stall = if trace.generation() == Generation::Gfx9 { duration } else { now - since };
        self.push(since, Category::Immediate, stall, duration, pc);
    }

    pub fn reach_barrier(&mut self, trace: &mut Trace, pc: Pc) {
        trace.barrier(self.wave.place);
        if trace.generation() == Generation::Gfx9 {
            self.issued(trace.now(), pc, Category::Message, trace.cycles(Category::Message));
        } else {
            self.waited(trace, pc);
            self.in_barrier = trace.generation() < Generation::Gfx12;
        }
    }

    pub fn mute_wait(&mut self, pc: Pc) {
        self.mute_wait = Some(pc);
    }

    pub fn end(&mut self, trace: &mut Trace, pc: Pc) {
        let now = trace.end_program(self.wave.place).now();
        self.wave.end = now;
        if trace.generation() == Generation::Gfx9 {
            self.wave.end += trace.cycles(Category::Message);
            self.issued(now, pc, Category::Message, self.wave.end - now);
        } else if let Some(since) = self.wave.instructions.last().map(Instruction::end) {
            self.push(since, Category::Message, 0, now - since, pc);
        }
    }

    fn leave_barrier(&mut self, time: Cycle) {
        if std::mem::take(&mut self.in_barrier)
            && let Some(barrier) = self.wave.instructions.last_mut()
        {
            barrier.category = Category::Message;
            barrier.duration = (time - barrier.time) as i32;
        }
    }

    fn push(&mut self, mut time: Cycle, kind: Category, stall: Cycle, mut duration: Cycle, pc: Pc) {
        if let Some(wait) = self.mute_wait.take()
            && let Some(since) = self.wave.instructions.last().map(Instruction::end)
        {
            if time == since && duration > 1 {
                (time, duration) = (time + 1, duration - 1);
            }
            self.push(since, Category::Immediate, 0, time - since, wait);
        }
        if !self.keep {
            self.wave.instructions.clear();
        }
        self.entries += 1;
        let stall = stall.min(duration) as u32;
        self.wave.instructions.push(Instruction::new(time, kind, stall, duration as i32, pc));
    }
}
