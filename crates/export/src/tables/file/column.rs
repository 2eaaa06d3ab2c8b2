//! The chunk of one column in a row group, a page at a time.

use std::fs::File;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::errors::{ParquetError, Result as Written};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use rustc_hash::FxHashMap;
use wavesight_sqtt::Category;

use super::closed;
use super::encoding::{GROUP, is_uniform, push_differences, push_hybrid, push_run};
use crate::tables::column::Usual;

/// How many of a dictionary's values are found without hashing.
const CACHED: usize = 1 << 12;

/// A cell that is stored as a number, or as the text that the number stands for.
pub trait Number: Copy + PartialEq {
    const BITS: u32 = 64;
    const NULL: Option<Self> = None;
    fn number(self) -> i64;
}

impl Number for i64 {
    fn number(self) -> i64 {
        self
    }
}

impl Number for i32 {
    const BITS: u32 = 32;
    fn number(self) -> i64 {
        self.into()
    }
}

impl Number for Usual {
    const NULL: Option<Self> = Some(Self::NULL);
    fn number(self) -> i64 {
        self.0
    }
}

impl Number for Category {
    fn number(self) -> i64 {
        self as i64
    }
}

/// What the columns of a group share while they make a page.
pub struct Room {
    page: Vec<u8>,
    indexes: Vec<u16>,
    compressor: snap::raw::Encoder,
    compressed: Vec<u8>,
}

impl Room {
    pub fn new() -> Self {
        let (page, indexes, compressed) = Default::default();
        Self { page, indexes, compressor: snap::raw::Encoder::new(), compressed }
    }

    /// Writes and clears the page, whose header `describe` gives. Returns its uncompressed size.
    fn write(
        &mut self,
        out: &mut TrackedWrite<Vec<u8>>,
        describe: impl FnOnce(Bytes) -> Page,
    ) -> Written<usize> {
        let most = snap::raw::max_compress_len(self.page.len());
        self.compressed.resize(most.max(self.compressed.len()), 0);
        let length = self.compressor.compress(&self.page, &mut self.compressed);
        let length = length.map_err(|cause| ParquetError::External(cause.into()))?;
        let page = describe(Bytes::copy_from_slice(&self.compressed[..length]));
        let page = CompressedPage::new(page, self.page.len());
        self.page.clear();
        Ok(SerializedPageWriter::new(out).write_page(page)?.uncompressed_size)
    }
}

#[derive(Default)]
struct Dictionary {
    values: Vec<i64>,
    indexes: FxHashMap<i64, u16>,
    /// In each slot, the index of the latest value that belongs there, or of any other.
    cache: Vec<u16>,
}

impl Dictionary {
    /// Gives `indexes` that of each of `cells`.
    #[inline]
    fn look_up<T: Number>(&mut self, cells: &[T], indexes: &mut [u16]) {
        self.cache.resize(CACHED, 0);
        for (cells, indexes) in cells.chunks(GROUP).zip(indexes.chunks_mut(GROUP)) {
            if is_uniform(cells) {
                indexes.fill(self.index_of(cells[0].number()));
            } else {
                let pairs = indexes.iter_mut().zip(cells);
                pairs.for_each(|(index, cell)| *index = self.index_of(cell.number()));
            }
        }
    }

    #[inline(always)]
    fn index_of(&mut self, value: i64) -> u16 {
        // Addresses, and the times of gfx9, are multiples of 4.
        let slot = (value ^ (value >> CACHED.ilog2())) as usize % CACHED;
        let index = self.cache[slot];
        if self.values.get(usize::from(index)) == Some(&value) {
            index
        } else {
            self.add(value, slot)
        }
    }

    #[cold]
    fn add(&mut self, value: i64, slot: usize) -> u16 {
        self.cache[slot] = *self.indexes.entry(value).or_insert_with(|| {
            self.values.push(value);
            u16::try_from(self.values.len() - 1).expect("a group ends before a dictionary is full")
        });
        self.cache[slot]
    }

    /// The bits of an index. Whole bytes are quick to write, and let the compressor see loops.
    fn width(&self) -> u8 {
        if self.values.len() <= 1 << 8 { 8 } else { 16 }
    }
}

/// Its pages must all come from one of the methods that add them, except that
/// [`Self::add_constant`] and [`Self::add_indexes`] go together.
pub struct Column {
    descriptor: ColumnDescPtr,
    dictionary: Dictionary,
    pages: TrackedWrite<Vec<u8>>,
    encoding: Encoding,
    uncompressed_bytes: usize,
    rows: usize,
    nulls: usize,
    /// The least and the greatest number that is not in the dictionary.
    range: (i64, i64),
}

impl Column {
    pub fn new(descriptor: ColumnDescPtr) -> Self {
        Self {
            descriptor,
            dictionary: Dictionary::default(),
            pages: TrackedWrite::new(Vec::new()),
            encoding: Encoding::RLE_DICTIONARY,
            uncompressed_bytes: 0,
            rows: 0,
            nulls: 0,
            range: (i64::MAX, i64::MIN),
        }
    }

    /// How many more values its dictionary can take.
    pub fn dictionary_room(&self) -> usize {
        (1 << u16::BITS) - self.dictionary.values.len()
    }

    /// Adds a page in which a column without nulls has only one value.
    pub fn add_constant(&mut self, value: i64, rows: usize, room: &mut Room) -> Written<()> {
        let mut index = [0];
        self.dictionary.look_up(&[value], &mut index);
        room.page.push(self.dictionary.width());
        push_run(&mut room.page, index[0], rows, self.dictionary.width());
        self.end_page(rows, room)
    }

    /// Adds a page of indexes into the dictionary, for a column of few distinct values.
    pub fn add_indexes<T: Number>(&mut self, cells: &[T], room: &mut Room) -> Written<()> {
        let present = self.add_nulls(cells, room);
        let values = present.as_deref().unwrap_or(cells);
        room.indexes.resize(values.len(), 0);
        self.dictionary.look_up(values, &mut room.indexes);
        room.page.push(self.dictionary.width());
        push_hybrid(&mut room.page, &room.indexes, self.dictionary.width());
        self.end_page(cells.len(), room)
    }

    /// Adds a page of differences, for a column whose numbers mostly rise.
    pub fn add_differences<T: Number>(&mut self, cells: &[T], room: &mut Room) -> Written<()> {
        let present = self.add_nulls(cells, room);
        let values = present.as_deref().unwrap_or(cells);
        for group in values.chunks(4 * GROUP) {
            self.widen_range(group);
        }
        push_differences(&mut room.page, values, T::number, T::BITS);
        self.encoding = Encoding::DELTA_BINARY_PACKED;
        self.end_page(cells.len(), room)
    }

    #[inline]
    fn widen_range<T: Number>(&mut self, values: &[T]) {
        // Without comparing: a sign bit shows if any value lies outside the first and the last.
        let (first, last) = (values[0].number(), values[values.len() - 1].number());
        let signs = values
            .iter()
            .map(|one| one.number())
            .fold(0, |all, one| all | one | one.wrapping_sub(first) | last.wrapping_sub(one));
        let extremes = if signs >= 0 { &[values[0], values[values.len() - 1]] } else { values };
        for number in extremes.iter().map(|one| one.number()) {
            self.range = (self.range.0.min(number), self.range.1.max(number));
        }
    }

    /// Starts the page of a column that can have nulls. If it has any, gives the other cells.
    fn add_nulls<T: Number>(&mut self, cells: &[T], room: &mut Room) -> Option<Vec<T>> {
        let null = T::NULL?;
        room.page.extend([0; 4]);
        // Nulls are negative, and other cells rarely.
        let has_null = cells.iter().fold(0, |all, cell| all | cell.number()) < 0;
        let present = has_null.then(|| {
            let (levels, mut present) = (&mut room.indexes, Vec::with_capacity(cells.len()));
            levels.clear();
            for group in cells.chunks(GROUP) {
                if group.iter().fold(0, |all, cell| all | cell.number()) >= 0 {
                    levels.resize(levels.len() + group.len(), 1);
                    present.extend_from_slice(group);
                } else {
                    levels.extend(group.iter().map(|&cell| u16::from(cell != null)));
                    present.extend(group.iter().filter(|&&cell| cell != null));
                }
            }
            push_hybrid(&mut room.page, levels, 1);
            self.nulls += cells.len() - present.len();
            present
        });
        if !has_null {
            push_run(&mut room.page, 1, cells.len(), 1);
        }
        let length = room.page.len() as u32 - 4;
        room.page[..4].copy_from_slice(&length.to_le_bytes());
        present
    }

    fn end_page(&mut self, rows: usize, room: &mut Room) -> Written<()> {
        self.rows += rows;
        self.uncompressed_bytes += room.write(&mut self.pages, |buf| Page::DataPage {
            buf,
            num_values: rows as u32,
            encoding: self.encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })?;
        Ok(())
    }

    /// Writes the chunk. In a column of strings, `text` gives the one that a number stands for.
    pub fn append_to<'t>(
        self,
        group: &mut SerializedRowGroupWriter<'_, File>,
        text: impl Fn(i64) -> &'t str,
        room: &mut Room,
    ) -> Written<()> {
        let (mut chunk, mut uncompressed) =
            (TrackedWrite::new(Vec::new()), self.uncompressed_bytes);
        let (values, mut encodings) = (&self.dictionary.values, vec![Encoding::RLE, self.encoding]);
        let has_dictionary = self.encoding == Encoding::RLE_DICTIONARY;
        if has_dictionary {
            for &value in values {
                match self.descriptor.physical_type() {
                    Type::INT32 => room.page.extend((value as i32).to_le_bytes()),
                    Type::INT64 => room.page.extend(value.to_le_bytes()),
                    _ => {
                        room.page.extend((text(value).len() as u32).to_le_bytes());
                        room.page.extend(text(value).as_bytes());
                    }
                }
            }
            encodings.push(Encoding::PLAIN);
            uncompressed += room.write(&mut chunk, |buf| Page::DictionaryPage {
                buf,
                num_values: values.len() as u32,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            })?;
        }
        let statistics = self.statistics(text);
        let mut chunk = chunk.into_inner()?;
        let data_offset = chunk.len() as i64;
        chunk.extend(self.pages.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(self.descriptor)
            .set_compression(Compression::SNAPPY)
            .set_encodings(encodings)
            .set_num_values(self.rows as i64)
            .set_total_compressed_size(chunk.len() as i64)
            .set_total_uncompressed_size(uncompressed as i64)
            .set_dictionary_page_offset(has_dictionary.then_some(0))
            .set_data_page_offset(data_offset)
            .set_statistics(statistics)
            .build()?;
        group.append_column(&Bytes::from(chunk), closed(metadata, self.rows as i64))
    }

    fn statistics<'t>(&self, text: impl Fn(i64) -> &'t str) -> Statistics {
        fn of<T>([least, most]: [Option<T>; 2], nulls: usize) -> ValueStatistics<T> {
            ValueStatistics::new(least, most, None, Some(nulls as u64), false)
        }
        let range = Some(self.range).filter(|(least, most)| least <= most);
        let all = || {
            (self.dictionary.values.iter().copied())
                .chain(range.into_iter().flat_map(<[_; 2]>::from))
        };
        let numbers = [all().min(), all().max()];
        match self.descriptor.physical_type() {
            Type::INT32 => {
                let numbers = numbers.map(|number| number.map(|number| number as i32));
                Statistics::Int32(of(numbers, self.nulls).with_backwards_compatible_min_max(true))
            }
            Type::INT64 => {
                Statistics::Int64(of(numbers, self.nulls).with_backwards_compatible_min_max(true))
            }
            _ => {
                let texts = [all().map(&text).min(), all().map(&text).max()];
                Statistics::ByteArray(of(texts.map(|text| text.map(Into::into)), self.nulls))
            }
        }
    }
}
