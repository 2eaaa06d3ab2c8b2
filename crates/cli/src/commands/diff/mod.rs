//! `wavesight diff`.

mod figures;
mod places;
pub mod text;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use wavesight_analysis::check::Health;
use wavesight_analysis::diff::{Comparison, Diff, Side};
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
    /// Exit with 3 if mean wave life grew by more than this, such as 5%, and more than the noise
    #[arg(long, value_name = "PERCENT", value_parser = input::percentage)]
    fail_above: Option<f64>,
    /// How many rows each list may have
    #[arg(long, value_name = "N", default_value_t = 6)]
    top: usize,
    /// Print JSON, with every pair of dispatches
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

        let fails = |one: &&Comparison| {
            self.fail_above.is_some_and(|limit| one.wave_life_cycles.grew_beyond(limit))
        };
        let failed = diff.dispatches.iter().find(fails);
        let written = if self.json {
            output::json(&diff)
        } else {
            let mut out = output::stdout();
            let shown = failed.unwrap_or(&diff.dispatches[0]);
            text::write(&mut out, &diff, shown, paths, self.top).and_then(|()| out.flush())
        };
        // A reader that stops early, as `head` does, must not turn a failure into a pass.
        let Some(failed) = failed else { return Ok(written.map(|()| Outcome::Done)?) };
        output::error(format_args!(
            "mean wave life of {} changed by {}, beyond --fail-above",
            layout::kernel_name(&failed.after.kernel, 40),
            figures::estimate(&failed.wave_life_cycles),
        ));
        Ok(Outcome::Verdict)
    }
}

/// Fails unless `diff` compares something, and has `warn` look at the health of each side.
pub fn require_pairs(
    diff: &Diff,
    [a, b]: [(&Capture, &Selection); 2],
    [before, after]: [&Path; 2],
    mut warn: impl FnMut(&Health),
) -> anyhow::Result<()> {
    for (path, (capture, selection), health, unpaired) in [
        (before, a, &diff.check_before, &diff.only_before),
        (after, b, &diff.check_after, &diff.only_after),
    ] {
        let path = path.display();
        input::require_match(capture, selection, health).with_context(|| path.to_string())?;
        input::require_trace(health)?;
        warn(health);
        if diff.dispatches.is_empty() && unpaired.is_empty() {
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
