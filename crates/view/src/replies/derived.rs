//! The derived counters of an `.rgp` file as curves of the GPU view.

use std::ops::Range;

use wavesight_analysis::Doubt;
use wavesight_capture::{DerivedSamples, DerivedUnit};
use wavesight_model::store::Columns;
use wavesight_sqtt::Cycle;

use super::gpu::Curve;
use crate::viewer::Dispatch;

/// The counters whose samples can be added up, and are not all zero.
pub fn curves(dispatch: &Dispatch<'_, '_>, columns: &Columns) -> Option<Vec<Curve>> {
    let all = dispatch.open().run.derived_counters()?;
    let samples = place(dispatch, all, &columns.span)?;
    // The mean over each column of the samples' values, each times the `weight` of its time.
    let spread = |values: &[f64], weight: fn(&Range<Cycle>) -> f64| {
        let mut sums = vec![0.0; columns.width];
        for (sample, time) in &samples {
            let value = values[*sample] * weight(time);
            columns.spread(time.clone(), |column, part| sums[column] += value * f64::from(part));
        }
        sums
    };
    let curves = all.counters.iter().zip(Doubt::of_each(all)).filter_map(|(series, doubt)| {
        let is_zero = series.values.iter().all(|&value| value == 0.0);
        let values = match &series.ratio {
            _ if is_zero || doubt == Some(Doubt::ImpossibleValues) => return None,
            Some(ratio) => {
                let per_cycle = |time: &Range<Cycle>| 1.0 / time.end.abs_diff(time.start) as f64;
                let [parts, wholes] = ratio.each_ref().map(|values| spread(values, per_cycle));
                let percent = |(part, whole): (f64, f64)| match whole > 0.0 {
                    true => (100.0 * part / whole).max(0.0),
                    false => 0.0,
                };
                parts.into_iter().zip(wholes).map(percent).collect()
            }
            None if series.unit.adds_up() => spread(&series.values, |_| 1.0),
            None => return None,
        };
        Some(Curve {
            name: series.name.clone(),
            is_utilisation: false,
            unit: match series.unit {
                DerivedUnit::Percent => "%",
                DerivedUnit::Bytes => " B",
                DerivedUnit::Cycles => " cycles",
                _ => "",
            },
            doubt: doubt.map(Doubt::reason),
            values: values.into_iter().map(|value| value.min(f32::MAX.into()) as f32).collect(),
        })
    });
    Some(curves.collect())
}

/// The samples that reach into `span`, with their times on the axis that all engines share.
///
/// The engines' cycles drift apart, so it goes by the engine that held the dispatch longest.
fn place(
    dispatch: &Dispatch<'_, '_>,
    all: &DerivedSamples,
    span: &Range<Cycle>,
) -> Option<Vec<(usize, Range<Cycle>)>> {
    let (open, times) = (dispatch.open(), &all.timestamps);
    let scales = open.analysis.model.tick_scales(times[0]);
    let engines = open.model().spans.iter().filter(|(engine, _)| scales.contains_key(engine));
    let (engine, _) = engines.max_by_key(|(_, cycles)| cycles.end.abs_diff(cycles.start))?;
    let offset = open.analysis.model.clock.as_ref().and_then(|clock| clock.offset_of(*engine));
    let cycle = |timestamp: &u64| {
        let (Ok(cycle) | Err(cycle)) = scales[engine].cycle_at(timestamp - times[0]);
        cycle.saturating_add(offset.unwrap_or(0))
    };
    let first = times.partition_point(|it| cycle(it) <= span.start).max(1);
    let placed = (first..times.len()).map(|it| (it, cycle(&times[it - 1])..cycle(&times[it])));
    let visible = placed.take_while(|(_, time)| time.start < span.end);
    Some(visible.filter(|(_, time)| !time.is_empty()).collect())
}
