//! Shared bytes, so that the code objects of a bundle need no copies.

use std::fs::{self, File};
use std::io;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

/// A part of a mapped file or of a buffer.
#[derive(Clone)]
pub(crate) struct Bytes {
    owner: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

impl Bytes {
    pub fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..owner.as_ref().len(), owner: Arc::new(owner) }
    }

    pub fn map(path: &Path) -> io::Result<Self> {
        // Asked before opening, because opening a named pipe waits for a writer.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            let what = if metadata.is_dir() { "a directory" } else { "a pipe or a device" };
            return Err(io::Error::other(format!("it is {what}, not a file")));
        }
        // SAFETY: the map is read-only and we never write to inputs. Like every debugger, we
        // rely on no other process rewriting the file while it is open.
        Ok(Self::new(unsafe { memmap2::Mmap::map(&File::open(path)?) }?))
    }

    /// `size` bytes from `offset`, if they are all there.
    pub fn slice(&self, offset: u64, size: u64) -> Option<Self> {
        let Range { start, end } = checked_range(offset, size, self.len())?;
        let base = self.range.start;
        Some(Self { owner: Arc::clone(&self.owner), range: base + start..base + end })
    }

    /// Everything from `offset` on.
    pub fn tail(&self, offset: u64) -> Option<Self> {
        self.slice(offset, (self.len() as u64).checked_sub(offset)?)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.owner).as_ref()[self.range.clone()]
    }
}

/// `offset..offset + size`, if that lies within `length` bytes.
pub(crate) fn checked_range(offset: u64, size: u64, length: usize) -> Option<Range<usize>> {
    let end = usize::try_from(offset.checked_add(size)?).ok()?;
    (end <= length).then_some(offset as usize..end)
}
