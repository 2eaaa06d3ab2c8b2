//! `.rgp` files, and the parts of them that some targets take.

use wavesight_synth::rgp::{self, rdf};

use crate::kernels::Sample;

const MAGIC_BYTES: usize = 8;
const CHUNK_HEADER_BYTES: usize = 16;

/// Each sample as a classic file, and one with derived counters.
pub fn classic_files(samples: &[Sample]) -> impl Iterator<Item = Vec<u8>> {
    let files = samples.iter().map(|Sample { target, run, elf, kernel, .. }| {
        rgp::classic(target.generation(), &run.trace, &elf.to_bytes(), kernel.load_address)
    });
    files.chain([rgp::example(&rgp::example_counters("own"))])
}

/// What `classic` holds in the RDF container, plain and compressed, without the magic.
pub fn rdf_files(classic: Vec<u8>) -> [Vec<u8>; 2] {
    let chunks = rdf::chunks(&classic, 0x300);
    [false, true].map(|compress| rdf::file(&chunks, compress).split_off(MAGIC_BYTES))
}

/// Ever more of the example's counters, each time as its last chunk without the header.
pub fn counter_chunks() -> impl Iterator<Item = Vec<u8>> {
    let start = rgp::example(&[]).len() - rgp::counter_chunk(&[0; 10], &[]).len();
    let counters = rgp::example_counters("own");
    (0..=counters.len())
        .map(move |count| rgp::example(&counters[..count]).split_off(start + CHUNK_HEADER_BYTES))
}
