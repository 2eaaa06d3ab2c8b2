//! Radeon GPU Profiler files: the chunks of the classic container, and the same in [`rdf`]'s.

mod example;
pub mod rdf;

use md5::{Digest, Md5};
use wavesight_sqtt::Generation;

pub use self::example::{counters as example_counters, example};

const GPU_DESCRIPTION: u8 = 0;
const TRACE_DESCRIPTION: u8 = 1;
const TRACE_DATA: u8 = 2;
const CODE_OBJECTS: u8 = 9;
const LOADER_EVENTS: u8 = 10;
const DERIVED_COUNTERS: u8 = 128;

/// The unit of a percentage.
pub const PERCENT: u32 = 1;
/// The unit of an amount of data.
pub const BYTES: u32 = 4;
/// The unit of a count.
pub const ITEMS: u32 = 5;

/// A derived counter, or a component of one.
#[derive(Clone, Debug)]
pub struct Counter {
    /// Its name.
    pub name: String,
    /// The number of its unit.
    pub unit: u32,
    /// Its value in each sample.
    pub values: Vec<f64>,
    /// What it is computed from.
    pub components: Vec<Self>,
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// What a classic file starts with.
pub fn file_header() -> Vec<u8> {
    words(&[u32::from_le_bytes(*b"B00P"), 1, 5, 0, 56, 0, 0, 0, 0, 0, 0, 0, 0, 0])
}

/// The classic chunk of type `kind` that holds `fields` and then `tail`.
pub fn chunk(kind: u8, index: u8, fields: &[u32], tail: &[u8]) -> Vec<u8> {
    let size = 16 + 4 * fields.len() + tail.len();
    let header = [u32::from(kind) | u32::from(index) << 8, 0, size as u32, 0];
    [&words(&header), &words(fields), tail].concat()
}

/// A classic file as tinygrad writes it, with `trace` on engine 0 and `elf` loaded at `base`.
pub fn classic(generation: Generation, trace: &[u8], elf: &[u8], base: u64) -> Vec<u8> {
    let mut elf = elf.to_vec();
    elf.resize(elf.len().next_multiple_of(4), 0);
    let hash = &Md5::digest(&elf)[..8];
    let load = [&[0; 8], &base.to_le_bytes()[..], hash, hash, &[0; 8]].concat();
    // gfx9 streams have no header here.
    let (version, stream) =
        if generation == Generation::Gfx9 { (6, &trace[8..]) } else { (11, trace) };
    let mut file = file_header();
    file.extend(chunk(CODE_OBJECTS, 0, &[0, 0, 0, 1, elf.len() as u32], &elf));
    file.extend(chunk(LOADER_EVENTS, 0, &[0, 0, load.len() as u32, 1], &load));
    file.extend(chunk(TRACE_DESCRIPTION, 0, &[0, version, 0, 0], &[]));
    file.extend(chunk(TRACE_DATA, 0, &[file.len() as u32 + 24, stream.len() as u32], stream));
    file
}

/// The classic chunk that describes a made-up GPU. Its engines have 16, 12 and no compute units,
/// its clocks reach 2,000 and 1,000 MHz, its bus has 128 bits, and real time runs at 100 MHz.
pub fn gpu_chunk(pci_device: u32) -> Vec<u8> {
    let mut fields = [0; 768 / 4];
    for (offset, value) in [
        (40, pci_device),
        (56, 3),
        (60, 12),
        (136, 128),
        (424, 100_000_000),
        (432, 2_000_000_000),
        (440, 1_000_000_000),
        (448, 16),
        (460, 0x00FF_00FF),
        (468, 0x003F_00FC),
    ] {
        fields[offset / 4] = value;
    }
    chunk(GPU_DESCRIPTION, 0, &fields[4..], &[])
}

/// The classic chunk of `counters`, all in the group `Simulated`, sampled every 2,000 cycles.
pub fn counter_chunk(timestamps: &[u64], counters: &[Counter]) -> Vec<u8> {
    const DESCRIPTION: &str = "made up";
    let record = |name: &str, fields: &[u32], indexes: &[u32]| {
        let text = [name, DESCRIPTION].concat();
        let start = 16 + 4 * fields.len();
        let size = start + text.len() + 4 * indexes.len();
        let header = [size, start, name.len(), DESCRIPTION.len()].map(|it| it as u32);
        [words(&header), words(fields), text.into_bytes(), words(indexes)].concat()
    };
    let components = Vec::from_iter(counters.iter().flat_map(|one| &one.components));
    let [samples, count, parts] =
        [timestamps.len(), counters.len(), components.len()].map(|it| it as u32);
    let mut tail = Vec::from_iter(timestamps.iter().flat_map(|it| it.to_le_bytes()));
    tail.extend(record("Simulated", &[count], &Vec::from_iter(0..count)));
    let mut numbers = 0..;
    for one in counters {
        let own = Vec::from_iter(numbers.by_ref().take(one.components.len()));
        tail.extend(record(&one.name, &[own.len() as u32, one.unit], &own));
    }
    tail.extend(components.iter().flat_map(|one| record(&one.name, &[one.unit], &[])));
    let values = counters.iter().chain(components).flat_map(|one| &one.values);
    tail.extend(values.flat_map(|value| value.to_le_bytes()));
    chunk(DERIVED_COUNTERS, 0, &[44, 0, samples, 1, count, parts, 2000], &tail)
}
