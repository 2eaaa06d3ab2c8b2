//! Rounds: the nth set of waves that each compute unit held.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_sqtt::Place;

use crate::fraction;

/// The nth set of waves on each compute unit of the traced engines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Round {
    /// The compute units that had one.
    pub compute_units: u64,
    /// Its waves.
    pub waves: u64,
    /// Their mean life; null if the trace has the end of none.
    pub mean_wave_cycles: Option<f64>,
}

/// The rounds of one compute unit. A round has as many waves as the unit has held at once.
#[derive(Default)]
pub(super) struct UnitRounds {
    /// The round of each wave that it holds.
    resident: FxHashMap<Place, usize>,
    peak: usize,
    round: usize,
    waves_in_round: usize,
}

/// The rounds of all compute units.
#[derive(Default)]
pub(crate) struct RoundSums {
    rounds: Vec<RoundSum>,
    /// The most waves that one unit held at once.
    pub peak_waves: u64,
    /// The shortest and the longest life of a wave.
    pub lives: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Default)]
struct RoundSum {
    units: u64,
    waves: u64,
    ended: u64,
    cycles: u64,
}

impl UnitRounds {
    pub fn has_waves(&self) -> bool {
        self.peak > 0
    }

    pub fn start(&mut self, place: Place, sums: &mut RoundSums) {
        self.peak = self.peak.max(self.resident.len() + 1);
        if self.waves_in_round >= self.peak {
            (self.round, self.waves_in_round) = (self.round + 1, 0);
        }
        self.resident.insert(place, self.round);
        sums.peak_waves = sums.peak_waves.max(self.peak as u64);
        let units = u64::from(self.waves_in_round == 0);
        sums.add(self.round, RoundSum { units, waves: 1, ..RoundSum::default() });
        self.waves_in_round += 1;
    }

    pub fn end(&mut self, place: Place, life: u64, sums: &mut RoundSums) {
        if let Some(round) = self.resident.remove(&place) {
            sums.add(round, RoundSum { ended: 1, cycles: life, ..RoundSum::default() });
            sums.cover((life, life));
        }
    }
}

impl RoundSums {
    fn add(&mut self, round: usize, more: RoundSum) {
        self.rounds.resize(self.rounds.len().max(round + 1), RoundSum::default());
        let sum = &mut self.rounds[round];
        sum.units += more.units;
        sum.waves += more.waves;
        sum.ended += more.ended;
        sum.cycles = sum.cycles.saturating_add(more.cycles);
    }

    fn cover(&mut self, (shortest, longest): (u64, u64)) {
        let lives = self.lives.get_or_insert((shortest, longest));
        *lives = (lives.0.min(shortest), lives.1.max(longest));
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.rounds.into_iter().enumerate().for_each(|(round, sum)| self.add(round, sum));
        other.lives.into_iter().for_each(|lives| self.cover(lives));
        self.peak_waves = self.peak_waves.max(other.peak_waves);
    }

    pub fn rounds(&self) -> Vec<Round> {
        Vec::from_iter(self.rounds.iter().map(|sum| Round {
            compute_units: sum.units,
            waves: sum.waves,
            mean_wave_cycles: (sum.ended > 0).then(|| fraction(sum.cycles, sum.ended)),
        }))
    }
}
