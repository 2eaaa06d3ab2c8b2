//! Derives the vector path's tables from a generation's token table, at compile time.

use super::format::{Kind, Row};

/// How many values of a token's first nibble may leave its length to the second.
const OPEN_NIBBLES: usize = 4;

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
}

impl Shuffles {
    pub const fn new(rows: &[Row; 256]) -> Self {
        let mut shuffles = Self {
            lengths: [0; 16],
            open: [(0xFF, [0; 16]); OPEN_NIBBLES],
            acts: [0xFF; 16],
            delta_masks: [0; 16],
            delta_biases: [0; 16],
        };
        let (mut first, mut open) = (0, 0);
        while first < 16 {
            let bias = rows[first].delta(first as u32);
            let mask = rows[0xF0 | first].delta(0xF0 | first as u32).saturating_sub(bias);
            let (mut lengths, mut uniform, mut passes_time) = ([0; 16], true, true);
            let mut second = 0;
            while second < 16 {
                let (byte, row) = (second << 4 | first, &rows[second << 4 | first]);
                lengths[second] = row.nibbles;
                uniform &= row.nibbles == lengths[0];
                // Two nibbles at most: eight such deltas still fit a byte.
                passes_time &= matches!(row.kind, Kind::Nop | Kind::Time | Kind::Inert)
                    && row.nibbles <= 2
                    && row.delta(byte as u32) == (second as u32 & mask) + bias;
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
