//! The table of the derived counters of an `.rgp` file.

use arrow_array::RecordBatch;
use wavesight_analysis::Doubt;
use wavesight_model::RunModel;

use super::column::BATCH_ROWS;
use super::identity::Identified;
use super::schema::DerivedCounters;

/// A row for each counter in each sample of `run`, whatever the scope.
pub fn batches<'a>(
    run: &'a Identified<'_>,
    model: &'a RunModel,
) -> impl Iterator<Item = RecordBatch> + 'a {
    run.run.derived_counters().into_iter().flat_map(move |all| {
        let (times, doubts) = (&all.timestamps, Doubt::of_each(all));
        let clock = model.tick_scales(times[0]).pop_first();
        let samples_per_batch = BATCH_ROWS / all.counters.len();
        (0..times.len()).step_by(samples_per_batch).filter_map(move |first| {
            let mut rows = DerivedCounters::default();
            let end_of = |sample: usize| clock.as_ref()?.1.cycle_at(times[sample] - times[0]).ok();
            for sample in first..times.len().min(first + samples_per_batch) {
                let (begin, end) = (sample.checked_sub(1).and_then(end_of), end_of(sample));
                let known = |values: &[f64]| Some(values[sample]).filter(|it| !it.is_nan());
                for ((series, doubt), counter) in all.counters.iter().zip(&doubts).zip(0..) {
                    rows.sample.push(sample as i32);
                    rows.end_microseconds.push(model.microseconds(times[sample] - times[0]));
                    rows.engine.push(clock.as_ref().map(|(engine, _)| *engine as i32));
                    rows.begin_cycle.push(begin);
                    rows.end_cycle.push(end);
                    rows.counter.push(counter);
                    rows.name.push(series.name.clone());
                    rows.group_name.push(series.group.clone());
                    rows.unit.push(series.unit.name().into());
                    rows.value.push(known(&series.values));
                    rows.numerator.push(series.ratio.as_ref().and_then(|it| known(&it[0])));
                    rows.denominator.push(series.ratio.as_ref().and_then(|it| known(&it[1])));
                    rows.doubt.push(doubt.map(|doubt| doubt.name().into()));
                }
            }
            run.batch(rows)
        })
    })
}
