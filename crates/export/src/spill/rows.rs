//! The rows of a wave, which wait for its end. An export is then the same whether its waves come
//! whole or in pieces.

use std::io::{self, BufRead, Write};

use super::Stream;

/// So many rows are packed at once.
const BATCH_ROWS: usize = 256;
/// The most bytes of a packed number.
const MOST_BYTES: usize = 10;

/// Rows of `N` numbers. Those that are set aside are kept as differences from the row before, in
/// seven bits a byte.
pub(crate) struct HeldRows<'a, const N: usize> {
    /// Nothing is written after the first fault.
    packed: io::Result<Stream<'a>>,
    packed_rows: usize,
    last_packed: [i64; N],
    recent: Vec<[i64; N]>,
}

impl<'a, const N: usize> HeldRows<'a, N> {
    pub fn new(stream: Stream<'a>) -> Self {
        Self { packed: Ok(stream), packed_rows: 0, last_packed: [0; N], recent: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.packed_rows + self.recent.len()
    }

    #[inline]
    pub fn push(&mut self, row: [i64; N]) {
        self.recent.push(row);
    }

    /// Takes the rows so far out of memory, if that is worth it.
    #[inline]
    pub fn set_aside(&mut self) {
        if self.recent.len() >= BATCH_ROWS {
            self.pack();
        }
    }

    fn pack(&mut self) {
        let mut bytes = Vec::with_capacity(2 * N * self.recent.len());
        self.packed_rows += self.recent.len();
        for row in self.recent.drain(..) {
            for (value, before) in row.into_iter().zip(self.last_packed) {
                push_signed(&mut bytes, value.wrapping_sub(before));
            }
            self.last_packed = row;
        }
        if let Ok(Err(fault)) = self.packed.as_mut().map(|stream| stream.write_all(&bytes)) {
            self.packed = Err(fault);
        }
    }

    /// Every row, in order. They end early if the disk fails, and `fault` then says why.
    pub fn read<'s>(&'s self, fault: &'s mut io::Result<()>) -> impl Iterator<Item = [i64; N]> {
        let mut reader = self.packed.as_ref().map(Stream::reader);
        let mut row = [0; N];
        let count = if reader.is_ok() { self.packed_rows } else { 1 };
        let packed = (0..count).map_while(move |_| {
            let read = match &mut reader {
                Ok(reader) => add_differences(reader, &mut row),
                Err(cause) => Err(io::Error::new(cause.kind(), cause.to_string())),
            };
            read.map_err(|cause| *fault = Err(cause)).ok().map(|()| row)
        });
        packed.chain(self.recent.iter().copied())
    }
}

/// Appends `value` in seven bits a byte, lowest first. The eighth says that more follow.
#[inline]
pub(crate) fn push_unsigned(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// The same with the sign in the lowest bit, so that a small negative number is short.
#[inline]
pub(crate) fn push_signed(bytes: &mut Vec<u8>, value: i64) {
    push_unsigned(bytes, ((value << 1) ^ (value >> 63)) as u64);
}

#[inline]
fn add_differences<const N: usize>(from: &mut impl BufRead, row: &mut [i64; N]) -> io::Result<()> {
    let buffer = from.fill_buf()?;
    if buffer.len() >= N * MOST_BYTES {
        let mut used = 0;
        unpack(row, || {
            used += 1;
            Ok(buffer[used - 1])
        })?;
        from.consume(used);
        return Ok(());
    }
    unpack(row, || {
        let mut byte = [0];
        from.read_exact(&mut byte).map(|()| byte[0])
    })
}

#[inline]
fn unpack(row: &mut [i64], mut next: impl FnMut() -> io::Result<u8>) -> io::Result<()> {
    for value in row {
        let mut bits = 0;
        for index in 0..MOST_BYTES {
            let byte = next()?;
            bits |= u64::from(byte & 0x7F) << (7 * index);
            if byte < 0x80 {
                break;
            }
        }
        *value = value.wrapping_add((bits >> 1) as i64 ^ -((bits & 1) as i64));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Outputs;
    use crate::spill::Spill;

    fn fill<'a>(spill: &'a Spill<'a>) -> (HeldRows<'a, 3>, Vec<[i64; 3]>) {
        let rows = (0..50_001).map(|n: i64| [n, [i64::MIN, 0, i64::MAX][n as usize % 3], -n * n]);
        let mut held = HeldRows::new(spill.stream());
        for row in rows.clone() {
            held.push(row);
            held.set_aside();
            assert!(held.recent.len() < BATCH_ROWS);
        }
        (held, rows.collect())
    }

    #[test]
    fn rows_leave_memory_and_come_back_the_same() {
        let root = tempfile::tempdir().unwrap();
        let outputs = Outputs::new(root.path(), false);
        let spill = Spill::new(&outputs);
        let ((held, expected), mut fault) = (fill(&spill), Ok(()));
        assert!(held.len() == expected.len() && held.read(&mut fault).eq(expected));
        fault.unwrap();
    }

    #[test]
    fn rows_that_could_not_be_stored_are_a_fault() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let outputs = Outputs::new(file.path(), false);
        let (spill, mut fault) = (Spill::new(&outputs), Ok(()));
        fill(&spill).0.read(&mut fault).for_each(drop);
        assert!(fault.is_err());
    }
}
