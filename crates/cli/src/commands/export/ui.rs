//! `--format ui`.

use std::path::Path;

use rayon::prelude::*;
use wavesight_capture::{Run, Sources};
use wavesight_export::ui::{self, Options, UiOutput};
use wavesight_export::{Outputs, stats_csv};

use super::Job;
use super::stats_csv::{Exported, finish};
use crate::output;

/// For the listing, and for the waves.
const PASSES: u64 = 2;

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let (outputs, runs) = (job.outputs(&job.args.output), Vec::from_iter(job.runs()));
    if job.selection.kernel.is_none() {
        for (run, at) in &runs {
            outputs.check_folder(&at.join(ui::folder_name(run)))?;
            outputs.check(&at.join(stats_csv::file_name(run)))?;
        }
    }
    let (exported, unnamed): (Vec<_>, Vec<_>) = job.decoding_in_passes(PASSES, || {
        let each = runs.par_iter().map_init(Sources::default, |sources, (run, at)| {
            stage(job, run, sources, &outputs, at).transpose()
        });
        each.flatten_iter().collect::<anyhow::Result<_>>()
    })?;
    if unnamed.contains(&true) {
        output::warning("the counters are called counter_1 and so on; name them with --counters");
    }
    finish(job, &outputs, exported)
}

/// Also says whether the run has counters without names.
fn stage<'a>(
    job: &'a Job<'_>,
    run: &'a Run,
    sources: &mut Sources<'a>,
    outputs: &Outputs,
    at: &Path,
) -> anyhow::Result<Option<(Exported, bool)>> {
    let Some((folder, health)) = UiOutput::of(run, &job.selection) else { return Ok(None) };
    let exported = Exported::of(folder.stats(), health);
    if !exported.is_written {
        return Ok(Some((exported, false)));
    }
    let mut options = Options::default();
    options.counter_names = job.args.details.extras.counters.clone();
    options.source_roots = job.args.details.extras.source_root.clone();
    let csv = at.join(stats_csv::file_name(run));
    outputs.stage(&csv, |file| folder.stats().write(sources, file))?;
    let staged = folder.stage(outputs, &at.join(ui::folder_name(run)), &options, sources)?;
    Ok(Some((exported, staged.has_unnamed_counters)))
}
