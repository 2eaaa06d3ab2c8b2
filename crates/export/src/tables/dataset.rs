//! Parquet: a folder for each table, and in it a file for each run.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::DataType;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::{Compression, Encoding};
use parquet::errors::{ParquetError, Result as Written};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use rayon::prelude::*;
use wavesight_analysis::check::Health;
use wavesight_analysis::{PartProfiler, RunAnalysis};
use wavesight_capture::Sources;
use wavesight_model::Consumer;

use super::counts::Counts;
use super::earlier::{EarlierRuns, waves_in};
use super::identity::Identified;
use super::schema::VERSION_KEY;
use super::{SCHEMA_VERSION, Table, Tables, stream, summary};
use crate::stats_csv::{Stats, Sums};
use crate::{Error, Outputs};

/// A row group waits in memory, compressed, until it has this many rows.
const GROUP_ROWS: usize = 1 << 20;

impl Tables<'_> {
    /// Stages `<table>/<run_id>.parquet` in `outputs` for every table of each readable run,
    /// which it decodes twice.
    ///
    /// Other runs have other names, so any number of writers can fill one folder. What the
    /// dataset has of the same run under the same name is replaced whole, unless it holds more
    /// than the scope takes of the capture.
    pub fn write_parquet(&self, outputs: &Outputs) -> Result<Health, Error> {
        let mut runs = self.all_runs();
        let earlier = EarlierRuns::find(outputs.folder(), &runs);
        runs.retain(|one| self.scope.dispatches.may_include(one.run));
        // Which runs a kernel's name leaves shows only when they are decoded.
        if self.scope.dispatches.kernel.is_none() {
            for run in &runs {
                file_names(run.id).try_for_each(|name| outputs.check(&name))?;
            }
        }
        let verdicts = crate::each_run(&runs, |run, sources| {
            let first = RunAnalysis::with(
                run.run,
                &self.scope.dispatches,
                &self.options,
                sources,
                Sums::default,
            );
            let Some((analysis, sums)) = first else { return Ok(None) };
            if analysis.health.traces > 0 {
                self.write_run(run, &analysis, &sums, &earlier, sources, outputs)?;
            }
            Ok(Some(analysis.health))
        })?;
        Ok(Health::of(self.capture, verdicts))
    }

    fn write_run<'r>(
        &self,
        run: &Identified<'r>,
        analysis: &RunAnalysis,
        sums: &Sums,
        earlier: &EarlierRuns,
        sources: &mut Sources<'r>,
        outputs: &Outputs,
    ) -> Result<(), Error> {
        let (model, is_whole) = (&analysis.model, self.scope.takes_whole_dispatches());
        let filter = model.filter(&self.scope)?;
        let earlier = earlier.of(run);
        earlier.iter().flat_map(|one| file_names(one.id)).try_for_each(|it| outputs.check(&it))?;
        let unwritable =
            |table, cause| outputs.unwritable(&file_name(table, run.id), io_error(cause));
        let create = |&table| {
            let file = outputs.create(&file_name(table, run.id))?;
            Writer::new(table, file).map_err(|cause| unwritable(table, cause))
        };
        let mut writers = Table::ALL.iter().map(create).collect::<Result<Vec<_>, _>>()?;
        let (mut engines, mut counts) = (BTreeSet::new(), Counts::default());
        let mut write = |table: Table, batch| {
            if table == Table::Occupancy && !earlier.is_empty() {
                let waves = waves_in(&batch).into_iter().flatten();
                engines.extend(waves.map(|((_, [engine, ..]), _)| engine));
            }
            counts.add(table, &batch);
            writers[table as usize].write(&batch).map_err(|cause| unwritable(table, cause))
        };

        let mut part = None;
        for piece in 0..run.run.pieces() {
            let mut written = Ok(());
            let mut sink = |table, batch| {
                written = write(table, batch);
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            let make = || (!is_whole).then(<(PartProfiler, Sums)>::default);
            stream::piece(run, &filter, piece, Table::ALL, &mut sink, make)
                .into_iter()
                .for_each(|more| part.merge(more));
            written?;
        }
        let (profilers, part_sums) = (!is_whole).then(|| part.unwrap_or_default()).unzip();
        // The export goes on without a run of which the scope turns out to hold no execution.
        let withdraw = |_: &_| file_names(run.id).for_each(|name| outputs.withdraw(&name));
        let parts = analysis.parts(&filter, profilers).inspect_err(withdraw)?;
        for table in summary::OF_DISPATCHES {
            summary::of_dispatches(table, run, analysis, &filter, &parts)
                .map_or(Ok(()), |batch| write(table, batch))?;
        }
        let stats = match part_sums {
            Some(sums) => Stats::of_part(run.run, &sums, &filter).ok(),
            None => Some(Stats::of_dispatches(run.run, sums, model, &analysis.health)),
        };
        let mut code = stats.iter().flat_map(|stats| summary::code(run, stats, sources));
        code.try_for_each(|batch| write(Table::Code, batch))?;
        for (writer, &table) in writers.into_iter().zip(Table::ALL) {
            writer.close().map_err(|cause| unwritable(table, cause))?;
        }

        require_no_loss(outputs.folder(), run.id, &counts, [])?;
        for one in earlier {
            let lost_engines = one.engines().filter(|engine| !engines.contains(engine));
            require_no_loss(outputs.folder(), one.id, &counts, lost_engines)?;
            file_names(one.id).try_for_each(|name| outputs.remove(&name))?;
        }
        Ok(())
    }
}

/// Fails if the run `id` of `dataset` holds more than `new`, or has engines that `new` lacks.
fn require_no_loss(
    dataset: &Path,
    id: i64,
    new: &Counts,
    lost_engines: impl IntoIterator<Item = i32>,
) -> Result<(), Error> {
    let engines = lost_engines.into_iter().map(|engine| format!("engine {engine}"));
    let losses = Vec::from_iter(Counts::read(dataset, id).losses(new).chain(engines));
    let files = dataset.join("*").join(format!("{id}.parquet"));
    if losses.is_empty() { Ok(()) } else { Err(Error::HoldsMore(files, losses)) }
}

pub(crate) fn file_name(table: Table, run_id: i64) -> PathBuf {
    [table.name(), &format!("{run_id}.parquet")].iter().collect()
}

fn file_names(run_id: i64) -> impl Iterator<Item = PathBuf> {
    Table::ALL.iter().map(move |&table| file_name(table, run_id))
}

fn io_error(cause: ParquetError) -> io::Error {
    match cause {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |io| *io),
        other => io::Error::other(other),
    }
}

/// Like [`ArrowWriter`], but it encodes the columns side by side: that is most of the work.
struct Writer {
    file: SerializedFileWriter<File>,
    groups: ArrowRowGroupWriterFactory,
    columns: Vec<ArrowColumnWriter>,
    rows: usize,
}

impl Writer {
    fn new(table: Table, file: File) -> Written<Self> {
        // With Arrow's own schema in it, some readers would give categories where others give text.
        let options = ArrowWriterOptions::new()
            .with_properties(properties(table))
            .with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(file, table.schema(), options)?;
        let (file, groups) = writer.into_serialized_writer()?;
        Ok(Self { file, groups, columns: Vec::new(), rows: 0 })
    }

    fn write(&mut self, batch: &RecordBatch) -> Written<()> {
        if self.columns.is_empty() {
            self.columns =
                self.groups.create_column_writers(self.file.flushed_row_groups().len())?;
        }
        let fields = batch.schema_ref().fields();
        // A list of structs has a writer for each of their fields.
        let each = fields.par_iter().zip(batch.columns());
        let leaves: Written<Vec<_>> =
            each.map(|(field, array)| compute_leaves(field, array)).collect();
        let leaves = Vec::from_iter(leaves?.into_iter().flatten());
        self.columns
            .par_iter_mut()
            .zip(leaves)
            .try_for_each(|(column, leaf)| column.write(&leaf))?;
        self.rows += batch.num_rows();
        if self.rows >= GROUP_ROWS { self.end_group() } else { Ok(()) }
    }

    fn end_group(&mut self) -> Written<()> {
        let mut group = self.file.next_row_group()?;
        for column in self.columns.drain(..) {
            column.close()?.append_to_row_group(&mut group)?;
        }
        self.rows = 0;
        group.close().map(drop)
    }

    fn close(mut self) -> Written<()> {
        if self.rows > 0 {
            self.end_group()?;
        }
        self.file.close().map(drop)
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
