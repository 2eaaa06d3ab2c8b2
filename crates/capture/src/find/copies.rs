//! Tells whether one file is a copy of another.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use wavesight_codeobj::InputFile;

use super::{names, scan};
use crate::{TraceBytes, bytes};

/// How much of each end of a file goes into its [`fingerprint`].
const FINGERPRINT_BYTES: usize = 4096;

/// The same for `run/host` and its copies, such as `run (1)/host` and `run/host - Copy`.
pub(super) fn original_folder(folder: &Path) -> PathBuf {
    let parts = scan::identity(folder);
    parts.iter().map(|part| names::without_copy_marks(&part.to_string_lossy()).to_owned()).collect()
}

/// Equal for copies, and rarely for others. It spares comparing every pair of files.
pub(super) fn fingerprint(bytes: &TraceBytes) -> (usize, [u8; 16]) {
    let length = bytes.len().min(FINGERPRINT_BYTES);
    let ends =
        Md5::new().chain_update(&bytes[..length]).chain_update(&bytes[bytes.len() - length..]);
    (bytes.len(), ends.finalize().into())
}

/// `paths` without those whose bytes another in the same folder has too. The shortest name stays.
pub(super) fn distinct_files(paths: &[PathBuf]) -> Vec<&PathBuf> {
    let read = |path: &Path| bytes::map(&InputFile::new(path)).ok();
    let mut by_length = Vec::from_iter(paths.iter().enumerate());
    by_length.sort_by_key(|(_, path)| path.as_os_str().len());
    let mut originals = HashMap::new();
    by_length.retain(|&(_, path)| {
        let Some(bytes) = read(path) else { return true };
        let key = (original_folder(scan::folder_of(path)), fingerprint(&bytes));
        let original = *originals.entry(key).or_insert(path);
        original == path || !read(original).is_some_and(|original| original.begins_with(&bytes))
    });
    by_length.sort_unstable();
    by_length.into_iter().map(|(_, path)| path).collect()
}
