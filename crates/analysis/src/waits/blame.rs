//! Charges each executed wait to the instructions that it waited for.

use rustc_hash::FxHashMap;
use wavesight_sqtt::{Cycle, Instruction, Pc};

use super::effect::COUNTERS;
use super::{Access, Effect, Memory, Outstanding};
use crate::histogram::Histogram;

/// The pairs of a wait and the instruction charged.
#[derive(Default)]
pub(crate) struct Blame(pub FxHashMap<(Pc, Pc), Pair>);

/// The sums behind a [`WaitLink`](super::WaitLink).
pub(crate) struct Pair {
    pub memory: Memory,
    pub cycles: u64,
    pub hits: u64,
    pub waited_hits: u64,
    pub shared_hits: u64,
    /// The hits in which the wait had been executed since the load.
    pub repeated_hits: u64,
    pub released: u64,
    pub distances: Histogram,
}

/// One execution of a wait.
pub(crate) struct Wait<'a> {
    /// The instructions of its wave.
    pub wave: &'a [Instruction],
    pub index: usize,
    /// Of its previous execution in the wave.
    pub last_attempt: Option<Cycle>,
    /// What it owns beyond its issue slot.
    pub cycles: u64,
}

/// What one execution of a wait proved complete.
pub(crate) struct Released {
    youngest: [(Access, u64); COUNTERS],
    counters: usize,
    any_vector: bool,
}

impl Released {
    /// Executes the wave's instruction number `index`.
    #[inline(always)]
    pub fn by(index: usize, effect: &Effect, outstanding: &mut Outstanding) -> Self {
        let youngest = [(Access { index: 0, memory: Memory::Lds }, 0); COUNTERS];
        let mut all = Self { youngest, counters: 0, any_vector: false };
        outstanding.execute(index, effect, |freed| {
            all.any_vector |= freed.iter().any(|access| access.memory == Memory::Vector);
            let youngest = freed[freed.len() - 1];
            // A flat instruction is the youngest of both its counters, and still one instruction.
            if !all.youngest().iter().any(|&(other, _)| other == youngest) {
                all.youngest[all.counters] = (youngest, freed.len() as u64);
                all.counters += 1;
            }
        });
        all
    }

    /// The youngest of each counter, with how many that counter released.
    #[inline]
    pub fn youngest(&self) -> &[(Access, u64)] {
        &self.youngest[..self.counters]
    }

    /// What the wave waited for, if anything.
    #[inline]
    pub fn memory(&self) -> Option<Memory> {
        let last = self.youngest().iter().map(|&(access, _)| access).max_by_key(|one| one.index)?;
        Some(if self.any_vector { Memory::Vector } else { last.memory })
    }
}

/// Divides a wait's `cycles` equally among `loads`.
#[inline]
pub(crate) fn shares(mut cycles: u64, loads: usize) -> impl Iterator<Item = u64> {
    (1..loads + 1).rev().map(move |sharing| {
        let share = if sharing == 1 { cycles } else { cycles / sharing as u64 };
        cycles -= share;
        share
    })
}

/// From the issue of `load` to the attempt of `wait`.
#[inline]
pub(crate) fn distance(load: &Instruction, wait: &Instruction) -> u64 {
    crate::split::life(load.time.saturating_add(load.stall().into()), wait.time)
}

impl Blame {
    /// Executes `wait`, and says what the wave waited for, if anything.
    #[inline]
    pub fn charge(
        &mut self,
        wait: &Wait<'_>,
        effect: &Effect,
        outstanding: &mut Outstanding,
    ) -> Option<Memory> {
        let released = Released::by(wait.index, effect, outstanding);
        let (charged, instruction) = (released.youngest(), &wait.wave[wait.index]);
        for (&(access, count), share) in charged.iter().zip(shares(wait.cycles, charged.len())) {
            let load = &wait.wave[access.index];
            let pair = self.pair((instruction.pc, load.pc), access.memory);
            pair.cycles += share;
            pair.hits += 1;
            pair.waited_hits += u64::from(wait.cycles > 0);
            pair.shared_hits += u64::from(wait.cycles > 0 && charged.len() > 1);
            pair.repeated_hits += u64::from(wait.last_attempt > Some(load.time));
            pair.released += count;
            pair.distances.add(distance(load, instruction), ());
        }
        released.memory()
    }

    #[inline]
    fn pair(&mut self, key: (Pc, Pc), memory: Memory) -> &mut Pair {
        self.0.entry(key).or_insert_with(|| Pair {
            memory,
            cycles: 0,
            hits: 0,
            waited_hits: 0,
            shared_hits: 0,
            repeated_hits: 0,
            released: 0,
            distances: Histogram::default(),
        })
    }

    pub fn merge(&mut self, other: Self) {
        for (key, theirs) in other.0 {
            let ours = self.pair(key, theirs.memory);
            ours.cycles += theirs.cycles;
            ours.hits += theirs.hits;
            ours.waited_hits += theirs.waited_hits;
            ours.shared_hits += theirs.shared_hits;
            ours.repeated_hits += theirs.repeated_hits;
            ours.released += theirs.released;
            ours.distances.merge(&theirs.distances);
        }
    }
}
