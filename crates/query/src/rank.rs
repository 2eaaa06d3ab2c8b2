//! The order in which dispatches are listed, and of which the first is shown.

use std::cmp::Reverse;

use wavesight_analysis::Time;

/// What one dispatch is ranked by.
pub(crate) struct Weight {
    pub wave_cycles: u64,
    /// Its waves that have instructions.
    pub waves: u64,
    pub time: Time,
}

/// The indexes of `all`, from the most wave time down. Without any instructions there is no wave
/// time, and the time of the kernels decides.
pub(crate) fn ranked(all: impl IntoIterator<Item = Weight>) -> Vec<usize> {
    let all = Vec::from_iter(all);
    let by_time = all.iter().all(|one| one.waves == 0);
    let mut indexes = Vec::from_iter(0..all.len());
    indexes.sort_by_key(|&index| {
        let Weight { wave_cycles, waves, time } = all[index];
        let cycles = time.cycles.or(time.at_least_cycles).filter(|_| by_time).unwrap_or(0);
        Reverse((wave_cycles, waves, cycles.saturating_mul(time.launches.max(1))))
    });
    indexes
}
