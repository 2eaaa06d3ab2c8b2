//! Standard output, warnings and errors.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstyle::Style;
use serde::Serialize;
use wavesight_query::style::printable;
pub use wavesight_query::style::{BAD, Escaped, FAINT, HEADING, WARNING};
use wavesight_query::{FrontEnd, Warning, versioned};

/// Buffered standard output, which drops styles in a pipe and under `NO_COLOR`. Flush it.
pub fn stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, anstream::stdout().lock())
}

/// Prints the fields of `body` as one JSON object, with the schema's version.
pub fn json(body: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, &versioned(body))?;
    writeln!(out)?;
    out.flush()
}

/// Lists the files that a command wrote.
pub fn paths(paths: &[PathBuf]) -> io::Result<()> {
    let mut out = stdout();
    paths.iter().try_for_each(|path| writeln!(out, "{}", Escaped(path.display())))?;
    out.flush()
}

/// Says what a command of several steps is doing.
pub fn step(message: impl Display) {
    diagnostic(HEADING, "wavesight", message);
}

pub fn warning(message: impl Display) {
    diagnostic(WARNING, "warning", message);
}

/// Prints what casts doubt on a result.
pub fn warnings(warnings: &[Warning]) {
    warnings.iter().for_each(|one| warning(one.words(FrontEnd::CommandLine)));
}

pub fn error(message: impl Display) {
    diagnostic(BAD, "error", message);
}

fn diagnostic(style: Style, label: &str, message: impl Display) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", printable(message));
}
