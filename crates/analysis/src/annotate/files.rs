//! Source files, with the cost of each line beside its text.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Audience, MissingSource, Run, SourceFinder, SourceText, Sources};

use crate::{Attributed, Profile};

/// Lines to show on each side of one that ran.
const CONTEXT: u32 = 2;

/// A source file of which something ran.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceFile {
    /// The path on the machine that compiled the code.
    pub file: String,
    /// Where its text was read from; null if it was not found, could not be read or fails the MD5.
    pub found_at: Option<String>,
    /// Whether the text ends before a line that ran, so it cannot be what was compiled.
    pub too_short: bool,
    /// Whether its lines have text, and whether that is known to be what was compiled.
    pub text_status: TextStatus,
    /// Why its text is unchecked or absent, and what to do; null if it is verified.
    pub caveat: Option<String>,
    /// The cycles of its lines' own instructions.
    pub self_cycles: u64,
    /// The lines that ran and those around them, in order.
    pub lines: Vec<SourceLine>,
}

/// How far the text of a source file can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TextStatus {
    /// The text matches the MD5 in the line table.
    Verified,
    /// The line table has no MD5 for it, so its lines may have moved since it was compiled.
    Unchecked,
    /// The file that was found is not what was compiled, so the lines have no text.
    Differs,
    /// No file was found or could be read, so the lines have no text.
    Missing,
}

/// One line of a source file.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceLine {
    /// Counts from 1; 0 is code that the compiler gave to no one line.
    pub line: u32,
    /// Its text, if that was found and can be what was compiled.
    pub text: Option<String>,
    /// What it cost.
    #[serde(flatten)]
    pub cost: Attributed,
}

pub(super) fn annotate(profile: &Profile, run: &Run, roots: &[PathBuf]) -> Vec<SourceFile> {
    let stacks =
        profile.executed().into_iter().map(|row| (row.instruction.pc, &row.instruction.source[..]));
    let compiled = Sources::default().files(run.code(), stacks);
    let finder = SourceFinder::new(run, roots, Audience::User);
    let mut by_file = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (frame, cost) in profile.lines() {
        by_file.entry(&frame.file).or_default().insert(frame.line, cost);
    }
    let mut files = Vec::from_iter(by_file.into_iter().map(|(file, costs)| {
        let found = finder.find(&compiled[file]);
        let (text_status, found_at, caveat) = match &found {
            Ok(text) if text.is_verified => (TextStatus::Verified, Some(&text.path), None),
            Ok(text) => {
                (TextStatus::Unchecked, Some(&text.path), Some(SourceText::UNVERIFIED.into()))
            }
            Err(cause @ MissingSource::TooShort(path, _)) => {
                (TextStatus::Differs, Some(path), Some(cause.to_string()))
            }
            Err(cause @ MissingSource::Differs(_)) => {
                (TextStatus::Differs, None, Some(cause.to_string()))
            }
            Err(cause) => (TextStatus::Missing, None, Some(cause.to_string())),
        };
        SourceFile {
            file: file.clone(),
            found_at: found_at.map(|path| path.display().to_string()),
            too_short: matches!(found, Err(MissingSource::TooShort(..))),
            text_status,
            caveat,
            self_cycles: costs.values().map(|cost| cost.self_cycles).fold(0, u64::saturating_add),
            lines: lines(costs, found.as_ref().ok()),
        }
    }));
    files.sort_by_key(|file| Reverse(file.self_cycles));
    files
}

/// The lines that have `costs`, and those of `text` around them.
fn lines(mut costs: BTreeMap<u32, Attributed>, text: Option<&SourceText>) -> Vec<SourceLine> {
    let texts = Vec::from_iter(text.into_iter().flat_map(SourceText::lines));
    let text_of = |line: u32| texts.get(line.checked_sub(1)? as usize);
    let ran = Vec::from_iter(costs.keys().copied().filter(|&line| line > 0));
    let around = |&line: &u32| line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT);
    for line in ran.iter().flat_map(around).filter(|&line| text_of(line).is_some()) {
        costs.entry(line).or_default();
    }
    let line = |(line, cost)| SourceLine { line, text: text_of(line).map(|&one| one.into()), cost };
    costs.into_iter().map(line).collect()
}
