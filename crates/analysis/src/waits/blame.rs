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

impl Blame {
    /// Executes `wait`, and says what the wave waited for, if anything.
    #[inline]
    pub fn charge(
        &mut self,
        wait: &Wait<'_>,
        effect: &Effect,
        outstanding: &mut Outstanding,
    ) -> Option<Memory> {
        let mut charged = [(Access { index: 0, memory: Memory::Lds }, 0); COUNTERS];
        let (mut counters, mut any_vector) = (0, false);
        outstanding.execute(wait.index, effect, |freed| {
            any_vector |= freed.iter().any(|access| access.memory == Memory::Vector);
            let youngest = freed[freed.len() - 1];
            // A flat instruction is the youngest of both its counters, and still one instruction.
            if !charged[..counters].iter().any(|&(other, _)| other == youngest) {
                charged[counters] = (youngest, freed.len() as u64);
                counters += 1;
            }
        });
        let charged = &charged[..counters];
        let youngest = charged.iter().map(|&(access, _)| access).max_by_key(|one| one.index)?;
        let (instruction, mut cycles) = (&wait.wave[wait.index], wait.cycles);
        for (nth, &(access, released)) in charged.iter().enumerate() {
            let load = &wait.wave[access.index];
            let pair = self.pair((instruction.pc, load.pc), access.memory);
            let sharing = (counters - nth) as u64;
            let share = if sharing == 1 { cycles } else { cycles / sharing };
            cycles -= share;
            pair.cycles += share;
            pair.hits += 1;
            pair.waited_hits += u64::from(wait.cycles > 0);
            pair.shared_hits += u64::from(wait.cycles > 0 && counters > 1);
            pair.repeated_hits += u64::from(wait.last_attempt > Some(load.time));
            pair.released += released;
            let issue = load.time.saturating_add(load.stall().into());
            pair.distances.add(crate::split::life(issue, instruction.time), ());
        }
        Some(if any_vector { Memory::Vector } else { youngest.memory })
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
