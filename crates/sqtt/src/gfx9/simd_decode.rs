//! The vector path of gfx9. It applies the instruction tokens that [`batch`](super::batch) sorts,
//! and leaves any other token to the plain path.
//!
//! A status concerns only its own wave, so it waits in its queue until that wave's next `INST`
//! token. Those are applied in order, since they share the [phase](super::phase).

use super::batch::Batch;
use super::block::{self, UNITS, WINDOW};
use super::list::Mark;
use super::phase::InstTimings;
use super::queues::Head;
use super::slot::Mode;
use super::token::{self, CYCLES_PER_TICK, Status, Token};
use super::{Machine, Slots, inst};
use crate::Cycle;
use crate::bits::ones;
use crate::output::Output;
use crate::prefetch::prefetch;

impl Machine {
    /// The bytes from the next token on, if the vector path can take that token.
    fn block_ahead<'t>(&self, trace: &'t [u8]) -> Option<&'t [u8; WINDOW]> {
        let window = trace[self.reader.offset..].first_chunk::<WINDOW>()?;
        // Among register writes, a time token comes singly.
        let is_taken = |byte: u8| matches!(byte & 15, token::MISC | token::INST | token::ISSUE);
        (is_taken(window[0]) && (window[0] & 15 != token::MISC || is_taken(window[2])))
            .then_some(window)
    }

    fn advance(&mut self, (units, ticks): (usize, u16)) {
        self.reader.offset += 2 * units;
        self.reader.clock += CYCLES_PER_TICK * Cycle::from(ticks);
    }

    /// Passes over instruction and time tokens, up to the next that a survey must look at.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub(super) fn simd_survey(&mut self, trace: &[u8]) {
        let mut running = None;
        while let Some(window) = self.block_ahead(trace) {
            prefetch(window, 1024);
            prefetch(window, 1024 + 64);
            let block = block::frame(window, 0);
            let running = *running.get_or_insert_with(|| running_waves(&self.slots));
            if let Some(unit) = ones(block.insts & block::traps_and_strays(window, running)).next()
            {
                let own_ticks = Token(window[2 * unit].into()).ticks();
                return self.advance((unit, block.ticks[unit] - u16::from(own_ticks)));
            }
            self.advance((block.units, block.total_ticks()));
            if block.units < UNITS {
                return;
            }
        }
    }

    /// Processes instruction and time tokens, up to the next that needs the plain path.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub(super) fn simd_decode(&mut self, trace: &[u8], out: &mut Output<'_>) {
        let mut goes_on = true;
        while goes_on && self.block_ahead(trace).is_some() {
            let mut batch = out.scratch.batch.take().unwrap_or_else(Batch::new);
            goes_on = batch.fill(trace, self.reader.offset, self.reader.clock);
            self.apply(&mut batch, out);
            self.advance(batch.length);
            out.scratch.batch = Some(batch);
        }
    }

    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn apply(&mut self, batch: &mut Batch, out: &mut Output<'_>) {
        let mut index = 0;

        loop {
            index = apply_fast(&mut self.slots, self.phase.timings(), batch, index);
            let Some((token, mark)) = batch.insts.get(index) else { break };
            let (wave, time) = (token.get(token::INST_WAVE) as usize, batch.time(mark));
            apply_statuses(&mut self.slots, batch, wave, mark);
            if !inst(&mut self.slots, &mut self.phase, token, time) {
                self.inst_of_stopped_wave(token, time, batch.nibble(mark) / 2, out);
            }
            index += 1;
        }
        for wave in ones(batch.queues.waves) {
            apply_statuses(&mut self.slots, batch, wave, Mark::END);
        }
    }
}

fn running_waves(slots: &Slots) -> u64 {
    slots.iter().rfold(0, |mask, slot| mask << 1 | u64::from(slot.mode() == Mode::Running))
}

/// Applies the statuses of `wave` that come before `until`.
#[inline(always)]
fn apply_statuses(slots: &mut Slots, batch: &mut Batch, wave: usize, until: Mark) {
    while let Head { first, .. } = batch.queues.peek(wave)
        && first < until
    {
        slots[wave].status(first.status(), batch.time(first), batch.nibble(first));
        batch.queues.pop(wave, 1);
    }
}

/// Applies the `INST` tokens from `index` on, and returns the index of the first that needs a closer
/// look. The loop makes no call, so it keeps its state in registers.
#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn apply_fast(
    slots: &mut Slots,
    timings: &InstTimings,
    batch: &mut Batch,
    mut index: usize,
) -> usize {
    while let Some((token, mark)) = batch.insts.get(index) {
        let wave = token.get(token::INST_WAVE) as usize;
        let (slot, Head { first, issue, deadline }) = (&mut slots[wave], batch.queues.peek(wave));
        if mark >= deadline {
            let is_wait = first.is(Status::Immediate) && first < mark;
            if !is_wait || !slot.try_immediate(batch.time(first), batch.nibble(first)) {
                break;
            }
            batch.queues.pop(wave, 1);
            continue;
        }

        let times = [batch.time(first), batch.time(issue), batch.time(mark)];
        if mark < issue || !slot.try_instruction(timings.of(token), times, batch.nibble(issue)) {
            break;
        }
        batch.queues.pop(wave, 1 + u32::from(first != issue));
        index += 1;
    }
    index
}
