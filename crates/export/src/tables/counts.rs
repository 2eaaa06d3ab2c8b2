//! How much the files of one run hold.

use std::path::Path;

use parquet::file::metadata::ParquetMetaData;

use super::dataset::file_name;
use super::{Table, earlier};
use crate::Error;

/// What is counted, and the column whose values are.
const COUNTED: [(&str, Table, &str); 9] = [
    ("instructions", Table::Instructions, "step"),
    ("placed instructions", Table::Instructions, "address"),
    ("waves", Table::Occupancy, "engine"),
    ("traced waves", Table::Waves, "wave"),
    ("source lines", Table::Code, "file"),
    ("counter samples", Table::Counters, "value"),
    ("derived counter samples", Table::DerivedCounters, "sample"),
    ("markers", Table::Markers, "depth"),
    ("values of shader data", Table::ShaderData, "value"),
];

pub struct Counts([u64; COUNTED.len()]);

impl Counts {
    /// What the footers of a run's files say. A file that is missing or damaged holds nothing.
    pub fn read(dataset: &Path, run_id: i64) -> Self {
        let open = |table| earlier::open(&dataset.join(file_name(table, run_id)));
        Self(COUNTED.map(|(_, table, column)| {
            open(table).map_or(0, |file| values_in(file.metadata(), column))
        }))
    }

    /// What these footers say, of which there is one for each table.
    pub fn of(footers: &[ParquetMetaData]) -> Self {
        Self(COUNTED.map(|(_, table, column)| values_in(&footers[table as usize], column)))
    }

    /// What these have and the `new` ones lack.
    pub fn losses(&self, new: &Self) -> impl Iterator<Item = String> {
        let pairs = self.0.into_iter().zip(new.0).zip(COUNTED);
        // Once its code object is there, shader data turns into markers.
        let gains_markers = (pairs.clone())
            .any(|((before, after), (_, table, _))| table == Table::Markers && after > before);
        let pairs =
            pairs.filter(move |(_, (_, it, _))| !(gains_markers && *it == Table::ShaderData));
        pairs.filter_map(|((before, after), (things, ..))| Error::loss(things, before, after))
    }
}

fn values_in(footer: &ParquetMetaData, column: &str) -> u64 {
    let chunks = footer.row_groups().iter().flat_map(|group| group.columns());
    let values = chunks.filter(|chunk| chunk.column_descr().name() == column).map(|chunk| {
        let nulls = chunk.statistics().and_then(|it| it.null_count_opt()).unwrap_or(0);
        (chunk.num_values() as u64).saturating_sub(nulls)
    });
    values.fold(0, u64::saturating_add)
}
