//! `wavesight report`.

mod advice;
mod hardware;
mod kernel;
mod places;
mod text;
mod time;

use std::io::Write;

use wavesight_analysis::{Report, ReportOptions};

use crate::exit::Outcome;
use crate::input::{self, Input};
use crate::{findings, output, progress};

#[derive(clap::Args)]
pub struct Args {
    /// How many rows each list may have [default: 5, but 10 for dispatches and in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Measure unit utilisation and hidden latency [default: from gfx10 on, up to 32 MiB of trace]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    hidden_latency: Option<bool>,
    /// The names of the streamed counters, in the order in which they were recorded
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    counters: Vec<String>,
    /// Print JSON, with every dispatch
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (capture, selection) = (self.input.open()?, self.input.selection());
        let mut options = ReportOptions::default();
        (options.top, options.hidden_latency) = (self.top.unwrap_or(10), self.hidden_latency);
        options.counter_names = self.counters;
        let report =
            progress::show(&capture, &selection, || Report::with(&capture, &selection, &options));
        self.input.choices.require_match(&capture, &report.check)?;
        input::require_trace(&report.check)?;
        if self.json {
            findings::warn(&report.check);
            output::json(&report)?;
        } else {
            let mut out = output::stdout();
            findings::write(&mut out, &report.check, findings::BRIEF)?;
            let rows = text::Rows { dispatches: options.top, others: self.top.unwrap_or(5) };
            text::write(&mut out, &report, rows)?;
            out.flush()?;
        }
        Ok(Outcome::Done)
    }
}
