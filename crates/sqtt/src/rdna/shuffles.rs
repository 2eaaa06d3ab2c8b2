//! Derives the vector path's tables from a generation's token table, at compile time.

use super::format::{Kind, Quirks, TokenLayout};

/// How many values of a token's first nibble may leave its length to the second.
const OPEN_NIBBLES: usize = 2;
pub(crate) const UNUSED: u8 = 0xFF;
/// This bit is set in the length of a token that the tables alone cannot frame or put in order.
pub(crate) const NEEDS_CARE: u8 = 0x80;

/// The commonest kinds of token, which are recognised by a test of their bits.
const PATTERNED: [Kind; 7] = {
    use Kind::*;
    [Valu, Inst, Ready, Immediate, ImmediateMask, Reg, Timestamp]
};

/// A generation's token table, in the form that byte shuffles can look up.
#[derive(Debug)]
pub(crate) struct Shuffles {
    /// By the second nibble's lowest bit and the first nibble: the length, or 0 if more bits decide.
    pub lengths: [[u8; 16]; 2],
    /// Each first nibble that leaves the length open, with the lengths by second nibble.
    pub open: [(u8, [u8; 16]); OPEN_NIBBLES],
    /// By first nibble: 0xFF unless the token only passes time.
    pub acts: [u8; 16],
    /// By first nibble: the bits of the second that count double, once and half in the delta.
    pub delta_masks: [[u8; 16]; 3],
    /// By first nibble: the rest of the delta.
    pub delta_biases: [u8; 16],
    /// By first byte: the length and the delta together, for tokens that are taken singly.
    pub steps: [TokenStep; 256],
    /// By first byte: the token's kind if that delta is right; otherwise [`Kind::Inert`].
    pub timed_kinds: [Kind; 256],
    /// By [`PATTERNED`] kind: a mask and a value that pick out its first bytes, if there are such.
    patterns: [Option<(u8, u8)>; 32],
}

#[derive(Clone, Copy, Debug)]
#[repr(align(4))]
pub(crate) struct TokenStep {
    /// The length with [`NEEDS_CARE`]; 0 for a `NOP`.
    pub length: u8,
    /// The delta that the vector tables give.
    pub delta: u8,
    pub acts: bool,
    /// Whether it is of a kind that comes in runs of long tokens.
    pub is_long: bool,
}

impl Shuffles {
    pub const fn new(rows: &[TokenLayout; 256], quirks: &Quirks) -> Self {
        let mut shuffles = Self {
            lengths: [[0; 16]; 2],
            open: [(UNUSED, [0; 16]); OPEN_NIBBLES],
            acts: [0; 16],
            delta_masks: [[0; 16]; 3],
            delta_biases: [0; 16],
            steps: [TokenStep { length: 0, delta: 0, acts: false, is_long: false }; 256],
            timed_kinds: [Kind::Inert; 256],
            patterns: [None; 32],
        };
        let (mut first, mut open) = (0, 0);
        while first < 16 {
            shuffles.derive_deltas(rows, first);
            let (mut lengths, mut uniform, mut second) = ([0; 16], true, 0);
            while second < 16 {
                let row = &rows[second << 4 | first];
                lengths[second] =
                    row.nibbles | if needs_care(row, quirks) { NEEDS_CARE } else { 0 };
                let step = &mut shuffles.steps[second << 4 | first];
                step.length = if matches!(row.kind, Kind::Nop) { 0 } else { lengths[second] };
                step.acts = shuffles.acts[first] != 0;
                step.is_long = matches!(row.kind, Kind::Reg | Kind::Misc | Kind::Timestamp);
                uniform &= lengths[second] == lengths[second % 2];
                second += 1;
            }
            if uniform {
                (shuffles.lengths[0][first], shuffles.lengths[1][first]) = (lengths[0], lengths[1]);
            } else {
                shuffles.open[open] = (first as u8, lengths);
                open += 1;
            }
            first += 1;
        }
        let mut index = 0;
        while index < PATTERNED.len() {
            shuffles.patterns[PATTERNED[index] as usize] = shuffles.pattern_of(PATTERNED[index]);
            index += 1;
        }
        shuffles
    }

    /// Whether the token's timed kind is `kind`. A test of its bits is known sooner than a look-up.
    #[inline(always)]
    pub fn is(&self, kind: Kind, head: u32) -> bool {
        match self.patterns[kind as usize] {
            Some((mask, value)) => head as u8 & mask == value,
            None => self.timed_kinds[usize::from(head as u8)] == kind,
        }
    }

    /// Tokens whose first bytes agree in these bits are both of `kind`, or neither is.
    #[inline(always)]
    pub fn mask_of(&self, kind: Kind) -> u32 {
        match self.patterns[kind as usize] {
            Some((mask, _)) => mask.into(),
            None => 0xFF,
        }
    }

    const fn pattern_of(&self, kind: Kind) -> Option<(u8, u8)> {
        let (mut always, mut ever, mut count, mut byte) = (0xFF, 0, 0, 0);
        while byte < 256 {
            if self.timed_kinds[byte] as u8 == kind as u8 {
                (always, ever, count) = (always & byte as u8, ever | byte as u8, count + 1);
            }
            byte += 1;
        }
        let free = always ^ ever;
        if count == 1 << free.count_ones() { Some((!free, always)) } else { None }
    }

    #[inline(always)]
    pub fn step(&self, head: u32) -> &TokenStep {
        &self.steps[usize::from(head as u8)]
    }

    /// Derives the delta's masks from the first token with this first nibble, and uses them for all
    /// such tokens.
    const fn derive_deltas(&mut self, rows: &[TokenLayout; 256], first: usize) {
        let model = &rows[first];
        let (low, mask) = model.delta_field();
        let fits_a_byte = matches!(low, 3..=5) && mask << low < 256;
        if fits_a_byte {
            self.delta_masks[low as usize - 3][first] = (mask << low >> 4) as u8;
            self.delta_biases[first] = model.delta(first as u32) as u8;
        }
        let mut byte = first;
        while byte < 256 {
            let (row, head) = (&rows[byte], byte as u32);
            let delta = if fits_a_byte { model.delta(head) } else { 0 };
            let is_right = row.delta(head) == delta && row.delta(!0xFF | head) == delta;
            self.steps[byte].delta = delta as u8;
            if is_right {
                self.timed_kinds[byte] = row.kind;
            }
            if !is_right || !matches!(row.kind, Kind::Nop | Kind::Time | Kind::Inert) {
                self.acts[first] = 0xFF;
            }
            byte += 16;
        }
    }
}

const fn needs_care(row: &TokenLayout, quirks: &Quirks) -> bool {
    match row.kind {
        Kind::Timestamp | Kind::NewPc => true,
        Kind::Ready => quirks.ready_is_late,
        Kind::WaveStartLong => quirks.long_start_has_extras,
        // A longer token could pass over a whole lane.
        _ => row.nibbles > 16,
    }
}
