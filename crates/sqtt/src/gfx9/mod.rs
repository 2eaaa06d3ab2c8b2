//! The gfx9 decoder: Vega, MI200, MI300 and MI350.
//!
//! [`token`] and [`types`] are the tables. [`reader`] frames one token at a time and [`block`]
//! many at once. This module routes tokens to the waves in [`slot`] and to [`engine`], which handles
//! everything that is not an instruction.

#[cfg(target_arch = "x86_64")]
pub(crate) mod block;
mod counters;
pub(crate) mod engine;
mod phase;
pub(crate) mod reader;
mod slot;
pub(crate) mod token;
mod types;

pub(crate) use counters::Counters;
use phase::Phase;
pub(crate) use phase::PhaseLog;
use reader::Reader;
use slot::{Mode, Slot};
use token::Token;

use crate::batches::Residents;
use crate::bits::{bits, ones};
use crate::machine::Resident;
use crate::output::Output;
use crate::registers::{Registers, ResourceUnits};
use crate::{Cycle, Error, Header};

/// Slots are indexed by 16 × SIMD + slot, which is how an `INST` token lays them out.
type Slots = [Slot; 64];

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    header: Header,
    units: ResourceUnits,
    pub reader: Reader,
    registers: Registers,
    slots: Box<Slots>,
    residents: Residents,
    pub phase: Phase,
    data_lost: bool,
}

/// The resource units of the chip that the header word names.
pub(crate) fn resource_units(header: u64) -> ResourceUnits {
    const MI350: u64 = 6;
    let lds_bytes = if bits(header, 15, 13) == MI350 { 1280 } else { 512 };
    ResourceUnits { vgprs: 8, sgprs: Some(16), lds_bytes }
}

impl Machine {
    pub fn new(header: Header, header_word: u64) -> Self {
        Self {
            header,
            units: resource_units(header_word),
            reader: Reader::new(),
            registers: Registers::default(),
            slots: Box::new(std::array::from_fn(|_| Slot::empty())),
            residents: Residents::default(),
            phase: Phase::INITIAL,
            data_lost: false,
        }
    }

    /// Processes the tokens that start before byte `limit`. Returns whether any are left.
    pub fn run(
        &mut self,
        trace: &[u8],
        limit: usize,
        vectors: bool,
        out: &mut Output<'_>,
    ) -> Result<bool, Error> {
        while self.reader.offset < limit {
            #[cfg(target_arch = "x86_64")]
            if vectors {
                // SAFETY: `vectors` is set only if the processor has these features.
                unsafe { self.run_blocks(&trace[..limit.min(trace.len())], out) };
                if self.reader.offset >= limit {
                    break;
                }
            }
            let offset = self.reader.offset as u64;
            let Some(token) = self.reader.next(trace)? else { return Ok(false) };
            match token.kind() {
                token::ISSUE if out.is_survey() => {}
                // Whether a trap stops its wave depends on the `ISSUE` tokens, which a survey skips.
                token::INST if out.is_survey() && is_trap(token) => return Err(Error::Indivisible),
                token::ISSUE => issue(&mut self.slots, token, self.reader.clock, offset),
                token::INST => {
                    if !inst(&mut self.slots, &mut self.phase, token, self.reader.clock) {
                        self.inst_of_stopped_wave(token, self.reader.clock, offset, out);
                    }
                }
                _ => self.engine_token(token, self.reader.clock, offset, out),
            }
        }
        Ok(true)
    }

    /// Processes instruction and time tokens up to the next that needs the plain path.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn run_blocks(&mut self, trace: &[u8], out: &mut Output<'_>) {
        while let Some(window) = trace[self.reader.offset..].first_chunk::<{ block::WINDOW }>() {
            if !matches!(window[0] & 15, token::MISC | token::INST | token::ISSUE) {
                return;
            }
            let Reader { offset, clock, .. } = self.reader;
            crate::prefetch::prefetch(window, 1024);
            let block = block::frame(window);
            let token_at = |unit: usize| {
                let bytes = window[2 * unit..].first_chunk().copied().unwrap_or_default();
                let time = clock + token::CYCLES_PER_TICK * Cycle::from(block.ticks[unit]);
                (Token(u32::from_le_bytes(bytes).into()), time, (offset + 2 * unit) as u64)
            };
            let unusual = if out.is_survey() {
                ones(block.insts).find(|&unit| {
                    let token = token_at(unit).0;
                    is_trap(token) | (slot_of(&mut self.slots, token).mode != Mode::Running)
                })
            } else {
                apply(&mut self.slots, &mut self.phase, block.insts | block.issues, token_at)
            };
            if let Some(unit) = unusual {
                let (token, time, offset) = token_at(unit);
                self.reader.offset = offset as usize;
                self.reader.clock = time - token::CYCLES_PER_TICK * Cycle::from(token.ticks());
                return;
            }
            self.reader.offset += 2 * block.units;
            self.reader.clock += token::CYCLES_PER_TICK * Cycle::from(block.total_ticks());
            if block.units < block::UNITS {
                return;
            }
        }
    }

    pub fn residents(&self) -> impl Iterator<Item = Resident> {
        self.slots.iter().filter(|slot| slot.mode != Mode::Empty).map(|slot| (&slot.wave).into())
    }

    pub fn finish(&mut self, out: &mut Output<'_>) {
        out.flush_batches(&self.registers.objects);
        for slot in self.slots.iter_mut().filter(|slot| slot.mode != Mode::Empty) {
            out.deliver(slot.take(), &self.registers.objects);
        }
        out.close(self.data_lost, self.registers.realtime_frequency());
    }
}

/// Applies the instruction tokens at the given units, until one finds its wave not running.
#[inline(always)]
fn apply(
    slots: &mut Slots,
    phase: &mut Phase,
    units: u64,
    token_at: impl Fn(usize) -> (Token, Cycle, u64),
) -> Option<usize> {
    for unit in ones(units) {
        let (token, time, offset) = token_at(unit);
        if token.kind() % 2 == token::ISSUE % 2 {
            issue(slots, token, time, offset);
        } else if !inst(slots, phase, token, time) {
            return Some(unit);
        }
    }
    None
}

#[inline(always)]
fn issue(slots: &mut Slots, token: Token, time: Cycle, offset: u64) {
    const STALLED: u32 = 1;
    const ISSUED: u32 = 2;
    let simd = token.get(token::ISSUE_SIMD) as usize;
    let mut statuses = token.get(token::ISSUE_STATUSES) as u32;
    while statuses != 0 {
        let shift = statuses.trailing_zeros() & !1;
        let status = statuses >> shift & 3;
        statuses ^= status << shift;
        let slot = &mut slots[16 * simd + shift as usize / 2];
        match status {
            _ if slot.mode != Mode::Running => {}
            ISSUED => slot.issue(time, 2 * offset),
            STALLED => slot.stall(time),
            _ => slot.immediate(time, 2 * offset),
        }
    }
}

/// Returns whether the token's wave is running.
#[inline(always)]
fn inst(slots: &mut Slots, phase: &mut Phase, token: Token, time: Cycle) -> bool {
    let slot = slot_of(slots, token);
    let is_running = slot.mode == Mode::Running;
    if is_running {
        let inst = &types::INST_TYPES[token.get(token::INST_TYPE) as usize];
        slot.complete(inst, time, token.get(token::INST_SIMD) as u32, phase);
    }
    is_running
}

#[inline(always)]
fn slot_of(slots: &mut Slots, inst: Token) -> &mut Slot {
    &mut slots[inst.get(token::INST_WAVE) as usize]
}

#[inline(always)]
fn is_trap(inst: Token) -> bool {
    inst.byte(token::INST_TYPE) == types::TRAP
}
