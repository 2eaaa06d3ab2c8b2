//! Takes instruction tokens to their waves.

use super::codes::Action;
use super::format::{Format, Kind};
use super::recent::RecentSlots;
use super::slot::{At, Slot};
use super::{SLOTS, Settings};
use crate::OtherSimd;
use crate::bits::ones;
use crate::output::Output;

/// The part of the decoder that instruction tokens touch.
pub(super) struct Waves<'a> {
    pub slots: &'a mut [Slot; SLOTS],
    pub recent: &'a mut RecentSlots,
    pub settings: &'a Settings,
}

impl Waves<'_> {
    /// Applies the token that starts with `head`, or returns false if it is no instruction token.
    /// Without `WAVES` it does only what outlasts the wave.
    #[inline(always)]
    pub fn route<const WAVES: bool>(
        &mut self,
        Format { fields, codes, quirks, .. }: &Format,
        kind: Kind,
        head: u32,
        at: At,
        out: &mut Output<'_>,
    ) -> bool {
        if kind == Kind::Valu {
            let slot = match quirks.recent_slots {
                false => fields.valu.slot.of_head(head),
                true => self.recent.select(fields.valu.selector.of_head(head) as u8).into(),
            };
            if WAVES {
                self.slots[slot % SLOTS].valu(at);
            }
        } else if kind == Kind::Inst {
            let (slot, number) = (fields.inst.slot.of_head(head), fields.inst.code.of_head(head));
            if quirks.recent_slots {
                self.recent.observe(slot as u8, number as u16);
            }
            let code = &codes[number % codes.len()];
            if code.action == Action::OtherSimd {
                let (cycles, category, cu) = (code.cycles, code.category, self.settings.cu);
                out.push_other_simd(OtherSimd { time: at.time, cycles, cu, category });
            } else if WAVES {
                let cycles = self.settings.cycles(code);
                self.slots[slot % SLOTS].inst(code, cycles, at, quirks.barrier_lasts);
            }
        } else if !matches!(kind, Kind::Ready | Kind::Immediate | Kind::ImmediateMask) {
            return false;
        } else if WAVES {
            let masked = ones(fields.mask.slots.of_head(head) as u64);
            match kind {
                Kind::Ready => masked.for_each(|slot| self.slots[slot % SLOTS].ready(at.time)),
                Kind::ImmediateMask => {
                    masked.for_each(|slot| self.slots[slot % SLOTS].immediate(at))
                }
                _ => self.slots[fields.immediate.slot.of_head(head) % SLOTS].immediate(at),
            }
        }
        true
    }
}
