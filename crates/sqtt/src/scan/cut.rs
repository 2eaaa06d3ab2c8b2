//! A part of a trace as a trace of its own.

use std::ops::{ControlFlow, Range};

use super::{ScanOutput, Scanner, gfx9, rdna};
use crate::{Line, Pc, Record};

/// A part of a trace that decodes alone. It borrows the part's bytes.
#[derive(Clone, Debug)]
pub struct Cut<'a> {
    /// The header, tokens that restore the state, and the first half byte if there is one.
    front: Vec<u8>,
    whole_bytes: &'a [u8],
    last_half_byte: Option<u8>,
}

impl Cut<'_> {
    /// Its bytes, in pieces to be written one after another.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        [&self.front[..], self.whole_bytes, self.last_half_byte.as_slice()].into_iter()
    }

    /// Its length in bytes.
    pub fn size(&self) -> usize {
        self.pieces().map(<[u8]>::len).sum()
    }

    /// Its bytes.
    pub fn to_vec(&self) -> Vec<u8> {
        Vec::from_iter(self.pieces()).concat()
    }
}

impl Scanner {
    /// The tokens that start in the given `bytes` of `chunk`, as a trace of their own. `chunk` is
    /// the one that this scanner would scan next; what lies beyond its end is left out.
    ///
    /// The cut has the trace's header, and the compute registers, loaded code objects and MI400's
    /// recent slots as they were at its first token. It lacks the clock, which starts at 0 again,
    /// the real-time frequency, the counter interval, and the starts of waves already running.
    pub fn cut<'a>(&self, chunk: &'a [u8], bytes: Range<usize>) -> Cut<'a> {
        self.cut_with_progress(chunk, bytes, |_| {})
    }

    /// Like [`cut`](Self::cut), and calls `progress` with each megabyte or so that it has read.
    pub fn cut_with_progress<'a>(
        &self,
        chunk: &'a [u8],
        bytes: Range<usize>,
        mut progress: impl FnMut(Range<u64>),
    ) -> Cut<'a> {
        let mut scanner = self.clone();
        let start = scanner.pass_over(chunk, self.first_token(), bytes.start, &mut progress);
        let mut front = scanner.prologue();
        let end = scanner.pass_over(chunk, start, bytes.end, &mut progress);
        if start == end {
            return Cut { front, whole_bytes: &[], last_half_byte: None };
        }
        // The other half of such a byte is part of a token that is left out. Zero makes it a NOP.
        front.extend((start % 2 == 1).then(|| chunk[start / 2] & 0xF0));
        let last_half_byte = (end % 2 == 1).then(|| chunk[end / 2] & 0x0F);
        Cut { front, whole_bytes: &chunk[start.div_ceil(2)..end / 2], last_half_byte }
    }

    fn pass_over(
        &mut self,
        chunk: &[u8],
        start: usize,
        limit: usize,
        progress: &mut impl FnMut(Range<u64>),
    ) -> usize {
        let program = &mut |_: Pc| None::<Line>;
        let sink = &mut |record: Record<'_>| {
            if let Record::Progress(read) = record {
                progress(read.bytes.clone());
            }
            ControlFlow::Continue(())
        };
        let end =
            self.walk(chunk, start, limit.min(chunk.len()), &mut ScanOutput { program, sink });
        end.unwrap_or(start)
    }

    /// The header, and tokens that bring a decoder to this scanner's state.
    fn prologue(&self) -> Vec<u8> {
        let mut bytes = self.header.to_le_bytes().to_vec();
        let writes = self.registers.replay().into_iter();
        match self.format {
            None => writes.for_each(|write| gfx9::encode(write, &mut bytes)),
            Some(format) => {
                writes.for_each(|write| rdna::encode(format, write, &mut bytes));
                rdna::encode_recent(format, self.recent, &mut bytes);
            }
        }
        bytes
    }
}
