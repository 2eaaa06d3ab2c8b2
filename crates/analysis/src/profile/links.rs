//! Charges each executed wait to the instructions that it waited for.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavesight_model::{Execution, Histogram, Memory, Program, Release, RowId, UsualAges};

use super::RowCost;
use crate::{Latency, WaitLink, fraction};

/// By the wait and an instruction that it released.
type Pairs = FxHashMap<(RowId, RowId), Pair>;

#[derive(Default)]
pub(super) struct WaitPairs {
    pairs: Pairs,
    /// The waits whose cause depends on the ages in all the other waits, with the latencies that
    /// they would show if it is vector memory.
    undecided: FxHashMap<Undecided, Blocked>,
}

/// A wait that blocked, and released both vector memory and something else.
#[derive(PartialEq, Eq, Hash)]
struct Undecided {
    wait: RowId,
    vector: RowId,
    other: RowId,
    /// The age of `other` at the wait's end.
    age: u64,
}

/// The sums behind a [`WaitLink`].
pub(super) struct Pair {
    pub memory: Memory,
    hits: u64,
    blocked: Blocked,
    pub shared_hits: u64,
    /// The part of the blocked cycles that belongs to `shared_hits`.
    pub shared_cycles: u64,
    /// The hits in which the wave had passed the wait once already since the load.
    passed_hits: u64,
    released: u64,
    distances: Histogram,
}

/// Some executions of a wait that outlasted their issue slot.
#[derive(Clone, Copy)]
struct Blocked {
    hits: u64,
    cycles: u64,
    /// The sum, the least and the most of the cycles from their cause's issue to their end.
    latency: [u64; 3],
    /// The sum of [`Release::loaded_bytes`].
    loaded_bytes: u64,
}

impl Blocked {
    const NONE: Self = Self { hits: 0, cycles: 0, latency: [0, u64::MAX, 0], loaded_bytes: 0 };

    #[inline]
    fn add(&mut self, other: Self) {
        let [sum, least, most] = self.latency;
        self.latency = [
            sum.saturating_add(other.latency[0]),
            least.min(other.latency[1]),
            most.max(other.latency[2]),
        ];
        self.hits += other.hits;
        self.cycles += other.cycles;
        self.loaded_bytes += other.loaded_bytes;
    }
}

impl WaitPairs {
    /// Counts `wait`, which had this `release`.
    pub fn charge(&mut self, wait: &Execution, release: &Release) {
        let cycles = u64::from(wait.blocked_cycles);
        let both = release.vector.zip(release.other);
        let loaded_bytes = release.loaded_bytes.into();
        let blocked = |age: u64| Blocked { hits: 1, cycles, latency: [age; 3], loaded_bytes };
        for awaited in release.vector.iter().chain(&release.other) {
            let pair = self.pair((wait.row, awaited.row), awaited.memory);
            pair.hits += 1;
            if both.is_none() && cycles > 0 {
                pair.blocked.add(blocked(awaited.age));
            }
            pair.passed_hits += u64::from(awaited.was_passed);
            pair.released += u64::from(awaited.released);
            pair.distances.add(awaited.distance, ());
        }
        if let Some((vector, other)) = both.filter(|_| cycles > 0) {
            self.defer(
                Undecided { wait: wait.row, vector: vector.row, other: other.row, age: other.age },
                blocked(vector.age),
            );
        }
    }

    fn defer(&mut self, wait: Undecided, blocked: Blocked) {
        self.undecided.entry(wait).or_insert(Blocked::NONE).add(blocked);
    }

    /// The pairs, with the cycles of every wait given to its cause.
    pub fn decide(mut self, usual: UsualAges) -> Pairs {
        for (Undecided { wait, vector, other, age }, mut blocked) in self.undecided {
            let is_other = usual.explain(self.pairs[&(wait, other)].memory, age);
            if is_other {
                blocked.latency = [age.saturating_mul(blocked.hits), age, age];
            }
            self.pairs.entry((wait, if is_other { other } else { vector })).and_modify(|pair| {
                pair.blocked.add(blocked);
                pair.shared_hits += blocked.hits;
                pair.shared_cycles += blocked.cycles;
            });
        }
        self.pairs
    }

    #[inline]
    fn pair(&mut self, key: (RowId, RowId), memory: Memory) -> &mut Pair {
        self.pairs.entry(key).or_insert_with(|| Pair {
            memory,
            hits: 0,
            blocked: Blocked::NONE,
            shared_hits: 0,
            shared_cycles: 0,
            passed_hits: 0,
            released: 0,
            distances: Histogram::default(),
        })
    }

    pub fn merge(&mut self, other: Self) {
        other.undecided.into_iter().for_each(|(wait, sums)| self.defer(wait, sums));
        for (key, theirs) in other.pairs {
            let ours = self.pair(key, theirs.memory);
            ours.blocked.add(theirs.blocked);
            ours.hits += theirs.hits;

            ours.passed_hits += theirs.passed_hits;
            ours.released += theirs.released;
            ours.distances.merge(&theirs.distances);
        }
    }
}

/// `pairs` as results, costliest first. `costs` has an element for each row of `program`.
pub(super) fn describe(
    pairs: &Pairs,
    costs: &[Option<RowCost>],
    program: &Program,
    wave_cycles: u64,
) -> Vec<WaitLink> {
    let mut links = Vec::from_iter(pairs.iter().filter_map(|(&(wait, load), pair)| {
        let (cost, wait, load) =
            (costs[program.index_of(wait)?].as_ref()?, program.row(wait)?, program.row(load)?);
        let share_a_loop = !wait.loops.is_empty() && wait.loops.first() == load.loops.first();
        let idle = u128::from(cost.ledger.total() - cost.ledger.nothing);
        let Blocked { hits: waited_hits, cycles, latency: [sum, least, most], loaded_bytes } =
            pair.blocked;
        Some(WaitLink {
            wait: Arc::clone(&wait.instruction),
            load: Arc::clone(&load.instruction),
            memory: pair.memory,
            cycles,
            share: fraction(cycles, wave_cycles),
            ledger_cycles: (idle * u128::from(cycles) / u128::from(cost.cycles.max(1))) as u64,
            hits: pair.hits,
            waited_hits,
            latency_cycles: (waited_hits > 0).then(|| Latency {
                mean: fraction(sum, waited_hits),
                least,
                most,
            }),
            loaded_bytes,
            shared_hits: pair.shared_hits,
            released: pair.released,
            median_distance_cycles: pair.distances.summary()?.median,
            from_earlier_iteration: share_a_loop
                && (wait.order < load.order || 2 * pair.passed_hits > pair.hits),
        })
    }));
    links.sort_unstable_by_key(|link| (Reverse(link.cycles), link.wait.pc, link.load.pc));
    links
}
