//! The consumer that draws each shader engine on a canvas of its own.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use wavesight_analysis::{Content, Mark, MarkKind, MarkerWalker};
use wavesight_capture::{Context, Run};
use wavesight_model::{
    Chunk, Consumer, DispatchFilter, Event, Filter, Needs, WaveEnd, WaveInfo, WaveStart,
};
use wavesight_sqtt::{self as sqtt, Cycle, EventKind, Place, Record};

use super::canvas::{Canvas, Label, Track};
use super::lane::Lane;
use super::levels::Residents;
use super::steps::{Step, Steps};
use super::waves::WaveDrawing;
use crate::spill::{HeldRows, Spill};

/// How many of a slot's lanes are tried for a wave, which keeps a damaged trace quick.
const LANES_TRIED: usize = 16;

pub(super) struct Scene<'a, 'm> {
    run: &'a Run,
    filter: &'a Filter<'a>,
    make: &'m (dyn Fn(&Context<'_>) -> Canvas<'a> + Sync),
    spill: &'a Spill<'a>,
    current: Option<Engine<'a>>,
    pub finished: Vec<Canvas<'a>>,
    /// Why the steps of a long wave were lost, if any were.
    pub fault: io::Result<()>,
}

pub(super) struct SceneWave<'a> {
    steps: Steps<'a>,
    /// A wave without instructions is in no table, so it is drawn only at its end.
    info: Option<WaveInfo>,
    /// A long wave is drawn at its end too, as a whole one is. Its steps wait here.
    held: Option<HeldRows<'a, 7>>,
    drawing: Option<WaveDrawing<'a>>,
}

struct Engine<'a> {
    canvas: Canvas<'a>,
    /// The cycles of the scope.
    window: Range<Cycle>,
    /// The cycles that surround the chosen waves, for the tracks that belong to no wave.
    surroundings: Range<Cycle>,
    /// When the latest wave in each lane of each slot ended.
    lane_ends: HashMap<Place, Vec<Cycle>>,
    flows: u64,
    /// How many executions of long waves have yet to be drawn.
    held_executions: u64,
    walker: MarkerWalker,
    /// The tracks of markers and of other shader data.
    data_lanes: HashMap<Track, Lane<'a>>,
    residents: Residents,
}

impl<'a, 'm> Scene<'a, 'm> {
    pub fn new(
        run: &'a Run,
        filter: &'a Filter<'a>,
        make: &'m (dyn Fn(&Context<'_>) -> Canvas<'a> + Sync),
        spill: &'a Spill<'a>,
    ) -> Self {
        Self { run, filter, make, spill, current: None, finished: Vec::new(), fault: Ok(()) }
    }

    fn engine(&mut self, context: &Context<'_>) -> &mut Engine<'a> {
        let (filter, engine) = (self.filter, context.engine);
        self.current.get_or_insert_with(|| {
            let Range { start, end } = filter.scope.window();
            let names_waves = !filter.scope.waves.is_empty();
            let span = match names_waves {
                true => filter.span_on(engine),
                false if filter.scope.dispatches.takes_whole_runs() => Some(0..Cycle::MAX),
                false => filter.dispatch_span_on(engine),
            };
            let (lane_ends, data_lanes, residents) = Default::default();
            Engine {
                canvas: (self.make)(context),
                window: start.max(0)..end,
                surroundings: span.map_or(0..0, |span| {
                    span.start.max(start)..span.end.saturating_add(1).min(end)
                }),
                flows: (context.trace as u64) << 40,
                held_executions: 0,
                lane_ends,
                walker: MarkerWalker::of_every_wave(self.run),
                data_lanes,
                residents,
            }
        })
    }
}

impl<'a> Engine<'a> {
    fn drawing(&mut self, filter: &'a DispatchFilter<'a>, wave: WaveInfo) -> WaveDrawing<'a> {
        let ends = self.lane_ends.entry(wave.place).or_default();
        let mut tried = ends.len().saturating_sub(LANES_TRIED)..ends.len();
        let lane = tried.find(|&lane| ends[lane] <= wave.begin).unwrap_or(ends.len());
        ends.resize(ends.len().max(lane + 1), 0);
        ends[lane] = wave.span().end;
        let lane = Lane::new(Track::Slot(wave.place, lane), self.window.clone());
        WaveDrawing::new(filter.dispatch, wave, lane)
    }

    /// The drawing of `wave`, with all its steps so far.
    fn catch_up(
        &mut self,
        wave: &mut SceneWave<'a>,
        info: WaveInfo,
        fault: &mut io::Result<()>,
    ) -> WaveDrawing<'a> {
        let drawing = wave.drawing.take();
        let mut drawing = drawing.unwrap_or_else(|| self.drawing(wave.steps.filter, info));
        if let Some(held) = wave.held.take() {
            for step in held.read(fault).map(Step::of_row) {
                self.held_executions -= u64::from(matches!(step, Step::Execution { .. }));
                drawing.add(&mut self.canvas, step, &mut self.flows);
            }
        }
        drawing
    }
}

impl<'a> Consumer for Scene<'a, '_> {
    type Wave = SceneWave<'a>;

    fn needs(&self) -> Needs {
        Needs::LOOP_EVENTS | Needs::FREED
    }

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<Self::Wave> {
        let filter = self.filter.get(start.dispatch.filter(|_| start.in_scope)?)?;
        let info = start.number.and_then(|number| filter.dispatch.waves.get(number));
        self.engine(context);
        let held = start.is_long.then(|| HeldRows::new(self.spill.stream()));
        Some(SceneWave { steps: Steps::new(filter), info: info.copied(), held, drawing: None })
    }

    fn chunk(&mut self, wave: &mut Self::Wave, chunk: &Chunk<'_>) {
        let Some((info, engine)) = wave.info.zip(self.current.as_mut()) else { return };
        // Once the trace is too large to write, events are only counted, which any order allows.
        if let Some(held) = wave.held.as_mut().filter(|_| engine.canvas.encoder.is_some()) {
            wave.steps.add(chunk, |step| {
                engine.held_executions += u64::from(matches!(step, Step::Execution { .. }));
                held.push(step.to_row());
            });
            held.set_aside();
            return engine.canvas.expect(engine.held_executions);
        }
        let mut drawing = engine.catch_up(wave, info, &mut self.fault);
        wave.steps.add(chunk, |step| drawing.add(&mut engine.canvas, step, &mut engine.flows));
        wave.drawing = Some(drawing);
    }

    fn end(&mut self, mut wave: Self::Wave, end: &WaveEnd<'_>, _: &Context<'_>) {
        let Some(engine) = &mut self.current else { return };
        let mut drawing = engine.catch_up(&mut wave, end.info, &mut self.fault);
        for step in wave.steps.finish() {
            drawing.add(&mut engine.canvas, step, &mut engine.flows);
        }
        drawing.finish(&mut engine.canvas);
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let (filter, engine) = (self.filter, context.engine);
        let Engine { canvas, window, surroundings, walker, data_lanes, residents, .. } =
            self.engine(context);
        walker.follow(event, context, |written| {
            if !written.is_of_chosen_wave(filter, engine) {
                return;
            }
            let track = match written.content {
                Content::Mark(_) => Track::Markers(written.place),
                Content::Value { .. } => Track::Values(written.place),
            };
            let lane = data_lanes.entry(track).or_insert_with(|| Lane::new(track, window.clone()));
            match written.content {
                Content::Mark(mark) => draw_mark(canvas, lane, written.time, mark),
                Content::Value { value, .. } => {
                    let wave = written.wave.filter(|wave| !wave.dispatch.was_already_running());
                    let wave_begin = wave.map(|wave| wave.begin);
                    let wave_number = written.wave_number(filter, engine);
                    lane.point(
                        canvas,
                        written.time,
                        &Label::Value { value, wave_begin, wave_number },
                    );
                }
            }
        });
        match *event {
            Event::Start { wave, record, .. } if wave.dispatch.is_some() => {
                residents.add(canvas, wave.place.cu, record.time, 1, surroundings);
            }
            Event::End { wave, ending, .. } if wave.dispatch.is_some() && wave.begin.is_some() => {
                if let Some(time) = ending.time() {
                    residents.add(canvas, wave.place.cu, time, -1, surroundings);
                }
            }
            Event::Other(Record::Counters(batch)) => {
                for sample in batch.iter().filter(|sample| surroundings.contains(&sample.time)) {
                    let first = sample.values.len() * usize::from(sample.bank);
                    for (index, value) in (first..).zip(sample.values) {
                        let track = Track::UnitCounter(index, sample.cu);
                        canvas.value(track, sample.time, value.into());
                    }
                }
            }
            // A launch comes before the first of its waves, and so before their surroundings.
            Event::Launch { record, is_selected: true, .. }
                if filter.scope.waves.is_empty() && window.contains(&record.time) =>
            {
                canvas.instant(Track::Events, record.time, &Label::Launch(*record));
            }
            Event::Other(Record::Event(&sqtt::Event {
                kind: EventKind::PacketLoss, time, ..
            })) if surroundings.contains(&time) => {
                canvas.instant(Track::Events, time, &Label::PacketLoss);
            }
            Event::TraceEnd => {
                residents.finish(canvas, surroundings);
                self.finished.extend(self.current.take().map(|engine| engine.canvas));
            }
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        self.finished.extend(other.finished);
        if self.fault.is_ok() {
            self.fault = other.fault;
        }
    }
}

fn draw_mark<'a>(canvas: &mut Canvas<'a>, lane: &mut Lane<'a>, time: Cycle, mark: Mark<'_>) {
    let label = || Label::Marker { name: mark.name.into(), source: mark.source.map(Into::into) };
    match mark.kind {
        MarkKind::Enter => lane.enter(canvas, time, label()),
        MarkKind::Point => lane.point(canvas, time, &label()),
        MarkKind::Leave | MarkKind::LeftOpen => lane.leave(canvas, time),
    }
}
