//! The dispatches of a capture, with every instruction's costs for only those that are asked for.

use wavesight_capture::{Capture, Run, Selection, Sources};

use crate::check::Health;
use crate::diff::Subject;
use crate::report::Measured;
use crate::{DispatchReport, Report, ReportOptions};

pub(crate) struct Survey<'a> {
    capture: &'a Capture,
    selection: &'a Selection,
    /// In full if they are of one run, which so needs no second decoding.
    pub dispatches: Vec<DispatchReport>,
    is_full: bool,
    /// The last run that was decoded in full.
    detailed: Vec<DispatchReport>,
}

pub(crate) fn options(is_full: bool) -> ReportOptions {
    let top = if is_full { usize::MAX } else { 0 };
    ReportOptions { top, hidden_latency: Some(false), ..ReportOptions::default() }
}

impl<'a> Survey<'a> {
    pub fn of(capture: &'a Capture, selection: &'a Selection) -> (Self, Health) {
        let is_full = capture.runs().iter().filter(|run| selection.may_include(run)).count() <= 1;
        let Report { check, dispatches, .. } = Report::with(capture, selection, &options(is_full));
        (Self { capture, selection, dispatches, is_full, detailed: Vec::new() }, check)
    }

    /// It as one side of a comparison, with the verdict `check` on it.
    pub fn subject<'s>(&'s self, check: &'s Health) -> Subject<'s> {
        let Self { capture, selection, ref dispatches, is_full, .. } = *self;
        Subject { capture, selection, check, dispatches, is_full }
    }

    /// Dispatch number `index` with all its lists whole, and its run.
    pub fn in_full(&mut self, index: usize) -> (&DispatchReport, &'a Run) {
        let brief = &self.dispatches[index];
        let run = &self.capture.runs()[brief.run];
        if !self.is_full && self.detailed.first().is_none_or(|one| one.run != brief.run) {
            self.detailed = Measured::of(
                run,
                brief.run,
                self.selection,
                &options(true),
                &mut Sources::default(),
            )
            .dispatches;
        }
        (self.detailed.iter().find(|one| one.key == brief.key).unwrap_or(brief), run)
    }
}
