//! The vector path of gfx9. It applies the instruction tokens that [`block`] finds, and leaves any
//! other token to the plain path.

use super::block::{self, Block, UNITS, WINDOW};
use super::phase::{InstTimings, Phase};
use super::slot::Mode;
use super::token::{self, CYCLES_PER_TICK, Statuses, Token};
use super::{Machine, Slots, inst, issue, issue_fast};
use crate::Cycle;
use crate::bits::ones;
use crate::prefetch::prefetch;

/// A framed block, with its bytes, and the position and clock at its start.
#[derive(Clone, Copy)]
struct BlockTokens<'a> {
    window: &'a [u8; WINDOW],
    block: &'a Block,
    nibble: u64,
    clock: Cycle,
}

impl BlockTokens<'_> {
    /// The token at a unit, its time, and its place in nibbles.
    #[inline(always)]
    fn at(&self, unit: usize) -> (Token, Cycle, u64) {
        let bytes = self.window[2 * unit..].first_chunk().copied().unwrap_or_default();
        let time = self.clock + CYCLES_PER_TICK * Cycle::from(self.block.ticks[unit]);
        (Token(u32::from_le_bytes(bytes).into()), time, self.nibble + 4 * unit as u64)
    }
}

impl Machine {
    /// Processes instruction and time tokens up to the next that needs the plain path.
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    pub(super) fn simd_decode(&mut self, trace: &[u8], is_survey: bool) {
        let mut running = None;
        while let Some(window) = trace[self.reader.offset..].first_chunk::<WINDOW>()
            && matches!(window[0] & 15, token::MISC | token::INST | token::ISSUE)
        {
            prefetch(window, 1024);
            prefetch(window, 1024 + 64);
            let (nibble, clock) = (2 * self.reader.offset as u64, self.reader.clock);
            let block = &block::frame(window);
            let tokens = BlockTokens { window, block, nibble, clock };
            let plain_from = if is_survey {
                let running = *running.get_or_insert_with(|| running_waves(&self.slots));
                ones(block.insts & block::traps_and_strays(window, running)).next()
            } else {
                apply(&mut self.slots, &mut self.phase, &tokens)
            };
            let (units, ticks) = match plain_from {
                Some(unit) => (unit, block.ticks[unit] - u16::from(tokens.at(unit).0.ticks())),
                None => (block.units, block.total_ticks()),
            };
            self.reader.offset += 2 * units;
            self.reader.clock += CYCLES_PER_TICK * Cycle::from(ticks);
            if units < UNITS {
                return;
            }
        }
    }
}

fn running_waves(slots: &Slots) -> u64 {
    slots.iter().rfold(0, |mask, slot| mask << 1 | u64::from(slot.mode() == Mode::Running))
}

/// Applies a block's instruction tokens, and returns the unit of one that finds its wave not running.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn apply(slots: &mut Slots, phase: &mut Phase, tokens: &BlockTokens) -> Option<usize> {
    let mut left = Remaining {
        units: tokens.block.insts | tokens.block.issues,
        statuses: Statuses::default(),
    };
    loop {
        left = apply_fast(slots, phase.timings(), tokens, left.units);
        let unit = ones(left.units).next()?;
        let (token, time, nibble) = tokens.at(unit);
        if token.kind() == token::ISSUE {
            issue(slots, token, left.statuses, time, nibble);
        } else if !inst(slots, phase, token, time) {
            return Some(unit);
        }
        left.units &= left.units - 1;
    }
}

/// The tokens of a block that are yet to be applied. If the first is an `ISSUE`, only some of its
/// statuses may be left.
struct Remaining {
    units: u64,
    statuses: Statuses,
}

/// Applies the tokens at `units` up to the first that needs the general rules. The loop makes no
/// call, so it keeps its state in registers.
#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn apply_fast(
    slots: &mut Slots,
    timings: &InstTimings,
    tokens: &BlockTokens,
    mut units: u64,
) -> Remaining {
    while units != 0 {
        let unit = units.trailing_zeros() as usize;
        let (token, time, nibble) = tokens.at(unit);
        // A branch on the mask, rather than the token, is resolved sooner when it is mispredicted.
        if tokens.block.insts >> unit & 1 == 1 {
            let slot = &mut slots[token.get(token::INST_WAVE) as usize];
            if !slot.try_complete(timings.of(token), time) {
                break;
            }
        } else {
            let statuses = issue_fast(slots, token, token.statuses(), time, nibble);
            if statuses.any() {
                return Remaining { units, statuses };
            }
        }
        units &= units - 1;
    }
    Remaining { units, statuses: Statuses::default() }
}
