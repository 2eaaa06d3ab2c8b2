//! The tracks of the timeline, and what one screen shows of them.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wavesight_model::WaveState;
use wavesight_model::store::{self, Columns, Store};
use wavesight_query::MarkerSpan;
use wavesight_sqtt::{Cycle, Place};

use super::steps::{self, Arrow, Steps};
use super::summary::{Painter, States};
use super::{Wave, seek};
use crate::request::{self, Result, dispatch_query};
use crate::viewer::Dispatch;

/// The least mean width, in columns, at which steps are listed, and waves and iterations.
const STEP_COLUMNS: usize = 2;
const MARK_COLUMNS: usize = 4;

dispatch_query!(TimelineQuery { by: TrackKind, from: Cycle, to: Cycle, width: usize, first: Option<usize>, count: Option<usize>, r#loop: Option<usize> });

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum TrackKind {
    Wave,
    Unit,
}

/// A track for each slot that held a wave, and for each unit of each SIMD that was used.
#[derive(Serialize, JsonSchema)]
pub struct Tracks {
    from: Cycle,
    to: Cycle,
    wave: Vec<WaveTrack>,
    unit: Vec<UnitTrack>,
}

#[derive(Serialize, JsonSchema)]
struct WaveTrack {
    engine: u32,
    cu: u8,
    simd: u8,
    slot: u8,
}

#[derive(Serialize, JsonSchema)]
struct UnitTrack {
    engine: u32,
    cu: u8,
    simd: u8,
    kind: u8,
}

/// Some tracks of either sort.
pub struct TrackList<'a> {
    pub by_wave: Vec<&'a store::Track>,
    /// The tracks of a SIMD, with units of it.
    pub by_unit: Vec<(&'a [store::Track], &'a [WaveState])>,
}

impl<'a> TrackList<'a> {
    pub fn all(store: &'a Store) -> Self {
        let simd = |tracks: &Range<usize>| (&store.tracks[tracks.clone()], &store.used_units[..]);
        let by_unit = store.simds.iter().map(simd).collect();
        Self { by_wave: store.tracks.iter().collect(), by_unit }
    }

    pub fn describe(&self, span: Range<Cycle>) -> Tracks {
        let wave = self.by_wave.iter().map(|track| {
            let (engine, Place { cu, simd, slot }) = (track.engine, track.place);
            WaveTrack { engine, cu, simd, slot }
        });
        let unit = self.by_unit.iter().flat_map(|(tracks, units)| {
            let (engine, Place { cu, simd, .. }) = (tracks[0].engine, tracks[0].place);
            units.iter().map(move |&kind| UnitTrack { engine, cu, simd, kind: kind as u8 })
        });
        Tracks { from: span.start, to: span.end, wave: wave.collect(), unit: unit.collect() }
    }
}

pub fn tracks(store: &Store) -> Tracks {
    TrackList::all(store).describe(store.span())
}

#[derive(Serialize, JsonSchema)]
pub struct Timeline {
    from: Cycle,
    to: Cycle,
    first: usize,
    pub tracks: Vec<Track>,
}

impl Timeline {
    pub fn new(span: &Range<Cycle>, first: usize, tracks: Vec<Track>) -> Self {
        Self { from: span.start, to: span.end, first, tracks }
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Track {
    /// Each instruction in the span, if no track of the reply has too many to draw.
    pub steps: Option<Steps>,
    /// Otherwise a track by wave has `states`, and one by unit the percentage of each column.
    states: Option<States>,
    busy: Option<Vec<u8>>,
    /// This list and the next three are empty by unit, and when they are too dense to draw.
    pub waves: Vec<Wave>,
    iterations: Vec<seek::IterationStart>,
    arrows: Vec<Arrow>,
    markers: Vec<Marker>,
}

#[derive(Serialize, JsonSchema)]
struct Marker {
    name: String,
    depth: usize,
    begin: Cycle,
    end: Cycle,
}

pub fn answer(dispatch: &Dispatch<'_, '_>, query: &TimelineQuery) -> Result<Timeline> {
    let by_unit = query.by == TrackKind::Unit;
    let columns = Columns::new(request::span(query.from, query.to)?, request::width(query.width)?);
    let (store, r#loop) = (dispatch.store(), super::r#loop(dispatch, query.r#loop)?);
    let units = store.used_units.len();
    let length = if by_unit { store.simds.len() * units } else { store.tracks.len() };
    let screen = request::screen(query.first, query.count, length)?;
    let all = TrackList::all(store);
    let tracks = if by_unit {
        let visible = all.by_unit.iter().enumerate().filter_map(|(simd, &(tracks, kinds))| {
            let own = |row: usize| row.saturating_sub(simd * units).min(units);
            let kinds = &kinds[own(screen.start)..own(screen.end)];
            (!kinds.is_empty()).then_some((tracks, kinds))
        });
        let visible = Vec::from_iter(visible);
        unit_steps(store, &visible, &columns)
            .unwrap_or_else(|| unit_loads(store, &visible, &columns))
    } else {
        let visible = &all.by_wave[screen.clone()];
        let mut tracks = wave_steps(store, visible, &columns)
            .unwrap_or_else(|| wave_states(store, visible, &columns));
        mark(dispatch, &Vec::from_iter(screen.clone()), &columns, r#loop, &mut tracks);
        tracks
    };
    Ok(Timeline::new(&columns.span, screen.start, tracks))
}

fn wave_steps(store: &Store, tracks: &[&store::Track], columns: &Columns) -> Option<Vec<Track>> {
    let most = columns.width / STEP_COLUMNS;
    tracks.iter().map(|track| Track::exact(store, track, &columns.span, most)).collect()
}

impl Track {
    /// `None` if it has more than `most` steps.
    pub fn exact(
        store: &Store,
        track: &store::Track,
        span: &Range<Cycle>,
        most: usize,
    ) -> Option<Self> {
        let (steps, arrows) = steps::of_wave(store, track, span, most)?;
        Some(Self { steps: Some(steps), arrows, ..Self::default() })
    }
}

fn wave_states(store: &Store, tracks: &[&store::Track], columns: &Columns) -> Vec<Track> {
    let painter = Painter::new(store, columns, tracks.iter().copied());
    let states = tracks.iter().map(|&track| painter.paint(std::slice::from_ref(track)).states());
    states.map(|states| Track { states: Some(states), ..Track::default() }).collect()
}

pub fn unit_steps(
    store: &Store,
    simds: &[(&[store::Track], &[WaveState])],
    columns: &Columns,
) -> Option<Vec<Track>> {
    let (mut tracks, most) = (Vec::new(), columns.width / STEP_COLUMNS);
    for (simd, units) in simds {
        let steps = steps::of_units(store, simd, units, &columns.span, most)?.into_iter();
        tracks.extend(steps.map(|steps| Track { steps: Some(steps), ..Track::default() }));
    }
    Some(tracks)
}

fn unit_loads(
    store: &Store,
    simds: &[(&[store::Track], &[WaveState])],
    columns: &Columns,
) -> Vec<Track> {
    let painter = Painter::new(store, columns, simds.iter().flat_map(|simd| simd.0));
    let tracks = simds.iter().flat_map(|(simd, units)| {
        let picture = painter.paint(simd);
        units.iter().map(move |&unit| Track { busy: Some(picture.busy(unit)), ..Track::default() })
    });
    tracks.collect()
}

/// Adds their waves, iterations and markers to the `replies` of `tracks`, which are indexes into
/// those of the store.
pub fn mark(
    dispatch: &Dispatch<'_, '_>,
    tracks: &[usize],
    columns: &Columns,
    r#loop: Option<usize>,
    replies: &mut [Track],
) {
    let store = dispatch.store();
    let span = &columns.span;
    let most = columns.width / MARK_COLUMNS;
    for (&track, reply) in tracks.iter().zip(replies) {
        reply.markers = dispatch.timeline().markers[track]
            .iter()
            .flat_map(|all| markers(all, columns))
            .collect();
        let waves = store.waves_in(&store.tracks[track], span);
        if waves.len() <= most {
            reply.waves = waves.iter().map(|&wave| Wave::of(store, wave)).collect();
            let iterations =
                r#loop.and_then(|r#loop| seek::iterations_in(dispatch, r#loop, waves, span, most));
            reply.iterations = iterations.unwrap_or_default();
        }
    }
}

/// The markers in `all`, which are of one depth, that `columns` can tell apart.
fn markers<'a>(mut all: &'a [MarkerSpan], columns: &'a Columns) -> impl Iterator<Item = Marker> {
    let mut shown_to = columns.span.start;
    std::iter::from_fn(move || {
        all = &all[all.partition_point(|marker| marker.time.end < shown_to)..];
        let MarkerSpan { name, depth, time, .. } =
            all.split_off_first().filter(|marker| marker.time.start < columns.span.end)?;
        let next = columns.position(time.start) as usize + MARK_COLUMNS;
        // Where a column is shorter than a cycle, even those of one cycle are all listed.
        shown_to = columns.start_of(next) - 1;
        Some(Marker { name: name.to_string(), depth: *depth, begin: time.start, end: time.end })
    })
}
