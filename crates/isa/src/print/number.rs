//! Fields that hold a number, in each of its styles.

use super::{Digits, Printer, constant, control, lanes};
use crate::template::{Number, Style, Type};

impl Printer<'_> {
    pub(super) fn number(&mut self, number: &Number) {
        let (out, value) = (&mut *self.out, self.word.get(number.field));
        if value == 0 && number.hide_zero {
            return;
        }
        let unused_bits = 64 - number.field.width;
        let signed = (value << unused_bits) as i64 >> unused_bits;
        out.push_str(&number.lead);
        match number.style {
            Style::Decimal => out.push_decimal(value),
            Style::Signed => out.push_signed(signed),
            Style::Small if value <= 64 => out.push_decimal(value),
            Style::SignedHex if signed < 0 => {
                out.push('-');
                out.push_hex(signed.unsigned_abs());
            }
            Style::Hex | Style::Small | Style::SignedHex => out.push_hex(value),
            Style::Constant(ty) => constant::value(out, value, ty),
            Style::WideConstant if value as u32 != 0 && value >> 32 != 0 => out.push_hex(value),
            Style::WideConstant => constant::Literal::Wide(value).write(out, Type::F64),
            Style::Lanes => lanes::dpp8(out, value),
            Style::Swizzle => lanes::swizzle(out, value),
            Style::WaitCounts => control::wait_counts(out, value, self.encoding.generation),
            Style::Dependencies { has_hold_count } => {
                control::dependencies(out, value, has_hold_count)
            }
            Style::Delay => control::delay(out, value),
            Style::BitRange => control::bit_range(out, value),
            Style::RawMessage => control::raw_message(out, value, self.encoding.generation),
            Style::IndexMode => control::index_mode(out, value),
            Style::Version => control::version(out, value),
        }
    }
}

/// `width` bits of `value`, from bit `low` up.
pub(super) fn bits(value: u64, low: u32, width: u32) -> u64 {
    value >> low & ((1 << width) - 1)
}
