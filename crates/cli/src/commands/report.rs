//! `wavesight report`.

use std::io::Write;

use wavesight_query::{FrontEnd, report};

use crate::exit::Outcome;
use crate::input::Input;
use crate::{output, progress};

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
        let (capture, scope) = (self.input.open()?, self.input.scope());
        let ask =
            || report::ask(&capture, scope.clone(), self.top, self.hidden_latency, self.counters);
        let answer = progress::show(&capture, &scope, ask)?;
        if self.json {
            output::warnings(&answer.warnings);
            output::json(&answer.value)?;
        } else {
            let mut out = output::stdout();
            report::write(&mut out, &answer.value, self.top, FrontEnd::CommandLine)?;
            out.flush()?;
        }
        Ok(Outcome::Done)
    }
}
