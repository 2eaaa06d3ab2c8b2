//! Takes instruction tokens to their waves.

use super::codes::Action;
use super::format::{Format, Kind};
use super::slot::At;
use super::{Machine, SLOTS};
use crate::OtherSimd;
use crate::bits::ones;
use crate::output::Output;

/// Without `WAVES`, as in a survey, a token does only what outlasts its wave.
impl Machine {
    /// Applies a token of any kind but those that only concern the clock.
    #[inline(never)]
    pub(super) fn route(&mut self, kind: Kind, word: u128, at: At, out: &mut Output<'_>) {
        let (format, head) = (self.format, word as u32);
        match (kind, out.is_survey()) {
            (Kind::Valu, true) => self.valu::<false>(format, head, at),
            (Kind::Valu, false) => self.valu::<true>(format, head, at),
            (Kind::Inst, true) => self.inst::<false>(format, head, at, out),
            (Kind::Inst, false) => self.inst::<true>(format, head, at, out),
            (_, true) if self.other_instruction::<false>(format, kind, head, at) => {}
            (_, false) if self.other_instruction::<true>(format, kind, head, at) => {}
            _ => self.engine_token(kind, word, at, out),
        }
    }

    #[inline(always)]
    pub(super) fn valu<const WAVES: bool>(&mut self, format: &Format, head: u32, at: At) {
        let fields = &format.fields.valu;
        let slot = match format.quirks.recent_slots {
            false => fields.slot.of_head(head),
            true => self.recent.select(fields.selector.of_head(head) as u8).into(),
        };
        if WAVES {
            self.slots[slot % SLOTS].valu(at);
        }
    }

    #[inline(always)]
    pub(super) fn inst<const WAVES: bool>(
        &mut self,
        Format { fields, codes, quirks, .. }: &Format,
        head: u32,
        at: At,
        out: &mut Output<'_>,
    ) {
        let (slot, number) = (fields.inst.slot.of_head(head), fields.inst.code.of_head(head));
        if quirks.recent_slots {
            self.recent.observe(slot as u8, number as u16);
        }
        let code = &codes[number % codes.len()];
        if code.action == Action::OtherSimd {
            let (cycles, category, cu) = (code.cycles, code.category, self.settings.cu);
            out.push_other_simd(OtherSimd::new(at.time, cycles, cu, category));
        } else if WAVES {
            self.slots[slot % SLOTS].inst(code, at, &self.settings);
        }
    }

    /// Applies a token that reports a wait or a stall, or returns false if it is none.
    #[inline(always)]
    pub(super) fn other_instruction<const WAVES: bool>(
        &mut self,
        Format { fields, .. }: &Format,
        kind: Kind,
        head: u32,
        at: At,
    ) -> bool {
        let slots = fields.mask.slots.of_head(head) as u16;
        match kind {
            Kind::Ready | Kind::Immediate | Kind::ImmediateMask if !WAVES => {}
            Kind::Ready if slots.is_power_of_two() => {
                self.slots[slots.trailing_zeros() as usize].ready(at.time)
            }
            Kind::Immediate => {
                self.slots[fields.immediate.slot.of_head(head) % SLOTS].immediate(at)
            }
            Kind::Ready | Kind::ImmediateMask => self.route_mask(kind, slots, at),
            _ => return false,
        }
        true
    }

    #[inline(never)]
    fn route_mask(&mut self, kind: Kind, slots: u16, at: At) {
        for slot in ones(slots.into()) {
            match kind {
                Kind::Ready => self.slots[slot % SLOTS].ready(at.time),
                _ => self.slots[slot % SLOTS].immediate(at),
            }
        }
    }
}
