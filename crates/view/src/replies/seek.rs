//! Finds the executions of one instruction, and the iterations of a loop.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wavesight_analysis::explore::Times;
use wavesight_sqtt::{Cycle, Place};

use crate::index::{self, BLOCK_ENTRIES, Block, Index, Track};
use crate::request::{self, Result, dispatch_query};
use crate::viewer::Dispatch;

dispatch_query!(OccurrenceQuery { which: Which, row: usize, at: Option<Cycle>, wave: Option<usize> });
dispatch_query!(IterationQuery { which: WhichIteration, r#loop: Option<usize>, at: Option<Cycle>, wave: Option<usize> });

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum WhichIteration {
    Typical,
    Next,
    Previous,
}

/// `Next` and `Previous` go by the attempt, strictly after or before the cycle `at`. They stay in
/// the given wave while it has more, and then go on along its track. `Nearest` prefers that wave.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Which {
    Next,
    Previous,
    Nearest,
}

/// An execution, and where the index has it.
struct Found {
    wave: usize,
    /// Counted from the wave's first.
    block: usize,
    /// How many executions of the same instruction precede it in that block.
    nth: usize,
    times: Times,
}

/// Where a search starts.
struct Start {
    at: Option<Cycle>,
    wave: Option<usize>,
}

impl Start {
    fn new(dispatch: &Dispatch<'_, '_>, at: Option<Cycle>, wave: Option<usize>) -> Result<Self> {
        let at = at.map(|at| request::cycle("at", at)).transpose()?;
        Ok(Self { at, wave: wave.map(|number| super::wave(dispatch, number)).transpose()? })
    }

    fn find(&self, index: &Index, row: u32, which: Which) -> Option<Found> {
        let at = self.at.unwrap_or(if which == Which::Previous { Cycle::MAX } else { Cycle::MIN });
        let among = |track, blocks: Range<usize>, at: Cycle| {
            let (later, earlier) = match which {
                Which::Next => (at.saturating_add(1)..Cycle::MAX, 0..0),
                Which::Previous => (0..0, Cycle::MIN..at),
                Which::Nearest => (at..Cycle::MAX, Cycle::MIN..at),
            };
            let search = Search { index, track, blocks, row };
            search.first_in(&later, false).into_iter().chain(search.first_in(&earlier, true))
        };
        let distance = |found: &Found| match found.times {
            Times { attempt, end, .. } if (attempt..end).contains(&at) => 0,
            Times { attempt, .. } => attempt.abs_diff(at),
        };
        if let Some(wave) = self.wave.map(|wave| &index.waves[wave]) {
            let track = &index.tracks[wave.track];
            let blocks = match which {
                Which::Next => wave.blocks.start..track.blocks.len(),
                Which::Previous => 0..wave.blocks.end,
                Which::Nearest => wave.blocks.clone(),
            };
            let found = among(track, blocks, at).min_by_key(distance);
            if found.is_some() || which != Which::Nearest {
                return found;
            }
        }
        let all = index.tracks.iter().flat_map(|track| among(track, 0..track.blocks.len(), at));
        all.min_by_key(distance)
    }
}

struct Search<'a> {
    index: &'a Index,
    track: &'a Track,
    blocks: Range<usize>,
    row: u32,
}

impl Search<'_> {
    /// The first execution that is attempted in `span`, or the last.
    fn first_in(&self, span: &Range<Cycle>, backwards: bool) -> Option<Found> {
        let Self { index, track, ref blocks, row } = *self;
        let touching = index::touching(&track.blocks[blocks.clone()], span);
        let candidates = touching.map(|position| blocks.start + position);
        let mut found = candidates.filter_map(|position| {
            let block = &track.blocks[position];
            let all = attempts(index, block, row).into_iter().enumerate();
            let mut within = all.filter(|(_, times)| span.contains(&times.attempt));
            let (nth, times) = if backwards { within.next_back() } else { within.next() }?;
            let wave = block.wave as usize;
            Some(Found { wave, block: position - index.waves[wave].blocks.start, nth, times })
        });
        if backwards { found.next_back() } else { found.next() }
    }
}

/// The executions of `row` in `block`.
fn attempts(index: &Index, block: &Block, row: u32) -> Vec<Times> {
    let mut all = Vec::<Times>::new();
    if block.may_hold(row) {
        index.read(block, |execution, _| match all.last_mut() {
            _ if execution.row != row => {}
            Some(arrival) if execution.times.is_release => arrival.end = execution.times.end,
            _ => all.push(execution.times),
        });
    }
    all
}

#[derive(Serialize, JsonSchema)]
pub struct Occurrence {
    wave: usize,
    track: usize,
    row: usize,
    begin: Cycle,
    cycles: Cycle,
    stall: Cycle,
}

pub fn occurrence(
    dispatch: &Dispatch<'_, '_>,
    query: &OccurrenceQuery,
) -> Result<Option<Occurrence>> {
    let (rows, index) = (&dispatch.detail().rows, dispatch.index());
    let row = request::index("row", query.row, rows.len())?;
    let (start, which) = (Start::new(dispatch, query.at, query.wave)?, query.which);
    // The search for what never ran would read everything.
    let found = (rows[row].hits > 0).then(|| start.find(index, row as u32, which)).flatten();
    Ok(found.map(|Found { wave, times, .. }| Occurrence {
        wave: wave + 1,
        track: index.waves[wave].track,
        row,
        begin: times.attempt,
        cycles: times.end - times.attempt,
        stall: times.issue - times.attempt,
    }))
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "LoopIteration")]
pub struct Iteration {
    pub wave: usize,
    pub track: usize,
    number: usize,
    pub begin: Cycle,
    pub end: Cycle,
}

pub fn iteration(dispatch: &Dispatch<'_, '_>, query: &IterationQuery) -> Result<Option<Iteration>> {
    let (r#loop, start) =
        (super::r#loop(dispatch, query.r#loop)?, Start::new(dispatch, query.at, query.wave)?);
    Ok(r#loop.and_then(|r#loop| match query.which {
        WhichIteration::Next => find_iteration(dispatch, r#loop, &start, Which::Next),
        WhichIteration::Previous => find_iteration(dispatch, r#loop, &start, Which::Previous),
        WhichIteration::Typical => typical(dispatch, r#loop),
    }))
}

pub fn typical(dispatch: &Dispatch<'_, '_>, r#loop: usize) -> Option<Iteration> {
    let typical = dispatch.detail().report.costs.loops.get(r#loop)?.typical_iteration;
    let place = Place { cu: typical.cu, simd: typical.simd, slot: typical.slot };
    let wave = dispatch.index().measured().iter().position(|wave| {
        (wave.engine, wave.place) == (typical.engine, place)
            && (wave.time.start <= typical.begin_cycle && typical.end_cycle <= wave.time.end)
    });
    let start = Start { at: Some(typical.begin_cycle), wave: Some(wave?) };
    find_iteration(dispatch, r#loop, &start, Which::Nearest)
}

fn header_row(dispatch: &Dispatch<'_, '_>, r#loop: usize) -> Option<u32> {
    let detail = dispatch.detail();
    Some(detail.row_of(detail.report.costs.loops[r#loop].pc)? as u32)
}

fn find_iteration(
    dispatch: &Dispatch<'_, '_>,
    r#loop: usize,
    start: &Start,
    which: Which,
) -> Option<Iteration> {
    let (index, header) = (dispatch.index(), header_row(dispatch, r#loop)?);
    let found = start.find(index, header, which)?;
    let wave = &index.waves[found.wave];
    let lap = wave.laps_of(r#loop).iter().find(|lap| lap.block as usize == found.block)?;
    Some(Iteration {
        wave: found.wave + 1,
        track: wave.track,
        number: lap.number as usize + found.nth,
        begin: found.times.attempt,
        end: end_of_iteration(dispatch, header, &found),
    })
}

/// The next attempt of the header or, if the wave leaves the loop, the end of what it did there.
fn end_of_iteration(dispatch: &Dispatch<'_, '_>, header: u32, begin: &Found) -> Cycle {
    let (rows, index) = (&dispatch.detail().rows, dispatch.index());
    let (wave, address) = (&index.waves[begin.wave], rows[header as usize].spot.place.address);
    let (mut headers, mut end) = (0, begin.times.end);
    for block in &index.tracks[wave.track].blocks[wave.blocks.clone()][begin.block..] {
        for (execution, _) in index.executions(block) {
            let Times { free, attempt, .. } = execution.times;
            headers += usize::from(execution.row == header);
            if headers > begin.nth + 1 {
                return if free == end { attempt } else { end };
            }
            let row = rows.get(execution.row as usize);
            if headers > begin.nth && row.is_some_and(|row| row.loops.contains(&address)) {
                end = execution.times.end;
            }
        }
    }
    end
}

#[derive(Serialize, JsonSchema)]
pub struct Lap {
    wave: usize,
    number: usize,
    begin: Cycle,
}

/// The iterations of `waves` that begin in `span`, and the one before; `None` if more than `most`.
pub fn laps_in(
    dispatch: &Dispatch<'_, '_>,
    r#loop: usize,
    waves: &[usize],
    span: &Range<Cycle>,
    most: usize,
) -> Option<Vec<Lap>> {
    let (index, header) = (dispatch.index(), header_row(dispatch, r#loop)?);
    let mut near = Vec::new();
    for &wave in waves {
        let laps = index.waves[wave].laps_of(r#loop);
        let before = |time| laps.partition_point(|lap| lap.begin < time);
        near.push((wave, &laps[before(span.start).saturating_sub(1)..before(span.end)]));
    }
    // Each of these but the two outermost lies wholly in the span.
    let mut counts = near.iter().flat_map(|one| one.1).map(|lap| usize::from(lap.count));
    counts.try_fold(most + 2 * BLOCK_ENTRIES, usize::checked_sub)?;

    let mut all = Vec::new();
    for (wave, lap) in near.iter().flat_map(|&(wave, laps)| laps.iter().map(move |lap| (wave, lap)))
    {
        let begins = begins(index, wave, lap, header).into_iter().zip(lap.number as usize..);
        all.extend(begins.map(|(begin, number)| Lap { wave: wave + 1, number, begin }));
    }
    all.retain(|lap| lap.begin < span.end);
    all.drain(..all.partition_point(|lap| lap.begin < span.start).saturating_sub(1));
    (all.len() <= most).then_some(all)
}

fn begins(index: &Index, wave: usize, lap: &index::Lap, header: u32) -> Vec<Cycle> {
    if lap.count == 1 {
        return vec![lap.begin];
    }
    let wave = &index.waves[wave];
    let block = &index.tracks[wave.track].blocks[wave.blocks.start + lap.block as usize];
    attempts(index, block, header).iter().map(|times| times.attempt).collect()
}
