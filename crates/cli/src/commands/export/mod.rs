//! `wavesight export`. A format is a variant of `Format` and a module with an `export`.

mod details;
mod html;
mod job;
mod left_out;
#[cfg(feature = "parquet")]
mod parquet;
mod perfetto;
mod stats_csv;
mod ui;

use std::path::PathBuf;

use crate::exit::{Outcome, Usage};
use crate::input::{self, Input};
use crate::scope::SecondScopeArgs;
use details::Details;
use job::Job;

#[derive(clap::Args)]
pub struct Args {
    /// What to write
    #[arg(long, value_enum)]
    format: Format,
    /// The folder to write into, or for a single run a name with the format's extension
    #[arg(short, long, value_name = "OUT", value_parser = input::output_path())]
    output: PathBuf,
    /// Replace files that exist, other than those that are read
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    details: Details,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    second: SecondScopeArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The totals per instruction that rocprofv3 writes, under its file names
    StatsCsv,
    /// The ui_output folders that ROCprof Compute Viewer reads, with those totals beside them
    Ui,
    /// A timeline of waves, iterations and instructions for Perfetto
    Perfetto,
    /// Tables for DuckDB, Polars or Spark; many captures can share one folder
    Parquet,
    /// The viewer with one dispatch, or with the diff of two captures, as one file that needs no server
    Html,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        self.details.check(self.format)?;
        if self.second.are_given() && self.format != Format::Html {
            return Err(Usage("--kernel-b and --dispatch-b need --format html".into()).into());
        }
        let job = Job::open(&self)?;
        match self.format {
            Format::StatsCsv => stats_csv::export(&job),
            Format::Ui => ui::export(&job),
            Format::Perfetto => perfetto::export(&job),
            #[cfg(feature = "parquet")]
            Format::Parquet => parquet::export(&job),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => anyhow::bail!("this build lacks the cargo feature `parquet`"),
            Format::Html => html::export(&job),
        }?;
        Ok(Outcome::Done)
    }
}
