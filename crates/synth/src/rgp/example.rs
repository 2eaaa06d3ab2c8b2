//! A small gfx1100 file with derived counters, whose cycles do not keep pace with time.

use wavesight_isa::Target;
use wavesight_sqtt::Category;

use super::{BYTES, Counter, ITEMS, PERCENT, classic, counter_chunk, gpu_chunk};
use crate::{Elf, Resources, Trace, place};

const V_NOP: u32 = 0x7e00_0000;
const S_ENDPGM: u32 = 0xbfb0_0000;
const BASE: u64 = 1 << 32;
/// The trace has 36 bits of the real-time clock, which wrap soon after this.
const FIRST_TIMESTAMP: u64 = (5 << 36) - 250;

/// A classic file in which ten samples of `counters` end 100 ticks apart.
///
/// | Cycle | 1,000 | 2,000 | 2,400 to 5,600 | 8,000 | 9,000 |
/// |---|---|---|---|---|---|
/// | Tick | 0 | 300 | The one wave | 600 | 900 |
///
/// So the wave runs in samples 4 and 5, which are cycles 2,000 to 4,000 and 4,000 to 6,000.
pub fn example(counters: &[Counter]) -> Vec<u8> {
    let target = Target::from_name("gfx1100").expect("it is a known GPU");
    let mut elf = Elf::new(target);
    let entry = elf.add_kernel("simulated", &[V_NOP, S_ENDPGM], Resources::default());
    let (mut trace, wave) = (Trace::new(target.generation()), place(0, 0, 0));
    let clock = |tick| (FIRST_TIMESTAMP + tick) % (1 << 36);
    trace.program(BASE + entry).dispatch();
    trace.at(1000).realtime(clock(0)).at(2000).realtime(clock(300));
    trace.at(2400).start(wave).at(3000).issue(wave, Category::Valu).at(5600).end_program(wave);
    trace.at(8000).realtime(clock(600)).at(9000).realtime(clock(900));
    let timestamps = Vec::from_iter((0..10).map(|sample| FIRST_TIMESTAMP + 100 * sample));
    let file = classic(target.generation(), &trace.finish(), &elf.to_bytes(), BASE);
    [file, gpu_chunk(0x1234), counter_chunk(&timestamps, counters)].concat()
}

/// Counters for the [`example`]. The last is a percentage without components, called `own_name`.
pub fn counters(own_name: &str) -> Vec<Counter> {
    vec![
        Counter::cache(
            "L0 cache hit",
            [0, 90, 0, 0, 100, 300, 0, 0, 0, 10],
            [0, 0, 0, 0, 90, 60, 0, 0, 0, 0],
        ),
        Counter::cache("Scalar cache hit", [0, 0, 0, 0, 8, 0, 0, 0, 0, 0], [0; 10]),
        Counter::cache(
            "L2 cache hit",
            [0, 0, 0, 0, 100, 0, 0, 0, 0, 0],
            [0, 0, 0, 0, 99, 0, 0, 0, 0, 0],
        ),
        Counter::of("Fetch size", BYTES, [64, 0, 0, 0, 4096, 1024, 0, 0, 0, 32]),
        Counter::of("Write size", BYTES, [32, 0, 0, 64, 128, 256, 512, 0, 0, 0]),
        Counter::of("Ray-box tests", ITEMS, [0; 10]),
        Counter::of(own_name, PERCENT, [0, 0, 0, 0, 50, 25, 0, 0, 0, 0]),
    ]
}

impl Counter {
    /// One without components.
    pub fn of(name: &str, unit: u32, values: [u32; 10]) -> Self {
        Self { name: name.into(), unit, values: values.map(f64::from).into(), components: vec![] }
    }

    /// A cache's hit rate, with its requests, hits and misses.
    pub fn cache(name: &str, requests: [u32; 10], hits: [u32; 10]) -> Self {
        let misses = std::array::from_fn(|sample| requests[sample] - hits[sample]);
        let rate = |(all, hits): (u32, u32)| 100.0 * f64::from(hits) / f64::from(all.max(1));
        let components = [("Requests", requests), ("Hits", hits), ("Misses", misses)];
        Self {
            name: name.into(),
            unit: PERCENT,
            values: requests.into_iter().zip(hits).map(rate).collect(),
            components: components.map(|(name, values)| Self::of(name, ITEMS, values)).into(),
        }
    }
}
