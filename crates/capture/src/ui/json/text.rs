//! The text of a file, a block at a time.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::Error;

const BLOCK_BYTES: usize = 1 << 15;

/// It is UTF-8 whatever the file is, and offsets count bytes of that.
///
/// The file is open only while a block is read, since any number of waves may run at once.
pub(in crate::ui) struct Text {
    path: PathBuf,
    /// `None` after the end of the file.
    decoder: Option<encoding_rs::Decoder>,
    file_offset: u64,
    buffer: Vec<u8>,
    /// How much of `buffer` has been consumed.
    used: usize,
    offset: u64,
}

impl Text {
    pub fn new(path: &Path) -> Self {
        let decoder = Some(encoding_rs::UTF_8.new_decoder());
        Self { path: path.into(), decoder, file_offset: 0, buffer: Vec::new(), used: 0, offset: 0 }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where [`Self::rest`] starts.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// What has been read and not consumed.
    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.used..]
    }

    #[inline]
    pub fn consume(&mut self, bytes: usize) {
        self.used += bytes;
        self.offset += bytes as u64;
    }

    /// Lengthens [`Self::rest`] by a block, or by as much as it has. Returns false at the end.
    pub fn read_more(&mut self) -> Result<bool, Error> {
        let Some(decoder) = &mut self.decoder else { return Ok(false) };
        self.buffer.drain(..std::mem::take(&mut self.used));
        let (kept, wanted) = (self.buffer.len(), self.buffer.len().max(BLOCK_BYTES));
        let mut block = Vec::with_capacity(wanted);
        let read = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.file_offset))?;
            file.take(wanted as u64).read_to_end(&mut block)
        });
        self.file_offset += read.map_err(Error::unreadable(&self.path))? as u64;
        let (is_last, room) = (block.len() < wanted, decoder.max_utf8_buffer_length(block.len()));
        self.buffer.resize(kept + room.expect("a block is small"), 0);
        let (_, _, written, _) = decoder.decode_to_utf8(&block, &mut self.buffer[kept..], is_last);
        self.buffer.truncate(kept + written);
        self.decoder.take_if(|_| is_last);
        Ok(true)
    }

    /// Consumes the text up to `offset` or the end, and shows it to `passed` in parts.
    pub fn pass(&mut self, offset: u64, mut passed: impl FnMut(&[u8])) -> Result<(), Error> {
        while self.offset < offset && (!self.rest().is_empty() || self.read_more()?) {
            let length = (offset - self.offset).min(self.rest().len() as u64) as usize;
            passed(&self.rest()[..length]);
            self.consume(length);
        }
        Ok(())
    }
}
