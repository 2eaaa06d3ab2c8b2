//! The gfx9 decoder: Vega, MI200, MI300 and MI350.
//!
//! [`token`] and [`types`] are the tables. [`reader`] frames one token at a time, and
//! [`simd_decode`] takes many at once, sorted by [`batch`]. This module routes tokens to the waves in [`slot`] and to
//! [`engine`], which handles everything that is not an instruction.

#[cfg(target_arch = "x86_64")]
pub(crate) mod batch;
#[cfg(target_arch = "x86_64")]
pub(crate) mod block;
mod counters;
pub(crate) mod engine;
#[cfg(target_arch = "x86_64")]
mod list;
mod phase;
#[cfg(target_arch = "x86_64")]
mod queues;
pub(crate) mod reader;
#[cfg(target_arch = "x86_64")]
mod simd_decode;
mod slot;
pub(crate) mod token;
mod types;

pub(crate) use counters::Counters;
use phase::Phase;
pub(crate) use phase::PhaseLog;
use reader::Reader;
use slot::{Mode, Slot};
use token::Token;

use crate::batches::EntryByPlace;
use crate::bits::bits;
use crate::machine::ResidentWave;
use crate::output::Output;
use crate::registers::{Registers, ResourceUnits};
use crate::{Cycle, Error, Header, PieceRules};

/// Slots are indexed by 16 × SIMD + slot, which is how an `INST` token lays them out.
type Slots = [Slot; 64];

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    header: Header,
    units: ResourceUnits,
    pub reader: Reader,
    registers: Registers,
    slots: Box<Slots>,
    residents: EntryByPlace,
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
            residents: EntryByPlace::default(),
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
                let bytes = &trace[..limit.min(trace.len())];
                // SAFETY: `vectors` is set only if the processor has these features.
                unsafe {
                    if out.is_survey() {
                        self.simd_survey(bytes)
                    } else {
                        self.simd_decode(bytes, out)
                    }
                };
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
                token::ISSUE => issue(&mut self.slots, token, self.reader.clock, 2 * offset),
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

    pub fn residents(&self) -> impl Iterator<Item = ResidentWave> {
        self.slots.iter().filter(|slot| slot.mode() != Mode::Empty).map(|slot| (&slot.wave).into())
    }

    pub fn give_pieces(
        &mut self,
        is_long: impl Fn(ResidentWave) -> bool,
        rules: &PieceRules,
        out: &mut Output<'_>,
    ) {
        for slot in self.slots.iter_mut().filter(|slot| is_long((&slot.wave).into())) {
            if let Some(piece) = slot.take_piece(rules.evidence_entries, || out.blank_wave()) {
                out.deliver(piece, &self.registers.objects);
            }
        }
    }

    pub fn finish(&mut self, out: &mut Output<'_>) {
        out.flush_batches(&self.registers.objects);
        for slot in self.slots.iter_mut().filter(|slot| slot.mode() != Mode::Empty) {
            out.deliver(slot.take(), &self.registers.objects);
        }
        out.close(self.data_lost, self.registers.realtime_frequency());
    }
}

#[inline]
fn issue(slots: &mut Slots, token: Token, time: Cycle, nibble: u64) {
    let first = 16 * token.get(token::ISSUE_SIMD) as usize;
    for (slot, status) in token.statuses() {
        slots[(first + slot) % slots.len()].status(status, time, nibble);
    }
}

/// Returns whether the token's wave is running.
#[inline]
fn inst(slots: &mut Slots, phase: &mut Phase, token: Token, time: Cycle) -> bool {
    let slot = &mut slots[token.get(token::INST_WAVE) as usize];
    slot.try_complete(phase.timings().of(token), time) || slot.take_inst(token, time, phase)
}

#[inline(always)]
fn is_trap(inst: Token) -> bool {
    inst.byte(token::INST_TYPE) == types::TRAP
}
