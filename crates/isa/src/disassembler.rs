//! The built-in disassembler.

use wavesight_sqtt::{Class, Line};

use crate::Target;
use crate::encoding::Encoding;
use crate::format::Format;
use crate::print::{Printer, null_register};
use crate::table::{Opcode, Table};
use crate::template::Form;
use crate::word::{Field, Word};

/// No instruction of any target is longer.
pub const MAX_INSTRUCTION_BYTES: usize = 20;

const BRANCH_WORDS: Field = Field::new(0, 16);
const WAIT_REGISTER: Field = Field::new(16, 7);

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
        let word = Word::new(code, self.wave64);
        let Decoded { encoding, size, known } = self.decode(&word, code.len())?;
        let class = match (known, encoding.format) {
            (Some((opcode, _)), _) => opcode.class,
            // Nearly all of this format's opcodes use no unit, but their mnemonics share no prefix.
            (None, Format::Sopp) => Class::Immediate,
            (None, format) => Class::of_mnemonic(
                format.unknown_mnemonic(encoding.generation),
                encoding.generation,
            ),
        };
        Some(match (class, encoding.format) {
            (Class::Branch, Format::Sopp | Format::Sopk) => {
                Line::branch(word.get(BRANCH_WORDS) as i16)
            }
            (Class::RegisterWait, _)
                if word.get(WAIT_REGISTER) == u64::from(null_register(encoding.generation)) =>
            {
                Line::new(size, Class::Immediate)
            }
            _ => Line::new(size, class),
        })
    }

    /// Appends the text of the instruction that starts `code`, and returns its size.
    ///
    /// An unknown opcode prints as `v_unknown`, `ds_unknown` or the like, followed by its dwords.
    /// `None` means that `code` ends too soon; nothing is appended then.
    pub fn write_text(&self, code: &[u8], out: &mut String) -> Option<u32> {
        let word = Word::new(code, self.wave64);
        let Decoded { encoding, size, known } = self.decode(&word, code.len())?;
        let printer = Printer::new(&Table::of(self.target).pieces, &word, &encoding, size, out);
        match known {
            Some((opcode, form)) => printer.instruction(opcode.stem, form),
            None => printer.unknown(encoding.format.unknown_mnemonic(encoding.generation)),
        }
        Some(size)
    }

    #[inline]
    fn decode(&self, word: &Word, available: usize) -> Option<Decoded> {
        let table = Table::of(self.target);
        let mut encoding = Encoding::of(word, self.target.generation());
        let mut known = table.find(&encoding, word);
        if known.is_none() && encoding.format == Format::Scaled && self.knows(&word.0[8..]) {
            // An ordinary instruction follows, so the load of scales stands alone.
            encoding = Encoding::of(&Word::new(&word.0[..8], false), encoding.generation);
            known = table.find(&encoding, word);
        }
        let size = match known {
            Some((_, form)) => {
                encoding.size_with_literal(word, &form.literal_sources).unwrap_or(0).max(form.size)
            }
            None => encoding.guess_size(word),
        };
        (size as usize <= available).then_some(Decoded { encoding, size, known })
    }

    fn knows(&self, code: &[u8]) -> bool {
        let word = Word::new(code, self.wave64);
        Table::of(self.target).find(&Encoding::of(&word, self.target.generation()), &word).is_some()
    }
}

struct Decoded {
    encoding: Encoding,
    size: u32,
    known: Option<(&'static Opcode, &'static Form)>,
}
