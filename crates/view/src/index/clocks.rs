//! Puts the times of all shader engines on one axis.

use std::collections::HashMap;

use wavesight_analysis::Recording;
use wavesight_analysis::explore::CounterCurves;
use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Cycle, Record, Wave};

/// What to add to each engine's times; none if the trace has too few real-time records.
pub struct Offsets(HashMap<u32, Cycle>);

impl Offsets {
    pub fn of(recording: Option<&Recording>) -> Self {
        let engines = recording.and_then(|one| one.clock.as_ref()).map(|clock| &clock.engines);
        let known = engines.into_iter().flatten().filter_map(|one| {
            Some((one.engine, Cycle::try_from(one.offset_cycles?).unwrap_or(Cycle::MAX)))
        });
        Self(known.collect())
    }

    pub fn are_known(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn of_engine(&self, engine: u32) -> Cycle {
        self.0.get(&engine).copied().unwrap_or(0)
    }
}

/// Counters, with their samples on that axis.
pub struct Aligned<'a> {
    pub offsets: &'a Offsets,
    pub curves: CounterCurves,
}

impl Fold for Aligned<'_> {
    fn wave(&mut self, _: &Wave, _: &Context<'_>) {}

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        if let Record::Counters(batch) = record {
            let (mut batch, offset) = (batch.to_vec(), self.offsets.of_engine(context.engine));
            batch.iter_mut().for_each(|sample| sample.time = sample.time.saturating_add(offset));
            self.curves.record(Record::Counters(&batch), context);
        }
    }

    fn merge(&mut self, other: Self) {
        self.curves.merge(other.curves);
    }
}
