//! Turns the pieces of a template into text.

mod constant;
mod control;
mod digits;
mod lanes;
mod number;
mod operand;

use crate::encoding::Encoding;
use crate::template::{Form, Piece, PieceId};
use crate::word::{Field, Word};
use digits::Digits;
pub(crate) use operand::null_register;

/// Prints one instruction.
pub struct Printer<'a> {
    pieces: &'a [Piece],
    word: &'a Word,
    encoding: &'a Encoding,
    size: u32,
    out: &'a mut String,
    /// What goes into a comment after the instruction.
    warnings: String,
}

impl<'a> Printer<'a> {
    #[inline]
    pub fn new(
        pieces: &'a [Piece],
        word: &'a Word,
        encoding: &'a Encoding,
        size: u32,
        out: &'a mut String,
    ) -> Self {
        Self { pieces, word, encoding, size, out, warnings: String::new() }
    }

    pub(crate) fn instruction(mut self, stem: &str, form: &Form) {
        self.out.push_str(stem);
        self.sequence(&form.pieces);
        if !self.warnings.is_empty() {
            self.out.push_str(" ; ");
            self.out.push_str(&self.warnings);
        }
    }

    pub(crate) fn unknown(self, mnemonic: &str) {
        self.out.push_str(mnemonic);
        for low in (0..self.size * 8).step_by(32) {
            let separator = if low == 0 { "" } else { "," };
            let dword = self.word.get(Field::new(low as u8, 32));
            self.out.push_fmt(format_args!("{separator} {dword:#010x}"));
        }
    }

    #[inline]
    pub fn piece(&mut self, mut piece: &'a Piece) {
        while let Piece::Choice { selector, options } = piece {
            piece = &self.pieces[usize::from(options[self.word.gather(selector)].0)];
        }
        match piece {
            Piece::Text(text) if text.is_empty() => {}
            Piece::Text(text) => self.out.push_str(text),
            Piece::Operand(operand) => self.operand(operand),
            Piece::Number(number) => self.number(number),
            Piece::Sequence(pieces) => self.sequence(pieces),
            Piece::Invalid | Piece::Choice { .. } => self.out.push_str(" invalid"),
        }
    }

    fn sequence(&mut self, ids: &[PieceId]) {
        for id in ids {
            self.piece(&self.pieces[usize::from(id.0)]);
        }
    }
}
