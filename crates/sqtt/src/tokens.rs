//! The lowest layer on its own: a trace as a list of tokens.

use crate::bits::Field;
use crate::rdna::format::{Format, Kind};
use crate::{Cycle, Error, Generation, gfx9, rdna};

/// One token of a trace.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Token {
    /// Its name, such as `WAVE_START`.
    pub name: &'static str,
    /// The byte in which it starts.
    pub offset: u64,
    /// The bit of that byte at which it starts: 0, or on gfx10 to gfx12 also 4.
    pub bit: u8,
    /// Its length in bits.
    pub bits: u8,
    /// The clock once its delta is added.
    pub time: Cycle,
    word: u128,
    layout: Layout,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Gfx9(u8),
    Rdna(&'static Format, Kind),
}

impl Token {
    /// Its bits, the first one lowest.
    pub fn raw(&self) -> u128 {
        self.word & ((1 << self.bits) - 1)
    }

    /// The names and values of its fields.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        let fields: Vec<(&str, Field)> = match self.layout {
            Layout::Gfx9(kind) => gfx9::token::TYPES[usize::from(kind)].fields.concat(),
            Layout::Rdna(format, kind) => format.fields.named(kind),
        };
        let word = self.word;
        let present = fields.into_iter().filter(|(_, field)| field.mask != 0);
        present.map(move |(name, field)| (name, field.of(word)))
    }

    /// The value of the field called `name`.
    pub fn field(&self, name: &str) -> Option<u64> {
        self.fields().find(|field| field.0 == name).map(|field| field.1)
    }
}

#[derive(Clone, Debug)]
enum Reader {
    Gfx9(gfx9::reader::Reader),
    Rdna(rdna::reader::Reader),
}

/// An iterator over the tokens of a trace, in the order stored. It ends after an error.
///
/// The header of a gfx9 trace is no token; that of a later one is.
#[derive(Clone, Debug)]
pub struct Tokens<'t> {
    trace: &'t [u8],
    generation: Generation,
    reader: Reader,
    failed: bool,
}

impl<'t> Tokens<'t> {
    /// The tokens of `trace`, which starts with its header.
    pub fn new(trace: &'t [u8]) -> Result<Self, Error> {
        let generation = Generation::detect(trace)?;
        let reader = match rdna::format_of(generation) {
            Some(format) => Reader::Rdna(rdna::reader::Reader::new(format)),
            None => Reader::Gfx9(gfx9::reader::Reader::new()),
        };
        Ok(Self { trace, generation, reader, failed: false })
    }

    /// The generation that wrote the trace.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// The byte in which the next token starts. If that is within the trace once the iterator has
    /// ended, the last token is cut short.
    pub fn offset(&self) -> u64 {
        match &self.reader {
            Reader::Gfx9(reader) => reader.offset as u64,
            Reader::Rdna(reader) => reader.position as u64 / 2,
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Result<Token, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.reader {
            _ if self.failed => None,
            Reader::Gfx9(reader) => {
                let offset = reader.offset as u64;
                let read = reader.next(self.trace).transpose()?;
                self.failed = read.is_err();
                Some(read.map(|token| Token {
                    name: gfx9::token::TYPES[usize::from(token.kind())].name,
                    offset,
                    bit: 0,
                    bits: 8 * token.bytes() as u8,
                    time: reader.clock,
                    word: token.0.into(),
                    layout: Layout::Gfx9(token.kind()),
                }))
            }
            Reader::Rdna(reader) => {
                let token = reader.next(self.trace)?;
                Some(Ok(Token {
                    name: token.row.name,
                    offset: token.position as u64 / 2,
                    bit: 4 * (token.position % 2) as u8,
                    bits: 4 * token.row.nibbles,
                    time: reader.clock,
                    word: token.word,
                    layout: Layout::Rdna(reader.format, token.row.kind),
                }))
            }
        }
    }
}
