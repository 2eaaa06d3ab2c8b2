//! Bytes that wait for their turn in an output, on disk once there are many.

mod rows;

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

pub(crate) use self::rows::HeldRows;
#[cfg(feature = "tables")]
pub(crate) use self::rows::{push_signed, push_unsigned};
use crate::Outputs;

/// A stream is stored in blocks of this size. Each ends with the place of the next, so that no list
/// of them grows in memory.
const BLOCK_BYTES: usize = 1 << 15;
const CONTENT_BYTES: usize = BLOCK_BYTES - size_of::<u64>();

/// One scratch file for any number of streams, since open files are few on some systems.
pub(crate) struct Spill<'a> {
    /// Without any, the file is in the temporary folder.
    outputs: Option<&'a Outputs>,
    file: Mutex<Option<File>>,
    /// How much of the file has been given out.
    size: AtomicU64,
}

impl<'a> Spill<'a> {
    pub fn new(outputs: &'a Outputs) -> Self {
        Self { outputs: Some(outputs), ..Self::temporary() }
    }

    /// For work that has no outputs.
    pub fn temporary() -> Self {
        Self { outputs: None, file: Mutex::default(), size: AtomicU64::new(0) }
    }

    pub fn stream(&self) -> Stream<'_> {
        Stream { spill: self, blocks: None, tail: Vec::new() }
    }

    fn at<T>(&self, place: u64, work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(self.outputs.map_or_else(tempfile::tempfile, Outputs::scratch)?),
        };
        file.seek(SeekFrom::Start(place))?;
        work(file)
    }

    fn reserve(&self, bytes: usize) -> u64 {
        self.size.fetch_add(bytes as u64, Ordering::Relaxed)
    }

    /// Stores `bytes`, and says where.
    pub fn store(&self, bytes: &[u8]) -> io::Result<Range<u64>> {
        let start = self.reserve(bytes.len());
        self.at(start, |file| file.write_all(bytes))?;
        Ok(start..start + bytes.len() as u64)
    }

    /// Stores all of `file`, so that it can be closed, and says where.
    #[cfg(feature = "tables")]
    pub fn store_file(&self, mut file: &File) -> io::Result<Range<u64>> {
        let length = file.seek(SeekFrom::End(0))?;
        let start = self.size.fetch_add(length, Ordering::Relaxed);
        file.rewind()?;
        self.at(start, |own| io::copy(&mut file, own))?;
        Ok(start..start + length)
    }

    /// Reads back what was stored at `range`.
    pub fn reader(&self, range: Range<u64>) -> Piece<'_> {
        Piece { spill: self, range }
    }
}

pub(crate) struct Piece<'a> {
    spill: &'a Spill<'a>,
    range: Range<u64>,
}

impl Read for Piece<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Range { start, end } = self.range;
        let read = self.spill.at(start, |file| file.take(end - start).read(buffer))?;
        self.range.start += read as u64;
        Ok(read)
    }
}

/// Bytes that are written now and read later.
pub(crate) struct Stream<'a> {
    spill: &'a Spill<'a>,
    /// The place of its first block, and the one that is reserved for its next.
    blocks: Option<Range<u64>>,
    tail: Vec<u8>,
}

impl Stream<'_> {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_none() && self.tail.is_empty()
    }

    pub fn reader(&self) -> StreamReader<'_> {
        let blocks = self.blocks.clone().unwrap_or_default();
        StreamReader { spill: self.spill, blocks, block: Vec::new(), used: 0, tail: &self.tail }
    }

    pub fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut reader = self.reader();
        while let bytes @ [_, ..] = reader.fill_buf()? {
            let length = out.write_all(bytes).map(|()| bytes.len())?;
            reader.consume(length);
        }
        Ok(())
    }
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.tail.len() >= CONTENT_BYTES {
            let reserve = || self.spill.reserve(BLOCK_BYTES);
            let blocks = self.blocks.get_or_insert_with(|| {
                let first = reserve();
                first..first
            });
            let place = std::mem::replace(&mut blocks.end, reserve());
            self.tail.extend(blocks.end.to_le_bytes());
            self.spill.at(place, |file| file.write_all(&self.tail))?;
            self.tail.clear();
        }
        let length = bytes.len().min(CONTENT_BYTES - self.tail.len());
        self.tail.extend_from_slice(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) struct StreamReader<'a> {
    spill: &'a Spill<'a>,
    /// Those that are yet to be read.
    blocks: Range<u64>,
    block: Vec<u8>,
    used: usize,
    tail: &'a [u8],
}

impl StreamReader<'_> {
    fn read_block(&mut self) -> io::Result<()> {
        self.block.resize(BLOCK_BYTES, 0);
        self.spill.at(self.blocks.start, |file| file.read_exact(&mut self.block))?;
        let next = self.block.last_chunk().expect("a block has room for a place");
        (self.blocks.start, self.used) = (u64::from_le_bytes(*next), 0);
        self.block.truncate(CONTENT_BYTES);
        Ok(())
    }
}

impl BufRead for StreamReader<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.used == self.block.len() && !self.blocks.is_empty() {
            self.read_block()?;
        }
        Ok(if self.used < self.block.len() { &self.block[self.used..] } else { self.tail })
    }

    #[inline]
    fn consume(&mut self, bytes: usize) {
        if self.used < self.block.len() { self.used += bytes } else { self.tail.consume(bytes) }
    }
}

impl Read for StreamReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_that_share_a_file_stay_apart() {
        let root = tempfile::tempdir().unwrap();
        let outputs = Outputs::new(root.path(), false);
        let spill = Spill::new(&outputs);
        let mut streams = [(spill.stream(), Vec::new()), (spill.stream(), Vec::new())];
        for number in 0..100_000_u32 {
            let (stream, expected) = &mut streams[usize::from(number % 3 == 0)];
            stream.write_all(&number.to_le_bytes()).unwrap();
            expected.extend(number.to_le_bytes());
        }
        for (stream, expected) in streams {
            let mut copied = Vec::new();
            stream.copy_to(&mut copied).unwrap();
            assert!(stream.tail.len() < BLOCK_BYTES && copied == expected);
        }
    }
}
