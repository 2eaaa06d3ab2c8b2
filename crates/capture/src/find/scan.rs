//! Lists the files under the user's paths that can be part of a capture.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{Error, rgp};

const OBJECT_EXTENSIONS: &[&str] = &["out", "hsaco", "co"];
/// What `rocprofv3` leaves beside the traces, and a shell's `*` picks up with them.
const BY_PRODUCT_EXTENSIONS: &[&str] = &["csv", "db", "json"];
const UI_FILES: &[&str] = &["filenames.json", "code.json"];

#[derive(Default)]
pub(crate) struct Files {
    pub traces: Vec<PathBuf>,
    pub objects: Vec<PathBuf>,
    pub rgp: Vec<PathBuf>,
    pub ui_folders: Vec<PathBuf>,
    pub subfolders: Vec<PathBuf>,
    pub faults: Vec<Error>,
}

impl Files {
    /// Everything in and below `paths`, each trace once however many links lead to it.
    pub fn below(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut files = Self::default();
        let mut folders = VecDeque::new();
        for path in paths {
            let metadata = fs::metadata(path).map_err(Error::unreadable(path))?;
            if metadata.is_dir() {
                folders.push_back(path.clone());
            } else if metadata.is_file() {
                files.add_named(path)?;
            } else {
                return Err(Error::unsupported(path, "not a regular file; save it to one first"));
            }
        }
        let mut seen = HashSet::new();
        let mut links = VecDeque::new();
        // Links wait until last, so that a folder is known by its own name if it can be.
        while let Some(folder) = folders.pop_front().or_else(|| links.pop_front()) {
            if seen.insert(identity(&folder)) {
                files.add_folder(&folder);
                for subfolder in files.subfolders.drain(..) {
                    if subfolder.is_symlink() { &mut links } else { &mut folders }
                        .push_back(subfolder);
                }
            }
        }
        for list in [&mut files.traces, &mut files.rgp, &mut files.ui_folders] {
            list.sort_by_cached_key(|path| path.is_symlink());
            let mut seen = HashSet::new();
            list.retain(|path| seen.insert(identity(path)));
        }
        Ok(files)
    }

    /// What is directly in `folder`.
    pub fn within(folder: &Path) -> Self {
        let mut files = Self::default();
        files.add_folder(folder);
        files
    }

    fn add_folder(&mut self, folder: &Path) {
        let entries = match fs::read_dir(or_current(folder)) {
            Ok(entries) => entries,
            Err(cause) => return self.faults.push(Error::unreadable(folder)(cause)),
        };
        let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
        names.sort();
        if names.iter().any(|name| is_ui_file(name)) {
            self.ui_folders.push(folder.into());
        }
        for path in names.iter().map(|name| folder.join(name)).filter(|path| !is_mac_litter(path)) {
            // A `ui_output` folder has thousands of these, none worth a system call.
            if has_extension(&path, &["json"]) {
                continue;
            }
            let list = if path.is_dir() {
                &mut self.subfolders
            } else if has_extension(&path, &["att"]) {
                &mut self.traces
            } else if has_extension(&path, &["rgp"]) {
                &mut self.rgp
            } else if has_extension(&path, OBJECT_EXTENSIONS) {
                &mut self.objects
            } else {
                continue;
            };
            list.push(path);
        }
    }

    /// A file that the user named is known by its contents, whatever it is called.
    fn add_named(&mut self, path: &Path) -> Result<(), Error> {
        let mut magic = Vec::new();
        let read = File::open(path).and_then(|file| file.take(8).read_to_end(&mut magic));
        if is_mac_litter(path) {
        } else if path.file_name().is_some_and(is_ui_file) {
            self.ui_folders.push(folder_of(path).into());
        } else if has_extension(path, &["att"]) && !rgp::is_rgp(&magic) {
            self.traces.push(path.into());
        } else if rgp::is_rgp(&magic) || has_extension(path, &["rgp"]) {
            self.rgp.push(path.into());
        } else if magic.starts_with(b"\x7fELF") || has_extension(path, OBJECT_EXTENSIONS) {
            self.objects.push(path.into());
        } else if !has_extension(path, BY_PRODUCT_EXTENSIONS) {
            read.map_err(Error::unreadable(path))?;
            self.traces.push(path.into());
        }
        Ok(())
    }
}

/// The same for every path that leads to one file.
pub(crate) fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(or_current(path)).unwrap_or_else(|_| path.into())
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The folder that holds `folder`, spelled as the user would where that is the same place.
pub(crate) fn above(folder: &Path) -> PathBuf {
    let real = identity(&or_current(folder).join(".."));
    folder.parent().filter(|parent| identity(parent) == real).map_or(real, Path::to_owned)
}

fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// macOS keeps a file's attributes in `._NAME` when it copies to another system.
fn is_mac_litter(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}

fn is_ui_file(name: &OsStr) -> bool {
    UI_FILES.iter().any(|file| name.eq_ignore_ascii_case(file))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}
