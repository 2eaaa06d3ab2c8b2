//! Every wave of the dispatch by compute unit, with occupancy and counters over time.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::{CounterCurves, DispatchReport, Status};
use wavesight_model::Clock;
use wavesight_model::store::{self, Columns, ComputeUnit, Store};
use wavesight_query::report::launch_summary;
use wavesight_sqtt::Cycle;

use super::derived;
use super::flaws::{Flaw, flaws};
use super::states::{WaveStates, wave_states};
use crate::request::{self, Result, dispatch_query};
use crate::viewer::Dispatch;

/// With more waves than this for each column, on all rows together, rows give their means.
const WAVES_PER_COLUMN: usize = 8;
/// After a cut the axis goes on for this part of its length, so that the cut can be seen.
const PART_AFTER_CUT: u64 = 20;

dispatch_query!(GpuQuery { from: Option<Cycle>, to: Option<Cycle>, width: usize, first: Option<usize>, count: Option<usize> });

#[derive(Serialize, JsonSchema)]
pub struct Gpu {
    #[serde(flatten)]
    span: Span,
    whole: Span,
    /// Whether all engines are on one axis. If not, each keeps its own clock.
    aligned: bool,
    /// The engines that are on it only by their first wave.
    guessed_engines: Vec<u32>,
    flaws: Vec<Flaw>,
    summary: String,
    units: Vec<Unit>,
    first: usize,
    /// From `units[first]` on. All have `waves`, or all have the mean waves in each column.
    pub rows: Vec<UnitRow>,
    /// The mean waves per SIMD in each column, unless every trace has ended by then.
    occupancy: Vec<Option<f32>>,
    states: Option<WaveStates>,
    counters: Vec<Curve>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Span {
    from: Cycle,
    to: Cycle,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Unit {
    engine: u32,
    cu: u8,
    traced: bool,
    lanes: u32,
    /// What is added to the cycles of its engine.
    offset: Cycle,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct UnitRow {
    pub waves: Option<Waves>,
    resident: Option<Vec<f32>>,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "GpuWaves")]
pub struct Waves {
    begin: Vec<Cycle>,
    end: Vec<Cycle>,
    /// Where to draw each so that none overlap.
    lane: Vec<u32>,
    simd: Vec<u8>,
    slot: Vec<u8>,
    pub wave: Vec<Option<u64>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Curve {
    pub name: String,
    pub is_utilisation: bool,
    /// What follows each value of a curve that is no utilisation, such as `%`.
    pub unit: &'static str,
    /// Why it may be wrong.
    pub doubt: Option<&'static str>,
    pub values: Vec<f32>,
}

pub fn answer(dispatch: &Dispatch<'_, '_>, query: &GpuQuery) -> Result<Gpu> {
    let span = request::optional_span(query.from, query.to)?;
    let width = request::width(query.width)?;
    let screen = request::screen(query.first, query.count, dispatch.store().units.len())?;
    Ok(gpu(dispatch, span, width, screen))
}

pub fn gpu(
    dispatch: &Dispatch<'_, '_>,
    span: Option<Range<Cycle>>,
    width: usize,
    screen: Range<usize>,
) -> Gpu {
    let store = dispatch.store();
    let mut whole = store.presence.span().filter(|span| !span.is_empty()).unwrap_or(store.span());
    let flaws = flaws(dispatch, whole.start);
    if let Some(cut) = flaws.iter().filter_map(|flaw| flaw.unknown_from).max() {
        let margin = whole.end.abs_diff(whole.start) / PART_AFTER_CUT;
        whole.end = whole.end.max(cut.saturating_add_unsigned(margin));
    }
    let columns = Columns::new(span.unwrap_or(whole.clone()), width);
    let visible = &store.units[screen.clone()];
    let waves: usize = visible.iter().map(|unit| unit.presence.count_in(&columns.span)).sum();
    let rows = visible.iter().map(|unit| match waves <= WAVES_PER_COLUMN * width {
        true => UnitRow { waves: Some(waves_of(store, unit, &columns.span)), resident: None },
        false => {
            let means = unit.presence.means(&columns).map(|mean| rounded(mean, 10.0));
            UnitRow { waves: None, resident: Some(means.collect()) }
        }
    });
    let units = store.units.iter().map(|unit @ &ComputeUnit { engine, cu, lanes, .. }| Unit {
        engine,
        cu,
        traced: !tracks_of(store, unit).is_empty(),
        lanes,
        offset: unit.offset,
    });
    let clock = dispatch.open().analysis.model.clock.iter();
    let engines = store.units.chunk_by(|one, next| one.engine == next.engine).count();
    let shown = store.presence.count_in(&(Cycle::MIN..Cycle::MAX));
    let report = DispatchReport::of(dispatch.open().figures(), dispatch.open().run, 0);
    let streamed = dispatch.timeline().counters.as_ref().map(|all| curves(dispatch, all, &columns));
    let counters = [streamed, derived::curves(dispatch, &columns)].into_iter().flatten().flatten();
    Gpu {
        summary: launch_summary(&report, shown as u64, store.units.len() as u64, engines as u64),
        span: Span { from: columns.span.start, to: columns.span.end },
        whole: Span { from: whole.start, to: whole.end },
        aligned: store.is_aligned,
        guessed_engines: clock.flat_map(Clock::guessed_engines).collect(),
        units: units.collect(),
        first: screen.start,
        rows: rows.collect(),
        occupancy: occupancy(store, &flaws, &columns),
        flaws,
        states: wave_states(dispatch, &columns),
        counters: counters.collect(),
    }
}

/// The waves for each SIMD that ran any. Those of a cut engine count only until the cut.
fn occupancy(store: &Store, flaws: &[Flaw], columns: &Columns) -> Vec<Option<f32>> {
    let engines = store.units.chunk_by(|one, next| one.engine == next.engine).map(|units| {
        let flaw = flaws.iter().find(|flaw| flaw.engine == units[0].engine);
        let simds: usize = units.iter().map(|unit| unit.simds).sum();
        (simds as f64, flaw.and_then(|flaw| flaw.unknown_from).unwrap_or(Cycle::MAX))
    });
    let engines = Vec::from_iter(engines);
    let means = store.presence.means(columns).enumerate().map(|(column, waves)| {
        // As in `means`, a column that is shorter than a cycle stands for the cycle before it.
        let end = columns.start_of(column + 1);
        let start = columns.start_of(column).min(end.saturating_sub(1));
        let known = |until: Cycle| until.clamp(start, end).abs_diff(start) as f64;
        let simd_cycles: f64 = engines.iter().map(|&(simds, until)| simds * known(until)).sum();
        (simd_cycles > 0.0).then(|| rounded(waves * known(end) / simd_cycles, 1000.0))
    });
    means.collect()
}

/// In steps of one over `steps`, which keeps the reply short. Anything at all is at least one step.
pub(super) fn rounded(value: f64, steps: f64) -> f32 {
    ((value * steps).round().max(f64::from(value > 0.0)) / steps) as f32
}

fn tracks_of<'a>(store: &'a Store, unit: &ComputeUnit) -> &'a [store::Track] {
    let key = (unit.engine, unit.cu);
    let later =
        &store.tracks[store.tracks.partition_point(|one| (one.engine, one.place.cu) < key)..];
    &later[..later.partition_point(|one| (one.engine, one.place.cu) == key)]
}

fn waves_of(store: &Store, unit: &ComputeUnit, span: &Range<Cycle>) -> Waves {
    let (mut waves, tracks) = (Waves::default(), tracks_of(store, unit));
    for resident in unit.waves_in(span) {
        let Range { start, end } = resident.time;
        let begin = start.saturating_sub(unit.offset);
        let of_slot = tracks.iter().filter(|track| track.place == resident.place);
        let mut near =
            of_slot.flat_map(|one| store.waves_in(one, &(begin..begin.saturating_add(1))));
        let traced = near.find(|&&wave| store.waves[wave].info.begin == begin);
        waves.begin.push(start);
        // A traced wave ends with its last instruction, which can be a little after its record.
        let info = traced.map(|&wave| store.waves[wave].info);
        let life = info.filter(|info| info.status != Status::Cut).map(|info| info.life());
        waves.end.push(life.map_or(end, |life| start.saturating_add_unsigned(life)));
        waves.lane.push(resident.lane);
        waves.simd.push(resident.place.simd);
        waves.slot.push(resident.place.slot);
        waves.wave.push(info.map(|info| info.number));
    }
    waves
}

fn curves(dispatch: &Dispatch<'_, '_>, all: &CounterCurves, columns: &Columns) -> Vec<Curve> {
    let counters = dispatch.open().analysis.series.counters.as_ref();
    let named = counters.map_or(&[][..], |counters| &counters.counters);
    let length = all.step_cycles();
    let step_at = |time: Cycle| (time.max(0) as u64 / length).min(all.steps() as u64);
    let start_of = |step: u64| Cycle::try_from(step.saturating_mul(length)).unwrap_or(Cycle::MAX);
    let mut means = vec![vec![0.0; columns.width]; named.len()];
    let steps =
        step_at(columns.span.start)..(step_at(columns.span.end) + 1).min(all.steps() as u64);
    for step in steps {
        let values = all.means(step as usize);
        columns.spread(start_of(step)..start_of(step + 1), |column, fraction| {
            for (curve, value) in means.iter_mut().zip(values) {
                curve[column] += value * f64::from(fraction);
            }
        });
    }
    let counts = named.iter().zip(&means).zip(1..).map(|((counter, means), number)| Curve {
        name: counter.name.clone().unwrap_or_else(|| format!("counter {number}")),
        is_utilisation: false,
        unit: "",
        doubt: None,
        values: means.iter().map(|&mean| mean as f32).collect(),
    });
    let utilisations = counters.into_iter().flat_map(|all| all.ratios()).map(|ratio| {
        // Over the busy cycles of the moment, the last few waves would look like the busiest time.
        let busy = named[ratio.busy].peak.max(1) as f64;
        let part = |own: &f64| rounded(f64::min(ratio.factor * own / busy, 1.0), 1000.0);
        let values = means[ratio.counter].iter().map(part).collect();
        Curve { name: ratio.unit.into(), is_utilisation: true, unit: "", doubt: None, values }
    });
    counts.chain(utilisations).collect()
}
