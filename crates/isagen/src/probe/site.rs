//! The words that share one encoding, and perhaps further conditions.

use fastrand::Rng;
use wavesight_isa::generator_support::{Encoding, Extension, Field, Format, LITERAL, Word};

use super::layout::LARGE_CONSTANT;
use super::{AcceptedWord, Case, Layout, Oracle};
use crate::bits::{Bits, mask};

#[derive(Clone)]
pub struct Site<'a> {
    pub oracle: &'a Oracle<'a>,
    pub encoding: Encoding,
    pub layout: &'a Layout,
    skeleton: Word,
    /// Each case, and whether it holds.
    conditions: Vec<(Case, bool)>,
}

/// The fields that a site tests, and the outcomes.
pub type Path = Vec<(Field, bool)>;

/// What came of changing one operand, or one bit outside the operands.
pub struct Flip {
    pub field: Field,
    pub reading: AcceptedWord,
}

/// Literals that tell the operand types apart: one in each type, and two that fit in no half.
const TELLING_LITERALS: [u64; 6] = [1, 0x3c00, 0x3f80, 0x3f80_0000, 0x1234_3c00, 0x1234_5678];

impl<'a> Site<'a> {
    pub fn new(
        oracle: &'a Oracle<'a>,
        encoding: Encoding,
        layout: &'a Layout,
        skeleton: Word,
    ) -> Self {
        Self { oracle, encoding, layout, skeleton, conditions: Vec::new() }
    }

    pub fn given(&self, case: Case, holds: bool) -> Self {
        let mut site = self.clone();
        site.conditions.push((case, holds));
        site
    }

    pub fn is_image(&self) -> bool {
        matches!(self.encoding.format, Format::Image | Format::Sample)
    }

    /// Tells this site from the others of its encoding.
    pub fn path(&self) -> Path {
        self.conditions.iter().map(|&(case, holds)| (case.field, holds)).collect()
    }

    fn meets(word: &Word, &(case, holds): &(Case, bool)) -> bool {
        (word.get(case.field) == case.equals) == holds
    }

    pub fn read(&self, mut word: Word) -> Option<AcceptedWord> {
        if self.encoding.extension == Extension::Dpp8 {
            // The two markers differ in two bits. Let the lower one choose.
            let low = self.layout.seeds.iter().find(|(_, values)| *values == [233])?.0.low;
            word = word.with(Field::bit(low + 1), !word.get(Field::bit(low)));
        }
        let belongs = Encoding::of(&word, self.encoding.generation) == self.encoding
            && self.conditions.iter().all(|condition| Self::meets(&word, condition));
        belongs.then(|| self.oracle.read(word))?
    }

    /// A plain word that LLVM accepts, if there is any.
    pub fn base(&self) -> Option<AcceptedWord> {
        let combinations = self.layout.seeds.iter().map(|(_, values)| values.len()).product();
        let mut best: Option<AcceptedWord> = None;
        for mut combination in 0..combinations {
            let mut word = self.skeleton;
            for &(field, values) in self.layout.seeds.iter().rev() {
                word = word.with(field, values[combination % values.len()]);
                combination /= values.len();
            }
            for condition @ &(case, holds) in &self.conditions {
                if !Self::meets(&word, condition) {
                    word = word.with(case.field, if holds { case.equals } else { case.otherwise });
                }
            }
            let after = self.encoding.bare_size(&word) as u8 * 8;
            if after <= 64 {
                word = word.with(Field::new(after, 32), LARGE_CONSTANT);
            }
            let comments = |reading: &AcceptedWord| reading.text.matches("/*").count();
            match self.read(word) {
                Some(reading) if reading.is_clean() => return Some(reading),
                Some(reading)
                    if best.as_ref().is_none_or(|best| comments(&reading) < comments(best)) =>
                {
                    best = Some(reading);
                }
                _ => {}
            }
        }
        best
    }

    /// Each bit of an instruction of `size` bytes, and the wave size, as a field.
    pub fn single_bits(&self, size: u32) -> impl Iterator<Item = Field> + use<> {
        let wave_size = self.oracle.has_two_wave_sizes().then_some(Field::WAVE64);
        (0..size.min(20) as u8 * 8).map(Field::bit).chain(wave_size)
    }

    /// The changes to `base` that LLVM accepts.
    pub fn flips(&self, base: &AcceptedWord) -> Vec<Flip> {
        let operands: Vec<_> =
            self.layout.operands().filter(|field| u32::from(field.low) < base.size * 8).collect();
        let in_operands = mask(&operands);
        let others = self.single_bits(base.size).filter(|&bit| in_operands.get(bit) == 0);
        let flip = |field: Field| {
            // A step of eight keeps every register tuple aligned.
            let step = if field.width == 1 { 1 } else { 8 };
            let reading = self.read(base.word.with(field, base.word.get(field) ^ step))?;
            Some(Flip { field, reading })
        };
        operands.iter().copied().chain(others).filter_map(flip).collect()
    }

    /// `base` with a register, an inline constant and literals in the source `field`.
    pub fn sweep(&self, base: Word, field: Field) -> impl Iterator<Item = AcceptedWord> {
        let literal = Field::new(self.encoding.bare_size(&base) as u8 * 8, 32);
        let codes = [106, 248, 256 + 200].into_iter().filter(move |&code| code <= field.max());
        let literals = TELLING_LITERALS.map(|value| base.with(field, LITERAL).with(literal, value));
        codes
            .map(move |code| base.with(field, code))
            .chain(literals)
            .filter_map(|word| self.read(word))
    }

    /// `base` with new values from `draw` in `fields`. Changes are undone until LLVM accepts the rest.
    pub fn vary(
        &self,
        base: Word,
        fields: &[Field],
        rng: &mut Rng,
        mut draw: impl FnMut(Field, &mut Rng) -> u64,
    ) -> Option<AcceptedWord> {
        let mut word = fields.iter().fold(base, |word, &field| word.with(field, draw(field, rng)));
        for _ in 0..6 {
            if let Some(reading) = self.read(word) {
                return Some(reading);
            }
            for &field in fields.iter().filter(|_| rng.u8(..3) == 0) {
                word = word.with(field, base.get(field));
            }
        }
        None
    }
}
