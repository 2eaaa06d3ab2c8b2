//! `--format ui`.

use std::path::Path;

use anyhow::ensure;
use rayon::prelude::*;
use wavesight_capture::{Format, Run, Sources};
use wavesight_export::ui::{self, Options, Staged, UiOutput};
use wavesight_export::{Error, Outputs, stats_csv};

use super::stats_csv::{Exported, finish};
use super::{Job, left_out};
use crate::{input, output};

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let (outputs, runs) = (job.outputs(&job.args.output), Vec::from_iter(job.runs()));
    for run in job.capture.runs().iter().filter(|run| run.format() == Format::UiOutput) {
        ensure!(
            !is_within(&job.args.output, run.path()),
            "{}: the capture is read from it, and would hold itself; export to another folder",
            run.path().display()
        );
    }
    if job.scope.dispatches.kernel.is_none() {
        for (run, at) in &runs {
            outputs.check_folder(&at.join(ui::folder_name(run)))?;
            outputs.check(&at.join(stats_csv::file_name(run)))?;
        }
    }
    let (exported, staged): (Vec<_>, Vec<_>) = input::in_scope(job.decoding_twice(|| {
        let each = runs.par_iter().map_init(Sources::default, |sources, (run, at)| {
            stage(job, run, sources, &outputs, at).transpose()
        });
        each.flatten_iter().collect()
    }))?
    .into_iter()
    .unzip();
    finish(job, &outputs, exported, || {
        if staged.iter().any(|one| one.has_unnamed_counters) {
            output::warning(
                "the counters are called counter_1 and so on; name them with --counters",
            );
        }
        left_out::warn(&staged.into_iter().flat_map(|one| one.sources_left_out).collect());
    })
}

fn stage<'a>(
    job: &'a Job<'_>,
    run: &'a Run,
    sources: &mut Sources<'a>,
    outputs: &Outputs,
    at: &Path,
) -> Result<Option<(Exported, Staged)>, Error> {
    let Some((folder, health)) = UiOutput::of(run, &job.scope, sources).transpose()? else {
        return Ok(None);
    };
    let exported = Exported::of(folder.stats(), health);
    if !exported.is_written {
        return Ok(Some((exported, Staged::default())));
    }
    let mut options = Options::default();
    options.counter_names = job.args.details.extras.counters.clone();
    options.source_roots = job.args.details.extras.source_root.clone();
    let staged = folder.stage(outputs, at, &options, sources)?;
    Ok(Some((exported, staged)))
}

/// Whether `path`, which need not exist yet, is `folder` or lies in it.
fn is_within(path: &Path, folder: &Path) -> bool {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    path.ancestors()
        .find_map(real)
        .zip(real(folder))
        .is_some_and(|(path, folder)| path.starts_with(folder))
}
