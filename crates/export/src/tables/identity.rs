//! What tells the rows of one run from those of any other, wherever and whenever it is exported.

use std::collections::HashMap;

use arrow_array::RecordBatch;
use md5::{Digest, Md5};
use wavesight_capture::{DispatchKey, Position, Run, real_path};

use super::Tables;
use super::column::{Cell, ColumnSet, labels};

/// How much of each end of a trace goes into its id. Both hold timestamps, which never repeat.
const SAMPLED_BYTES: usize = 1 << 13;
/// An id survives becoming a float, as it does in pandas when its column has a null.
const ID_BITS: u32 = f64::MANTISSA_DIGITS;

/// A run, and the values of the columns that every table starts with.
pub struct Identified<'a> {
    pub run: &'a Run,
    pub capture: String,
    pub id: i64,
    counter_names: &'a [String],
}

impl<'a> Tables<'a> {
    /// The runs that the selection may include.
    pub(crate) fn runs(&self) -> Vec<Identified<'a>> {
        let mut runs = self.all_runs();
        runs.retain(|one| self.scope.dispatches.may_include(one.run));
        runs
    }

    /// The runs of the capture, selected or not.
    pub(crate) fn all_runs(&self) -> Vec<Identified<'a>> {
        // A file and its copy can lie side by side.
        let mut copies = HashMap::new();
        let runs = self.capture.runs().iter().map(|run| {
            let home = || real_path(run.home()).unwrap_or(run.home().into()).display().to_string();
            let capture = self.name.map_or_else(home, str::to_owned);
            let hash = fingerprint(&capture, run);
            let copy: &mut u64 = copies.entry(id(hash.clone())).or_default();
            *copy += 1;
            let id = id(hash.chain_update(copy.to_le_bytes()));
            Identified { run, capture, id, counter_names: self.counter_names }
        });
        runs.collect()
    }
}

/// No file's name goes into it, so renaming them does not make a run another.
fn fingerprint(capture: &str, run: &Run) -> Md5 {
    let mut hash = Md5::new_with_prefix(capture).chain_update([0]);
    for bytes in run.traces().iter().filter_map(|trace| trace.bytes().ok()) {
        let sampled = bytes.len().min(SAMPLED_BYTES);
        hash.update((bytes.len() as u64).to_le_bytes());
        hash.update(&bytes[..sampled]);
        hash.update(&bytes[bytes.len() - sampled..]);
    }
    for (_, totals) in run.recorded_totals().into_iter().flat_map(|recorded| recorded.rows) {
        hash.update([totals.hits, totals.latency].map(u64::to_le_bytes).as_flattened());
    }
    hash
}

impl<'a> Identified<'a> {
    pub fn counter_names(&self) -> &'a [String] {
        self.run.counter_names_or(self.counter_names)
    }

    pub fn dispatch_id(&self, key: DispatchKey) -> i64 {
        let position = match key.position {
            Position::At(ordinal) => ordinal.into(),
            Position::Pooled => u64::MAX - 1,
            Position::Unknown => u64::MAX,
        };
        let words = [self.id as u64, position, key.entry.code_object.0, key.entry.address];
        id(Md5::new_with_prefix(words.map(u64::to_le_bytes).as_flattened()))
    }

    /// `None` if there are no rows.
    pub fn batch<R: ColumnSet>(&self, rows: R) -> Option<RecordBatch> {
        let count = Some(rows.len()).filter(|&count| count > 0)?;
        let mut columns =
            vec![labels(vec![0; count], vec![&self.capture]), Cell::array(vec![self.id; count])];
        columns.extend(rows.into_arrays());
        Some(RecordBatch::try_new(R::TABLE.schema(), columns).expect("each row fills every column"))
    }
}

fn id(hash: Md5) -> i64 {
    (u128::from_be_bytes(hash.finalize().into()) >> (u128::BITS - ID_BITS)) as i64
}
