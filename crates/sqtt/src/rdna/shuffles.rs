//! Derives the vector path's tables from a generation's token table, at compile time.

use super::format::{Kind, Quirks, Row};

/// How many values of a token's first nibble may leave its length to the second.
const OPEN_NIBBLES: usize = 5;
pub(crate) const UNUSED: u8 = 0xFF;
/// Set in the length of a token that takes more than its row to frame or to put in order.
pub(crate) const NEEDS_CARE: u8 = 0x80;

/// A generation's token table, in the form that byte shuffles can look up.
#[derive(Debug)]
pub(crate) struct Shuffles {
    /// By first nibble: the length, or 0 if the second nibble decides.
    pub lengths: [u8; 16],
    /// Each first nibble that leaves the length open, with the lengths by second nibble.
    pub open: [(u8, [u8; 16]); OPEN_NIBBLES],
    /// By first nibble: 0xFF unless the token only passes time.
    pub acts: [u8; 16],
    /// A token that only passes time adds its second nibble, masked, and a bias.
    pub delta_masks: [u8; 16],
    pub delta_biases: [u8; 16],
    /// By first byte: the token's kind and delta. If the delta reaches further: inert, and 0.
    pub first_bytes: [(Kind, u8); 256],
}

impl Shuffles {
    pub const fn new(rows: &[Row; 256], quirks: &Quirks) -> Self {
        let mut shuffles = Self {
            lengths: [0; 16],
            open: [(UNUSED, [0; 16]); OPEN_NIBBLES],
            acts: [0xFF; 16],
            delta_masks: [0; 16],
            delta_biases: [0; 16],
            first_bytes: [(Kind::Inert, 0); 256],
        };
        let (mut first, mut open) = (0, 0);
        while first < 16 {
            let bias = rows[first].delta(first as u32);
            let mask = rows[0xF0 | first].delta(0xF0 | first as u32).saturating_sub(bias);
            let (mut lengths, mut uniform, mut passes_time) = ([0; 16], true, true);
            let mut second = 0;
            while second < 16 {
                let (byte, row) = (second << 4 | first, &rows[second << 4 | first]);
                let delta = row.delta(byte as u32);
                if delta == row.delta(!0xFF | byte as u32) {
                    shuffles.first_bytes[byte] = (row.kind, delta as u8);
                }
                let needs_care = match row.kind {
                    Kind::Timestamp => true,
                    Kind::Ready => quirks.ready_is_late,
                    Kind::WaveStartLong => quirks.long_start_has_extras,
                    _ => row.nibbles > 16,
                };
                lengths[second] = row.nibbles | if needs_care { NEEDS_CARE } else { 0 };
                uniform &= lengths[second] == lengths[0];
                // Two nibbles at most: eight such deltas still fit a byte.
                passes_time &= matches!(row.kind, Kind::Nop | Kind::Time | Kind::Inert)
                    && row.nibbles <= 2
                    && delta == (second as u32 & mask) + bias;
                second += 1;
            }
            if uniform {
                shuffles.lengths[first] = lengths[0];
            } else {
                shuffles.open[open] = (first as u8, lengths);
                open += 1;
            }
            if passes_time {
                shuffles.acts[first] = 0;
                shuffles.delta_masks[first] = mask as u8;
                shuffles.delta_biases[first] = bias as u8;
            }
            first += 1;
        }
        shuffles
    }
}
