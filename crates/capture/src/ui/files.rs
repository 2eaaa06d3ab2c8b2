//! The files of a `ui_output` folder: their names, and whether they change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use wavesight_codeobj::{InputFile, Packing, has_extension};

use super::UiFolder;
use crate::Format;
use crate::ui_format::{CODE_FILE, INDEX_FILE, OCCUPANCY_FILE, wave_file_numbers};

/// The files as they were before any of them was read.
#[derive(Default)]
pub(super) struct Inputs {
    main: OnceLock<MainFiles>,
    /// All its JSON, if its waves are read.
    all: OnceLock<BTreeMap<PathBuf, Arc<InputFile>>>,
}

/// The two files that are read even beside raw traces.
pub(super) struct MainFiles {
    pub index: Arc<InputFile>,
    pub listing: Arc<InputFile>,
}

/// Whether a folder's figures depend on the file `name`, which is in lower case.
pub(crate) fn is_essential_file(name: &str) -> bool {
    [INDEX_FILE, CODE_FILE, OCCUPANCY_FILE].contains(&name) || wave_file_numbers(name).is_some()
}

impl UiFolder {
    pub(super) fn main_files(&self) -> &MainFiles {
        self.inputs.main.get_or_init(|| MainFiles {
            index: InputFile::new(&self.file(INDEX_FILE)),
            listing: InputFile::new(&self.file(CODE_FILE)),
        })
    }

    /// The files that a run of this `format` depends on. Ask before any wave is read.
    pub fn inputs(&self, format: Format) -> Vec<Arc<InputFile>> {
        let MainFiles { index, listing } = self.main_files();
        let mut inputs = vec![Arc::clone(index), Arc::clone(listing)];
        if format == Format::UiOutput {
            let all = self.inputs.all.get_or_init(|| {
                let names = self.names().iter().filter(|(name, _)| name.ends_with(".json"));
                let paths = names.map(|(_, name)| self.path.join(name));
                paths.map(|path| (path.clone(), InputFile::new(&path))).collect()
            });
            inputs.extend(all.values().cloned());
        }
        inputs
    }

    /// Checks whether the file at `path`, which was just read, has changed, so that
    /// `Watch::require_unchanged_so_far` knows.
    pub(super) fn note_change(&self, path: &Path) {
        if let Some(input) = self.inputs.all.get().and_then(|all| all.get(path)) {
            input.change();
        }
    }

    /// Whether it has the file `name`, which is in lower case.
    pub fn has_file(&self, name: &str) -> bool {
        self.names().contains_key(name)
    }

    pub fn file_count(&self) -> usize {
        self.names().len()
    }

    /// The file of this name, in any case, or else its compressed form. It cannot lead out of the folder.
    pub(super) fn file(&self, name: &str) -> PathBuf {
        let name = Path::new(name).file_name().unwrap_or_default();
        let exact = self.path.join(name);
        if exact.exists() {
            return exact;
        }
        let spelled = self.names().get(&name.to_string_lossy().to_ascii_lowercase());
        spelled.map_or(exact, |name| self.path.join(name))
    }

    /// The names of its files, by their lower case. `x.json.gz` stands in for a missing `x.json`.
    pub(super) fn names(&self) -> &BTreeMap<String, String> {
        self.names.get_or_init(|| {
            // The folder of a bare `code.json` is the empty path.
            let entries = self.path.join(".").read_dir().into_iter().flatten().flatten();
            let mut names =
                Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
            // Of two names with one key the later counts, and this order makes that the shorter.
            names.sort_unstable_by(|one, other| other.cmp(one));
            let key = |name: &str| {
                let plain = Some(Packing::uncompressed_path(Path::new(name)))
                    .filter(|it| has_extension(it, &["json"]));
                plain.map_or(name.into(), |plain| plain.display().to_string()).to_ascii_lowercase()
            };
            names.into_iter().map(|name| (key(&name), name)).collect()
        })
    }
}
