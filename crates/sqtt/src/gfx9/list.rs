//! Lists of the tokens of a [batch](super::batch), and the vector steps that filter them.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::token::{self, Status, Token};
use crate::bits::SET_BITS;

/// The lanes of a vector, all of which are written even where fewer are wanted.
pub(super) const LANES: usize = 8;
/// So many tokens are read before any is written, since a processor may hold back loads until it
/// knows where all earlier stores go.
pub(super) const GROUP: usize = 4 * LANES;
/// A list is shorter than this.
pub(super) const ROOM: usize = 4096;

type Group = [__m256i; GROUP / LANES];

/// Where a token is in its batch: 16 bits of ticks, 14 of unit and, for a status, its 2 bits. So
/// marks are ordered as the tokens are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(super) struct Mark(u32);

impl Mark {
    pub const START: Self = Self(0);
    /// Later than any token. It ends each queue.
    pub const END: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn new(ticks: u16, unit: usize) -> Self {
        Self(u32::from(ticks) << 16 | (unit as u32) << 2)
    }

    #[inline(always)]
    pub fn ticks(self) -> u32 {
        self.0 >> 16
    }

    #[inline(always)]
    pub fn unit(self) -> usize {
        usize::from(self.0 as u16 >> 2)
    }

    #[inline(always)]
    pub fn status(self) -> Status {
        Status::from_bits(self.0)
    }

    #[inline(always)]
    pub fn is(self, status: Status) -> bool {
        self.0 & 3 == status as u32
    }
}

/// The first 32 bits of some tokens, and where they are.
#[derive(Debug)]
pub(super) struct List {
    pub count: usize,
    pub tokens: [u32; ROOM + GROUP],
    pub marks: [Mark; ROOM + GROUP],
}

impl List {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<(Token, Mark)> {
        (index < self.count)
            .then(|| (Token(self.tokens[index % ROOM].into()), self.marks[index % ROOM]))
    }

    /// Ends it after `count` tokens. Those that fill its last group are 0, which names no slot.
    #[inline(always)]
    pub fn end_at(&mut self, count: usize) {
        self.count = count;
        self.tokens[count..][..GROUP].fill(0);
    }

    /// Makes it the tokens among `issues` that are of `simd`.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn take_simd(&mut self, issues: &Self, simd: usize) {
        let (low, kind) = (token::ISSUE_SIMD.low, i32::from(token::ISSUE));
        let bits = _mm256_set1_epi32((token::ISSUE_SIMD.mask as i32) << low | kind);
        let wanted = _mm256_set1_epi32((simd as i32) << low | kind);
        let mut count = 0;
        for (tokens, marks) in issues.groups() {
            let mut masks = [0; GROUP / LANES];
            for (mask, &tokens) in masks.iter_mut().zip(&tokens) {
                *mask = lanes_of(_mm256_cmpeq_epi32(_mm256_and_si256(tokens, bits), wanted));
            }
            for (index, mask) in masks.into_iter().enumerate() {
                self.tokens[count % ROOM..][..LANES].copy_from_slice(&keep(tokens[index], mask));
                self.marks[count % ROOM..][..LANES]
                    .copy_from_slice(&keep(marks[index], mask).map(Mark));
                count += mask.count_ones() as usize;
            }
        }
        self.end_at(count);
    }

    /// The slots that any of its `ISSUE` tokens names.
    #[inline(always)]
    pub fn slots(&self) -> impl Iterator<Item = usize> + use<> {
        let all = self.tokens[..self.count].iter().fold(0, |all, token| all | token);
        Token(all.into()).statuses().map(|(slot, _)| slot)
    }

    /// Writes the statuses that its `ISSUE` tokens have for `slot`, and returns how many.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn write_statuses(&self, slot: usize, queue: &mut [Mark; ROOM + GROUP]) -> usize {
        let shift = _mm256_set1_epi32(i32::from(token::ISSUE_STATUSES.low) + 2 * slot as i32);
        let mut count = 0;
        for (mut statuses, marks) in self.groups() {
            let mut masks = [0; GROUP / LANES];
            for (mask, statuses) in masks.iter_mut().zip(&mut statuses) {
                *statuses =
                    _mm256_and_si256(_mm256_srlv_epi32(*statuses, shift), _mm256_set1_epi32(3));
                *mask = lanes_of(_mm256_cmpgt_epi32(*statuses, _mm256_setzero_si256()));
            }
            for (index, mask) in masks.into_iter().enumerate() {
                let marks = keep(_mm256_or_si256(marks[index], statuses[index]), mask);
                queue[count % ROOM..][..LANES].copy_from_slice(&marks.map(Mark));
                count += mask.count_ones() as usize;
            }
        }
        count
    }

    #[inline(always)]
    fn groups(&self) -> impl Iterator<Item = (Group, Group)> {
        let groups = self.tokens.as_chunks().0.iter().zip(self.marks.as_chunks().0);
        // SAFETY: all three types are plain integers, of the same size.
        groups.take(self.count.div_ceil(GROUP)).map(|(&tokens, &marks)| unsafe {
            (transmute::<[u32; GROUP], Group>(tokens), transmute::<[Mark; GROUP], Group>(marks))
        })
    }
}

/// A bit for each lane in which a comparison holds.
#[inline]
#[target_feature(enable = "avx2")]
fn lanes_of(comparison: __m256i) -> u8 {
    _mm256_movemask_ps(_mm256_castsi256_ps(comparison)) as u8
}

/// The `values` in the lanes of `mask`, followed by junk.
#[inline]
#[target_feature(enable = "avx2")]
fn keep(values: __m256i, mask: u8) -> [u32; LANES] {
    let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(SET_BITS[0][usize::from(mask)] as i64));
    // SAFETY: both types are 32 bytes of plain integers.
    unsafe { transmute::<__m256i, [u32; LANES]>(_mm256_permutevar8x32_epi32(values, order)) }
}
