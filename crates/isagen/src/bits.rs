//! Ways to change an instruction word. A word also serves as a set of bits.

use wavesight_isa::generator_support::{Field, Word};

pub trait Bits: Sized + Copy {
    /// The word with `field` set to the low bits of `value`.
    fn with(self, field: Field, value: u64) -> Self;
    /// The inverse of `Word::gather`.
    fn scatter(self, fields: &[Field], value: usize) -> Self;
    fn zip(self, other: Self, combine: fn(u8, u8) -> u8) -> Self;
    /// The set bits, as runs of neighbours.
    fn runs(self) -> Vec<Field>;

    fn or(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
    fn xor(self, other: Self) -> Self {
        self.zip(other, |a, b| a ^ b)
    }
    fn without(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

impl Bits for Word {
    fn with(mut self, field: Field, value: u64) -> Self {
        let change = (self.get(field) ^ value & field.max()) << (field.low % 8);
        for (byte, change) in
            self.0[usize::from(field.low / 8)..].iter_mut().zip(change.to_le_bytes())
        {
            *byte ^= change;
        }
        self
    }

    fn scatter(mut self, fields: &[Field], mut value: usize) -> Self {
        for &field in fields {
            self = self.with(field, value as u64);
            value >>= field.width;
        }
        self
    }

    fn zip(self, other: Self, combine: fn(u8, u8) -> u8) -> Self {
        Word(std::array::from_fn(|index| combine(self.0[index], other.0[index])))
    }

    fn runs(self) -> Vec<Field> {
        let mut runs: Vec<Field> = Vec::new();
        for bit in (0..=Field::WAVE64.low).filter(|&bit| self.get(Field::bit(bit)) == 1) {
            match runs.last_mut() {
                Some(run) if run.low + run.width == bit => run.width += 1,
                _ => runs.push(Field::bit(bit)),
            }
        }
        runs
    }
}

pub fn mask(fields: &[Field]) -> Word {
    fields.iter().fold(Word::ZERO, |word, &field| word.with(field, u64::MAX))
}

pub fn width(fields: &[Field]) -> u32 {
    fields.iter().map(|field| u32::from(field.width)).sum()
}

/// Prints `code` as dwords in hexadecimal, as the manuals show machine code.
pub fn dwords(code: &[u8]) -> String {
    let dwords =
        code.as_chunks().0.iter().map(|&bytes| format!("{:08x}", u32::from_le_bytes(bytes)));
    dwords.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scatter_undoes_gather() {
        let fields = [Field::new(30, 4), Field::bit(7), Field::WAVE64];
        let word = Word::ZERO.scatter(&fields, 0b10_1110);
        assert_eq!(word.gather(&fields), 0b10_1110);
        assert_eq!(word.runs(), [Field::new(31, 3), Field::WAVE64]);
    }
}
