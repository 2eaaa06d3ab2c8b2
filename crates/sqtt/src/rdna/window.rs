//! Frames 64 nibbles at once, with AVX2, from gfx10 on.
//!
//! Every nibble is first taken for the start of a token, which gives it a successor. Four rounds of
//! pointer doubling then tell, for each way into a lane of 16 nibbles, the way out, the tokens
//! passed and the time they add. What remains serial is one look-up per lane rather than one per
//! token, and tokens that only pass time are never looked at singly.

use std::arch::x86_64::*;

use super::formats::FORMATS;
use super::shuffles::{NEEDS_CARE, UNUSED};

pub(crate) const NIBBLES: usize = 64;
pub(crate) const LANE: usize = 16;
/// The bytes that must be readable: its own, and a token that starts in its last nibble.
pub(crate) const WINDOW: usize = NIBBLES / 2 + 16;

/// For each nibble, what lies between a token that starts there and the end of its lane.
pub(crate) struct Paths {
    /// The low four bits are the nibble of the next lane at which a token starts.
    pub exits: [u8; NIBBLES],
    /// The tokens that do more than pass time: a bit for each nibble of the lane, in two bytes.
    pub acting: [[u8; NIBBLES]; 2],
    /// The cycles that the other tokens add.
    pub cycles: [u8; NIBBLES],
    /// A bit for each nibble at which a token would [need care](NEEDS_CARE).
    pub needs_care: u64,
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8; 16]) -> __m128i {
    // SAFETY: the load covers exactly the array, and needs no alignment.
    unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn both_lanes(table: &[u8; 16]) -> __m256i {
    _mm256_broadcastsi128_si256(load(table))
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn paths<const FORMAT: usize>(window: &[u8; WINDOW]) -> Paths {
    let shuffles = &FORMATS[FORMAT].shuffles;
    // With 0x70 added, a position beyond the lane has its top bit set and shuffles to zero.
    const POSITIONS: [u8; 16] = *b"pqrstuvwxyz{|}~\x7F";
    const BITS: [u8; 16] = 0x8040_2010_0804_0201_u128.to_le_bytes();
    const HIGH_BITS: [u8; 16] = (0x8040_2010_0804_0201_u128 << 64).to_le_bytes();

    let half = |start: usize| {
        let widen =
            |at: usize| _mm256_cvtepu8_epi16(load(window[at..].first_chunk().unwrap_or(&BITS)));
        let (bytes, next_bytes) = (widen(start), widen(start + 1));
        let nibbles = |a, b| _mm256_and_si256(_mm256_or_si256(a, b), _mm256_set1_epi8(15));
        let first = nibbles(bytes, _mm256_slli_epi16::<4>(bytes));
        let second = nibbles(_mm256_srli_epi16::<4>(bytes), _mm256_slli_epi16::<8>(next_bytes));
        let by_first = |table| _mm256_shuffle_epi8(both_lanes(table), first);

        let mut lengths = by_first(&shuffles.lengths);
        for (nibble, table) in &shuffles.open {
            if *nibble != UNUSED {
                let applies = _mm256_cmpeq_epi8(first, _mm256_set1_epi8(*nibble as i8));
                let length = _mm256_shuffle_epi8(both_lanes(table), second);
                lengths = _mm256_or_si256(lengths, _mm256_and_si256(length, applies));
            }
        }
        let length = _mm256_andnot_si256(_mm256_set1_epi8(NEEDS_CARE as i8), lengths);
        let mut exits = _mm256_add_epi8(length, both_lanes(&POSITIONS));
        let acts = by_first(&shuffles.acts);
        let mut low = _mm256_and_si256(acts, both_lanes(&BITS));
        let mut high = _mm256_and_si256(acts, both_lanes(&HIGH_BITS));
        let delta = _mm256_and_si256(second, by_first(&shuffles.delta_masks));
        let mut cycles = _mm256_add_epi8(delta, by_first(&shuffles.delta_biases));
        for _ in 0..LANE.ilog2() {
            low = _mm256_or_si256(low, _mm256_shuffle_epi8(low, exits));
            high = _mm256_or_si256(high, _mm256_shuffle_epi8(high, exits));
            cycles = _mm256_add_epi8(cycles, _mm256_shuffle_epi8(cycles, exits));
            exits = _mm256_max_epu8(exits, _mm256_shuffle_epi8(exits, exits));
        }
        [exits, low, high, cycles, lengths]
    };
    let (front, back) = (half(0), half(16));
    // SAFETY: both types are 64 bytes of plain integers.
    let join =
        |i: usize| unsafe { std::mem::transmute::<[__m256i; 2], [u8; 64]>([front[i], back[i]]) };
    let top_bits = |lengths| u64::from(_mm256_movemask_epi8(lengths) as u32);
    let needs_care = top_bits(front[4]) | top_bits(back[4]) << 32;
    Paths { exits: join(0), acting: [join(1), join(2)], cycles: join(3), needs_care }
}
