//! `wavesight what-if`.

use std::io::Write;

use anyhow::ensure;
use wavesight_analysis::replay::Edit;
use wavesight_query::{FrontEnd, Query, what_if};

use crate::device::DeviceArgs;
use crate::exit::{Outcome, Usage};
use crate::input::Input;
use crate::{output, progress};

#[derive(clap::Args)]
pub struct Args {
    /// Try only this: extra-stage, hoist-loads, stagger-waves, hide-lds-waits, no-back-pressure or
    /// drop-wait=0xADDRESS. Repeat it, or join names with +, for a combination
    #[arg(long, value_name = "NAME", value_delimiter = '+')]
    edit: Vec<Edit>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let scope = self.input.scope();
        let takes_whole_units =
            scope.waves.is_empty() && scope.chosen_loop().is_none() && scope.cycles.is_none();
        ensure!(takes_whole_units, Usage("a replay needs all waves of a compute unit, so limit it only with --kernel, --dispatch and --engine".into()));
        let capture = self.input.open()?;
        let query = Query::with_options(&capture, scope.clone(), self.device.costs_only());
        let answer = progress::show(&capture, &scope, || query.what_if(&self.edit))?;
        output::warnings(&answer.warnings);
        if self.json {
            output::json(&answer.value)?;
        } else {
            let mut out = output::stdout();
            what_if::write(&mut out, &answer.value, !self.edit.is_empty(), FrontEnd::CommandLine)?;
            out.flush()?;
        }
        Ok(Outcome::Done)
    }
}
