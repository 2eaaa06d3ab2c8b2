//! The part of the timeline that an exported page holds.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use wavesight_sqtt::Cycle;

use super::Error;
use crate::columns::Columns;
use crate::index::{self, Index};
use crate::replies::seek::{self, Iteration};
use crate::replies::timeline::{self, Rows, Timeline, Track, Tracks};
use crate::viewer::Dispatch;

pub const MOST_STEPS: usize = 100_000;
/// Unless more are asked for. It keeps the timeline near a megabyte.
const USUAL_STEPS: usize = 30_000;
/// So many columns that nothing in a window is too dense to list.
const UNBOUNDED_WIDTH: usize = 1 << 28;

/// The part of the timeline to export. By default all of a short dispatch, or else what one engine
/// did around the typical iteration of the main loop.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Window {
    /// Only these cycles, on each shader engine's own clock.
    pub cycles: Option<RangeInclusive<u64>>,
    /// Only this shader engine.
    pub engine: Option<u32>,
}

/// A [`Window`] whose choices are made.
pub struct Excerpt<'a> {
    index: &'a Index,
    span: Range<Cycle>,
    /// Indexes of the tracks that have a wave in `span`.
    tracks: Vec<usize>,
}

impl<'a> Excerpt<'a> {
    fn new(index: &'a Index, engine: Option<u32>, span: Range<Cycle>) -> Self {
        let shows = |track: &index::Track| {
            engine.is_none_or(|engine| track.engine == engine)
                && !index.waves_in(track, &span).is_empty()
        };
        let tracks = (0..index.tracks.len()).filter(|&one| shows(&index.tracks[one])).collect();
        Self { index, span, tracks }
    }

    pub fn choose(dispatch: &'a Dispatch<'_, '_>, window: &Window) -> Result<Self, Error> {
        let (index, whole) = (dispatch.index(), dispatch.index().span());
        let engines = BTreeSet::from_iter(index.tracks.iter().map(|track| track.engine));
        if let Some(engine) = window.engine.filter(|engine| !engines.contains(engine)) {
            let known = Vec::from_iter(engines.iter().map(u32::to_string)).join(", ");
            return Err(Error::NoSuchEngine { engine, known });
        }
        let Some(cycles) = &window.cycles else { return Ok(Self::usual(dispatch, window.engine)) };
        let time = |cycle: u64| Cycle::try_from(cycle).unwrap_or(Cycle::MAX);
        let begin = time(*cycles.start()).max(whole.start);
        let end = time(cycles.end().saturating_add(1)).min(whole.end);
        let asked = Self::new(index, window.engine, begin..end);
        if begin >= end || asked.tracks.is_empty() {
            return Err(Error::Empty { begin: whole.start, end: whole.end });
        }
        if asked.steps(MOST_STEPS).is_none() {
            let from_begin = |length| Self::new(index, window.engine, begin..begin + length);
            let fitting = Self::longest(end.saturating_sub(begin), MOST_STEPS, from_begin);
            return Err(Error::TooLong { begin, last: fitting.span.end - 1 });
        }
        Ok(asked)
    }

    fn usual(dispatch: &'a Dispatch<'_, '_>, engine: Option<u32>) -> Self {
        let (index, whole) = (dispatch.index(), dispatch.index().span());
        let all = Self::new(index, engine, whole.clone());
        if all.steps(USUAL_STEPS).is_some() {
            return all;
        }
        let is_wanted = |wave: &index::Wave| engine.is_none_or(|engine| wave.engine == engine);
        let typical = seek::typical(dispatch, 0).map(|one| (&index.waves[one.wave - 1], one));
        let (wave, time) = match typical.filter(|(wave, _)| is_wanted(wave)) {
            Some((wave, iteration)) => (wave, iteration.begin..iteration.end),
            None => {
                let waves = Vec::from_iter(index.waves.iter().filter(|wave| is_wanted(wave)));
                (waves[waves.len() / 2], waves[waves.len() / 2].time.clone())
            }
        };
        let middle = time.start.midpoint(time.end).min(whole.end - 1);
        Self::longest(whole.end.saturating_sub(whole.start), USUAL_STEPS, |length| {
            let begin = middle.saturating_sub(length / 2).min(whole.end - length).max(whole.start);
            Self::new(index, Some(wave.engine), begin..begin + length)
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

    /// `None` if there are more than `most` in all.
    fn steps(&self, mut most: usize) -> Option<Vec<Track>> {
        let tracks = self.tracks.iter().map(|&track| {
            let exact = Track::exact(self.index, &self.index.tracks[track], &self.span, most)?;
            most -= exact.steps.as_ref().map_or(0, |steps| steps.len());
            Some(exact)
        });
        tracks.collect()
    }

    fn rows(&self) -> Rows<'a> {
        let Self { index, tracks, .. } = self;
        let is_shown = |simd: &&Range<usize>| tracks.iter().any(|track| simd.contains(track));
        let simds = index.simds.iter().filter(is_shown).map(|simd| &index.tracks[simd.clone()]);
        Rows {
            by_wave: tracks.iter().map(|&track| &index.tracks[track]).collect(),
            by_unit: simds.map(|simd| (simd, &index.used_units[..])).collect(),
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
        let main_loop = (!dispatch.detail().report.costs.loops.is_empty()).then_some(0);
        timeline::mark(dispatch, &self.rows().by_wave, &self.columns(), main_loop, &mut tracks);
        for (position, track) in tracks.iter_mut().enumerate() {
            track.waves.iter_mut().for_each(|wave| wave.track = position);
        }
        Timeline::new(&self.span, 0, tracks)
    }

    pub fn by_unit(&self) -> Timeline {
        let tracks = timeline::unit_steps(self.index, &self.rows().by_unit, &self.columns());
        Timeline::new(&self.span, 0, tracks.unwrap_or_default())
    }

    /// Where among its tracks it has the wave with this number, if it does.
    pub fn track_of(&self, number: usize) -> Option<usize> {
        let index::Wave { time, track, .. } = &self.index.waves[number - 1];
        let touches = time.start < self.span.end && time.end >= self.span.start;
        self.tracks.binary_search(track).ok().filter(|_| touches)
    }

    pub fn track_count(&self) -> usize {
        self.tracks.len()
    }

    pub fn holding(&self, mut iteration: Iteration) -> Option<Iteration> {
        iteration.track = self.track_of(iteration.wave)?;
        (iteration.begin < self.span.end && iteration.end > self.span.start).then_some(iteration)
    }
}
