//! How much the files of one run hold, by their footers.

use std::path::Path;

use parquet::file::metadata::ParquetMetaData;
use wavesight_export::Error;

use crate::dataset::file_name;
use crate::{Table, earlier};

/// What is counted, and the column whose values are.
const COUNTED: [(&str, Table, &str); 5] = [
    ("instructions", Table::Instructions, "step"),
    ("placed instructions", Table::Instructions, "address"),
    ("waves", Table::Occupancy, "engine"),
    ("source lines", Table::Code, "file"),
    ("counter samples", Table::Counters, "value"),
];

#[derive(Default)]
pub struct Counts([u64; COUNTED.len()]);

impl Counts {
    /// A file that is missing or damaged holds nothing.
    pub fn read(dataset: &Path, run_id: i64) -> Self {
        let mut counts = Self::default();
        for &table in Table::ALL {
            if let Some(file) = earlier::open(&dataset.join(file_name(table, run_id))) {
                counts.add(table, file.metadata());
            }
        }
        counts
    }

    pub fn add(&mut self, table: Table, footer: &ParquetMetaData) {
        for (count, (_, _, column)) in self.0.iter_mut().zip(COUNTED).filter(|it| it.1.1 == table) {
            let chunks = footer.row_groups().iter().flat_map(|group| group.columns());
            for chunk in chunks.filter(|chunk| chunk.column_descr().name() == column) {
                let nulls = chunk.statistics().and_then(|it| it.null_count_opt()).unwrap_or(0);
                *count = count.saturating_add((chunk.num_values() as u64).saturating_sub(nulls));
            }
        }
    }

    /// What these have and the `new` ones lack.
    pub fn losses(&self, new: &Self) -> impl Iterator<Item = String> {
        let pairs = self.0.into_iter().zip(new.0).zip(COUNTED);
        pairs.filter_map(|((before, after), (things, ..))| Error::loss(things, before, after))
    }
}
