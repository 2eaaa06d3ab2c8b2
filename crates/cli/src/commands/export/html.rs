//! `wavesight export --format html`.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::anyhow;
use wavesight_view::Viewer;
use wavesight_view::html::{self, Error, Window};

use super::job::Job;
use crate::commands::annotate::values;
use crate::commands::view::Extras;
use crate::exit::Usage;
use crate::{input, output};

#[derive(clap::Args)]
#[group(id = "html")]
#[command(next_help_heading = "For --format html")]
pub struct Options {
    /// The timeline's cycles, such as 20000-30000 [default: those around a typical iteration]
    #[arg(long, value_name = "RANGE", value_parser = values::range)]
    cycles: Option<RangeInclusive<u64>>,
    /// Only this shader engine on the timeline
    #[arg(long, value_name = "N")]
    engine: Option<u32>,
    #[command(flatten)]
    extras: Extras,
}

impl Options {
    pub fn require_format(&self, is_html: bool) -> Result<(), Usage> {
        if is_html || (self.cycles.is_none() && self.engine.is_none() && self.extras.is_empty()) {
            return Ok(());
        }
        Err(Usage("--cycles, --engine, --source-root and --counters need --format html".into()))
    }
}

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let Options { cycles, engine, extras } = &job.args.html;
    let default = (job.args.output.as_path(), Path::new("wavesight.html"));
    let (folder, name) = job.single_file("html").unwrap_or(default);
    let outputs = job.outputs(folder);
    outputs.check(name)?;
    let subject = extras.subject(&job.args.input.paths, &job.capture, job.selection.clone())?;
    let viewer = Viewer::new(subject);
    let health = job.decoding(|| viewer.health().next()).expect("a viewer has a capture");
    job.args.input.choices.require_match(&job.capture, health)?;
    input::require_trace(health)?;

    let mut window = Window::default();
    (window.cycles, window.engine) = (cycles.clone(), *engine);
    let page = html::page(&viewer, &window).map_err(|error| match error {
        Error::NoInstructions => anyhow!("{error}; `wavesight check` says why"),
        _ => error.into(),
    })?;
    outputs.stage(name, |file| file.write_all(page.text.as_bytes()))?;
    job.finish(&outputs, health)?;
    if page.other_dispatches > 0 {
        output::warning(format_args!(
            "the file has only dispatch {}, the costliest of {}; choose another with --dispatch",
            page.dispatch,
            page.other_dispatches + 1
        ));
    }
    Ok(())
}
