//! The chunks of a classic `.rgp` file. All numbers are little-endian.

use std::collections::BTreeMap;

use crate::TraceBytes;

const FILE_HEADER_BYTES: usize = 56;
const CHUNK_HEADER_BYTES: usize = 16;
/// Where the records of a code chunk start.
const RECORDS: usize = 32;
const LOAD_EVENT_BYTES: usize = 40;

const GPU_DESCRIPTION: u8 = 0;
const TRACE_DESCRIPTION: u8 = 1;
const TRACE_DATA: u8 = 2;
const CODE_OBJECTS: u8 = 9;
const LOADER_EVENTS: u8 = 10;

pub(super) type Hash = [u64; 2];

#[derive(Default)]
pub(super) struct Contents {
    /// The descriptions and the data go by the chunks' index, which need not be the engine's
    /// number.
    pub descriptions: BTreeMap<u8, Description>,
    pub streams: BTreeMap<u8, TraceBytes>,
    pub objects: Vec<TraceBytes>,
    pub events: Vec<LoadEvent>,
    pub realtime_frequency: Option<u64>,
    /// A message for each damaged part, which says where it is and what is wrong.
    pub damage: Vec<String>,
}

pub(super) struct Description {
    pub engine: u32,
    pub version: u32,
    pub traced_unit: u32,
}

pub(super) struct LoadEvent {
    pub unload: bool,
    pub base: u64,
    pub hash: Hash,
    pub time: u64,
}

pub(super) fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

pub(super) fn long(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

impl Contents {
    /// Reads as far as the chunks make sense.
    pub fn read(file: &TraceBytes) -> Self {
        let mut contents = Self::default();
        let end = file.len();
        let mut offset = match word(file, 16) {
            Some(first) if (FILE_HEADER_BYTES..=end).contains(&(first as usize)) => first as usize,
            _ => {
                contents.damage.push(format!("it ends at byte {end}, before its first chunk"));
                end
            }
        };
        while offset < end {
            let size = word(file, offset + 8).map_or(CHUNK_HEADER_BYTES, |size| size as usize);
            if size < CHUNK_HEADER_BYTES {
                contents.damage.push(format!("the chunk at byte {offset} claims {size} bytes"));
                break;
            }
            let chunk = file.part(offset, size);
            let complete = contents.add(&chunk, file).is_some();
            if chunk.len() < size {
                let cause = format!("it ends at byte {end}, inside the chunk at byte {offset}");
                contents.damage.push(cause);
            } else if !complete {
                let cause = format!("the chunk at byte {offset} is too small for what it holds");
                contents.damage.push(cause);
            }
            offset += chunk.len();
        }
        contents
    }

    /// Takes what there is of a chunk. `None` means that some of it is missing.
    fn add(&mut self, chunk: &TraceBytes, file: &TraceBytes) -> Option<()> {
        let &[kind, index] = chunk.first_chunk()?;
        match kind {
            GPU_DESCRIPTION => self.realtime_frequency = long(chunk, 424).filter(|&hz| hz != 0),
            TRACE_DESCRIPTION => {
                let (engine, version) = (word(chunk, 16)?, word(chunk, 20)?);
                let traced_unit = word(chunk, 28).unwrap_or(0);
                self.descriptions.insert(index, Description { engine, version, traced_unit });
            }
            TRACE_DATA => {
                let size = word(chunk, 20)? as usize;
                let stream = file.part(word(chunk, 16)? as usize, size);
                let whole = stream.len() == size;
                self.streams.insert(index, stream);
                whole.then_some(())?;
            }
            CODE_OBJECTS => {
                let mut offset = RECORDS;
                for _ in 0..word(chunk, 28)? {
                    let size = word(chunk, offset)? as usize;
                    let object = chunk.part(offset + 4, size);
                    (size > 0 && object.len() == size).then_some(())?;
                    self.objects.push(object);
                    offset += 4 + size;
                }
            }
            LOADER_EVENTS => {
                let (size, count) = (word(chunk, 24)? as usize, word(chunk, 28)? as usize);
                (count == 0 || size >= LOAD_EVENT_BYTES).then_some(())?;
                for index in 0..count {
                    let record = chunk.get(RECORDS + index * size..)?;
                    self.events.push(LoadEvent {
                        unload: word(record, 0)? == 1,
                        base: long(record, 8)?,
                        hash: [long(record, 16)?, long(record, 24)?],
                        time: long(record, 32)?,
                    });
                }
            }
            _ => {}
        }
        Some(())
    }
}
