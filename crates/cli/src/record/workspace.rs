//! The folder that the runs write into. It lies beside the recording, which then appears by a rename.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, io};

use anyhow::{Context, bail, ensure};
use tempfile::TempDir;
use walkdir::WalkDir;
use wavesight_codeobj::{has_extension, shell_word};

use super::rocprofv3;
use crate::{output, signals};

const DECODER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/decoder.so"));
const DECODER_FILE: &str = "librocprof-trace-decoder.so";
pub const DECODER_FOLDER: &str = "decoder";
/// A recording without a name of the user's gets this one, and a number.
const NUMBERED: &str = "recording-";

/// What must be cleared away, also on Ctrl-C.
static FOLDERS: Mutex<Folders> = Mutex::new(Folders { own: None, temporary: None });

struct Folders {
    own: Option<TempDir>,
    /// One in the system's temporary folder, for what cannot be in the other.
    temporary: Option<TempDir>,
}

pub struct Workspace {
    destination: Option<PathBuf>,
    path: PathBuf,
    for_rocprofv3: PathBuf,
    decoder: PathBuf,
}

impl Workspace {
    /// One for a recording at `destination`, or else under the next free number. Make only one.
    pub fn new(destination: Option<&Path>) -> anyhow::Result<Self> {
        let destination = destination.map(|path| path.components().as_path());
        destination.map_or(Ok(()), require_free)?;
        signals::before_dying(clear_away);
        let parent = destination.and_then(Path::parent).unwrap_or(Path::new(""));
        let parent = Path::new(".").join(parent);
        let own = fs::create_dir_all(&parent)
            .and_then(|()| TempDir::with_prefix_in("wavesight-unfinished-", parent.canonicalize()?))
            .with_context(|| {
                format!("{}: cannot write there; give another -o", parent.display())
            })?;
        let path = own.path().to_owned();
        folders().own = Some(own);
        let (for_rocprofv3, decoder) = (path.clone(), path.join(DECODER_FOLDER));
        let mut new =
            Self { destination: destination.map(Path::to_owned), path, for_rocprofv3, decoder };

        if !rocprofv3::takes_literally(&new.path) {
            new.for_rocprofv3 = temporary()?.join("link");
            ensure!(
                rocprofv3::takes_literally(&new.for_rocprofv3),
                "rocprofv3 would expand the % or {{ in {}; set TMPDIR to a folder without one",
                new.for_rocprofv3.display()
            );
            symlink(&new.path, &new.for_rocprofv3).context("cannot make a link in TMPDIR")?;
        }
        // A decoder that cannot be loaded would abort the program, and only at its end.
        if install_decoder(&new.decoder).is_err() {
            new.decoder = temporary()?.join(DECODER_FOLDER);
            install_decoder(&new.decoder).with_context(|| {
                format!(
                    "rocprofv3 needs a library of ours, which cannot be loaded from {} or {}. \
                     Set TMPDIR to a folder that is not mounted noexec",
                    parent.display(),
                    env::temp_dir().display()
                )
            })?;
        }
        Ok(new)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An absolute path to it in which `rocprofv3` expands nothing.
    pub fn for_rocprofv3(&self) -> &Path {
        &self.for_rocprofv3
    }

    /// The folder of the decoder library.
    pub fn decoder(&self) -> &Path {
        &self.decoder
    }

    /// Moves `recording`, a folder in it, to its destination, and removes all else.
    pub fn commit(&self, recording: &Path) -> anyhow::Result<PathBuf> {
        use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty};

        let mut folders = folders();
        loop {
            let path = self.destination.clone().map_or_else(next_numbered, Ok)?;
            // A rename replaces nothing but an empty folder.
            match fs::rename(recording, &path) {
                Ok(()) => {
                    folders.own = None;
                    return Ok(path);
                }
                // Another recording has just taken that number.
                Err(cause)
                    if self.destination.is_none()
                        && matches!(cause.kind(), AlreadyExists | DirectoryNotEmpty) => {}
                Err(cause) => bail!("{}: cannot put the recording there: {cause}", path.display()),
            }
        }
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        clear_away();
    }
}

fn folders() -> MutexGuard<'static, Folders> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the folders, unless that would lose a trace.
fn clear_away() {
    let mut folders = folders();
    folders.temporary = None;
    if let Some(own) = folders.own.take().filter(|own| has_traces(own.path())) {
        let _ = fs::remove_dir_all(own.path().join(DECODER_FOLDER));
        let kept = shell_word(&own.keep());
        output::warning(format_args!("there is no recording, but the traces so far are in {kept}"));
    }
}

pub fn require_free(destination: &Path) -> anyhow::Result<()> {
    let path = destination.display();
    // Without its last slash, a link that leads nowhere is seen too.
    match fs::symlink_metadata(destination.components().as_path()) {
        Ok(_) => {
            bail!("{path}: it exists already, and a recording replaces nothing; give another -o")
        }
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) => bail!("{path}: cannot write there: {cause}"),
    }
}

fn next_numbered() -> anyhow::Result<PathBuf> {
    let entries = fs::read_dir(".").context("cannot list this folder; give -o")?.flatten();
    let number = |entry: fs::DirEntry| {
        entry.file_name().to_str()?.to_lowercase().strip_prefix(NUMBERED)?.parse::<u64>().ok()
    };
    let next = entries.filter_map(number).max().unwrap_or(0).checked_add(1);
    Ok(format!("{NUMBERED}{}", next.context("no number is left for the recording")?).into())
}

fn temporary() -> anyhow::Result<PathBuf> {
    let mut folders = folders();
    let folder = folders.temporary.take().map_or_else(
        || tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir(),
        Ok,
    );
    Ok(folders.temporary.insert(folder.context("cannot write to TMPDIR")?).path().into())
}

/// Writes the decoder into `folder`, and fails if code cannot be run from there.
fn install_decoder(folder: &Path) -> io::Result<()> {
    let path = folder.join(DECODER_FILE);
    fs::create_dir(folder)?;
    fs::write(&path, DECODER)?;
    // SAFETY: the mapping is dropped unread, so it does not matter what becomes of the file.
    unsafe { memmap2::MmapOptions::new().map_exec(&File::open(path)?) }.map(drop)
}

/// The files in and below `folder`.
pub fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

pub fn has_traces(folder: &Path) -> bool {
    files(folder).any(|file| has_extension(&file, &["att"]))
}

/// Removes the `ui_output` folders of a run. Our decoder leaves them without waves, which a reader
/// would take for damage.
pub fn remove_decoded(folder: &Path) {
    let entries = Vec::from_iter(WalkDir::new(folder).into_iter().flatten());
    for entry in entries {
        if entry.file_name().as_encoded_bytes().starts_with(b"ui_output_") {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
