//! Standard output, warnings, colours, and text that is safe to print.

use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

/// Raised whenever a field of any `--json` output is removed or changes its meaning.
const SCHEMA_VERSION: u32 = 1;

pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Buffered standard output, which drops styles in a pipe and under `NO_COLOR`. Flush it.
pub fn stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, anstream::stdout().lock())
}

/// The fields of `body`, after the schema's version.
pub fn versioned(body: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Versioned<T> {
        schema_version: u32,
        #[serde(flatten)]
        body: T,
    }
    Versioned { schema_version: SCHEMA_VERSION, body }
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

pub fn warning(message: impl Display) {
    diagnostic(WARNING, "warning", message);
}

pub fn error(message: impl Display) {
    diagnostic(BAD, "error", message);
}

/// `message` made safe to print, with its later lines indented.
pub fn printable(message: impl Display) -> String {
    Vec::from_iter(message.to_string().lines().map(|line| Escaped(line).to_string())).join("\n  ")
}

fn diagnostic(style: Style, label: &str, message: impl Display) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", printable(message));
}

/// Text from a capture, shown with escapes in place of the characters that steer a terminal.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut safe = String::new();
        for character in self.0.to_string().chars() {
            let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if character.is_control() || reorders {
                write!(safe, "{}", character.escape_default())?;
            } else {
                safe.push(character);
            }
        }
        f.pad(&safe)
    }
}

#[cfg(test)]
mod tests {
    use super::Escaped;

    #[test]
    fn control_characters_are_spelled_out() {
        let shown = Escaped("ядро\x1b[2J\n\u{202e}").to_string();
        assert_eq!(shown, r"ядро\u{1b}[2J\n\u{202e}");
    }
}
