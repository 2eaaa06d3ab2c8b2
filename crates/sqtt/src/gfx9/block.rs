//! Frames 64 units of a gfx9 trace at once, with AVX2.
//!
//! Nearly all tokens are `ISSUE`, `INST` or a `MISC` that only passes time. Among those only
//! `ISSUE` has a second unit, so finding the token starts is the problem of finding escaped
//! characters in a string, which carries propagate through a bit mask. A block ends before the
//! first token of any other kind.

use std::arch::x86_64::*;

use super::token::{INST, ISSUE, SLOTS};
use super::types::TRAP;

pub(crate) const UNITS: usize = 64;
/// The number of bytes that are read for a block. Its last token may reach one unit past the block.
pub(crate) const WINDOW: usize = 2 * UNITS + 2;

pub(crate) struct Block {
    /// A bit for each 16-bit unit at which an `ISSUE` token starts.
    pub issues: u64,
    /// A bit for each 16-bit unit that is an `INST` token.
    pub insts: u64,
    /// The length in units; below [`UNITS`] if a token of another kind comes next.
    pub units: usize,
    /// The ticks up to and including each unit, with the earlier ones that [`frame`] was given.
    pub ticks: [u16; UNITS],
}

impl Block {
    pub fn total_ticks(&self) -> u16 {
        self.ticks[UNITS - 1]
    }
}

#[inline(always)]
fn load(window: &[u8; WINDOW]) -> [__m256i; 4] {
    // SAFETY: the four loads cover bytes 0 to 127 of the window, and need no alignment.
    unsafe { window.as_ptr().cast::<[__m256i; 4]>().read_unaligned() }
}

/// One bit for each 16-bit lane in which `test` holds.
#[inline]
#[target_feature(enable = "avx2")]
fn mask_of(units: &[__m256i; 4], test: impl Fn(__m256i) -> __m256i) -> u64 {
    let half = |a, b| {
        let bytes = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(test(a), test(b)));
        u64::from(_mm256_movemask_epi8(bytes) as u32)
    };
    half(units[0], units[1]) | half(units[2], units[3]) << 32
}

/// Finds the units that are the second half of an `ISSUE`, given those that look like a first half.
#[inline]
fn second_halves(lookalikes: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    // Where several units in a row look like a first half, every other one is, counting from the
    // first.
    let odd_run_starts = lookalikes & !(lookalikes << 1) & !EVEN;
    let odd_runs = lookalikes & !lookalikes.wrapping_add(odd_run_starts);
    (lookalikes & (EVEN ^ odd_runs)) << 1
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(crate) fn frame(window: &[u8; WINDOW], earlier_ticks: u16) -> Block {
    let units = load(window);
    let all = |value: u16| _mm256_set1_epi16(value as i16);
    let is = |unit, mask, value| _mm256_cmpeq_epi16(_mm256_and_si256(unit, all(mask)), all(value));

    let issues = mask_of(&units, |unit| is(unit, 15, ISSUE.into()));
    let insts = mask_of(&units, |unit| {
        let slot = _mm256_and_si256(unit, all(15 << 5));
        let possible = _mm256_cmpgt_epi16(all(u16::from(SLOTS) << 5), slot);
        _mm256_and_si256(is(unit, 15, INST.into()), possible)
    });
    let passes_time = mask_of(&units, |unit| is(unit, 0xE00F, 0));

    let starts = !second_halves(issues);
    let others = starts & !(issues | insts | passes_time);
    let starts = starts & others.wrapping_sub(1) & !others;
    let overhang = (issues & starts) >> 63;

    let lane_bits = _mm256_setr_epi16(
        1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, -32768,
    );
    let last_of_half = all(0x0F0E);
    let mut before = all(earlier_ticks);
    let mut sums = units;
    for (index, sum) in sums.iter_mut().enumerate() {
        let unit = units[index];
        let chosen = _mm256_and_si256(all((starts >> (16 * index)) as u16), lane_bits);
        let width = _mm256_or_si256(_mm256_and_si256(is(unit, 15, 0), all(255)), all(1));
        let width = _mm256_and_si256(width, _mm256_cmpeq_epi16(chosen, lane_bits));
        let mut ticks = _mm256_and_si256(_mm256_srli_epi16::<4>(unit), width);
        ticks = _mm256_add_epi16(ticks, _mm256_slli_si256::<2>(ticks));
        ticks = _mm256_add_epi16(ticks, _mm256_slli_si256::<4>(ticks));
        ticks = _mm256_add_epi16(ticks, _mm256_slli_si256::<8>(ticks));
        let totals = _mm256_shuffle_epi8(ticks, last_of_half);
        let low_total = _mm256_permute2x128_si256::<0x08>(totals, totals);
        *sum = _mm256_add_epi16(_mm256_add_epi16(ticks, low_total), before);
        let swapped = _mm256_permute2x128_si256::<0x01>(totals, totals);
        before = _mm256_add_epi16(before, _mm256_add_epi16(totals, swapped));
    }

    Block {
        issues: issues & starts,
        insts: insts & starts,
        units: others.trailing_zeros() as usize + overhang as usize,
        // SAFETY: both types are 128 bytes of plain integers.
        ticks: unsafe { std::mem::transmute::<[__m256i; 4], [u16; UNITS]>(sums) },
    }
}

/// The units that, read as `INST` tokens, are traps or name a wave whose bit in `running` is clear.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn traps_and_strays(window: &[u8; WINDOW], running: u64) -> u64 {
    let all = |value: u16| _mm256_set1_epi16(value as i16);
    let running = _mm256_set1_epi64x(running as i64);
    let bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
    // An index with its top bit set leaves the high byte of a unit zero.
    let look_up = |table, index| {
        _mm256_shuffle_epi8(table, _mm256_or_si256(_mm256_and_si256(index, all(7)), all(0x8000)))
    };
    mask_of(&load(window), |unit| {
        let eight_waves = look_up(running, _mm256_srli_epi16::<8>(unit));
        let wave = _mm256_and_si256(eight_waves, look_up(bits, _mm256_srli_epi16::<5>(unit)));
        let is_trap = _mm256_cmpeq_epi16(_mm256_srli_epi16::<11>(unit), all(TRAP.into()));
        _mm256_or_si256(is_trap, _mm256_cmpeq_epi16(wave, all(0)))
    })
}
