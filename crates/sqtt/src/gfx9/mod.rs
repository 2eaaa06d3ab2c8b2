//! The gfx9 decoder: Vega, MI200, MI300 and MI350.
//!
//! [`token`] and [`types`] are the tables. [`reader`] frames one token at a time and [`block`]
//! many at once. This module routes tokens to the waves in [`slot`] and to [`engine`], which handles
//! everything that is not an instruction.

#[cfg(target_arch = "x86_64")]
pub(crate) mod block;
mod counters;
mod engine;
pub(crate) mod reader;
mod slot;
pub(crate) mod token;
mod types;

pub(crate) use counters::Counters;
use reader::Reader;
use slot::{Mode, Slot};
use token::Token;

use crate::batches::Residents;
use crate::bits::bits;
use crate::machine::Resident;
use crate::output::Output;
use crate::registers::{Registers, ResourceUnits};
use crate::{Cycle, Error, Header};

/// Slots are indexed by 16 × SIMD + slot, which is how an `INST` token lays them out.
const SLOT_INDICES: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    header: Header,
    units: ResourceUnits,
    pub reader: Reader,
    registers: Registers,
    slots: Box<[Slot; SLOT_INDICES]>,
    residents: Residents,
    /// See [`Slot::complete`]. It is all that one wave's timing takes from the others.
    phase: u8,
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
            phase: 3,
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
                token::ISSUE => self.issue(token, self.reader.clock, offset),
                token::INST => self.inst(token, self.reader.clock, offset, out),
                _ => self.engine_token(token, self.reader.clock, offset, out),
            }
        }
        Ok(true)
    }

    /// Processes instruction and time tokens up to the next token of another kind.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn run_blocks(&mut self, trace: &[u8], out: &mut Output<'_>) {
        let issues_wanted = if out.is_survey() { 0 } else { u64::MAX };
        while let Some(window) = trace[self.reader.offset..].first_chunk::<{ block::WINDOW }>() {
            if !matches!(window[0] & 15, token::MISC | token::INST | token::ISSUE) {
                return;
            }
            let Reader { offset, clock, .. } = self.reader;
            let block = block::frame(window);
            for unit in crate::bits::ones(block.insts | block.issues & issues_wanted) {
                let bytes = window[2 * unit..].first_chunk().copied().unwrap_or_default();
                let token = Token(u32::from_le_bytes(bytes).into());
                let time = clock + token::CYCLES_PER_TICK * Cycle::from(block.ticks[unit]);
                let offset = (offset + 2 * unit) as u64;
                if block.issues >> unit & 1 == 1 {
                    self.issue(token, time, offset);
                } else {
                    self.inst(token, time, offset, out);
                }
            }
            self.reader.offset += 2 * block.units;
            self.reader.clock += token::CYCLES_PER_TICK * Cycle::from(block.total_ticks());
            if block.units < block::UNITS {
                return;
            }
        }
    }

    #[inline(always)]
    fn issue(&mut self, token: Token, time: Cycle, offset: u64) {
        let simd = token.get(token::ISSUE_SIMD) as usize;
        let mut statuses = token.get(token::ISSUE_STATUSES) as u32;
        while statuses != 0 {
            let shift = statuses.trailing_zeros() & !1;
            let status = statuses >> shift & 3;
            statuses &= !(3 << shift);
            let slot = &mut self.slots[16 * simd + shift as usize / 2];
            match status {
                _ if slot.mode != Mode::Running => {}
                2 => slot.issue(time, offset),
                1 => slot.stall(time),
                _ => slot.immediate(time, offset),
            }
        }
    }

    #[inline(always)]
    fn inst(&mut self, token: Token, time: Cycle, offset: u64, out: &mut Output<'_>) {
        let simd = token.byte(token::INST_SIMD);
        let slot = &mut self.slots[usize::from(16 * simd + token.byte(token::INST_SLOT))];
        if slot.mode != Mode::Running {
            return self.inst_of_stopped_wave(token, time, offset, out);
        }
        let moved = slot.complete(token.byte(token::INST_TYPE), time, self.phase + simd);
        self.phase = (self.phase + u8::from(moved)) % 4;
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
