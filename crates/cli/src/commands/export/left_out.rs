//! Tells the user which source files an export lacks.

use std::collections::BTreeMap;

use wavesight_capture::MissingSource;
use wavesight_query::layout::count;

use crate::output::{self, Escaped};

/// How many files are named. A kernel built from a template library can have hundreds.
const LISTED: usize = 10;

pub fn warn(files: &BTreeMap<String, MissingSource>) {
    if files.is_empty() {
        return;
    }
    // A file that exists here is more likely the user's own than one that does not.
    let mut ranked = Vec::from_iter(files);
    ranked.sort_by_key(|(_, cause)| **cause == MissingSource::NotFound);
    let listed = ranked.iter().take(LISTED);
    let mut lines = Vec::from_iter(
        listed.map(|(file, cause)| format!("{}: {}", Escaped(file), Escaped(cause))),
    );
    lines.extend((files.len() > LISTED).then(|| format!("and {} more", files.len() - LISTED)));
    let total = count(files.len() as u64, "source file");
    output::warning(format_args!("left out the text of {total}\n{}", lines.join("\n")));
}
