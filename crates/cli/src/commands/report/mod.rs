//! `wavesight report`.

mod advice;
mod hardware;
mod kernel;
mod places;
mod text;
mod time;

use std::io::{self, Write};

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
        let options = options(self.top, self.hidden_latency, self.counters);
        let report =
            progress::show(&capture, &selection, || Report::with(&capture, &selection, &options));
        self.input.choices.require_match(&capture, &report.check)?;
        input::require_trace(&report.check)?;
        if self.json {
            findings::warn(&report.check);
            output::json(&report)?;
        } else {
            let mut out = output::stdout();
            write(&mut out, &report, self.top)?;
            out.flush()?;
        }
        Ok(Outcome::Done)
    }
}

const DEFAULT_ROWS: text::Rows = text::Rows { dispatches: 10, others: 5 };

pub fn options(
    top: Option<usize>,
    hidden_latency: Option<bool>,
    counters: Vec<String>,
) -> ReportOptions {
    let mut options = ReportOptions::default();
    options.top = top.unwrap_or(DEFAULT_ROWS.dispatches);
    (options.hidden_latency, options.counter_names) = (hidden_latency, counters);
    options
}

pub fn write(out: &mut impl Write, report: &Report, top: Option<usize>) -> io::Result<()> {
    findings::write(out, &report.check, findings::BRIEF)?;
    let rows = top.map_or(DEFAULT_ROWS, |top| text::Rows { dispatches: top, others: top });
    text::write(out, report, rows)
}
