//! One Parquet file.
//!
//! The `parquet` crate encodes every table but that of the instructions, where it would take
//! several times as long as the decoding. `group` makes the row groups of that table, of the
//! chunks of `column`, whose pages `encoding` fills.

mod column;
mod encoding;
mod group;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;

use arrow_array::RecordBatch;
use arrow_schema::DataType;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::{Compression, Encoding};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result as Written};
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue, ParquetMetaData};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::writer::SerializedFileWriter;

use self::group::InstructionGroup;
pub use self::group::PAGE_ROWS;
use super::schema::{Instructions, VERSION_KEY};
use super::{SCHEMA_VERSION, Table};
use crate::spill::{Piece, Spill};

/// A row group waits in memory, compressed, until it has this many rows.
const GROUP_ROWS: usize = 1 << 20;

pub struct Writer {
    file: SerializedFileWriter<File>,
    groups: ArrowRowGroupWriterFactory,
    /// The open row group is in one of these two.
    columns: Vec<ArrowColumnWriter>,
    instructions: Option<InstructionGroup>,
    rows: usize,
}

impl Writer {
    pub fn new(table: Table, file: File) -> io::Result<Self> {
        // With Arrow's own schema in it, some readers would give categories where others give text.
        let options = ArrowWriterOptions::new()
            .with_properties(properties(table))
            .with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(file, table.schema(), options);
        let (file, groups) =
            writer.and_then(ArrowWriter::into_serialized_writer).map_err(io_error)?;
        Ok(Self { file, groups, columns: Vec::new(), instructions: None, rows: 0 })
    }

    /// Adds rows to any table but that of the instructions.
    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        self.encode(batch).map_err(io_error)
    }

    fn encode(&mut self, batch: &RecordBatch) -> Written<()> {
        if self.columns.is_empty() {
            self.columns =
                self.groups.create_column_writers(self.file.flushed_row_groups().len())?;
        }
        let mut columns = self.columns.iter_mut();
        for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            // A list of structs has a writer for each of their fields.
            for (leaf, column) in compute_leaves(field, array)?.iter().zip(&mut columns) {
                column.write(leaf)?;
            }
        }
        self.rows += batch.num_rows();
        if self.rows >= GROUP_ROWS { self.end_group() } else { Ok(()) }
    }

    /// Adds at most [`PAGE_ROWS`] rows of the run with this `capture` and `run_id`.
    pub fn write_instructions(&mut self, run: (&str, i64), rows: &Instructions) -> io::Result<()> {
        let new = || InstructionGroup::new(self.file.schema_descr(), run.0);
        let group = self.instructions.get_or_insert_with(new);
        group.add(run.1, rows).map_err(io_error)?;
        self.rows += rows.step.len();
        if self.rows >= GROUP_ROWS || group.is_full() {
            self.end_group().map_err(io_error)?;
        }
        Ok(())
    }

    /// Ends its file, which it must be able to read, and moves it into `spill`.
    pub(crate) fn set_aside<'a>(self, spill: &'a Spill<'a>) -> io::Result<SetAside<'a>> {
        let file = self.file.inner().try_clone()?;
        let footer = self.close()?;
        Ok(SetAside { spill, bytes: spill.store_file(&file)?, footer })
    }

    /// Adds the rows of `file`, without encoding them again.
    pub(crate) fn append(&mut self, file: &SetAside<'_>) -> io::Result<()> {
        self.copy_groups(file).map_err(io_error)
    }

    fn copy_groups(&mut self, file: &SetAside<'_>) -> Written<()> {
        self.end_group()?;
        for theirs in file.footer.row_groups() {
            let mut group = self.file.next_row_group()?;
            for chunk in theirs.columns() {
                group.append_column(file, closed(chunk.clone(), theirs.num_rows()))?;
            }
            group.close()?;
        }
        Ok(())
    }

    fn end_group(&mut self) -> Written<()> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for column in self.columns.drain(..) {
            column.close()?.append_to_row_group(&mut group)?;
        }
        if let Some(instructions) = self.instructions.take() {
            instructions.append_to(&mut group)?;
        }
        group.close().map(drop)
    }

    /// Ends the file, and gives its footer.
    pub fn close(mut self) -> io::Result<ParquetMetaData> {
        self.end_group().and_then(|()| self.file.close()).map_err(io_error)
    }
}

/// A whole file that waits to be appended to another.
pub(crate) struct SetAside<'a> {
    spill: &'a Spill<'a>,
    bytes: Range<u64>,
    footer: ParquetMetaData,
}

impl Length for SetAside<'_> {
    fn len(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

impl<'a> ChunkReader for SetAside<'a> {
    type T = BufReader<Piece<'a>>;

    fn get_read(&self, start: u64) -> Written<Self::T> {
        let rest = self.spill.reader(self.bytes.start + start..self.bytes.end);
        Ok(BufReader::with_capacity(1 << 16, rest))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Written<Bytes> {
        let mut bytes = vec![0; length];
        self.get_read(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// What a row group needs to know of a column chunk that is already encoded.
fn closed(metadata: ColumnChunkMetaData, rows: i64) -> ColumnCloseResult {
    ColumnCloseResult {
        bytes_written: metadata.compressed_size() as u64,
        rows_written: rows as u64,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    }
}

fn io_error(cause: ParquetError) -> io::Error {
    match cause {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |io| *io),
        other => io::Error::other(other),
    }
}

fn properties(table: Table) -> WriterProperties {
    let version = KeyValue::new(VERSION_KEY.into(), SCHEMA_VERSION.to_string());
    // An index of pages would wait in memory until the file ends, and so grow with the trace.
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_key_value_metadata(Some(vec![version]));
    // Numbers that rise, or never change, cost least as differences.
    for field in table.schema().fields() {
        let name = field.name().as_str();
        let is_cost = name.ends_with("_cycles");
        if matches!(field.data_type(), DataType::Int32 | DataType::Int64) && !is_cost {
            properties = properties
                .set_column_dictionary_enabled(name.into(), false)
                .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
        }
    }
    properties.build()
}
