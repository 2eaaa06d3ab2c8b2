//! The chunks of an `.rgp` file in the RDF container. Each names its GPU by a PCI id.

pub(super) mod container;

use std::collections::BTreeSet;
use std::path::Path;

use self::container::{Chunk, Container, Kind};
use super::contents::{Contents, LOAD_EVENT_BYTES, LoadEvent, Setup, Stream, hash, word};
use super::counters;
use super::gpu::{self, GpuChunk};
use crate::{Error, TraceBytes};

const TRACE: Kind = Kind { name: "SqttData", versions: 4..=5 };
const CODE_OBJECT: Kind = Kind { name: "CodeObject", versions: 2..=2 };
const LOAD_EVENTS: Kind = Kind { name: "COLoadEvent", versions: 3..=3 };
const GPU: Kind = Kind { name: "AsicInfo", versions: 3..=3 };

#[derive(Default)]
struct Reader {
    /// The GPU of the first trace. What the file has of any other is left out.
    gpu: Option<u32>,
    other_traced_gpus: BTreeSet<u32>,
    engines: BTreeSet<u32>,
    contents: Contents,
}

type Add = fn(&mut Reader, &Chunk<'_>) -> Result<(), Error>;

/// Reads the chunks that make sense. The file has a trace, or else the error says why not.
pub(super) fn read(path: &Path, file: &TraceBytes) -> Result<Contents, Error> {
    let (container, mut reader) = (Container::open(path, file)?, Reader::default());
    let mut add_all = |kind, add: Add| {
        for chunk in container.chunks(kind) {
            let fault = add(&mut reader, &chunk).err();
            reader.contents.faults.extend(fault);
        }
    };
    add_all(&TRACE, Reader::add_trace);
    add_all(&CODE_OBJECT, Reader::add_object);
    add_all(&LOAD_EVENTS, Reader::add_events);
    add_all(&GPU, Reader::add_gpu);
    let Reader { gpu, other_traced_gpus, mut contents, .. } = reader;
    let Some(gpu) = gpu.filter(|_| !contents.streams.is_empty()) else {
        let cause = "an RDF file without a thread trace: it has no SqttData chunk";
        let fault = contents.faults.into_iter().next();
        return Err(fault.unwrap_or_else(|| Error::unsupported(path, cause)));
    };
    if !other_traced_gpus.is_empty() {
        let count = 1 + other_traced_gpus.len();
        let cause = format!("it has traces of {count} GPUs; only the first, {gpu:#x}, is read");
        contents.faults.push(Error::unsupported(path, cause));
    }
    // They come last, so that damaged ones cannot use up a limit that the traces need.
    contents.counters = counters::of_rdf(&container, gpu);
    Ok(contents)
}

impl Reader {
    fn add_trace(&mut self, chunk: &Chunk<'_>) -> Result<(), Error> {
        let header = chunk.header()?;
        let [Some(gpu), Some(engine), Some(version), Some(traced_unit)] =
            [0, 4, 8, 20].map(|offset| word(&header, offset))
        else {
            return Err(chunk.too_small());
        };
        if *self.gpu.get_or_insert(gpu) != gpu {
            self.other_traced_gpus.insert(gpu);
        } else if self.engines.insert(engine) {
            let setup = Setup { engine, version, traced_unit };
            self.contents.streams.push(Stream { bytes: chunk.data()?, setup });
        } else {
            return Err(chunk.damaged(&format!("is a second trace of engine {engine}")));
        }
        Ok(())
    }

    fn add_object(&mut self, chunk: &Chunk<'_>) -> Result<(), Error> {
        let header = chunk.header()?;
        let hash = hash(&header, 8).ok_or_else(|| chunk.too_small())?;
        if word(&header, 0) == self.gpu {
            self.contents.objects.push((chunk.data()?, Some(hash)));
        }
        Ok(())
    }

    fn add_events(&mut self, chunk: &Chunk<'_>) -> Result<(), Error> {
        let (count, data) = (word(&chunk.header()?, 0), chunk.data()?);
        let (records, _) = data.as_chunks::<LOAD_EVENT_BYTES>();
        let records = count.and_then(|count| records.get(..count as usize));
        let records = records.ok_or_else(|| chunk.too_small())?.iter();
        let own = records.filter(|record| word(*record, 0) == self.gpu);
        self.contents.events.extend(own.filter_map(|record| LoadEvent::read(record, 4)));
        Ok(())
    }

    fn add_gpu(&mut self, chunk: &Chunk<'_>) -> Result<(), Error> {
        let data = chunk.data()?;
        if word(&data, 0) == self.gpu {
            self.contents.gpu = GpuChunk::read(&data, &gpu::RDF);
        }
        Ok(())
    }
}
