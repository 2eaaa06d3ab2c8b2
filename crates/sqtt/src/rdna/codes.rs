//! The shape of the table that gives each code of an `INST` token its meaning.

use std::ops::RangeInclusive;

use crate::Category;

/// The header setting by which an instruction's cycles are multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rate {
    One,
    DoublePrecision,
    Derated,
    Transcendental,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Issue,
    /// An indirect jump or call; a `NEW_PC` follows.
    IndirectJump,
    /// An instruction of the SIMD that shares the memory pipes.
    OtherSimd,
    Barrier,
    Trap,
    TrapReturn,
    /// A memory instruction faulted, and will be reported again.
    Replay,
    /// The first half of a scaled matrix multiplication.
    Scale,
    /// It is known to stand for no entry: a request to export, or an instruction of the other SIMD
    /// whose kind is not known.
    Nothing,
    Unlisted,
}

#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub(crate) struct Code {
    pub action: Action,
    pub category: Category,
    pub rate: Rate,
    pub cycles: u16,
    /// Whether each code of a range takes a cycle more than the one before.
    rising: bool,
}

pub(crate) const fn issue(category: Category, cycles: u16) -> Code {
    Code { action: Action::Issue, category, rate: Rate::One, cycles, rising: false }
}

pub(crate) const fn other(category: Category, cycles: u16) -> Code {
    Code { action: Action::OtherSimd, ..issue(category, cycles) }
}

pub(crate) const fn action(action: Action) -> Code {
    Code { action, ..issue(Category::Salu, 1) }
}

impl Code {
    pub const UNLISTED: Self = action(Action::Unlisted);

    pub const fn rising(self) -> Self {
        Self { rising: true, ..self }
    }

    pub const fn times(self, rate: Rate) -> Self {
        Self { rate, ..self }
    }
}

/// One line of a table of codes.
pub(crate) type CodeRange = (RangeInclusive<u16>, Code);

/// `codes` with those of `changes` replaced.
pub(crate) const fn with_codes(mut codes: [Code; 512], changes: &[CodeRange]) -> [Code; 512] {
    let mut index = 0;
    while index < changes.len() {
        let (range, mut code) = (&changes[index].0, changes[index].1);
        let mut number = *range.start();
        while number <= *range.end() {
            codes[number as usize] = code;
            code.cycles += code.rising as u16;
            number += 1;
        }
        index += 1;
    }
    codes
}
