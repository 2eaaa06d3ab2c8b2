//! What one traced run of the program caught.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use wavesight_analysis::FirstPass;
use wavesight_analysis::check::Health;
use wavesight_capture::side::Launch;
use wavesight_capture::{Capture, Run, Selection, Sources};
use wavesight_export::cut::Visited;
use wavesight_model::Scope;
use wavesight_sqtt::Pc;

use super::choice::Choice;
use super::listing::{Listing, Process, Series};
use super::settings::Settings;
use super::workspace;
use crate::progress;

/// The traces of one loaded kernel in one process. The filter may have caught others too.
pub struct Attempt {
    pub choice: Choice,
    pub settings: Settings,
    pub process: Process,
    /// The first of the launches, as the process listed it.
    pub first: Launch,
    pub launches: Vec<TracedLaunch>,
    /// How many processes traced a kernel of this name.
    pub processes: usize,
    /// Whether another traced kernel has the same name, size and GPU.
    pub has_twin: bool,
    capture: Capture,
}

pub struct TracedLaunch {
    /// Its index among the runs of the capture.
    run: usize,
    pub health: Health,
    pub visited: BTreeSet<Pc>,
}

impl Attempt {
    /// Checks the traces in `folder`; `None` if none is of a launch of the chosen kernel.
    pub fn of(
        folder: &Path,
        listing: &Listing,
        choice: &Choice,
        settings: &Settings,
    ) -> anyhow::Result<Option<Self>> {
        if !workspace::has_traces(folder) {
            return Ok(None);
        }
        let capture = super::open(folder)?;
        let mut traced = listing.series(&choice.kernel);
        traced.retain(|series| runs_of(series, &capture).next().is_some());
        let of_chosen_size = traced.iter().find(|it| it.launches[0].size == choice.size);
        let Some(series) = of_chosen_size.or(traced.first()) else { return Ok(None) };
        let first = series.launches[0].clone();
        let alike = traced.iter().filter(|other| is_like(other.launches[0], &first));
        let processes = HashSet::<_>::from_iter(traced.iter().map(|it| it.process.file.path()));

        let check = |run: usize| {
            let (all, sources) = (Selection::default(), &mut Sources::default());
            let pass = FirstPass::in_parts(&capture.runs()[run], &all, sources, Visited::default)?;
            Some(TracedLaunch { run, health: pass.health, visited: pass.consumer.0 })
        };
        let check_all = || runs_of(series, &capture).filter_map(check).collect();
        Ok(Some(Self {
            choice: choice.clone(),
            settings: settings.clone(),
            process: series.process.clone(),
            launches: progress::show(&capture, &Scope::default(), check_all),
            processes: processes.len(),
            has_twin: alike.count() > 1,
            first,
            capture,
        }))
    }

    pub fn run(&self, launch: &TracedLaunch) -> &Run {
        &self.capture.runs()[launch.run]
    }

    /// Orders attempts: by their sound launches, and then by how much the others caught.
    pub fn worth(&self) -> (usize, u64, u64) {
        let all = || self.launches.iter().map(|launch| &launch.health);
        (
            all().filter(|health| is_success(health)).count(),
            all().map(|health| health.waves_by_status.complete).sum(),
            all().map(|health| health.instructions).sum(),
        )
    }
}

/// Whether a trace is what `record` is for. One that has only shader data is sound, but is not that.
pub fn is_success(health: &Health) -> bool {
    health.sound && health.instructions > 0
}

/// Whether two launches of one name have the same size and GPU. Nothing else that is listed of a
/// launch stays the same from one run of the program to the next.
pub fn is_like(one: &Launch, other: &Launch) -> bool {
    one.size.agrees_with(&other.size) && one.agent == other.agent
}

/// The indexes of the runs of `capture` that are launches of `series`.
fn runs_of(series: &Series<'_>, capture: &Capture) -> impl Iterator<Item = usize> {
    let Series { process, launches } = series;
    let is_its = move |run: &Run| {
        Some(run.path()) == process.file.path().parent()
            && run.prefix() == process.prefix
            && launches.binary_search_by_key(&run.number(), |it| it.dispatch_id).is_ok()
    };
    (0..capture.runs().len()).filter(move |&index| is_its(&capture.runs()[index]))
}
