//! Takes instruction tokens to their waves.

use super::codes::{Action, Code};
use super::format::{Format, Kind};
#[cfg(target_arch = "x86_64")]
use super::list::Cursor;
use super::recent::RecentSlots;
use super::slot::TracePoint;
use super::{Machine, SLOTS};
use crate::OtherSimd;
use crate::batches::BATCH;
use crate::bits::ones;
use crate::output::Output;

impl Machine {
    /// Applies a token of any kind but those that only concern the clock.
    #[inline(never)]
    pub(super) fn route(&mut self, kind: Kind, word: u128, at: TracePoint, out: &mut Output<'_>) {
        let (format, head, waves) = (self.format, word as u32, !out.is_survey());
        let fields = &format.fields;
        match kind {
            Kind::Valu => {
                let slot = &mut self.slots[valu_slot(format, &mut self.recent, head)];
                if waves && !slot.try_valu(at) {
                    slot.valu(at);
                }
            }
            Kind::Inst => {
                let (slot, code) = inst_slot_and_code(format, &mut self.recent, head);
                if code.action == Action::OtherSimd {
                    out.push_other_simd(self.other_simd(code, at));
                } else if waves && !self.slots[slot].try_inst(code, at) {
                    let number = fields.inst.code.of_head(head) as u16;
                    self.slots[slot].inst(code, number, at, &self.settings);
                }
            }
            Kind::Ready | Kind::Immediate | Kind::ImmediateMask if !waves => {}
            Kind::Immediate => {
                self.slots[fields.immediate.slot.of_head(head) % SLOTS].immediate(at)
            }
            Kind::Ready => masked(format, head).for_each(|slot| self.slots[slot].ready(at.time)),
            Kind::ImmediateMask => {
                masked(format, head).for_each(|slot| self.slots[slot].immediate(at))
            }
            _ => self.engine_token(kind, word, at, out),
        }
    }

    /// Applies the next of `tokens` by the fast path, or several. Returns false if there is none, or
    /// for [`Self::route`] to do it. Without `WAVES`, as in a survey, only the effects that outlast
    /// the token's wave are applied.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn try_route<const WAVES: bool>(
        &mut self,
        format: &Format,
        tokens: &mut Cursor<'_>,
        other_simd: &mut Vec<OtherSimd>,
    ) -> bool {
        let Some((head, at)) = tokens.peek() else { return false };
        if !format.shuffles.is(Kind::Valu, head) {
            if !self.try_route_other::<WAVES>(format, head, at, other_simd) {
                return false;
            }
            tokens.advance();
            return true;
        }
        let mut recent = self.recent;
        let slot = &mut self.slots[valu_slot(format, &mut recent, head)];
        if WAVES && !slot.try_valu(at) {
            return false;
        }
        tokens.advance();
        if format.quirks.recent_slots {
            self.recent = recent;
        } else if WAVES {
            // Two in three follow another of the same wave.
            let field = format.fields.valu.slot;
            let mask = (field.mask as u32) << field.low | format.shuffles.mask_of(Kind::Valu);
            slot.repeat_valu(
                #[inline(always)]
                || {
                    let (next, at) = tokens.peek()?;
                    if (next ^ head) & mask != 0 {
                        return None;
                    }
                    tokens.advance();
                    Some(at)
                },
            );
        }
        true
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn try_route_other<const WAVES: bool>(
        &mut self,
        format: &Format,
        head: u32,
        at: TracePoint,
        other_simd: &mut Vec<OtherSimd>,
    ) -> bool {
        if format.shuffles.is(Kind::Inst, head) {
            let (slot, code) = inst_slot_and_code(format, &mut self.recent, head);
            if code.action != Action::OtherSimd {
                return !WAVES || self.slots[slot].try_inst(code, at);
            }
            let has_room =
                other_simd.len() != other_simd.capacity() && other_simd.len() + 1 < BATCH;
            if has_room {
                other_simd.push(self.other_simd(code, at));
            }
            has_room
        } else if format.shuffles.is(Kind::Ready, head) {
            // Telling a wave again that it is ready does no harm.
            !WAVES || masked(format, head).all(|slot| self.slots[slot].try_ready(at.time))
        } else if format.shuffles.is(Kind::Immediate, head) {
            !WAVES
                || self.slots[format.fields.immediate.slot.of_head(head) % SLOTS].try_immediate(at)
        } else if format.shuffles.is(Kind::ImmediateMask, head) {
            let slots = format.fields.mask.slots.of_head(head) as u16;
            !WAVES
                || slots.is_power_of_two()
                    && self.slots[slots.trailing_zeros() as usize].try_immediate(at)
        } else {
            false
        }
    }

    #[inline(always)]
    fn other_simd(&self, code: &Code, at: TracePoint) -> OtherSimd {
        OtherSimd::new(at.time, code.cycles, self.settings.cu, code.category)
    }
}

#[inline(always)]
fn valu_slot(format: &Format, recent: &mut RecentSlots, head: u32) -> usize {
    let fields = &format.fields.valu;
    let slot = match format.quirks.recent_slots {
        false => fields.slot.of_head(head),
        true => recent.select(fields.selector.of_head(head) as u8).into(),
    };
    slot % SLOTS
}

#[inline(always)]
fn inst_slot_and_code<'f>(
    format: &'f Format,
    recent: &mut RecentSlots,
    head: u32,
) -> (usize, &'f Code) {
    let fields = &format.fields.inst;
    let (slot, number) = (fields.slot.of_head(head), fields.code.of_head(head));
    if format.quirks.recent_slots {
        recent.observe(slot as u8, number as u16);
    }
    (slot % SLOTS, &format.codes[number % format.codes.len()])
}

/// The slots that a `READY` or an `IMMEDIATE_MASK` names.
#[inline(always)]
fn masked(format: &Format, head: u32) -> impl Iterator<Item = usize> + use<> {
    ones((format.fields.mask.slots.of_head(head) as u16).into()).map(|slot| slot % SLOTS)
}
