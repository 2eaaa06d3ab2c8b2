//! The tables that grow with the trace, built as it is decoded and passed on in batches.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use wavesight_capture::{Context, DispatchKey};
use wavesight_model::{
    Chunk, Consumer, DispatchFilter, Ending, Event, Filter, LoopStep, Needs, Pass, SlotWave,
    WaveEnd, WaveStart,
};
use wavesight_sqtt::{CounterSample, Record};

use super::Table;
use super::column::{BATCH_ROWS, ColumnSet, Usual};
use super::identity::Identified;
use super::schema::{Counters, Instructions, Occupancy, Waves};
use crate::stats_csv::AmdIdle;

/// Takes the batches. After a `Break` it gets no more.
pub type Sink<'a> = &'a mut (dyn FnMut(Table, RecordBatch) -> ControlFlow<()> + Send);

/// Gives `sink` the rows of `tables` that come from one piece of `run`. It also feeds a consumer
/// from `make` for each trace, and returns those.
pub fn piece<C: Consumer>(
    run: &Identified<'_>,
    filter: &Filter<'_>,
    piece: usize,
    tables: &[Table],
    sink: Sink<'_>,
    make: impl Fn() -> C + Sync,
) -> Vec<C> {
    let stream = Mutex::new(Stream {
        out: Out { run, tables, sink },
        filter,
        // Pieces take turns at the ids, so that none need wait for another's count.
        next_wave: piece as i32,
        wave_step: run.run.pieces() as i32,
        dispatch_ids: BTreeMap::new(),
        waves: Waves::default(),
        instructions: Instructions::default(),
        occupancy: Occupancy::default(),
        counters: Counters::default(),
    });
    let traces = Pass::second(run.run, filter).piece(piece, || (Feed(&stream), make()));
    let Stream { out, waves, instructions, occupancy, counters, .. } = &mut *Feed(&stream).lock();
    out.pass_on(waves);
    out.pass_on(instructions);
    out.pass_on(occupancy);
    out.pass_on(counters);
    traces.into_iter().map(|((_, consumer), _)| consumer).collect()
}

/// The traces of one piece are decoded one after another, and fill the same batches.
struct Feed<'f, 'a>(&'f Mutex<Stream<'a>>);

impl<'f, 'a> Feed<'f, 'a> {
    fn lock(&self) -> MutexGuard<'f, Stream<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What the rows of one wave have in common, and how far they have come.
struct WaveRows<'a> {
    filter: &'a DispatchFilter<'a>,
    dispatch_id: i64,
    id: i32,
    start: WaveStart,
    idle: AmdIdle,
    /// How many of its trace entries are in the scope.
    entries: i64,
    /// The header and the number of each open iteration.
    iterations: Vec<(Usual, Usual)>,
}

impl<'a> Consumer for Feed<'_, 'a> {
    type Wave = WaveRows<'a>;

    fn needs(&self) -> Needs {
        if self.lock().out.wants(Table::Instructions) { Needs::LOOP_EVENTS } else { Needs::ENTRIES }
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<WaveRows<'a>> {
        let stream = &mut *self.lock();
        // A wave keeps its id whatever is selected.
        let id = stream.next_wave;
        stream.next_wave = id.wrapping_add(stream.wave_step);
        let key = start.dispatch.filter(|_| start.in_scope)?;
        let filter = stream.filter.get(key)?;
        let dispatch_id = stream.dispatch_id(key);
        let (idle, iterations) = (AmdIdle::new(start), Vec::new());
        Some(WaveRows { filter, dispatch_id, id, start: *start, idle, entries: 0, iterations })
    }

    fn chunk(&mut self, wave: &mut WaveRows<'a>, chunk: &Chunk<'_>) {
        let Stream { out, instructions: rows, .. } = &mut *self.lock();
        if out.wants(Table::Waves) {
            chunk.for_each_entry(|_, is_hit| wave.entries += i64::from(is_hit));
        }
        if !out.wants(Table::Instructions) {
            return;
        }
        let mut step = chunk.first_entry as i32;
        for (execution, entries, events) in chunk.steps() {
            for event in events {
                match event.step {
                    LoopStep::Begin(id, number) => {
                        let header = wave.filter.dispatch.program.loops()[id].header.pc.address;
                        wave.iterations.push((Usual(header as i64), Usual(number as i64)));
                    }
                    LoopStep::End => drop(wave.iterations.pop()),
                }
            }
            let (header, iteration) =
                wave.iterations.last().copied().unwrap_or((Usual::NULL, Usual::NULL));
            let mut owned =
                execution.clipped(&wave.filter.window).map_or(0, |part| part.cycles() as i64);
            for entry in entries {
                let idle = wave.idle.before(entry);
                if execution.is_hit {
                    let placed = |value: u64| {
                        if entry.pc.is_null() { Usual::NULL } else { Usual(value as i64) }
                    };
                    if rows.len() == 0 {
                        rows.reserve(BATCH_ROWS);
                    }
                    rows.dispatch_id.push(wave.dispatch_id);
                    rows.wave.push(wave.id);
                    rows.step.push(step);
                    rows.code_object.push(placed(entry.pc.code_object.0));
                    rows.address.push(placed(entry.pc.address));
                    rows.category.push(entry.category);
                    rows.begin_cycle.push(entry.time);
                    rows.latency_cycles.push(entry.duration.max(0));
                    rows.stall_cycles.push(entry.stall() as i32);
                    rows.idle_cycles.push(idle);
                    // The first of a gfx9 barrier's two entries has all of its cycles.
                    let owned = Usual(std::mem::take(&mut owned));
                    rows.owned_cycles.push(if wave.start.may_be_measured {
                        owned
                    } else {
                        Usual::NULL
                    });
                    rows.loop_header.push(header);
                    rows.iteration.push(iteration);
                    out.pass_on_if_full(rows);
                }
                step = step.wrapping_add(1);
            }
        }
    }

    fn end(&mut self, wave: WaveRows<'a>, end: &WaveEnd<'_>, _: &Context<'_>) {
        let (Stream { out, waves: rows, .. }, info) = (&mut *self.lock(), end.info);
        if out.wants(Table::Waves) {
            rows.dispatch_id.push(wave.dispatch_id);
            rows.wave.push(wave.id);
            rows.engine.push(info.engine as i32);
            rows.cu.push(info.place.cu.into());
            rows.simd.push(info.place.simd.into());
            rows.slot.push(info.place.slot.into());
            rows.workgroup.push(wave.start.workgroup.into());
            rows.begin_cycle.push(info.begin);
            rows.end_cycle.push(end.has_ended.then_some(info.end));
            rows.instructions.push(wave.entries);
            rows.status.push(info.status.name().into());
            rows.wave_number.push(wave.start.number.map(|number| number as i64));
            out.pass_on_if_full(rows);
        }
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let (stream, engine) = (&mut *self.lock(), context.engine as i32);
        match *event {
            Event::End { wave, ending, .. } if stream.out.wants(Table::Occupancy) => {
                stream.add_life(engine, wave, ending)
            }
            Event::Other(Record::Counters(batch)) if stream.out.wants(Table::Counters) => {
                // The decoder marks gaps with zeros, at times of its own.
                let window = stream.filter.scope.window();
                let measured =
                    batch.iter().filter(|one| one.values != [0; 4] && window.contains(&one.time));
                measured.for_each(|one| stream.add_sample(engine, one));
            }
            _ => {}
        }
    }

    fn merge(&mut self, _: Self) {}
}

struct Out<'a> {
    run: &'a Identified<'a>,
    tables: &'a [Table],
    sink: Sink<'a>,
}

impl Out<'_> {
    fn wants(&self, table: Table) -> bool {
        self.tables.contains(&table)
    }

    fn pass_on<R: ColumnSet>(&mut self, rows: &mut R) {
        let batch = self.run.batch(std::mem::take(rows)).filter(|_| self.wants(R::TABLE));
        if batch.is_some_and(|batch| (self.sink)(R::TABLE, batch).is_break()) {
            self.tables = &[];
        }
    }

    #[inline]
    fn pass_on_if_full<R: ColumnSet>(&mut self, rows: &mut R) {
        if rows.len() >= BATCH_ROWS {
            self.pass_on(rows);
        }
    }
}

struct Stream<'a> {
    out: Out<'a>,
    filter: &'a Filter<'a>,
    next_wave: i32,
    wave_step: i32,
    dispatch_ids: BTreeMap<DispatchKey, i64>,
    waves: Waves,
    instructions: Instructions,
    occupancy: Occupancy,
    counters: Counters,
}

impl Stream<'_> {
    fn dispatch_id(&mut self, key: DispatchKey) -> i64 {
        *self.dispatch_ids.entry(key).or_insert_with(|| self.out.run.dispatch_id(key))
    }

    fn add_life(&mut self, engine: i32, wave: &SlotWave, ending: Ending<'_>) {
        let window = self.filter.scope.window();
        let overlaps =
            wave.begin < Some(window.end) && ending.time().is_none_or(|end| end >= window.start);
        let Some(key) = wave.dispatch.filter(|_| overlaps) else { return };
        // A wave that was already running belongs to no dispatch of this capture.
        let dispatch_id = (!key.was_already_running()).then(|| self.dispatch_id(key));
        let rows = &mut self.occupancy;
        rows.dispatch_id.push(dispatch_id);
        rows.engine.push(engine);
        rows.cu.push(wave.place.cu.into());
        rows.simd.push(wave.place.simd.into());
        rows.slot.push(wave.place.slot.into());
        rows.begin_cycle.push(wave.begin.filter(|&time| time != 0 || dispatch_id.is_some()));
        rows.end_cycle.push(ending.time().filter(|_| matches!(ending, Ending::Recorded(_))));
        self.out.pass_on_if_full(rows);
    }

    fn add_sample(&mut self, engine: i32, sample: &CounterSample) {
        let (rows, names) = (&mut self.counters, self.out.run.counter_names());
        for (value, counter) in sample.values.into_iter().zip(4 * usize::from(sample.bank)..) {
            rows.engine.push(engine);
            rows.cu.push(sample.cu.into());
            rows.cycle.push(sample.time);
            rows.counter.push(counter as i32);
            rows.name.push(names.get(counter).cloned());
            rows.value.push(value.into());
        }
        self.out.pass_on_if_full(rows);
    }
}
