//! What will run, as far as that is known before anything has.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use wavesight_isa::{Gpu, Target};

use super::rocprofv3::{self, Filter, Job};
use super::settings::Settings;
use super::{MOST_RETRIES, workspace};
use crate::commands::record::Args;
use crate::exit::Outcome;
use crate::output::{self, Escaped};

/// How many runs count. The GPU is not known yet, so this is the most that any needs.
fn counter_passes(args: &Args) -> usize {
    let gpus = Target::all().filter_map(|target| Gpu::from_name(target.name()));
    if args.counters { gpus.map(|gpu| gpu.counter_passes().len()).max().unwrap_or(0) } else { 0 }
}

/// Says how often the program will run.
pub fn announcement(args: &Args) -> String {
    let (runs, purposes) = match counter_passes(args) {
        0 => (2, "to list its kernels and to trace one".into()),
        passes => {
            (2 + passes, format!("to list its kernels, to trace one, and {passes} times to count"))
        }
    };
    let most = runs + MOST_RETRIES;
    format!("The program will run {runs} times: {purposes}. Retries can make that {most}.")
}

/// Prints the commands, with words in capitals for what only the first run can tell.
pub fn dry_run(args: &Args) -> anyhow::Result<Outcome> {
    args.output.as_deref().map_or(Ok(()), workspace::require_free)?;
    let filter = match (args.launch, args.repeat) {
        (Some(launch), 1) => Filter::new("KERNEL", [launch]),
        (None, 1) => Filter::new("KERNEL", ["LAUNCH"]),
        _ => Filter::new("KERNEL", ["LAUNCHES"]),
    };
    let work = Path::new("WORK");
    let (settings, decoder) = (&Settings::default(), &work.join(workspace::DECODER_FOLDER));
    let trace = Job::Trace { number: 1, filter: filter.clone(), settings, decoder };
    let count = |number| Job::Count { number, filter: filter.clone(), counters: &["COUNTERS"] };
    let jobs = [Job::List, trace].into_iter().chain((1..=counter_passes(args)).map(count));

    let mut out = output::stdout();
    writeln!(out, "# {}", announcement(args))?;
    writeln!(
        out,
        "# WORK is a temporary folder. The first run decides the other words in capitals."
    )?;
    for name in rocprofv3::cleared_variables() {
        writeln!(out, "unset {}", shell_line([name]))?;
    }
    let launcher = args.rocprofv3.as_deref().unwrap_or(rocprofv3::NAME.as_ref());
    for job in jobs {
        let words = [&[launcher.into()], &job.options(work)[..], &["--".into()], &args.program];
        writeln!(out, "{}", shell_line(words.concat()))?;
    }
    out.flush()?;
    Ok(Outcome::Done)
}

fn shell_line(words: impl IntoIterator<Item = OsString>) -> Escaped<String> {
    let words = Vec::from_iter(words.into_iter().map(|word| word.to_string_lossy().into_owned()));
    // Only a NUL cannot be quoted, and no argument has one.
    Escaped(shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}
