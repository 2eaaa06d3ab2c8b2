//! Finds the executions of one instruction, and the iterations of a loop.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wavesight_model::store::{self, BLOCK_EXECUTIONS, Block, IterationStarts, Store, Track};
use wavesight_model::{Execution, RowId};
use wavesight_sqtt::Cycle;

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

/// An execution, and where the store has it.
struct Found {
    wave: usize,
    /// Counted from the wave's first.
    block: usize,
    /// How many executions of the same instruction precede it in that block.
    nth: usize,
    execution: Execution,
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

    fn find(&self, store: &Store, row: RowId, which: Which) -> Option<Found> {
        let at = self.at.unwrap_or(if which == Which::Previous { Cycle::MAX } else { Cycle::MIN });
        let among = |track, blocks: Range<usize>, at: Cycle| {
            let (later, earlier) = match which {
                Which::Next => (at.saturating_add(1)..Cycle::MAX, 0..0),
                Which::Previous => (0..0, Cycle::MIN..at),
                Which::Nearest => (at..Cycle::MAX, Cycle::MIN..at),
            };
            let search = Search { store, track, blocks, row };
            search.first_in(&later, false).into_iter().chain(search.first_in(&earlier, true))
        };
        let distance = |found: &Found| match found.execution {
            Execution { attempt, end, .. } if (attempt..end).contains(&at) => 0,
            Execution { attempt, .. } => attempt.abs_diff(at),
        };
        if let Some(wave) = self.wave.map(|wave| &store.waves[wave]) {
            let track = &store.tracks[wave.track];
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
        let all = store.tracks.iter().flat_map(|track| among(track, 0..track.blocks.len(), at));
        all.min_by_key(distance)
    }
}

struct Search<'a> {
    store: &'a Store,
    track: &'a Track,
    blocks: Range<usize>,
    row: RowId,
}

impl Search<'_> {
    /// The first execution that is attempted in `span`, or the last.
    fn first_in(&self, span: &Range<Cycle>, backwards: bool) -> Option<Found> {
        let Self { store, track, ref blocks, row } = *self;
        let touching = store::touching(&track.blocks[blocks.clone()], span);
        let candidates = touching.map(|position| blocks.start + position);
        let mut found = candidates.filter_map(|position| {
            let block = &track.blocks[position];
            let all = attempts(store, block, row).into_iter().enumerate();
            let mut within = all.filter(|(_, execution)| span.contains(&execution.attempt));
            let (nth, execution) = if backwards { within.next_back() } else { within.next() }?;
            let wave = block.wave as usize;
            Some(Found { wave, block: position - store.waves[wave].blocks.start, nth, execution })
        });
        if backwards { found.next_back() } else { found.next() }
    }
}

/// The executions of `row` in `block`.
fn attempts(store: &Store, block: &Block, row: RowId) -> Vec<Execution> {
    let mut all = Vec::new();
    if block.may_hold(row) {
        store.read(block, |execution, _| all.extend((execution.row == row).then_some(*execution)));
    }
    all
}

#[derive(Serialize, JsonSchema)]
pub struct Occurrence {
    wave: u64,
    track: usize,
    row: usize,
    begin: Cycle,
    cycles: Cycle,
    stall: Cycle,
}

impl Occurrence {
    /// `wave` is an index into the waves of `store`.
    pub(super) fn new(store: &Store, wave: usize, row: usize, execution: &Execution) -> Self {
        Self {
            wave: store.waves[wave].info.number,
            track: store.waves[wave].track,
            row,
            begin: execution.attempt,
            cycles: execution.end - execution.attempt,
            stall: execution.stall_cycles() as Cycle,
        }
    }
}

pub fn occurrence(
    dispatch: &Dispatch<'_, '_>,
    query: &OccurrenceQuery,
) -> Result<Option<Occurrence>> {
    let (rows, store) = (&dispatch.open().listing.rows, dispatch.store());
    let row = request::index("row", query.row, rows.len())?;
    let (start, which) = (Start::new(dispatch, query.at, query.wave)?, query.which);
    // The search for what never ran would read everything.
    let found = rows[row].row.and_then(|id| start.find(store, id, which));
    Ok(found.map(|found| Occurrence::new(store, found.wave, row, &found.execution)))
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "LoopIteration")]
pub struct Iteration {
    pub wave: u64,
    pub track: usize,
    number: usize,
    pub begin: Cycle,
    pub end: Cycle,
}

pub fn iteration(dispatch: &Dispatch<'_, '_>, query: &IterationQuery) -> Result<Option<Iteration>> {
    let r#loop = super::r#loop(dispatch, query.r#loop)?;
    let start = Start::new(dispatch, query.at, query.wave)?;
    Ok(r#loop.and_then(|r#loop| match query.which {
        WhichIteration::Next => find_iteration(dispatch, r#loop, &start, Which::Next),
        WhichIteration::Previous => find_iteration(dispatch, r#loop, &start, Which::Previous),
        WhichIteration::Typical => typical(dispatch, r#loop),
    }))
}

pub fn typical(dispatch: &Dispatch<'_, '_>, r#loop: usize) -> Option<Iteration> {
    let model = dispatch.open().model();
    let typical = model.loop_times.loops.get(r#loop)?.periods.typical;
    let wave = dispatch.store().find_wave(model.waves.holding(&typical)?.number)?;
    let start = Start { at: Some(typical.begin_cycle), wave: Some(wave) };
    find_iteration(dispatch, r#loop, &start, Which::Nearest)
}

fn header_row(dispatch: &Dispatch<'_, '_>, r#loop: usize) -> RowId {
    dispatch.open().model().program.loops()[r#loop].header_row
}

fn find_iteration(
    dispatch: &Dispatch<'_, '_>,
    r#loop: usize,
    start: &Start,
    which: Which,
) -> Option<Iteration> {
    let (store, header) = (dispatch.store(), header_row(dispatch, r#loop));
    let found = start.find(store, header, which)?;
    let wave = &store.waves[found.wave];
    let starts =
        wave.iterations_of(r#loop).iter().find(|starts| starts.block as usize == found.block)?;
    Some(Iteration {
        wave: wave.info.number,
        track: wave.track,
        number: starts.number as usize + found.nth,
        begin: found.execution.attempt,
        end: end_of_iteration(dispatch, r#loop, &found),
    })
}

/// The next attempt of the header or, if the wave leaves the loop, the end of what it did there.
fn end_of_iteration(dispatch: &Dispatch<'_, '_>, r#loop: usize, begin: &Found) -> Cycle {
    let program = &dispatch.open().model().program;
    let store = dispatch.store();
    let header = header_row(dispatch, r#loop);
    let wave = &store.waves[begin.wave];
    let mut headers = 0;
    let mut end = begin.execution.end;
    for block in &store.tracks[wave.track].blocks[wave.blocks.clone()][begin.block..] {
        store.read(block, |execution, _| {
            let was_inside = headers == begin.nth + 1;
            headers += usize::from(execution.row == header);
            if headers == begin.nth + 1
                && program.row(execution.row).is_some_and(|row| row.loops.contains(&r#loop))
            {
                end = execution.end;
            } else if was_inside && execution.row == header && execution.free == end {
                end = execution.attempt;
            }
        });
        if headers > begin.nth + 1 {
            break;
        }
    }
    end
}

#[derive(Serialize, JsonSchema)]
pub struct IterationStart {
    wave: u64,
    number: usize,
    begin: Cycle,
}

/// The iterations of `waves` that begin in `span`, and the one before; `None` if more than `most`.
pub fn iterations_in(
    dispatch: &Dispatch<'_, '_>,
    r#loop: usize,
    waves: &[usize],
    span: &Range<Cycle>,
    most: usize,
) -> Option<Vec<IterationStart>> {
    let (store, header) = (dispatch.store(), header_row(dispatch, r#loop));
    let mut near = Vec::new();
    for &wave in waves {
        let by_block = store.waves[wave].iterations_of(r#loop);
        let before = |time| by_block.partition_point(|starts| starts.begin < time);
        near.push((wave, &by_block[before(span.start).saturating_sub(1)..before(span.end)]));
    }
    // Each of these but the two outermost lies wholly in the span.
    let mut counts = near.iter().flat_map(|one| one.1).map(|starts| usize::from(starts.count));
    counts.try_fold(most + 2 * BLOCK_EXECUTIONS, usize::checked_sub)?;

    let mut all = Vec::new();
    for (wave, starts) in
        near.iter().flat_map(|&(wave, by_block)| by_block.iter().map(move |starts| (wave, starts)))
    {
        let begins = begins(store, wave, starts, header).into_iter().zip(starts.number as usize..);
        all.extend(begins.map(|(begin, number)| IterationStart {
            wave: store.waves[wave].info.number,
            number,
            begin,
        }));
    }
    all.retain(|start| start.begin < span.end);
    all.drain(..all.partition_point(|start| start.begin < span.start).saturating_sub(1));
    (all.len() <= most).then_some(all)
}

fn begins(store: &Store, wave: usize, starts: &IterationStarts, header: RowId) -> Vec<Cycle> {
    if starts.count == 1 {
        return vec![starts.begin];
    }
    let wave = &store.waves[wave];
    let block = &store.tracks[wave.track].blocks[wave.blocks.start + starts.block as usize];
    attempts(store, block, header).iter().map(|execution| execution.attempt).collect()
}
