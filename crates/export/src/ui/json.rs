//! JSON as `rocprofv3` writes it: compact, with keys in byte order, and `null` for an empty list.

use std::cell::Cell;
use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

use crate::spill::Stream;

/// Writes the items of a list one by one. The closing bracket is left to [`List::close`].
#[derive(Default)]
pub(super) struct List {
    is_open: bool,
    row: Vec<u8>,
}

impl List {
    pub fn value(&mut self, out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
        self.row.clear();
        let separator = self.separator();
        self.row.push(separator);
        serde_json::to_writer(&mut self.row, value)?;
        out.write_all(&self.row)
    }

    pub fn close(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(if self.is_open { b"]" } else { b"null" })
    }

    fn separator(&mut self) -> u8 {
        if std::mem::replace(&mut self.is_open, true) { b',' } else { b'[' }
    }
}

/// A list whose rows are made while it is serialised, which it can be only once.
pub(super) struct Lazy<I> {
    rows: Cell<Option<I>>,
    may_be_null: bool,
}

pub(super) fn lazy<I: Iterator<Item: Serialize>>(rows: I) -> Lazy<I> {
    Lazy { rows: Cell::new(Some(rows)), may_be_null: true }
}

/// One that is `[]` if it is empty.
pub(super) fn lazy_array<I: Iterator<Item: Serialize>>(rows: I) -> Lazy<I> {
    Lazy { may_be_null: false, ..lazy(rows) }
}

impl<I: Iterator<Item: Serialize>> Serialize for Lazy<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut rows = self.rows.take().expect("a lazy list is serialised once").peekable();
        if rows.peek().is_some() || !self.may_be_null {
            serializer.collect_seq(rows)
        } else {
            serializer.serialize_none()
        }
    }
}

/// A list that waits for its place in a file.
pub(super) struct Deferred<'a> {
    list: List,
    stream: Stream<'a>,
}

impl<'a> Deferred<'a> {
    pub fn new(stream: Stream<'a>) -> Self {
        Self { list: List::default(), stream }
    }

    pub fn push(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.list.value(&mut self.stream, value)
    }

    pub fn is_empty(&self) -> bool {
        self.stream.is_empty()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.stream.copy_to(out)?;
        self.list.close(out)
    }
}

/// Writes `"<prefix><engine>":[…],` for each list that has rows. The last comma is `end`.
pub(super) fn by_engine<'a>(
    out: &mut dyn Write,
    prefix: &str,
    lists: impl Iterator<Item = (u32, &'a Deferred<'a>)>,
    end: &str,
) -> io::Result<()> {
    let mut lists = Vec::from_iter(lists.filter(|(_, list)| !list.is_empty()));
    lists.sort_by_cached_key(|(engine, _)| engine.to_string());
    for (index, (engine, list)) in lists.iter().enumerate() {
        write!(out, "\"{prefix}{engine}\":")?;
        list.write(out)?;
        out.write_all(if index + 1 == lists.len() { end.as_bytes() } else { b"," })?;
    }
    Ok(())
}

pub(super) fn value(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // Without a buffer of a known type, each number and comma would cost an indirect call.
    let mut out = BufWriter::new(out);
    serde_json::to_writer(&mut out, value)?;
    out.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}
