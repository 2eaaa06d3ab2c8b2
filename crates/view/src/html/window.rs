//! The part of the timeline that an exported page holds.

use std::ops::Range;

use wavesight_model::Scope;
use wavesight_model::store::Columns;
use wavesight_sqtt::Cycle;

use super::Error;
use crate::replies::seek::{self, Iteration};
use crate::replies::timeline::{self, Timeline, Track, TrackList, Tracks};
use crate::viewer::Dispatch;

pub const MOST_STEPS: usize = 100_000;
/// Unless more are asked for. It keeps the timeline near a megabyte.
const USUAL_STEPS: usize = 30_000;
/// A width at which nothing in a window is too dense to list.
const UNBOUNDED_WIDTH: usize = 1 << 28;

/// The part of the timeline to export. By default all of a short dispatch, or else what one engine
/// did around the typical iteration of the main loop.
///
/// Its choice of dispatches is not used: the page shows the costliest of the viewer's.
pub type Window = Scope;

/// How much a slot has in `span` that no instruction stands for: its plain values, and the waves
/// without instructions with their markers.
fn extras(timeline: &wavesight_query::Timeline, index: usize, span: &Range<Cycle>) -> usize {
    let slot = &timeline.slots[index];
    let markers = slot.markers_in(span).filter(|_| index >= timeline.store.tracks.len());
    slot.values_in(span).len()
        + slot.untraced_in(span).len()
        + markers.map(<[_]>::len).sum::<usize>()
}

/// A [`Window`] whose choices are made.
pub struct Excerpt<'a> {
    whole: &'a wavesight_query::Timeline,
    span: Range<Cycle>,
    /// Indexes of the slots that have anything in `span`.
    tracks: Vec<usize>,
}

impl<'a> Excerpt<'a> {
    fn new(whole: &'a wavesight_query::Timeline, engine: Option<u32>, span: Range<Cycle>) -> Self {
        let store = &whole.store;
        let shows = |&index: &usize| {
            let has_wave = |track| !store.waves_in(track, &span).is_empty();
            engine.is_none_or(|engine| whole.slots[index].engine == engine)
                && (store.tracks.get(index).is_some_and(has_wave)
                    || extras(whole, index, &span) > 0)
        };
        let tracks = (0..whole.slots.len()).filter(shows).collect();
        Self { whole, span, tracks }
    }

    pub fn choose(dispatch: &'a Dispatch<'_, '_>, window: &Window) -> Result<Self, Error> {
        let timeline = dispatch.timeline();
        let Range { start: begin, end } = timeline.span();
        if window.cycles.is_none() && window.iterations.is_none() {
            return Ok(Self::usual(dispatch));
        }
        let asked = Self::new(timeline, None, begin..end);
        if asked.steps(MOST_STEPS).is_none() {
            let from_begin = |length| Self::new(timeline, None, begin..begin + length);
            let fitting = Self::longest(end.saturating_sub(begin), MOST_STEPS, from_begin);
            return Err(Error::TooLong { begin, last: fitting.span.end - 1 });
        }
        Ok(asked)
    }

    fn usual(dispatch: &'a Dispatch<'_, '_>) -> Self {
        let (store, timeline) = (dispatch.store(), dispatch.timeline());
        let whole = timeline.span();
        let all = Self::new(timeline, None, whole.clone());
        if all.steps(USUAL_STEPS).is_some() {
            return all;
        }
        let typical = seek::typical(dispatch, 0)
            .map(|one| (store.tracks[one.track].engine, one.begin..one.end));
        let (engine, time) =
            typical.unwrap_or_else(|| match store.waves.get(store.waves.len() / 2) {
                Some(wave) => (wave.info.engine, wave.info.span()),
                None => {
                    let slot = &timeline.slots[0];
                    (slot.engine, slot.untraced_span().unwrap_or(whole.clone()))
                }
            });
        let middle = time.start.midpoint(time.end).min(whole.end - 1);
        Self::longest(whole.end.saturating_sub(whole.start), USUAL_STEPS, |length| {
            let begin = middle.saturating_sub(length / 2).min(whole.end - length).max(whole.start);
            Self::new(timeline, Some(engine), begin..begin + length)
        })
    }

    /// Of the excerpts that `of_length` gives for 1 to `limit`, the longest within `most` steps.
    fn longest(limit: Cycle, most: usize, of_length: impl Fn(Cycle) -> Self) -> Self {
        let (mut fits, mut too_long) = (1, limit.saturating_add(1));
        while too_long - fits > 1 {
            let length = fits.midpoint(too_long);
            *if of_length(length).steps(most).is_some() { &mut fits } else { &mut too_long } =
                length;
        }
        of_length(fits)
    }

    /// `None` if they and the [`extras`] are more than `most` in all.
    fn steps(&self, mut most: usize) -> Option<Vec<Track>> {
        let store = &self.whole.store;
        let tracks = self.tracks.iter().map(|&index| {
            most = most.checked_sub(extras(self.whole, index, &self.span))?;
            let Some(track) = store.tracks.get(index) else { return Some(Track::without_steps()) };
            let exact = Track::exact(store, track, &self.span, most)?;
            most -= exact.steps.as_ref().map_or(0, |steps| steps.len());
            Some(exact)
        });
        tracks.collect()
    }

    fn rows(&self) -> TrackList<'a> {
        let (store, slots, tracks) = (&self.whole.store, &self.whole.slots, &self.tracks);
        let is_shown = |simd: &&Range<usize>| tracks.iter().any(|track| simd.contains(track));
        let simds = store.simds.iter().filter(is_shown).map(|simd| &store.tracks[simd.clone()]);
        TrackList {
            by_wave: tracks.iter().map(|&it| (&slots[it], it < store.tracks.len())).collect(),
            by_unit: simds.map(|simd| (simd, &store.used_units[..])).collect(),
        }
    }

    fn columns(&self) -> Columns {
        Columns::new(self.span.clone(), UNBOUNDED_WIDTH)
    }

    pub fn tracks(&self) -> Tracks {
        self.rows().describe(self.span.clone())
    }

    pub fn by_wave(&self, dispatch: &Dispatch<'_, '_>) -> Timeline {
        let mut tracks = self.steps(usize::MAX).unwrap_or_default();
        let main_loop = (!dispatch.open().model().program.loops().is_empty()).then_some(0);
        timeline::mark(dispatch, &self.tracks, &self.columns(), main_loop, &mut tracks);
        for (position, track) in tracks.iter_mut().enumerate() {
            track.waves.iter_mut().for_each(|wave| wave.track = position);
        }
        Timeline::new(&self.span, 0, tracks)
    }

    pub fn by_unit(&self) -> Timeline {
        let tracks = timeline::unit_steps(&self.whole.store, &self.rows().by_unit, &self.columns());
        Timeline::new(&self.span, 0, tracks.unwrap_or_default())
    }

    /// Where among its tracks it has the wave with this number, if it does.
    pub fn track_of(&self, number: u64) -> Option<usize> {
        let wave = &self.whole.store.waves[self.whole.store.find_wave(number)?];
        let (time, track) = (wave.info.span(), &wave.track);
        let touches = time.start < self.span.end && time.end >= self.span.start;
        self.tracks.binary_search(track).ok().filter(|_| touches)
    }

    pub fn span(&self) -> &Range<Cycle> {
        &self.span
    }

    /// The engines that it has a track of, each at least once.
    pub fn engines(&self) -> impl Iterator<Item = u32> {
        self.tracks.iter().map(|&index| self.whole.slots[index].engine)
    }

    /// How many plain values of shader data it has.
    pub fn values(&self) -> usize {
        self.tracks.iter().map(|&index| self.whole.slots[index].values_in(&self.span).len()).sum()
    }

    pub fn track_count(&self) -> usize {
        self.tracks.len()
    }

    pub fn holding(&self, mut iteration: Iteration) -> Option<Iteration> {
        iteration.track = self.track_of(iteration.wave)?;
        (iteration.begin < self.span.end && iteration.end > self.span.start).then_some(iteration)
    }
}
