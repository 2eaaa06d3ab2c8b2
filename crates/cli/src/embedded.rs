//! The way in for the executable and the Python package. It may change in any release.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use clap::Parser;
use serde::Serialize;
use wavesight_analysis::Report;
use wavesight_analysis::check::Health;
use wavesight_analysis::diff::Diff;
use wavesight_capture::{Capture, Selection};

use crate::commands::{diff, report};
pub use crate::output::printable;
use crate::{Cli, disassembler, exit, findings, input, output, signals};

/// Runs a command line and gives its exit status. It takes over the process, so call it once.
///
/// `script` is the interpreter and file that start the program again, if an interpreter runs it.
pub fn main(arguments: impl IntoIterator<Item = OsString>, script: Option<[OsString; 2]>) -> u8 {
    if let Some(script) = script {
        disassembler::SCRIPT.get_or_init(|| script);
    }
    let result = Cli::parse_from(arguments).command.run();
    signals::yield_to_signal();
    exit::status(result)
}

/// A result as its command prints it with `--json`, and without.
pub struct Printed {
    pub json: String,
    pub text: String,
    pub warnings: Vec<String>,
}

impl Printed {
    fn of(
        body: &impl Serialize,
        warnings: Vec<String>,
        write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> anyhow::Result<Self> {
        let mut styled = Vec::new();
        write(&mut styled)?;
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&styled)).to_string();
        Ok(Self { json: serde_json::to_string(&output::versioned(body))?, text, warnings })
    }
}

/// `wavesight report`.
pub fn report(
    (capture, selection): (&Capture, &Selection),
    top: Option<usize>,
    hidden_latency: Option<bool>,
    counters: Vec<String>,
) -> anyhow::Result<Printed> {
    let report = Report::with(capture, selection, &report::options(top, hidden_latency, counters));
    let warnings = accept((capture, selection), &report.check)?;
    Printed::of(&report, warnings, |out| report::write(out, &report, top))
}

/// `wavesight check`, with all findings.
pub fn check((capture, selection): (&Capture, &Selection)) -> anyhow::Result<Printed> {
    let (health, _) = wavesight_analysis::check::run(capture, selection, false);
    accept((capture, selection), &health)?;
    Printed::of(&health, Vec::new(), |out| findings::write(out, &health, usize::MAX))
}

/// `wavesight diff`, of captures that are called `paths`.
pub fn diff(
    sides: [(&Capture, &Selection); 2],
    paths: [&Path; 2],
    top: usize,
) -> anyhow::Result<Printed> {
    let diff = Diff::of(sides[0], sides[1], top);
    let mut warnings = Vec::new();
    diff::require_pairs(&diff, sides, paths, |health| warnings.extend(findings::doubts(health)))?;
    let write = |out: &mut _| diff::text::write(out, &diff, &diff.dispatches[0], paths, top);
    Printed::of(&diff, warnings, write)
}

/// Fails as a command would if nothing matched or could be read; otherwise gives its warnings.
pub fn accept(
    (capture, selection): (&Capture, &Selection),
    health: &Health,
) -> anyhow::Result<Vec<String>> {
    input::require_match(capture, selection, health)?;
    input::require_trace(health)?;
    Ok(findings::doubts(health))
}
