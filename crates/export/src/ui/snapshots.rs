//! Copies of the source files, and `snapshots.json`, which says where they were.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use serde_json::Value;
use wavesight_capture::ui_format::SNAPSHOTS_FILE;
use wavesight_capture::{
    Audience, CompiledFile, MissingSource, Run, SourceFinder, SourceText, copy_name,
};

use super::json;
use crate::Error;
use crate::outputs::Folder;

/// Readers of JSON limit its depth.
const MAX_COMPONENTS: usize = 100;

/// Copies those of `files` that may be passed on, and says why each of the others is left out.
pub(super) fn write(
    folder: &Folder<'_>,
    run: &Run,
    files: &BTreeMap<String, CompiledFile>,
    roots: &[PathBuf],
) -> Result<BTreeMap<String, MissingSource>, Error> {
    let finder = SourceFinder::new(run, roots, Audience::Others);
    let mut copies = Copies { folder, tree: Value::Null, names: HashMap::new() };
    let mut left_out = BTreeMap::new();
    for (path, file) in files {
        match find(&finder, file) {
            Ok(text) => copies.add(path, &text)?,
            Err(cause) => drop(left_out.insert(path.clone(), cause)),
        }
    }
    // AMD's tools also copy files that no instruction of ours names, and a folder that is decoded
    // again in place may have the only copy of those.
    for (path, text) in finder.own_copies_in(&folder.destination) {
        left_out.remove(path);
        copies.add(path, &text)?;
    }
    if !copies.names.is_empty() {
        folder.stage(SNAPSHOTS_FILE, |out| json::value(out, &copies.tree))?;
    }
    Ok(left_out)
}

/// Code objects can be built from several versions of a file, and the format has room for one.
fn find(finder: &SourceFinder<'_>, file: &CompiledFile) -> Result<SourceText, MissingSource> {
    if file.checksums.len() < 2 {
        return finder.find(file);
    }
    let mut version = file.clone();
    let mut found = Err(MissingSource::NotFound);
    for &checksum in &file.checksums {
        version.checksums = BTreeSet::from([checksum]);
        found = found.or_else(|_| finder.find(&version));
    }
    found
}

struct Copies<'a> {
    folder: &'a Folder<'a>,
    /// The contents of `snapshots.json`.
    tree: Value,
    /// The name of each copy, by the file that it was made from.
    names: HashMap<PathBuf, String>,
}

impl Copies<'_> {
    /// Lists `text` as the copy of `path`, unless that has one.
    fn add(&mut self, path: &str, text: &SourceText) -> Result<(), Error> {
        let root = path.starts_with('/').then_some("/");
        let names = root.into_iter().chain(path.split('/').filter(|name| !name.is_empty()));
        let names = Vec::from_iter(names);
        let Some(name) = names.last().filter(|_| names.len() <= MAX_COMPONENTS) else {
            return Ok(());
        };
        let leaf = names.iter().try_fold(&mut self.tree, |node, name| {
            if node.is_string() { None } else { Some(&mut node[*name]) }
        });
        let Some(leaf) = leaf.filter(|leaf| leaf.is_null()) else { return Ok(()) };
        if !self.names.contains_key(&text.path) {
            let copy = copy_name(self.names.len(), name);
            self.folder.stage(&copy, |out| out.write_all(&text.bytes))?;
            self.names.insert(text.path.clone(), copy);
        }
        *leaf = self.names[&text.path].as_str().into();
        Ok(())
    }
}
