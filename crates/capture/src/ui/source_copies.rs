//! The copies of source files that a `ui_output` folder holds.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{UiFolder, json};
use crate::source_files::real_path;
use crate::ui_format::SNAPSHOTS_FILE;

/// So that the name of a copy stays within 255 bytes.
const MAX_NAME_CHARACTERS: usize = 56;

/// The `source_<number>_<name>` files of a folder, and what its `snapshots.json` says of them.
pub(crate) struct SourceCopies<'a> {
    folder: &'a UiFolder,
    pub real_folder: Option<PathBuf>,
    /// By [`plain`] path: the path as it is listed, and the name of the copy.
    listed: BTreeMap<String, (String, String)>,
    /// The copies that are not listed, by the lower case of the name of their original.
    unlisted: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> SourceCopies<'a> {
    pub fn of(folder: &'a UiFolder) -> Self {
        let real_folder = real_path(&folder.path);
        let listed = BTreeMap::new();
        let unlisted = BTreeMap::new();
        let mut copies = Self { folder, real_folder, listed, unlisted };
        if let Ok(tree) = json::read(&folder.file(SNAPSHOTS_FILE)) {
            copies.add_tree(&tree, "");
        }
        let listed = copies.listed.values().map(|(_, copy)| copy.to_ascii_lowercase());
        let listed: HashSet<_> = listed.collect();
        for (lower_case, file) in folder.names().iter().filter(|(it, _)| !listed.contains(*it)) {
            if let Some(name) = original_name(lower_case) {
                copies.unlisted.entry(name).or_default().push(file);
            }
        }
        copies
    }

    /// The tree has a level for each component of a path, and the first of an absolute one is `/`.
    fn add_tree(&mut self, node: &Value, path: &str) {
        if let Some(copy) = node.as_str().filter(|copy| is_copy_name(copy)) {
            self.listed.insert(plain(path), (path.into(), copy.into()));
        }
        for (name, below) in node.as_object().into_iter().flatten() {
            let separator = if matches!(path, "" | "/") { "" } else { "/" };
            self.add_tree(below, &format!("{path}{separator}{name}"));
        }
    }

    /// The copy of the file that the compiler called `original`.
    pub fn find(&self, original: &str) -> Option<PathBuf> {
        if let Some((_, copy)) = self.listed.get(&plain(original)) {
            return Some(self.folder.file(copy));
        }
        let name = original.rsplit('/').next()?.to_ascii_lowercase();
        match self.unlisted.get(name.as_str())?[..] {
            [only] => Some(self.folder.file(only)),
            _ => None,
        }
    }

    /// The path of each listed original, with its copy.
    pub fn listed(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        self.listed.values().map(|(original, copy)| (original.as_str(), self.folder.file(copy)))
    }

    /// Whether `real`, a path without links, is one of the copies of the run that lies at `run`.
    pub fn holds(&self, real: &Path, run: &Path) -> bool {
        let is_beside_run = |run: PathBuf| real.starts_with(run.parent().unwrap_or(&run));
        real.parent() == self.real_folder.as_deref()
            && real.file_name().is_some_and(|name| is_copy_name(&name.to_string_lossy()))
            // The folder itself may be a link that leads out of the capture.
            && (!self.folder.path.is_symlink() || real_path(run).is_some_and(is_beside_run))
    }
}

/// The name for copy `number`, of a source file called `name`. Every file system accepts it.
pub fn copy_name(number: usize, name: &str) -> String {
    let end = name.chars().skip(name.chars().count().saturating_sub(MAX_NAME_CHARACTERS));
    let end = end.map(|c| if c.is_control() || r#"\:*?"<>|"#.contains(c) { '_' } else { c });
    format!("source_{number}_{}", String::from_iter(end))
}

/// Whether `name` is that of a copy of a source file in a `ui_output` folder or a recording.
pub fn is_copy_name(name: &str) -> bool {
    original_name(&name.to_ascii_lowercase()).is_some() && !name.contains('/')
}

fn original_name(copy: &str) -> Option<&str> {
    let (number, name) = copy.strip_prefix("source_")?.split_once('_')?;
    number.parse::<u64>().is_ok().then_some(name)
}

/// `path` without `.` or doubled slashes.
fn plain(path: &str) -> String {
    let names = Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | ".")));
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, names.join("/"))
}
