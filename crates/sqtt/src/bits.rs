//! Bit fields and zero-padded loads.

use std::num::NonZero;

/// Bits `high` down to `low` of `word`, inclusive.
#[inline(always)]
pub(crate) const fn bits(word: u64, high: u32, low: u32) -> u64 {
    (word >> low) & (u64::MAX >> (63 - (high - low)))
}

/// The 16 bytes at `offset`, little-endian; bytes past the end read as 0.
#[inline(always)]
pub(crate) fn load(bytes: &[u8], offset: usize) -> u128 {
    match bytes.get(offset..offset + 16).and_then(|bytes| bytes.try_into().ok()) {
        Some(bytes) => u128::from_le_bytes(bytes),
        None => load_padded(bytes.get(offset..).unwrap_or_default()),
    }
}

#[cold]
fn load_padded(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte))
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = NonZero::new(mask)?.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(position)
    })
}

#[cfg(target_arch = "x86_64")]
const fn set_bits(lowest: u64) -> [u64; 256] {
    let (mut table, mut byte) = ([0; 256], 1usize);
    while byte < 256 {
        table[byte] = table[byte & (byte - 1)] << 8 | (lowest + byte.trailing_zeros() as u64);
        byte += 1;
    }
    table
}

/// The positions of a byte's set bits, one to a byte, counting its lowest bit as 0 and as 8.
#[cfg(target_arch = "x86_64")]
pub(crate) static SET_BITS: [[u64; 256]; 2] = [set_bits(0), set_bits(8)];

/// The place of a field in a token. One that a generation lacks reads as 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub low: u8,
    pub mask: u64,
}

impl Field {
    pub const ABSENT: Self = Self { low: 0, mask: 0 };

    #[inline(always)]
    pub fn of(self, word: u128) -> u64 {
        (word >> self.low) as u64 & self.mask
    }

    /// Reads the field from a token's first 32 bits, within which it must lie.
    #[inline(always)]
    pub fn of_head(self, head: u32) -> usize {
        (head >> self.low & self.mask as u32) as usize
    }

    #[inline(always)]
    pub fn byte(self, word: u128) -> u8 {
        self.of(word) as u8
    }

    #[inline(always)]
    pub fn is_set(self, word: u128) -> bool {
        self.of(word) != 0
    }
}

/// Bits `high` down to `low`, inclusive.
pub(crate) const fn field(high: u8, low: u8) -> Field {
    Field { low, mask: u64::MAX >> (63 - (high - low)) }
}

pub(crate) const fn flag(bit: u8) -> Field {
    field(bit, bit)
}
