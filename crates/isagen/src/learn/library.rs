//! Finds the piece for a slot, among those already learned if possible.

use std::collections::HashMap;

use anyhow::{Result, bail};
use wavesight_isa::generator_support::{Encoding, Format, Piece, PieceId, Word};

use super::arena::Arena;
use super::fit::Fit;
use super::sample_set::SampleSet;
use super::slots::{Sample, Slot};
use crate::bits::{Bits, dwords};
use crate::probe::Path;

#[derive(Default)]
pub struct Library {
    pub arena: Arena,
    by_bits: HashMap<(Slot, Word), Vec<PieceId>>,
    /// What each slot of each instruction was on the targets so far.
    by_instruction: HashMap<(Encoding, Path, Slot, Word), PieceId>,
}

impl Library {
    pub fn piece(&mut self, sample_set: &SampleSet, slot: &Slot) -> Result<PieceId> {
        let (encoding, bits) = (sample_set.site.encoding, sample_set.evident_bits(slot));
        let explains = |id: &PieceId| {
            self.arena.explains(self.arena.get(*id), &encoding, slot, &sample_set.samples)
        };
        let instruction = (encoding, sample_set.site.path(), slot.clone(), bits);
        // Targets differ in a few names of registers and messages, which samples would miss.
        let has_names = matches!(encoding.format, Format::Sop1 | Format::Sopk | Format::Sopp);
        if let Some(id) =
            self.by_instruction.get(&instruction).filter(|id| !has_names && explains(id))
        {
            return Ok(*id);
        }

        let mut known = self.by_bits.get(&(slot.clone(), bits)).into_iter().flatten().copied();
        let id = match known
            .find(|id| explains(id) && self.explains_rare_options(*id, sample_set, slot))
        {
            Some(id) => id,
            None => {
                let id = self.learn(sample_set, slot, bits)?;
                self.by_bits.entry((slot.clone(), bits)).or_default().push(id);
                id
            }
        };
        self.by_instruction.insert(instruction, id);
        Ok(id)
    }

    /// Tries the options of a choice that random samples are likely to have missed.
    fn explains_rare_options(&self, id: PieceId, sample_set: &SampleSet, slot: &Slot) -> bool {
        let piece = self.arena.get(id);
        let Piece::Choice { selector, options } = piece else { return true };
        let is_rare = |&value: &usize| match slot {
            Slot::Operand(_) if options.len() > 8 => true,
            _ => options.len() <= 128 && *self.arena.get(options[value]) == Piece::Invalid,
        };
        let words = (0..options.len())
            .filter(is_rare)
            .map(|value| sample_set.base.word.scatter(selector, value));
        let mut samples = words.filter_map(|word| sample_set.sample(sample_set.site.read(word)?));
        samples.all(|sample| self.arena.explains(piece, &sample_set.site.encoding, slot, [&sample]))
    }

    fn learn(&mut self, sample_set: &SampleSet, slot: &Slot, mut bits: Word) -> Result<PieceId> {
        let random = sample_set.random_samples(1, 128);
        let samples: Vec<Sample> = sample_set.samples.iter().chain(&random).cloned().collect();
        // A bit may matter only when another is set, so look for more at other words.
        let mut examples = Vec::new();
        for batch in random.chunks(16).map(Some).chain([None]) {
            let mut fit = Fit {
                arena: &mut self.arena,
                sample_set,
                slot,
                samples: &samples,
                stumped_by: Vec::new(),
            };
            if let Some(id) = fit.piece(bits) {
                return Ok(id);
            }
            examples = fit.stumped_by;
            bits = batch
                .into_iter()
                .flatten()
                .fold(bits, |bits, sample| bits.or(sample_set.bits_at(sample, slot)));
        }
        let shown = |sample: &Sample| {
            format!("{} {:?}", dwords(&sample.word.0[..sample.size as usize]), sample.raw(slot))
        };
        examples.dedup_by(|a, b| a.raw(slot) == b.raw(slot));
        let examples: Vec<_> = examples.iter().take(40).map(shown).collect();
        bail!(
            "no piece explains {slot:?}, which depends on {:?}:\n{}",
            bits.runs(),
            examples.join("\n")
        )
    }
}
