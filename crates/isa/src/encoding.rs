//! What an instruction's bits say without any table: format, opcode, extra words and size.

use wavesight_sqtt::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Mi400};

use crate::format::Format;
use crate::word::{Field, Word};

/// The source operand that stands for a 32-bit constant after the instruction.
pub const LITERAL: u64 = 255;
/// On MI400, the source operand that stands for a 64-bit constant after the instruction.
pub const WIDE_LITERAL: u64 = 254;

/// An extra word that a vector instruction announces in place of its first source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Extension {
    None,
    Dpp,
    Dpp8,
    Sdwa,
}

/// The key of the instruction tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding {
    pub generation: Generation,
    pub format: Format,
    pub opcode: usize,
    pub extension: Extension,
}

impl Encoding {
    #[inline]
    pub fn of(word: &Word, generation: Generation) -> Self {
        let format = Format::of(word, generation);
        let first_source = match (format, generation) {
            (Format::Vop1 | Format::Vop2 | Format::Vopc, _) => word.get(Field::new(0, 9)),
            (Format::Vop3 | Format::Vop3p, Gfx11 | Gfx12 | Mi400) => word.get(Field::new(32, 9)),
            _ => 0,
        };
        let extension = match (first_source, generation) {
            (250, _) => Extension::Dpp,
            (233 | 234, Gfx10 | Gfx11 | Gfx12 | Mi400) => Extension::Dpp8,
            (249, Gfx9 | Gfx10) => Extension::Sdwa,
            _ => Extension::None,
        };
        Self {
            generation,
            format,
            opcode: word.gather(format.opcode_fields(generation)),
            extension,
        }
    }

    /// The size in bytes without a literal, and so the place where one would start.
    #[inline]
    pub fn bare_size(&self, word: &Word) -> u32 {
        use Format::*;
        let address_words = |field| word.get(field) as u32;
        let size = match (self.format, self.generation) {
            (Sop1 | Sop2 | Sopc | Sopk | Sopp | Vop1 | Vop2 | Vopc, _) => 4,
            (Vintrp | LdsDirect | Unknown, _) => 4,
            (Smem | Vop3 | Vop3p | Vopd | Vinterp | Ds | Export, _) => 8,
            (Scaled, _) => 16,
            (Image, Gfx10) => 8 + 4 * address_words(Field::new(1, 2)),
            (Image, Gfx11) => 8 + 4 * address_words(Field::bit(0)),
            (_, Gfx9 | Gfx10 | Gfx11) => 8,
            _ => 12,
        };
        if self.extension == Extension::None { size } else { size + 4 }
    }

    /// The size with the literal that one of `sources` asks for. They all share one literal.
    #[inline]
    pub fn size_with_literal(&self, word: &Word, sources: &[Field]) -> Option<u32> {
        let literal = |&source: &Field| match word.get(source) {
            LITERAL => Some(4),
            WIDE_LITERAL if self.generation == Mi400 => Some(8),
            _ => None,
        };
        Some(match (sources.iter().filter_map(literal).max()?, self.bare_size(word)) {
            // Long instructions have no room for a wide literal.
            (8, bare_size @ 12..) => bare_size,
            (literal, bare_size) => bare_size + literal,
        })
    }

    /// The size of an instruction that the tables lack, taking each source of the format to be used.
    pub(crate) fn guess_size(&self, word: &Word) -> u32 {
        let (scalar, vector) = (|low| Field::new(low, 8), |low| Field::new(low, 9));
        let sources: &[Field] = match (self.format, self.generation) {
            _ if self.extension != Extension::None => &[],
            (Format::Sop1, _) => &[scalar(0)],
            (Format::Sop2 | Format::Sopc, _) => &[scalar(0), scalar(8)],
            (Format::Vop1 | Format::Vop2 | Format::Vopc, _) => &[vector(0)],
            (Format::Vop3 | Format::Vop3p, Gfx9) => &[],
            (Format::Vop3 | Format::Vop3p, _) => &[vector(32), vector(41), vector(50)],
            (Format::Vopd, _) => &[vector(0), vector(32)],
            _ => &[],
        };
        self.size_with_literal(word, sources).unwrap_or_else(|| self.bare_size(word))
    }
}
