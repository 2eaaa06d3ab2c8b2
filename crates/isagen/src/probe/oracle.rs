//! Asks LLVM about words of one target, and keeps from it those that are known to crash it.

use std::cell::RefCell;

use anyhow::Result;
use wavesight_isa::generator_support::{
    Encoding, Extension, Field, Format, LITERAL, WIDE_LITERAL, Word,
};
use wavesight_isa::{MAX_INSTRUCTION_BYTES, Target};
use wavesight_sqtt::Generation::{Gfx9, Gfx10, Gfx11, Gfx12, Mi400};

use super::dpp_control;
use super::layout::BARRIER_OPCODES;
use crate::llvm::{LlvmDisassembler, PADDED_BYTES};
use crate::worker::Worker;

/// A word that LLVM accepts.
#[derive(Clone)]
pub struct AcceptedWord {
    pub word: Word,
    pub size: u32,
    pub text: String,
}

impl AcceptedWord {
    /// LLVM marks what it could not make sense of with a comment.
    pub fn is_clean(&self) -> bool {
        !self.text.contains("/*")
    }
}

pub struct Oracle<'a> {
    pub target: Target,
    /// The disassembler for the default wave size, and the one for wave64.
    disassemblers: RefCell<[LlvmDisassembler; 2]>,
    worker: &'a Worker,
}

impl<'a> Oracle<'a> {
    pub fn new(worker: &'a Worker, target: Target) -> Result<Self> {
        let disassemblers =
            [worker.disassembler(target, false)?, worker.disassembler(target, true)?];
        Ok(Self { target, disassemblers: RefCell::new(disassemblers), worker })
    }

    pub fn has_two_wave_sizes(&self) -> bool {
        matches!(self.target.generation(), Gfx10 | Gfx11 | Gfx12)
    }

    /// Asks LLVM about `word` even if it may crash, in which case the job starts again.
    pub fn read_verbatim(&self, word: Word) -> Option<AcceptedWord> {
        if !self.worker.admit(&word) {
            return None;
        }
        let mut code = [0; PADDED_BYTES];
        code[..MAX_INSTRUCTION_BYTES].copy_from_slice(&word.0[..MAX_INSTRUCTION_BYTES]);
        let disassembler = &mut self.disassemblers.borrow_mut()[word.get(Field::WAVE64) as usize];
        let size = disassembler.disassemble(&code)?;
        let text = disassembler.text()?;
        // LLVM 23 spells out two values of this operand, which every other table has as a number.
        let named = text.strip_prefix("s_wait_event { dont_wait_export_ready: ");
        let text = named.map_or(text.to_owned(), |rest| {
            format!("s_wait_event 0x{}", rest.trim_end_matches(" }"))
        });
        Some(AcceptedWord { word, size, text })
    }

    /// As `read_verbatim`, but a word counts as rejected if LLVM is known to crash on it, or to be
    /// wrong about where it ends.
    pub fn read(&self, word: Word) -> Option<AcceptedWord> {
        let encoding = Encoding::of(&word, self.target.generation());
        if self.crashes_llvm(&encoding, &word) {
            return None;
        }
        self.read_verbatim(word).filter(|reading| match encoding.format {
            // LLVM tries gfx9's `v_fma_mix` on later targets too.
            Format::Image | Format::Unknown => !reading.text.starts_with("v_"),
            // When it rejects the second half, it offers the first.
            Format::Scaled => reading.size == 16,
            // For a few opcodes it takes `quad_perm:[3,3,3,3]` to ask for a literal.
            _ if dpp_control(&encoding, &word) == Some(LITERAL) => {
                reading.size == encoding.bare_size(&word)
            }
            _ => true,
        })
    }

    fn crashes_llvm(&self, encoding: &Encoding, word: &Word) -> bool {
        let get = |low, width| word.get(Field::new(low, width));
        if encoding.extension == Extension::Sdwa {
            // Selectors without a name.
            let destination =
                encoding.format != Format::Vopc && (get(40, 3) == 7 || get(43, 2) == 3);
            return destination || get(48, 3) == 7 || get(56, 3) == 7;
        }
        // Matrices of a variable width that are not in vector registers.
        let matrices = match (encoding.format, encoding.generation, encoding.opcode) {
            (Format::Scaled, ..) => Some(96),
            (Format::Vop3p, Gfx9, 0x2d | 0x2e) | (Format::Vop3p, Mi400, 0x33) => Some(32),
            _ => None,
        };
        if matrices.is_some_and(|low| get(low, 9) < 256 || get(low + 9, 9) < 256) {
            return true;
        }
        // A literal that lies past what LLVM takes for the target's longest instruction.
        let literal = |lows: &[u8], width, code| lows.iter().any(|&low| get(low, width) == code);
        let (has_long_instructions, scaled) =
            (self.target.name() == "gfx950", [32, 41, 96, 105, 114]);
        match (encoding.format, encoding.generation) {
            (Format::Sop1, Gfx12 | Mi400) if BARRIER_OPCODES.contains(&encoding.opcode) => {
                literal(&[0], 8, LITERAL)
            }
            (Format::Scaled, _) => {
                literal(&scaled, 9, LITERAL) || literal(&scaled, 9, WIDE_LITERAL)
            }
            (_, Gfx9) if has_long_instructions => false,
            // Comparisons and lane reads, whose scalar destination LLVM decodes as a source.
            (Format::Vop3, Gfx9)
                if matches!(encoding.opcode, ..0x100 | 0x289) && get(0, 8) == LITERAL =>
            {
                true
            }
            (Format::Vop3 | Format::Vop3p, Gfx9) => literal(&[32, 41, 50], 9, LITERAL),
            (Format::Buffer | Format::TypedBuffer, Gfx9) => literal(&[56], 8, LITERAL),
            _ => false,
        }
    }
}
