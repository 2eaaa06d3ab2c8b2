//! `wavesight cut`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::bail;
use rayon::prelude::*;
use wavesight_analysis::check::Health;
use wavesight_capture::Format;
use wavesight_export::Outputs;
use wavesight_export::cut::Excerpt;

use crate::exit::{Outcome, Usage};
use crate::input::{self, Input};
use crate::output::{self, Escaped};
use crate::{findings, progress};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the new capture
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace files that exist, other than the capture's own
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (capture, selection) = (self.input.open()?, self.input.selection());
        let runs: Vec<_> = capture.runs().iter().filter(|run| selection.may_include(run)).collect();
        if let Some(decoded) = runs.iter().find(|run| run.format() == Format::UiOutput) {
            bail!("{}: a ui_output folder has no raw trace to cut", decoded.path().display());
        }
        if let Ok(output) = self.output.canonicalize() {
            let traces =
                capture.runs().iter().flat_map(|run| run.traces()).map(|trace| trace.path());
            let places =
                traces.flat_map(|path| [std::path::absolute(path), path.canonicalize()]).flatten();
            if places
                .filter_map(|path| path.parent()?.canonicalize().ok())
                .any(|home| home == output)
            {
                bail!(
                    "{}: the capture itself is there; cut into another folder",
                    self.output.display()
                );
            }
        }
        let (excerpts, checks): (Vec<_>, Vec<_>) = progress::show(&capture, &selection, || {
            runs.par_iter().filter_map(|run| Excerpt::find(run, &selection)).unzip()
        });
        let health = Health::of(&capture, checks);
        self.input.choices.require_match(&capture, &health)?;
        input::require_trace(&health)?;
        findings::warn(&health);

        let excerpt = only(excerpts.into_iter().flatten().collect())?;
        let outputs = progress::guard(Outputs::new(&self.output, self.force));
        excerpt.stage(&outputs)?;
        let paths = outputs.commit()?;
        if excerpt.overlaps() {
            output::warning(
                "other dispatches run during this one, so the cut has parts of their waves",
            );
        }
        let mut out = output::stdout();
        paths.iter().try_for_each(|path| writeln!(out, "{}", Escaped(path.display())))?;
        out.flush()?;
        Ok(Outcome::Done)
    }
}

fn only(mut excerpts: Vec<Excerpt<'_>>) -> anyhow::Result<Excerpt<'_>> {
    if excerpts.len() > 1 {
        let choices = input::choices(excerpts.iter().map(|one| (one.label(), one.kernel())));
        return Err(Usage(format!(
            "choose one dispatch with --dispatch, --kernel or a narrower PATH:{choices}"
        ))
        .into());
    }
    match excerpts.pop() {
        None => bail!("no wave ran, so there is no dispatch to cut"),
        Some(only) if only.is_separable() => Ok(only),
        Some(only) => {
            bail!("{} is not one launch that the trace shows; choose with --dispatch", only.label())
        }
    }
}
