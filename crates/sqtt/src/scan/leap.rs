//! The quick scan's fast path from gfx10 on, with AVX2: leaps to the next token that matters.
//!
//! It is the decoder's pointer doubling, without time. Every nibble is taken for the start of a
//! token and points to its successor, but one that needs a closer look points to itself. Four rounds
//! then tell, for each way into a lane of 16 nibbles, where the walk sticks or leaves the lane.

use std::arch::x86_64::*;

use crate::rdna::format::{Format, Kind};

const LANE: usize = 16;
const WINDOW_BYTES: usize = 32;
/// A token that is leapt over is at most this long.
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

    /// Whether a token with this first byte can be leapt over.
    #[inline(always)]
    pub fn can_leap(&self, first: u8) -> bool {
        self.0[usize::from(first & 15)] != 0
    }

    /// From the token at nibble `start`, the first that needs a closer look or is near the end.
    #[target_feature(enable = "avx2")]
    pub fn leap(&self, tokens: &[u8], start: usize) -> usize {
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

    /// For each nibble: 0x70 plus the nibble of its lane at which a walk from there sticks, or 0x80
    /// plus that of the next lane at which it goes on.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn exits(&self, window: &[u8; WINDOW_BYTES + LONGEST_BYTES]) -> [u8; 2 * WINDOW_BYTES] {
        const POSITIONS: [u8; 16] = *b"pqrstuvwxyz{|}~\x7F";
        // SAFETY: the loads cover two arrays and the window's first 32 bytes, and need no alignment.
        let (lengths, positions, halves) = unsafe {
            let table =
                |it: &[u8; 16]| _mm256_broadcastsi128_si256(_mm_loadu_si128(it.as_ptr().cast()));
            (
                table(&self.0),
                table(&POSITIONS),
                window.as_ptr().cast::<[__m128i; 2]>().read_unaligned(),
            )
        };
        let half = |bytes| {
            let wide = _mm256_cvtepu8_epi16(bytes);
            let nibbles = _mm256_or_si256(wide, _mm256_slli_epi16::<4>(wide));
            let nibbles = _mm256_and_si256(nibbles, _mm256_set1_epi8(15));
            let mut exits = _mm256_add_epi8(_mm256_shuffle_epi8(lengths, nibbles), positions);
            for _ in 0..LANE.ilog2() {
                // An exit with its top bit set shuffles to zero, and so stays.
                exits = _mm256_max_epu8(exits, _mm256_shuffle_epi8(exits, exits));
            }
            exits
        };
        // SAFETY: both types are 64 bytes of plain integers.
        unsafe { std::mem::transmute::<[__m256i; 2], _>([half(halves[0]), half(halves[1])]) }
    }
}
