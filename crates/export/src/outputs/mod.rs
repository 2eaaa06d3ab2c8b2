//! Output files and folders that appear all together or not at all.

mod error;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{TempDir, TempPath};

pub use self::error::Error;

const BUFFER_BYTES: usize = 1 << 16;

/// The files of one command. They wait in a hidden folder until [`commit`](Self::commit).
pub struct Outputs {
    folder: PathBuf,
    replace: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    staging: Option<TempDir>,
    /// By destination, which only a mistake gives more than one.
    staged: BTreeMap<PathBuf, Vec<Staged>>,
    /// How many places in `staging` have been given out.
    reserved: usize,
    /// Files of an earlier output that the new one has no file of the same name for.
    obsolete: BTreeSet<PathBuf>,
    made_folders: Vec<PathBuf>,
    inputs: BTreeSet<PathBuf>,
    abandoned: bool,
}

#[derive(Clone)]
struct Staged {
    at: PathBuf,
    destination: PathBuf,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    File,
    Folder(FolderFormat),
}

/// How one folder of some format replaces another.
#[derive(Clone, Copy)]
pub(crate) struct FolderFormat {
    /// Whether the format uses a name. Other files outlast a replacement.
    pub is_ours: fn(&OsStr) -> bool,
    /// What the first folder holds and the second lacks. Unless that is nothing, the first stays.
    pub losses: fn(&Path, &Path) -> io::Result<Vec<String>>,
}

/// A folder of outputs, which appears as one.
pub(crate) struct Folder<'a> {
    outputs: &'a Outputs,
    at: PathBuf,
    pub destination: PathBuf,
}

impl Outputs {
    /// Outputs for `folder`, which is made if need be. Only with `replace` may they replace files.
    pub fn new(folder: &Path, replace: bool) -> Self {
        Self { folder: folder.into(), replace, state: Mutex::default() }
    }

    /// The folder that the names of the outputs are relative to.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Keeps `input` from being replaced, and any folder that holds it.
    pub fn protect(&self, input: &Path) {
        self.lock().inputs.extend(wavesight_capture::real_path(input));
    }

    /// Fails if `name` could not be committed, so that a caller need not do the work first.
    pub fn check(&self, name: &Path) -> Result<(), Error> {
        self.check_as(&self.lock(), &self.folder.join(name), false)
    }

    /// Like [`check`](Self::check), for an output that is a folder.
    pub fn check_folder(&self, name: &Path) -> Result<(), Error> {
        self.check_as(&self.lock(), &self.folder.join(name), true)
    }

    fn check_as(&self, state: &State, path: &Path, is_folder: bool) -> Result<(), Error> {
        let unwritable = |cause| Err(Error::Unwritable(path.into(), cause));
        // What lies in a folder sorts right after it.
        let holds_input = |real: PathBuf| {
            state.inputs.range(real.clone()..).next().is_some_and(|one| one.starts_with(&real))
        };
        match fs::symlink_metadata(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(cause) => unwritable(cause),
            Ok(found) if found.is_dir() && !is_folder => {
                unwritable(io::ErrorKind::IsADirectory.into())
            }
            Ok(found) if found.is_file() && is_folder => {
                unwritable(io::ErrorKind::NotADirectory.into())
            }
            Ok(found) if !found.is_file() && !found.is_dir() => Err(Error::NotAFile(path.into())),
            Ok(_) if path.canonicalize().is_ok_and(holds_input) => Err(Error::IsInput(path.into())),
            Ok(_) if !self.replace => Err(Error::Exists(path.into())),
            Ok(_) => Ok(()),
        }
    }

    /// Has `write` fill the file that will be `name`, relative to the folder.
    pub fn stage(
        &self,
        name: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        fill(self.create(name)?, write).map_err(|cause| self.unwritable(name, cause))
    }

    /// The file that will be `name`, for a caller that writes several at once.
    pub fn create(&self, name: &Path) -> Result<File, Error> {
        self.check(name)?;
        let mut state = self.lock();
        let at = state.reserve(&self.folder, name, Kind::File);
        at.and_then(File::create).map_err(|cause| self.unwritable(name, cause))
    }

    /// Has the commit remove the file `name`, a part of what the outputs replace. The rules are
    /// those for replacing it.
    pub fn remove(&self, name: &Path) -> Result<(), Error> {
        self.check(name)?;
        self.lock().obsolete.insert(self.folder.join(name));
        Ok(())
    }

    /// Takes back the staged file `name`, so that the commit leaves its place alone.
    #[cfg(feature = "tables")]
    pub(crate) fn withdraw(&self, name: &Path) {
        self.lock().staged.remove(&self.folder.join(name));
    }

    /// The folder that will be `name`.
    pub(crate) fn create_folder(
        &self,
        name: &Path,
        format: FolderFormat,
    ) -> Result<Folder<'_>, Error> {
        self.check_folder(name)?;
        let mut state = self.lock();
        let at = state.reserve(&self.folder, name, Kind::Folder(format));
        let at = at.and_then(|at| fs::create_dir(&at).map(|()| at));
        let at = at.map_err(|cause| self.unwritable(name, cause))?;
        Ok(Folder { outputs: self, at, destination: self.folder.join(name) })
    }

    /// A file without a name on the outputs' disk, since the temporary folder is often memory.
    pub(crate) fn scratch(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.lock().staging(&self.folder)?)
    }

    pub(crate) fn unwritable(&self, name: &Path, cause: io::Error) -> Error {
        Error::Unwritable(self.folder.join(name), cause)
    }

    /// Moves the staged files into place, and returns their paths.
    pub fn commit(&self) -> Result<Vec<PathBuf>, Error> {
        // Reading two folders takes long, and Ctrl-C must not wait for the lock meanwhile.
        let staged = Vec::from_iter(self.lock().staged.values().flatten().cloned());
        staged.iter().try_for_each(|one| self.require_no_loss(one))?;

        let mut state = self.lock();
        let all = Vec::from_iter(std::mem::take(&mut state.staged).into_values().flatten());
        if let Some(twice) = all.windows(2).find(|two| two[0].destination == two[1].destination) {
            let cause = io::Error::other("two runs have this name; export them one by one");
            return Err(Error::Unwritable(twice[0].destination.clone(), cause));
        }
        // An input may have come to light since its place was checked.
        for one in &all {
            self.check_as(&state, &one.destination, matches!(one.kind, Kind::Folder(_)))?;
        }
        state.obsolete.iter().try_for_each(|path| self.check_as(&state, path, false))?;
        let mut moves = Vec::new();
        self.move_all(&mut state, &all, &mut moves).inspect_err(|_| undo(&moves))?;
        Ok(all.into_iter().map(|one| one.destination).collect())
    }

    fn require_no_loss(&self, staged: &Staged) -> Result<(), Error> {
        let Staged { at, destination, kind: Kind::Folder(format) } = staged else { return Ok(()) };
        self.check_as(&self.lock(), destination, true)?;
        if !destination.exists() {
            return Ok(());
        }
        match (format.losses)(destination, at) {
            Ok(losses) if losses.is_empty() => Ok(()),
            Ok(losses) => Err(Error::HoldsMore(destination.clone(), losses)),
            Err(cause) => {
                let cause = format!("what it holds cannot be told, so it is not replaced: {cause}");
                Err(Error::Unwritable(destination.clone(), io::Error::other(cause)))
            }
        }
    }

    /// Moves the obsolete files out and `all` in, and notes in `moves` what a failure should undo.
    fn move_all(
        &self,
        state: &mut State,
        all: &[Staged],
        moves: &mut Vec<Move>,
    ) -> Result<(), Error> {
        for (number, path) in std::mem::take(&mut state.obsolete).into_iter().enumerate() {
            let aside = state.staging(&self.folder).map(|at| at.join(format!("obsolete{number}")));
            match aside.and_then(|aside| fs::rename(&path, &aside).map(|()| aside)) {
                Ok(aside) => moves.push((path, aside)),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => return Err(Error::Unwritable(path, cause)),
            }
        }
        for one @ Staged { at, destination, .. } in all {
            // What replaced an older output is whole, and better than none.
            let is_new = !destination.exists();
            self.place(state, one).map_err(|cause| match cause.kind() {
                io::ErrorKind::AlreadyExists | io::ErrorKind::DirectoryNotEmpty => {
                    Error::Exists(destination.clone())
                }
                _ => Error::Unwritable(destination.clone(), cause),
            })?;
            moves.extend(is_new.then(|| (at.clone(), destination.clone())));
        }
        Ok(())
    }

    /// Removes what is not committed, and refuses more. Any thread may call it, as on Ctrl-C.
    pub fn abandon(&self) {
        let mut state = self.lock();
        let made = std::mem::take(&mut state.made_folders);
        *state = State { abandoned: true, ..State::default() };
        // Only empty folders go.
        made.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }

    fn place(&self, state: &mut State, staged: &Staged) -> io::Result<()> {
        let Staged { at, destination, kind } = staged;
        state.make_folder(destination.parent().unwrap_or(&self.folder))?;
        match *kind {
            Kind::Folder(format) if self.replace && destination.exists() => {
                replace_folder(at, destination, format.is_ours)
            }
            Kind::Folder(_) => fs::rename(at, destination),
            Kind::File if self.replace => fs::rename(at, destination),
            // Checking first would let two processes both find the name free.
            Kind::File => {
                TempPath::try_from_path(at)?.persist_noclobber(destination).map_err(|it| it.error)
            }
        }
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

impl Folder<'_> {
    /// Takes it back, so that the commit leaves its place alone.
    pub fn withdraw(&self) {
        if let Some(staged) = self.outputs.lock().staged.get_mut(&self.destination) {
            staged.retain(|one| one.at != self.at);
        }
    }

    /// Has `write` fill the file `name` in it.
    pub fn stage(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        // Under the lock, so that no file appears while the folder is being removed.
        let file = {
            let _state = self.outputs.lock();
            File::create(self.at.join(name))
        };
        let written = file.and_then(|file| fill(file, write));
        written.map_err(|cause| Error::Unwritable(self.destination.join(name), cause))
    }
}

fn fill(file: File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(BUFFER_BYTES, file);
    write(&mut file)?;
    file.flush()
}

/// Puts `new` in the place of `old`, with the files of `old` that are not ours, or changes nothing.
fn replace_folder(new: &Path, old: &Path, is_ours: fn(&OsStr) -> bool) -> io::Result<()> {
    let mut moves = Vec::new();
    for entry in fs::read_dir(old)? {
        let entry = entry?;
        if !is_ours(&entry.file_name()) || entry.file_type()?.is_dir() {
            moves.push((entry.path(), new.join(entry.file_name())));
        }
    }
    moves.extend([(old.into(), new.with_extension("old")), (new.into(), old.into())]);
    for (done, (from, to)) in moves.iter().enumerate() {
        fs::rename(from, to).inspect_err(|_| undo(&moves[..done]))?;
    }
    Ok(())
}

/// From where to where something was renamed.
type Move = (PathBuf, PathBuf);

fn undo(moves: &[Move]) {
    moves.iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
}

impl State {
    fn staging(&mut self, folder: &Path) -> io::Result<&Path> {
        if self.abandoned {
            // Not `Interrupted`, which writers take as a reason to try again.
            return Err(io::Error::other("the output was abandoned"));
        }
        self.make_folder(folder)?;
        Ok(TempDir::path(match &mut self.staging {
            Some(staging) => staging,
            none => none.insert(TempDir::with_prefix_in(".wavesight-", folder.join("."))?),
        }))
    }

    /// Where the output `name` waits.
    fn reserve(&mut self, folder: &Path, name: &Path, kind: Kind) -> io::Result<PathBuf> {
        self.reserved += 1;
        let number = self.reserved.to_string();
        let at = self.staging(folder)?.join(number);
        let staged = Staged { at: at.clone(), destination: folder.join(name), kind };
        self.staged.entry(folder.join(name)).or_default().push(staged);
        Ok(at)
    }

    fn make_folder(&mut self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|one| !one.exists()).collect();
        self.made_folders.extend(missing.into_iter().rev().map(Path::to_owned));
        fs::create_dir_all(folder)
    }
}
