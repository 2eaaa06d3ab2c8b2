//! The chunks of a classic `.rgp` file, which follow one another.

use std::collections::BTreeMap;
use std::path::Path;

use super::contents::{Contents, LOAD_EVENT_BYTES, LoadEvent, Setup, Stream, word};
use super::counters;
use super::gpu::{self, GpuChunk};
use crate::{Error, TraceBytes};

pub(super) const MAGIC: &[u8] = b"B00P";

const FILE_HEADER_BYTES: usize = 56;
const CHUNK_HEADER_BYTES: usize = 16;
/// Where the records of a code chunk start.
const RECORDS: usize = 32;

const GPU_DESCRIPTION: u8 = 0;
const TRACE_DESCRIPTION: u8 = 1;
const TRACE_DATA: u8 = 2;
const CODE_OBJECTS: u8 = 9;
const LOADER_EVENTS: u8 = 10;
const DERIVED_COUNTERS: u8 = 128;

struct Reader<'a> {
    path: &'a Path,
    file: &'a TraceBytes,
    /// The setups and the streams go by the chunks' index, which need not be the engine's number.
    setups: BTreeMap<u8, Setup>,
    streams: BTreeMap<u8, TraceBytes>,
    contents: Contents,
}

/// Reads as far as the chunks make sense.
pub(super) fn read(path: &Path, file: &TraceBytes) -> Result<Contents, Error> {
    if let Some(version @ 2..) = word(file, 4) {
        let cause = format!("file version {version} is newer than the newest known, 1");
        return Err(Error::unsupported(path, cause));
    }
    let (setups, streams, contents) = Default::default();
    let mut reader = Reader { path, file, setups, streams, contents };
    reader.add_all();
    let streams = reader.streams.into_iter().map(|(index, bytes)| {
        let unknown = Setup { engine: index.into(), ..Setup::default() };
        Stream { bytes, setup: reader.setups.get(&index).copied().unwrap_or(unknown) }
    });
    Ok(Contents { streams: streams.collect(), ..reader.contents })
}

impl Reader<'_> {
    fn damaged(&mut self, cause: String) {
        self.contents.faults.push(Error::damaged(self.path, cause));
    }

    fn add_all(&mut self) {
        let (file, end) = (self.file, self.file.len());
        let mut offset = match word(file, 16) {
            Some(first) if (FILE_HEADER_BYTES..=end).contains(&(first as usize)) => first as usize,
            _ => return self.damaged(format!("it ends at byte {end}, before its first chunk")),
        };
        while offset < end {
            let size = word(file, offset + 8).map_or(CHUNK_HEADER_BYTES, |size| size as usize);
            if size < CHUNK_HEADER_BYTES {
                return self.damaged(format!("the chunk at byte {offset} claims {size} bytes"));
            }
            let chunk = file.part(offset, size);
            let complete = self.add(&chunk).is_some();
            if chunk.len() < size {
                self.damaged(format!("it ends at byte {end}, inside the chunk at byte {offset}"));
            } else if !complete {
                self.damaged(format!("the chunk at byte {offset} is too small for what it holds"));
            }
            offset += chunk.len();
        }
    }

    /// Takes what there is of a chunk. `None` means that some of it is missing.
    fn add(&mut self, chunk: &TraceBytes) -> Option<()> {
        let &[kind, index] = chunk.first_chunk()?;
        match kind {
            GPU_DESCRIPTION => self.contents.gpu = GpuChunk::read(chunk, &gpu::CLASSIC),
            TRACE_DESCRIPTION => {
                let (engine, version) = (word(chunk, 16)?, word(chunk, 20)?);
                let traced_unit = word(chunk, 28).unwrap_or(0);
                self.setups.insert(index, Setup { engine, version, traced_unit });
            }
            TRACE_DATA => {
                let size = word(chunk, 20)? as usize;
                let stream = self.file.part(word(chunk, 16)? as usize, size);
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
                    self.contents.objects.push((object, None));
                    offset += 4 + size;
                }
            }
            LOADER_EVENTS => {
                let (size, count) = (word(chunk, 24)? as usize, word(chunk, 28)? as usize);
                (count == 0 || size >= LOAD_EVENT_BYTES).then_some(())?;
                for index in 0..count {
                    let record = chunk.get(RECORDS + index * size..)?;
                    self.contents.events.push(LoadEvent::read(record, 0)?);
                }
            }
            DERIVED_COUNTERS => self.contents.counters = counters::of_classic(self.path, chunk),
            _ => {}
        }
        Some(())
    }
}
