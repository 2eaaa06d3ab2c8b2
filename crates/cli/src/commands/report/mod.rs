//! `wavesight report`.

mod text;

use std::io::Write;

use wavesight_analysis::Report;

use crate::exit::Outcome;
use crate::input::{self, Input};
use crate::{findings, output, progress};

#[derive(clap::Args)]
pub struct Args {
    /// How many rows each list may have
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Print JSON, with every dispatch
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (capture, selection) = (self.input.open()?, self.input.selection());
        let report =
            progress::show(&capture, &selection, || Report::of(&capture, &selection, self.top));
        self.input.choices.require_match(&capture, &report.check)?;
        input::require_trace(&report.check)?;
        if self.json {
            findings::warn(&report.check);
            output::json(&report)?;
        } else {
            let mut out = output::stdout();
            findings::write(&mut out, &report.check, findings::BRIEF)?;
            text::write(&mut out, &report.dispatches, self.top)?;
            out.flush()?;
        }
        Ok(Outcome::Done)
    }
}
