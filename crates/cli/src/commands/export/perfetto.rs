//! `--format perfetto`.

use std::path::Path;

use anyhow::{anyhow, bail};
use rayon::prelude::*;
use wavesight_analysis::annotate::Error;
use wavesight_analysis::check::Health;
use wavesight_capture::Run;
use wavesight_export::Outputs;
use wavesight_export::perfetto::{self, Limits, Size, Timeline};

use super::Job;
use crate::layout::number;

/// Perfetto's page holds a trace in the few gigabytes that a browser gives it.
const MAX_EVENTS: u64 = 5_000_000;
/// Two for loops and wave numbers, one to count and one to write.
const PASSES: u64 = 4;

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let (outputs, files) = job.file_for_each_run(perfetto::EXTENSION, perfetto::file_name)?;
    let checks: Vec<Health> = job.decoding_in_passes(PASSES, || {
        let each = files.par_iter().map(|(run, name)| stage(job, run, &outputs, name).transpose());
        each.flatten_iter().collect::<anyhow::Result<_>>()
    })?;
    job.finish(&outputs, &Health::of(&job.capture, checks))
}

fn stage(
    job: &Job<'_>,
    run: &Run,
    outputs: &Outputs,
    name: &Path,
) -> anyhow::Result<Option<Health>> {
    let Some((mut timeline, health)) = Timeline::of(run, &job.selection) else { return Ok(None) };
    if health.traces == 0 {
        return Ok(Some(health));
    }
    let details = &job.args.details;
    let mut limits = Limits::default();
    (limits.cycles, limits.waves) = (details.cycles.clone(), details.wave.clone());
    let place = format!("{}, dispatch {}", run.path().display(), run.number());
    timeline.limit(&limits).map_err(|error| match error {
        Error::NoInstructions => anyhow!("{place}: no wave has instructions, so none has a number"),
        _ => anyhow!("{place}: {error} (see `wavesight annotate --list-waves`)"),
    })?;
    let (size, limit) = (timeline.measure(), details.max_events.unwrap_or(MAX_EVENTS));
    if size.events > limit {
        bail!("{place}: {}", refusal(&size, limit));
    }
    timeline.stage(outputs, name, &details.extras.counters)?;
    Ok(Some(health))
}

fn refusal(size: &Size, limit: u64) -> String {
    let flags = [("cycles", size.cycles_within(limit)), ("wave", size.waves_within(limit))];
    let fitting = flags.into_iter().filter_map(|(flag, range)| {
        range.map(|range| format!("--{flag} {}-{}", range.start(), range.end()))
    });
    let advice = match Vec::from_iter(fitting).join(" or with ") {
        flags if flags.is_empty() => "Limit it with --dispatch, --wave or --cycles".into(),
        flags => format!("It would fit with {flags}"),
    };
    format!(
        "too large for Perfetto: {} events, and the limit is {}\n\
         {advice}; --max-events {} writes it all.",
        number(size.events),
        number(limit),
        size.events
    )
}
