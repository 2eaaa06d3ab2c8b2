//! The source files that the code names. A request gives an index into them, and never a path.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Audience, CompiledFile, MissingSource, SourceFinder, SourceText, Sources};
use wavesight_query::OpenDispatch;

use crate::request::{self, dispatch_query};
use crate::viewer::Dispatch;

const LEFT_OUT: &str = "Its text was left out of this export. To add it, export again and name \
    a folder that holds the compiled text with --source-root.";

pub struct Files {
    /// Costliest first.
    pub names: Vec<String>,
    /// In the same order.
    compiled: Vec<CompiledFile>,
    indexes: HashMap<String, usize>,
}

impl Files {
    pub fn of(open: &OpenDispatch<'_>) -> Self {
        let mut cycles = HashMap::<_, u64>::new();
        let rows = &open.figures().profile.rows;
        for row in rows {
            if let Some(innermost) = row.instruction.source.first() {
                let sum = cycles.entry(&innermost.file).or_default();
                *sum = sum.saturating_add(row.cycles);
            }
        }
        let stacks = rows.iter().map(|row| (row.instruction.pc, &row.instruction.source[..]));
        let mut compiled =
            Vec::from_iter(Sources::default().files(open.run.code(), stacks).into_values());
        compiled.sort_by_key(|file| Reverse(cycles.get(&file.path).copied().unwrap_or(0)));
        let names = Vec::from_iter(compiled.iter().map(|file| file.path.clone()));
        Self { indexes: names.iter().cloned().zip(0..).collect(), names, compiled }
    }

    /// `name` is in the inline stack of some row.
    pub fn index(&self, name: &str) -> usize {
        self.indexes[name]
    }
}

dispatch_query!(SourceQuery { file: usize });

#[derive(Serialize, JsonSchema)]
pub struct Source {
    file: String,
    found_at: Option<String>,
    lines: Option<Vec<String>>,
    /// Why there are no lines, or that there is no MD5 to check them against.
    problem: Option<String>,
}

impl Source {
    fn new(file: &CompiledFile, found: Result<SourceText, String>) -> Self {
        let file = file.path.clone();
        match found {
            Ok(text) => Self {
                file,
                found_at: Some(text.path.display().to_string()),
                lines: Some(text.lines().map(String::from).collect()),
                problem: (!text.is_verified).then(|| SourceText::UNVERIFIED.into()),
            },
            Err(problem) => Self { file, found_at: None, lines: None, problem: Some(problem) },
        }
    }
}

fn finder<'s>(dispatch: &Dispatch<'s, '_>, audience: Audience) -> SourceFinder<'s> {
    SourceFinder::new(dispatch.open().run, &dispatch.side.subject.source_roots, audience)
}

pub fn answer(dispatch: &Dispatch<'_, '_>, query: &SourceQuery) -> request::Result<Source> {
    let files = &dispatch.files().compiled;
    let file = &files[request::index("file", query.file, files.len())?];
    let found = finder(dispatch, Audience::User).find(file);
    Ok(Source::new(file, found.map_err(|cause| cause.to_string())))
}

/// Every file for a page that others will read, and why the text of some is left out.
///
/// The page itself says neither where a file was found nor which files this machine has.
pub fn shareable(dispatch: &Dispatch<'_, '_>) -> (Vec<Source>, BTreeMap<String, MissingSource>) {
    let (finder, mut left_out) = (finder(dispatch, Audience::Others), BTreeMap::new());
    let sources = Vec::from_iter(dispatch.files().compiled.iter().map(|file| {
        let found = finder.find(file).map_err(|cause| {
            left_out.insert(file.path.clone(), cause);
            LEFT_OUT.into()
        });
        Source { found_at: None, ..Source::new(file, found) }
    }));
    (sources, left_out)
}
