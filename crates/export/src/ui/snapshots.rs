//! Copies of the source files, and `snapshots.json`, which says where they were.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use serde_json::Value;
use wavesight_capture::Run;

use super::json;
use crate::Error;
use crate::outputs::Folder;

/// A line table can name any file. One that is larger than this is not source.
const MAX_BYTES: u64 = 64 << 20;
/// Readers of JSON limit its depth.
const MAX_COMPONENTS: usize = 100;
/// So that the name of a copy stays within 255 bytes.
const MAX_NAME_CHARACTERS: usize = 56;

/// Copies those of `files` that can be found and read.
pub(super) fn write(
    folder: &Folder<'_>,
    run: &Run,
    files: &BTreeSet<String>,
    roots: &[PathBuf],
) -> Result<(), Error> {
    let (mut tree, mut copies) = (Value::Null, 0);
    for file in files {
        let root = file.starts_with('/').then_some("/");
        let names = root.into_iter().chain(file.split('/').filter(|name| !name.is_empty()));
        let names = Vec::from_iter(names);
        let Some(name) = names.last().filter(|_| names.len() <= MAX_COMPONENTS) else { continue };
        let Some(text) = run.source_file(file, roots).and_then(read) else { continue };
        let leaf = names.iter().try_fold(&mut tree, |node, name| {
            if node.is_string() { None } else { Some(&mut node[*name]) }
        });
        if let Some(leaf) = leaf.filter(|leaf| leaf.is_null()) {
            let copy = format!("source_{copies}_{}", portable(name));
            folder.stage(&copy, |out| out.write_all(&text))?;
            (*leaf, copies) = (copy.into(), copies + 1);
        }
    }
    if copies == 0 { Ok(()) } else { folder.stage("snapshots.json", |out| json::value(out, &tree)) }
}

fn read(path: PathBuf) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    File::open(path).ok()?.take(MAX_BYTES + 1).read_to_end(&mut text).ok()?;
    (text.len() as u64 <= MAX_BYTES).then_some(text)
}

/// The end of `name`, without the characters that some file system refuses.
fn portable(name: &str) -> String {
    let characters = name.chars().skip(name.chars().count().saturating_sub(MAX_NAME_CHARACTERS));
    characters.map(|c| if c.is_control() || r#"\:*?"<>|"#.contains(c) { '_' } else { c }).collect()
}
