//! One shader engine's trace, and how its decoding ended.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesight_codeobj::InputFile;
use wavesight_sqtt::{Cycle, Generation, Header};

use crate::Error;
use crate::bytes::{TraceBytes, map};

const HEADER_BYTES: usize = 8;

/// The raw trace of one shader engine.
#[derive(Clone)]
pub struct Trace {
    pub(crate) path: PathBuf,
    pub(crate) engine: u32,
    /// The trace itself, if it is not mapped from its file when it is needed.
    pub(crate) embedded: Option<TraceBytes>,
    /// There is none for a trace that is only in memory.
    pub(crate) file: Option<Arc<InputFile>>,
    /// Where it is in its file, if it is only a part of that.
    pub(crate) part: Option<Range<usize>>,
}

impl Trace {
    /// The trace that is all of the file at `path`. Without an `engine`, its header is asked.
    pub(crate) fn at(path: &Path, engine: Option<u32>) -> Self {
        let file = Some(InputFile::new(path));
        let trace = Self { path: path.into(), engine: 0, embedded: None, file, part: None };
        Self { engine: engine.or_else(|| trace.engine_in_header()).unwrap_or(0), ..trace }
    }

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
        match (&self.embedded, &self.part) {
            (Some(bytes), _) => bytes.len() as u64,
            (None, Some(part)) => part.len() as u64,
            (None, None) => self.file.as_ref().map_or(0, |file| file.size()),
        }
    }

    /// Its bytes, from the header on.
    pub fn bytes(&self) -> Result<TraceBytes, Error> {
        let whole = || map(self.file.as_ref().expect("a trace is in memory or in a file"));
        let part = self.part.clone().unwrap_or(0..usize::MAX);
        self.embedded.clone().map_or_else(|| Ok(whole()?.part(part.start, part.len())), Ok)
    }

    /// Its first `length` bytes, as a trace of their own.
    pub(crate) fn opening(&self, length: u64) -> Result<Self, Error> {
        let bytes = self.bytes()?.part(0, length.try_into().unwrap_or(usize::MAX));
        Ok(Self { embedded: Some(bytes), ..self.clone() })
    }

    /// What its first bytes say.
    pub fn header(&self) -> Result<Header, Error> {
        header(&self.path, &self.bytes()?)
    }

    /// On gfx9 the profiler writes the engine's number into bits 26 to 31.
    fn engine_in_header(&self) -> Option<u32> {
        self.header().ok().filter(|header| header.generation == Generation::Gfx9)?;
        Some(u32::from(*self.bytes().ok()?.get(3)? >> 2))
    }
}

/// Stricter than the decoder, which takes one arbitrary file in twelve for a trace.
pub(crate) fn header(path: &Path, trace: &[u8]) -> Result<Header, Error> {
    match Header::parse(trace) {
        Ok(header) if header.well_formed && trace.len() == HEADER_BYTES => Err(Error::damaged(
            path,
            format_args!("it is truncated: it ends at byte {HEADER_BYTES}, right after its header"),
        )),
        Ok(header) if header.well_formed => Ok(header),
        Ok(_) => Err(Error::damaged(path, "not a thread trace: it starts with no known header")),
        Err(cause) => Err(Error::Trace { path: path.into(), cause }),
    }
}

/// How the reading of one shader engine's trace went. Offsets count from the trace's header.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TraceOutcome {
    /// The file, or the `ui_output` folder.
    pub path: PathBuf,
    /// The shader engine.
    pub engine: u32,
    /// The trace's length in bytes; 0 for a `ui_output` folder.
    pub size: u64,
    /// Its format, unless it has no valid header or nothing after it.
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
        Self { path: path.into(), engine, ..Self::default() }
    }
}
