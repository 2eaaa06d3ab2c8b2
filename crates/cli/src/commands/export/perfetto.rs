//! `--format perfetto`.

use anyhow::bail;
use rayon::prelude::*;
use wavesight_analysis::check::Health;
use wavesight_capture::Sources;
use wavesight_export::perfetto::{self, Size, Timeline};
use wavesight_query::layout::number;

use super::Job;
use crate::input;

/// Perfetto's page holds a trace in the few gigabytes that a browser gives it.
const MAX_EVENTS: u64 = 5_000_000;

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let (outputs, files) = job.file_for_each_run(perfetto::EXTENSION, perfetto::file_name)?;
    let (counters, limit) =
        (&job.args.details.extras.counters, job.args.details.max_events.unwrap_or(MAX_EVENTS));
    let staged = input::in_scope(job.decoding_twice(|| {
        let each = files.par_iter().map_init(Sources::default, |sources, (run, name)| {
            Some(Timeline::of(run, &job.scope, sources)?.map_err(Into::into).and_then(
                |(timeline, health)| {
                    let size = (health.traces > 0)
                        .then(|| timeline.stage(&outputs, name, counters, limit));
                    Ok((run, size.transpose()?, health))
                },
            ))
        });
        each.flatten_iter().collect()
    }))?;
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
