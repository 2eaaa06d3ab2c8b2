//! `wavesight export --format html`.

use std::path::Path;

use anyhow::anyhow;
use wavesight_query::Query;
use wavesight_view::Viewer;
use wavesight_view::html::{self, Error, Window};

use super::details::Details;
use super::job::Job;
use super::left_out;
use crate::output;

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let Details { cycles, engine, extras, .. } = &job.args.details;
    let default = (job.args.output.as_path(), Path::new("wavesight.html"));
    let (folder, name) = job.single_file("html").unwrap_or(default);
    let outputs = job.outputs(folder);
    outputs.check(name)?;
    let subject = extras.subject(&job.args.input.paths, &job.capture, job.selection.clone())?;
    let viewer = Viewer::new(subject);
    let health = job.decoding(|| viewer.health().next()).expect("a viewer has a capture");
    Query::new(&job.capture, job.selection.clone()).accept(health)?;

    let mut window = Window::default();
    (window.cycles, window.engine) = (cycles.clone(), *engine);
    let page = html::page(&viewer, &window).map_err(|error| match error {
        Error::NoInstructions => anyhow!("{error}; `wavesight check` says why"),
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
