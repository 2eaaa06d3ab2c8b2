//! The file that `wavesight record` leaves with a recording.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Error;

/// What was recorded, and how. It has neither the program's arguments nor its environment, since
/// both can hold secrets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The version of this format.
    pub format_version: u32,
    /// The kernel's name, as `rocprofv3` spells it.
    pub kernel: String,
    /// The launches of that kernel which each run was asked for, in order and from 1.
    pub launches: Vec<u64>,
    /// The version of Wavesight that recorded it.
    pub wavesight_version: Option<String>,
    /// The version of ROCm, if `rocprofv3` told it.
    pub rocm_version: Option<String>,
    /// The name of the program's file.
    pub program: Option<String>,
    /// The `--att-…` options with which it was traced.
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    /// The counters that were asked for, by the file that has them.
    #[serde(default)]
    pub counters: BTreeMap<String, Vec<String>>,
    /// The name of each copy in [`SOURCES`](Self::SOURCES), by the path that the compiler recorded.
    #[serde(default)]
    pub sources: BTreeMap<String, String>,
}

impl Manifest {
    /// Its name in the folder of a recording.
    pub const FILE: &str = "wavesight-recording.json";
    /// The folder beside it that holds the copies of source files.
    pub const SOURCES: &str = "sources";
    /// The version that this release writes, and the newest that it reads.
    pub const VERSION: u32 = 1;

    /// That of the folder which holds `file`, if it has one.
    pub fn beside(file: &Path) -> Result<Option<Self>, Error> {
        let path = &file.with_file_name(Self::FILE);
        let bytes = match crate::bytes::map(&wavesight_codeobj::InputFile::new(path)) {
            Err(Error::Unreadable { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
                return Ok(None);
            }
            other => other?,
        };
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let damaged = |cause| Error::damaged(path, cause);
        let value: serde_json::Value = serde_json::from_str(&text).map_err(damaged)?;
        if let Some(version) =
            value["format_version"].as_u64().filter(|&it| it > Self::VERSION.into())
        {
            let cause = format!("its format {version} is that of a newer Wavesight");
            return Err(Error::unsupported(path, cause));
        }
        serde_json::from_value(value).map(Some).map_err(damaged)
    }
}
