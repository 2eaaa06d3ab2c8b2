//! Parquet: a folder for each table, and in it a file for each run.

use std::path::{Path, PathBuf};

use wavesight_analysis::check::Health;
use wavesight_analysis::{PartProfiler, RunAnalysis};
use wavesight_capture::Sources;

use super::counts::Counts;
use super::earlier::EarlierRuns;
use super::file::Writer;
use super::identity::Identified;
use super::lanes::{self, Streamed};
use super::{Table, Tables, derived, summary};
use crate::stats_csv::{Stats, Sums};
use crate::{Error, Outputs};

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
        let unwritable = |table, cause| outputs.unwritable(&file_name(table, run.id), cause);
        let create = |&table| {
            let file = outputs.create(&file_name(table, run.id))?;
            Writer::new(table, file).map_err(|cause| unwritable(table, cause))
        };
        let mut writers = Table::ALL.iter().map(create).collect::<Result<Vec<_>, _>>()?;
        let make = || (!is_whole).then(<(PartProfiler, Sums)>::default);
        let Streamed { consumer: part, engines } =
            lanes::write(run, &filter, outputs, &mut writers, make)
                .map_err(|(table, cause)| unwritable(table, cause))?;
        let mut write = |table: Table, batch| {
            writers[table as usize].write(&batch).map_err(|cause| unwritable(table, cause))
        };
        let (profilers, part_sums) =
            (!is_whole).then(|| part.flatten().unwrap_or_default()).unzip();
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
        derived::batches(run, model).try_for_each(|batch| write(Table::DerivedCounters, batch))?;
        let footers = (writers.into_iter().zip(Table::ALL))
            .map(|(writer, &table)| writer.close().map_err(|cause| unwritable(table, cause)));
        let counts = Counts::of(&footers.collect::<Result<Vec<_>, _>>()?);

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
