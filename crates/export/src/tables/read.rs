//! One table, in order, with several threads working ahead of the reader.

use std::collections::VecDeque;
use std::io;
use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;

use arrow_array::RecordBatch;
use rayon::prelude::*;
use wavesight_analysis::check::Health;
use wavesight_analysis::{FirstPass, RunAnalysis};
use wavesight_capture::Sources;
use wavesight_model::{Filter, RunModel};

use super::identity::Identified;
use super::stream::Sink;
use super::{Table, Tables, derived, stream, summary};
use crate::Error;
use crate::spill::Spill;
use crate::stats_csv::Stats;

/// How many traces may be under way, and how many batches of each may wait for the reader.
const TRACES_AHEAD: usize = 8;
const BATCHES_AHEAD: usize = 4;

impl<'a> Tables<'a> {
    /// Gives `sink` the rows of `table`, and then the verdict on the runs that they came from.
    ///
    /// A run is decoded at most twice, and only a few batches exist at once. A run of which the
    /// scope holds nothing has no rows. After a `Break`, the traces that are under way are decoded
    /// to their end unless the capture is [stopped](wavesight_capture::Capture::stop).
    ///
    /// The instructions of a long wave wait for its end in a temporary file. Only that can fail.
    pub fn read(
        &self,
        table: Table,
        mut sink: impl FnMut(RecordBatch) -> ControlFlow<()>,
    ) -> Result<Health, Error> {
        let mut verdicts = Vec::new();
        let ending = self.runs().chunks(8 * rayon::current_num_threads()).try_for_each(|runs| {
            let each = runs
                .par_iter()
                .map_init(Sources::default, |sources, run| self.first_pass(table, run, sources));
            let mut models = Vec::new();
            for (run, first) in runs.iter().zip(each.collect::<Vec<_>>()) {
                let Some((batches, model, health)) = first else { continue };
                verdicts.push(health);
                models.extend(model.map(|model| (run, model)));
                batches.into_iter().try_for_each(&mut sink).map_break(Ok)?;
            }
            let filters = models
                .iter()
                .filter_map(|(run, model)| Some((*run, model.filter(&self.scope).ok()?)));
            if table == Table::DerivedCounters {
                let mut batches = filters.flat_map(|(run, it)| derived::batches(run, it.model));
                return batches.try_for_each(&mut sink).map_break(Ok);
            }
            stream(table, &Vec::from_iter(filters), &mut sink)
        });
        let unwritable = |cause| Error::Unwritable(std::env::temp_dir(), cause);
        ending.break_value().transpose().map_err(unwritable)?;
        Ok(Health::of(self.capture, verdicts))
    }

    /// The rows of a `table` that sums up `run`, or the model that a streamed one needs.
    fn first_pass(
        &self,
        table: Table,
        run: &Identified<'a>,
        sources: &mut Sources<'a>,
    ) -> Option<(Vec<RecordBatch>, Option<RunModel>, Health)> {
        let selection = &self.scope.dispatches;
        if table == Table::Code {
            let (stats, health) = Stats::within(run.run, &self.scope, sources).ok()??;
            return Some((summary::code(run, &stats, sources), None, health));
        }
        if summary::OF_DISPATCHES.contains(&table) {
            let analysis = RunAnalysis::of(run.run, selection, &self.options, sources)?;
            let filter = analysis.model.filter(&self.scope).ok()?;
            let parts = analysis.within_filter(run.run, &filter).ok()?;
            let batch = summary::of_dispatches(table, run, &analysis, &filter, &parts);
            return Some((Vec::from_iter(batch), None, analysis.health));
        }
        let FirstPass { model, health, .. } =
            FirstPass::in_parts(run.run, selection, sources, || ())?;
        Some((Vec::new(), Some(model), health))
    }
}

impl Sink for mpsc::SyncSender<io::Result<RecordBatch>> {
    fn batch(&mut self, _: Table, batch: RecordBatch) -> ControlFlow<()> {
        self.send(Ok(batch)).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    }
}

fn stream(
    table: Table,
    runs: &[(&Identified<'_>, Filter<'_>)],
    sink: &mut impl FnMut(RecordBatch) -> ControlFlow<()>,
) -> ControlFlow<io::Result<()>> {
    // Often every other trace is tiny, as its engine ran no traced wave.
    let ahead = (2 * rayon::current_num_threads() - 1).min(TRACES_AHEAD);
    // They block on the reader, so they are not rayon's.
    thread::scope(|scope| {
        let portions = runs.iter().flat_map(|(run, filter)| {
            (0..run.run.portions()).map(move |portion| (*run, filter, portion))
        });
        let mut waiting = portions.map(|(run, filter, portion)| {
            let (mut sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
            scope.spawn(move || {
                let spill = Spill::temporary();
                let read =
                    stream::portion(run, filter, (portion, &[table]), &spill, &mut sender, || ());
                if let Err(fault) = read {
                    // A reader that has left needs no reason.
                    let _ = sender.send(Err(fault));
                }
            });
            batches
        });
        let mut under_way = VecDeque::from_iter(waiting.by_ref().take(ahead));
        while let Some(batches) = under_way.pop_front() {
            batches.into_iter().try_for_each(|batch| match batch {
                Ok(batch) => sink(batch).map_break(Ok),
                Err(fault) => ControlFlow::Break(Err(fault)),
            })?;
            under_way.extend(waiting.next());
        }
        ControlFlow::Continue(())
    })
}
