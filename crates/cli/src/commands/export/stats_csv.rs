//! `--format stats-csv`.

use anyhow::bail;
use wavesight_analysis::check::{Health, Kind};
use wavesight_export::stats_csv::{self, Stats};
use wavesight_export::{Outputs, each_run, waves_csv};
use wavesight_query::layout;

use super::Job;
use crate::{input, output};

/// What became of one run.
pub struct Exported {
    health: Health,
    pub is_written: bool,
    lacks_stall_and_idle: bool,
    lacks_stall: bool,
}

impl Exported {
    pub fn of(stats: &Stats<'_>, health: Health) -> Self {
        // A file with only the titles says that nothing ran.
        let is_written =
            health.traces > 0 && !(stats.is_empty() && health.unplaced_instructions > 0);
        Self {
            health,
            is_written,
            lacks_stall_and_idle: stats.lacks_stall_and_idle(),
            lacks_stall: stats.lacks_stall(),
        }
    }

    fn is_without_detail(&self) -> bool {
        let Health { waves_by_status: waves, findings, .. } = &self.health;
        let has_missed = findings.iter().any(|one| one.kind == Kind::NoWaveOnTracedUnit);
        self.is_written && (waves.are_without_detail() || has_missed)
    }
}

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    let (outputs, files) = job.file_for_each_run("csv", stats_csv::file_name)?;
    let is_one_file = job.single_file("csv").is_some();
    let stage_all = || {
        each_run(&files, |(run, name), sources| {
            let Some((stats, health)) = Stats::within(run, &job.scope, sources)? else {
                return Ok(None);
            };
            let exported = Exported::of(&stats, health);
            if exported.is_written {
                stats.stage(&outputs, name, sources)?;
            }
            if exported.is_without_detail() && !is_one_file {
                let name = name.with_file_name(waves_csv::file_name(run));
                waves_csv::stage(run, &job.scope, &outputs, &name, sources)?;
            }
            Ok(Some(exported))
        })
    };
    let exported = job.decoding(stage_all).map_err(input::export_error)?;
    let lacks_waves = is_one_file && exported.iter().any(Exported::is_without_detail);
    finish(job, &outputs, exported, || {
        if lacks_waves {
            output::step(
                "without instructions there are no totals; give -o a folder for the waves and shader data",
            );
        }
    })
}

/// Like [`Job::finish`], and then says what the totals lack, and with `warn` what else does.
pub fn finish(
    job: &Job<'_>,
    outputs: &Outputs,
    exported: Vec<Exported>,
    warn: impl FnOnce(),
) -> anyhow::Result<()> {
    // A run without a readable trace only gets a warning, as in every format.
    let readable = exported.iter().filter(|one| one.health.traces > 0);
    let unwritten = readable.filter(|one| !one.is_written).count() as u64;
    let lacks_columns = exported.iter().any(|one| one.lacks_stall_and_idle);
    let lacks_stall = exported.iter().any(|one| one.lacks_stall);
    job.finish(outputs, &Health::of(&job.capture, exported.into_iter().map(|one| one.health)))?;
    warn();
    if lacks_columns {
        output::warning(
            "Stall and Idle are 0: wave files are missing, and code.json is too old to have them",
        );
    }
    if lacks_stall {
        output::warning("Stall is 0: rocprof v2 does not tell stalls from the rest of Latency");
    }
    if unwritten > 0 {
        bail!(
            "wrote nothing for {}, of which no instruction could be placed",
            layout::count(unwritten, "run")
        );
    }
    Ok(())
}
