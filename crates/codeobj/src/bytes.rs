//! Shared bytes, so that the code objects of a bundle need no copies.

use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::InputFile;
use crate::error::Fault;

/// A part of a mapped file or of a buffer.
#[derive(Clone)]
pub(crate) struct Bytes {
    owner: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
    /// The file, if they are mapped from one.
    pub file: Option<Arc<InputFile>>,
}

impl Bytes {
    pub fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..owner.as_ref().len(), owner: Arc::new(owner), file: None }
    }

    pub fn map(file: &Arc<InputFile>) -> Result<Self, Fault> {
        let bytes = Self::new(file.map().map_err(Fault::unreadable)?);
        Ok(Self { file: Some(Arc::clone(file)), ..bytes })
    }

    /// `size` bytes from `offset`, if they are all there.
    pub fn slice(&self, offset: u64, size: u64) -> Option<Self> {
        let Range { start, end } = checked_range(offset, size, self.len())?;
        let base = self.range.start;
        Some(Self { range: base + start..base + end, ..self.clone() })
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
