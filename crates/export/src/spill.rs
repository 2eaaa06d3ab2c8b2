//! Bytes that wait for their turn in an output, on disk once there are many.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::Outputs;

const PIECE_BYTES: usize = 1 << 15;

/// One scratch file for any number of streams, since open files are few on some systems.
pub(crate) struct Spill<'a> {
    outputs: &'a Outputs,
    file: Mutex<Option<File>>,
}

impl<'a> Spill<'a> {
    pub fn new(outputs: &'a Outputs) -> Self {
        Self { outputs, file: Mutex::default() }
    }

    pub fn stream(&self) -> Stream<'_> {
        Stream { spill: self, pieces: Vec::new(), tail: Vec::new() }
    }

    fn with_file<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        work(match &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(file) => file,
            none => none.insert(self.outputs.scratch()?),
        })
    }

    /// Stores `bytes`, and says where.
    pub fn store(&self, bytes: &[u8]) -> io::Result<Range<u64>> {
        self.with_file(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(bytes)?;
            Ok(start..start + bytes.len() as u64)
        })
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
        let read = self.spill.with_file(|file| {
            file.seek(SeekFrom::Start(start))?;
            file.take(end - start).read(buffer)
        })?;
        self.range.start += read as u64;
        Ok(read)
    }
}

/// Bytes that are written now and copied into an output later.
pub(crate) struct Stream<'a> {
    spill: &'a Spill<'a>,
    pieces: Vec<Range<u64>>,
    tail: Vec<u8>,
}

impl Stream<'_> {
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.tail.is_empty()
    }

    pub fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        for piece in &self.pieces {
            io::copy(&mut self.spill.reader(piece.clone()), out)?;
        }
        out.write_all(&self.tail)
    }
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.tail.len() >= PIECE_BYTES {
            let stored = self.spill.store(&self.tail)?;
            match self.pieces.last_mut() {
                Some(last) if last.end == stored.start => last.end = stored.end,
                _ => self.pieces.push(stored),
            }
            self.tail.clear();
        }
        self.tail.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
            assert!(stream.pieces.len() > 1 && copied == expected);
        }
    }
}
