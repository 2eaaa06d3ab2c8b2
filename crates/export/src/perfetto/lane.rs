//! Nested slices on one track, cut to a window of time.

use std::ops::Range;

use wavesight_sqtt::Cycle;

use super::canvas::{Canvas, ExecutionSlice, Label, Track};

/// A slice that begins before the window is drawn only once it is known to reach into it.
pub(super) struct Lane<'a> {
    track: Track,
    window: Range<Cycle>,
    open: Vec<Label<'a>>,
    /// How many of `open` have been drawn.
    drawn: usize,
    /// The latest time. A damaged trace cannot set it back.
    now: Cycle,
}

impl<'a> Lane<'a> {
    pub fn new(track: Track, window: Range<Cycle>) -> Self {
        Self { track, window, open: Vec::new(), drawn: 0, now: Cycle::MIN }
    }

    pub fn enter(&mut self, canvas: &mut Canvas<'a>, time: Cycle, label: Label<'a>) {
        if self.advance(canvas, time) {
            self.reveal(canvas);
            canvas.begin(self.track, self.now, &label);
            self.drawn += 1;
        }
        self.open.push(label);
    }

    pub fn point(&mut self, canvas: &mut Canvas<'a>, time: Cycle, label: &Label<'a>) {
        if self.advance(canvas, time) {
            self.reveal(canvas);
            canvas.instant(self.track, self.now, label);
        }
    }

    pub fn leave(&mut self, canvas: &mut Canvas<'a>, time: Cycle) {
        self.advance(canvas, time);
        if self.open.pop().is_some() && self.drawn > self.open.len() {
            self.drawn -= 1;
            canvas.end(self.track, self.now.min(self.window.end));
        }
    }

    /// Draws what is seen of `slice`, which holds no other.
    #[inline]
    pub fn execution(&mut self, canvas: &mut Canvas<'a>, mut slice: ExecutionSlice<'_>) {
        self.reveal(canvas);
        slice.cycles =
            slice.cycles.start.max(self.window.start)..slice.cycles.end.min(self.window.end);
        canvas.execution(self.track, &slice);
    }

    /// Moves on to `time`, and says whether that is in the window.
    fn advance(&mut self, canvas: &mut Canvas<'a>, time: Cycle) -> bool {
        if self.now <= self.window.start && self.window.start < time {
            self.reveal(canvas);
        }
        self.now = self.now.max(time);
        self.window.contains(&self.now)
    }

    #[inline]
    fn reveal(&mut self, canvas: &mut Canvas<'a>) {
        for label in &self.open[self.drawn..] {
            canvas.begin(self.track, self.window.start, label);
        }
        self.drawn = self.open.len();
    }
}
