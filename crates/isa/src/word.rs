//! An instruction's bits, and the fields in them.

use serde::Deserialize;

use crate::MAX_INSTRUCTION_BYTES;

/// `width` bits from bit `low` up, counted from the start of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Field {
    pub low: u8,
    pub width: u8,
}

impl Field {
    /// Set for a wave of 64 lanes. It lies past the longest instruction, so tables can test the wave
    /// size as they test any other bit.
    pub const WAVE64: Self = Self::bit(191);

    pub const fn new(low: u8, width: u8) -> Self {
        Self { low, width }
    }

    pub const fn bit(low: u8) -> Self {
        Self::new(low, 1)
    }

    pub const fn max(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }
}

/// The bytes of an instruction and of what follows it, padded so that every field can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word(pub [u8; 40]);

impl Word {
    pub const ZERO: Self = Self([0; 40]);

    #[inline]
    pub fn new(code: &[u8], wave64: bool) -> Self {
        let mut word = Self::ZERO;
        match code.first_chunk::<MAX_INSTRUCTION_BYTES>() {
            Some(longest) => word.0[..MAX_INSTRUCTION_BYTES].copy_from_slice(longest),
            None => word.0[..code.len()].copy_from_slice(code),
        }
        word.0[usize::from(Field::WAVE64.low / 8)] = u8::from(wave64) << (Field::WAVE64.low % 8);
        word
    }

    /// The value of `field`, which must not span more than eight bytes.
    #[inline]
    pub fn get(&self, field: Field) -> u64 {
        let bytes = self.0[usize::from(field.low / 8)..].first_chunk().unwrap_or(&[0; 8]);
        (u64::from_le_bytes(*bytes) >> (field.low % 8)) & field.max()
    }

    /// The values of `fields` as one number, with the first lowest.
    #[inline]
    pub fn gather(&self, fields: &[Field]) -> usize {
        fields.iter().rev().fold(0, |high, &field| high << field.width | self.get(field) as usize)
    }
}
