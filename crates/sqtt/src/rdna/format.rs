//! The shape of the table that describes a generation from gfx10 on.

use super::codes::Code;
use super::fields::Fields;
use super::shuffles::Shuffles;
use crate::Generation;
use crate::bits::Field;
use crate::registers::ResourceUnits;

/// Everything in which generations differ.
#[derive(Debug)]
pub(crate) struct Format {
    pub generation: Generation,
    /// The layout of the token that starts with each value of a byte.
    pub rows: [TokenLayout; 256],
    /// The same layouts, in the form that the vector path looks up.
    pub shuffles: Shuffles,
    pub fields: Fields,
    /// What each code of an `INST` token means.
    pub codes: [Code; 512],
    pub units: ResourceUnits,
    pub quirks: Quirks,
}

impl Format {
    /// The length of the tokens of `kind`, of which there is one type.
    #[cfg(target_arch = "x86_64")]
    pub const fn nibbles_of(&self, kind: Kind) -> usize {
        let mut byte = 0;
        while self.rows[byte].kind as u8 != kind as u8 {
            byte += 1;
        }
        self.rows[byte].nibbles as usize
    }

    /// The layout of the token that starts with `head`.
    #[inline(always)]
    pub fn row(&self, head: u32) -> &TokenLayout {
        &self.rows[usize::from(head as u8)]
    }
}

/// Behaviour that only some generations have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quirks {
    /// A `READY` token describes the cycle before its own, so it goes before the other tokens of
    /// its own cycle.
    pub ready_is_late: bool,
    /// A barrier is reported on arrival, and lasts until the wave's next token.
    pub barrier_lasts: bool,
    /// A `TIMESTAMP` has a kind (1 time, 2 real time) in place of two flags.
    pub timestamp_has_kind: bool,
    /// Whether a real-time sample that does not advance is averaged with the one before: in the
    /// body of the trace, and in its last 16 bytes.
    pub merges_realtime: [bool; 2],
    /// A write to a compute register can be user data too.
    pub compute_is_userdata: bool,
    /// Bytes with their lowest bit set may trail a `WAVE_START_LONG`.
    pub long_start_has_extras: bool,
    /// A `VALU` token names one of the five slots that issued last, not a slot.
    pub recent_slots: bool,
    /// When deciding where the trace's tail begins, a `NEW_PC` counts as so many nibbles later.
    pub new_pc_tail_shift: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Valu,
    Inst,
    Ready,
    Immediate,
    ImmediateMask,
    WaveStart,
    WaveEnd,
    Data,
    DataShort,
    Misc,
    Event,
    Reg,
    Initiator,
    Header,
    Nop,
    Time,
    /// Passes time, and is a point at which lost data is reported.
    Inert,
    Timestamp,
    NewPc,
    WaveStartLong,
}

impl Kind {
    #[cfg(target_arch = "x86_64")]
    pub fn concerns_an_instruction(self) -> bool {
        matches!(
            self,
            Self::Valu | Self::Inst | Self::Ready | Self::Immediate | Self::ImmediateMask
        )
    }
}

/// The length of one kind of token, and where its time delta is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TokenLayout {
    pub kind: Kind,
    pub nibbles: u8,
    delta_low: u8,
    delta_bias: u8,
    delta_mask: u16,
    pub name: &'static &'static str,
}

impl TokenLayout {
    /// The lowest bit and the mask of the delta.
    pub const fn delta_field(&self) -> (u8, u32) {
        (self.delta_low, self.delta_mask as u32)
    }

    #[inline(always)]
    pub const fn delta(&self, word: u32) -> u32 {
        (word >> self.delta_low & self.delta_mask as u32) + self.delta_bias as u32
    }
}

/// One line of a token table: the token whose low bits are `prefix`, written with bit 0 last.
#[derive(Clone, Copy)]
pub(crate) struct Prefix {
    prefix: &'static str,
    row: TokenLayout,
}

pub(crate) const fn token(
    name: &'static &'static str,
    kind: Kind,
    prefix: &'static str,
    bits: u8,
    delta: Field,
) -> Prefix {
    let (delta_low, delta_mask) = (delta.low, delta.mask as u16);
    Prefix {
        prefix,
        row: TokenLayout { kind, nibbles: bits / 4, delta_low, delta_bias: 0, delta_mask, name },
    }
}

impl Prefix {
    /// Adds a constant to the token's delta.
    pub const fn plus(mut self, cycles: u8) -> Self {
        self.row.delta_bias = cycles;
        self
    }

    const fn matches(&self, byte: usize) -> bool {
        let Ok(value) = usize::from_str_radix(self.prefix, 2) else {
            panic!("prefixes are binary")
        };
        byte % (1 << self.prefix.len()) == value
    }
}

/// `rows` with the tokens of `changes` in place of those they overlap.
pub(crate) const fn with_tokens(
    mut rows: [TokenLayout; 256],
    changes: &[Prefix],
) -> [TokenLayout; 256] {
    let mut index = 0;
    while index < 256 * changes.len() {
        let (change, byte) = (&changes[index / 256], index % 256);
        if change.matches(byte) {
            rows[byte] = change.row;
        }
        index += 1;
    }
    rows
}

/// The start of every token table: each byte begins a token of four bits that means nothing.
pub(crate) const UNDEFINED_TOKENS: [TokenLayout; 256] =
    [token(&"UNDEFINED", Kind::Inert, "", 4, Field::ABSENT).row; 256];
