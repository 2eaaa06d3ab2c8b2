//! Sorts the instruction tokens of some kilobytes of gfx9 trace, with AVX2: the `INST` tokens into
//! one list, and the statuses of the `ISSUE` tokens into a [queue](super::queues) for each wave.
//!
//! Which kind of token comes next, and for how many waves, cannot be predicted. Sorted like this,
//! an `INST` token finds its issue and its stall at the head of one queue, without a branch.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::block::{self, UNITS, WINDOW};
use super::list::{LANES, List, Mark, ROOM};
use super::queues::Queues;
use super::token::CYCLES_PER_TICK;
use crate::Cycle;
use crate::bits::SET_BITS;
use crate::prefetch::prefetch;

/// A batch ends before it has [`ROOM`] units, or once it has so many ticks, so that 16 bits suffice.
const MOST_TICKS: u16 = u16::MAX - 256 * UNITS as u16;

type Units = [[u8; 2]; ROOM + UNITS];

#[derive(Debug)]
pub(crate) struct Batch {
    /// The position and the clock at its start.
    nibble: u64,
    clock: Cycle,
    /// Its length in units, and the ticks that pass in it.
    pub(super) length: (usize, u16),
    pub(super) queues: Queues,
    pub(super) insts: List,
    issues: List,
    inst_starts: Starts,
    issue_starts: Starts,
    /// For each unit, its bits, and the ticks up to and including it.
    units: Units,
    ticks: [u16; ROOM],
}

/// The units at which the tokens of one kind start.
#[derive(Debug)]
struct Starts {
    units: [u16; ROOM + LANES],
    count: usize,
}

impl Starts {
    /// Appends the set bits of `mask`, counted from `first`.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn extend(&mut self, mask: u64, first: usize) {
        let (mut count, mut first) = (self.count % ROOM, _mm_set1_epi16(first as i16));
        for byte in mask.to_le_bytes() {
            let places = _mm_cvtsi64_si128(SET_BITS[0][usize::from(byte)] as i64);
            let units = _mm_add_epi16(_mm_cvtepu8_epi16(places), first);
            // SAFETY: both types are 16 bytes of plain integers.
            let units = unsafe { transmute::<__m128i, [u16; LANES]>(units) };
            self.units[count % ROOM..][..LANES].copy_from_slice(&units);
            count += byte.count_ones() as usize;
            first = _mm_add_epi16(first, _mm_set1_epi16(LANES as i16));
        }
        self.count = count;
    }

    /// Makes `list` the tokens that start at them.
    #[inline(always)]
    fn list(&self, units: &Units, ticks: &[u16; ROOM], list: &mut List) {
        let count = self.count % ROOM;
        for (index, &unit) in self.units[..count].iter().enumerate() {
            let unit = usize::from(unit) % ROOM;
            let bytes = units[unit..].as_flattened().first_chunk().copied().unwrap_or_default();
            (list.tokens[index], list.marks[index]) =
                (u32::from_le_bytes(bytes), Mark::new(ticks[unit], unit));
        }
        list.end_at(count);
    }
}

impl Batch {
    pub(super) fn new() -> Box<Self> {
        // SAFETY: it holds only integers. It is too large for a caller's stack, and a short trace
        // touches few of its pages.
        unsafe { Box::new_zeroed().assume_init() }
    }

    /// Takes the instruction and time tokens from byte `offset` on, where the time is `clock`.
    /// Returns whether it stopped for want of room, rather than at another token.
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub(super) fn fill(&mut self, trace: &[u8], offset: usize, clock: Cycle) -> bool {
        let (mut units, mut ticks, mut goes_on) = (0, 0, true);
        (self.nibble, self.clock) = (2 * offset as u64, clock);
        (self.inst_starts.count, self.issue_starts.count) = (0, 0);
        while goes_on && units + UNITS < ROOM && ticks <= MOST_TICKS {
            let Some(window) = trace[offset + 2 * units..].first_chunk::<WINDOW>() else {
                goes_on = false;
                break;
            };
            prefetch(window, 1024);
            prefetch(window, 1024 + 64);
            let block = block::frame(window, ticks);
            if block.insts | block.issues != 0 {
                self.units[units..].as_flattened_mut()[..WINDOW].copy_from_slice(window);
                self.ticks[units..][..UNITS].copy_from_slice(&block.ticks);
                self.inst_starts.extend(block.insts, units);
                self.issue_starts.extend(block.issues, units);
            }
            (units, ticks) = (units + block.units, block.total_ticks());
            goes_on = block.units >= UNITS;
        }
        self.length = (units, ticks);
        (self.insts.count, self.queues.waves) = (0, 0);
        if self.inst_starts.count + self.issue_starts.count > 0 {
            self.inst_starts.list(&self.units, &self.ticks, &mut self.insts);
            self.issue_starts.list(&self.units, &self.ticks, &mut self.issues);
            self.queues.fill(&self.issues);
        }
        goes_on
    }

    #[inline(always)]
    pub(super) fn time(&self, mark: Mark) -> Cycle {
        self.clock + CYCLES_PER_TICK * Cycle::from(mark.ticks())
    }

    #[inline(always)]
    pub(super) fn nibble(&self, mark: Mark) -> u64 {
        self.nibble + 4 * mark.unit() as u64
    }
}
