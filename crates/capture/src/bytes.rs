//! The bytes of a trace, and keeping few of them in memory.

use std::ops::{Deref, Range};
use std::sync::Arc;

use wavesight_codeobj::{InputFile, MappedFile, Packing};
use wavesight_sqtt::Record;

use crate::Error;

/// The bytes of a trace, usually mapped from its file.
#[derive(Clone)]
pub struct TraceBytes {
    pub(crate) storage: Arc<Storage>,
    pub(crate) range: Range<usize>,
}

pub(crate) enum Storage {
    Mapped(MappedFile),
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

    /// Where they are in their file, unless they are only in memory.
    pub(crate) fn place_in_file(&self) -> Option<Range<usize>> {
        matches!(*self.storage, Storage::Mapped(_)).then(|| self.range.clone())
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

    /// Whether its first bytes are all of `start`.
    pub(crate) fn begins_with(&self, start: &Self) -> bool {
        let step = RELEASE_STEP as usize;
        start.len() <= self.len()
            && (0..start.len()).step_by(step).all(|from| {
                let range = from..start.len().min(from + step);
                let same = self[range.clone()] == start[range.clone()];
                [self, start]
                    .iter()
                    .for_each(|it| it.release(range.start as u64..range.end as u64));
                same
            })
    }

    /// Releases the pages that a reader has just been through. Reading a page maps its neighbours
    /// too, so some before `bytes` are released again.
    pub fn release_behind(&self, bytes: &Range<u64>) {
        self.release(bytes.start.saturating_sub(RELEASE_STEP)..bytes.end);
    }

    /// Takes the pages of `bytes` out of this process's memory; reading them brings them back.
    fn release(&self, bytes: Range<u64>) {
        if let Storage::Mapped(map) = &*self.storage {
            map.release(self.part(bytes.start as usize, (bytes.end - bytes.start) as usize).range);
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

    /// Takes note of any bytes that `record` says have been read.
    pub fn follow(&mut self, record: Record<'_>) {
        match record {
            Record::Progress(progress) => self.read(progress.bytes.clone()),
            Record::Scouted(bytes) => self.bytes.release_behind(bytes),
            _ => {}
        }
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

/// Maps `file`, unless it has changed or is packed.
pub(crate) fn map(file: &Arc<InputFile>) -> Result<TraceBytes, Error> {
    let path = file.path();
    let map = file.map().map_err(|cause| match file.change() {
        Some(change) => Error::changed(file, change),
        None => Error::unreadable(path)(cause),
    })?;
    if let Some(packing) = Packing::of(&map) {
        return Err(Error::Packed { path: path.into(), packing, holds: None });
    }
    Ok(TraceBytes { range: 0..map.len(), storage: Arc::new(Storage::Mapped(map)) })
}
