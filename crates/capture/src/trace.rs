//! One shader engine's trace, and how its decoding ended.

use std::fs::{self, File};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use wavesight_sqtt::{Cycle, Generation, Header};

use crate::Error;

/// The raw trace of one shader engine.
#[derive(Clone)]
pub struct Trace {
    pub(crate) path: PathBuf,
    pub(crate) engine: u32,
    /// The trace itself, if it is only a part of its file.
    pub(crate) embedded: Option<TraceBytes>,
}

/// The bytes of a trace, usually mapped from its file.
#[derive(Clone)]
pub struct TraceBytes {
    pub(crate) storage: Arc<Storage>,
    pub(crate) range: Range<usize>,
}

pub(crate) enum Storage {
    Mapped(Mmap),
    Owned(Vec<u8>),
}

impl TraceBytes {
    pub(crate) fn owned(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), storage: Arc::new(Storage::Owned(bytes)) }
    }

    /// Up to `size` bytes from `offset`: as many as there are.
    pub(crate) fn part(&self, offset: usize, size: usize) -> Self {
        let start = self.range.start.saturating_add(offset).min(self.range.end);
        let end = start.saturating_add(size).min(self.range.end);
        Self { storage: Arc::clone(&self.storage), range: start..end }
    }
}

impl Deref for TraceBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.storage {
            Storage::Mapped(map) => &map[self.range.clone()],
            Storage::Owned(bytes) => &bytes[self.range.clone()],
        }
    }
}

impl AsRef<[u8]> for TraceBytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

pub(crate) fn map(path: &Path) -> Result<TraceBytes, Error> {
    // Opening a named pipe would wait for ever.
    if !fs::metadata(path).map_err(Error::unreadable(path))?.is_file() {
        return Err(Error::unsupported(path, "not a regular file"));
    }
    let file = File::open(path).map_err(Error::unreadable(path))?;
    // SAFETY: the map is only read, as bytes of no assumed value. Like every tool that maps its
    // input, we rely on no one shrinking a finished capture while we read it.
    let map = unsafe { Mmap::map(&file) }.map_err(Error::unreadable(path))?;
    Ok(TraceBytes { range: 0..map.len(), storage: Arc::new(Storage::Mapped(map)) })
}

impl Trace {
    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its shader engine; 0 if nothing says.
    pub fn engine(&self) -> u32 {
        self.engine
    }

    /// Its length in bytes; 0 if it cannot be read.
    pub fn size(&self) -> u64 {
        match &self.embedded {
            Some(bytes) => bytes.len() as u64,
            None => fs::metadata(&self.path).map_or(0, |metadata| metadata.len()),
        }
    }

    /// Its bytes, from the header on.
    pub fn bytes(&self) -> Result<TraceBytes, Error> {
        self.embedded.clone().map_or_else(|| map(&self.path), Ok)
    }

    /// What its first bytes say.
    pub fn header(&self) -> Result<Header, Error> {
        header(&self.path, &self.bytes()?)
    }
}

/// Stricter than the decoder, which takes one arbitrary file in twelve for a trace.
pub(crate) fn header(path: &Path, trace: &[u8]) -> Result<Header, Error> {
    match Header::parse(trace) {
        Ok(header) if header.well_formed => Ok(header),
        Ok(_) => Err(Error::damaged(path, "not a thread trace: it starts with no known header")),
        Err(cause) => Err(Error::Trace { path: path.into(), cause }),
    }
}

/// How the reading of one shader engine's trace went. Offsets count from the trace's header.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TraceOutcome {
    /// The file, or the `ui_output` folder.
    pub path: PathBuf,
    /// The shader engine.
    pub engine: u32,
    /// The trace's length in bytes; 0 for a `ui_output` folder.
    pub size: u64,
    /// Its format, unless it has no valid header.
    pub generation: Option<Generation>,
    /// The compute unit whose instructions it was set to record, as in `Place::cu`.
    pub traced_unit: Option<u8>,
    /// From gfx10 on, the one SIMD of that unit.
    pub traced_simd: Option<u8>,
    /// Where a last token starts that the trace's end cuts short.
    pub cut_token: Option<u64>,
    /// How many bytes at its end are zero.
    pub trailing_zeros: u64,
    /// The lives of waves that a `ui_output` folder lists, but has no readable file for.
    pub unread_waves: Vec<Range<Cycle>>,
    /// What could not be read. Everything before the damage was delivered.
    pub faults: Vec<Error>,
}

impl TraceOutcome {
    pub(crate) fn new(path: &Path, engine: u32) -> Self {
        Self {
            path: path.into(),
            engine,
            size: 0,
            generation: None,
            traced_unit: None,
            traced_simd: None,
            cut_token: None,
            trailing_zeros: 0,
            unread_waves: Vec::new(),
            faults: Vec::new(),
        }
    }
}
