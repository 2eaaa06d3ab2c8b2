//! Radeon GPU Profiler files: the traces of all engines, the code and where it was loaded, the GPU,
//! and its derived counters.

mod classic;
mod contents;
mod counters;
mod gpu;
mod rdf;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use md5::{Digest, Md5};
use wavesight_codeobj::{CodeObject, InputFile};
use wavesight_sqtt::Generation;

use self::contents::{Contents, Hash, LoadEvent, Setup, Stream};
pub use self::counters::{DerivedSamples, DerivedSeries, DerivedUnit};
use crate::code::{Candidate, Candidates, CodeFile, Load};
use crate::find::names;
use crate::{Code, Error, Format, Options, Run, Trace, TraceBytes, bytes};

const GFX9_TRACE_VERSION: u32 = 6;

pub(crate) fn is_rgp(start: &[u8]) -> bool {
    start.starts_with(classic::MAGIC) || is_rdf(start)
}

fn is_rdf(start: &[u8]) -> bool {
    rdf::container::MAGICS.iter().any(|magic| start.starts_with(magic))
}

/// The run in the file, or as much of it as damage leaves.
pub(crate) fn open(path: &Path, options: &Options, faults: &mut Vec<Error>) -> Option<Run> {
    let file = InputFile::new(path);
    let contents = read(&file).map_err(|fault| faults.push(fault)).ok()?;
    faults.extend(contents.faults);
    // An engine that was not traced has a chunk all the same.
    let streams = contents.streams.iter().filter(|stream| !stream.bytes.is_empty());
    let mut traces = Vec::from_iter(streams.map(|Stream { bytes, setup }| {
        let part = bytes.place_in_file();
        Trace {
            path: path.into(),
            engine: setup.engine,
            embedded: with_header(bytes, setup).or_else(|| part.is_none().then(|| bytes.clone())),
            file: Some(Arc::clone(&file)),
            part,
        }
    }));
    if traces.is_empty() {
        faults.push(Error::damaged(path, "it holds no thread trace"));
        return None;
    }
    traces.sort_by_key(|trace| trace.engine);

    let (mut objects, mut is_from_driver) = (Vec::new(), false);
    for (index, (bytes, hash)) in contents.objects.into_iter().enumerate() {
        let name = format!("its code object {index}");
        match CodeObject::from_bytes(&name, bytes.clone()) {
            Ok(object) => {
                let file = CodeFile::embedded(name, &file, bytes, options.library.as_ref());
                is_from_driver |= hash.or(object.pipeline_hash()).is_some();
                objects.push(Object::new(file, &object, hash));
            }
            Err(cause) => faults.push(Error::damaged(path, cause)),
        }
    }
    // Should the load events not place some waves, the objects can still be tried against them.
    let held = objects.iter().map(|object| Candidate::unnamed(Arc::clone(&object.file)));
    let code = Code {
        loads: loads(&objects, &contents.events),
        candidates: Candidates { beside: vec![held.collect()], ..Candidates::default() },
        traces: traces.into(),
        ..Code::default()
    };
    let mut run = Run::new(Format::Rgp, path, names::stem(path), code);
    run.realtime_frequency = contents.gpu.realtime_frequency;
    // tinygrad describes the same card, whichever it ran on.
    run.described_gpu = contents.gpu.description.filter(|_| is_from_driver);
    run.derived_counters = contents.counters;
    Some(run)
}

fn read(input: &Arc<InputFile>) -> Result<Contents, Error> {
    let (path, file) = (input.path(), bytes::map(input)?);
    let contents = if is_rdf(&file) {
        rdf::read(path, &file)?
    } else if file.starts_with(classic::MAGIC) {
        classic::read(path, &file)?
    } else if file.is_empty() {
        return Err(Error::damaged(path, "it is empty"));
    } else {
        let cause = "not an .rgp file: it does not start with B00P or AMD_RDF";
        return Err(Error::damaged(path, cause));
    };
    if contents.streams.iter().any(|one| (1..GFX9_TRACE_VERSION).contains(&one.setup.version)) {
        return Err(Error::unsupported(path, "its GPU is older than gfx9, the oldest supported"));
    }
    Ok(contents)
}

/// A copy of `stream` behind a header, if it lacks one. On gfx9 the header is not the hardware's,
/// but something that `rocprofv3` adds.
fn with_header(stream: &TraceBytes, setup: &Setup) -> Option<TraceBytes> {
    match setup {
        Setup { version: GFX9_TRACE_VERSION, traced_unit, .. }
            if Generation::detect(stream) != Ok(Generation::Gfx9) =>
        {
            let (magic, generation, all_simds) = (0x11, 4 << 13, 0xF << 16);
            let header = magic | generation | all_simds | u64::from(traced_unit & 0x1F) << 20;
            Some(TraceBytes::owned([&header.to_le_bytes(), &stream[..]].concat()))
        }
        _ => None,
    }
}

struct Object {
    file: Arc<CodeFile>,
    hash: Hash,
    /// The ELF address that a load event's base address refers to.
    anchor: u64,
}

impl Object {
    /// Graphics drivers name a pipeline's hash and its code; tinygrad hashes and loads a whole ELF.
    /// The RDF container has the `stated` hash of either kind.
    fn new(file: Arc<CodeFile>, object: &CodeObject, stated: Option<Hash>) -> Self {
        let pipeline = object.pipeline_hash();
        let digest = || [contents::long(&Md5::digest(object.bytes()), 0).unwrap_or(0); 2];
        let text = object.code_sections().next().filter(|_| pipeline.is_some());
        let anchor = text.map_or(0, |text| text.address);
        Self { file, hash: stated.or(pipeline).unwrap_or_else(digest), anchor }
    }
}

/// Where each object is, the latest load first and unloaded ones last.
fn loads(objects: &[Object], events: &[LoadEvent]) -> Vec<Load> {
    let by_hash: HashMap<Hash, &Object> = objects.iter().map(|one| (one.hash, one)).collect();
    let mut seen = HashSet::new();
    let hashes: Vec<Hash> = events.iter().map(|one| one.hash).filter(|&h| seen.insert(h)).collect();
    let guessed = hashes.len() == objects.len() && !hashes.iter().any(|h| by_hash.contains_key(h));
    let by_hash = if guessed { hashes.into_iter().zip(objects).collect() } else { by_hash };

    let mut latest_first: Vec<_> = events.iter().collect();
    latest_first.sort_by_key(|event| event.time);
    latest_first.reverse();
    let mut unloaded = HashSet::new();
    let mut loads = Vec::new();
    for event in latest_first {
        if event.unload {
            unloaded.insert((event.base, event.hash));
        } else if let Some(object) = by_hash.get(&event.hash) {
            let base = event.base.wrapping_sub(object.anchor);
            let load = Load { base, file: Arc::clone(&object.file), guessed };
            loads.push((unloaded.contains(&(event.base, event.hash)), load));
        }
    }
    loads.sort_by_key(|&(unloaded, _)| unloaded);
    loads.into_iter().map(|(_, load)| load).collect()
}
