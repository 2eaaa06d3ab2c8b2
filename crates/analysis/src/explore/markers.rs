//! The regions and points of some waves, each with its time.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Cycle, Place, Record, Wave};

use super::Detail;
use crate::series::{MarkKind, Walker};

/// One passage of a wave through a region, or past a point.
pub struct MarkerSpan {
    /// The name of the region or point.
    pub name: Arc<str>,
    /// How many regions enclose it.
    pub depth: usize,
    /// Empty for a point.
    pub time: Range<Cycle>,
}

/// A number for each wave that matters, by its engine, place and begin.
type Labels = HashMap<(u32, Place, Cycle), usize>;

impl Detail<'_> {
    /// The markers of `waves` with their wave's number, in order of begin for each place. It decodes
    /// the run twice, since the correction of a marker's time depends on all the others.
    pub fn marker_spans(&self, waves: &Labels) -> Vec<(usize, MarkerSpan)> {
        let delays = self.run.fold(Walker::default).fold.into_delays();
        let make = || {
            let (engine, names, open, spans) = Default::default();
            Collector { waves, walker: Walker::logging(delays.clone()), engine, names, open, spans }
        };
        self.run.fold(make).fold.finish()
    }
}

struct Collector<'a> {
    waves: &'a Labels,
    walker: Walker,
    engine: u32,
    names: HashSet<Arc<str>>,
    /// Indexes into `spans`.
    open: HashMap<Place, Vec<usize>>,
    spans: Vec<(usize, MarkerSpan)>,
}

impl Collector<'_> {
    fn collect(&mut self) {
        let Self { waves, walker, engine, names, open, spans } = self;
        walker.drain_log(|mark| {
            let Some(&wave) = waves.get(&(*engine, mark.place, mark.wave_begin)) else { return };
            let open = open.entry(mark.place).or_default();
            if mark.kind == MarkKind::Leave {
                open.pop().into_iter().for_each(|left| spans[left].1.time.end = mark.time);
                return;
            }
            let name = names.get(mark.name).cloned().unwrap_or_else(|| mark.name.into());
            names.insert(name.clone());
            let depth = open.len();
            open.extend((mark.kind == MarkKind::Enter).then_some(spans.len()));
            spans.push((wave, MarkerSpan { name, depth, time: mark.time..mark.time }));
        });
    }

    fn finish(mut self) -> Vec<(usize, MarkerSpan)> {
        self.walker.retire_all();
        self.collect();
        self.spans
    }
}

impl Fold for Collector<'_> {
    fn wave(&mut self, _: &Wave, _: &Context<'_>) {}

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        self.engine = context.engine;
        self.walker.record(record, context);
        self.collect();
    }

    fn merge(&mut self, other: Self) {
        self.spans.extend(other.finish());
    }
}
