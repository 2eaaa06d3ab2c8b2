//! What the symbolizer answers.

use std::fmt;

/// A place in a source file. Displays as `path:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// The path on the machine that compiled the code, not normalised.
    pub file: String,
    /// Counts from 1; 0 means that the code belongs to no one line.
    pub line: u32,
    /// Counts from 1; 0 means unknown.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// One level of an inline stack. Displays as `llvm-symbolizer --pretty-print` prints it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The function's demangled name.
    pub function: Option<String>,
    /// For the innermost frame the instruction's own place; for the others, that of the call.
    pub location: Option<Location>,
    /// The instruction has no line of its own, so `location` is that of the nearest earlier
    /// instruction with one. Only an innermost frame can be approximate.
    pub approximate: bool,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at ", self.function.as_deref().unwrap_or("??"))?;
        match &self.location {
            Some(location) => location.fmt(f)?,
            None => f.write_str("??:0:0")?,
        }
        f.write_str(if self.approximate { " (approximate)" } else { "" })
    }
}
