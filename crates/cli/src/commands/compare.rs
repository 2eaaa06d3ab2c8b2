//! `wavesight compare`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use wavesight_capture::Capture;
use wavesight_model::Scope;
use wavesight_query::compare::{self, Variant};
use wavesight_query::{FrontEnd, Query};

use crate::device::DeviceArgs;
use crate::exit::Outcome;
use crate::input::Reading;
use crate::scope::DispatchArgs;
use crate::{output, progress};

#[derive(clap::Args)]
pub struct Args {
    /// Two or more captures, one for each variant. The first names the kernels and the problem
    #[arg(required = true, num_args = 2.., value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How many kernels get a table
    #[arg(long, value_name = "N", default_value_t = compare::KERNELS_SHOWN)]
    top: usize,
    /// Print JSON, with every kernel
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    dispatches: DispatchArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        self.reading.refuse_counters()?;
        self.reading.start_threads()?;
        let scope = Scope::of(self.dispatches.selection());
        let captures = Capture::open_each(&self.paths, &self.reading.options()?);
        let variants = self.paths.iter().zip(&captures).map(|(path, capture)| Variant {
            name: path.to_string_lossy().into(),
            query: capture
                .as_ref()
                .map(|capture| {
                    Query::with_options(capture, scope.clone(), self.device.costs_only())
                })
                .map_err(ToString::to_string),
        });
        let variants = Vec::from_iter(variants);
        let inputs = Vec::from_iter(captures.iter().flatten().map(|capture| (capture, &scope)));
        let answer = progress::show_all(&inputs, || compare::rank(&variants))?;
        output::warnings(&answer.warnings);

        let written = if self.json {
            output::json(&answer.value)
        } else {
            let mut out = output::stdout();
            compare::write(&mut out, &answer.value, self.top, FrontEnd::CommandLine)
                .and_then(|()| out.flush())
        };
        ensure!(answer.value.has_ranks(), "no variant can be ranked");
        Ok(written.map(|()| Outcome::Done)?)
    }
}
