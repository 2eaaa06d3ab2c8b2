//! The tracks of the timeline, and what one screen shows of them.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wavesight_model::WaveState;
use wavesight_model::store::{self, Columns, Store};
use wavesight_query::{MarkerSpan, SlotTrack};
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

/// A track for each slot that held a wave with instructions, and then for each that has only shader
/// data; and one for each unit of each SIMD that was used.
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
    has_instructions: bool,
    /// Whether it has shader data that no marker table explains.
    has_values: bool,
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
    /// Each with whether it has instructions.
    pub by_wave: Vec<(&'a SlotTrack, bool)>,
    /// The tracks of a SIMD, with units of it.
    pub by_unit: Vec<(&'a [store::Track], &'a [WaveState])>,
}

impl<'a> TrackList<'a> {
    pub fn all(dispatch: &'a Dispatch<'_, '_>) -> Self {
        let (store, slots) = (dispatch.store(), dispatch.timeline().slots.iter().enumerate());
        let simd = |tracks: &Range<usize>| (&store.tracks[tracks.clone()], &store.used_units[..]);
        let by_unit = store.simds.iter().map(simd).collect();
        Self {
            by_wave: slots.map(|(index, slot)| (slot, index < store.tracks.len())).collect(),
            by_unit,
        }
    }

    pub fn describe(&self, span: Range<Cycle>) -> Tracks {
        let wave = self.by_wave.iter().map(|&(track, has_instructions)| {
            let (engine, Place { cu, simd, slot }) = (track.engine, track.place);
            WaveTrack {
                engine,
                cu,
                simd,
                slot,
                has_instructions,
                has_values: !track.values.is_empty(),
            }
        });
        let unit = self.by_unit.iter().flat_map(|(tracks, units)| {
            let (engine, Place { cu, simd, .. }) = (tracks[0].engine, tracks[0].place);
            units.iter().map(move |&kind| UnitTrack { engine, cu, simd, kind: kind as u8 })
        });
        Tracks { from: span.start, to: span.end, wave: wave.collect(), unit: unit.collect() }
    }
}

pub fn tracks(dispatch: &Dispatch<'_, '_>) -> Tracks {
    TrackList::all(dispatch).describe(dispatch.timeline().span())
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
    values: Vec<ShaderValue>,
    /// Waves without instructions. Those too dense to draw are joined.
    untraced: Vec<UntracedWaves>,
}

#[derive(Serialize, JsonSchema)]
struct ShaderValue {
    cycle: Cycle,
    value: u32,
    /// How many more follow it too closely to be listed.
    more: usize,
}

#[derive(Serialize, JsonSchema)]
struct UntracedWaves {
    begin: Cycle,
    end: Cycle,
    count: usize,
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
    let all = TrackList::all(dispatch);
    let length = if by_unit { store.simds.len() * units } else { all.by_wave.len() };
    let screen = request::screen(query.first, query.count, length)?;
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
        let visible = &Vec::from_iter(screen.clone().map_while(|index| store.tracks.get(index)));
        let mut tracks = wave_steps(store, visible, &columns)
            .unwrap_or_else(|| wave_states(store, visible, &columns));
        tracks.resize_with(screen.len(), Track::without_steps);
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
    /// That of a slot without instructions.
    pub fn without_steps() -> Self {
        Self { steps: Some(Steps::default()), ..Self::default() }
    }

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

/// Adds their waves, iterations and shader data to the `replies` of `tracks`, which are indexes
/// into the slots of the timeline.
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
        let slot = &dispatch.timeline().slots[track];
        reply.markers = slot.markers.iter().flat_map(|all| markers(all, columns)).collect();
        let values = clusters(slot.values_in(span), columns, |value| value.0);
        reply.values = Vec::from_iter(values.map(|near| ShaderValue {
            cycle: near[0].0,
            value: near[0].1,
            more: near.len() - 1,
        }));
        reply.untraced =
            Vec::from_iter(clusters(slot.untraced_in(span), columns, |life| life.start).map(
                |near| UntracedWaves {
                    begin: near[0].start,
                    end: near[near.len() - 1].end,
                    count: near.len(),
                },
            ));
        let Some(track) = store.tracks.get(track) else { continue };
        let waves = store.waves_in(track, span);
        if waves.len() <= most {
            reply.waves = waves.iter().map(|&wave| Wave::of(store, wave)).collect();
            let iterations =
                r#loop.and_then(|r#loop| seek::iterations_in(dispatch, r#loop, waves, span, most));
            reply.iterations = iterations.unwrap_or_default();
        }
    }
}

/// The first cycle that `columns` can tell from `time`. Where a column is shorter than a cycle that
/// is `time` itself, so that even the things of one cycle are all listed.
fn next_distinct(time: Cycle, columns: &Columns) -> Cycle {
    columns.start_of(columns.position(time) as usize + MARK_COLUMNS) - 1
}

/// Divides `all`, which are in the order of their `time`, into runs that `columns` can tell apart.
fn clusters<'a, T>(
    mut all: &'a [T],
    columns: &'a Columns,
    time: impl Fn(&T) -> Cycle,
) -> impl Iterator<Item = &'a [T]> {
    std::iter::from_fn(move || {
        let next = next_distinct(time(all.first()?), columns);
        all.split_off(..all.partition_point(|one| time(one) < next).max(1))
    })
}

/// The markers in `all`, which are of one depth, that `columns` can tell apart.
fn markers<'a>(mut all: &'a [MarkerSpan], columns: &'a Columns) -> impl Iterator<Item = Marker> {
    let mut shown_to = columns.span.start;
    std::iter::from_fn(move || {
        all = &all[all.partition_point(|marker| marker.time.end < shown_to)..];
        let MarkerSpan { name, depth, time, .. } =
            all.split_off_first().filter(|marker| marker.time.start < columns.span.end)?;
        shown_to = next_distinct(time.start, columns);
        Some(Marker { name: name.to_string(), depth: *depth, begin: time.start, end: time.end })
    })
}
