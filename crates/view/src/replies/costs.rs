//! The costs of the listing, the source and the flame graph, within any limits.

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;
use wavesight_analysis::explore::{Meter, PairCost, RowCosts, Sums};
use wavesight_sqtt::{Cycle, Generation};

use crate::index::{Index, Wave};
use crate::query::{Query, Result};
use crate::viewer::Dispatch;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    All,
    Exposed,
}

#[derive(Serialize)]
pub struct Costs {
    measure: Measure,
    waves: u64,
    total_cycles: u64,
    hits: Vec<u64>,
    cycles: Vec<u64>,
    stall_cycles: Vec<u64>,
    idle_cycles: Vec<u64>,
    links: Vec<PairCost>,
    lines: Vec<Line>,
    calls: Vec<Call>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Place {
    file: usize,
    line: u32,
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    place: Place,
    self_cycles: u64,
    inclusive_cycles: u64,
}

#[derive(Serialize)]
struct Call {
    function: Option<String>,
    file: usize,
    called_from: Option<Place>,
    depth: usize,
    self_cycles: u64,
    inclusive_cycles: u64,
    rows: Vec<usize>,
}

pub fn answer(dispatch: &Dispatch<'_, '_>, mut query: Query) -> Result<Costs> {
    let measures = [("all", Measure::All), ("exposed", Measure::Exposed)];
    let (measure, span) = (query.choice("measure", &measures)?, query.span()?);
    // Whole costs must not wait for the index.
    let wave = if query.has("wave") { super::wave(dispatch, &mut query)? } else { None };
    query.finish()?;
    if span.is_none() && wave.is_none() {
        return Ok(whole(dispatch, measure.unwrap_or(Measure::All)));
    }
    let costs = within(dispatch, span.unwrap_or(Cycle::MIN..Cycle::MAX), wave);
    Ok(describe(dispatch, costs, Measure::All))
}

pub fn whole(dispatch: &Dispatch<'_, '_>, measure: Measure) -> Costs {
    let costs = match measure {
        Measure::All => dispatch.detail().costs(),
        Measure::Exposed => dispatch.detail().exposed_costs(),
    };
    describe(dispatch, costs, measure)
}

fn within(dispatch: &Dispatch<'_, '_>, span: Range<Cycle>, only: Option<usize>) -> RowCosts {
    let (detail, index) = (dispatch.detail(), dispatch.index());
    let waves = only.map(|wave| vec![wave]).unwrap_or_else(|| {
        let touching = index.tracks.iter().flat_map(|track| index.waves_in(track, &span));
        touching.copied().filter(|&wave| index.waves[wave].is_measured).collect()
    });
    let generation = index.generation.unwrap_or(Generation::Gfx9);
    let meter = || Meter::new(detail, generation, span.clone());
    // A meter is as large as the listing, so each thread gets only a few.
    let share = waves.len().div_ceil(4 * rayon::current_num_threads()).max(1);
    let meters = waves.par_chunks(share).map(|some| {
        let mut meter = meter();
        some.iter().for_each(|&wave| count(index, &index.waves[wave], &span, &mut meter));
        meter
    });
    meters.reduce_with(Meter::merge).unwrap_or_else(meter).finish(detail)
}

fn count(index: &Index, wave: &Wave, span: &Range<Cycle>, meter: &mut Meter) {
    for block in index.tracks[wave.track].blocks_of(wave, span) {
        index.read(block, |execution, awaited| meter.count(execution, awaited));
    }
    meter.end_wave(wave.last.0, wave.last.1..wave.time.end);
}

fn describe(dispatch: &Dispatch<'_, '_>, costs: RowCosts, measure: Measure) -> Costs {
    let (detail, files) = (dispatch.detail(), dispatch.files());
    let place = |frame: wavesight_capture::SourceFrame| Place {
        file: files.index(&frame.file),
        line: frame.line,
    };
    let mut lines = Vec::from_iter(detail.lines(&costs).into_iter().map(|(frame, cost)| Line {
        place: place(frame),
        self_cycles: cost.self_cycles,
        inclusive_cycles: cost.inclusive_cycles,
    }));
    lines.sort_by(|one, other| one.place.cmp(&other.place));
    let calls = detail.calls(&costs).into_iter().map(|(call, rows)| Call {
        function: call.function,
        file: files.index(&call.file),
        called_from: call.called_from.map(place),
        depth: call.depth,
        self_cycles: call.cost.self_cycles,
        inclusive_cycles: call.cost.inclusive_cycles,
        rows,
    });
    let column = |field: fn(&Sums) -> u64| costs.sums.iter().map(field).collect();
    Costs {
        measure,
        waves: costs.waves,
        total_cycles: costs.cycles,
        hits: column(|sums| sums.hits),
        cycles: column(|sums| sums.cycles),
        stall_cycles: column(|sums| sums.stalled),
        idle_cycles: column(|sums| sums.idle),
        lines,
        calls: calls.collect(),
        links: costs.links,
    }
}
