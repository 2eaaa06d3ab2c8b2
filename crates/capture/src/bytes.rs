//! The bytes of a trace, and keeping few of them in memory.

use std::fs::{self, File};
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;

use crate::Error;

/// The bytes of a trace, usually mapped from its file.
#[derive(Clone)]
pub struct TraceBytes {
    pub(crate) storage: Arc<Storage>,
    pub(crate) range: Range<usize>,
}

pub(crate) enum Storage {
    Mapped(Mmap),
    Owned(Box<dyn AsRef<[u8]> + Send + Sync>),
}

impl TraceBytes {
    pub(crate) fn owned(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..bytes.as_ref().len(), storage: Arc::new(Storage::Owned(Box::new(bytes))) }
    }

    /// Up to `size` bytes from `offset`: as many as there are.
    pub(crate) fn part(&self, offset: usize, size: usize) -> Self {
        let start = self.range.start.saturating_add(offset).min(self.range.end);
        let end = start.saturating_add(size).min(self.range.end);
        Self { storage: Arc::clone(&self.storage), range: start..end }
    }

    pub(crate) fn trailing_zeros(&self) -> u64 {
        let mut end = self.len();
        for chunk in self.rchunks(RELEASE_STEP as usize) {
            if let Some(last) = chunk.iter().rposition(|&byte| byte != 0) {
                return (self.len() - end + chunk.len() - 1 - last) as u64;
            }
            self.release((end - chunk.len()) as u64..end as u64);
            end -= chunk.len();
        }
        self.len() as u64
    }

    /// Takes the pages of `bytes` out of this process's memory; reading them brings them back.
    fn release(&self, bytes: Range<u64>) {
        #[cfg(unix)]
        if let Storage::Mapped(map) = &*self.storage {
            let Range { start, end } =
                self.part(bytes.start as usize, (bytes.end - bytes.start) as usize).range;
            // SAFETY: the map is a read-only view of a file, so a page comes back as it was.
            // A refusal only costs memory.
            let _ = unsafe {
                map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, end - start)
            };
        }
    }
}

/// How many bytes are released with one system call.
const RELEASE_STEP: u64 = 2 << 20;

/// Releases the pages behind a reader, so that memory does not grow with the trace.
pub(crate) struct Pages<'a> {
    bytes: &'a TraceBytes,
    /// How many bytes behind the reader are kept.
    lag: u64,
    mapped: Option<Range<u64>>,
}

impl<'a> Pages<'a> {
    pub fn new(bytes: &'a TraceBytes, lag: u64) -> Self {
        Self { bytes, lag, mapped: None }
    }

    pub fn read(&mut self, read: Range<u64>) {
        let mapped = self.mapped.get_or_insert(read.clone());
        mapped.end = read.end;
        if mapped.end - mapped.start >= self.lag + RELEASE_STEP {
            self.bytes.release(mapped.start..mapped.end - self.lag);
            mapped.start = mapped.end - self.lag;
        }
    }
}

impl Drop for Pages<'_> {
    fn drop(&mut self) {
        // A short trace is about to be unmapped anyway.
        if let Some(mapped) = self.mapped.take().filter(|mapped| mapped.start > RELEASE_STEP) {
            self.bytes.release(mapped);
        }
    }
}

impl Deref for TraceBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.storage {
            Storage::Mapped(map) => &map[self.range.clone()],
            Storage::Owned(bytes) => &(**bytes).as_ref()[self.range.clone()],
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
