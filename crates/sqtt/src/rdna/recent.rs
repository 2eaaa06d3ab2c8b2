//! The five slots that last issued a vector instruction, which an MI400 `VALU` token chooses among.

use std::hint::select_unpredictable;

/// The value of an entry that no token has set. It selects slot 31, but does not equal an entry
/// that names that slot.
pub(crate) const UNSET: u8 = 32 + 31;

#[derive(Clone, Copy, Debug)]
pub(crate) struct RecentSlots(pub [u8; 5]);

impl RecentSlots {
    pub const NEW: Self = Self([UNSET; 5]);

    /// The slot that a `VALU` token means.
    #[inline]
    pub fn select(&mut self, selector: u8) -> u8 {
        let position = if selector < 14 { selector / 4 } else { 4 };
        let entry = self.0[usize::from(position)];
        self.promote(entry);
        entry % 32
    }

    /// Takes note of an `INST` token.
    #[inline]
    pub fn observe(&mut self, slot: u8, code: u16) {
        if Self::heeds_code(code) {
            self.promote(slot);
        }
    }

    /// Whether an `INST` token with this code can change it.
    #[inline(always)]
    pub fn heeds_code(code: u16) -> bool {
        (code as u8).wrapping_sub(10) <= 4
    }

    /// Whether a `VALU` token with this selector can.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn heeds_selector(selector: u8) -> bool {
        selector >= 4
    }

    /// Moves `entry` to the front, unless it is there, in place of its last copy or of the last
    /// entry. Where it is found is hard to predict, so this works on a whole word.
    #[inline(always)]
    fn promote(&mut self, entry: u8) {
        const ONES: u64 = 0x01_0101_0101;
        let [a, b, c, d, e] = self.0;
        let all = u64::from_le_bytes([a, b, c, d, e, 0, 0, 0]);
        // Entries are below 128, so the top bit of a byte says whether it differs.
        let copies = !((all ^ (ONES * u64::from(entry))) + 0x7F * ONES) & (0x80 * ONES);
        let place = select_unpredictable(copies == 0, 0x80 << 32, copies);
        let moved = u64::MAX >> place.leading_zeros();
        let promoted = (all << 8 | u64::from(entry)) & moved | all & !moved;
        let [a, b, c, d, e, ..] = select_unpredictable(a == entry, all, promoted).to_le_bytes();
        self.0 = [a, b, c, d, e];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_moves_to_the_front_from_its_last_place() {
        let after = |entries, slot| {
            let mut recent = RecentSlots(entries);
            recent.observe(slot, 10);
            recent.0
        };
        assert_eq!(after([1, 2, 3, 4, 5], 3), [3, 1, 2, 4, 5]);
        assert_eq!(after([1, 2, 3, 4, 5], 0), [0, 1, 2, 3, 4]);
        assert_eq!(after([1, 2, 1, 4, 5], 1), [1, 2, 1, 4, 5]);
        assert_eq!(after([1, 2, 3, 2, UNSET], 2), [2, 1, 2, 3, UNSET]);
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn it_heeds_exactly_the_selectors_that_change_it() {
        for selector in 0..16 {
            let mut recent = RecentSlots([1, 2, 3, 4, 5]);
            recent.select(selector);
            assert_eq!(recent.0[0] != 1, RecentSlots::heeds_selector(selector), "{selector}");
        }
    }
}
