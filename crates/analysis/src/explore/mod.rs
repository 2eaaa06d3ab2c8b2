//! The analyses in the form that the viewer needs: measured once, and asked about many times.
//!
//! This module serves `wavesight-view` of the same release, and is not part of the stable interface.

mod detail;
mod executions;
mod markers;
mod meter;

use wavesight_capture::{Capture, Selection, Sources};

pub use self::detail::{Detail, PairCost, RowCosts};
pub use self::executions::{Awaited, Execution, Interpreter, Kind};
pub use self::markers::MarkerSpan;
pub use self::meter::Meter;
pub use crate::annotate::excerpt::Sums;
use crate::diff::{Diff, Subject};
pub use crate::occupancy::SIMDS;
use crate::report::Measured;
pub use crate::series::{CounterCurves, Ratio};
pub use crate::walk::Times;
use crate::{DispatchReport, Recording, Report, ReportOptions};

/// The report on a capture, from which any dispatch can be had in full.
pub struct Explorer<'a> {
    capture: &'a Capture,
    selection: Selection,
    top: usize,
    /// In full if it is of one run, which so needs no second decoding.
    report: Report,
    is_full: bool,
}

impl<'a> Explorer<'a> {
    /// Decodes the selected dispatches.
    pub fn new(capture: &'a Capture, selection: &Selection, options: &ReportOptions) -> Self {
        let is_full = capture.runs().iter().filter(|run| selection.may_include(run)).count() <= 1;
        let top = if is_full { usize::MAX } else { options.top };
        let report = Report::with(capture, selection, &ReportOptions { top, ..options.clone() });
        Self { capture, selection: selection.clone(), top: options.top, report, is_full }
    }

    /// Its lists are at least as long as the options asked for.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Dispatch number `index`, with lists as long as the options asked for.
    pub fn overview(&self, index: usize) -> DispatchReport {
        self.report.dispatches[index].abridged(self.top)
    }

    /// The recording that holds dispatch number `index`.
    pub fn recording(&self, index: usize) -> Option<&Recording> {
        // Each run that has a dispatch has a recording, in the same order.
        let runs = self.report.dispatches[..=index].chunk_by(|one, next| one.run == next.run);
        self.report.recordings.get(runs.count() - 1)
    }

    /// The utilisations that follow from the counters of that recording.
    pub fn ratios(&self, index: usize) -> Vec<Ratio> {
        let counters = self.recording(index).and_then(|recording| recording.counters.as_ref());
        counters.map(|counters| counters.ratios()).unwrap_or_default()
    }

    /// Dispatch number `index` with every instruction. It may decode its run again.
    pub fn detail(&self, index: usize) -> Detail<'a> {
        let run = &self.capture.runs()[self.report.dispatches[index].run];
        Detail::new(self.in_full(index), run, self.selection.clone())
    }

    fn in_full(&self, index: usize) -> DispatchReport {
        let brief = &self.report.dispatches[index];
        if self.is_full {
            return brief.clone();
        }
        let (run, options) = (&self.capture.runs()[brief.run], crate::survey::options(true));
        let sources = &mut Sources::default();
        let all = Measured::of(run, brief.run, &self.selection, &options, sources).dispatches;
        all.into_iter().find(|one| one.key == brief.key).unwrap_or_else(|| brief.clone())
    }

    /// What [`Diff::of`] gives.
    pub fn diff(&self, after: &Explorer<'_>, top: usize) -> Diff {
        Diff::between([self.subject(), after.subject()], top)
    }

    fn subject(&self) -> Subject<'_> {
        let Self { capture, ref selection, ref report, is_full, .. } = *self;
        Subject {
            capture,
            selection,
            check: &report.check,
            dispatches: &report.dispatches,
            is_full,
        }
    }
}
