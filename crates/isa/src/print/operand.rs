//! Registers and other operands, by the code that a 9-bit source field gives them.

use wavesight_sqtt::Generation::{self, Gfx9, Gfx10, Mi400};

use super::{Digits, Printer, constant};
use crate::encoding::{LITERAL, WIDE_LITERAL};
use crate::format::Format;
use crate::template::{Bank, Modifier, Operand};
use crate::word::Field;

const FIRST_TRAP_TEMPORARY: u16 = 108;
const FIRST_VECTOR: u16 = 256;

/// The code of the register that reads as zero. It and `m0` traded places in gfx11.
pub(crate) fn null_register(generation: Generation) -> u16 {
    if matches!(generation, Gfx9 | Gfx10) { 125 } else { 124 }
}

impl Printer<'_> {
    pub(super) fn operand(&mut self, operand: &Operand) {
        let code = self.word.get(operand.field) as u16 * operand.scale + operand.offset;
        match &*operand.lead {
            ", " => self.out.push_str(", "),
            " " => self.out.push(' '),
            lead => self.out.push_str(lead),
        }
        let (open, close) = match operand.modifier {
            Modifier::None => return self.unmodified(code, operand),
            // A bare minus would turn one constant into another.
            Modifier::Neg if self.is_plain_constant(code, operand) => ("neg(", ")"),
            Modifier::Neg => ("-", ""),
            Modifier::Abs => ("|", "|"),
            Modifier::NegAbs => ("-|", "|"),
            Modifier::Sext => ("sext(", ")"),
        };
        self.out.push_str(open);
        self.unmodified(code, operand);
        self.out.push_str(close);
    }

    fn unmodified(&mut self, code: u16, operand: &Operand) {
        let last_scalar = if self.encoding.generation == Gfx9 { 101 } else { 105 };
        match code {
            FIRST_VECTOR.. => self.vector_registers(code - FIRST_VECTOR, operand),
            _ if code <= last_scalar => self.scalar_registers(("s", "SGPR"), code, operand),
            FIRST_TRAP_TEMPORARY..=123 => {
                self.scalar_registers(("ttmp", "TTMP"), code - FIRST_TRAP_TEMPORARY, operand);
            }
            128..=192 => self.out.push_decimal(u64::from(code - 128)),
            193..=208 => self.out.push_signed(192 - i64::from(code)),
            240..=248 => {
                constant::inline_float(self.out, usize::from(code - 240), operand.constants)
            }
            _ => match (self.literal(code), self.special_register(code, operand.dwords)) {
                (Some(literal), _) => literal.write(self.out, operand.constants),
                (None, Some(name)) => self.out.push_str(name),
                (None, None) => self.out.push_fmt(format_args!("invalid({code})")),
            },
        }
    }

    fn is_plain_constant(&self, code: u16, operand: &Operand) -> bool {
        matches!(code, 128..=208 | 240..=248)
            || self.literal(code).is_some_and(|literal| !literal.is_marked(operand.constants))
    }

    fn literal(&self, code: u16) -> Option<constant::Literal> {
        let start = self.encoding.bare_size(self.word);
        let value = |width| self.word.get(Field::new(start as u8 * 8, width));
        match (u64::from(code), self.size.saturating_sub(start)) {
            (LITERAL, 4..) => Some(constant::Literal::Dword(value(32) as u32)),
            (WIDE_LITERAL, 8) if self.encoding.generation == Mi400 => {
                Some(constant::Literal::Wide(value(64)))
            }
            _ => None,
        }
    }

    fn vector_registers(&mut self, index: u16, operand: &Operand) {
        let (index, half) = match operand.bank {
            Bank::Vector => return self.registers("v", index, operand.dwords),
            Bank::Accumulator => return self.registers("a", index, operand.dwords),
            Bank::LowHalf => (index, ".l"),
            Bank::HighHalf => (index, ".h"),
            Bank::Halves => (index % 128, if index < 128 { ".l" } else { ".h" }),
        };
        self.registers("v", index, 1);
        self.out.push_str(half);
    }

    /// Hardware ignores the low bits of a misaligned tuple, and LLVM remarks on them.
    #[inline]
    fn scalar_registers(&mut self, (prefix, class): (&str, &str), index: u16, operand: &Operand) {
        let dwords = operand.dwords;
        let aligned = index & !(dwords.next_power_of_two().min(4) - 1);
        if aligned != index {
            let bits = 32 * dwords;
            for _ in 0..1 + u32::from(self.is_input_and_output(operand)) {
                self.warnings.push_fmt(format_args!(
                    "Warning: {class}_{bits}: scalar reg isn't aligned {index}"
                ));
            }
        }
        self.registers(prefix, aligned, dwords);
    }

    /// Whether `operand` is the data of a scalar atomic that returns the old value.
    fn is_input_and_output(&self, operand: &Operand) -> bool {
        let is_atomic = self.encoding.format == Format::Smem && self.encoding.opcode >= 0x40;
        is_atomic && self.word.get(Field::bit(16)) == 1 && operand.field == Field::new(6, 7)
    }

    #[inline(always)]
    fn registers(&mut self, prefix: &str, first: u16, dwords: u16) {
        self.out.push_str(prefix);
        if dwords == 1 {
            return self.out.push_decimal(first.into());
        }
        self.out.push('[');
        self.out.push_decimal(first.into());
        self.out.push(':');
        self.out.push_decimal(u64::from(first + dwords - 1));
        self.out.push(']');
    }

    fn special_register(&self, code: u16, dwords: u16) -> Option<&'static str> {
        Some(match (code, dwords) {
            _ if code == null_register(self.encoding.generation) => "null",
            (102, 1) => "flat_scratch_lo",
            (102, _) => "flat_scratch",
            (103, 1) => "flat_scratch_hi",
            (104, 1) => "xnack_mask_lo",
            (104, _) => "xnack_mask",
            (105, 1) => "xnack_mask_hi",
            (106, 1) => "vcc_lo",
            (106, _) => "vcc",
            (107, 1) => "vcc_hi",
            (124 | 125, 1) => "m0",
            (126, 1) => "exec_lo",
            (126, _) => "exec",
            (127, 1) => "exec_hi",
            (230, _) => "src_flat_scratch_base_lo",
            (231, 1) => "src_flat_scratch_base_hi",
            (235, _) => "src_shared_base",
            (236, _) => "src_shared_limit",
            (237, _) => "src_private_base",
            (238, _) => "src_private_limit",
            (239, _) => "src_pops_exiting_wave_id",
            (251, _) => "src_vccz",
            (252, _) => "src_execz",
            (253, _) => "src_scc",
            (254, 1) if self.encoding.generation != Mi400 => "src_lds_direct",
            _ => return None,
        })
    }
}
