//! The tables that grow with the trace, built as it is decoded and passed on in batches.

use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use wavesight_analysis::{Content, MarkKind, MarkerWalker, Written};
use wavesight_capture::{Context, DispatchKey};
use wavesight_model::{
    Chunk, Consumer, Ending, Event, Filter, Needs, Pass, SlotWave, WaveEnd, WaveStart,
};
use wavesight_sqtt::{CounterSample, Record};

use super::Table;
use super::column::{BATCH_ROWS, BATCH_TEXT_BYTES, ColumnSet};
use super::identity::Identified;
use super::instructions::{HELD_COLUMNS, InstructionRows};
use super::schema::{Counters, Instructions, Markers, Occupancy, ShaderData, Waves};
use crate::spill::{HeldRows, Spill};

/// Takes the batches. After a `Break` it gets no more.
pub trait Sink: Send {
    /// The most rows that it wants in a batch of instructions.
    fn instruction_rows(&self) -> usize {
        BATCH_ROWS
    }

    fn batch(&mut self, table: Table, batch: RecordBatch) -> ControlFlow<()>;

    /// Takes at least one row, and may leave anything in `rows`.
    fn instructions(&mut self, run: &Identified<'_>, rows: &mut Instructions) -> ControlFlow<()> {
        let batch = run.batch(std::mem::take(rows));
        batch.map_or(ControlFlow::Continue(()), |batch| self.batch(Table::Instructions, batch))
    }
}

/// Gives `sink` the rows of `tables` that come from one portion of `run`. It also feeds a consumer
/// from `make` for each trace, and returns those. Only `spill`, where long waves wait, can fail.
pub fn portion<C: Consumer>(
    run: &Identified<'_>,
    filter: &Filter<'_>,
    (portion, tables): (usize, &[Table]),
    spill: &Spill<'_>,
    sink: &mut dyn Sink,
    make: impl Fn() -> C + Sync,
) -> io::Result<Vec<C>> {
    let stream = Mutex::new(Stream {
        out: Out { run, tables, sink },
        filter,
        spill,
        fault: Ok(()),
        spare: Instructions::default(),
        // Portions take turns at the ids, so that none need wait for another's count.
        next_wave: portion as i32,
        wave_step: run.run.portions() as i32,
        dispatch_ids: BTreeMap::new(),
        waves: Waves::default(),
        instructions: Instructions::default(),
        occupancy: Occupancy::default(),
        counters: Counters::default(),
        shader_data: ShaderData::default(),
        markers: Markers::default(),
        marker_text_bytes: 0,
    });
    let wants_data = tables.contains(&Table::ShaderData) || tables.contains(&Table::Markers);
    let feed = || Feed(&stream, wants_data.then(|| MarkerWalker::of_every_wave(run.run)));
    let traces = Pass::second(run.run, filter).portion(portion, || (feed(), make()));
    let Stream {
        out, waves, instructions, occupancy, counters, shader_data, markers, fault, ..
    } = &mut *Feed(&stream, None).lock();
    std::mem::replace(fault, Ok(()))?;
    out.pass_on(waves);
    out.pass_on_instructions(instructions);
    out.pass_on(occupancy);
    out.pass_on(counters);
    out.pass_on(shader_data);
    out.pass_on(markers);
    Ok(traces.into_iter().map(|((_, consumer), _)| consumer).collect())
}

/// The traces of one portion are decoded one after another, and fill the same batches.
struct Feed<'f, 'a>(&'f Mutex<Stream<'a>>, Option<MarkerWalker>);

impl<'f, 'a> Feed<'f, 'a> {
    fn lock(&self) -> MutexGuard<'f, Stream<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What the rows of one wave have in common, and how far they have come.
struct WaveRows<'a> {
    start: WaveStart,
    /// `None` for a wave outside the scope.
    rows: Option<InstructionRows<'a>>,
    /// The rows of a long wave wait here for its end, so that they follow each other.
    held: Option<HeldRows<'a, HELD_COLUMNS>>,
    /// How many of its trace entries are in the scope.
    entries: i64,
}

impl<'a> Consumer for Feed<'_, 'a> {
    type Wave = WaveRows<'a>;

    fn needs(&self) -> Needs {
        if self.lock().out.wants(Table::Instructions) { Needs::LOOP_EVENTS } else { Needs::ENTRIES }
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<WaveRows<'a>> {
        let stream = &mut *self.lock();
        let key = start.dispatch.filter(|_| start.in_scope);
        let rows = key.and_then(|key| {
            Some(InstructionRows::new(start, stream.filter.get(key)?, stream.dispatch_id(key)))
        });
        // Waves get their ids as they end, selected or not, so that each always has the same.
        if rows.is_none() && !start.is_long {
            stream.next_wave_id();
            return None;
        }
        let held = start.is_long.then(|| HeldRows::new(stream.spill.stream()));
        Some(WaveRows { start: *start, rows, held, entries: 0 })
    }

    fn chunk(&mut self, wave: &mut WaveRows<'a>, chunk: &Chunk<'_>) {
        let (stream, Some(rows)) = (&mut *self.lock(), &mut wave.rows) else { return };
        chunk.for_each_entry(|_, is_hit| wave.entries += i64::from(is_hit));
        if !stream.out.wants(Table::Instructions) {
            return;
        }
        if let Some(held) = &mut wave.held {
            rows.add(chunk, 0, &mut stream.spare);
            stream.spare.move_to(held);
        } else {
            // No other wave ends before this one.
            rows.add(chunk, stream.next_wave, &mut stream.instructions);
            stream.pass_on_full_batches();
        }
    }

    fn end(&mut self, wave: WaveRows<'a>, end: &WaveEnd<'_>, _: &Context<'_>) {
        let stream = &mut *self.lock();
        let id = stream.next_wave_id();
        let Some(InstructionRows { dispatch_id, .. }) = wave.rows else { return };
        wave.held.iter().for_each(|held| stream.release(held, dispatch_id, id));
        let (Stream { out, waves: rows, .. }, info) = (stream, end.info);
        if out.wants(Table::Waves) {
            rows.dispatch_id.push(dispatch_id);
            rows.wave.push(id);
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
        if let Some(walker) = &mut self.1 {
            walker.follow(event, context, |written| stream.add_written(context.engine, written));
        }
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
    sink: &'a mut dyn Sink,
}

impl Out<'_> {
    fn wants(&self, table: Table) -> bool {
        self.tables.contains(&table)
    }

    fn pass_on<R: ColumnSet>(&mut self, rows: &mut R) {
        let batch = self.run.batch(std::mem::take(rows)).filter(|_| self.wants(R::TABLE));
        if batch.is_some_and(|batch| self.sink.batch(R::TABLE, batch).is_break()) {
            self.tables = &[];
        }
    }

    fn pass_on_instructions(&mut self, rows: &mut Instructions) {
        let is_wanted = rows.len() > 0 && self.wants(Table::Instructions);
        if is_wanted && self.sink.instructions(self.run, rows).is_break() {
            self.tables = &[];
        }
        rows.clear();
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
    spill: &'a Spill<'a>,
    fault: io::Result<()>,
    /// Room for rows on their way elsewhere. It is empty between calls.
    spare: Instructions,
    next_wave: i32,
    wave_step: i32,
    dispatch_ids: BTreeMap<DispatchKey, i64>,
    waves: Waves,
    instructions: Instructions,
    occupancy: Occupancy,
    counters: Counters,
    shader_data: ShaderData,
    markers: Markers,
    /// The length of the names and sources in `markers`.
    marker_text_bytes: usize,
}

impl Stream<'_> {
    fn next_wave_id(&mut self) -> i32 {
        let id = self.next_wave;
        self.next_wave = id.wrapping_add(self.wave_step);
        id
    }

    /// Passes on the full batches of instructions, whose borders do not depend on the chunks.
    fn pass_on_full_batches(&mut self) {
        let most = self.out.sink.instruction_rows();
        while self.instructions.len() >= most {
            self.instructions.move_tail(most, &mut self.spare);
            self.out.pass_on_instructions(&mut self.instructions);
            self.spare.move_tail(0, &mut self.instructions);
        }
    }

    /// Adds the instructions of a long wave.
    fn release(&mut self, held: &HeldRows<'_, HELD_COLUMNS>, dispatch_id: i64, wave: i32) {
        let (mut fault, most) = (Ok(()), self.out.sink.instruction_rows());
        for row in held.read(&mut fault) {
            self.instructions.push_held(dispatch_id, wave, row);
            if self.instructions.len() >= most {
                self.pass_on_full_batches();
            }
            if !self.out.wants(Table::Instructions) {
                break;
            }
        }
        if fault.is_err() {
            (self.fault, self.out.tables) = (fault, &[]);
        }
    }

    fn dispatch_id(&mut self, key: DispatchKey) -> i64 {
        *self.dispatch_ids.entry(key).or_insert_with(|| self.out.run.dispatch_id(key))
    }

    fn add_life(&mut self, engine: i32, wave: &SlotWave, ending: Ending<'_>) {
        let overlaps = wave.overlaps(ending, &self.filter.scope.window());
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

    fn add_written(&mut self, engine: u32, written: Written<'_>) {
        if !written.is_listed(self.filter, engine) {
            return;
        }
        let (place, time) = (written.place, written.time);
        let wave = written.wave.filter(|wave| !wave.dispatch.was_already_running());
        let wave = wave.map(|wave| (self.dispatch_id(wave.dispatch), wave.begin));
        let number = written.wave_number(self.filter, engine).map(|number| number as i64);
        match (written.content, wave) {
            (Content::Value { value, is_immediate }, _) if self.out.wants(Table::ShaderData) => {
                let (rows, (dispatch_id, wave_begin)) = (&mut self.shader_data, wave.unzip());
                rows.dispatch_id.push(dispatch_id);
                rows.engine.push(engine as i32);
                rows.cu.push(place.cu.into());
                rows.simd.push(place.simd.into());
                rows.slot.push(place.slot.into());
                rows.wave_begin_cycle.push(wave_begin);
                rows.wave_number.push(number);
                rows.cycle.push(time);
                rows.value.push(value.into());
                rows.is_immediate.push(is_immediate);
                self.out.pass_on_if_full(rows);
            }
            (Content::Mark(mark), Some((id, wave_begin))) if self.out.wants(Table::Markers) => {
                let rows = &mut self.markers;
                rows.dispatch_id.push(id);
                rows.engine.push(engine as i32);
                rows.cu.push(place.cu.into());
                rows.simd.push(place.simd.into());
                rows.slot.push(place.slot.into());
                rows.wave_begin_cycle.push(wave_begin);
                rows.wave_number.push(number);
                rows.name.push(mark.name.into());
                rows.source.push(mark.source.map(Into::into));
                rows.depth.push(mark.depth as i32);
                rows.is_point.push(mark.kind == MarkKind::Point);
                rows.is_left_open.push(mark.kind == MarkKind::LeftOpen);
                rows.begin_cycle.push(mark.begin);
                rows.end_cycle.push(time);
                self.marker_text_bytes += mark.name.len() + mark.source.map_or(0, str::len);
                if rows.len() >= BATCH_ROWS || self.marker_text_bytes > BATCH_TEXT_BYTES {
                    self.out.pass_on(rows);
                    self.marker_text_bytes = 0;
                }
            }
            _ => {}
        }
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
