//! A sample as a classic `.rgp` file.

use md5::{Digest, Md5};
use wavesight_sqtt::Generation;

use crate::kernels::Sample;

const FILE_HEADER: [u32; 14] =
    [u32::from_le_bytes(*b"B00P"), 1, 5, 0, 56, 0, 0, 0, 0, 0, 0, 0, 0, 0];
const TRACE_DESCRIPTION: u32 = 1;
const TRACE_DATA: u32 = 2;
const CODE_OBJECTS: u32 = 9;
const LOADER_EVENTS: u32 = 10;

fn chunk(kind: u32, words: &[u32], tail: &[u8]) -> Vec<u8> {
    let header = [kind, 0, (16 + 4 * words.len() + tail.len()) as u32, 0];
    let words = header.iter().chain(words).flat_map(|word| word.to_le_bytes());
    words.chain(tail.iter().copied()).collect()
}

pub fn file(sample: &Sample) -> Vec<u8> {
    let mut elf = sample.elf.to_bytes();
    elf.resize(elf.len().next_multiple_of(4), 0);
    let hash = &Md5::digest(&elf)[..8];
    let load =
        [&[0; 8], &sample.kernel.load_address.to_le_bytes()[..], hash, hash, &[0; 8]].concat();
    // gfx9 streams have no header here.
    let (version, stream) = match sample.target.generation() {
        Generation::Gfx9 => (6, &sample.run.trace[8..]),
        _ => (11, &sample.run.trace[..]),
    };
    let mut file = FILE_HEADER.map(u32::to_le_bytes).concat();
    file.extend(chunk(CODE_OBJECTS, &[0, 0, 0, 1, elf.len() as u32], &elf));
    file.extend(chunk(LOADER_EVENTS, &[0, 0, load.len() as u32, 1], &load));
    file.extend(chunk(TRACE_DESCRIPTION, &[0, version, 0, 0], &[]));
    file.extend(chunk(TRACE_DATA, &[file.len() as u32 + 24, stream.len() as u32], stream));
    file
}
