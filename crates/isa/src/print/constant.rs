//! Constants: the inline ones, which a source code names, and literals, which follow the instruction.

use super::Digits;
use crate::template::Type;

/// The inline floats in order of code. The last is 1/2π.
const NAMES: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const F64_INVERSE_TAU: &str = "0.15915494309189532";

const F16_BITS: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const F32_BITS: [u64; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];
const F64_BITS: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc4_5f30_6dc9_c882,
];

enum Inline {
    Integer(i64),
    Float(usize),
}

impl Inline {
    /// The inline constant that gives an operand of type `ty` the value `bits`.
    fn find(bits: u64, ty: Type) -> Option<Self> {
        let (integer, bits) = match ty {
            Type::F16 | Type::PaddedF16 | Type::Bf16 => (i64::from(bits as i16), bits & 0xffff),
            Type::I64 | Type::F64 => (bits as i64, bits),
            _ => (i64::from(bits as i32), bits & 0xffff_ffff),
        };
        if (-16..=64).contains(&integer) {
            return Some(Self::Integer(integer));
        }
        let floats = match ty {
            Type::B32 | Type::SharedB32 | Type::I16 | Type::NamedI16 => F32_BITS,
            Type::SplatF16 => F16_BITS.map(|half| half << 16 | half),
            Type::PackedBits => return None,
            Type::F16 | Type::PaddedF16 | Type::PackedF16 => F16_BITS,
            Type::Bf16 | Type::PackedBf16 => F32_BITS.map(|bits| bits >> 16),
            Type::I64 | Type::F64 => F64_BITS,
        };
        floats.iter().position(|&float| float == bits).map(Self::Float)
    }
}

pub(super) fn inline_float(out: &mut String, index: usize, ty: Type) {
    match ty {
        Type::I16 => out.push_hex(F16_BITS[index]),
        Type::PackedBits => out.push_hex(F32_BITS[index]),
        _ => out.push_str(float_name(index, ty)),
    }
}

fn float_name(index: usize, ty: Type) -> &'static str {
    match (index, ty) {
        (8, Type::I64 | Type::F64) => F64_INVERSE_TAU,
        _ => NAMES[index],
    }
}

/// Writes `bits` as the inline constant of that value if there is one, else in hexadecimal.
pub(super) fn value(out: &mut String, bits: u64, ty: Type) {
    match (Inline::find(bits, ty), ty) {
        (Some(Inline::Integer(integer)), _) => out.push_signed(integer),
        (Some(Inline::Float(index)), _) => out.push_str(float_name(index, ty)),
        (None, Type::I16 | Type::NamedI16 | Type::F16) => out.push_hex(bits & 0xffff),
        (None, Type::F64) if bits as u32 == 0 => out.push_hex(bits >> 32),
        (None, Type::I64 | Type::F64) => out.push_hex(bits),
        (None, _) => out.push_hex(bits & 0xffff_ffff),
    }
}

#[derive(Clone, Copy)]
pub(super) enum Literal {
    Dword(u32),
    Wide(u64),
}

impl Literal {
    /// Whether a shorter encoding has the same value, so that the text must ask for this one.
    pub fn is_marked(self, ty: Type) -> bool {
        match self {
            Self::Dword(_) if matches!(ty, Type::F64 | Type::PackedBits | Type::SharedB32) => false,
            Self::Dword(bits) => Inline::find(bits.into(), ty).is_some(),
            Self::Wide(bits) => bits >> 32 == 0,
        }
    }

    pub fn write(self, out: &mut String, ty: Type) {
        match (self, self.is_marked(ty)) {
            (Self::Dword(bits), true) => out.push_fmt(format_args!("lit({bits:#x})")),
            (Self::Wide(bits), true) => out.push_fmt(format_args!("lit64({bits:#x})")),
            // A double takes the dword as its high half.
            (Self::Dword(bits), false) if ty == Type::F64 => value(out, u64::from(bits) << 32, ty),
            (Self::Dword(bits), false) => value(out, bits.into(), ty),
            (Self::Wide(bits), false) => value(out, bits, ty),
        }
    }
}
