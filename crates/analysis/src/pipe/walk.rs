//! Walks through time on one SIMD, and gives every cycle to the pipe or to an entry of the ledger.

use wavesight_sqtt::Cycle;

use super::merge::Change;
use super::sweep::ENTRIES;
use super::{Entry, Unit};

/// Shares are counted in these parts of a cycle, which up to 16 waves divide exactly.
const PARTS: u64 = 720_720;
const PARTS_EACH: [u64; 1 << COUNT_BITS] = {
    let (mut table, mut waves) = ([0; 1 << COUNT_BITS], 1);
    while waves < table.len() {
        table[waves] = PARTS / waves as u64;
        waves += 1;
    }
    table
};

/// One word counts the waves in each entry, and after those the waves that hold the pipe. A field
/// counts to 31, and no SIMD has more than 20 waves.
const COUNT_BITS: usize = 5;
const FIELDS: usize = Entry::ALL.len() + 1;
const BUSY_FIELD: usize = FIELDS - 1;
/// The lowest bit of each field.
const LOWEST: u64 = ((1 << (FIELDS * COUNT_BITS)) - 1) / ((1 << COUNT_BITS) - 1);
/// The lowest bit of each field that is not 0.
#[inline(always)]
fn occupied(counts: u64) -> u64 {
    let all_but_highest = LOWEST * ((1 << (COUNT_BITS - 1)) - 1);
    (((counts & all_but_highest) + all_but_highest) | counts) >> (COUNT_BITS - 1) & LOWEST
}

/// Packs what [`occupied`] gives: field n goes to bit 5n mod 12. No two go to the same bit, so one
/// multiplication can add up the word's five groups of twelve bits.
#[inline(always)]
fn packed(occupied: u64) -> usize {
    const _: () = assert!(FIELDS == 12 && COUNT_BITS == 5);
    (occupied.wrapping_mul(0x001_001_001_001_001) >> 48) as usize % (1 << FIELDS)
}

/// How an account's cycles fell on the pipe.
///
/// A wave subtracts a running clock on entering the account and adds it on leaving, hence the
/// wrapping arithmetic.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shares {
    idle_parts: u64,
    /// Wave cycles during which the pipe was busy.
    pub covered_cycles: u64,
}

impl Shares {
    /// Its share of the ledger, in whole cycles.
    pub fn idle_cycles(&self) -> u64 {
        self.idle_parts.saturating_add(PARTS / 2) / PARTS
    }

    #[inline(always)]
    fn add(&mut self, idle_parts: u64, covered_cycles: u64) {
        self.idle_parts = self.idle_parts.wrapping_add(idle_parts);
        self.covered_cycles = self.covered_cycles.wrapping_add(covered_cycles);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.add(other.idle_parts, other.covered_cycles);
    }
}

/// The state of a SIMD, as one unit's ledger sees it.
pub(super) struct Walk {
    pub unit: Unit,
    now: Cycle,
    counts: u64,
    /// What a lane in each state adds to `counts`.
    ones: [u64; 16],
    /// The idle time that a wave has earned if it was in an entry all along, by the lowest bit of
    /// that entry's field.
    idle_clocks: [u64; 16 * COUNT_BITS],
    busy_clock: u64,
    /// The cycles for each [`packed`] set of states.
    cycles: Box<[u64; 1 << FIELDS]>,
}

impl Walk {
    pub fn new(unit: Unit) -> Self {
        let ones = std::array::from_fn(|state| match state {
            _ if state == usize::from(unit.state()) => 1 << (BUSY_FIELD * COUNT_BITS),
            ..BUSY_FIELD => 1 << (state * COUNT_BITS),
            _ => 0,
        });
        let (idle_clocks, cycles) = ([0; 16 * COUNT_BITS], Box::new([0; 1 << FIELDS]));
        Self { unit, now: 0, counts: 0, ones, idle_clocks, busy_clock: 0, cycles }
    }

    /// The hottest loop of a report. It has no branch that depends on the trace.
    pub fn follow(&mut self, start: Cycle, changes: &[Change], shares: &mut [Shares]) {
        let (mut counts, mut busy_clock) = (self.counts, self.busy_clock);
        let mut now = self.now.wrapping_sub(start) as u64;
        for change in changes {
            let (before, left, entered) = (counts, change.left(), change.entered());
            counts = counts
                .wrapping_add(self.ones[entered.state()].wrapping_sub(self.ones[left.state()]));
            let cycles = change.time().wrapping_sub(now);
            now = change.time();

            let set = occupied(before);
            let total = &mut self.cycles[packed(set)];
            *total = total.wrapping_add(cycles);
            let is_busy = set >= 1 << (BUSY_FIELD * COUNT_BITS);
            let busy = std::hint::select_unpredictable(is_busy, cycles, 0);
            busy_clock = busy_clock.wrapping_add(busy);
            let winner = (set | 1 << (BUSY_FIELD * COUNT_BITS)).trailing_zeros() as usize;
            let each = PARTS_EACH[(before >> winner) as usize % PARTS_EACH.len()];
            let clock = &mut self.idle_clocks[winner];
            *clock = clock.wrapping_add((cycles - busy).wrapping_mul(each));

            let [earned, owed] =
                [left, entered].map(|it| self.idle_clocks[it.state() * COUNT_BITS]);
            shares[left.account() as usize].add(earned, busy_clock);
            shares[entered.account() as usize].add(owed.wrapping_neg(), busy_clock.wrapping_neg());
        }
        (self.counts, self.busy_clock) = (counts, busy_clock);
        self.now = start.wrapping_add_unsigned(now);
    }

    /// The cycles for each set of states in which a wave was resident. A set has a bit for each state.
    pub fn cycles_by_set(&self) -> impl Iterator<Item = (usize, u64)> {
        let all = self.cycles.iter().enumerate().filter(|&(_, &cycles)| cycles > 0);
        let all = all.map(|(packed, &cycles)| {
            let fields =
                (0..FIELDS).filter(|field| packed >> (field * COUNT_BITS % FIELDS) & 1 == 1);
            let state = |field| if field == BUSY_FIELD { self.unit.state().into() } else { field };
            (fields.map(|field| 1 << state(field)).sum::<usize>(), cycles)
        });
        all.filter(|(set, _)| set & ENTRIES != 0)
    }
}
