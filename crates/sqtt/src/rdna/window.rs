//! Frames 64 nibbles at once, with AVX2, from gfx10 on.
//!
//! Every nibble is first taken for the start of a token, which gives it a successor. Four rounds of
//! pointer doubling then tell, for each way into a lane of 16 nibbles, the way out, the tokens
//! passed and the time they add. What remains serial is one look-up per lane rather than one per
//! token, and tokens that only pass time are never looked at singly.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::formats::FORMATS;
use super::shuffles::{NEEDS_CARE, UNUSED};
use crate::bits::SET_BITS;

pub(crate) const NIBBLES: usize = 64;
pub(crate) const LANE: usize = 16;
/// The bytes that must be readable: those of the window, and of a token that starts in its last
/// nibble.
pub(crate) const WINDOW: usize = NIBBLES / 2 + 16;

/// The nibbles of a lane. With 0x70 added, one beyond the lane has its top bit set and shuffles to zero.
pub(crate) const POSITIONS: [u8; LANE] = *b"pqrstuvwxyz{|}~\x7F";

/// The most tokens that do more than pass time in a lane.
pub(crate) const PER_LANE: usize = 8;

/// The position and time of a token, counted from the start of a stretch.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(4))]
pub(crate) struct StretchPoint {
    /// The time, without what the vector tables do not know of.
    pub cycles: i16,
    /// The position, in nibbles.
    pub position: u16,
}

/// For each nibble, what lies between a token that starts there and the end of its lane.
pub(crate) struct LanePaths {
    exits: [u8; NIBBLES],
    acting: [[u8; NIBBLES]; 2],
    /// The cycles that pass, with the token's own delta and without.
    cycles: [u8; NIBBLES],
    cycles_after: [u8; NIBBLES],
    /// A bit for each nibble at which a token would [need care](NEEDS_CARE).
    pub needs_care: u64,
}

/// The tokens of one lane.
pub(crate) struct LaneTokens {
    /// A bit for each nibble that starts a token that does more than pass time.
    pub acting: u16,
    pub cycles: u8,
    /// The nibble of the next lane at which a token starts.
    pub exit: usize,
}

impl LanePaths {
    pub const NONE: Self = Self {
        exits: [0; _],
        acting: [[0; _]; 2],
        cycles: [0; _],
        cycles_after: [0; _],
        needs_care: 0,
    };

    #[inline(always)]
    pub fn through(&self, lane: usize, entry: usize) -> LaneTokens {
        let at = LANE * lane + entry % LANE;
        let acting = u16::from_le_bytes([self.acting[0][at], self.acting[1][at]]);
        LaneTokens { acting, cycles: self.cycles[at], exit: usize::from(self.exits[at]) % LANE }
    }

    /// Gathers the first 28 bits and the positions of a lane's `acting` tokens. What follows them
    /// in the result is junk. `origin` has the lane's first nibble and the time at its end.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn gather(
        &self,
        window: &[u8; WINDOW],
        lane: usize,
        acting: u16,
        origin: StretchPoint,
    ) -> ([u32; PER_LANE], [StretchPoint; PER_LANE]) {
        const LOW_BYTES: [u8; 16] = [0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12];
        let sixteen =
            |bytes: &[u8], at: usize| both_lanes(bytes[at..].first_chunk().unwrap_or(&LOW_BYTES));
        let [low, high] = acting.to_le_bytes();
        let nibbles = SET_BITS[0][usize::from(low)]
            | SET_BITS[1][usize::from(high)].wrapping_shl(8 * low.count_ones());
        let nibbles = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(nibbles as i64));

        let first_bytes =
            _mm256_shuffle_epi8(_mm256_srli_epi32::<1>(nibbles), both_lanes(&LOW_BYTES));
        let bytes = _mm256_add_epi8(first_bytes, _mm256_set1_epi32(0x0302_0100));
        let words = _mm256_shuffle_epi8(sixteen(window, LANE / 2 * lane), bytes);
        let shifts = _mm256_srli_epi32::<29>(_mm256_slli_epi32::<31>(nibbles));
        let heads = _mm256_srlv_epi32(words, shifts);

        let low_byte_only = _mm256_or_si256(nibbles, _mm256_set1_epi32(!0xFF));
        let after = _mm256_shuffle_epi8(sixteen(&self.cycles_after, LANE * lane), low_byte_only);
        let origin =
            _mm256_set1_epi32(i32::from(origin.position) << 16 | i32::from(origin.cycles as u16));
        let points =
            _mm256_sub_epi16(_mm256_add_epi16(origin, _mm256_slli_epi32::<16>(nibbles)), after);
        // SAFETY: all four types are 32 bytes of plain integers.
        unsafe {
            (transmute::<__m256i, [u32; 8]>(heads), transmute::<__m256i, [StretchPoint; 8]>(points))
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8; 16]) -> __m128i {
    // SAFETY: the load covers exactly the array, and needs no alignment.
    unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn both_lanes(table: &[u8; 16]) -> __m256i {
    _mm256_broadcastsi128_si256(load(table))
}

/// Widens each byte to 16 bits.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn widen(bytes: &[u8; 16]) -> __m256i {
    _mm256_cvtepu8_epi16(load(bytes))
}

/// The nibbles of [widened](widen) bytes, one to a byte.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn nibbles(widened: __m256i) -> __m256i {
    low_nibbles(widened, _mm256_slli_epi16::<4>(widened))
}

#[inline]
#[target_feature(enable = "avx2")]
fn low_nibbles(even: __m256i, odd: __m256i) -> __m256i {
    _mm256_and_si256(_mm256_or_si256(even, odd), _mm256_set1_epi8(15))
}

/// Follows each of the [positions](POSITIONS) for twice as many tokens. One that has left its lane
/// stays as it is.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn doubled(exits: __m256i) -> __m256i {
    _mm256_max_epu8(exits, _mm256_shuffle_epi8(exits, exits))
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn paths<const FORMAT: usize>(window: &[u8; WINDOW]) -> LanePaths {
    let shuffles = &FORMATS[FORMAT].shuffles;
    const BITS: [u8; 16] = 0x8040_2010_0804_0201_u128.to_le_bytes();
    const HIGH_BITS: [u8; 16] = (0x8040_2010_0804_0201_u128 << 64).to_le_bytes();

    let half = |start: usize| {
        let widen = |at: usize| widen(window[at..].first_chunk().unwrap_or(&BITS));
        let (bytes, next_bytes) = (widen(start), widen(start + 1));
        let first = nibbles(bytes);
        let second = low_nibbles(_mm256_srli_epi16::<4>(bytes), _mm256_slli_epi16::<8>(next_bytes));
        let by_first = |table| _mm256_shuffle_epi8(both_lanes(table), first);

        let [even, odd] = &shuffles.lengths;
        let mut lengths =
            _mm256_blendv_epi8(by_first(even), by_first(odd), _mm256_slli_epi16::<7>(second));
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
        let part = |index: usize| _mm256_and_si256(second, by_first(&shuffles.delta_masks[index]));
        let scaled =
            _mm256_add_epi8(_mm256_slli_epi16::<1>(part(0)), _mm256_srli_epi16::<1>(part(2)));
        let delta =
            _mm256_add_epi8(_mm256_add_epi8(scaled, part(1)), by_first(&shuffles.delta_biases));
        let mut cycles = delta;
        for _ in 0..LANE.ilog2() {
            low = _mm256_or_si256(low, _mm256_shuffle_epi8(low, exits));
            high = _mm256_or_si256(high, _mm256_shuffle_epi8(high, exits));
            cycles = _mm256_add_epi8(cycles, _mm256_shuffle_epi8(cycles, exits));
            exits = doubled(exits);
        }
        [exits, low, high, cycles, lengths, _mm256_sub_epi8(cycles, delta)]
    };
    let (front, back) = (half(0), half(16));
    // SAFETY: both types are 64 bytes of plain integers.
    let join = |i: usize| unsafe { transmute::<[__m256i; 2], [u8; 64]>([front[i], back[i]]) };
    let top_bits = |lengths| u64::from(_mm256_movemask_epi8(lengths) as u32);
    let needs_care = top_bits(front[4]) | top_bits(back[4]) << 32;
    LanePaths {
        exits: join(0),
        acting: [join(1), join(2)],
        cycles: join(3),
        cycles_after: join(5),
        needs_care,
    }
}
