//! Nested slices on one track, cut to a window of time.

use std::ops::Range;

use wavesight_sqtt::Cycle;

use super::canvas::{Canvas, Label, Track};

/// Whether a slice over `cycles` is seen in `window`.
pub(super) fn is_seen(cycles: &Range<Cycle>, window: &Range<Cycle>) -> bool {
    cycles.start < window.end && (cycles.start >= window.start || cycles.end > window.start)
}

/// A slice that begins before the window is drawn only once it is known to reach into it.
pub(super) struct Lane<'a> {
    pub track: Track,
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

    pub fn enter(&mut self, canvas: &mut impl Canvas<'a>, time: Cycle, label: Label<'a>) {
        if self.advance(canvas, time) {
            self.reveal(canvas);
            canvas.begin(self.track, self.now, &label);
            self.drawn += 1;
        }
        self.open.push(label);
    }

    pub fn point(&mut self, canvas: &mut impl Canvas<'a>, time: Cycle, label: &Label<'a>) {
        if self.advance(canvas, time) {
            self.reveal(canvas);
            canvas.instant(self.track, self.now, label);
        }
    }

    pub fn leave(&mut self, canvas: &mut impl Canvas<'a>, time: Cycle) {
        self.advance(canvas, time);
        if self.open.pop().is_some() && self.drawn > self.open.len() {
            self.drawn -= 1;
            canvas.end(self.track, self.now.min(self.window.end));
        }
    }

    /// Makes room for a slice over `cycles` that holds no other, and gives what is seen of it.
    #[inline]
    pub fn leaf(
        &mut self,
        canvas: &mut impl Canvas<'a>,
        cycles: Range<Cycle>,
    ) -> Option<Range<Cycle>> {
        is_seen(&cycles, &self.window).then(|| {
            self.reveal(canvas);
            cycles.start.max(self.window.start)..cycles.end.min(self.window.end)
        })
    }

    /// Moves on to `time`, and says whether that is in the window.
    fn advance(&mut self, canvas: &mut impl Canvas<'a>, time: Cycle) -> bool {
        if self.now <= self.window.start && self.window.start < time {
            self.reveal(canvas);
        }
        self.now = self.now.max(time);
        self.window.contains(&self.now)
    }

    #[inline]
    fn reveal(&mut self, canvas: &mut impl Canvas<'a>) {
        for label in &self.open[self.drawn..] {
            canvas.begin(self.track, self.window.start, label);
        }
        self.drawn = self.open.len();
    }
}
