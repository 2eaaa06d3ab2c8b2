//! `wavesight export`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::bail;
use rayon::prelude::*;
use wavesight_analysis::check::Health;
use wavesight_capture::{Capture, Run, Selection, Sources};
use wavesight_export::Outputs;
use wavesight_export::stats_csv::{self, Stats};

use crate::exit::{Outcome, Usage};
use crate::input::{self, Input};
use crate::output::{self, Escaped};
use crate::{findings, layout, progress};

#[derive(clap::Args)]
pub struct Args {
    /// What to write
    #[arg(long, value_enum)]
    format: Format,
    /// The folder to write into, or for a single run a name that ends in .csv
    #[arg(short, long, value_name = "OUT", value_parser = input::output_path())]
    output: PathBuf,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The totals per instruction that rocprofv3 writes, under its file names
    StatsCsv,
}

/// A run and its file, relative to the output folder.
type Planned<'a> = (&'a Run, PathBuf);

/// What became of one run.
struct Exported {
    health: Health,
    written: bool,
    lacks_stall_and_idle: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let Format::StatsCsv = self.format;
        let (capture, selection) = (self.input.open()?, self.input.selection());
        let (folder, files) = self.plan(&capture, &selection)?;
        let outputs = progress::guard(Outputs::new(folder, self.force));
        if selection.kernel.is_none() {
            files.iter().try_for_each(|(_, name)| outputs.check(name))?;
        }
        let exported: Vec<Exported> = progress::show(&capture, &selection, || {
            let each = files.par_iter().map_init(Sources::default, |sources, (run, name)| {
                export(run, &selection, sources, &outputs, name).transpose()
            });
            each.flatten_iter().collect::<anyhow::Result<_>>()
        })?;

        let unwritten = exported.iter().filter(|one| !one.written).count() as u64;
        let lacks_columns = exported.iter().any(|one| one.lacks_stall_and_idle);
        let health = Health::of(&capture, exported.into_iter().map(|one| one.health));
        self.input.choices.require_match(&capture, &health)?;
        input::require_trace(&health)?;
        let paths = outputs.commit()?;
        findings::warn(&health);
        if lacks_columns {
            output::warning(
                "Stall and Idle are 0: wave files are missing, and code.json is too old to have them",
            );
        }
        let mut out = output::stdout();
        paths.iter().try_for_each(|path| writeln!(out, "{}", Escaped(path.display())))?;
        out.flush()?;
        if unwritten > 0 {
            bail!(
                "wrote nothing for {}, of which no instruction could be placed",
                layout::count(unwritten, "run")
            );
        }
        Ok(Outcome::Done)
    }

    /// The output folder, and the selected runs.
    fn plan<'a>(
        &self,
        capture: &'a Capture,
        selection: &Selection,
    ) -> Result<(&Path, Vec<Planned<'a>>), Usage> {
        let places = capture.runs().iter().zip(wavesight_export::folders(capture.runs()));
        let mut files: Vec<_> = places
            .filter(|(run, _)| selection.may_include(run))
            .map(|(run, folder)| (run, folder.join(stats_csv::file_name(run))))
            .collect();
        let is_file = self.output.extension().is_some_and(|one| one.eq_ignore_ascii_case("csv"))
            && !self.output.is_dir();
        let (true, Some(folder), Some(name)) =
            (is_file, self.output.parent(), self.output.file_name())
        else {
            return Ok((&self.output, files));
        };
        if files.len() > 1 {
            let (output, runs) = (self.output.display(), files.len());
            return Err(Usage(format!(
                "{output} is one file for {runs} runs; give a folder, or --dispatch"
            )));
        }
        files.iter_mut().for_each(|file| file.1 = name.into());
        Ok((folder, files))
    }
}

fn export<'a>(
    run: &'a Run,
    selection: &Selection,
    sources: &mut Sources<'a>,
    outputs: &Outputs,
    name: &Path,
) -> anyhow::Result<Option<Exported>> {
    let Some((stats, health)) = Stats::of(run, selection) else { return Ok(None) };
    // A file with only the titles says that nothing ran.
    let written = health.traces > 0 && !(stats.is_empty() && health.unplaced_instructions > 0);
    if written {
        outputs.stage(name, |file| stats.write(sources, file))?;
    }
    Ok(Some(Exported { health, written, lacks_stall_and_idle: stats.lacks_stall_and_idle() }))
}
