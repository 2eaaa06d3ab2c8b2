//! What all formats share: the capture, where its files go, and how an export ends.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesight_analysis::check::Health;
use wavesight_capture::{Capture, Run};
use wavesight_export::Outputs;
use wavesight_model::Scope;
use wavesight_query::Query;

use super::Args;
use crate::exit::Usage;
use crate::{output, progress};

pub struct Job<'a> {
    pub args: &'a Args,
    pub capture: Capture,
    pub scope: Scope,
}

/// A run and its file, relative to the output folder.
pub type Planned<'a> = (&'a Run, PathBuf);

impl<'a> Job<'a> {
    pub fn open(args: &'a Args) -> anyhow::Result<Self> {
        Ok(Self { args, capture: args.input.open()?, scope: args.input.scope() })
    }

    /// Outputs for `folder`, which Ctrl-C removes.
    pub fn outputs(&self, folder: &Path) -> Arc<Outputs> {
        progress::guard(self.args.input.outputs(&self.capture, folder, self.args.force))
    }

    /// The selected runs, each with its subfolder of the output.
    pub fn runs(&self) -> impl Iterator<Item = Planned<'_>> {
        let runs = self.capture.runs();
        let places = runs.iter().zip(wavesight_export::folders(runs));
        places.filter(|(run, _)| self.scope.dispatches.may_include(run))
    }

    /// The folder and the name, if the user asked for one file that ends in `extension`.
    pub fn single_file(&self, extension: &str) -> Option<(&Path, &Path)> {
        let output = &self.args.output;
        let is_folder =
            output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
        let is_file = output.extension()?.eq_ignore_ascii_case(extension) && !is_folder;
        is_file.then_some((output.parent()?, output.file_name()?.as_ref()))
    }

    /// One file for each selected run: called `name`, or what the user called it.
    pub fn file_for_each_run(
        &self,
        extension: &str,
        name: impl Fn(&Run) -> String,
    ) -> anyhow::Result<(Arc<Outputs>, Vec<Planned<'_>>)> {
        let mut files = Vec::from_iter(self.runs().map(|(run, at)| (run, at.join(name(run)))));
        let mut folder = self.args.output.as_path();
        if let Some((parent, name)) = self.single_file(extension) {
            let runs = files.iter().filter(|(run, _)| is_readable(run)).count();
            if runs > 1 {
                let output = folder.display();
                let usage =
                    format!("{output} is one file for {runs} runs; give a folder, or --dispatch");
                return Err(Usage(usage).into());
            }
            folder = parent;
            files.iter_mut().for_each(|file| file.1 = name.into());
        }
        let outputs = self.outputs(folder);
        // Which runs `--kernel` leaves shows only when they are decoded.
        if self.scope.dispatches.kernel.is_none() {
            files.iter().try_for_each(|(_, name)| outputs.check(name))?;
        }
        Ok((outputs, files))
    }

    /// Runs `work`, which decodes the selected runs, with a progress bar.
    pub fn decoding<T>(&self, work: impl FnOnce() -> T) -> T {
        progress::show(&self.capture, &self.scope, work)
    }

    /// Shows the progress of `work`, which always decodes the traces twice.
    pub fn decoding_twice<T>(&self, work: impl FnOnce() -> T) -> T {
        progress::show_passes(&[(&self.capture, &self.scope)], 2, work)
    }

    /// Commits `outputs` unless nothing matched or could be read, then warns and lists the files.
    pub fn finish(&self, outputs: &Outputs, health: &Health) -> anyhow::Result<()> {
        let warnings = Query::new(&self.capture, self.scope.clone()).accept(health)?;
        let paths = outputs.commit()?;
        output::warnings(&warnings);
        Ok(output::paths(&paths)?)
    }
}

/// A run without one readable trace gives a warning, and no file.
fn is_readable(run: &Run) -> bool {
    run.traces().is_empty() || run.traces().iter().any(|trace| trace.header().is_ok())
}
