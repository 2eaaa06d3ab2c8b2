//! One compilation unit's line table.
//!
//! `addr2line` has its own, but forgets the sequence boundaries and the empty rows that decide
//! which line stands in for line 0.

use std::collections::HashMap;
use std::error::Error;
use std::ops::Range;

use super::Reader;
use super::gimli::{self, ColumnType, UnitRef};
use crate::{Checksum, Location};

#[derive(Default)]
pub(crate) struct LineTable {
    /// Paths by file number.
    files: Vec<Option<String>>,
    /// By path, for the files that have one.
    checksums: HashMap<String, Checksum>,
    rows: Vec<LineRow>,
    /// Sorted by address.
    sequences: Vec<Sequence>,
}

/// A run of contiguous code.
struct Sequence {
    addresses: Range<u64>,
    rows: Range<usize>,
}

pub(crate) struct LineRow {
    pub address: u64,
    file: u64,
    pub line: u32,
    column: u32,
    /// The index of the last row of the sequence, up to this one, whose line is not 0.
    last_with_line: Option<usize>,
}

impl LineTable {
    /// Reads a unit's table. After an error it holds the sequences that came before.
    pub fn read(&mut self, unit: UnitRef<'_, Reader<'_>>) -> Result<(), Box<dyn Error>> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let header = program.header();
        // File numbers start at 0 in DWARF 5 and at 1 before.
        for number in 0..=header.file_names().len() as u64 {
            let file = header.file(number).filter(|_| number > 0 || header.version() >= 5);
            let path = file.map(|file| path(unit, header, file)).transpose()?;
            // A file without an MD5 reads as all zeros.
            let checksum = file.map(|file| *file.md5()).filter(|md5| *md5 != [0; 16]);
            self.checksums.extend(path.clone().zip(checksum.map(Checksum)));
            self.files.push(path);
        }
        let result = self.read_rows(program);
        self.sequences.sort_by_key(|sequence| sequence.addresses.start);
        result
    }

    fn read_rows(
        &mut self,
        program: gimli::IncompleteLineProgram<Reader<'_>>,
    ) -> Result<(), Box<dyn Error>> {
        let mut rows = program.rows();
        let (mut first, mut last_with_line) = (0, None);
        while let Some((_, row)) = rows.next_row()? {
            if row.end_sequence() {
                let start = self.rows.get(first).map_or(u64::MAX, |row| row.address);
                if start < row.address() {
                    let rows = first..self.rows.len();
                    self.sequences.push(Sequence { addresses: start..row.address(), rows });
                }
                (first, last_with_line) = (self.rows.len(), None);
                continue;
            }
            let line = row.line().map_or(0, |line| line.get() as u32);
            if line != 0 {
                last_with_line = Some(self.rows.len());
            }
            let column = match row.column() {
                ColumnType::LeftEdge => 0,
                ColumnType::Column(column) => column.get() as u32,
            };
            let (address, file) = (row.address(), row.file_index());
            self.rows.push(LineRow { address, file, line, column, last_with_line });
        }
        if first < self.rows.len() { Err("its last sequence has no end".into()) } else { Ok(()) }
    }

    /// The row that covers an address: of several that start at one address, the last.
    pub fn row_at(&self, address: u64) -> Option<&LineRow> {
        let after = self.sequences.partition_point(|found| found.addresses.start <= address);
        let sequence = self.sequences[..after].last().filter(|s| address < s.addresses.end)?;
        let rows = &self.rows[sequence.rows.clone()];
        rows[..rows.partition_point(|row| row.address <= address)].last()
    }

    /// `row` if it has a line, else the nearest earlier row of its sequence that has one.
    pub fn nearest_with_line(&self, row: &LineRow) -> Option<&LineRow> {
        row.last_with_line.map(|index| &self.rows[index])
    }

    pub fn checksum(&self, file: &str) -> Option<Checksum> {
        self.checksums.get(file).copied()
    }

    pub fn location(&self, row: &LineRow) -> Option<Location> {
        let file = self.files.get(usize::try_from(row.file).ok()?)?.clone()?;
        Some(Location { file, line: row.line, column: row.column })
    }
}

/// Joins compilation directory, directory and name, starting from the last absolute one.
/// These are another machine's paths, so `std::path` does not apply.
pub(super) fn path<'a>(
    unit: UnitRef<'_, Reader<'a>>,
    header: &gimli::LineProgramHeader<Reader<'a>>,
    file: &gimli::FileEntry<Reader<'a>>,
) -> gimli::Result<String> {
    // Directory 0 is the compilation directory itself.
    let base = unit.comp_dir.filter(|_| file.directory_index() != 0);
    let directory = file.directory(header).map(|name| unit.attr_string(name)).transpose()?;
    let mut path = String::new();
    for part in [base, directory, Some(unit.attr_string(file.path_name())?)].iter().flatten() {
        let part = part.to_string_lossy();
        if part.starts_with(['/', '\\']) || matches!(part.get(1..3), Some(":/" | ":\\")) {
            path.clear();
        } else if !path.is_empty() && !path.ends_with(['/', '\\']) {
            path.push(if path.get(1..3) == Some(":\\") { '\\' } else { '/' });
        }
        path += &part;
    }
    Ok(path)
}
