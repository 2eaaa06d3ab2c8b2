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

use wavesight_analysis::check::Health;
use wavesight_capture::{MissingSource, Run, Selection, Sources};

use self::engine::{Engines, Target};
use self::listing::{FirstSeen, Listing};
pub(crate) use self::replacing::marks_folder;
use crate::selected::Selected;
use crate::spill::Spill;
use crate::stats_csv::Stats;
use crate::{Error, Outputs};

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
    selection: &'a Selection,
    stats: Stats<'a>,
    listing: Listing,
}

/// The name that `rocprofv3` gives the folder of `run`.
pub fn folder_name(run: &Run) -> String {
    let name = run.name();
    if name.starts_with("ui_output") { name } else { format!("ui_output_{name}") }
}

impl<'a> UiOutput<'a> {
    /// Decodes `run` and checks it on the way; `None` if it ran no selected dispatch.
    pub fn of(run: &'a Run, selection: &'a Selection) -> Option<(Self, Health)> {
        let make = || (Stats::fold(selection), Selected::new(selection, FirstSeen::default()));
        let folded = run.fold_in_order(make);
        let (sums, seen) = folded.fold;
        let (stats, health) = Stats::finish(run, selection, sums, &folded.traces)?;
        let listing = Listing::new(seen.fold, &stats, run.code());
        Some((Self { run, selection, stats, listing }, health))
    }

    /// The totals for the CSV file that goes beside the folder.
    pub fn stats(&self) -> &Stats<'a> {
        &self.stats
    }

    /// Stages the folder as `name`. If a folder there holds more, [`Outputs::commit`] will refuse.
    pub fn stage(
        &self,
        outputs: &Outputs,
        name: &Path,
        options: &Options,
        sources: &mut Sources<'a>,
    ) -> Result<Staged, Error> {
        let Self { run, selection, stats, listing } = self;
        let code = run.code();
        let origins = listing.starts().filter_map(|pc| code.origin(pc).ok());
        origins.for_each(|origin| outputs.protect(origin.path));
        let (folder, spill) =
            (&outputs.create_folder(name, replacing::FORMAT)?, Spill::new(outputs));

        let target = Target { folder, spill: &spill, listing };
        let folded = run.fold_in_order(|| Selected::new(selection, Engines::new(&target)));
        let engines = folded.fold.fold.finish()?;
        states::write(folder, &spill, &engines)?;
        occupancy::write(folder, listing, &engines)?;
        series::write(folder, &engines)?;

        let files = code::write(folder, listing, stats, code, sources)?;
        let sources_left_out = snapshots::write(folder, run, &files, &options.source_roots)?;
        let given = &options.counter_names;
        let names = if given.is_empty() { run.counter_names() } else { given };
        let counters = engines.iter().map(|engine| engine.series.counter_count).max().unwrap_or(0);
        index::write(folder, &engines, &folded.traces, names, counters, !run.has_stalls())?;
        Ok(Staged { has_unnamed_counters: names.is_empty() && counters > 0, sources_left_out })
    }
}
