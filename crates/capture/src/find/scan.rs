//! Lists the files under the user's paths that can be part of a capture.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use wavesight_codeobj::{Packing, has_extension};

use super::names;
use crate::side::SideFile;
use crate::ui_format::{CODE_FILE, INDEX_FILE};
use crate::{Error, rgp};

/// What `rocprofv3` leaves beside the traces, and a shell's `*` picks up with them.
pub(super) const BY_PRODUCT_EXTENSIONS: &[&str] = &["csv", "db", "json"];
const UI_FILES: &[&str] = &[INDEX_FILE, CODE_FILE];
/// Folders of deleted files and of metadata, from Windows, macOS, file servers and `fsck`.
const LITTER_FOLDERS: &[&str] = &[
    "$recycle.bin",
    "recycler",
    "__macosx",
    "#recycle",
    "#snapshot",
    "@recycle",
    "@eadir",
    "lost+found",
];

#[derive(Default)]
pub(crate) struct Files {
    pub traces: Vec<PathBuf>,
    pub misnamed: Vec<PathBuf>,
    pub objects: Vec<PathBuf>,
    pub rgp: Vec<PathBuf>,
    pub archives: Vec<PathBuf>,
    pub side: Vec<PathBuf>,
    pub ui_folders: Vec<PathBuf>,
    pub subfolders: Vec<PathBuf>,
    pub faults: Vec<Error>,
}

/// What a file is by its name. A compressed one is what it would be when expanded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileKind {
    Trace,
    /// The file is named like a trace but for its extension, as `x.att.bak` is.
    Misnamed,
    Object,
    Rgp,
    Archive,
    /// One of the files by which a `ui_output` folder is known.
    UiFile,
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        let plain = Packing::uncompressed_path(path);
        let name = plain.file_name()?;
        let by_extension = [
            (Self::Trace, &["att"][..]),
            (Self::Rgp, &["rgp"]),
            (Self::Object, &["out", "hsaco", "co"]),
        ];
        if UI_FILES.iter().any(|file| name.eq_ignore_ascii_case(file)) {
            Some(Self::UiFile)
        } else if Packing::is_archive_name(path) {
            Some(Self::Archive)
        } else {
            let known = by_extension.into_iter().find(|(_, all)| has_extension(&plain, all));
            known.map(|one| one.0).or_else(|| names::as_trace(path).map(|_| Self::Misnamed))
        }
    }
}

impl Files {
    /// Everything in and below `paths`, each trace once however many links lead to it.
    pub fn below(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut files = Self::default();
        let mut folders = VecDeque::new();
        let named: HashSet<_> = paths.iter().collect();
        let has_expanded_form = |path: &PathBuf| {
            let plain = Packing::uncompressed_path(path);
            plain != *path && named.contains(&plain)
        };
        // A shell's `*` picks up both `x.att` and `x.att.gz`.
        for path in paths.iter().filter(|path| !has_expanded_form(path)) {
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
        let Self { traces, rgp, archives, ui_folders, .. } = &mut files;
        [traces, rgp, archives, ui_folders].into_iter().for_each(keep_one_path_to_each);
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
        // A compressed file sorts after its expanded form, and is passed over if that is there.
        let mut seen = HashSet::new();
        let is_ui_folder = names.iter().any(|name| name.eq_ignore_ascii_case(INDEX_FILE));
        for path in names.iter().map(|name| folder.join(name)).filter(|path| !is_mac_litter(path)) {
            // A `ui_output` folder has thousands of JSON files, none worth a system call.
            if !has_extension(&path, &["json"]) && path.is_dir() {
                self.subfolders.extend((!is_hidden_or_litter(&path)).then_some(path));
            } else if let Some(kind) = FileKind::of(&path)
                && seen.insert(Packing::uncompressed_path(&path))
            {
                self.add(kind, path);
            } else if SideFile::is_at(&path, is_ui_folder)
                && seen.insert(Packing::uncompressed_path(&path))
            {
                self.side.push(path);
            }
        }
    }

    fn add(&mut self, kind: FileKind, path: PathBuf) {
        match kind {
            FileKind::Trace => self.traces.push(path),
            FileKind::Misnamed => self.misnamed.push(path),
            FileKind::Object => self.objects.push(path),
            FileKind::Rgp => self.rgp.push(path),
            FileKind::Archive => self.archives.push(path),
            FileKind::UiFile if self.ui_folders.last().is_some_and(|it| it == folder_of(&path)) => {
            }
            FileKind::UiFile => self.ui_folders.push(folder_of(&path).into()),
        }
    }

    /// A file that the user named is known by its contents, whatever it is called.
    fn add_named(&mut self, path: &Path) -> Result<(), Error> {
        let read = first_bytes(path);
        let start = read.as_deref().unwrap_or_default();
        let (packing, plain) = (Packing::of(start), Packing::uncompressed_path(path));
        let kind = match FileKind::of(path) {
            _ if is_mac_litter(path) => return Ok(()),
            Some(FileKind::UiFile) => FileKind::UiFile,
            _ if rgp::is_rgp(start) => FileKind::Rgp,
            Some(FileKind::Archive) if packing.is_some() => FileKind::Archive,
            Some(kind @ (FileKind::Trace | FileKind::Object | FileKind::Rgp)) => kind,
            _ if start.starts_with(b"\x7fELF") => FileKind::Object,
            _ if has_extension(&plain, BY_PRODUCT_EXTENSIONS) => {
                self.side.extend(SideFile::is_at(path, false).then(|| path.into()));
                return Ok(());
            }
            _ if matches!(packing, Some(Packing::Zip | Packing::Tar)) => FileKind::Archive,
            _ => read.map(|_| FileKind::Trace).map_err(Error::unreadable(path))?,
        };
        self.add(kind, path.into());
        Ok(())
    }
}

/// Reads enough of a file to tell what it is.
pub(super) fn first_bytes(path: &Path) -> io::Result<Vec<u8>> {
    head(path, Packing::SIGNATURE_BYTES as u64)
}

/// At `most` so many bytes from the start of a file, and none of anything else.
pub(crate) fn head(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    // Opening a named pipe would wait for ever.
    if path.is_file() {
        File::open(path)?.take(most).read_to_end(&mut start)?;
    }
    Ok(start)
}

/// Of the paths that lead to one file, keeps one, and a link only if there is no other.
pub(super) fn keep_one_path_to_each(paths: &mut Vec<PathBuf>) {
    paths.sort_by_cached_key(|path| path.is_symlink());
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(identity(path)));
}

/// A path that is the same for every path that leads to one file.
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
pub(super) fn is_mac_litter(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}

fn is_hidden_or_litter(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
        || LITTER_FOLDERS.iter().any(|one| name.eq_ignore_ascii_case(one))
}
