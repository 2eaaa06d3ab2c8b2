//! The questions that can be asked of a capture.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use wavesight_analysis::annotate::{self, Annotation};
use wavesight_analysis::check::{self, Health, Kind};
use wavesight_analysis::diff::{Diff, LaunchRef, Subject};
use wavesight_analysis::replay::{Edit, WhatIf};
use wavesight_analysis::{
    AnalysisOptions, DispatchAnalysis, DispatchSummary, Profile, Report, RunAnalysis, words,
};
use wavesight_capture::{Capture, Position, Run, Selection, Sources};
use wavesight_model::{Filter, Scope, ScopeError};

use crate::choices::Choice;
use crate::report::DispatchRow;
use crate::survey::Purpose;
use crate::{Answer, Checked, Error, Listed, OpenDispatch, Survey, Warning};

/// An opened capture, and the part of it that is asked about.
///
/// `report` and `check` keep nothing. The other questions share one first pass.
pub struct Query<'a> {
    /// The capture.
    pub capture: &'a Capture,
    scope: Scope,
    options: AnalysisOptions,
    survey: OnceLock<Survey>,
}

impl<'a> Query<'a> {
    /// Asks about what `scope` takes of `capture`. Nothing is decoded yet.
    pub fn new(capture: &'a Capture, scope: Scope) -> Self {
        Self::with_options(capture, scope, AnalysisOptions::costs_only())
    }

    /// Like [`new`](Self::new), with a first pass that measures what `options` ask for.
    pub fn with_options(capture: &'a Capture, scope: Scope, options: AnalysisOptions) -> Self {
        Self { capture, scope, options, survey: OnceLock::new() }
    }

    /// What it asks about.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Where each dispatch spends its cycles, with `top` rows in each list.
    pub fn report(&self, top: usize) -> Result<Answer<Report>, Error> {
        let (report, error) = Report::within(self.capture, &self.scope, &self.options, top);
        let health = report.check.clone();
        let answer = self.answer(&health, error.map_or(Ok(report), Err))?;
        let mut dispatches = answer.value.dispatches.iter();
        match dispatches.clone().next() {
            Some(first) if dispatches.all(|one| one.contradicts_named_gpu) => {
                Err(Error::OtherGpu { target: first.target.clone() })
            }
            _ => Ok(answer),
        }
    }

    /// Whether the traces that hold the scope are sound. Damage is its result, so it gives no warnings.
    pub fn check(&self, list_waves: bool) -> Result<Checked, Error> {
        let checked = check::run(self.capture, &self.scope, list_waves);
        let (health, waves) =
            checked.map_err(|cause| Error::EmptyScope { cause, warnings: Vec::new() })?;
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
        let survey = self.survey();
        let costliest =
            self.costliest().and_then(|nth| Some((self.run_of(nth), self.analysis(nth)?)));
        let annotation =
            costliest.ok_or(ScopeError::NoInstructions).and_then(|(run, (analysis, index))| {
                let mut annotation = Annotation::of(run, &analysis, index, &self.scope, options)?;
                annotation.other_dispatches =
                    survey.dispatches.iter().filter(|one| one.waves() > 0).count() as u64 - 1;
                Ok(annotation)
            });
        self.answer(&survey.health, annotation)
    }

    /// What the combination `edits` would gain in the dispatch with the most wave time or, without
    /// any, what each edit that applies would. Of the scope, only the dispatches and engines count.
    pub fn what_if(&self, edits: &[Edit]) -> Result<Answer<WhatIf>, Error> {
        let survey = self.survey();
        let costliest =
            self.costliest().and_then(|nth| Some((self.run_of(nth), self.analysis(nth)?)));
        let chosen =
            costliest.ok_or(ScopeError::NoInstructions).and_then(|(run, (analysis, index))| {
                let waves = analysis.model.dispatches[index].waves.all();
                let known = BTreeSet::from_iter(waves.iter().map(|wave| wave.engine));
                if let Some(&engine) = self.scope.engines.first()
                    && !known.iter().any(|&it| self.scope.takes_engine(it))
                {
                    return Err(ScopeError::NoSuchEngine {
                        engine,
                        known: known.into_iter().collect(),
                    });
                }
                Ok(WhatIf::of(run, &analysis, index, &self.scope.engines, edits))
            });
        let Answer { value, warnings } = self.answer(&survey.health, chosen)?;
        self.require_possible_gpu()?;
        let mut value = value.map_err(Error::Edit)?;
        value.other_dispatches = survey.dispatches.len() as u64 - 1;
        Ok(Answer { value, warnings })
    }

    /// What changed from this capture to `after`, with `top` rows in each list and at least one
    /// pair of kernels. Errors call the two captures by their `names`.
    pub fn diff(&self, after: &Self, names: [&str; 2], top: usize) -> Result<Answer<Diff>, Error> {
        let (diff, error) = self.compare(after, top);
        let mut warnings = Vec::new();
        for (query, health, name) in
            [(self, &diff.check_before, names[0]), (after, &diff.check_after, names[1])]
        {
            warnings.extend(query.accept(health).map_err(|error| error.in_capture(name))?);
            if health.instructions == 0 {
                return Err(Error::NothingMeasured { warnings }.in_capture(name));
            }
        }
        if let Some((side, cause)) = error {
            return Err(Error::EmptyScope { cause, warnings }.in_capture(names[side]));
        }
        if diff.dispatches.is_empty() {
            let kernels = [&diff.only_before, &diff.only_after]
                .map(|sides| sides.iter().map(|side| side.kernel.clone()).collect());
            return Err(Error::NoCommonKernel { kernels, warnings });
        }
        Self::require_named_gpu([self, after].map(Self::subject))?;
        Ok(Answer { value: diff, warnings })
    }

    /// Every selected dispatch that ran a wave, by process and then launch.
    pub fn dispatches(&self) -> Result<Answer<Vec<Listed>>, Error> {
        let survey = self.survey();
        let listed = survey.dispatches.iter().enumerate().map(|(nth, summary)| Listed {
            file: self.run_of(nth).first_file().into(),
            summary: summary.clone(),
        });
        self.answer(&survey.health, Ok(listed.collect()))
    }

    /// The selected dispatches, as the table of them shows each.
    pub fn dispatch_rows(&self) -> Vec<DispatchRow> {
        let rows = self.survey().dispatches.iter().enumerate().map(|(nth, one)| {
            let choice = Choice::in_run(self.run_of(nth), &one.number, &one.kernel);
            let DispatchSummary { instructions, wave_cycles, matrix_utilisation, bound, .. } = *one;
            let (time, waves) = (one.time(), one.waves());
            DispatchRow {
                choice,
                time,
                waves,
                instructions,
                wave_cycles,
                matrix_utilisation,
                bound,
            }
        });
        rows.collect()
    }

    /// The first pass over the selected runs, which it makes if it has not.
    pub fn survey(&self) -> &Survey {
        self.survey_for(Purpose::Browsing)
    }

    pub(crate) fn survey_for(&self, purpose: Purpose) -> &Survey {
        self.survey.get_or_init(|| {
            Survey::of(self.capture, &self.scope.dispatches, &self.options, purpose)
        })
    }

    /// The dispatch that commands show if they show one: of those that the scope takes anything
    /// of, the one with the most wave time or, without instructions, kernel time. If it takes
    /// nothing, that of all.
    pub fn costliest(&self) -> Option<usize> {
        let is_taken = |nth: &&usize| {
            self.scope.takes_whole_dispatches()
                || self.analysis(**nth).is_some_and(|(analysis, index)| {
                    Filter::new(&analysis.model, &self.scope, [&analysis.model.dispatches[index]])
                        .is_ok()
                })
        };
        let ranked = self.survey().ranked();
        ranked.iter().find(is_taken).or(ranked.first()).copied()
    }

    /// The run of dispatch number `nth` of the survey.
    pub fn run_of(&self, nth: usize) -> &'a Run {
        &self.capture.runs()[self.survey().run_of(nth)]
    }

    /// The index among the survey's folders of that of dispatch number `nth`, if there are several.
    pub fn folder_of(&self, nth: usize) -> Option<usize> {
        let path = self.run_of(nth).path();
        self.survey().folders.binary_search_by(|folder| folder.path.as_path().cmp(path)).ok()
    }

    /// Dispatch number `nth` of the survey in full; `None` only if its files have changed since.
    pub fn open(&self, nth: usize) -> Option<OpenDispatch<'a>> {
        let (analysis, index) = self.analysis(nth)?;
        Some(OpenDispatch::new(self.run_of(nth), analysis, index))
    }

    /// What [`diff`](Self::diff) gives, whatever state the captures are in. If the scope takes
    /// nothing of any pair of kernels, the error says on which side, and why.
    pub fn compare(&self, after: &Self, top: usize) -> (Diff, Option<(usize, ScopeError)>) {
        let sides = [self, after];
        if !std::ptr::eq(self, after) {
            rayon::join(
                || self.survey_for(Purpose::Comparing),
                || after.survey_for(Purpose::Comparing),
            );
        }
        let subjects = sides.map(Self::subject);
        let errors = [OnceLock::new(), OnceLock::new()];
        let mut diff = Diff::between(
            subjects,
            |side, launches| sides[side].analyse(launches, &errors[side]),
            top,
        );
        diff.scope = self.scope.describe(words::number);
        let error = errors
            .into_iter()
            .enumerate()
            .find_map(|(side, error)| Some((side, error.into_inner()?)));
        let error = error.filter(|_| diff.dispatches.iter().all(|pair| !pair.is_in_scope));
        (diff, error)
    }

    /// What changed from one dispatch of the survey to another, as if each were a capture.
    pub fn compare_dispatches(&self, chosen: [usize; 2], top: usize) -> Diff {
        let (survey, whole) = (self.survey(), self.subject());
        let subjects = chosen.map(|nth| {
            let folder = self.folder_of(nth).map(|index| &survey.folders[index]);
            Subject {
                check: folder.map_or(whole.check, |folder| &folder.health),
                has_faults: folder.map_or(whole.has_faults, |folder| folder.has_faults),
                dispatches: &survey.dispatches[nth..=nth],
                copies: &[false],
            }
        });
        let analyse = |side: usize, launches: &[LaunchRef]| {
            let launches = launches.iter().map(|&(_, key)| (chosen[side], key));
            self.analyse(&Vec::from_iter(launches), &OnceLock::new())
        };
        let mut diff = Diff::between(subjects, analyse, top);
        diff.scope = self.scope.describe(words::number);
        diff
    }

    /// The warnings for a result whose decoding found `health`, such as an export. It fails if the
    /// files have changed meanwhile, if no dispatch matches, or if no trace could be read.
    pub fn accept(&self, health: &Health) -> Result<Vec<Warning>, Error> {
        self.require_match(health)?;
        require_trace(health)?;
        Ok(Warning::all_of(health))
    }

    /// Its selected dispatches, as a comparison takes them.
    pub(crate) fn subject(&self) -> Subject<'_> {
        let Survey { health, dispatches, copies, .. } = self.survey();
        Subject { check: health, has_faults: !self.capture.faults().is_empty(), dispatches, copies }
    }

    /// Fails if none of its dispatches can have run on the GPU that the user named.
    pub fn require_possible_gpu(&self) -> Result<(), Error> {
        Self::require_named_gpu([self.subject()])
    }

    /// Fails if no dispatch of `subjects` can have run on the GPU that the user named.
    pub(crate) fn require_named_gpu<'s>(
        subjects: impl IntoIterator<Item = Subject<'s>>,
    ) -> Result<(), Error> {
        let subjects = Vec::from_iter(subjects);
        match subjects.iter().find_map(|subject| subject.dispatches.first()) {
            Some(first) if subjects.iter().all(Subject::contradicts_named_gpu) => {
                Err(Error::OtherGpu { target: first.target.clone() })
            }
            _ => Ok(()),
        }
    }

    fn answer<T>(&self, health: &Health, value: Result<T, ScopeError>) -> Result<Answer<T>, Error> {
        let warnings = self.accept(health)?;
        match value {
            Ok(value) => Ok(Answer { value, warnings }),
            Err(cause) => Err(Error::EmptyScope { cause, warnings }),
        }
    }

    fn analysis(&self, nth: usize) -> Option<(Arc<RunAnalysis>, usize)> {
        self.survey().analysis(nth, || self.analyse_run(self.run_of(nth), &self.scope.dispatches))
    }

    fn analyse_run(&self, run: &Run, selection: &Selection) -> Option<RunAnalysis> {
        RunAnalysis::of(run, selection, &self.options, &mut Sources::default())
    }

    /// What the scope takes of each of `launches`. It notes in `error` why it takes nothing of one.
    pub(crate) fn analyse(
        &self,
        launches: &[LaunchRef],
        error: &OnceLock<ScopeError>,
    ) -> Vec<Option<Arc<DispatchAnalysis>>> {
        let survey = self.survey();
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        launches
            .iter()
            .for_each(|&launch| by_run.entry(survey.run_of(launch.0)).or_default().push(launch));
        let each = by_run.into_par_iter().flat_map_iter(|(index, launches)| {
            let run = &self.capture.runs()[index];
            let keys = BTreeSet::from_iter(launches.iter().map(|it| it.1));
            // A launch that is pooled has no figures of its own until it is singled out.
            let is_pooled =
                |&(nth, _): &LaunchRef| survey.dispatches[nth].key.position == Position::Pooled;
            let analysis = if launches.iter().any(is_pooled) {
                let mut selection = self.scope.dispatches.clone();
                selection.launches = Some(keys.clone());
                self.analyse_run(run, &selection).map(Arc::new)
            } else {
                self.analysis(launches[0].0).map(|(analysis, _)| analysis)
            };
            let Some(analysis) = analysis else { return Vec::new() };
            let dispatches = keys.iter().filter_map(|&key| analysis.model.dispatch(key));
            let parts = Filter::new(&analysis.model, &self.scope, dispatches)
                .and_then(|filter| analysis.within_filter(run, &filter))
                .map_err(|cause| error.set(cause));
            // A kernel is judged even if the scope takes nothing of it.
            let wholes =
                analysis.dispatches.iter().filter(|whole| keys.contains(&whole.summary.key));
            let all =
                wholes.map(|whole| whole.part(Profile::default())).chain(parts.unwrap_or_default());
            all.map(|part| ((index, part.summary.key), part)).collect()
        });
        let mut parts = BTreeMap::from_iter(each.collect::<Vec<_>>());
        launches.iter().map(|&(nth, key)| parts.remove(&(survey.run_of(nth), key))).collect()
    }

    fn require_match(&self, health: &Health) -> Result<(), Error> {
        self.capture.watch().require_unchanged().map_err(Error::Changed)?;
        if health.runs > 0 || self.capture.runs().is_empty() {
            return Ok(());
        }
        let all = Self::new(self.capture, Scope::default());
        require_trace(&all.survey().health)?;
        let available = all.dispatch_rows().into_iter().map(|row| row.choice);
        Err(Error::NoMatch {
            kernel: self.scope.dispatches.kernel.clone(),
            dispatch: self.scope.dispatches.dispatch,
            available: available.collect(),
        })
    }
}

fn require_trace(health: &Health) -> Result<(), Error> {
    if health.traces > 0 || health.findings.is_empty() {
        return Ok(());
    }
    Err(Error::NoTrace { diagnostics: health.findings.clone() })
}
