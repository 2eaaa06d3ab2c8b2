//! Decodes a run, and routes what it holds to a consumer.
//!
//! `router` gives each wave and record its dispatch, `feed` interprets a wave and applies the scope
//! to it, `fit` sums up how it fits the program, `guesses` checks what was assumed of long waves,
//! and `slots` pairs the starts and ends of waves.

mod feed;
mod fit;
mod guesses;
mod router;
mod slots;

use std::collections::BTreeMap;
use std::sync::Arc;

use wavesight_capture::{Folded, Run, Selection, TraceOutcome};
use wavesight_sqtt::{self as sqtt, Occupancy, Progress, Record};

use self::guesses::Corrections;
use self::router::Router;
pub use self::slots::{Ending, SlotWave};
use crate::program::RowTables;
use crate::{Consumer, Filter, InParts, Needs};

/// The executions of a chunk then fit the first-level cache beside the tables that they index.
const CHUNK_ENTRIES: usize = 256;

/// What a trace holds besides the instructions of its traced waves.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A kernel is launched.
    #[non_exhaustive]
    Launch {
        /// What the trace says of that.
        record: &'a sqtt::Dispatch,
        /// Whether its dispatch is selected.
        is_selected: bool,
    },
    /// A wave starts, on any compute unit.
    #[non_exhaustive]
    Start {
        /// The wave.
        wave: &'a SlotWave,
        /// What the trace says of its start.
        record: &'a Occupancy,
        /// What the trace says of its launch.
        launch: Option<&'a sqtt::Dispatch>,
    },
    /// A wave leaves its slot. Each that starts does so exactly once.
    #[non_exhaustive]
    End {
        /// The wave.
        wave: &'a SlotWave,
        /// How it does.
        ending: Ending<'a>,
    },
    /// This consumer has had every traced wave that overlaps a span of time. Of a long one that is
    /// still running, it has had the executions that do.
    Settled(&'a Progress),
    /// A record of any other kind. Shader data is only that of the selected dispatches.
    Other(Record<'a>),
    /// The trace has no more waves or events.
    TraceEnd,
}

impl<'a> Event<'a> {
    /// The decoder's record behind it, unless that is of a dispatch that is not selected. It is
    /// for the formats that copy those records.
    pub fn selected_record(&self) -> Option<Record<'a>> {
        match *self {
            Self::Launch { record, is_selected } => is_selected.then_some(Record::Dispatch(record)),
            Self::Start { wave, record, .. }
            | Self::End { wave, ending: Ending::Recorded(record) } => {
                wave.dispatch.map(|_| Record::Occupancy(std::slice::from_ref(record)))
            }
            Self::Other(record) => Some(record),
            Self::End { .. } | Self::Settled(_) | Self::TraceEnd => None,
        }
    }
}

/// One decode of a run.
#[derive(Clone)]
pub struct Pass<'a> {
    run: &'a Run,
    /// The dispatches that it takes.
    pub selection: &'a Selection,
    pub(crate) tables: Arc<RowTables>,
    filter: Option<&'a Filter<'a>>,
    stops_early: bool,
    /// Whether waves must end in the order of the trace.
    keeps_order: bool,

    most_bytes: BTreeMap<u32, u64>,
    chunk_entries: usize,
    corrections: Corrections,
}

impl<'a> Pass<'a> {
    /// A pass over all of the dispatches in `selection`, of which nothing is known yet.
    pub fn first(run: &'a Run, selection: &'a Selection) -> Self {
        Self {
            run,
            selection,
            tables: Arc::default(),
            filter: None,
            stops_early: false,
            keeps_order: false,
            most_bytes: BTreeMap::new(),
            chunk_entries: CHUNK_ENTRIES,
            corrections: Corrections::new(),
        }
    }

    /// A pass over what `filter` takes of `run`. It skips the traces that hold none of that.
    pub fn second(run: &'a Run, filter: &'a Filter<'a>) -> Self {
        let tables = Arc::clone(&filter.model.tables);
        Self { tables, filter: Some(filter), ..Self::first(run, &filter.model.selection) }
    }

    /// Has a second pass also skip the rest of a trace, once the dispatches or the traced waves
    /// that it takes have ended. Other waves may then seem to be cut.
    #[must_use]
    pub fn stopping_early(self) -> Self {
        Self { stops_early: true, ..self }
    }

    /// Like [`stopping_early`](Self::stopping_early), but it also reads at most so many bytes for
    /// each of these engines, although that may cut the waves that it takes.
    #[must_use]
    pub fn stopping_after(self, most_bytes: BTreeMap<u32, u64>) -> Self {
        Self { most_bytes, ..self.stopping_early() }
    }

    /// Decodes on rayon's threads, dividing large traces among them, and merges the consumers.
    pub fn in_parts<C: InParts>(&self, make: impl Fn() -> C + Sync) -> (C, Vec<TraceOutcome>) {
        self.run_all(true, make)
    }

    /// Like [`in_parts`](Self::in_parts), but one consumer gets all of a trace, so a trace takes at
    /// most two threads.
    pub fn in_order<C: Consumer>(&self, make: impl Fn() -> C + Sync) -> (C, Vec<TraceOutcome>) {
        self.run_all(false, make)
    }

    /// Decodes one of the [portions](Run::portions) of the run in an order that never varies,
    /// with a consumer for each trace.
    pub fn portion<C: Consumer>(
        &self,
        portion: usize,
        make: impl Fn() -> C + Sync,
    ) -> Vec<(C, TraceOutcome)> {
        let pass = Self { keeps_order: true, ..self.clone() };
        let routers = self
            .run
            .fold_portion(portion, &|engine| self.reach(engine), || Router::new(&pass, make()));
        routers.into_iter().map(|(router, outcome)| (router.consumer, outcome)).collect()
    }

    fn run_all<C: Consumer>(
        &self,
        in_parts: bool,
        make: impl Fn() -> C + Sync,
    ) -> (C, Vec<TraceOutcome>) {
        let run = |pass: &Self| {
            let reach = |engine| pass.reach(engine);
            let Folded { fold, traces, .. } =
                pass.run.fold_within(&reach, in_parts, || Router::new(pass, make()));
            ((fold.consumer, traces), fold.guesses.corrections())
        };
        match run(self) {
            (misled, Some(corrections)) if misled.0.needs().includes(Needs::STATUS) => {
                drop(misled);
                run(&Self { corrections, ..self.clone() }).0
            }
            (result, _) => result,
        }
    }

    /// Whether it takes every dispatch of the run, at least in part.
    fn takes_whole_run(&self) -> bool {
        self.selection.takes_whole_runs() && self.filter.is_none_or(Filter::takes_every_dispatch)
    }

    /// How many bytes of the trace of `engine` it needs, if any.
    fn reach(&self, engine: u32) -> Option<u64> {
        let Some(filter) = self.filter else { return Some(u64::MAX) };
        if !self.stops_early || (filter.scope.takes_whole_dispatches() && self.takes_whole_run()) {
            return filter.takes_engine(engine).then_some(u64::MAX);
        }
        let (scope, traced) = (filter.scope, filter.span_on(engine).map(|span| span.end));
        let untraced = filter.dispatch_span_on(engine).filter(|_| scope.waves.is_empty());
        let until =
            traced.max(untraced.map(|span| span.end)).filter(|_| filter.takes_engine(engine))?;
        let until = until.min(scope.window().end);
        let most = self.most_bytes.get(&engine).copied().unwrap_or(u64::MAX);
        Some(filter.model.timing.bytes_until(engine, until).min(most))
    }
}

#[cfg(test)]
mod tests;
