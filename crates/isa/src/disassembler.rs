//! The built-in disassembler.

use wavesight_sqtt::{Class, Line};

use crate::Target;
use crate::format::Format;

/// No instruction of any target is longer.
pub const MAX_INSTRUCTION_BYTES: usize = 20;

/// Reads the machine code of one [`Target`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Disassembler {
    target: Target,
    wave64: bool,
}

impl Disassembler {
    /// A disassembler that prints LLVM's default operands: those of wave32 from gfx10 on.
    pub fn new(target: Target) -> Self {
        Self { target, wave64: false }
    }

    /// Chooses 64-lane masks (`vcc`, `s[2:3]`) over 32-lane ones (`vcc_lo`, `s2`).
    ///
    /// Sizes stay the same. Targets with only one wave size ignore the choice.
    #[must_use]
    pub fn with_wave64(self, wave64: bool) -> Self {
        Self { wave64, ..self }
    }

    /// The target that this disassembler reads.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The size, class and branch target of the instruction that starts `code`.
    ///
    /// An unknown opcode gets those of its format. `None` means that `code` ends too soon.
    pub fn line(&self, code: &[u8]) -> Option<Line> {
        let (mnemonic, size) = self.decode(code)?;
        Some(match Class::of_mnemonic(mnemonic, self.target.generation()) {
            Class::Branch => Line::branch(i16::from_le_bytes(*code.first_chunk()?)),
            class => Line::new(size, class),
        })
    }

    /// Appends the text of the instruction that starts `code`, and returns its size.
    ///
    /// `None` means that `code` ends too soon; nothing is appended then.
    pub fn write_text(&self, code: &[u8], out: &mut String) -> Option<u32> {
        let (mnemonic, size) = self.decode(code)?;
        out.push_str(mnemonic);
        Some(size)
    }

    fn decode(&self, code: &[u8]) -> Option<(&'static str, u32)> {
        let word = |at: usize| Some(u32::from_le_bytes(*code.get(at..)?.first_chunk()?));
        let (first, generation) = (word(0)?, self.target.generation());
        let format = Format::of(first, generation);
        let size = format.size([first, word(4).unwrap_or(0)], generation);
        (size as usize <= code.len()).then(|| (format.mnemonic(first, generation), size))
    }
}
