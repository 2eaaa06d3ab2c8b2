//! Compares the built-in disassembler with LLVM on every opcode of a target, with random operands.
//!
//! The words owe nothing to the tables: LLVM alone says which opcodes exist and which bits may vary.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use wavesight_isa::generator_support::{Field, LITERAL, WIDE_LITERAL, Word};
use wavesight_isa::{Disassembler, MAX_INSTRUCTION_BYTES};

use wavesight_sqtt::Generation;

use crate::bits::Bits;
use crate::probe::{Case, Layout, Oracle, Site, opcode_space, with_extensions};
use crate::tally::Tally;

/// Words of no particular format for each sample of an opcode, to find what the layouts overlook.
const BLIND_WORDS: usize = 2000;

/// Inline constants as literals, in several types.
const NOTABLE_LITERALS: [u64; 8] =
    [0, 64, 0xffff_ffff, 0xfff0, 0x3800, 0xbf80, 0x4080_0000, 0x3ff0_0000];

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The number of opcodes, with the DPP, DPP8 and SDWA forms counted apart.
    pub opcodes: u64,
    pub operands: Tally,
    pub blind: Tally,
}

struct Run {
    disassembler: Disassembler,
    rng: Rng,
    samples: usize,
    tally: Tally,
}

pub fn compare(oracle: &Oracle, seed: u64, samples: usize) -> Outcome {
    let rng = Rng::with_seed(seed << 8 | u64::from(oracle.target.machine_id()));
    let mut run = Run {
        disassembler: Disassembler::new(oracle.target),
        rng,
        samples,
        tally: Tally::default(),
    };
    let mut opcodes = 0;
    for (plain, skeleton) in opcode_space(oracle.target.generation()) {
        let exists = with_extensions(plain).map(|encoding| {
            let layout = Layout::of(&encoding);
            run.site(&Site::new(oracle, encoding, &layout, skeleton), &layout.cases)
        });
        let mut exists = exists.peekable();
        if exists.peek() == Some(&true) {
            opcodes += exists.map(u64::from).sum::<u64>();
        }
    }
    let mut blind = Tally::default();
    for _ in 0..BLIND_WORDS * samples {
        if let Some(reading) = oracle.read(blind_word(&mut run.rng)) {
            blind.add(run.disassembler, &reading);
        }
    }
    Outcome { opcodes, operands: run.tally, blind }
}

impl Run {
    /// Says whether LLVM accepts any word of `site`.
    fn site(&mut self, site: &Site, cases: &[Case]) -> bool {
        if let [case, cases @ ..] = cases {
            return self.site(&site.given(*case, true), cases)
                | self.site(&site.given(*case, false), cases);
        }
        let Some(base) = site.base() else { return false };
        self.tally.add(self.disassembler, &base);
        let free: Vec<_> = site.flips(&base).iter().map(|flip| flip.field).collect();
        let has_wide_literals = site.encoding.generation == Generation::Mi400 && base.size <= 8;
        for _ in 0..self.samples {
            let mut word = base.word;
            for after in (base.size as u8..MAX_INSTRUCTION_BYTES as u8).step_by(4).take(2) {
                let notable = self.rng.choice(NOTABLE_LITERALS).filter(|_| self.rng.u8(..4) == 0);
                word = word
                    .with(Field::new(8 * after, 32), notable.unwrap_or_else(|| self.rng.u64(..)));
            }
            // Compilers set few flags, so half of the samples do likewise.
            let flag_odds = if self.rng.bool() { 2 } else { 8 };
            let literal = if has_wide_literals && self.rng.bool() { WIDE_LITERAL } else { LITERAL };
            let draw = |field: Field, rng: &mut Rng| match (field.width, rng.u8(..8)) {
                (1, _) => base.word.get(field) ^ u64::from(rng.u8(..flag_odds) == 0),
                // Inline floats and literals.
                (_, 0) if site.layout.sources.contains(&field) => rng.u64(240..=248),
                (_, 1) if site.layout.sources.contains(&field) => literal,
                // LLVM rejects tuples that run past v255, except in images, where it shortens them.
                (8, _) if site.is_image() => rng.u64(..=244),
                // Aligned and in the base's register file, which is all that some operands allow.
                (_, 2..5) => base.word.get(field) & 256 | (4 * rng.u64(..64)),
                _ => rng.u64(..),
            };
            if let Some(reading) = site.vary(word, &free, &mut self.rng, draw) {
                self.tally.add(self.disassembler, &reading);
            }
        }
        true
    }
}

/// Random bits, thinned out so that unused fields are often zero, except where most opcodes are.
fn blind_word(rng: &mut Rng) -> Word {
    let rounds = rng.u8(1..4);
    let mut random = || {
        let mut code = [0; 20];
        rng.fill(&mut code);
        Word::new(&code, false)
    };
    let thin = (0..rounds).map(|_| random()).reduce(Bits::and).unwrap_or(Word::ZERO);
    thin.with(Field::new(16, 16), rng.u64(..))
}
