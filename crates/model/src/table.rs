//! A value for each instruction.

use std::collections::BTreeMap;

use wavesight_sqtt::Pc;

const WORD_BYTES: u64 = 4;
const PAGE_WORDS: usize = 256;
const PAGE_BYTES: u64 = WORD_BYTES * PAGE_WORDS as u64;

/// A dense table of `T` by PC, with pages only where it was used.
///
/// Successive instructions are nearly always on one page, where an access is a comparison and an
/// index.
pub struct PcTable<T> {
    /// The pages, one after the other.
    values: Vec<T>,
    index_by_start: BTreeMap<Pc, usize>,
    current_start: Pc,
    current: usize,
}

impl<T> Default for PcTable<T> {
    fn default() -> Self {
        // No page starts at an odd address.
        let current_start = Pc::raw(1);
        Self { values: Vec::new(), index_by_start: BTreeMap::new(), current_start, current: 0 }
    }
}

impl<T: Default> PcTable<T> {
    /// The value for `pc`, which starts as the default.
    #[inline]
    pub fn at(&mut self, pc: Pc) -> &mut T {
        let index = self.index_of(pc);
        &mut self.values[index]
    }

    /// Calls `change` with the value for each of some `items`, and the rest of that item.
    #[inline(always)]
    pub fn change_each<const N: usize, U>(
        &mut self,
        items: [(Pc, U); N],
        change: impl Fn(&mut T, U),
    ) {
        // A processor may hold back loads until it knows where all earlier stores go.
        let mut indexes = [0; N];
        indexes.iter_mut().zip(&items).for_each(|(index, item)| *index = self.index_of(item.0));
        indexes
            .into_iter()
            .zip(items)
            .for_each(|(index, item)| change(&mut self.values[index], item.1));
    }

    #[inline(always)]
    fn index_of(&mut self, pc: Pc) -> usize {
        let start = Pc { address: pc.address & !(PAGE_BYTES - 1), ..pc };
        if start != self.current_start {
            self.turn_to(start);
        }
        self.current + (pc.address % PAGE_BYTES / WORD_BYTES) as usize
    }

    #[cold]
    fn turn_to(&mut self, start: Pc) {
        self.current_start = start;
        self.current = *self.index_by_start.entry(start).or_insert_with(|| {
            self.values.resize_with(self.values.len() + PAGE_WORDS, T::default);
            self.values.len() - PAGE_WORDS
        });
    }

    /// Every word of the pages in use, by PC. Most values are still the default.
    pub fn iter(&self) -> impl Iterator<Item = (Pc, &T)> {
        self.index_by_start.iter().flat_map(|(&start, &index)| {
            self.values[index..][..PAGE_WORDS].iter().zip(0..).map(move |(value, word)| {
                (Pc { address: start.address + word * WORD_BYTES, ..start }, value)
            })
        })
    }

    /// Calls `add` on each of `other`'s values and the one here for the same PC.
    pub fn merge(&mut self, other: &Self, add: impl Fn(&mut T, &T)) {
        other.iter().for_each(|(pc, value)| add(self.at(pc), value));
    }
}

#[cfg(test)]
mod tests {
    use wavesight_sqtt::CodeObjectId;

    use super::*;

    #[test]
    fn values_stay_apart_and_come_back_in_order() {
        let pcs =
            [Pc::raw(u64::MAX - 3), Pc::new(CodeObjectId(1), 1020), Pc::new(CodeObjectId(1), 1024)];
        let mut table = PcTable::<u32>::default();
        for index in [2, 0, 1, 2, 1, 2] {
            *table.at(pcs[index]) += 1;
        }
        let used: Vec<_> = table.iter().filter(|(_, n)| **n > 0).map(|(pc, n)| (pc, *n)).collect();
        assert_eq!(used, [(pcs[0], 1), (pcs[1], 2), (pcs[2], 3)]);
    }
}
