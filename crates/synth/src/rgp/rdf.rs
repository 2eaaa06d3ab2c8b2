//! Packs the contents of a classic file into the RDF container, as AMD's drivers lay that out.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::{
    CODE_OBJECTS, DERIVED_COUNTERS, GPU_DESCRIPTION, LOADER_EVENTS, TRACE_DATA, TRACE_DESCRIPTION,
    words,
};

/// One chunk of an RDF file.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// Its name, of at most 16 bytes.
    pub name: &'static str,
    /// The version of its layout.
    pub version: u32,
    /// Its header.
    pub header: Vec<u8>,
    /// Its data, before any compression.
    pub data: Vec<u8>,
}

fn chunk(name: &'static str, version: u32, header: &[u32], data: &[u8]) -> Chunk {
    Chunk { name, version, header: words(header), data: data.into() }
}

fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(*bytes[offset..].first_chunk().expect("the classic file is sound"))
}

/// The file of `chunks`, with its index at the end.
pub fn file(chunks: &[Chunk], compress: bool) -> Vec<u8> {
    const HEADER_BYTES: usize = 32;
    let longs =
        |all: &[usize]| Vec::from_iter(all.iter().flat_map(|&it| (it as u64).to_le_bytes()));
    let (mut body, mut index) = (Vec::new(), Vec::new());
    for Chunk { name, version, header, data } in chunks {
        let (stored, expanded) = match compress {
            true => (compress_to_vec(&data[..], CompressionLevel::Fastest), data.len()),
            false => (data.clone(), 0),
        };
        let start = HEADER_BYTES + body.len();
        index.extend(format!("{name:\0<16}").bytes());
        index.extend(words(&[compress.into(), *version]));
        index.extend(longs(&[start, header.len(), start + header.len(), stored.len(), expanded]));
        body.extend(header.iter().chain(&stored));
    }
    let place = longs(&[HEADER_BYTES + body.len(), index.len()]);
    [b"AMD_RDF ".into(), words(&[3, 0]), place, body, index].concat()
}

/// What a sound `classic` file holds, as chunks of the GPU with the PCI id `gpu`.
///
/// Its code objects must be in the order in which they are first loaded.
pub fn chunks(classic: &[u8], gpu: u32) -> Vec<Chunk> {
    let (mut all, mut objects, mut hashes) = (Vec::new(), Vec::new(), Vec::new());
    let (mut rest, mut description) = (&classic[word(classic, 16) as usize..], [0; 3]);
    while !rest.is_empty() {
        let old;
        (old, rest) = rest.split_at(word(rest, 8) as usize);
        let size_at = |offset| word(old, offset) as usize;
        match old[0] {
            GPU_DESCRIPTION => all.push(chunk("AsicInfo", 3, &[], &description_of(old, gpu))),
            TRACE_DESCRIPTION => description = [16, 20, 28].map(|offset| word(old, offset)),
            TRACE_DATA => {
                let [engine, version, unit] = description;
                let header = [gpu, engine, version, 0, 0, unit, 0, 0, 1, 0];
                all.push(chunk("SqttData", 5, &header, &classic[size_at(16)..][..size_at(20)]));
            }
            CODE_OBJECTS => {
                (0..size_at(28)).fold(32, |offset, _| {
                    objects.push(&old[offset + 4..][..size_at(offset)]);
                    offset + 4 + size_at(offset)
                });
            }
            LOADER_EVENTS => {
                let mut data = Vec::new();
                for event in old[32..].chunks(size_at(24)) {
                    data.extend(words(&[gpu, word(event, 0)]).iter().chain(&event[8..40]));
                    let hash = [16, 20, 24, 28].map(|offset| word(event, offset));
                    hashes.extend((!hashes.contains(&hash)).then_some(hash));
                }
                all.push(chunk("COLoadEvent", 3, &[word(old, 28)], &data));
            }
            DERIVED_COUNTERS => all.extend(counters_of(old, gpu)),
            _ => {}
        }
    }
    for (elf, hash) in objects.into_iter().zip(hashes) {
        all.push(chunk("CodeObject", 2, &[&[gpu, 0], &hash[..]].concat(), elf));
    }
    all
}

/// The clocks move to the front, and the fields that were reserved go.
fn description_of(old: &[u8], gpu: u32) -> Vec<u8> {
    let (id, wider_level) = (words(&[gpu, 0]), [0; 8]);
    let parts = [&id, &old[24..40], &old[424..448], &old[40..96], &wider_level, &old[100..120]];
    [&parts.concat(), &[0; 4][..], &old[128..424], &old[448..588], &[0; 36]].concat()
}

/// Components become counters, which are numbered after the others. AMD's tool names no GPU in them.
fn counters_of(old: &[u8], gpu: u32) -> Vec<Chunk> {
    let [samples, groups, counters, components, interval] =
        [24, 28, 32, 36, 40].map(|offset| word(old, offset));
    let (series, length) = (counters + components, 8 * samples as usize);
    let (timestamps, mut rest) = old[word(old, 16) as usize..].split_at(length);
    let mut values = old[old.len() - series as usize * length..].chunks(length);
    let mut all = vec![
        chunk("SpmSession", 2, &[gpu, 0, interval, samples, 0], timestamps),
        chunk("DerivedSpmSes", 1, &[], &words(&[0, series, groups])),
    ];
    for nth in 0..groups + series {
        let record;
        (record, rest) = rest.split_at(word(rest, 0) as usize);
        let [start, name, description, fifth] = [4, 8, 12, 16].map(|offset| word(record, offset));
        let (text, indexes) = record[start as usize..].split_at((name + description) as usize);
        all.push(match nth.checked_sub(groups) {
            None => {
                let header = [0, nth, fifth, name, description];
                chunk("DerivedSpmGroup", 1, &header, &[indexes, text].concat())
            }
            Some(number) => {
                let (count, unit) =
                    if number < counters { (fifth, word(record, 20)) } else { (0, fifth) };
                let parts =
                    Vec::from_iter((0..count as usize).map(|it| counters + word(indexes, 4 * it)));
                let data = [values.next().expect("each has values"), &words(&parts), text].concat();
                chunk("DerivedSpmCtr", 1, &[0, number, count, unit, name, description], &data)
            }
        });
    }
    all
}
