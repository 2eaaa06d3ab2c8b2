//! `--format perfetto`.

use anyhow::bail;
use wavesight_analysis::check::Health;
use wavesight_export::each_run;
use wavesight_export::perfetto::{self, Size, Timeline};
use wavesight_query::layout::number;

use super::Job;
use crate::input;

/// Perfetto's page holds a trace in the few gigabytes that a browser gives it.
const MAX_EVENTS: u64 = 5_000_000;

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let (outputs, files) = job.file_for_each_run(perfetto::EXTENSION, perfetto::file_name)?;
    let counters = &job.args.details.extras.counters;
    let limit = job.args.details.max_events.unwrap_or(MAX_EVENTS);
    let stage_all = || {
        each_run(&files, |(run, name), sources| {
            let Some((timeline, health)) = Timeline::of(run, &job.scope, sources)? else {
                return Ok(None);
            };
            let size = (health.traces > 0).then(|| timeline.stage(&outputs, name, counters, limit));
            Ok(Some((run, size.transpose()?, health)))
        })
    };
    let staged = job.decoding_twice(stage_all).map_err(input::export_error)?;
    for (run, size, _) in &staged {
        if let Some(size) = size.as_ref().filter(|size| size.events > limit) {
            bail!("{}, dispatch {}: {}", run.path().display(), run.number(), refusal(size, limit));
        }
    }
    job.finish(&outputs, &Health::of(&job.capture, staged.into_iter().map(|(.., health)| health)))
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
