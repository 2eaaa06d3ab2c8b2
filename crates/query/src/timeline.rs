//! What a dispatch did over time: its executions, shader data and counters, from one second pass.

use std::ops::Range;

use wavesight_analysis::CounterCurves;
use wavesight_capture::Context;
use wavesight_model::store::{Packer, Store};
use wavesight_model::{Clock, Consumer, Event, InParts, Needs, Pass, Scope, ScopeError, hull};
use wavesight_sqtt::{Cycle, Record};

use crate::OpenDispatch;
use crate::slots::{SlotCollector, SlotTrack};

/// The waves that a scope takes of one dispatch. Those with instructions are whole.
#[derive(Default)]
#[non_exhaustive]
pub struct Timeline {
    /// Their executions.
    pub store: Store,
    /// One for each track of the store, and then the slots that have only shader data.
    pub slots: Vec<SlotTrack>,
    /// The streamed counters, on the axis that all engines share.
    pub counters: Option<CounterCurves>,
    /// What the scope takes of the waves without instructions that `slots` have.
    untraced_span: Option<Range<Cycle>>,
}

impl Timeline {
    /// From the first cycle that the scope takes of its waves to the last. It is never empty.
    pub fn span(&self) -> Range<Cycle> {
        let traced = self.store.scope_span.as_ref().map(|_| self.store.span());
        let spans = traced.into_iter().chain(self.untraced_span.clone());
        spans.reduce(hull).unwrap_or(self.store.span())
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.store.bytes + self.slots.iter().map(SlotTrack::bytes).sum::<usize>()
    }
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
            let slots = (series.has_markers() || series.has_values())
                .then(|| SlotCollector::new(self.run, &filter, chosen));
            (Packer::new(chosen), (curves, slots))
        };
        let ((packer, (curves, collected)), _) = Pass::second(self.run, &filter).in_parts(make);
        let store = Store::new(packer, &self.listing, model.clock.as_ref());
        let slots = SlotCollector::finish(collected, &store);
        let window = scope.window();
        let untraced_span = (slots.iter().filter_map(SlotTrack::untraced_span).reduce(hull))
            .map(|span| span.start.max(window.start)..span.end.min(window.end))
            .filter(|span| !span.is_empty());
        let is_empty = store.scope_span.is_none() && untraced_span.is_none();
        if is_empty && !scope.takes_whole_dispatches() && !filter.is_without_detail() {
            return Err(filter.empty());
        }
        Ok(Timeline { store, slots, counters: curves.map(|curves| curves.0), untraced_span })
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
