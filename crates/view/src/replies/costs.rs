//! The costs of the listing, the source and the flame graph, within any limits.

use std::cmp::Reverse;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wavesight_analysis::annotate::call_tree;
use wavesight_analysis::{Profile, RowCost, WaitLink};
use wavesight_capture::{SourceFrame, base_name};
use wavesight_model::store::Store;
use wavesight_query::layout::{self, count, fraction, listed_share, percent, rounded};
use wavesight_sqtt::Cycle;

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
    /// The columns have an element for each row. Only `cycles` and `share` follow the measure.
    #[serde(flatten)]
    total: CostColumns<u64>,
    per_wave: CostColumns<f64>,
    /// Its `hits` are the totals.
    per_hit: CostColumns<f64>,
    share: Vec<String>,
    /// What each wait waited for, in the order of the waits and then costliest first.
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
    /// `figure` is given each row's hits, and its value in the column.
    fn of(rows: &[Option<&RowCost>], figure: impl Fn(u64, u64) -> T) -> Self {
        let column = |field: fn(&RowCost) -> u64| {
            rows.iter()
                .map(|row| row.map_or_else(|| figure(0, 0), |row| figure(row.hits, field(row))))
                .collect()
        };
        Self {
            hits: column(|sums| sums.hits),
            cycles: column(|sums| sums.cycles),
            stall_cycles: column(|sums| sums.stall_cycles),
            idle_cycles: column(|sums| sums.idle_cycles),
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
    fn of(link: &WaitLink, wait_row: usize, load_row: usize) -> Self {
        let often = layout::whole_percent(link.waited_hits, link.hits);
        Self {
            wait_row,
            load_row,
            cycles: link.cycles,
            hits: link.hits,
            waited_hits: link.waited_hits,
            median_distance_cycles: link.median_distance_cycles,
            from_earlier_iteration: link.from_earlier_iteration,
            distance: count(link.median_distance_cycles.round() as u64, "cycle"),
            waited: format!("{often} of its {} waited", count(link.hits, "execution")),
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[schemars(inline)]
struct SourcePosition {
    file: usize,
    line: u32,
}

#[derive(Serialize, JsonSchema)]
struct SourceLineCost {
    #[serde(flatten)]
    place: SourcePosition,
    self_cycles: u64,
    inclusive_cycles: u64,
    self_share: String,
    inclusive_share: String,
}

#[derive(Serialize, JsonSchema)]
struct Call {
    function: Option<String>,
    file: usize,
    called_from: Option<SourcePosition>,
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

/// The cycles and the wave that figures are limited to.
#[derive(Default)]
pub struct Limits {
    span: Option<Range<Cycle>>,
    /// An index into the waves of the store.
    wave: Option<usize>,
}

impl Limits {
    /// From the parameters of a query.
    pub fn new(
        dispatch: &Dispatch<'_, '_>,
        from: Option<Cycle>,
        to: Option<Cycle>,
        wave: Option<usize>,
    ) -> Result<Self> {
        let span = request::optional_span(from, to)?;
        Ok(Self { span, wave: wave.map(|number| super::wave(dispatch, number)).transpose()? })
    }

    pub fn span(&self) -> Range<Cycle> {
        self.span.clone().unwrap_or(Cycle::MIN..Cycle::MAX)
    }

    /// The waves that count, as indexes into those of `store`.
    pub fn waves(&self, store: &Store) -> Vec<usize> {
        self.wave.map(|wave| vec![wave]).unwrap_or_else(|| {
            let span = self.span();
            let touching = store.tracks.iter().flat_map(|track| store.waves_in(track, &span));
            touching.copied().filter(|&wave| store.waves[wave].is_measured).collect()
        })
    }
}

pub fn answer(dispatch: &Dispatch<'_, '_>, query: &CostsQuery) -> Result<Costs> {
    let limits = Limits::new(dispatch, query.from, query.to, query.wave)?;
    if limits.span.is_none() && limits.wave.is_none() {
        return Ok(whole(dispatch, query.measure.unwrap_or(Measure::All)));
    }
    let store = dispatch.store();
    let costs = dispatch.open().costs_within(store, &limits.waves(store), &limits.span());
    Ok(describe(dispatch, &costs, Measure::All))
}

pub fn whole(dispatch: &Dispatch<'_, '_>, measure: Measure) -> Costs {
    let profile = &dispatch.open().figures().profile;
    match measure {
        Measure::All => describe(dispatch, profile, measure),
        Measure::Exposed => describe(dispatch, &profile.exposed(), measure),
    }
}

fn describe(dispatch: &Dispatch<'_, '_>, profile: &Profile, measure: Measure) -> Costs {
    let (listing, files) = (&dispatch.open().listing, dispatch.files());
    let place =
        |frame: &SourceFrame| SourcePosition { file: files.index(&frame.file), line: frame.line };
    let (waves, total_cycles) = profile.row_totals();
    let share = |cycles| listed_share(fraction(cycles, total_cycles));
    let mut lines =
        Vec::from_iter(profile.lines().into_iter().map(|(frame, cost)| SourceLineCost {
            place: place(frame),
            self_cycles: cost.self_cycles,
            inclusive_cycles: cost.inclusive_cycles,
            self_share: share(cost.self_cycles),
            inclusive_share: share(cost.inclusive_cycles),
        }));
    lines.sort_by(|one, other| one.place.cmp(&other.place));
    let calls = call_tree(profile).into_iter().map(|(call, rows)| Call {
        label: call.function.as_deref().map_or_else(
            || base_name(&call.file).into(),
            |name| layout::nested_at_most(name, 0).replace("(…)", ""),
        ),
        self_share: percent(call.cost.self_cycles, total_cycles),
        inclusive_share: percent(call.cost.inclusive_cycles, total_cycles),
        function: call.function,
        file: files.index(&call.file),
        called_from: call.called_from.as_ref().map(place),
        depth: call.depth,
        self_cycles: call.cost.self_cycles,
        inclusive_cycles: call.cost.inclusive_cycles,
        rows: rows.iter().filter_map(|row| listing.index_of(row.instruction.pc)).collect(),
    });
    let mut links = Vec::from_iter(profile.waits.iter().filter_map(|link| {
        let wait_row = listing.index_of(link.wait.pc)?;
        Some(AwaitedLoad::of(link, wait_row, listing.index_of(link.load.pc)?))
    }));
    links.sort_by_key(|link| (link.wait_row, Reverse((link.cycles, link.hits)), link.load_row));
    let rows = dispatch.open().by_listing_row(profile);
    let mut by_file = vec![0; files.names.len()];
    lines.iter().for_each(|line| by_file[line.place.file] += line.self_cycles);
    let mean = |total, times| if times == 0 { 0.0 } else { rounded(fraction(total, times)) };
    let mut per_hit = CostColumns::of(&rows, |hits, total| mean(total, hits));
    per_hit.hits = rows.iter().map(|row| row.map_or(0.0, |row| row.hits as f64)).collect();
    Costs {
        measure,
        waves,
        total_cycles,
        total: CostColumns::of(&rows, |_, total| total),
        per_wave: CostColumns::of(&rows, |_, total| mean(total, waves)),
        per_hit,
        share: rows.iter().map(|row| share(row.map_or(0, |row| row.cycles))).collect(),
        file_shares: by_file.into_iter().map(|cycles| percent(cycles, total_cycles)).collect(),
        lines,
        calls: calls.collect(),
        links,
    }
}
