//! Builds a wave's timeline.

use crate::{Cycle, Span, State};

/// How a duration beyond 2^31 is stored: gfx9 wraps like AMD's decoder, later ones saturate.
#[inline(always)]
pub(crate) fn narrow<const SATURATE: bool>(cycles: Cycle) -> i32 {
    if SATURATE { cycles.clamp(i32::MIN.into(), i32::MAX.into()) as i32 } else { cycles as i32 }
}

/// A timeline that writes a span only when the state changes.
#[derive(Clone, Debug)]
pub(crate) struct Timeline<const SATURATE: bool> {
    pub state: State,
    /// The latest time at which the wave is known to be in `state`.
    pub since: Cycle,
    /// The time up to which `spans` are written.
    written: Cycle,
    /// The state of the last of `spans`.
    last_written: Option<State>,
    spans: Vec<Span>,
}

impl<const SATURATE: bool> Timeline<SATURATE> {
    pub fn new(begin: Cycle, spans: Vec<Span>) -> Self {
        Self { state: State::Idle, since: begin, written: begin, last_written: None, spans }
    }

    /// Stays in the present state until `time`, if that is later, and then changes to `state`.
    #[inline(always)]
    pub fn enter(&mut self, state: State, time: Cycle) {
        self.since = self.since.max(time);
        if state != self.state {
            self.write();
            self.state = state;
        }
    }

    #[inline(always)]
    fn write(&mut self) {
        let cycles = self.since - self.written;
        self.written = self.since;
        if self.last_written != Some(self.state) && (1..=i32::MAX.into()).contains(&cycles) {
            self.push(self.state, cycles as i32);
        } else if cycles > 0 {
            self.lengthen(cycles);
        }
    }

    #[inline(always)]
    fn push(&mut self, state: State, duration: i32) {
        self.spans.push(Span { state, duration });
        self.last_written = Some(state);
    }

    #[inline(never)]
    fn lengthen(&mut self, cycles: Cycle) {
        match self.spans.last_mut() {
            Some(last) if last.state == self.state => {
                last.duration = narrow::<SATURATE>(Cycle::from(last.duration) + cycles);
            }
            _ => self.push(self.state, narrow::<SATURATE>(cycles)),
        }
    }

    /// Adds a span of its own from `start` to `end`, even if the one before has the same state.
    #[inline(always)]
    pub fn append(&mut self, state: State, start: Cycle, end: Cycle) {
        self.since = self.since.max(start);
        self.write();
        self.push(state, narrow::<SATURATE>(end - start));
        (self.since, self.written) = (end, end);
    }

    /// Takes back everything after `time`.
    pub fn rewind(&mut self, time: Cycle) {
        self.write();
        while let Some(last) = self.spans.last_mut() {
            self.since -= Cycle::from(last.duration);
            if self.since <= time {
                last.duration = narrow::<SATURATE>(time - self.since);
                self.since = time;
                break;
            }
            self.spans.pop();
        }
        self.written = self.since;
        self.last_written = self.spans.last().map(|last| last.state);
    }

    /// Changes the state of the time from `since` on, without writing a span.
    pub fn force(&mut self, state: State) {
        self.enter(state, self.since);
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.since <= self.written
    }

    pub fn finish(&mut self) -> Vec<Span> {
        self.write();
        std::mem::take(&mut self.spans)
    }
}
