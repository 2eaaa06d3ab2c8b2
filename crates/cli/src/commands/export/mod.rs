//! `wavesight export`. A format is a variant of `Format` and a module with an `export`.

mod html;
mod job;
mod stats_csv;

use std::path::PathBuf;

use crate::exit::Outcome;
use crate::input::{self, Input};
use job::Job;

#[derive(clap::Args)]
pub struct Args {
    /// What to write
    #[arg(long, value_enum)]
    format: Format,
    /// The folder to write into, or for a single run a name with the format's extension
    #[arg(short, long, value_name = "OUT", value_parser = input::output_path())]
    output: PathBuf,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    html: html::Options,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The totals per instruction that rocprofv3 writes, under its file names
    StatsCsv,
    /// The viewer with one dispatch, as one file that needs no server
    Html,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        self.html.require_format(matches!(self.format, Format::Html))?;
        let job = Job::open(&self)?;
        match self.format {
            Format::StatsCsv => stats_csv::export(&job),
            Format::Html => html::export(&job),
        }?;
        Ok(Outcome::Done)
    }
}
