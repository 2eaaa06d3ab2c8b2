//! What a dispatch did over time: its executions, markers and counters, from one second pass.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use wavesight_analysis::{CounterCurves, Mark, MarkKind, MarkerWalker};
use wavesight_capture::Context;
use wavesight_model::store::{Packer, Store};
use wavesight_model::{Clock, Consumer, Event, InParts, Needs, Pass, Scope, ScopeError};
use wavesight_sqtt::{Cycle, Place, Record};

use crate::OpenDispatch;

/// The waves that a scope takes of one dispatch, each of them whole.
#[derive(Default)]
#[non_exhaustive]
pub struct Timeline {
    /// Their executions.
    pub store: Store,
    /// For each track of the store and each depth, its markers in order of time.
    pub markers: Vec<Vec<Vec<MarkerSpan>>>,
    /// The streamed counters, on the axis that all engines share.
    pub counters: Option<CounterCurves>,
}

/// One passage of a wave through a region, or past a point.
#[non_exhaustive]
pub struct MarkerSpan {
    /// The name of the region or point.
    pub name: Arc<str>,
    /// How many regions enclose it.
    pub depth: usize,
    /// When it happened. It is empty for a point.
    pub time: Range<Cycle>,
}

impl OpenDispatch<'_> {
    /// Decodes the engines that hold any of `scope` again.
    pub fn timeline(&self, scope: &Scope) -> Result<Timeline, ScopeError> {
        let (model, series) = (&self.analysis.model, &self.analysis.series);
        let filter = self.filter(scope)?;
        let chosen = filter.get(self.model().key).ok_or(ScopeError::NoInstructions)?;
        let interval = series.counters.as_ref().and_then(|counters| counters.interval_cycles);
        let make = || {
            let curves =
                interval.map(|interval| Curves(CounterCurves::new(interval), model.clock.as_ref()));
            let waves = chosen.waves.iter().map(|it| ((it.engine, it.place, it.begin), it.number));
            let markers = series
                .has_markers()
                .then(|| Markers { waves: waves.collect(), ..Markers::default() });
            (Packer::new(chosen), (curves, markers))
        };
        let ((packer, (curves, collected)), _) = Pass::second(self.run, &filter).in_parts(make);
        let store = Store::new(packer, &self.listing, model.clock.as_ref());
        if store.scope_span.is_none() && !scope.takes_whole_dispatches() {
            return Err(filter.empty());
        }
        let mut markers = Vec::from_iter(store.tracks.iter().map(|_| Vec::<Vec<_>>::new()));
        for (number, span) in collected.into_iter().flat_map(|all| all.spans) {
            let Some(depths) =
                store.find_wave(number).map(|wave| &mut markers[store.waves[wave].track])
            else {
                continue;
            };
            depths.resize_with(depths.len().max(span.depth + 1), Vec::new);
            depths[span.depth].push(span);
        }
        Ok(Timeline { store, markers, counters: curves.map(|curves| curves.0) })
    }
}

/// The counters, and the clock that lines up their engines.
struct Curves<'a>(CounterCurves, Option<&'a Clock>);

impl InParts for Curves<'_> {}

impl Consumer for Curves<'_> {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        if let Event::Other(Record::Counters(batch)) = event {
            let offset = self.1.and_then(|clock| clock.offset_of(context.engine));
            self.0.add_all(batch, offset.unwrap_or(0));
        }
    }

    fn merge(&mut self, other: Self) {
        self.0.merge(other.0);
    }
}

/// Collects the markers of some waves.
#[derive(Default)]
struct Markers {
    /// The numbers of those waves, by engine, place and begin.
    waves: HashMap<(u32, Place, Cycle), u64>,
    walker: MarkerWalker,
    names: HashSet<Arc<str>>,
    /// For each slot, the open regions as indexes into `spans`.
    open: HashMap<Place, Vec<usize>>,
    /// Each with the number of its wave.
    spans: Vec<(u64, MarkerSpan)>,
}

impl InParts for Markers {}

impl Consumer for Markers {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let Self { waves, walker, names, open, spans } = self;
        walker.follow(event, context, |Mark { place, wave_begin, time, kind, name, .. }| {
            let Some(&wave) = waves.get(&(context.engine, place, wave_begin)) else { return };
            let open = open.entry(place).or_default();
            if kind == MarkKind::Leave {
                return open.pop().into_iter().for_each(|left| spans[left].1.time.end = time);
            }
            let name = names.get(name).cloned().unwrap_or_else(|| name.into());
            let depth = open.len();
            names.insert(Arc::clone(&name));
            open.extend((kind == MarkKind::Enter).then_some(spans.len()));
            spans.push((wave, MarkerSpan { name, depth, time: time..time }));
        });
    }

    fn merge(&mut self, other: Self) {
        self.spans.extend(other.spans);
    }
}
