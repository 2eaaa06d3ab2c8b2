//! `wavesight report`.

use std::io::Write;

use wavesight_query::{FrontEnd, report};

use crate::device::DeviceArgs;
use crate::exit::Outcome;
use crate::input::Input;
use crate::{output, progress};

#[derive(clap::Args)]
pub struct Args {
    /// How many rows each list may have [default: 4, but 10 for dispatches and in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Measure unit utilisation and hidden latency [default: from gfx10 on, up to 32 MiB of trace]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    hidden_latency: Option<bool>,
    /// The names of the streamed counters, in the order in which they were recorded
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    counters: Vec<String>,
    /// Print only the answer: the time, the bound, the work and the findings
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    device: DeviceArgs,
    /// Print JSON, with every dispatch
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (capture, scope) = (self.input.open()?, self.input.scope());
        let mut options = self.device.options();
        options.hidden_latency = self.hidden_latency.or(self.summary.then_some(false));
        options.counter_names = self.counters;
        let ask = || report::ask(&capture, scope.clone(), self.top, options);
        let answer = progress::show(&capture, &scope, ask)?;
        if self.json {
            output::warnings(&answer.warnings);
        }
        let (mut out, report, front) = (output::stdout(), &answer.value, FrontEnd::CommandLine);
        match (self.json, self.summary) {
            (true, true) => writeln!(out, "{}", report::Summary::of(report).to_json())?,
            (true, false) => output::json(report)?,
            (false, true) => report::write_summary(&mut out, report, self.top, front)?,
            (false, false) => report::write(&mut out, report, self.top, front)?,
        }
        out.flush()?;
        Ok(Outcome::Done)
    }
}
