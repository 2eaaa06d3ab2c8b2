//! `wavesight cut`.

use std::path::PathBuf;

use anyhow::bail;
use rayon::prelude::*;
use wavesight_analysis::check::Health;
use wavesight_capture::{Format, Run, Sources};
use wavesight_export::cut::Excerpt;

use crate::choices::{self, Choice};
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
        let runs: Vec<_> =
            capture.runs().iter().filter(|run| scope.dispatches.may_include(run)).collect();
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
        let each = progress::show(&capture, &scope, || {
            let each = runs.par_iter().map_init(Sources::default, |sources, &run| {
                Some(
                    Excerpt::find(run, &scope, sources)?
                        .map(|(excerpts, health)| ((run, excerpts), health))
                        .map_err(Into::into),
                )
            });
            each.flatten_iter().collect()
        });
        let (found, checks): (Vec<_>, Vec<_>) = input::in_scope(each)?.into_iter().unzip();
        if let Some((decoded, _)) = found.iter().find(|(run, _)| run.format() == Format::UiOutput) {
            bail!("{}: a ui_output folder has no raw trace to cut", decoded.path().display());
        }
        let health = Health::of(&capture, checks);
        input::accept(&capture, &scope, &health)?;

        let excerpts =
            found.into_iter().flat_map(|(run, all)| all.into_iter().map(move |one| (run, one)));
        let excerpt = only(excerpts.collect())?;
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

fn only<'a>(mut excerpts: Vec<(&Run, Excerpt<'a>)>) -> anyhow::Result<Excerpt<'a>> {
    if excerpts.len() > 1 {
        let choices = choices::list(
            &Vec::from_iter(excerpts.iter().map(|(run, one)| Choice {
                number: one.label().into(),
                kernel: one.kernel(),
                path: run.path().into(),
                prefix: run.prefix().into(),
            })),
            wavesight_query::FrontEnd::CommandLine,
        );
        return Err(Usage(format!(
            "choose one dispatch with --dispatch, --kernel or a narrower PATH:{choices}"
        ))
        .into());
    }
    match excerpts.pop().map(|(_, excerpt)| excerpt) {
        None => bail!("no wave ran, so there is no dispatch to cut"),
        Some(only) if only.is_separable() => Ok(only),
        Some(only) => {
            bail!("{} is not one launch that the trace shows; choose with --dispatch", only.label())
        }
    }
}
