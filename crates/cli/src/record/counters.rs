//! The runs that count. They are apart from the trace, which counting would disturb.

use std::path::PathBuf;

use wavesight_isa::Gpu;

use super::Session;
use super::attempt::{Attempt, is_like};
use super::listing::{COUNTERS_ENDING, Listing};
use super::rocprofv3::Job;
use crate::output;

const POWER_LEVEL: &str = "every counter of the L2 cache is 0, as on a Radeon at its default power \
    level. Run `sudo amd-smi set --perf-level STABLE_STD`, and record again";

/// The counters of the traced kernel from one run.
pub struct Pass {
    pub file: PathBuf,
    /// What the file is called in the recording.
    pub name: String,
    pub counters: Vec<&'static str>,
}

/// Adds to `passes` each one whose counters can be told to be those of the kernel in `attempt`.
pub fn collect(
    session: &Session<'_>,
    attempt: &Attempt,
    passes: &mut Vec<Pass>,
) -> anyhow::Result<()> {
    let target = attempt.process.gpu_of(&attempt.first).and_then(|gpu| gpu.target);
    let sets = target.as_deref().and_then(Gpu::from_name).map_or(Vec::new(), Gpu::counter_passes);
    if sets.is_empty() {
        let gpu = target.as_deref().unwrap_or("this GPU");
        output::warning(format_args!("nothing is counted: the counters of {gpu} are not known"));
        return Ok(());
    }
    if attempt.has_twin {
        output::warning(
            "nothing is counted: several processes or variants run this kernel with one size on \
             one GPU, so it cannot be told which counters are those of the trace",
        );
        return Ok(());
    }
    let (total, mut is_powered_down) = (sets.len(), false);
    for (counters, number) in sets.into_iter().zip(1..) {
        output::step(format_args!("Counting, pass {number} of {total}."));
        let job = Job::Count { number, filter: attempt.choice.filter(), counters: &counters };
        let listing = Listing::of_counters(&session.run(&job)?);
        let mut alike = listing.series(&attempt.choice.kernel);
        alike.retain(|series| is_like(series.launches[0], &attempt.first));
        let [only] = &alike[..] else {
            output::warning(format_args!(
                "pass {number} is left out: {} kernel in it has the name, size and GPU of the \
                 traced one",
                if alike.is_empty() { "no" } else { "more than one" }
            ));
            continue;
        };
        is_powered_down |= only
            .process
            .file
            .records()
            .unwrap_or_default()
            .iter()
            .any(|it| it.has_only_zeros_in_l2(|_| false));
        let (file, name) = (only.process.file.path().into(), job.folder() + COUNTERS_ENDING);
        passes.push(Pass { file, name, counters });
    }
    if is_powered_down {
        output::warning(POWER_LEVEL);
    }
    Ok(())
}
