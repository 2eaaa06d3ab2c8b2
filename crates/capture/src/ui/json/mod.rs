//! Reads a JSON file of a `ui_output` folder.

mod list;
mod outline;
#[cfg(test)]
mod tests;
mod text;

use std::path::Path;

use serde::de::DeserializeOwned;
use wavesight_codeobj::InputFile;

pub(super) use self::list::{LongList, RowReader, skip_rows};
pub(super) use self::outline::read_outline;
use self::text::Text;
use crate::{Error, bytes};

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    // The bytes are copied, since text that has passed as UTF-8 must not change afterwards.
    let bytes = bytes::map(&InputFile::new(path))?.to_vec();
    // Editors and shells on Windows save with a byte order mark, or as UTF-16.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text).map_err(|cause| Error::damaged(path, cause))
}

/// Like [`read`], for a file that exists only if it has data.
pub(super) fn read_optional<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    path.exists().then(|| read(path)).transpose()
}
