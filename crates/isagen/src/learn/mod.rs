//! Derives the tables of one generation from LLVM's answers.
//!
//! For each opcode: find a word that LLVM accepts, change each of its fields to see which part of
//! the text follows it ([`sample_set`]), and give each part ([`slots`]) a piece that prints the
//! same on all samples ([`library`], [`fit`]). Candidates are tried with the disassembler's own
//! printer.

mod arena;
mod emit;
mod fit;
mod guess;
mod library;
mod sample_set;
mod slots;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use wavesight_isa::Target;
use wavesight_isa::generator_support::{Encoding, Form, Format, Piece, Shape, ShapeId, Word};

use crate::bits::Bits;
use crate::probe::{AcceptedWord, Case, Flip, Layout, Oracle, Site, opcode_space, with_extensions};
use crate::worker::Worker;
use library::Library;
use sample_set::SampleSet;
use slots::Sample;

/// The ends of a mnemonic that name its encoding. They go in the shape, so one row serves them all.
const SUFFIXES: [&str; 5] = ["_e64_dpp", "_e32", "_e64", "_dpp", "_sdwa"];

/// What an opcode is on some targets.
#[derive(PartialEq)]
struct LearnedOpcode {
    stem: String,
    /// By `Extension`.
    shapes: Vec<Option<ShapeId>>,
}

/// For each opcode its rows, each with the set of targets that it holds for.
type LearnedOpcodes = BTreeMap<Format, BTreeMap<usize, Vec<(LearnedOpcode, u32)>>>;

/// The text of the table file for `targets`, which are of one generation.
pub fn table(worker: &Worker, targets: &[Target]) -> Result<String> {
    let generation = targets.first().context("a table needs a target")?.generation();
    let (space, mut library, mut rows) =
        (opcode_space(generation), Library::default(), LearnedOpcodes::new());
    for (column, &target) in targets.iter().enumerate() {
        let oracle = Oracle::new(worker, target)?;
        for &(encoding, skeleton) in &space {
            let mut learner = Learner { library: &mut library, stem: None };
            let row = learner
                .row(&oracle, encoding, skeleton)
                .with_context(|| format!("{target}, {encoding:?}"));
            let Some(row) = row? else { continue };
            let known =
                rows.entry(encoding.format).or_default().entry(encoding.opcode).or_default();
            match known.iter_mut().find(|(known, _)| *known == row) {
                Some((_, targets)) => *targets |= 1 << column,
                None => known.push((row, 1 << column)),
            }
        }
    }
    Ok(emit::file(
        &targets.iter().map(|target| target.name()).collect::<Vec<_>>(),
        targets[0].llvm_version(),
        &library.arena,
        &rows,
    ))
}

/// Learns one opcode on one target.
struct Learner<'a> {
    library: &'a mut Library,
    stem: Option<String>,
}

impl Learner<'_> {
    fn row(
        &mut self,
        oracle: &Oracle,
        plain: Encoding,
        skeleton: Word,
    ) -> Result<Option<LearnedOpcode>> {
        let mut shapes = Vec::new();
        for encoding in with_extensions(plain) {
            let layout = Layout::of(&encoding);
            shapes
                .push(self.shape(&Site::new(oracle, encoding, &layout, skeleton), &layout.cases)?);
            if self.stem.is_none() {
                return Ok(None);
            }
        }
        while shapes.pop_if(|shape| shape.is_none()).is_some() {}
        Ok(self.stem.take().map(|stem| LearnedOpcode { stem, shapes }))
    }

    fn shape(&mut self, site: &Site, cases: &[Case]) -> Result<Option<ShapeId>> {
        let [case, cases @ ..] = cases else {
            return site.base().map(|base| self.shape_around(site, base)).transpose();
        };
        let then = self.shape(&site.given(*case, true), cases)?;
        let otherwise = self.shape(&site.given(*case, false), cases)?;
        Ok(self.branch(site, *case, then, otherwise))
    }

    fn shape_around(&mut self, site: &Site, base: AcceptedWord) -> Result<ShapeId> {
        let sample = |reading| Sample::new(reading, site.encoding.format);
        let base_sample = sample(base.clone());
        let mut flips = Vec::new();
        for Flip { field, reading } in site.flips(&base) {
            let flipped = sample(reading.clone());
            if flipped.is_like(&base_sample) && flipped.size == base.size {
                flips.push((field, flipped));
            } else if field.width == 1 {
                // This is a bit that changes the operands, such as the one that gives an atomic a
                // result.
                let case = Case {
                    field,
                    equals: flipped.word.get(field),
                    otherwise: base.word.get(field),
                };
                let otherwise = self.shape_around(&site.given(case, false), base)?;
                let then = self.shape_around(&site.given(case, true), reading)?;
                return Ok(self.branch(site, case, Some(then), Some(otherwise)).unwrap_or(then));
            }
        }
        let mnemonic = base_sample.mnemonic().to_owned();
        self.form(&SampleSet::new(site, base_sample, flips)).context(mnemonic)
    }

    fn form(&mut self, sample_set: &SampleSet) -> Result<ShapeId> {
        let mnemonic = sample_set.base.mnemonic();
        let bare =
            SUFFIXES.iter().find_map(|suffix| mnemonic.strip_suffix(suffix)).unwrap_or(mnemonic);
        let stem = self.stem.get_or_insert_with(|| bare.to_owned());
        let suffix =
            mnemonic.strip_prefix(&**stem).with_context(|| format!("its opcode is also {stem}"))?;

        let mut pieces = Vec::new();
        if !suffix.is_empty() {
            pieces.push(self.library.arena.add(Piece::Text(suffix.into())));
        }
        for slot in sample_set.slots() {
            pieces.push(self.library.piece(sample_set, &slot)?);
        }
        let form = Form {
            size: sample_set.base.size,
            literal_sources: sample_set.literal_sources.clone().into(),
            pieces: pieces.into(),
        };
        Ok(self.library.arena.add_shape(Shape::Form(form)))
    }

    fn branch(
        &mut self,
        site: &Site,
        case: Case,
        then: Option<ShapeId>,
        otherwise: Option<ShapeId>,
    ) -> Option<ShapeId> {
        let Case { field, equals, .. } = case;
        let size = |value| site.encoding.bare_size(&Word::ZERO.with(field, value));
        // Hardware ignores fields that an opcode has no use for, even where LLVM objects to them.
        let one_will_do =
            (then.is_none() || otherwise.is_none()) && size(equals) == size(case.otherwise);
        if then == otherwise || one_will_do {
            return then.or(otherwise);
        }
        Some(self.library.arena.add_shape(Shape::If { field, equals, then, otherwise }))
    }
}
