//! The costs of the listing, the source and the flame graph, within any limits.

use std::ops::Range;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wavesight_analysis::explore::{Meter, PairCost, RowCosts, Sums};
use wavesight_query::layout::{self, count, fraction, listed_share, percent, rounded};
use wavesight_sqtt::{Cycle, Generation};

use crate::index::{Index, Wave};
use crate::request::{self, Result, dispatch_query};
use crate::viewer::Dispatch;

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Every cycle that an instruction owns.
    All,
    /// Its share of the idle ledger, which exists only for the whole dispatch.
    Exposed,
}

dispatch_query!(CostsQuery { measure: Option<Measure>, from: Option<Cycle>, to: Option<Cycle>, wave: Option<usize> });

#[derive(Serialize, JsonSchema)]
pub struct Costs {
    measure: Measure,
    waves: u64,
    /// What a share is a fraction of: wave cycles, or for `Exposed` the SIMDs' resident cycles.
    total_cycles: u64,
    /// These columns are by row. Only `cycles` and `share` follow the measure.
    #[serde(flatten)]
    total: CostColumns<u64>,
    per_wave: CostColumns<f64>,
    /// Its `hits` are the totals.
    per_hit: CostColumns<f64>,
    share: Vec<String>,
    /// They are in order of their waits, and then costliest first.
    links: Vec<AwaitedLoad>,
    /// Each line that ran, by file and line.
    lines: Vec<SourceLineCost>,
    /// The share of each file's own lines.
    file_shares: Vec<String>,
    /// Each function is followed by those inlined into it, costliest first.
    calls: Vec<Call>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct CostColumns<T> {
    hits: Vec<T>,
    cycles: Vec<T>,
    stall_cycles: Vec<T>,
    idle_cycles: Vec<T>,
}

impl<T> CostColumns<T> {
    /// `figure` is given each row's sums, and its value in the column.
    fn of(rows: &[Sums], figure: impl Fn(&Sums, u64) -> T) -> Self {
        let column =
            |field: fn(&Sums) -> u64| rows.iter().map(|row| figure(row, field(row))).collect();
        Self {
            hits: column(|sums| sums.hits),
            cycles: column(|sums| sums.cycles),
            stall_cycles: column(|sums| sums.stalled),
            idle_cycles: column(|sums| sums.idle),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct AwaitedLoad {
    wait_row: usize,
    load_row: usize,
    cycles: u64,
    hits: u64,
    waited_hits: u64,
    median_distance_cycles: f64,
    from_earlier_iteration: bool,
    /// The distance, and how often the wait waited, in words.
    distance: String,
    waited: String,
}

impl AwaitedLoad {
    fn of(link: &PairCost) -> Self {
        let PairCost {
            wait_row,
            load_row,
            cycles,
            hits,
            waited_hits,
            median_distance_cycles,
            from_earlier_iteration,
            ..
        } = *link;
        let distance = count(median_distance_cycles.round() as u64, "cycle");
        let often = layout::whole_percent(waited_hits, hits);
        let waited = format!("{often} of its {} waited", count(hits, "execution"));
        Self {
            wait_row,
            load_row,
            cycles,
            hits,
            waited_hits,
            median_distance_cycles,
            from_earlier_iteration,
            distance,
            waited,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[schemars(inline)]
struct Place {
    file: usize,
    line: u32,
}

#[derive(Serialize, JsonSchema)]
struct SourceLineCost {
    #[serde(flatten)]
    place: Place,
    self_cycles: u64,
    inclusive_cycles: u64,
    self_share: String,
    inclusive_share: String,
}

#[derive(Serialize, JsonSchema)]
struct Call {
    function: Option<String>,
    file: usize,
    called_from: Option<Place>,
    depth: usize,
    self_cycles: u64,
    inclusive_cycles: u64,
    self_share: String,
    inclusive_share: String,
    /// The rows of which it is the innermost function.
    rows: Vec<usize>,
    /// Its name without arguments, or else that of its file.
    label: String,
}

pub fn answer(dispatch: &Dispatch<'_, '_>, query: &CostsQuery) -> Result<Costs> {
    let span = request::optional_span(query.from, query.to)?;
    let wave = query.wave.map(|number| super::wave(dispatch, number)).transpose()?;
    if span.is_none() && wave.is_none() {
        return Ok(whole(dispatch, query.measure.unwrap_or(Measure::All)));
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
        some.iter().for_each(|&wave| add_wave(index, &index.waves[wave], &span, &mut meter));
        meter
    });
    meters.reduce_with(Meter::merge).unwrap_or_else(meter).finish(detail)
}

fn add_wave(index: &Index, wave: &Wave, span: &Range<Cycle>, meter: &mut Meter) {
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
    let share = |cycles| listed_share(fraction(cycles, costs.cycles));
    let mut lines =
        Vec::from_iter(detail.lines(&costs).into_iter().map(|(frame, cost)| SourceLineCost {
            place: place(frame),
            self_cycles: cost.self_cycles,
            inclusive_cycles: cost.inclusive_cycles,
            self_share: share(cost.self_cycles),
            inclusive_share: share(cost.inclusive_cycles),
        }));
    lines.sort_by(|one, other| one.place.cmp(&other.place));
    let calls = detail.calls(&costs).into_iter().map(|(call, rows)| Call {
        label: call.function.as_deref().map_or_else(
            || call.file.rsplit(['/', '\\']).next().unwrap_or_default().into(),
            |name| layout::nested_at_most(name, 0).replace("(…)", ""),
        ),
        self_share: percent(call.cost.self_cycles, costs.cycles),
        inclusive_share: percent(call.cost.inclusive_cycles, costs.cycles),
        function: call.function,
        file: files.index(&call.file),
        called_from: call.called_from.map(place),
        depth: call.depth,
        self_cycles: call.cost.self_cycles,
        inclusive_cycles: call.cost.inclusive_cycles,
        rows,
    });
    let mut by_file = vec![0; files.names.len()];
    lines.iter().for_each(|line| by_file[line.place.file] += line.self_cycles);
    let mean = |total, times| if times == 0 { 0.0 } else { rounded(fraction(total, times)) };
    let mut per_hit = CostColumns::of(&costs.sums, |row, total| mean(total, row.hits));
    per_hit.hits = costs.sums.iter().map(|row| row.hits as f64).collect();
    Costs {
        measure,
        waves: costs.waves,
        total_cycles: costs.cycles,
        total: CostColumns::of(&costs.sums, |_, total| total),
        per_wave: CostColumns::of(&costs.sums, |_, total| mean(total, costs.waves)),
        per_hit,
        share: costs.sums.iter().map(|row| share(row.cycles)).collect(),
        file_shares: by_file.into_iter().map(|cycles| percent(cycles, costs.cycles)).collect(),
        lines,
        calls: calls.collect(),
        links: costs.links.iter().map(AwaitedLoad::of).collect(),
    }
}
