//! The files that `rocprofv3` writes beside a trace: its GPUs, its launches and their counters.
//!
//! | Module | Job |
//! |---|---|
//! | `records` | What any of them holds |
//! | `csv_files`, `spreadsheet` | The three CSV files, also as spreadsheets save them |
//! | `json`, `rocpd` | The results as JSON, and as an SQLite database |
//! | `kernel_names` | Whether two spellings name one kernel |
//! | `manifest` | What `wavesight record` notes of a recording |

mod csv_files;
mod json;
mod kernel_names;
mod manifest;
mod records;
mod rocpd;
mod spreadsheet;

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use wavesight_codeobj::{InputFile, Packing, has_extension};

pub use self::kernel_names::{are_one_function, are_one_kernel};
pub use self::manifest::Manifest;
pub use self::records::{Agent, AgentId, Launch, Records, Size};
use crate::find::{names, scan};
use crate::{Error, Run, bytes};

/// A larger CSV or JSON file is refused. One of this size lists about five million launches.
const MOST_TEXT_BYTES: u64 = 1 << 30;
/// What a file is shows within so many bytes.
const HEAD_BYTES: u64 = 1 << 16;
/// What follows the prefix in the names of the CSV files.
const CSV_NAMES: [&str; 3] = ["agent_info", "kernel_trace", COUNTERS_NAME];
const COUNTERS_NAME: &str = "counter_collection";

/// A side file, which is read when it is first asked about.
pub struct SideFile {
    pub(crate) input: Arc<InputFile>,
    contents: OnceLock<Result<Vec<Records>, Error>>,
}

/// The side files that may describe a run.
#[derive(Clone, Default)]
pub struct SideFiles {
    /// Those with the folder and prefix of its traces.
    pub own: Vec<Arc<SideFile>>,
    /// Those of runs of the program that left no trace, such as the ones that counted.
    pub others: Vec<Arc<SideFile>>,
}

impl SideFiles {
    /// Its own files, and then the others.
    pub fn all(&self) -> impl Iterator<Item = &SideFile> {
        self.own.iter().chain(&self.others).map(Arc::as_ref)
    }
}

/// The side files of `runs`, of which those of one process share theirs.
pub(crate) fn side_files(runs: &[Run]) -> impl Iterator<Item = &SideFile> {
    let mut seen = HashSet::new();
    let distinct = runs.iter().filter(move |run| seen.insert(Arc::as_ptr(&run.side_files)));
    distinct.flat_map(|run| run.side_files.all())
}

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Json,
    Rocpd,
}

impl Format {
    fn of_head(head: &[u8]) -> Option<Self> {
        let text = encoding_rs::UTF_8.decode(head).0;
        if head.starts_with(rocpd::MAGIC) {
            Some(Self::Rocpd)
        } else if text.trim_start().starts_with('{') {
            text.contains(json::TOP_KEY).then_some(Self::Json)
        } else {
            csv_files::is_one(&text).then_some(Self::Csv)
        }
    }
}

impl SideFile {
    /// The file at `path`. Whatever it is called, it is known by its contents.
    pub fn new(path: &Path) -> Arc<Self> {
        Arc::new(Self { input: InputFile::new(path), contents: OnceLock::new() })
    }

    /// Whether the file at `path` is one by its name or, if it was renamed, by how it starts.
    ///
    /// Other programs write `X_results.json` too, and a `ui_output` folder has thousands of JSON files.
    pub(crate) fn is_at(path: &Path, is_in_ui_folder: bool) -> bool {
        let is_csv = has_extension(&Packing::uncompressed_path(path), &["csv"]);
        let is_worth_a_look =
            !is_in_ui_folder && has_extension(path, &["csv", "tsv", "db", "json"]);
        let is_named = Self::prefix(path).is_some();
        is_named && is_csv
            || is_worth_a_look
                && scan::head(path, HEAD_BYTES).is_ok_and(|head| match Format::of_head(&head) {
                    Some(Format::Rocpd) => is_named || rocpd::names_its_tables(&head),
                    format => format.is_some(),
                })
    }

    /// The prefix of its process, if `path` has the name that `rocprofv3` gives a side file.
    pub(crate) fn prefix(path: &Path) -> Option<String> {
        let plain = Packing::uncompressed_path(path);
        let endings: &[&str] = match () {
            () if has_extension(&plain, &["csv"]) => &CSV_NAMES,
            () if has_extension(&plain, &["json", "db"]) => &["_results"],
            () => return None,
        };
        let stem = names::stem(path);
        let original = names::without_copy_marks(&stem);
        let (prefix, rest) = endings.iter().find_map(|it| names::split_at_last(original, it))?;
        rest.is_empty().then(|| prefix.strip_suffix('_').unwrap_or(prefix).into())
    }

    /// Whether `path` has the name of a file of counters.
    pub fn is_named_for_counters(path: &Path) -> bool {
        names::split_at_last(&names::stem(path), COUNTERS_NAME).is_some()
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.input.path()
    }

    /// Its folder and prefix, which the files of one process share. A renamed one stands alone.
    pub fn process(&self) -> (&Path, String) {
        let path = self.path();
        Self::prefix(path).map_or((path, String::new()), |prefix| (scan::folder_of(path), prefix))
    }

    /// What it holds of each process, or why it cannot be used. No part of a damaged file is used.
    pub fn records(&self) -> Result<&[Records], &Error> {
        self.contents.get_or_init(|| self.read()).as_deref()
    }

    fn read(&self) -> Result<Vec<Records>, Error> {
        let (path, bytes) = (self.path(), bytes::map(&self.input)?);
        let format = Format::of_head(&bytes[..bytes.len().min(HEAD_BYTES as usize)]);
        let text = || encoding_rs::UTF_8.decode(&bytes).0;
        let processes = match format {
            None if bytes.is_empty() => Err("it is empty".into()),
            None => {
                let cause = "it is not rocprofv3's results as JSON or a database, and has no header \
                             with the column Agent_Type, Counter_Name or Grid_Size_X";
                return Err(Error::unsupported(path, cause));
            }
            Some(Format::Rocpd) => rocpd::read(path),
            Some(_) if self.input.size() > MOST_TEXT_BYTES => {
                return Err(Error::unsupported(path, "it is over the limit of 1 GiB"));
            }
            Some(Format::Json) => json::read(&text()),
            Some(Format::Csv) => csv_files::read(&text()).map(|one| vec![one]),
        };
        let processes = processes.map_err(|cause| Error::damaged(path, cause))?;
        let asked = Manifest::beside(path)?.map(|it| it.launches).unwrap_or_default();
        Ok(processes.into_iter().map(|one| one.finish(&asked)).collect())
    }
}
