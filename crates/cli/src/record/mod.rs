//! Runs a program under `rocprofv3` until one of its kernels is traced.
//!
//! | Module | Job |
//! |---|---|
//! | `rocprofv3` | Finds it, and spells its options |
//! | `program`, `process_tree` | One run of the program, with its signals and its time limit |
//! | `workspace` | The folder that the runs write into |
//! | `listing`, `choice` | The launches of a run, and those to trace |
//! | `attempt`, `settings` | What a traced run caught, and how to do better |
//! | `counters` | The runs that count |
//! | `recording` | The folder that is left |
//! | `plan` | What will run, for the opening message and `--dry-run` |

mod attempt;
mod choice;
mod counters;
mod listing;
mod plan;
mod process_tree;
mod program;
mod recording;
mod rocprofv3;
mod settings;
mod workspace;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use wavesight_analysis::AnalysisOptions;
use wavesight_capture::{Capture, Options};
use wavesight_codeobj::shell_word;
use wavesight_model::Scope;
use wavesight_query::{FrontEnd, report};

use self::attempt::Attempt;
use self::choice::Choice;
use self::listing::Listing;
pub use self::plan::dry_run;
pub use self::program::Failure;
use self::program::Program;
use self::rocprofv3::{Job, Rocprofv3};
use self::settings::Settings;
use self::workspace::Workspace;
use crate::commands::record::Args;
use crate::exit::Outcome;
use crate::{output, progress};

/// How often a trace that missed or lost waves is taken again.
const MOST_RETRIES: usize = 2;

/// What all runs of the program share.
struct Session<'a> {
    args: &'a Args,
    rocprofv3: Rocprofv3,
    program: Program,
    workspace: Workspace,
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let program = Program::new(&args.program[0], args.timeout)?;
    let rocprofv3 = Rocprofv3::find(args.rocprofv3.as_deref())?;
    let workspace = Workspace::new(args.output.as_deref())?;
    let session = Session { args, rocprofv3, program, workspace };
    output::step(plan::announcement(args));
    if session.program.reads_a_pipe() {
        output::step("Standard input is a pipe, so what one run reads the next will not get.");
    }

    let (attempt, retried) = session.trace(session.choose()?)?;
    let mut passes = Vec::new();
    // The trace is worth keeping even if a run that counts fails.
    let counted = if args.counters && retried.is_ok() {
        counters::collect(&session, &attempt, &mut passes)
    } else {
        Ok(())
    };
    let folder = recording::save(&session, attempt, &passes)?;
    drop(session);
    output::step(format_args!("The recording is in {}", shell_word(&folder)));
    retried.context("the recording has the trace from before that run")?;
    counted.context("the recording has its trace, but not all counters")?;
    print_report(folder)
}

impl Session<'_> {
    /// Runs the program for `job`, and gives the folder that it wrote to.
    fn run(&self, job: &Job<'_>) -> anyhow::Result<PathBuf> {
        let options = job.options(self.workspace.for_rocprofv3());
        let ended = self.program.run(self.rocprofv3.command(options, &self.args.program));
        let folder = self.workspace.path().join(job.folder());
        workspace::remove_decoded(&folder);
        ended.map(|()| folder)
    }

    fn choose(&self) -> anyhow::Result<Choice> {
        output::step("Listing the kernels.");
        let listing = Listing::of_launches(&self.run(&Job::List)?);
        Choice::new(&listing, &choice::kernel(&listing, self.args.kernel.as_deref())?, self.args)
    }

    /// The best of the attempts that it takes, and whether the retries ran to their end.
    fn trace(&self, mut choice: Choice) -> anyhow::Result<(Attempt, anyhow::Result<()>)> {
        let (mut settings, mut best) = (Settings::first(&choice), None::<Attempt>);
        let mut cause = String::new();
        for number in 1..=1 + MOST_RETRIES {
            output::step(format_args!("{cause}Tracing {choice}, with {settings}"));
            let decoder = self.workspace.decoder();
            let job = Job::Trace { number, filter: choice.filter(), settings: &settings, decoder };
            let folder = match self.run(&job) {
                Ok(folder) => folder,
                Err(failure) => {
                    return match best {
                        Some(best) => Ok((best, Err(failure))),
                        None => Err(failure),
                    };
                }
            };
            let listing = Listing::of_launches(&folder);
            let Some(attempt) = Attempt::of(&folder, &listing, &choice, &settings)? else {
                // A benchmark that runs for a set time launches less often when it is slowed down.
                let again = Choice::new(&listing, &choice.kernel, self.args).ok();
                match again.filter(|_| !choice.is_reached_in(&listing)) {
                    Some(again) if number <= MOST_RETRIES => choice = again,
                    _ if best.is_some() => break,
                    _ => return Err(no_trace(&listing, &choice)),
                }
                cause = "That launch was not reached this time. ".into();
                continue;
            };
            let retry = settings.remedied(&attempt);
            best = best.filter(|best| best.worth() > attempt.worth()).or(Some(attempt));
            let Some(retry) = retry else { break };
            (cause, settings) = (format!("{}. ", retry.0), retry.1);
        }
        Ok((best.expect("the loop returns an error unless an attempt has a trace"), Ok(())))
    }
}

fn no_trace(listing: &Listing, choice: &Choice) -> anyhow::Error {
    if choice.is_reached_in(listing) {
        return anyhow!(
            "rocprofv3 wrote no trace of {choice}, though it ran. Look for the cause in its \
             messages above; it may not be able to trace this GPU"
        );
    }
    anyhow!(
        "the program did not reach {choice} when it was traced, so its launches differ from run \
         to run. Choose an earlier one with --launch"
    )
}

fn print_report(folder: PathBuf) -> anyhow::Result<Outcome> {
    let (capture, scope) = (open(&folder)?, Scope::default());
    let ask = || report::ask(&capture, scope.clone(), None, AnalysisOptions::default());
    let report = progress::show(&capture, &scope, ask)?.value;
    let mut out = output::stdout();
    report::write(&mut out, &report, None, FrontEnd::CommandLine)?;
    out.flush()?;
    Ok(if attempt::is_success(&report.check) { Outcome::Done } else { Outcome::Verdict })
}

fn open(folder: &Path) -> Result<Capture, wavesight_capture::Error> {
    Capture::open(&[folder.into()], &Options::default())
}
