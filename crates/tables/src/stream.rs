//! The tables that grow with the trace, built as it is decoded and passed on in batches.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use wavesight_analysis::Status;
use wavesight_analysis::check::Evidence;
use wavesight_capture::{Context, DispatchKey, Fold, Launches, Selection, TraceOutcome};
use wavesight_sqtt::{self as sqtt, CounterSample, Cycle, Instruction, Pc, Place, Record, Wave};

use crate::Table;
use crate::column::{BATCH_ROWS, Rows, Usual};
use crate::identity::Identified;
use crate::schema::{Counters, Instructions, Occupancy, Waves};

/// Takes the batches. After a `Break` it gets no more.
pub type Sink<'a> = &'a mut (dyn FnMut(Table, RecordBatch) -> ControlFlow<()> + Send);

/// Gives `sink` the rows of `tables` that come from one piece of `run`.
pub fn piece(
    run: &Identified<'_>,
    piece: usize,
    selection: &Selection,
    tables: &[Table],
    sink: Sink<'_>,
) -> Vec<(Evidence, TraceOutcome)> {
    let stream = Mutex::new(Stream {
        out: Out { run, tables, sink },
        selection,
        // Pieces take turns at the numbers, so that none need wait for another's count.
        next_wave: piece as i32,
        wave_step: run.run.pieces() as i32,
        dispatch_ids: BTreeMap::new(),
        trace: Trace::default(),
        waves: Waves::default(),
        instructions: Instructions::default(),
        occupancy: Occupancy::default(),
        counters: Counters::default(),
    });
    let folded = run.run.fold_piece(piece, || (Evidence::default(), Feed(&stream)));
    Feed(&stream).lock().finish();
    folded.into_iter().map(|((evidence, _), outcome)| (evidence, outcome)).collect()
}

struct Feed<'f, 'a>(&'f Mutex<Stream<'a>>);

impl<'a> Feed<'_, 'a> {
    fn lock(&self) -> MutexGuard<'_, Stream<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Fold for Feed<'_, '_> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        self.lock().wave(wave, context.engine as i32);
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        self.lock().record(record, context.engine as i32);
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

    fn pass_on<R: Rows>(&mut self, rows: &mut R) {
        let batch = self.run.batch(std::mem::take(rows)).filter(|_| self.wants(R::TABLE));
        if batch.is_some_and(|batch| (self.sink)(R::TABLE, batch).is_break()) {
            self.tables = &[];
        }
    }

    fn pass_on_if_full<R: Rows>(&mut self, rows: &mut R) {
        if rows.len() >= BATCH_ROWS {
            self.pass_on(rows);
        }
    }
}

/// The engine whose records are arriving.
#[derive(Default)]
struct Trace {
    engine: i32,
    launches: Launches,
    running: BTreeMap<Place, Life>,
}

struct Life {
    dispatch_id: Option<i64>,
    begin: Option<Cycle>,
}

struct Stream<'a> {
    out: Out<'a>,
    selection: &'a Selection,
    next_wave: i32,
    wave_step: i32,
    /// `None` for a kernel that is not selected.
    dispatch_ids: BTreeMap<DispatchKey, Option<i64>>,
    trace: Trace,
    waves: Waves,
    instructions: Instructions,
    occupancy: Occupancy,
    counters: Counters,
}

impl Stream<'_> {
    /// `None` if the dispatch is not selected.
    fn dispatch_id(&mut self, ordinal: Option<u32>, entry: Pc) -> Option<i64> {
        let (run, code) = (self.out.run, self.out.run.run.code());
        let key = self.selection.key(ordinal, entry, code)?;
        let id = || self.selection.includes_kernel(entry, code).then(|| run.dispatch_id(key));
        *self.dispatch_ids.entry(key).or_insert_with(id)
    }

    fn wave(&mut self, wave: &Wave, engine: i32) {
        // A wave keeps its number whatever is selected.
        let number = self.next_wave;
        self.next_wave = number.wrapping_add(self.wave_step);
        let Some(dispatch_id) = self.dispatch_id(wave.dispatch, wave.entry) else { return };
        if self.out.wants(Table::Waves) {
            let rows = &mut self.waves;
            rows.dispatch_id.push(dispatch_id);
            rows.wave.push(number);
            rows.engine.push(engine);
            rows.cu.push(wave.place.cu.into());
            rows.simd.push(wave.place.simd.into());
            rows.slot.push(wave.place.slot.into());
            rows.workgroup.push(wave.workgroup.into());
            rows.begin_cycle.push(wave.begin);
            rows.end_cycle.push(wave.ended.then_some(wave.end));
            rows.instructions.push(wave.instructions.len() as i64);
            rows.status.push(Status::of(wave).name().into());
            self.out.pass_on_if_full(rows);
        }
        let (mut done, mut free) = (0, wave.begin);
        while done < wave.instructions.len() && self.out.wants(Table::Instructions) {
            let rows = &mut self.instructions;
            let (rest, room) = (&wave.instructions[done..], BATCH_ROWS - rows.len());
            let steps = &rest[..rest.len().min(room)];
            rows.reserve(room);
            rows.dispatch_id.extend(std::iter::repeat_n(dispatch_id, steps.len()));
            rows.wave.extend(std::iter::repeat_n(number, steps.len()));
            rows.step.extend((done..done + steps.len()).map(|step| step as i32));
            add_steps(rows, steps, &mut free);
            done += steps.len();
            self.out.pass_on_if_full(rows);
        }
    }

    fn record(&mut self, record: Record<'_>, engine: i32) {
        if engine != self.trace.engine {
            self.end_trace();
            self.trace.engine = engine;
        }
        match record {
            Record::Dispatch(launch) if self.out.wants(Table::Occupancy) => {
                self.trace.launches.push(launch);
            }
            Record::Occupancy(batch) if self.out.wants(Table::Occupancy) => {
                batch.iter().for_each(|one| self.start_or_end(one));
            }
            Record::Counters(batch) if self.out.wants(Table::Counters) => {
                // The decoder marks gaps with zeros, at times of its own.
                let measured = batch.iter().filter(|one| one.values != [0; 4]);
                measured.for_each(|one| self.sample(one));
            }
            _ => {}
        }
    }

    fn start_or_end(&mut self, record: &sqtt::Occupancy) {
        let (ordinal, entry) = self.trace.launches.origin_of(record);
        let earlier = self.trace.running.remove(&record.place);
        if let Some(life) = &earlier {
            // If this is another start, the earlier wave's end was lost.
            self.add_life(record.place, life, (!record.start).then_some(record.time));
        }
        // A wave that was already running belongs to no dispatch of this capture.
        let dispatch_id = (!entry.is_null()).then(|| self.dispatch_id(ordinal, entry)).flatten();
        if dispatch_id.is_none() && !self.selection.takes_whole_runs() {
            return;
        }
        if record.start {
            let begin = Some(record.time).filter(|&time| time != 0 || !entry.is_null());
            self.trace.running.insert(record.place, Life { dispatch_id, begin });
        } else if earlier.is_none() {
            self.add_life(record.place, &Life { dispatch_id, begin: None }, Some(record.time));
        }
    }

    fn add_life(&mut self, place: Place, life: &Life, end: Option<Cycle>) {
        let rows = &mut self.occupancy;
        rows.dispatch_id.push(life.dispatch_id);
        rows.engine.push(self.trace.engine);
        rows.cu.push(place.cu.into());
        rows.simd.push(place.simd.into());
        rows.slot.push(place.slot.into());
        rows.begin_cycle.push(life.begin);
        rows.end_cycle.push(end);
        self.out.pass_on_if_full(rows);
    }

    fn sample(&mut self, sample: &CounterSample) {
        let (rows, names) = (&mut self.counters, self.out.run.counter_names());
        for (value, counter) in sample.values.into_iter().zip(4 * usize::from(sample.bank)..) {
            rows.engine.push(self.trace.engine);
            rows.cu.push(sample.cu.into());
            rows.cycle.push(sample.time);
            rows.counter.push(counter as i32);
            rows.name.push(names.get(counter).cloned());
            rows.value.push(value.into());
        }
        self.out.pass_on_if_full(rows);
    }

    fn end_trace(&mut self) {
        self.trace.launches = Launches::default();
        for (place, life) in std::mem::take(&mut self.trace.running) {
            self.add_life(place, &life, None);
        }
    }

    fn finish(&mut self) {
        self.end_trace();
        self.out.pass_on(&mut self.waves);
        self.out.pass_on(&mut self.instructions);
        self.out.pass_on(&mut self.occupancy);
        self.out.pass_on(&mut self.counters);
    }
}

/// Fills a column at a time, which vectorises. The wave has been `free` since its last instruction.
fn add_steps(rows: &mut Instructions, steps: &[Instruction], free: &mut Cycle) {
    let placed = |pc: Pc, value: u64| if pc.is_null() { Usual::NULL } else { Usual(value as i64) };
    rows.code_object.extend(steps.iter().map(|one| placed(one.pc, one.pc.code_object.0)));
    rows.address.extend(steps.iter().map(|one| placed(one.pc, one.pc.address)));
    rows.category.extend(steps.iter().map(|one| one.category));
    rows.begin_cycle.extend(steps.iter().map(|one| one.time));
    rows.latency_cycles.extend(steps.iter().map(|one| one.duration.max(0)));
    rows.stall_cycles.extend(steps.iter().map(|one| one.stall() as i32));
    rows.idle_cycles.extend(steps.iter().map(|one| {
        // As in the CSV, the cycles of an unplaced instruction are the next one's idle time.
        if one.pc.is_null() {
            return 0;
        }
        let idle = one.time.wrapping_sub(*free).max(0);
        *free = one.end().max(*free);
        idle
    }));
}
