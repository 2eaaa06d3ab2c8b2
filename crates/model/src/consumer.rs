//! The shape of every analysis and export: a value that takes in the waves and events of a pass.

use std::collections::BTreeMap;
use std::ops::BitOr;

use wavesight_capture::{Context, DispatchKey};

use wavesight_sqtt::Span;

use crate::{Chunk, Event, Status, WaveEnd, WaveStart};

/// Takes the waves and events of a [`Pass`](crate::Pass).
///
/// A wave arrives in chunks, and the chunks of several waves may alternate, so whatever belongs to
/// one wave goes into [`Self::Wave`]. A consumer sees one trace, and is then merged with those of
/// the other traces in the order of their engines.
pub trait Consumer: Send + Sized {
    /// What it keeps of a wave from its begin to its end.
    type Wave: Send;

    /// Whether it takes [timelines](Self::timeline), which are otherwise left out to save time.
    const TIMELINES: bool = false;

    /// What its chunks have to hold.
    fn needs(&self) -> Needs {
        Needs::EXECUTIONS
    }

    /// A traced wave begins, in the scope or not. After `None` it gets no more of that wave.
    fn begin(&mut self, _start: &WaveStart, _context: &Context<'_>) -> Option<Self::Wave> {
        None
    }

    /// Takes what the wave did next.
    fn chunk(&mut self, _wave: &mut Self::Wave, _chunk: &Chunk<'_>) {}

    /// Takes the wave's next states as AMD's tools define them. They run back to back from its
    /// begin, whatever the scope, and not in step with its chunks.
    fn timeline(&mut self, _wave: &mut Self::Wave, _spans: &[Span]) {}

    /// The wave has had its last chunk.
    fn end(&mut self, _wave: Self::Wave, _end: &WaveEnd<'_>, _context: &Context<'_>) {}

    /// Takes anything else that the trace holds.
    fn event(&mut self, _event: &Event<'_>, _context: &Context<'_>) {}

    /// Takes over what `other` has accumulated.
    fn merge(&mut self, other: Self);
}

/// A [`Consumer`] that may take one trace in parts, on several threads.
///
/// Any wave may then go to any of several consumers, and the merged result must not depend on
/// that. Each of them gets [`Event::Settled`] for its own waves, and one gets all other events.
pub trait InParts: Consumer {}

/// What a pass has to work out for its consumers, beyond the trace entries. Each takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs(u8);

impl Needs {
    /// Only [`Chunk::entries`], unless the scope cannot be applied without more.
    pub const ENTRIES: Self = Self(0);
    /// The executions and their releases.
    pub const EXECUTIONS: Self = Self(1);
    /// The executions, and [`Chunk::freed`].
    pub const FREED: Self = Self(1 | 2);
    /// The executions, and in a second pass the [`LoopEvent`](crate::LoopEvent)s.
    pub const LOOP_EVENTS: Self = Self(1 | 4);

    /// The executions, even of the waves that lie outside the scope and the selected dispatches.
    pub const EVERY_WAVE: Self = Self(1 | 8);

    /// A [`WaveStart::status`] that tells the complete waves of a dispatch from its others.
    pub const STATUS: Self = Self(16);

    /// An [`Event::Settled`] that keeps up with the trace, even while a long wave is quiet.
    pub const SETTLED: Self = Self(32);

    pub(crate) fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// No consumer at all.
impl Consumer for () {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn merge(&mut self, (): Self) {}
}

impl InParts for () {}

/// Two consumers in one pass.
impl<A: Consumer, B: Consumer> Consumer for (A, B) {
    type Wave = (Option<A::Wave>, Option<B::Wave>);

    const TIMELINES: bool = A::TIMELINES || B::TIMELINES;

    fn needs(&self) -> Needs {
        self.0.needs() | self.1.needs()
    }

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<Self::Wave> {
        let both = (self.0.begin(start, context), self.1.begin(start, context));
        (both.0.is_some() || both.1.is_some()).then_some(both)
    }

    #[inline]
    fn chunk(&mut self, wave: &mut Self::Wave, chunk: &Chunk<'_>) {
        wave.0.iter_mut().for_each(|wave| self.0.chunk(wave, chunk));
        wave.1.iter_mut().for_each(|wave| self.1.chunk(wave, chunk));
    }

    fn timeline(&mut self, wave: &mut Self::Wave, spans: &[Span]) {
        wave.0.iter_mut().for_each(|wave| self.0.timeline(wave, spans));
        wave.1.iter_mut().for_each(|wave| self.1.timeline(wave, spans));
    }

    fn end(&mut self, wave: Self::Wave, end: &WaveEnd<'_>, context: &Context<'_>) {
        wave.0.into_iter().for_each(|wave| self.0.end(wave, end, context));
        wave.1.into_iter().for_each(|wave| self.1.end(wave, end, context));
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        self.0.event(event, context);
        self.1.event(event, context);
    }

    fn merge(&mut self, other: Self) {
        self.0.merge(other.0);
        self.1.merge(other.1);
    }
}

impl<A: InParts, B: InParts> InParts for (A, B) {}

/// A consumer that may be turned off.
impl<C: Consumer> Consumer for Option<C> {
    type Wave = C::Wave;

    const TIMELINES: bool = C::TIMELINES;

    fn needs(&self) -> Needs {
        self.as_ref().map_or(Needs::ENTRIES, C::needs)
    }

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<C::Wave> {
        self.as_mut()?.begin(start, context)
    }

    #[inline]
    fn chunk(&mut self, wave: &mut C::Wave, chunk: &Chunk<'_>) {
        self.iter_mut().for_each(|inner| inner.chunk(wave, chunk));
    }

    fn timeline(&mut self, wave: &mut C::Wave, spans: &[Span]) {
        self.iter_mut().for_each(|inner| inner.timeline(wave, spans));
    }

    fn end(&mut self, wave: C::Wave, end: &WaveEnd<'_>, context: &Context<'_>) {
        if let Some(inner) = self {
            inner.end(wave, end, context);
        }
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        self.iter_mut().for_each(|inner| inner.event(event, context));
    }

    fn merge(&mut self, other: Self) {
        match (self, other) {
            (Some(ours), Some(theirs)) => ours.merge(theirs),
            (ours @ None, theirs) => *ours = theirs,
            (Some(_), None) => {}
        }
    }
}

impl<C: InParts> InParts for Option<C> {}

/// One consumer for each selected dispatch that ran a wave on any compute unit, in launch order.
///
/// Each gets the waves of its dispatch with their starts and ends, and every [`Event::Settled`]
/// and [`Event::TraceEnd`]. Other events belong to a whole engine, and go to none of them.
#[derive(Default)]
pub struct PerDispatch<C>(pub BTreeMap<DispatchKey, C>);

impl<C: Consumer + Default> Consumer for PerDispatch<C> {
    type Wave = (DispatchKey, C::Wave);

    const TIMELINES: bool = C::TIMELINES;

    fn needs(&self) -> Needs {
        C::default().needs()
    }

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<Self::Wave> {
        let key = start.dispatch?;
        Some((key, self.0.entry(key).or_default().begin(start, context)?))
    }

    #[inline]
    fn chunk(&mut self, (key, wave): &mut Self::Wave, chunk: &Chunk<'_>) {
        self.0.entry(*key).or_default().chunk(wave, chunk);
    }

    fn timeline(&mut self, (key, wave): &mut Self::Wave, spans: &[Span]) {
        self.0.entry(*key).or_default().timeline(wave, spans);
    }

    fn end(&mut self, (key, wave): Self::Wave, end: &WaveEnd<'_>, context: &Context<'_>) {
        self.0.entry(key).or_default().end(wave, end, context);
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        match event {
            // Untraced waves that were already running belong to no dispatch of this capture.
            Event::Start { wave, .. } | Event::End { wave, .. } => {
                if let Some(key) = wave.dispatch.filter(|key| !key.was_already_running()) {
                    self.0.entry(key).or_default().event(event, context);
                }
            }
            Event::Settled(_) | Event::TraceEnd => {
                self.0.values_mut().for_each(|inner| inner.event(event, context));
            }
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        for (key, theirs) in other.0 {
            match self.0.get_mut(&key) {
                Some(ours) => ours.merge(theirs),
                None => drop(self.0.insert(key, theirs)),
            }
        }
    }
}

impl<C: InParts + Default> InParts for PerDispatch<C> {}

/// Gives a consumer only the measured waves of a dispatch: the complete ones or, if there is none,
/// all that have instructions. When a long kernel fills the buffer, those are all there is.
#[derive(Default)]
pub struct Measured<C> {
    complete: Option<C>,
    /// A first pass has to keep these until it has seen a complete wave.
    others: Option<C>,
}

impl<C> Measured<C> {
    /// The consumer, unless no wave has instructions.
    pub fn into_inner(self) -> Option<C> {
        self.complete.or(self.others)
    }

    fn side(&mut self, is_complete: bool) -> &mut Option<C> {
        if is_complete { &mut self.complete } else { &mut self.others }
    }
}

impl<C: Consumer + Default> Consumer for Measured<C> {
    type Wave = (bool, C::Wave);

    const TIMELINES: bool = C::TIMELINES;

    fn needs(&self) -> Needs {
        C::default().needs() | Needs::STATUS
    }

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<Self::Wave> {
        // A second pass knows which waves are measured, and needs no other side.
        let is_complete = start.status == Status::Complete || start.number.is_some();
        if !start.may_be_measured || (!is_complete && self.complete.is_some()) {
            return None;
        }
        self.others.take_if(|_| is_complete);
        Some((is_complete, self.side(is_complete).get_or_insert_default().begin(start, context)?))
    }

    #[inline]
    fn chunk(&mut self, (is_complete, wave): &mut Self::Wave, chunk: &Chunk<'_>) {
        self.side(*is_complete).chunk(wave, chunk);
    }

    fn timeline(&mut self, (is_complete, wave): &mut Self::Wave, spans: &[Span]) {
        self.side(*is_complete).timeline(wave, spans);
    }

    fn end(&mut self, (is_complete, wave): Self::Wave, end: &WaveEnd<'_>, context: &Context<'_>) {
        self.side(is_complete).end(wave, end, context);
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        self.complete.event(event, context);
        self.others.event(event, context);
    }

    fn merge(&mut self, other: Self) {
        self.complete.merge(other.complete);
        match self.complete {
            Some(_) => self.others = None,
            None => self.others.merge(other.others),
        }
    }
}

impl<C: InParts + Default> InParts for Measured<C> {}
