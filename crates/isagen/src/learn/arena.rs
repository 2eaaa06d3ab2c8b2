//! The pieces and shapes of one generation, each stored once.

use std::collections::HashMap;
use std::hash::Hash;

use wavesight_isa::generator_support::{Encoding, Piece, PieceId, Printer, Shape, ShapeId};

use super::slots::{Sample, Slot};

pub struct Interned<T> {
    pub items: Vec<T>,
    ids: HashMap<T, u16>,
}

impl<T: Clone + Eq + Hash> Interned<T> {
    pub fn add(&mut self, item: T) -> u16 {
        *self.ids.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            u16::try_from(self.items.len() - 1).expect("a table has fewer than 65,536 entries")
        })
    }
}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ids: HashMap::new() }
    }
}

#[derive(Default)]
pub struct Arena {
    pub pieces: Interned<Piece>,
    pub shapes: Interned<Shape>,
}

impl Arena {
    pub fn add(&mut self, piece: Piece) -> PieceId {
        PieceId(self.pieces.add(piece))
    }

    pub fn add_shape(&mut self, shape: Shape) -> ShapeId {
        ShapeId(self.shapes.add(shape))
    }

    pub fn get(&self, id: PieceId) -> &Piece {
        &self.pieces.items[usize::from(id.0)]
    }

    pub fn print(&self, piece: &Piece, encoding: &Encoding, sample: &Sample) -> String {
        let mut text = String::new();
        Printer::new(&self.pieces.items, &sample.word, encoding, sample.size, &mut text)
            .piece(piece);
        text
    }

    /// Whether the disassembler, given `piece`, prints what LLVM printed in `slot` of each sample.
    pub fn explains<'s>(
        &self,
        piece: &Piece,
        encoding: &Encoding,
        slot: &Slot,
        samples: impl IntoIterator<Item = &'s Sample>,
    ) -> bool {
        let mut ours = String::with_capacity(64);
        samples.into_iter().all(|sample| {
            let Some(theirs) = sample.get(slot) else { return true };
            ours.clear();
            Printer::new(&self.pieces.items, &sample.word, encoding, sample.size, &mut ours)
                .piece(piece);
            ours == theirs
        })
    }
}
