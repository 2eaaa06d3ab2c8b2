//! What holds for all traces. The cases are random, but the same in each run.

mod agreement;
mod damage;
mod mutations;
mod pieces;
mod programs;
mod round_trip;
mod simulated;
mod streams;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesight_sqtt::Generation;

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn generations() -> impl Strategy<Value = Generation> {
    prop::sample::select(Generation::ALL)
}
