//! `wavesight cut`.

use std::path::PathBuf;

use anyhow::bail;
use wavesight_analysis::check::Health;
use wavesight_capture::{Format, Run, Trace};
use wavesight_export::cut::Excerpt;
use wavesight_export::each_run;
use wavesight_query::choices::{self, Choice};
use wavesight_query::{FrontEnd, Query};

use crate::exit::{Outcome, Usage};
use crate::input::{self, Input};
use crate::{output, progress};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the new capture
    #[arg(short, long, value_name = "DIR", value_parser = input::output_path())]
    output: PathBuf,
    /// Replace an earlier cut of this run
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (capture, scope) = (self.input.open()?, self.input.scope());
        let runs = capture.selected_runs(&scope.dispatches);
        let traces = capture.runs().iter().flat_map(Run::traces).map(Trace::path);
        let places = traces.flat_map(|path| [std::path::absolute(path), path.canonicalize()]);
        let mut homes = places.flatten().filter_map(|path| path.parent()?.canonicalize().ok());
        if self.output.canonicalize().is_ok_and(|output| homes.any(|home| home == output)) {
            bail!(
                "{}: the capture itself is there; cut into another folder",
                self.output.display()
            );
        }
        let find_all = || {
            each_run(&runs, |&run, sources| {
                let found = Excerpt::find(run, &scope, sources)?;
                Ok(found.map(|(excerpts, health)| ((run, excerpts), health)))
            })
        };
        let results = progress::show(&capture, &scope, find_all).map_err(input::export_error)?;
        let (found, checks): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        if let Some((decoded, _)) = found.iter().find(|(run, _)| run.format() == Format::UiOutput) {
            bail!("{}: a ui_output folder has no raw trace to cut", decoded.path().display());
        }
        let health = Health::of(&capture, checks);
        output::warnings(&Query::new(&capture, scope.clone()).accept(&health)?);
        let excerpt = only(found.into_iter().flat_map(|(_, excerpts)| excerpts).collect())?;
        let outputs = progress::guard(self.input.outputs(&capture, &self.output, self.force));
        excerpt.stage(&outputs)?;
        capture.watch().require_unchanged()?;
        let paths = outputs.commit()?;
        if excerpt.overlaps() {
            output::warning(
                "other dispatches run during this one, so the cut has parts of their waves",
            );
        }
        output::paths(&paths)?;
        Ok(Outcome::Done)
    }
}

fn only(mut excerpts: Vec<Excerpt<'_>>) -> anyhow::Result<Excerpt<'_>> {
    if excerpts.len() > 1 {
        let all = excerpts.iter().map(|one| Choice::in_run(one.run, one.label(), &one.kernel()));
        let choices = choices::list(&Vec::from_iter(all), FrontEnd::CommandLine);
        bail!(Usage(format!(
            "choose one dispatch with --dispatch, --kernel or a narrower PATH:{choices}"
        )));
    }
    match excerpts.pop() {
        None => bail!("no wave ran, so there is no dispatch to cut"),
        Some(only) if only.is_separable() => Ok(only),
        Some(only) => {
            bail!("{} is not one launch that the trace shows; choose with --dispatch", only.label())
        }
    }
}
