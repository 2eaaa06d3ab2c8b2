//! `wavesight diff`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::bail;
use wavesight_analysis::diff::{Gate, Side};
use wavesight_query::diff::{self as text, time_change};
use wavesight_query::layout;
use wavesight_query::{FrontEnd, Query};

use crate::device::DeviceArgs;
use crate::exit::Outcome;
use crate::input::{self, Choices};
use crate::scope::SecondScopeArgs;
use crate::{output, progress};

#[derive(clap::Args)]
pub struct Args {
    /// The capture before the change
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The capture after it
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Exit with 3 if a kernel is slower by more than this, such as 5%, and with 1 if that cannot be told
    #[arg(long, value_name = "PERCENT", value_parser = input::percentage)]
    fail_above: Option<f64>,
    /// How many rows each list may have
    #[arg(long, value_name = "N", default_value_t = 6)]
    top: usize,
    /// Print JSON, with every pair of kernels
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    second: SecondScopeArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        self.choices.reading.refuse_counters()?;
        self.choices.reading.start_threads()?;
        let open = |path: &PathBuf| self.choices.reading.open(std::slice::from_ref(path));
        let (before, after) = (open(&self.before)?, open(&self.after)?);
        // The findings that come and go have to be those of the two reports.
        let mut options = self.device.costs_only();
        options.skips_replay = false;
        let a = Query::with_options(&before, self.choices.scope(), options.clone());
        let b = Query::with_options(&after, self.second.scope(self.choices.scope()), options);
        let paths = [&self.before, &self.after].map(|path| path.to_string_lossy());
        let paths = [&*paths[0], &*paths[1]];
        let inputs = [(&before, a.scope()), (&after, b.scope())];
        let answer = progress::show_all(&inputs, || a.diff(&b, paths, self.top))?;
        output::warnings(&answer.warnings);
        let diff = answer.value;

        let gate = self.fail_above.map_or(Gate::Pass, |fraction| diff.gate(fraction));
        let written = if self.json {
            output::json(&diff)
        } else {
            let mut out = output::stdout();
            let shown = match gate {
                Gate::Slower(pair) | Gate::Unjudged(pair) => pair,
                _ => &diff.dispatches[0],
            };
            text::write(&mut out, &diff, shown, paths, self.top, FrontEnd::CommandLine)
                .and_then(|()| out.flush())
        };
        // A reader that stops early, as `head` does, must not turn a failure into a pass.
        let name = |side: &Side| layout::kernel_name(&side.kernel, 40);
        let cannot_judge = "--fail-above cannot judge";
        match gate {
            Gate::Pass => Ok(written.map(|()| Outcome::Done)?),
            Gate::Slower(pair) => {
                let (kernel, change) = (name(&pair.after), time_change(pair));
                output::error(format_args!(
                    "the time of {kernel} changed by {change}, beyond --fail-above"
                ));
                Ok(Outcome::Verdict)
            }
            Gate::Unjudged(pair) => {
                let change =
                    pair.is_judged().then(|| format!("Its time changed by {}.", time_change(pair)));
                let why = Vec::from_iter(change.into_iter().chain(pair.reason.clone())).join(" ");
                bail!("{cannot_judge} {}. {why}", name(&pair.before))
            }
            Gate::Absent(side) => bail!(
                "{cannot_judge} {}, which is not in B. If it is gone on purpose, choose the others with --kernel",
                name(side)
            ),
            Gate::Damaged(side) => bail!(
                "{cannot_judge} {}, since its damage may hide a kernel; `wavesight check` says what it is",
                paths[side]
            ),
        }
    }
}
