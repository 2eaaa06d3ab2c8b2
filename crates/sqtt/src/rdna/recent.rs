//! The five slots that last issued a vector instruction, which an MI400 `VALU` token chooses among.

/// The value of an entry that no token has set. It selects slot 31, but does not equal an entry
/// that names that slot.
pub(crate) const UNSET: u8 = 32 + 31;

#[derive(Clone, Copy, Debug)]
pub(crate) struct RecentSlots(pub [u8; 5]);

impl RecentSlots {
    pub const NEW: Self = Self([UNSET; 5]);

    /// The slot that a `VALU` token means.
    pub fn select(&mut self, selector: u8) -> u8 {
        let position = if selector < 14 { selector / 4 } else { 4 };
        let entry = self.0[usize::from(position)];
        self.promote(entry);
        entry % 32
    }

    /// Takes note of an `INST` token.
    pub fn observe(&mut self, slot: u8, code: u16) {
        if (10..=14).contains(&(code as u8)) {
            self.promote(slot);
        }
    }

    fn promote(&mut self, entry: u8) {
        if self.0[0] != entry {
            let position = self.0.iter().rposition(|&other| other == entry).unwrap_or(4);
            self.0.copy_within(..position, 1);
            self.0[0] = entry;
        }
    }
}
