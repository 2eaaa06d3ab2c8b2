//! `--format ui`.

use std::path::Path;

use anyhow::ensure;
use wavesight_capture::{Format, real_path};
use wavesight_export::ui::{self, Options, UiOutput};
use wavesight_export::{each_run, stats_csv};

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
    let mut options = Options::default();
    options.counter_names = job.args.details.extras.counters.clone();
    options.source_roots = job.args.details.extras.source_root.clone();
    let stage_all = || {
        each_run(&runs, |(run, at), sources| {
            let Some((folder, health)) = UiOutput::of(run, &job.scope, sources)? else {
                return Ok(None);
            };
            let exported = Exported::of(folder.stats(), health);
            let staged = exported.is_written.then(|| folder.stage(&outputs, at, &options, sources));
            Ok(Some((exported, staged.transpose()?.unwrap_or_default())))
        })
    };
    let results = job.decoding_twice(stage_all).map_err(input::export_error)?;
    let (exported, staged): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    finish(job, &outputs, exported, || {
        if staged.iter().any(|one| one.has_unnamed_counters) {
            output::warning(
                "the counters are called counter_1 and so on; name them with --counters",
            );
        }
        left_out::warn(&staged.into_iter().flat_map(|one| one.sources_left_out).collect());
    })
}

/// Whether `path`, which need not exist yet, is `folder` or lies in it.
fn is_within(path: &Path, folder: &Path) -> bool {
    let real = path.ancestors().find_map(real_path);
    real.zip(real_path(folder)).is_some_and(|(path, folder)| path.starts_with(folder))
}
