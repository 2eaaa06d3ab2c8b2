//! Translates GPU addresses into places in code objects.

use std::collections::BTreeMap;

use crate::{CodeObjectId, Pc};

/// Disjoint address ranges, each of one code object.
#[derive(Clone, Debug, Default)]
pub(crate) struct AddressMap {
    /// The end and the owner of each range, by its start.
    ranges: BTreeMap<u64, (u64, CodeObjectId)>,
}

impl AddressMap {
    /// Adds a range, which displaces every range that it overlaps.
    pub fn insert(&mut self, id: CodeObjectId, start: u64, size: u64) {
        let end = start.saturating_add(size);
        if start == end {
            return;
        }
        while let Some((&other, &(other_end, _))) = self.ranges.range(..end).next_back()
            && other_end > start
        {
            self.ranges.remove(&other);
        }
        self.ranges.insert(start, (end, id));
    }

    /// Removes the range of `id`, unless another has displaced it.
    pub fn remove(&mut self, id: CodeObjectId, start: u64) {
        if self.ranges.get(&start).is_some_and(|&(_, owner)| owner == id) {
            self.ranges.remove(&start);
        }
    }

    pub fn translate(&self, address: u64) -> Pc {
        match self.ranges.range(..=address).next_back() {
            Some((&start, &(end, id))) if address < end => Pc::new(id, address - start),
            _ => Pc::raw(address),
        }
    }
}
