//! One table, in order, with several threads working ahead of the reader.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::mpsc;
use std::{panic, thread};

use arrow_array::RecordBatch;
use rayon::prelude::*;
use wavesight_analysis::check::{Evidence, Health};
use wavesight_capture::{Fold, Sources};
use wavesight_export::stats_csv::Stats;

use crate::identity::Identified;
use crate::summary::{self, Summary};
use crate::{Table, Tables, stream};

/// How many traces may be under way, and how many batches of each may wait for the reader.
const TRACES_AHEAD: usize = 8;
const BATCHES_AHEAD: usize = 4;

impl<'a> Tables<'a> {
    /// Gives `sink` the rows of `table`, and then the verdict on the runs that they came from.
    ///
    /// Only a few batches exist at once. After a `Break`, the traces that are under way are
    /// decoded to their end unless the capture is [stopped](wavesight_capture::Capture::stop).
    pub fn read(
        &self,
        table: Table,
        mut sink: impl FnMut(RecordBatch) -> ControlFlow<()>,
    ) -> Health {
        let (mut runs, mut verdicts) = (self.runs(), Vec::new());
        // Counters belong to no dispatch, so only a pass before can tell whose run is selected.
        if table == Table::Counters && !self.selection.takes_whole_runs() {
            runs.retain(|run| Stats::of(run.run, self.selection).is_some());
        }
        let _ = match table {
            Table::Dispatches => summarise(&runs, &mut sink, &mut verdicts, |run, _| {
                summary::dispatches(run, self.selection)
            }),
            Table::Code => summarise(&runs, &mut sink, &mut verdicts, |run, sources| {
                summary::code(run, self.selection, sources)
            }),
            _ => self.stream(table, &runs, &mut sink, &mut verdicts),
        };
        Health::of(self.capture, verdicts)
    }

    fn stream(
        &self,
        table: Table,
        runs: &[Identified<'_>],
        sink: &mut impl FnMut(RecordBatch) -> ControlFlow<()>,
        verdicts: &mut Vec<Health>,
    ) -> ControlFlow<()> {
        // Often every other trace is tiny, as its engine ran no traced wave.
        let ahead = (2 * rayon::current_num_threads() - 1).min(TRACES_AHEAD);
        // They block on the reader, so they are not rayon's.
        thread::scope(|scope| {
            let pieces = runs.iter().flat_map(|run| (0..run.run.pieces()).map(move |at| (run, at)));
            let mut waiting = pieces.map(|(run, piece)| {
                let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
                let mut send = move |_, batch| match sender.send(batch) {
                    Ok(()) => ControlFlow::Continue(()),
                    Err(_) => ControlFlow::Break(()),
                };
                let decode = move || stream::piece(run, piece, self.selection, &[table], &mut send);
                (run.run, piece, batches, scope.spawn(decode))
            });
            let mut under_way = VecDeque::from_iter(waiting.by_ref().take(ahead));
            let (mut evidence, mut outcomes) = (Evidence::default(), Vec::new());
            while let Some((run, piece, batches, decoder)) = under_way.pop_front() {
                batches.into_iter().try_for_each(&mut *sink)?;
                under_way.extend(waiting.next());
                for (seen, outcome) in decoder.join().unwrap_or_else(|it| panic::resume_unwind(it))
                {
                    evidence.merge(seen);
                    outcomes.push(outcome);
                }
                if piece + 1 == run.pieces() {
                    verdicts.extend(evidence.judge(run, &outcomes, self.selection));
                    (evidence, outcomes) = Default::default();
                }
            }
            ControlFlow::Continue(())
        })
    }
}

fn summarise<'a>(
    runs: &[Identified<'a>],
    sink: &mut impl FnMut(RecordBatch) -> ControlFlow<()>,
    verdicts: &mut Vec<Health>,
    summary: impl Fn(&Identified<'a>, &mut Sources<'a>) -> Summary + Sync,
) -> ControlFlow<()> {
    for some in runs.chunks(8 * rayon::current_num_threads()) {
        let each = some.par_iter().map_init(Sources::default, |sources, run| summary(run, sources));
        for (batches, health) in each.flatten_iter().collect::<Vec<_>>() {
            verdicts.push(health);
            batches.into_iter().try_for_each(&mut *sink)?;
        }
    }
    ControlFlow::Continue(())
}
