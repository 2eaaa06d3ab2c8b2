//! `wavesight export --format html`.

use std::path::{Path, PathBuf};

use wavesight_export::Outputs;
use wavesight_query::Query;
use wavesight_view::Viewer;
use wavesight_view::html::{self, Error, Page};

use super::job::Job;
use super::left_out;
use crate::commands::view;
use crate::{input, output, progress};

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let input = &job.args.input;
    let default = (job.args.output.as_path(), Path::new("wavesight.html"));
    let (folder, name) = job.single_file("html").unwrap_or(default);
    let outputs = job.outputs(folder);
    outputs.check(name)?;
    let (page, which) =
        match view::compared(&input.paths, &input.choices.reading, &job.args.second)? {
            Some(paths) => (diff(job, paths, &outputs, name)?, "with its partner in B, of A's"),
            None => (single(job, &outputs, name)?, "the costliest of"),
        };
    left_out::warn(&page.sources_left_out);
    if page.other_dispatches > 0 {
        output::warning(format_args!(
            "the file has only dispatch {}, {which} {}; choose another with --dispatch",
            page.dispatch,
            page.other_dispatches + 1
        ));
    }
    Ok(())
}

fn single(job: &Job<'_>, outputs: &Outputs, name: &Path) -> anyhow::Result<Page> {
    let extras = &job.args.details.extras;
    let subject = extras.subject(&job.args.input.paths, &job.capture, job.scope.clone())?;
    let viewer = Viewer::new(subject);
    let health = job.decoding(|| viewer.health().next()).expect("a viewer has a capture");
    Query::new(&job.capture, job.scope.clone()).accept(health)?;
    let page = stage(job, &viewer, outputs, name)?;
    job.finish(outputs, health)?;
    Ok(page)
}

fn diff(
    job: &Job<'_>,
    [a, b]: [&[PathBuf]; 2],
    outputs: &Outputs,
    name: &Path,
) -> anyhow::Result<Page> {
    let (extras, reading) = (&job.args.details.extras, &job.args.input.choices.reading);
    let (before, after) = (reading.open(a)?, reading.open(b)?);
    let second_scope = job.args.second.scope(job.scope.clone());
    let viewer = Viewer::comparing(
        extras.subject(a, &before, job.scope.clone())?,
        extras.subject(b, &after, second_scope.clone())?,
    );
    progress::show_all(&[(&before, &job.scope), (&after, &second_scope)], || viewer.accept())?;
    let page = stage(job, &viewer, outputs, name)?;
    // A file may have changed meanwhile.
    let warnings = viewer.accept()?;
    let paths = outputs.commit()?;
    output::warnings(&warnings);
    output::paths(&paths)?;
    Ok(page)
}

fn stage(
    job: &Job<'_>,
    viewer: &Viewer<'_>,
    outputs: &Outputs,
    name: &Path,
) -> anyhow::Result<Page> {
    let page = html::page(viewer, &job.scope).map_err(|error| match error {
        Error::Scope(cause) => input::export_error(cause.into()),
        _ => error.into(),
    })?;
    outputs.stage(name, |file| file.write_all(page.text.as_bytes()))?;
    Ok(page)
}
