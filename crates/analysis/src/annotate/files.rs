//! Source files, with the cost of each line beside its text.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Run;

use crate::Attributed;
use crate::source::{self, Executed};

/// Lines to show on each side of one that ran.
const CONTEXT: u32 = 2;

/// A source file of which something ran.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceFile {
    /// The path on the machine that compiled the code.
    pub file: String,
    /// Where its text was read from; null if it was not found or could not be read.
    pub found_at: Option<String>,
    /// Whether the text ends before a line that ran, so it cannot be what was compiled.
    pub too_short: bool,
    /// The cycles of its lines' own instructions.
    pub self_cycles: u64,
    /// The lines that ran and those around them, in order.
    pub lines: Vec<SourceLine>,
}

/// One line of a source file.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceLine {
    /// Counts from 1; 0 is code that the compiler gave to no one line.
    pub line: u32,
    /// Its text, if that was found.
    pub text: Option<String>,
    /// What it cost.
    #[serde(flatten)]
    pub cost: Attributed,
}

pub(super) fn annotate(executed: &[Executed<'_>], run: &Run, roots: &[PathBuf]) -> Vec<SourceFile> {
    let mut by_file = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (frame, cost) in source::attribute(executed, |frame| Some((&frame.file, frame.line))) {
        by_file.entry(&frame.file).or_default().insert(frame.line, cost);
    }
    let mut files = Vec::from_iter(by_file.into_iter().map(|(file, mut costs)| {
        let read = |path: PathBuf| Some((fs::read(&path).ok()?, path));
        let (bytes, path) = run.source_file(file, roots).and_then(read).unzip();
        let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
        let texts = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());
        let text_of = |line: u32| texts.get(line.checked_sub(1)? as usize);

        let ran = Vec::from_iter(costs.keys().copied().filter(|&line| line > 0));
        let around = |&line: &u32| line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT);
        for line in ran.iter().flat_map(around).filter(|&line| text_of(line).is_some()) {
            costs.entry(line).or_default();
        }
        let line =
            |(line, cost)| SourceLine { line, text: text_of(line).map(|&one| one.into()), cost };
        SourceFile {
            file: file.clone(),
            too_short: path.is_some() && ran.last().is_some_and(|&last| text_of(last).is_none()),
            found_at: path.map(|path| path.display().to_string()),
            self_cycles: costs.values().map(|cost| cost.self_cycles).fold(0, u64::saturating_add),
            lines: costs.into_iter().map(line).collect(),
        }
    }));
    files.sort_by_key(|file| Reverse(file.self_cycles));
    files
}
