//! How much the files of one run hold.

use std::path::Path;

use arrow_array::RecordBatch;

use super::dataset::file_name;
use super::{Table, earlier};
use crate::Error;

/// What is counted, and the column whose values are.
const COUNTED: [(&str, Table, &str); 6] = [
    ("instructions", Table::Instructions, "step"),
    ("placed instructions", Table::Instructions, "address"),
    ("waves", Table::Occupancy, "engine"),
    ("traced waves", Table::Waves, "wave"),
    ("source lines", Table::Code, "file"),
    ("counter samples", Table::Counters, "value"),
];

#[derive(Default)]
pub struct Counts([u64; COUNTED.len()]);

impl Counts {
    /// What the footers of a run's files say. A file that is missing or damaged holds nothing.
    pub fn read(dataset: &Path, run_id: i64) -> Self {
        Self(COUNTED.map(|(_, table, column)| {
            let Some(file) = earlier::open(&dataset.join(file_name(table, run_id))) else {
                return 0;
            };
            let chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
            let values =
                chunks.filter(|chunk| chunk.column_descr().name() == column).map(|chunk| {
                    let nulls = chunk.statistics().and_then(|it| it.null_count_opt()).unwrap_or(0);
                    (chunk.num_values() as u64).saturating_sub(nulls)
                });
            values.fold(0, u64::saturating_add)
        }))
    }

    pub fn add(&mut self, table: Table, batch: &RecordBatch) {
        for (count, (_, _, column)) in self.0.iter_mut().zip(COUNTED).filter(|it| it.1.1 == table) {
            let values = batch.column_by_name(column).expect("the table has the column");
            *count += (values.len() - values.logical_null_count()) as u64;
        }
    }

    /// What these have and the `new` ones lack.
    pub fn losses(&self, new: &Self) -> impl Iterator<Item = String> {
        let pairs = self.0.into_iter().zip(new.0).zip(COUNTED);
        pairs.filter_map(|((before, after), (things, ..))| Error::loss(things, before, after))
    }
}
