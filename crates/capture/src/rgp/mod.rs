//! Radeon GPU Profiler files: the traces of all engines, the code, and where it was loaded.

mod chunks;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use md5::{Digest, Md5};
use wavesight_codeobj::{CodeObject, InputFile};
use wavesight_sqtt::Generation;

use self::chunks::{Contents, Description, Hash, LoadEvent};
use crate::code::{Candidate, Candidates, CodeFile, Load};
use crate::find::names;
use crate::{Code, Error, Format, Options, Run, Trace, TraceBytes, bytes};

const CLASSIC_MAGIC: &[u8] = b"B00P";
const RDF_MAGICS: [&[u8]; 2] = [b"AMD_RDF ", b"RTA_DATA"];
const GFX9_TRACE_VERSION: u32 = 6;

pub(crate) fn is_rgp(start: &[u8]) -> bool {
    start.starts_with(CLASSIC_MAGIC) || is_rdf(start)
}

fn is_rdf(start: &[u8]) -> bool {
    RDF_MAGICS.iter().any(|magic| start.starts_with(magic))
}

/// The run in the file, or as much of it as comes before any damage.
pub(crate) fn open(path: &Path, options: &Options, faults: &mut Vec<Error>) -> Option<Run> {
    let file = InputFile::new(path);
    let contents = read(&file).map_err(|fault| faults.push(fault)).ok()?;
    faults.extend(contents.damage.iter().map(|cause| Error::damaged(path, cause)));
    let mut traces = Vec::new();
    for (index, stream) in &contents.streams {
        let description = contents.descriptions.get(index);
        let engine = description.map_or(u32::from(*index), |description| description.engine);
        // An engine that was not traced has a chunk all the same.
        if !stream.is_empty() {
            let embedded = with_header(stream, description);
            traces.push(Trace {
                path: path.into(),
                engine,
                embedded,
                file: Some(Arc::clone(&file)),
                part: Some(stream.range.clone()),
            });
        }
    }
    if traces.is_empty() {
        faults.push(Error::damaged(path, "it holds no thread trace"));
        return None;
    }
    traces.sort_by_key(|trace| trace.engine);

    let mut objects = Vec::new();
    for (index, bytes) in contents.objects.iter().enumerate() {
        let name = format!("its code object {index}");
        match CodeObject::from_bytes(&name, bytes.clone()) {
            Ok(object) => {
                let part = bytes.range.start as u64..bytes.range.end as u64;
                let file = CodeFile::embedded(name, &file, part, options.library.as_ref());
                objects.push(Object::new(file, &object));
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
    run.realtime_frequency = contents.realtime_frequency;
    Some(run)
}

fn read(input: &Arc<InputFile>) -> Result<Contents, Error> {
    let (path, file) = (input.path(), bytes::map(input)?);
    if is_rdf(&file) {
        let cause = "an .rgp file in the RDF container, which newer drivers write; \
                     only the classic container (B00P) can be read";
        return Err(Error::unsupported(path, cause));
    }
    if file.is_empty() {
        return Err(Error::damaged(path, "it is empty"));
    }
    if !file.starts_with(CLASSIC_MAGIC) {
        return Err(Error::damaged(path, "not an .rgp file: it does not start with B00P"));
    }
    if let Some(version @ 2..) = chunks::word(&file, 4) {
        let cause = format!("file version {version} is newer than the newest known, 1");
        return Err(Error::unsupported(path, cause));
    }
    let contents = Contents::read(&file);
    if contents.descriptions.values().any(|one| (1..GFX9_TRACE_VERSION).contains(&one.version)) {
        return Err(Error::unsupported(path, "its GPU is older than gfx9, the oldest supported"));
    }
    Ok(contents)
}

/// A copy of `stream` behind a header, if it lacks one. On gfx9 the header is not the hardware's,
/// but something that `rocprofv3` adds.
fn with_header(stream: &TraceBytes, description: Option<&Description>) -> Option<TraceBytes> {
    match description {
        Some(Description { version: GFX9_TRACE_VERSION, traced_unit, .. })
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
    fn new(file: Arc<CodeFile>, object: &CodeObject) -> Self {
        let (hash, anchor) = match object.pipeline_hash() {
            Some(hash) => (hash, object.code_sections().next().map_or(0, |text| text.address)),
            None => ([chunks::long(&Md5::digest(object.bytes()), 0).unwrap_or(0); 2], 0),
        };
        Self { file, hash, anchor }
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
