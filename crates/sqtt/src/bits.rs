//! Bit fields and zero-padded loads.

/// Bits `high` down to `low` of `word`, inclusive.
#[inline(always)]
pub(crate) const fn bits(word: u64, high: u32, low: u32) -> u64 {
    (word >> low) & (u64::MAX >> (63 - (high - low)))
}
