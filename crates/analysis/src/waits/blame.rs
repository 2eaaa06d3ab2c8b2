//! Charges each executed wait to the instructions that it waited for.

use rustc_hash::FxHashMap;
use wavesight_sqtt::{Cycle, Instruction, Pc};

use super::cause::{PureAges, age};
use super::{Memory, Released, UsualAges};
use crate::histogram::Histogram;

/// The pairs of a wait and an instruction that it released.
#[derive(Default)]
pub(crate) struct Blame {
    pairs: FxHashMap<(Pc, Pc), Pair>,
    pure_ages: PureAges,
    /// The hits and cycles of the waits whose cause depends on the ages in all the other waits.
    undecided: FxHashMap<Undecided, (u64, u64)>,
}

/// A wait that blocked, and released both vector memory and something else.
#[derive(PartialEq, Eq, Hash)]
struct Undecided {
    wait: Pc,
    vector: Pc,
    other: Pc,
    /// That of `other` at the wait's end.
    age: u64,
}

/// The sums behind a [`WaitLink`](super::WaitLink).
pub(crate) struct Pair {
    pub memory: Memory,
    pub cycles: u64,
    pub hits: u64,
    pub waited_hits: u64,
    pub shared_hits: u64,
    /// The part of `cycles` that belongs to `shared_hits`.
    pub shared_cycles: u64,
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

/// From the issue of `load` to the attempt of `wait`.
#[inline]
pub(crate) fn distance(load: &Instruction, wait: &Instruction) -> u64 {
    crate::split::life(load.time.saturating_add(load.stall().into()), wait.time)
}

impl Blame {
    /// Counts `wait`, which `released` these instructions.
    #[inline]
    pub fn charge(&mut self, wait: &Wait<'_>, released: &Released) {
        let (instruction, blocked) = (&wait.wave[wait.index], wait.cycles > 0);
        let is_pure = released.vector.is_none() || released.other.is_none();
        for (access, count) in [released.vector, released.other].into_iter().flatten() {
            let load = &wait.wave[access.index];
            let pair = self.pair((instruction.pc, load.pc), access.memory);
            pair.hits += 1;
            pair.cycles += if is_pure { wait.cycles } else { 0 };
            pair.waited_hits += u64::from(is_pure && blocked);
            pair.repeated_hits += u64::from(wait.last_attempt > Some(load.time));
            pair.released += count;
            pair.distances.add(distance(load, instruction), ());
        }
        let Some((access, _)) = released.other.filter(|_| blocked) else { return };
        let other = &wait.wave[access.index];
        let age = age(other, instruction);
        let Some((vector, _)) = released.vector else {
            return self.pure_ages.add(access.memory, age);
        };
        let vector = wait.wave[vector.index].pc;
        self.defer(
            Undecided { wait: instruction.pc, vector, other: other.pc, age },
            1,
            wait.cycles,
        );
    }

    fn defer(&mut self, wait: Undecided, hits: u64, cycles: u64) {
        let sums = self.undecided.entry(wait).or_default();
        *sums = (sums.0 + hits, sums.1 + cycles);
    }

    /// The usual ages in the waits that have been counted.
    pub fn usual_ages(&self) -> UsualAges {
        self.pure_ages.usual()
    }

    /// The pairs by wait and instruction, with every wait's cycles given to its cause.
    pub fn finish(mut self, usual: UsualAges) -> FxHashMap<(Pc, Pc), Pair> {
        for (Undecided { wait, vector, other, age }, (hits, cycles)) in self.undecided {
            let is_other = usual.explain(self.pairs[&(wait, other)].memory, age);
            self.pairs.entry((wait, if is_other { other } else { vector })).and_modify(|pair| {
                pair.cycles += cycles;
                pair.waited_hits += hits;
                pair.shared_hits += hits;
                pair.shared_cycles += cycles;
            });
        }
        self.pairs
    }

    #[inline]
    fn pair(&mut self, key: (Pc, Pc), memory: Memory) -> &mut Pair {
        self.pairs.entry(key).or_insert_with(|| Pair {
            memory,
            cycles: 0,
            hits: 0,
            waited_hits: 0,
            shared_hits: 0,
            shared_cycles: 0,
            repeated_hits: 0,
            released: 0,
            distances: Histogram::default(),
        })
    }

    pub fn merge(&mut self, other: Self) {
        self.pure_ages.merge(&other.pure_ages);
        for (wait, (hits, cycles)) in other.undecided {
            self.defer(wait, hits, cycles);
        }
        for (key, theirs) in other.pairs {
            let ours = self.pair(key, theirs.memory);
            ours.cycles += theirs.cycles;
            ours.hits += theirs.hits;
            ours.waited_hits += theirs.waited_hits;
            ours.repeated_hits += theirs.repeated_hits;
            ours.released += theirs.released;
            ours.distances.merge(&theirs.distances);
        }
    }
}

#[cfg(test)]
mod tests {
    use wavesight_sqtt::Category;

    use super::*;
    use crate::waits::Access;

    /// One fold with one wait, which ends `age` cycles after an LDS read.
    fn fold((age, has_load): (i32, bool)) -> Blame {
        let wave = [(Category::Vmem, 0), (Category::Lds, 0), (Category::Immediate, age)];
        let wave = Vec::from_iter(wave.into_iter().zip(1..).map(|((category, duration), line)| {
            Instruction::new(0, category, 0, duration, Pc::raw(4 * line))
        }));
        let access = |index, memory| Some((Access { index, memory, stores: false }, 1));
        let vector = access(0, Memory::Vector).filter(|_| has_load);
        let wait = Wait { wave: &wave, index: 2, last_attempt: None, cycles: age as u64 };
        let mut blame = Blame::default();
        blame.charge(&wait, &Released { vector, other: access(1, Memory::Lds) });
        blame
    }

    #[test]
    fn the_cause_does_not_depend_on_the_order_in_which_folds_merge() {
        let mut waits = [(100, true), (101, true), (100, false), (60, false), (100, true)];
        for _ in 0..waits.len() {
            waits.rotate_left(1);
            let mut all = Blame::default();
            waits.into_iter().for_each(|wait| all.merge(fold(wait)));
            let usual = all.usual_ages();
            let pairs = all.finish(usual);
            let cycles = [4, 8].map(|load| pairs[&(Pc::raw(12), Pc::raw(load))].cycles);
            assert_eq!(cycles, [101, 360]);
        }
    }
}
