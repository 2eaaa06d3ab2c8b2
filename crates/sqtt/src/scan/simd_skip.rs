//! The vector path of the quick scan from gfx10 on. It uses AVX2 to skip to the next token that
//! matters.
//!
//! It is the decoder's pointer doubling, without time. Every nibble is taken for the start of a
//! token and points to its successor, but one that needs a closer look points to itself. Four
//! rounds then tell, for each way into a lane of 16 nibbles, where the walk stops or leaves the
//! lane.

use std::arch::x86_64::*;

use crate::rdna::format::{Format, Kind};
use crate::rdna::window::{LANE, POSITIONS, both_lanes, doubled, nibbles, widen};

const WINDOW_BYTES: usize = 32;
/// A token that is skipped is at most this long.
const LONGEST_BYTES: usize = 8;

/// A token's length by its first nibble; 0 if that does not tell, or the scan may want the token.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lengths([u8; 16]);

impl Lengths {
    pub fn of(format: &Format) -> Self {
        let length = |byte: usize| match format.rows[byte].kind {
            Kind::Reg | Kind::Initiator | Kind::Event | Kind::WaveStartLong | Kind::NewPc => 0,
            Kind::Valu | Kind::Inst if format.quirks.recent_slots => 0,
            _ => format.rows[byte].nibbles,
        };
        Self(std::array::from_fn(|first| {
            let is_sure = (first..256).step_by(16).all(|byte| length(byte) == length(first));
            if is_sure { length(first) } else { 0 }
        }))
    }

    /// Whether a token with this first byte can be skipped.
    #[inline(always)]
    pub fn can_skip(&self, first: u8) -> bool {
        self.0[usize::from(first & 15)] != 0
    }

    /// Walks from the token at nibble `start` to the first that needs a closer look or is near the
    /// end, and returns its nibble.
    #[target_feature(enable = "avx2")]
    pub fn simd_skip(&self, tokens: &[u8], start: usize) -> usize {
        let (mut byte, mut entry) = (start / 2, start % 2);
        while let Some(window) = tokens[byte..].first_chunk() {
            let exits = self.exits(window);
            for lane in (0..exits.len()).step_by(LANE) {
                let exit = exits[lane + entry];
                entry = usize::from(exit) % LANE;
                if exit < 0x80 {
                    return 2 * byte + lane + entry;
                }
            }
            byte += WINDOW_BYTES;
        }
        2 * byte + entry
    }

    /// Tells for each nibble where a walk from it ends: at 0x70 plus the nibble of its lane at
    /// which it stops, or at 0x80 plus the nibble of the next lane at which it goes on.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn exits(&self, window: &[u8; WINDOW_BYTES + LONGEST_BYTES]) -> [u8; 2 * WINDOW_BYTES] {
        let half = |bytes| {
            let lengths = _mm256_shuffle_epi8(both_lanes(&self.0), nibbles(widen(bytes)));
            let mut exits = _mm256_add_epi8(lengths, both_lanes(&POSITIONS));
            for _ in 0..LANE.ilog2() {
                exits = doubled(exits);
            }
            exits
        };
        let (halves, _) = window.as_chunks();
        // SAFETY: both types are 64 bytes of plain integers.
        unsafe { std::mem::transmute::<[__m256i; 2], _>([half(&halves[0]), half(&halves[1])]) }
    }
}
