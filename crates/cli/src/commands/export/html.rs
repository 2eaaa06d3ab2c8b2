//! `wavesight export --format html`.

use std::path::Path;

use wavesight_query::Query;
use wavesight_view::Viewer;
use wavesight_view::html::{self, Error};

use super::job::Job;
use super::left_out;
use crate::{input, output};

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let extras = &job.args.details.extras;
    let default = (job.args.output.as_path(), Path::new("wavesight.html"));
    let (folder, name) = job.single_file("html").unwrap_or(default);
    let outputs = job.outputs(folder);
    outputs.check(name)?;
    let subject = extras.subject(&job.args.input.paths, &job.capture, job.scope.clone())?;
    let viewer = Viewer::new(subject);
    let health = job.decoding(|| viewer.health().next()).expect("a viewer has a capture");
    Query::new(&job.capture, job.scope.clone()).accept(health)?;

    let page = html::page(&viewer, &job.scope).map_err(|error| match error {
        Error::Scope(cause) => input::export_error(cause.into()),
        _ => error.into(),
    })?;
    outputs.stage(name, |file| file.write_all(page.text.as_bytes()))?;
    job.finish(&outputs, health)?;
    left_out::warn(&page.sources_left_out);
    if page.other_dispatches > 0 {
        output::warning(format_args!(
            "the file has only dispatch {}, the costliest of {}; choose another with --dispatch",
            page.dispatch,
            page.other_dispatches + 1
        ));
    }
    Ok(())
}
