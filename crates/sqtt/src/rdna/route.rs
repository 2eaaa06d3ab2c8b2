//! Takes instruction tokens to their waves.

use super::codes::Action;
use super::format::{Format, Kind};
use super::slot::At;
use super::{Machine, SLOTS};
use crate::OtherSimd;
use crate::bits::ones;
use crate::output::Output;

impl Machine {
    /// Applies the token that starts with `head`, or returns false if it is no instruction token.
    /// Without `WAVES` it does only what outlasts the wave.
    #[inline(always)]
    pub(super) fn route<const WAVES: bool>(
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
            return true;
        }
        if kind == Kind::Inst {
            let (slot, number) = (fields.inst.slot.of_head(head), fields.inst.code.of_head(head));
            if quirks.recent_slots {
                self.recent.observe(slot as u8, number as u16);
            }
            let code = &codes[number % codes.len()];
            if code.action == Action::OtherSimd {
                let (cycles, category, cu) = (code.cycles, code.category, self.settings.cu);
                out.push_other_simd(OtherSimd { time: at.time, cycles, cu, category });
            } else if WAVES {
                self.slots[slot % SLOTS].inst(code, at, &self.settings);
            }
        } else if !matches!(kind, Kind::Ready | Kind::Immediate | Kind::ImmediateMask) {
            return false;
        } else if WAVES {
            match kind {
                Kind::Immediate => {
                    self.slots[fields.immediate.slot.of_head(head) % SLOTS].immediate(at)
                }
                _ => self.route_mask(kind, fields.mask.slots.of_head(head) as u16, at),
            }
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
