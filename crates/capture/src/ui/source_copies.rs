//! The copies of source files that a `ui_output` folder holds.

use std::path::PathBuf;

use super::{UiFolder, json};

impl UiFolder {
    /// The folder's copy of the source file that the compiler called `original`.
    pub fn source_copy(&self, original: &str) -> Option<PathBuf> {
        self.listed_copy(original).or_else(|| self.only_copy_named(original.rsplit('/').next()?))
    }

    fn listed_copy(&self, original: &str) -> Option<PathBuf> {
        let tree: serde_json::Value = json::read_optional(&self.file("snapshots.json")).ok()??;
        let root = original.starts_with('/').then_some("/");
        let mut names = root.into_iter().chain(original.split('/').filter(|name| !name.is_empty()));
        let copy =
            names.try_fold(&tree, |node, name| node.get(name).or((name == ".").then_some(node)))?;
        Some(self.file(copy.as_str()?))
    }

    /// Copies are called `source_<number>_<name>`.
    fn only_copy_named(&self, name: &str) -> Option<PathBuf> {
        let mut copies = self.names().iter().filter(|(file, _)| {
            let rest = file.strip_prefix("source_").and_then(|rest| rest.split_once('_'));
            rest.is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(name))
        });
        copies.next().filter(|_| copies.next().is_none()).map(|(_, file)| self.path.join(file))
    }
}
