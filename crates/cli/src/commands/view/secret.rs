//! The secret by which an open page goes on after `view` is started again on its port.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, ensure};

const BYTES: usize = 32;

/// The user's lasting secret, followed by `paths`, so that a page never leads to another capture.
pub fn for_paths(paths: &[PathBuf]) -> anyhow::Result<Vec<u8>> {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let state = state.or_else(|| Some(env::home_dir()?.join(".local/state")));
    let folder = state.context("there is no home folder")?.join("wavesight");
    let file = folder.join("viewer-secret");
    let secret = if file.exists() { Ok(()) } else { create(&folder, &file) };
    let mut secret =
        secret.and_then(|()| read(&file)).with_context(|| file.display().to_string())?;
    for path in paths {
        secret.extend(path::absolute(path)?.components().as_path().as_os_str().as_encoded_bytes());
        secret.push(0);
    }
    Ok(secret)
}

/// A temporary file is private from the start, and appears under its name whole.
fn create(folder: &Path, file: &Path) -> anyhow::Result<()> {
    let mut secret = [0; BYTES];
    getrandom::fill(&mut secret).map_err(io::Error::other)?;
    fs::create_dir_all(folder)?;
    let mut staged = tempfile::NamedTempFile::new_in(folder)?;
    staged.write_all(&secret)?;
    match staged.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => {
            Err(failure.error.into())
        }
        _ => Ok(()),
    }
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let (mut file, mut secret) = (File::open(path)?, Vec::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        // SAFETY: the call takes nothing and cannot fail.
        let (user, metadata) = (unsafe { libc::geteuid() }, file.metadata()?);
        let is_private = metadata.uid() == user && metadata.mode() & 0o077 == 0;
        ensure!(is_private, "other users have access to it; remove it");
    }
    file.read_to_end(&mut secret)?;
    ensure!(secret.len() == BYTES, "it is damaged; remove it");
    Ok(secret)
}
