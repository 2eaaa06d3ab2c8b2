//! Output files that appear all together or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{TempDir, TempPath};

/// Why an output could not be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something is in its place, and may not be replaced.
    #[error("{}: it exists already; give --force to replace it", .0.display())]
    Exists(PathBuf),
    /// A link, pipe or device is in its place, which a new file would destroy.
    #[error("{}: it is a link, pipe or device, not a regular file; give another name", .0.display())]
    NotAFile(PathBuf),
    /// The system refused.
    #[error("{}: cannot write it: {}", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
}

/// The files of one command. They wait in a hidden folder until [`commit`](Self::commit).
pub struct Outputs {
    folder: PathBuf,
    replace: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    staging: Option<TempDir>,
    /// Each staged file and its destination.
    files: Vec<(PathBuf, PathBuf)>,
    made_folders: Vec<PathBuf>,
    abandoned: bool,
}

impl Outputs {
    /// Outputs for `folder`, which is made if need be. Only with `replace` may they replace files.
    pub fn new(folder: &Path, replace: bool) -> Self {
        Self { folder: folder.into(), replace, state: Mutex::default() }
    }

    /// Fails if `name` could not be committed, so that a caller need not do the work first.
    pub fn check(&self, name: &Path) -> Result<(), Error> {
        let path = self.folder.join(name);
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_dir() => {
                Err(Error::Unwritable(path, io::ErrorKind::IsADirectory.into()))
            }
            Ok(found) if !found.is_file() => Err(Error::NotAFile(path)),
            Ok(_) if !self.replace => Err(Error::Exists(path)),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::Unwritable(path, cause))
            }
            _ => Ok(()),
        }
    }

    /// Has `write` fill the file that will be `name`, relative to the folder.
    pub fn stage(
        &self,
        name: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.check(name)?;
        let path = self.folder.join(name);
        let created = self.lock().create(&self.folder, &path);
        let written = created.map(BufWriter::new).and_then(|mut file| {
            write(&mut file)?;
            file.flush()
        });
        written.map_err(|cause| Error::Unwritable(path, cause))
    }

    /// Moves the staged files into place, and returns their paths.
    pub fn commit(&self) -> Result<Vec<PathBuf>, Error> {
        let mut state = self.lock();
        let mut files = std::mem::take(&mut state.files);
        files.sort_by(|one, other| one.1.cmp(&other.1));
        let mut placed = Vec::new();
        for (staged, path) in files {
            if let Err(cause) = self.place(&mut state, staged, &path) {
                // What replaced an older file is whole, and better than none.
                placed
                    .iter()
                    .filter(|_| !self.replace)
                    .for_each(|path| drop(fs::remove_file(path)));
                return Err(match cause.kind() {
                    io::ErrorKind::AlreadyExists => Error::Exists(path),
                    _ => Error::Unwritable(path, cause),
                });
            }
            placed.push(path);
        }
        Ok(placed)
    }

    /// Removes what is not committed, and refuses more. Any thread may call it, as on Ctrl-C.
    pub fn abandon(&self) {
        let mut state = self.lock();
        let made = std::mem::take(&mut state.made_folders);
        *state = State { abandoned: true, ..State::default() };
        // Only empty folders go.
        made.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }

    fn place(&self, state: &mut State, staged: PathBuf, path: &Path) -> io::Result<()> {
        state.make_folder(path.parent().unwrap_or(&self.folder))?;
        let staged = TempPath::try_from_path(staged)?;
        // Checking first would let two processes both find the name free.
        let moved =
            if self.replace { staged.persist(path) } else { staged.persist_noclobber(path) };
        moved.map_err(|failure| failure.error)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Outputs {
    fn drop(&mut self) {
        self.abandon();
    }
}

impl State {
    fn create(&mut self, folder: &Path, path: &Path) -> io::Result<File> {
        if self.abandoned {
            return Err(io::ErrorKind::Interrupted.into());
        }
        self.make_folder(folder)?;
        let staging = match &mut self.staging {
            Some(staging) => staging,
            none => none.insert(TempDir::with_prefix_in(".wavesight-", folder.join("."))?),
        };
        let staged = staging.path().join(self.files.len().to_string());
        self.files.push((staged.clone(), path.into()));
        File::create(staged)
    }

    fn make_folder(&mut self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|one| !one.exists()).collect();
        self.made_folders.extend(missing.into_iter().rev().map(Path::to_owned));
        fs::create_dir_all(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stage(outputs: &Outputs, name: &str) {
        outputs.stage(Path::new(name), |file| file.write_all(b"new")).unwrap();
    }

    fn names(folder: &Path) -> Vec<std::ffi::OsString> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect()
    }

    #[test]
    fn abandoned_outputs_leave_nothing() {
        let root = TempDir::new().unwrap();
        let outputs = Outputs::new(&root.path().join("a/b"), false);
        stage(&outputs, "one.csv");
        outputs.abandon();
        assert!(outputs.stage(Path::new("two.csv"), |_| Ok(())).is_err());
        assert!(names(root.path()).is_empty());
    }

    #[test]
    fn a_file_that_appears_meanwhile_is_kept_and_undoes_the_others() {
        let root = TempDir::new().unwrap();
        let outputs = Outputs::new(root.path(), false);
        stage(&outputs, "a.csv");
        stage(&outputs, "b.csv");
        fs::write(root.path().join("b.csv"), "theirs").unwrap();
        assert!(matches!(outputs.commit(), Err(Error::Exists(_))));
        drop(outputs);
        assert_eq!(names(root.path()), ["b.csv"]);
        assert_eq!(fs::read(root.path().join("b.csv")).unwrap(), b"theirs");
    }
}
