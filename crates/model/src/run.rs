//! What a first pass over a run gives: its dispatches, each with its program, waves and time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use wavesight_capture::{Context, DispatchKey, Run, Selection, Sources, Totals, TraceOutcome};
use wavesight_isa::Gpu;
use wavesight_sqtt::{Cycle, Generation};

use crate::interpret::PureAges;
use crate::program::RowTables;
use crate::scope::hull;
use crate::time::{Spans, Timing};
use crate::{
    Clock, Condition, Consumer, Event, Filter, Flow, InParts, LaunchTime, LoopTimes, Measured,
    Needs, Pass, PathClass, PerDispatch, Program, RowId, Scope, ScopeError, TickScale, UsualAges,
    WaveCounts, WaveEnd, WaveInfo, WaveStart, WaveTable, cycles_between,
};

/// The selected dispatches of one run.
pub struct RunModel {
    /// Each one that ran a wave on a traced engine, in the order of launch.
    pub dispatches: Vec<Dispatch>,
    /// The shader clock, if the real-time records fix its frequency.
    pub clock: Option<Clock>,
    /// How each trace ended.
    pub traces: Vec<TraceOutcome>,
    /// The dispatches that the first pass was asked for.
    pub selection: Selection,
    pub(crate) tables: Arc<RowTables>,
    pub(crate) timing: Timing,
}

/// One dispatch, over all of its shader engines.
#[non_exhaustive]
pub struct Dispatch {
    /// What identifies it within its run.
    pub key: DispatchKey,
    /// Its number, as `--dispatch` takes it.
    pub number: String,
    /// The kernel's demangled name, or its address if it has none.
    pub kernel: String,
    /// The GPU, such as `gfx950`; without a code object only the generation, such as `gfx9`.
    pub target: String,
    /// What is known of that GPU.
    pub gpu: Gpu,
    /// What its measured waves executed.
    pub program: Program,
    /// Its traced waves that have instructions.
    pub waves: WaveTable,
    /// All waves of the traced compute units.
    pub counts: WaveCounts,
    /// The waves on any compute unit of the traced engines.
    pub launched_waves: u64,
    /// The trace entries of its waves.
    pub entries: u64,
    /// The trace entries that have no PC.
    pub unplaced_entries: u64,
    /// Its one launch, or all those that it pools.
    pub launches: Vec<LaunchTime>,
    /// For each engine, from its first wave on any compute unit to its last.
    pub spans: BTreeMap<u32, Range<Cycle>>,
    /// The times of its loops.
    pub loop_times: LoopTimes,
    /// Its measured waves by the path that they ran, from the class with the most wave time down.
    pub classes: Vec<PathClass>,
    /// What decides the causes of its waits.
    pub usual_ages: UsualAges,
    /// Where a `ui_output` folder lacks wave files, the totals of all waves from its listing, and
    /// the sum of the lives of those waves.
    pub recorded_totals: Option<(Vec<(RowId, Totals)>, u64)>,
}

impl Dispatch {
    /// Its launch, if it pools no others and the traces hold all of it.
    pub fn whole_launch(&self) -> Option<&LaunchTime> {
        self.launches.first().filter(|first| first.is_whole && self.launches.len() == 1)
    }
}

/// The consumer behind a [`RunModel`].
pub type Reader = (Spans, PerDispatch<(Census, Measured<(Flow, PureAges)>)>);

/// The part of a [`Reader`] that lists the waves of one dispatch.
#[derive(Default)]
pub struct Census {
    waves: Vec<WaveInfo>,
    counts: WaveCounts,
    launched: u64,
    unplaced_entries: u64,
    generation: Option<Generation>,
    spans: BTreeMap<u32, Range<Cycle>>,
}

impl Census {
    fn cover(&mut self, engine: u32, more: Range<Cycle>) {
        let span = self.spans.entry(engine).or_insert(more.clone());
        *span = hull(span.clone(), more);
    }
}

impl Consumer for Census {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn begin(&mut self, _: &WaveStart, _: &Context<'_>) -> Option<()> {
        Some(())
    }

    fn end(&mut self, (): (), end: &WaveEnd<'_>, context: &Context<'_>) {
        self.waves.extend((end.info.entries > 0).then_some(end.info));
        self.counts.add(end.info.status);
        self.unplaced_entries += end.unplaced_entries;
        self.generation = Some(context.generation);
        self.cover(context.engine, end.info.span());
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let time = match event {
            Event::Start { record, .. } => Some(record.time),
            Event::End { ending, .. } => ending.time(),
            _ => None,
        };
        if let Some(time) = time {
            self.launched += u64::from(matches!(event, Event::Start { .. }));
            self.generation = Some(context.generation);
            self.cover(context.engine, time..time);
        }
    }

    fn merge(&mut self, other: Self) {
        self.waves.extend(other.waves);
        self.counts += other.counts;
        self.launched += other.launched;
        self.unplaced_entries += other.unplaced_entries;
        self.generation = self.generation.max(other.generation);
        other.spans.into_iter().for_each(|(engine, span)| self.cover(engine, span));
    }
}

impl InParts for Census {}

impl RunModel {
    /// The model of `run`, from the `reader` and the `traces` that the first `pass` over it gave.
    ///
    /// `conditions` says which engines' starts and ends of waves cannot be trusted.
    pub fn new<'a>(
        run: &'a Run,
        pass: &Pass<'_>,
        reader: Reader,
        traces: Vec<TraceOutcome>,
        conditions: BTreeMap<u32, Condition>,
        sources: &mut Sources<'a>,
    ) -> Self {
        let selection = pass.selection;
        let code = run.code();
        let (spans, dispatches) = reader;
        let timing = Timing::new(spans, conditions, traces.len());
        let mut launches = BTreeMap::<_, Vec<_>>::new();
        for launch in timing.launches() {
            let key = selection.key(launch.key.ordinal(), launch.key.entry, code);
            key.into_iter().for_each(|key| launches.entry(key).or_default().push(launch));
        }
        let unread = Vec::from_iter(traces.iter().flat_map(|trace| &trace.unread_waves));
        let totals = (!unread.is_empty() && !timing.has_several_dispatches)
            .then(|| run.recorded_totals())
            .flatten();

        let dispatches = dispatches.0.into_iter().map(|(key, (census, measured))| {
            let Census { waves, mut counts, .. } = census;
            let generation = census.generation.unwrap_or(Generation::Gfx9);
            let (mut flow, ages) = measured.into_inner().unwrap_or_default();
            let (table, waves) = (pass.tables.of_kernel(key.entry), WaveTable::new(waves));
            let mut entries = waves.all().iter().map(|wave| wave.entries).sum();
            let recorded_totals = totals.as_ref().map(|totals| {
                let row = |pc| table.find_or_add(pc, code, generation);
                let rows =
                    Vec::from_iter(totals.rows.iter().map(|&(pc, totals)| (row(pc), totals)));
                entries = rows
                    .iter()
                    .map(|row| row.1.hits)
                    .fold(census.unplaced_entries, u64::saturating_add);
                counts.unread = unread.len() as u64;
                let lives = unread.iter().map(|life| cycles_between(life.start, life.end));
                (rows, lives.chain(waves.measured().iter().map(WaveInfo::life)).sum())
            });
            let recorded_rows = recorded_totals.iter().flat_map(|(rows, _)| rows).map(|row| row.0);
            let program = Program::new(table, &flow, recorded_rows, code, sources);
            let target = code.target_name(key.entry);
            Dispatch {
                key,
                number: selection.label(key, run, timing.needs_own_number(key)),
                kernel: code.kernel_name(key.entry),
                gpu: Gpu::new(generation, target.as_deref()),
                target: target.unwrap_or_else(|| generation.to_string()),
                classes: flow.take_classes(),
                loop_times: LoopTimes::of(flow, &program),
                program,
                waves,
                counts,
                launched_waves: census.launched,
                entries,
                unplaced_entries: census.unplaced_entries,
                launches: launches.remove(&key).unwrap_or_default(),
                spans: census.spans,
                usual_ages: ages.usual(),
                recorded_totals,
            }
        });
        let dispatches = dispatches.collect();
        let tables = Arc::clone(&pass.tables);
        Self {
            dispatches,
            clock: timing.clock(),
            traces,
            selection: selection.clone(),
            tables,
            timing,
        }
    }

    /// The dispatch `key`, if it is one of them.
    pub fn dispatch(&self, key: DispatchKey) -> Option<&Dispatch> {
        Some(&self.dispatches[self.dispatches.binary_search_by_key(&key, |one| one.key).ok()?])
    }

    /// Whether its run holds more than one dispatch, selected or not.
    pub fn has_several_dispatches(&self) -> bool {
        self.timing.has_several_dispatches
    }

    /// How far the starts and ends of the waves of `engine` can be trusted.
    pub fn condition(&self, engine: u32) -> Condition {
        self.timing.condition(engine)
    }

    /// The cycle up to which the waves that trace number `trace` leaves running are known to have run.
    pub fn running_until(&self, trace: usize) -> Option<Cycle> {
        self.timing.running_until(trace)
    }

    /// The frequency of the clock of trace number `trace` during `span`, if its records fix that.
    pub fn hertz_during(&self, trace: usize, span: Range<Cycle>) -> Option<f64> {
        self.timing.hertz_during(trace, span)
    }

    /// How many bytes of the trace of `engine` a pass reads for what waves did up to `time`.
    pub fn bytes_until(&self, engine: u32, time: Cycle) -> u64 {
        let size =
            self.traces.iter().filter(|trace| trace.engine == engine).map(|trace| trace.size).sum();
        self.timing.bytes_until(engine, time).min(size)
    }

    /// For each engine whose real-time records allow it, its cycles as the ticks since the
    /// real-time clock read `origin`, which must be within minutes of the trace.
    pub fn tick_scales(&self, origin: u64) -> BTreeMap<u32, TickScale> {
        self.timing.tick_scales(origin)
    }

    /// How long so many `ticks` of the real-time clock take.
    pub fn microseconds(&self, ticks: u64) -> f64 {
        1e6 * ticks as f64 / self.timing.realtime_hertz() as f64
    }

    /// What `scope` takes of its dispatches.
    pub fn filter<'a>(&'a self, scope: &'a Scope) -> Result<Filter<'a>, ScopeError> {
        Filter::new(self, scope, &self.dispatches)
    }
}
