//! Builds a wave's timeline.

use crate::pieces::OPEN_ENTRIES;
use crate::{Cycle, Span, State};

/// No entry comes with more than four spans, so a rewind never goes back further than this.
const OPEN_SPANS: usize = 4 * OPEN_ENTRIES + 16;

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

    /// Does what [`Self::enter`] does, without making a call. Returns false, having done nothing,
    /// where spans would merge, overflow or need more room.
    #[inline(always)]
    pub fn try_enter(&mut self, state: State, time: Cycle) -> bool {
        let since = self.since.max(time);
        let cycles = since - self.written;
        if state != self.state {
            if self.last_written == Some(self.state)
                || cycles > i32::MAX.into()
                || self.spans.len() == self.spans.capacity()
            {
                return false;
            } else if cycles > 0 {
                self.push(self.state, cycles as i32);
            }
            (self.state, self.written) = (state, since);
        }
        self.since = since;
        true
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

    /// Adds `count` stalls and waits to a wave that has otherwise executed. Each is a state, a start that
    /// is not before `since`, and a later end.
    #[inline]
    pub fn interrupt(
        &mut self,
        count: usize,
        mut all: impl Iterator<Item = (State, Cycle, Cycle)>,
    ) {
        // Only the first can have to merge, as each ends after any stall before it has.
        match all.next() {
            Some((State::Wait, start, end)) => self.append(State::Wait, start, end),
            Some((state, start, end)) => {
                self.enter(state, start);
                self.enter(State::Exec, end);
            }
            None => return,
        }
        let (first, mut written) = (self.spans.len(), self.written);
        self.spans.resize(first + 2 * count, Span { state: State::Exec, duration: 0 });
        let (spans, mut next) = (&mut self.spans[..], first);
        for (state, start, end) in all {
            spans[next].duration = narrow::<SATURATE>(start - written);
            next += usize::from(start > written);
            spans[next] = Span { state, duration: narrow::<SATURATE>(end - start) };
            (next, written) = (next + 1, end);
        }
        self.spans.truncate(next);
        (self.since, self.written) = (written, written);
        self.last_written = self.spans.last().map(|last| last.state);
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

    /// Moves the spans that no later token can change to `piece`.
    pub fn give(&mut self, piece: &mut Vec<Span>) {
        piece.extend(self.spans.drain(..self.spans.len().saturating_sub(OPEN_SPANS)));
    }

    pub fn finish(&mut self) -> Vec<Span> {
        self.write();
        std::mem::take(&mut self.spans)
    }
}
