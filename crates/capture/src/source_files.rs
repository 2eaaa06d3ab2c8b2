//! Finds the text of a source file on a machine that may not be the one that compiled it.

use std::path::{Path, PathBuf};

use crate::Run;

impl Run {
    /// Where the source file that the compiler called `file` is to be found.
    ///
    /// It looks under `roots`, among the copies in a `ui_output` folder, at an absolute `file`
    /// itself, and then in the run's folder and the one above. Under a folder, the longest ending
    /// of `file` that exists counts.
    pub fn source_file(&self, file: &str, roots: &[PathBuf]) -> Option<PathBuf> {
        let copy = self.code.ui.as_ref().and_then(|folder| folder.source_copy(file));
        let original = Path::new(file).is_absolute().then(|| PathBuf::from(file));
        let nearby = self.path.ancestors().take(2);
        let named = roots.iter().flat_map(|root| under(root, file));
        let guessed = nearby.flat_map(|folder| under(folder, file));
        named.chain(copy).chain(original).chain(guessed).find(|path| path.is_file())
    }
}

fn under(folder: &Path, file: &str) -> impl Iterator<Item = PathBuf> {
    let names = Vec::from_iter(file.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")));
    (0..names.len()).map(move |first| folder.join(PathBuf::from_iter(&names[first..])))
}
