//! Builds a new piece for one slot, from the bits that the slot depends on.
//!
//! Some of those bits are *data*, printed as a register or number. The others are a *selector*, and
//! every value of the selector gets a piece of its own.

use wavesight_isa::generator_support::{Field, Format, Piece, PieceId, Word};
use wavesight_sqtt::Generation;

use super::arena::Arena;
use super::guess;
use super::sample_set::SampleSet;
use super::slots::{Sample, Slot};
use crate::bits::{Bits, mask, width};

const MAX_SELECTOR_BITS: u32 = 11;

#[derive(Clone, Copy)]
enum Data<'a> {
    Operands(&'a [Field]),
    Number(Field),
    None,
}

pub struct Fit<'a> {
    pub arena: &'a mut Arena,
    pub sample_set: &'a SampleSet<'a>,
    pub slot: &'a Slot,
    pub samples: &'a [Sample],
    /// The examples of the first option that nothing fitted.
    pub stumped_by: Vec<Sample>,
}

impl Fit<'_> {
    pub fn piece(&mut self, bits: Word) -> Option<PieceId> {
        let layout = self.sample_set.site.layout;
        // The lowest bit of a register pair changes nothing.
        let mostly_used = |field: &Field| bits.get(*field) | 1 == field.max();
        let operands: Vec<_> =
            layout.operands().chain(layout.overlays.iter().copied()).filter(mostly_used).collect();
        let longest_run = match self.sample_set.site.encoding.format {
            // Packed counters leave gaps.
            Format::Sopp if bits != Word::ZERO => Some(Field::new(0, 16)),
            _ => bits
                .runs()
                .into_iter()
                .max_by_key(|run| run.width)
                .filter(|run| (3..=64).contains(&run.width)),
        };

        let mut plans = Vec::new();
        if matches!(self.slot, Slot::Operand(_)) && !operands.is_empty() {
            let selector = bits.without(mask(&operands));
            // Where tuples must be aligned, LLVM gives an image's odd register another width.
            let with_parity = selector.with(Field::bit(operands[0].low), 1);
            plans.extend(
                [selector, with_parity].map(|selector| (Data::Operands(&operands), selector)),
            );
        }
        if let Some(run) = longest_run {
            plans.push((Data::Number(run), bits.without(mask(&[run]))));
            plans.extend(self.name_bits(run).map(|names| (Data::Number(run), names)));
        }
        plans.push((Data::None, bits));
        plans.into_iter().find_map(|(data, selector)| self.choice(data, &selector.runs()))
    }

    /// The part of `field` that has names, if it holds a hardware register or a message.
    fn name_bits(&self, field: Field) -> Option<Word> {
        let shows = |start| self.samples.iter().any(|sample| sample.raw(self.slot).contains(start));
        let names = match self.sample_set.site.encoding.generation {
            _ if shows("hwreg(") => 0x3f,
            _ if !shows("sendmsg(") => return None,
            Generation::Gfx9 | Generation::Gfx10 => 0x37f,
            _ => 0xff,
        };
        Some(Word::ZERO.with(field, names))
    }

    fn choice(&mut self, data: Data, selector: &[Field]) -> Option<PieceId> {
        if width(selector) > MAX_SELECTOR_BITS {
            return None;
        }
        let mut options = Vec::new();
        for value in 0..1 << width(selector) {
            let seen = self.samples.iter().filter(|sample| sample.word.gather(selector) == value);
            let seen: Vec<_> = seen.filter(|sample| sample.get(self.slot).is_some()).collect();
            let made = self.examples(self.sample_set.base.word.scatter(selector, value), data);
            let made = made.iter().filter(|sample| sample.word.gather(selector) == value);
            let examples: Vec<_> =
                made.filter(|sample| sample.get(self.slot).is_some()).chain(seen).collect();
            let option = self.option(data, &examples, options.last().copied());
            if option.is_none() && self.stumped_by.is_empty() {
                self.stumped_by = examples.into_iter().cloned().collect();
            }
            options.push(option?);
        }
        Some(self.simplest_choice(selector, options))
    }

    /// Gives examples of the text of `word`, as it is and with distinctive values in the data
    /// fields.
    fn examples(&self, word: Word, data: Data) -> Vec<Sample> {
        let (site, mut words, mut readings) = (&self.sample_set.site, Vec::new(), Vec::new());
        match data {
            Data::Operands(fields) => {
                // Different values, so that the items of a list can be told apart.
                let ascending = (1..).zip(fields).fold(word, |all, (step, &field)| {
                    all.with(field, word.get(field) & 256 | (8 * step))
                });
                let descending = (0..)
                    .zip(fields)
                    .fold(word, |all, (step, &field)| all.with(field, 216 - 8 * step));
                words.extend([ascending, descending]);
                for &field in fields.iter().filter(|field| site.layout.sources.contains(field)) {
                    readings.extend(site.sweep(word, field));
                }
            }
            Data::Number(field) => {
                words.extend([0, 1, 65, 0xf800, u64::MAX].map(|value| word.with(field, value)))
            }
            Data::None => {}
        }
        let plain = std::iter::once(word).chain(words).filter_map(|word| site.read(word));
        plain.chain(readings).filter_map(|reading| self.sample_set.sample(reading)).collect()
    }

    fn option(
        &mut self,
        data: Data,
        examples: &[&Sample],
        previous: Option<PieceId>,
    ) -> Option<PieceId> {
        let Some(text) =
            examples.iter().map(|example| example.raw(self.slot)).find(|text| !text.is_empty())
        else {
            return Some(self.arena.add(if examples.is_empty() {
                Piece::Invalid
            } else {
                Piece::Text("".into())
            }));
        };
        let (arena, encoding) = (&*self.arena, &self.sample_set.site.encoding);
        let fits =
            |piece: &Piece| arena.explains(piece, encoding, self.slot, examples.iter().copied());
        let previous = previous.map(|id| arena.get(id).clone());
        let constant = || Some(Piece::Text(text.into())).filter(fits);
        let piece = previous.filter(fits).or_else(|| match data {
            Data::Operands(fields) => {
                guess::operands(text, fields).map(Piece::Operand).find(fits).or_else(constant)
            }
            Data::Number(field) => {
                guess::numbers(text, field).map(Piece::Number).find(fits).or_else(constant)
            }
            Data::None => constant(),
        });
        match (piece, data) {
            (Some(piece), _) => Some(self.arena.add(piece)),
            (None, Data::Operands(fields)) => self.list(fields, examples),
            (None, _) => None,
        }
    }

    /// Image addresses such as `[v4, v[8:9], v2]`.
    fn list(&mut self, fields: &[Field], examples: &[&Sample]) -> Option<PieceId> {
        let items = |example: &Sample| -> Option<Vec<String>> {
            let inside = example.raw(self.slot).strip_prefix(", [")?.strip_suffix(']')?;
            let lead = |index| if index == 0 { ", [" } else { ", " };
            Some(
                inside
                    .split(", ")
                    .enumerate()
                    .map(|(index, item)| format!("{}{item}", lead(index)))
                    .collect(),
            )
        };
        let lists: Vec<_> = examples.iter().map(|example| items(example)).collect::<Option<_>>()?;
        let (encoding, mut pieces) = (&self.sample_set.site.encoding, Vec::new());
        for (index, item) in lists[0].iter().enumerate() {
            let fits = |piece: &Piece| {
                examples.iter().zip(&lists).all(|(example, list)| {
                    list.get(index) == Some(&self.arena.print(piece, encoding, example))
                })
            };
            let piece = guess::operands(item, fields).map(Piece::Operand).find(fits)?;
            pieces.push(self.arena.add(piece));
        }
        pieces.push(self.arena.add(Piece::Text("]".into())));
        let list = Piece::Sequence(pieces.into());
        self.arena
            .explains(&list, encoding, self.slot, examples.iter().copied())
            .then(|| self.arena.add(list))
    }

    /// Leaves out the selector bits that change nothing.
    fn simplest_choice(&mut self, selector: &[Field], options: Vec<PieceId>) -> PieceId {
        let matters =
            |bit: &u32| (0..options.len()).any(|value| options[value] != options[value ^ 1 << bit]);
        let kept = (0..width(selector)).filter(matters).fold(0, |kept, bit| kept | 1 << bit);
        if kept == 0 {
            return options[0];
        }
        let options = (0..options.len())
            .filter(|value| value & !kept == 0)
            .map(|value| options[value])
            .collect();
        let selector = Word::ZERO.scatter(selector, kept).runs().into();
        self.arena.add(Piece::Choice { selector, options })
    }
}
