//! `wavesight diff`.

mod figures;
mod places;
pub mod text;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use wavesight_analysis::check::Health;
use wavesight_analysis::diff::{Diff, Gate, Side};
use wavesight_capture::{Capture, DispatchNumber, Selection};

use crate::exit::Outcome;
use crate::input::{self, Choices};
use crate::{findings, layout, output, progress};

const KERNELS_NAMED: usize = 3;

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
    choices: Choices,
    /// In B, this in place of --kernel
    #[arg(long, value_name = "TEXT")]
    kernel_b: Option<String>,
    /// In B, this in place of --dispatch
    #[arg(long, value_name = "N")]
    dispatch_b: Option<DispatchNumber>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        self.choices.start_threads()?;
        let open = |path: &PathBuf| self.choices.open(std::slice::from_ref(path));
        let (before, after) = (open(&self.before)?, open(&self.after)?);
        let (selection, mut selection_b) = (self.choices.selection(), self.choices.selection());
        selection_b.kernel = self.kernel_b.clone().or(selection_b.kernel);
        selection_b.dispatch = self.dispatch_b.or(selection_b.dispatch);
        let (a, b) = ((&before, &selection), (&after, &selection_b));
        let diff = progress::show_all(&[a, b], || Diff::of(a, b, self.top));

        let paths = [self.before.as_path(), &self.after];
        require_pairs(&diff, [a, b], paths, findings::warn)?;

        let gate = self.fail_above.map_or(Gate::Pass, |fraction| diff.gate(fraction));
        let written = if self.json {
            output::json(&diff)
        } else {
            let mut out = output::stdout();
            let shown = match gate {
                Gate::Slower(pair) | Gate::Unjudged(pair) => pair,
                _ => &diff.dispatches[0],
            };
            text::write(&mut out, &diff, shown, paths, self.top).and_then(|()| out.flush())
        };
        // A reader that stops early, as `head` does, must not turn a failure into a pass.
        let name = |side: &Side| layout::kernel_name(&side.kernel, 40);
        let cannot_judge = "--fail-above cannot judge";
        match gate {
            Gate::Pass => Ok(written.map(|()| Outcome::Done)?),
            Gate::Slower(pair) => {
                let (kernel, change) = (name(&pair.after), figures::time_change(pair));
                output::error(format_args!(
                    "the time of {kernel} changed by {change}, beyond --fail-above"
                ));
                Ok(Outcome::Verdict)
            }
            Gate::Unjudged(pair) => {
                let change = pair
                    .is_judged()
                    .then(|| format!("Its time changed by {}.", figures::time_change(pair)));
                let why = Vec::from_iter(change.into_iter().chain(pair.reason.clone())).join(" ");
                bail!("{cannot_judge} {}. {why}", name(&pair.before))
            }
            Gate::Absent(side) => bail!(
                "{cannot_judge} {}, which is not in B. If it is gone on purpose, choose the others with --kernel",
                name(side)
            ),
            Gate::Damaged(side) => bail!(
                "{cannot_judge} {}, since its damage may hide a kernel; `wavesight check` says what it is",
                paths[side].display()
            ),
        }
    }
}

/// Fails unless `diff` compares something, and has `warn` look at the health of each side.
pub fn require_pairs(
    diff: &Diff,
    [a, b]: [(&Capture, &Selection); 2],
    [before, after]: [&Path; 2],
    mut warn: impl FnMut(&Health),
) -> anyhow::Result<()> {
    for (path, (capture, selection), health) in
        [(before, a, &diff.check_before), (after, b, &diff.check_after)]
    {
        let path = path.display();
        input::require_match(capture, selection, health).with_context(|| path.to_string())?;
        input::require_trace(health)?;
        warn(health);
        if health.instructions == 0 {
            bail!("{path}: no wave can be measured; `wavesight check` says why");
        }
    }
    if diff.dispatches.is_empty() {
        let (old, new) = (kernels(&diff.only_before), kernels(&diff.only_after));
        bail!(
            "no kernel is in both captures; choose with --kernel and --kernel-b\nA: {old}\nB: {new}"
        );
    }
    Ok(())
}

/// The first few distinct kernels of `dispatches`.
fn kernels(dispatches: &[Side]) -> String {
    let names = std::collections::BTreeSet::from_iter(dispatches.iter().map(|one| &one.kernel));
    let shown = names.iter().take(KERNELS_NAMED).map(|name| layout::kernel_name(name, 40));
    let more = (names.len() > KERNELS_NAMED).then(|| "…".into());
    Vec::from_iter(shown.chain(more)).join(", ")
}
