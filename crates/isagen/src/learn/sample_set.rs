//! The samples from which the form of one instruction is learned.

use fastrand::Rng;
use wavesight_isa::generator_support::{Extension, Field, LITERAL, WIDE_LITERAL, Word};

use super::slots::{Sample, Slot};
use crate::bits::{Bits, mask};
use crate::probe::{AcceptedWord, Site, dpp_control};

const RANDOM_SAMPLES: usize = 32;
/// The widths of an image's operands depend on ten bits together.
const RANDOM_IMAGE_SAMPLES: usize = 96;

pub struct SampleSet<'a> {
    pub site: &'a Site<'a>,
    pub base: Sample,
    /// The fields that may change. `samples` starts with one sample for each, changed only there.
    free: Vec<Field>,
    pub samples: Vec<Sample>,
    /// The sources in which a literal makes the instruction longer.
    pub literal_sources: Vec<Field>,
}

impl<'a> SampleSet<'a> {
    pub fn new(site: &'a Site<'a>, base: Sample, flips: Vec<(Field, Sample)>) -> Self {
        let (free, samples) = flips.into_iter().unzip();
        let mut sample_set = Self { site, base, free, samples, literal_sources: Vec::new() };
        let used: Vec<_> =
            site.layout.operands().filter(|field| sample_set.free.contains(field)).collect();
        for field in used {
            // LLVM reads a literal even for a scalar destination.
            let codes = [LITERAL, WIDE_LITERAL].into_iter();
            let literal =
                codes.filter_map(|code| site.read(sample_set.base.word.with(field, code))).next();
            if literal.is_some_and(|literal| literal.size > sample_set.base.size) {
                sample_set.literal_sources.push(field);
            }
            if site.layout.sources.contains(&field) {
                let swept: Vec<_> = site
                    .sweep(sample_set.base.word, field)
                    .filter_map(|reading| sample_set.sample(reading))
                    .collect();
                sample_set.samples.extend(swept);
            }
        }
        sample_set.samples.push(sample_set.base.clone());
        // All flags at once show the order of the modifiers.
        let flags: Vec<_> =
            sample_set.free.iter().copied().filter(|field| field.width == 1).collect();
        let flagged = site.read(sample_set.base.word.or(mask(&flags)));
        sample_set.samples.extend(flagged.and_then(|reading| sample_set.sample(reading)));
        let count = if site.is_image() { RANDOM_IMAGE_SAMPLES } else { RANDOM_SAMPLES };
        sample_set.samples.extend(sample_set.random_samples(0, count));
        sample_set
    }

    /// `reading` as a sample, if it has the slots of this form.
    pub fn sample(&self, reading: AcceptedWord) -> Option<Sample> {
        if self.site.encoding.extension != Extension::None && self.is_misprinted(&reading) {
            return None;
        }
        Some(Sample::new(reading, self.site.encoding.format))
            .filter(|sample| sample.is_like(&self.base))
    }

    /// In a few DPP instructions LLVM takes the wrong field for a source. It then prints a constant's
    /// code instead of its value, or decodes the lane control as a constant. Tables must not learn that.
    fn is_misprinted(&self, AcceptedWord { word, text, .. }: &AcceptedWord) -> bool {
        let shows_code = |&source: &Field| match word.get(source) {
            code @ 128..256 => text.contains(&format!("{code:#x}")),
            _ => false,
        };
        let hides_control = |control: u64| {
            let [a, b, c, d] = [0, 2, 4, 6].map(|low| control >> low & 3);
            (128..256).contains(&control) && !text.contains(&format!("quad_perm:[{a},{b},{c},{d}]"))
        };
        self.site.layout.sources.iter().any(shows_code)
            || dpp_control(&self.site.encoding, word).is_some_and(hides_control)
    }

    pub fn random_samples(&self, seed: u64, count: usize) -> Vec<Sample> {
        let mut rng = Rng::with_seed(seed);
        let draw = |field: Field, rng: &mut Rng| match field.width {
            1 => rng.u64(..),
            // Aligned, and of the same register file, so that LLVM has little to object to.
            7 | 9 => self.base.word.get(field) & 256 | (8 * rng.u64(..12)),
            _ if rng.bool() => 8 * rng.u64(..28),
            _ => rng.u64(..224),
        };
        let readings =
            (0..count).filter_map(|_| self.site.vary(self.base.word, &self.free, &mut rng, draw));
        readings.filter_map(|reading| self.sample(reading)).collect()
    }

    /// The operands, then the modifiers in the order in which LLVM prints them.
    pub fn slots(&self) -> Vec<Slot> {
        let mut lists: Vec<Vec<&str>> =
            self.samples.iter().map(|sample| sample.modifier_names().collect()).collect();
        let mut slots: Vec<_> = (0..self.base.operands()).map(Slot::Operand).collect();
        loop {
            let never_follows = |name: &&str| {
                !lists.iter().any(|list| list.iter().skip(1).any(|other| other == name))
            };
            let Some(next) =
                lists.iter().filter_map(|list| list.first().copied()).find(never_follows)
            else {
                return slots;
            };
            lists.iter_mut().for_each(|list| list.retain(|&name| name != next));
            lists.retain(|list| !list.is_empty());
            slots.push(Slot::Modifier(next.into()));
        }
    }

    /// The fields that change `slot` of the base.
    pub fn evident_bits(&self, slot: &Slot) -> Word {
        let changed = self
            .free
            .iter()
            .zip(&self.samples)
            .filter(|(_, sample)| differ(&self.base, sample, slot));
        changed.fold(Word::ZERO, |bits, (&field, _)| bits.with(field, u64::MAX))
    }

    /// The bits that change `slot` of `sample`.
    pub fn bits_at(&self, sample: &Sample, slot: &Slot) -> Word {
        let changes = |&bit: &Field| {
            let flipped = self
                .site
                .read(sample.word.xor(mask(&[bit])))
                .and_then(|reading| self.sample(reading));
            flipped.is_some_and(|flipped| differ(sample, &flipped, slot))
        };
        mask(&self.site.single_bits(self.base.size).filter(changes).collect::<Vec<_>>())
    }
}

/// An operand can turn invalid because of another, but a modifier only through its own bits.
fn differ(a: &Sample, b: &Sample, slot: &Slot) -> bool {
    match slot {
        Slot::Operand(_) => a.get(slot).zip(b.get(slot)).is_some_and(|(a, b)| a != b),
        Slot::Modifier(_) => a.raw(slot) != b.raw(slot),
    }
}
