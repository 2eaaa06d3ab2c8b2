//! A list of rows that is read twice: once to find any damage, and then a row at a time.

use std::path::Path;

use serde::Deserialize;
use serde::de::value::{self, SeqDeserializer};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::Text;
use crate::Error;
use crate::ui_format::{Columns, Rows};

/// The rows that were taken out of a list for an [outline](super::read_outline).
pub(in crate::ui) struct LongList<Row> {
    /// Where they start in the text, and how many they are, unless they are `kept`.
    start: u64,
    count: usize,
    kept: Vec<Row>,
}

impl<Row> Default for LongList<Row> {
    fn default() -> Self {
        Self { start: 0, count: 0, kept: Vec::new() }
    }
}

impl<Row: DeserializeOwned> LongList<Row> {
    /// Consumes the rows before the last one or a damaged one, and shows each to `visit`. If it
    /// is to `keep` them, they need not be read again.
    pub fn skim(text: &mut Text, keep: bool, mut visit: impl FnMut(&Row)) -> Result<Self, Error> {
        let mut list = Self { start: text.offset(), ..Self::default() };
        while let Some(row) = next_row(text)? {
            visit(&row);
            if keep { list.kept.push(row) } else { list.count += 1 }
        }
        Ok(list)
    }

    /// Its rows from the file at `path`, and then the `rest` that the outline has.
    pub fn rows(mut self, path: &Path, rest: Rows<Row>) -> RowReader<Row> {
        self.kept.extend(rest.into_iter().flatten().map(|Columns(row)| row));
        let Self { start, count, kept } = self;
        RowReader { text: Text::new(path), start, unread: count, kept: kept.into_iter() }
    }
}

/// Consumes the rows of a list that nobody needs.
pub(in crate::ui) fn skip_rows(text: &mut Text) -> Result<(), Error> {
    LongList::<IgnoredAny>::skim(text, false, |_| {}).map(drop)
}

pub(in crate::ui) struct RowReader<Row> {
    text: Text,
    start: u64,
    unread: usize,
    kept: std::vec::IntoIter<Row>,
}

impl<Row: DeserializeOwned> RowReader<Row> {
    /// How many rows are left.
    pub fn len(&self) -> usize {
        self.unread + self.kept.len()
    }

    /// Gives `take` up to `most` more rows. That fails only if the file has changed.
    pub fn read(&mut self, most: usize, mut take: impl FnMut(Row)) -> Result<(), Error> {
        let from_file = most.min(self.unread);
        if from_file > 0 {
            self.text.pass(self.start, |_| {})?;
        }
        for _ in 0..from_file {
            let row = next_row(&mut self.text)?;
            take(
                row.ok_or_else(|| {
                    Error::damaged(self.text.path(), "it changed while it was read")
                })?,
            );
        }
        self.unread -= from_file;
        self.kept.by_ref().take(most - from_file).for_each(take);
        Ok(())
    }
}

/// Consumes a row up to the bracket of the next, if it is sound and there is a next.
#[inline]
fn next_row<Row: DeserializeOwned>(text: &mut Text) -> Result<Option<Row>, Error> {
    let Some((row, length)) = plain_row(text.rest()) else { return any_row(text) };
    text.consume(length);
    Ok(Some(row))
}

/// The same for a row of a few integers without spaces, with its length. Nearly all are such.
#[inline]
fn plain_row<Row: DeserializeOwned>(text: &[u8]) -> Option<(Row, usize)> {
    let (mut numbers, mut rest) = ([0_i64; 8], text.strip_prefix(b"[")?);
    for count in 1..=numbers.len() {
        let (mut number, mut digits) = (0_i64, 0);
        while let digit @ b'0'..=b'9' = *rest.get(digits)? {
            number = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
            digits += 1;
        }
        if !(1..=18).contains(&digits) || (digits > 1 && rest[0] == b'0') {
            return None;
        }
        numbers[count - 1] = number;
        if rest[digits..].starts_with(b"],[") {
            let cells = SeqDeserializer::<_, value::Error>::new(numbers[..count].iter().copied());
            let Columns(row) = Columns::deserialize(cells).ok()?;
            return Some((row, text.len() - rest.len() + digits + 2));
        }
        rest = rest[digits..].strip_prefix(b",")?;
    }
    None
}

#[inline(never)]
fn any_row<Row: DeserializeOwned>(text: &mut Text) -> Result<Option<Row>, Error> {
    let mut last_fault = None;
    loop {
        let rest = text.rest();
        let mut rows = serde_json::Deserializer::from_slice(rest).into_iter::<Columns<Row>>();
        let is_mark = |&at: &usize| !matches!(rest[at], b' ' | b'\n' | b'\r' | b'\t');
        match rows.next() {
            _ if (0..rest.len()).find(is_mark).is_some_and(|at| rest[at] != b'[') => {
                return Ok(None);
            }
            Some(Ok(Columns(row))) => {
                let mut marks = (rows.byte_offset()..rest.len()).filter(is_mark);
                match [marks.next(), marks.next()].map(|at| at.map(|at| (rest[at], at))) {
                    [Some((b',', _)), Some((b'[', length))] => {
                        text.consume(length);
                        return Ok(Some(row));
                    }
                    [Some((b',', _)) | None, None] => {}
                    _ => return Ok(None),
                }
            }
            Some(Err(fault)) => {
                // A fault that only comes from the end of a block moves with that.
                let place = Some((fault.line(), fault.column()));
                if std::mem::replace(&mut last_fault, place) == place {
                    return Ok(None);
                }
            }
            None => {}
        }
        if !text.read_more()? {
            return Ok(None);
        }
    }
}
