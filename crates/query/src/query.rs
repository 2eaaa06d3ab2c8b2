//! The questions that can be asked of a capture.

use rayon::prelude::*;
use wavesight_analysis::annotate::{self, Annotation};
use wavesight_analysis::check::{self, Health, Kind};
use wavesight_analysis::diff::Diff;
use wavesight_analysis::{DispatchReport, Report, ReportOptions};
use wavesight_capture::{Capture, Selection};

use crate::choices::Choice;
use crate::{Answer, Checked, Error, Listed, Warning};

/// An opened capture, and the dispatches of it that are asked about.
#[derive(Clone)]
#[non_exhaustive]
pub struct Query<'a> {
    /// The capture.
    pub capture: &'a Capture,
    /// Its dispatches that count.
    pub selection: Selection,
}

impl<'a> Query<'a> {
    /// Asks about the `selection` of `capture`. Nothing is decoded yet.
    pub fn new(capture: &'a Capture, selection: Selection) -> Self {
        Self { capture, selection }
    }

    /// Where each dispatch spends its cycles.
    pub fn report(&self, options: &ReportOptions) -> Result<Answer<Report>, Error> {
        let report = Report::with(self.capture, &self.selection, options);
        Ok(Answer { warnings: self.accept(&report.check)?, value: report })
    }

    /// Whether the capture is sound. Damage is its result, so it gives no warnings.
    pub fn check(&self, list_waves: bool) -> Result<Checked, Error> {
        let (health, waves) = check::run(self.capture, &self.selection, list_waves);
        self.require_match(&health)?;
        // What we cannot read, we cannot judge either.
        let beyond_us = |kind| matches!(kind, Kind::Unsupported | Kind::Unreadable | Kind::Packed);
        if health.findings.iter().all(|one| beyond_us(one.kind)) {
            require_trace(&health)?;
        }
        Ok(Checked { health, waves: list_waves.then_some(waves) })
    }

    /// The listing and source of the dispatch with the most wave time, with their costs.
    pub fn annotate(&self, options: &annotate::Options) -> Result<Answer<Annotation>, Error> {
        let (annotation, health) = Annotation::of(self.capture, &self.selection, options);
        let warnings = self.accept(&health)?;
        match annotation {
            Ok(value) => Ok(Answer { value, warnings }),
            Err(cause) => Err(Error::Annotate { cause, warnings }),
        }
    }

    /// What changed from this capture to `after`, with `top` rows in each list and at least one
    /// pair of kernels. Errors call the two captures by their `names`.
    pub fn diff(&self, after: &Self, names: [&str; 2], top: usize) -> Result<Answer<Diff>, Error> {
        let diff =
            Diff::of((self.capture, &self.selection), (after.capture, &after.selection), top);
        let mut warnings = Vec::new();
        for (query, health, name) in
            [(self, &diff.check_before, names[0]), (after, &diff.check_after, names[1])]
        {
            warnings.extend(query.accept(health).map_err(|error| error.in_capture(name))?);
            if health.instructions == 0 {
                return Err(Error::NothingMeasured { warnings }.in_capture(name));
            }
        }
        if diff.dispatches.is_empty() {
            let kernels = [&diff.only_before, &diff.only_after]
                .map(|sides| sides.iter().map(|side| side.kernel.clone()).collect());
            return Err(Error::NoCommonKernel { kernels, warnings });
        }
        Ok(Answer { value: diff, warnings })
    }

    /// Every selected dispatch that ran a wave, by process and then launch.
    pub fn dispatches(&self) -> Result<Answer<Vec<Listed>>, Error> {
        let (value, health) = self.list();
        Ok(Answer { value, warnings: self.accept(&health)? })
    }

    /// The warnings for a result whose decoding found `health`, such as an export. It fails if the
    /// files have changed meanwhile, if no dispatch matches, or if no trace could be read.
    pub fn accept(&self, health: &Health) -> Result<Vec<Warning>, Error> {
        self.require_match(health)?;
        require_trace(health)?;
        Ok(Warning::all_of(health))
    }

    fn list(&self) -> (Vec<Listed>, Health) {
        let mut options = ReportOptions::default();
        options.hidden_latency = Some(false);
        let runs = self.capture.runs().par_iter().filter(|run| self.selection.may_include(run));
        let runs = runs.filter_map(|run| {
            let (reports, health) = DispatchReport::of_run(run, &self.selection, &options)?;
            let listed = |report| Listed { file: run.first_file().into(), report };
            Some((Vec::from_iter(reports.into_iter().map(listed)), health))
        });
        let (listed, verdicts): (Vec<_>, Vec<_>) = runs.unzip();
        (listed.into_iter().flatten().collect(), Health::of(self.capture, verdicts))
    }

    fn require_match(&self, health: &Health) -> Result<(), Error> {
        self.capture.watch().require_unchanged().map_err(Error::Changed)?;
        if health.runs > 0 || self.capture.runs().is_empty() {
            return Ok(());
        }
        let (all, health) = Self::new(self.capture, Selection::default()).list();
        require_trace(&health)?;
        Err(Error::NoMatch {
            kernel: self.selection.kernel.clone(),
            dispatch: self.selection.dispatch,
            available: all.iter().map(|one| Choice::of(&one.report)).collect(),
        })
    }
}

fn require_trace(health: &Health) -> Result<(), Error> {
    if health.traces > 0 || health.findings.is_empty() {
        return Ok(());
    }
    Err(Error::NoTrace { diagnostics: health.findings.clone() })
}
