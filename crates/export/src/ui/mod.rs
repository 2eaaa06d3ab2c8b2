//! The `ui_output` folder of `rocprofv3`, which ROCprof Compute Viewer and many scripts read.
//!
//! [`UiOutput::of`] decodes a run for its listing, and [`UiOutput::stage`] decodes it again and
//! writes each wave as it comes. Keys called `wavesight` hold what a report needs and AMD's
//! format lacks; other readers skip them.

mod code;
mod contents;
mod engine;
mod index;
mod json;
mod listing;
mod markers;
mod occupancy;
mod replacing;
mod series;
mod snapshots;
mod states;
mod wave;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use wavesight_analysis::FirstPass;
use wavesight_capture::{MissingSource, Run, Sources};
use wavesight_model::{Pass, RunModel, Scope};

use self::engine::{Engines, Target};
use self::listing::{FirstSeen, Listing};
pub(crate) use self::replacing::marks_folder;
use crate::spill::Spill;
use crate::stats_csv::{Stats, Sums};
use crate::{Error, OfRun, Outputs};

/// What a trace does not say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The names of the streamed counters, in place of those that a `ui_output` folder gives.
    pub counter_names: Vec<String>,
    /// Folders in which to look for source files first, and from under which any may be copied.
    pub source_roots: Vec<PathBuf>,
}

/// What [`UiOutput::stage`] had to make up or leave out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Staged {
    /// Whether the run has counters, and their names are unknown.
    pub has_unnamed_counters: bool,
    /// The source files whose text was not copied, by the path that the code gives them.
    pub sources_left_out: BTreeMap<String, MissingSource>,
}

/// The folder of one run, before it is written.
pub struct UiOutput<'a> {
    run: &'a Run,
    scope: &'a Scope,
    model: RunModel,
    /// The totals of the whole dispatches.
    stats: Stats<'a>,
    listing: Listing,
}

/// The name that `rocprofv3` gives the folder of `run`.
pub fn folder_name(run: &Run) -> String {
    let name = run.name();
    if name.starts_with("ui_output") { name } else { format!("ui_output_{name}") }
}

impl<'a> UiOutput<'a> {
    /// Decodes `run`, and checks it on the way.
    pub fn of(run: &'a Run, scope: &'a Scope, sources: &mut Sources<'a>) -> OfRun<Self> {
        let make = <(Sums, FirstSeen)>::default;
        let Some(FirstPass { model, health, consumer: (sums, seen), .. }) =
            FirstPass::in_order(run, &scope.dispatches, sources, make)
        else {
            return Ok(None);
        };
        model.filter(scope)?;
        let stats = Stats::of_dispatches(run, &sums, &model, &health);
        let listing = Listing::new(seen, &stats, run.code());
        Ok(Some((Self { run, scope, model, stats, listing }, health)))
    }

    /// The totals of its dispatches, whatever the rest of the scope is.
    pub fn stats(&self) -> &Stats<'a> {
        &self.stats
    }

    /// Stages the folder in `parent`, with the CSV file of its totals beside it. If a folder there
    /// holds more, [`Outputs::commit`] will refuse.
    pub fn stage(
        &self,
        outputs: &Outputs,
        parent: &Path,
        options: &Options,
        sources: &mut Sources<'a>,
    ) -> Result<Staged, Error> {
        let Self { run, scope, model, listing, .. } = self;
        let filter = model.filter(scope)?;
        let name = &parent.join(folder_name(run));
        let code = run.code();
        let origins = listing.starts().filter_map(|pc| code.origin(pc).ok());
        origins.for_each(|origin| outputs.protect(origin.path));
        let folder = &outputs.create_folder(name, replacing::FORMAT)?;
        let spill = Spill::new(outputs);

        let target = Target { folder, spill: &spill, listing };
        let make =
            || (Engines::new(&target), (!scope.takes_whole_dispatches()).then(Sums::default));
        let ((engines, sums), traces) = Pass::second(run, &filter).in_order(make);
        // The export goes on without a run of which the scope turns out to hold no execution.
        let part = sums.map(|sums| Stats::of_part(run, &sums, &filter)).transpose();
        let part = part.inspect_err(|_| folder.withdraw())?;
        let (engines, stats) = (engines.finish()?, part.as_ref().unwrap_or(&self.stats));
        stats.stage(outputs, &parent.join(crate::stats_csv::file_name(run)), sources)?;
        states::write(folder, &spill, &engines)?;
        occupancy::write(folder, listing, &engines)?;
        series::write(folder, &engines)?;

        let files = code::write(folder, listing, stats, code, sources)?;
        let sources_left_out = snapshots::write(folder, run, &files, &options.source_roots)?;
        let names = run.counter_names_or(&options.counter_names);
        let counters = engines.iter().map(|engine| engine.series.counter_count).max().unwrap_or(0);
        index::write(folder, &engines, &traces, names, counters, (run, scope))?;
        Ok(Staged { has_unnamed_counters: names.is_empty() && counters > 0, sources_left_out })
    }
}
