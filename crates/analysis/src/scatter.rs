//! Deals the waves of a trace out to several folds, to test that the division does not matter.

use wavesight_capture::{Capture, Context, Fold, Options, Run};
use wavesight_sqtt::{Record, Wave};

struct Scatter<F> {
    folds: Vec<F>,
    waves: usize,
    /// The fold that gets the other records.
    surveyor: usize,
}

impl<F: Fold> Fold for Scatter<F> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        self.waves += 1;
        let count = self.folds.len();
        self.folds[self.waves % count].wave(wave, context);
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        if !matches!(record, Record::Progress(_)) {
            self.folds[self.surveyor].record(record, context);
        }
    }

    fn merge(&mut self, other: Self) {
        self.folds.extend(other.folds);
    }
}

pub fn example() -> Capture {
    Capture::open(&[wavesight_synth::example::directory()], &Options::default()).unwrap()
}

/// `run` folded in several ways, the first of which is undivided.
pub fn divisions<F: Fold>(run: &Run, make: impl Fn() -> F + Sync) -> [F; 3] {
    [(1, 0), (3, 0), (5, 2)].map(|(count, surveyor)| {
        let scatter =
            || Scatter { folds: (0..count).map(|_| make()).collect(), waves: 0, surveyor };
        let mut folds = run.fold(scatter).fold.folds.into_iter();
        let mut all = folds.next().unwrap();
        folds.for_each(|fold| all.merge(fold));
        all
    })
}
