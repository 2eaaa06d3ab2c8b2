//! The source files that the code names. A request gives an index into them, and never a path.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Serialize;
use wavesight_analysis::explore::Detail;

use crate::viewer::Dispatch;

const MAX_MEBIBYTES: u64 = 8;

pub struct Files {
    /// Costliest first.
    pub names: Vec<String>,
    /// For each name, its index and the last of its lines that ran.
    known: HashMap<String, (usize, u32)>,
}

impl Files {
    pub fn of(detail: &Detail<'_>) -> Self {
        let mut files = BTreeMap::<_, (u64, u32)>::new();
        for row in &detail.rows {
            for (depth, frame) in row.spot.source.iter().enumerate() {
                let (cycles, last_line) = files.entry(&frame.file).or_default();
                *cycles = cycles.saturating_add(if depth == 0 { row.cycles } else { 0 });
                *last_line = frame.line.max(*last_line);
            }
        }
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|(_, (cycles, _))| Reverse(*cycles));
        let known =
            files.iter().enumerate().map(|(index, file)| (file.0.clone(), (index, file.1.1)));
        Self {
            known: known.collect(),
            names: files.into_iter().map(|file| file.0.clone()).collect(),
        }
    }

    /// `name` is in the inline stack of some row.
    pub fn index(&self, name: &str) -> usize {
        self.known[name].0
    }
}

#[derive(Serialize)]
pub struct Source {
    file: String,
    found_at: Option<String>,
    lines: Option<Vec<String>>,
    problem: Option<String>,
}

impl Source {
    /// For a file that others will read: without the local path, or a text that is known to be another's.
    pub fn shareable(self) -> Self {
        Self { found_at: None, lines: self.lines.filter(|_| self.problem.is_none()), ..self }
    }
}

pub fn source(dispatch: &Dispatch<'_, '_>, index: usize) -> Source {
    let file = dispatch.files().names[index].clone();
    let last_line = dispatch.files().known[&file].1;
    let path = dispatch.detail().run.source_file(&file, &dispatch.side.subject.source_roots);
    let (lines, problem) = match path.as_deref().map(read) {
        None => (None, Some("It was not found. Give its folder with --source-root.".into())),
        Some(Err(cause)) => (None, Some(format!("It cannot be read: {cause}."))),
        Some(Ok(lines)) if lines.len() < last_line as usize => {
            let problem =
                format!("It ends before line {last_line}, so it is not what was compiled.");
            (Some(lines), Some(problem))
        }
        Some(Ok(lines)) => (Some(lines), None),
    };
    Source { file, found_at: path.map(|path| path.display().to_string()), lines, problem }
}

/// `path` is a regular file.
fn read(path: &Path) -> io::Result<Vec<String>> {
    let file = File::open(path)?;
    let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
    if size > MAX_MEBIBYTES << 20 {
        return Err(io::Error::other(format!("it is larger than {MAX_MEBIBYTES} MiB")));
    }
    // The files of /proc pass for regular and empty, but can hold secrets or never end.
    file.take(size).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').lines().map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::Source;

    #[test]
    fn a_shared_source_has_no_local_path_and_no_text_of_another_file() {
        let shared = |problem: Option<&str>| {
            let (found_at, lines) = (Some("/home/k.hip".into()), Some(vec!["text".into()]));
            Source { file: "k.hip".into(), found_at, lines, problem: problem.map(Into::into) }
                .shareable()
        };
        assert_eq!((shared(None).found_at, shared(None).lines), (None, Some(vec!["text".into()])));
        assert_eq!(shared(Some("It ends early.")).lines, None);
    }
}
