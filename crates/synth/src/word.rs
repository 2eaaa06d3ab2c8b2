//! Builds a token from its bit fields.

/// The bits of one token, the first in bit 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Word(pub u128);

impl Word {
    /// Sets the `width` bits from bit `low` up.
    #[track_caller]
    pub fn with(self, low: u32, width: u32, value: impl Into<u64>) -> Self {
        let value = u128::from(value.into());
        assert!(value >> width == 0, "{value} does not fit the {width} bits from bit {low}");
        Self(self.0 | value << low)
    }

    pub fn flag(self, bit: u32, value: bool) -> Self {
        self.with(bit, 1, value)
    }
}
