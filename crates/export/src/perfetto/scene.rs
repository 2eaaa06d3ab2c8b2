//! The fold that draws each shader engine on a canvas of its own.

use std::collections::HashMap;
use std::ops::Range;

use wavesight_analysis::replay::{Mark, MarkKind, Player, Replay};
use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Cycle, Event, EventKind, Place, Record, Wave};

use super::canvas::{Canvas, Label, Track};
use super::lane::Lane;
use super::levels::Residents;
use super::view::View;
use super::waves::Painter;

type Make<'m, C> = &'m (dyn Fn(&Context<'_>) -> C + Sync);

pub(super) struct Scene<'a, 'm, C> {
    replay: &'a Replay<'a>,
    view: &'a View,
    make: Make<'m, C>,
    current: Option<Engine<'a, C>>,
    finished: Vec<C>,
}

struct Engine<'a, C> {
    canvas: C,
    player: Player<'a>,
    painter: Painter,
    markers: Markers<'a>,
    residents: Residents,
    /// For the tracks that belong to no wave.
    window: Range<Cycle>,
}

struct Markers<'a> {
    engine: u32,
    view: &'a View,
    lanes: HashMap<Place, Lane<'a>>,
}

impl<'a, 'm, C: Canvas<'a>> Scene<'a, 'm, C> {
    pub fn new(replay: &'a Replay<'a>, view: &'a View, make: Make<'m, C>) -> Self {
        Self { replay, view, make, current: None, finished: Vec::new() }
    }

    fn engine(&mut self, context: &Context<'_>) -> &mut Engine<'a, C> {
        self.current.get_or_insert_with(|| Engine {
            canvas: (self.make)(context),
            player: self.replay.player(),
            painter: Painter::default(),
            markers: Markers { engine: context.engine, view: self.view, lanes: HashMap::new() },
            residents: Residents::default(),
            window: self.view.engine_window(context.engine),
        })
    }

    fn close(&mut self) {
        let Some(mut engine) = self.current.take() else { return };
        engine.player.finish(|mark| engine.markers.draw(&mut engine.canvas, mark));
        engine.residents.finish(&mut engine.canvas, &engine.window);
        self.finished.push(engine.canvas);
    }

    pub fn finish(mut self) -> Vec<C> {
        self.close();
        self.finished
    }
}

impl<'a, C: Canvas<'a>> Fold for Scene<'a, '_, C> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let view = self.view;
        if view.shows(context.engine, wave.place, wave.begin)
            && let Some(dispatch) = self.replay.dispatch_of(wave, context)
        {
            let Engine { canvas, player, painter, .. } = self.engine(context);
            painter.draw(canvas, player, (wave, dispatch), context, &view.window);
        }
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        let view = self.view;
        let Engine { canvas, player, markers, residents, window, .. } = self.engine(context);
        player.record(record, context, |mark| markers.draw(canvas, mark));
        match record {
            Record::Occupancy(batch) => {
                batch.iter().for_each(|one| residents.add(canvas, one, window));
            }
            Record::Counters(batch) => {
                for sample in batch.iter().filter(|sample| window.contains(&sample.time)) {
                    let first = sample.values.len() * usize::from(sample.bank);
                    for (index, value) in (first..).zip(sample.values) {
                        let track = Track::UnitCounter(index, sample.cu);
                        canvas.value(track, sample.time, value.into());
                    }
                }
            }
            // A launch comes before the first of its waves, and so before the engine's window.
            Record::Dispatch(launch)
                if view.waves.is_none() && view.window.contains(&launch.time) =>
            {
                canvas.instant(Track::Events, launch.time, &Label::Launch(*launch));
            }
            Record::Event(&Event { kind: EventKind::PacketLoss, time, .. })
                if window.contains(&time) =>
            {
                canvas.instant(Track::Events, time, &Label::PacketLoss);
            }
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        self.close();
        self.finished.extend(other.finish());
    }
}

impl<'a> Markers<'a> {
    fn draw(&mut self, canvas: &mut impl Canvas<'a>, mark: Mark<'_>) {
        if !self.view.shows(self.engine, mark.place, mark.wave_begin) {
            return;
        }
        let new = || Lane::new(Track::Markers(mark.place), self.view.window.clone());
        let lane = self.lanes.entry(mark.place).or_insert_with(new);
        let label =
            || Label::Marker { name: mark.name.into(), source: mark.source.map(Into::into) };
        match mark.kind {
            MarkKind::Enter => lane.enter(canvas, mark.time, label()),
            MarkKind::Point => lane.point(canvas, mark.time, &label()),
            MarkKind::Leave => lane.leave(canvas, mark.time),
        }
    }
}
