//! What the side files add to a dispatch: its GPU, its launch and its counters.
//!
//! | Module | Job |
//! |---|---|
//! | `gpu` | Which of the listed GPUs ran it |
//! | `rows` | Which row of a file is its launch |
//! | `join` | What those rows say together |
//! | `pmc` | The figures that its counters give |

mod gpu;
mod join;
mod pmc;
mod rows;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Run;
use wavesight_capture::side::{Records, SideFile};

pub use self::gpu::DescribedGpu;
pub(crate) use self::gpu::described_gpu;
pub use self::join::ListedLaunch;
pub(crate) use self::join::{Joined, Traced};
pub use self::pmc::{CounterFigures, Pmc, Roofline};

/// What the files beside a trace say of a dispatch.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SideFacts {
    /// The GPU; null unless a side file or the `.rgp` file describes it.
    pub gpu: Option<DescribedGpu>,
    /// Its launch; null unless a side file lists that.
    pub launch: Option<ListedLaunch>,
    /// Its hardware counters, over the whole GPU; null unless a side file has those of this launch.
    pub pmc: Option<Pmc>,
    /// The side files that are not used for it, although they might seem to be about it.
    pub unjoined: Vec<Unjoined>,
}

/// A side file that is not used for a dispatch.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Unjoined {
    /// The file.
    pub file: String,
    /// Why not, in words.
    pub reason: String,
}

impl Unjoined {
    fn new(file: &SideFile, reason: impl Into<String>) -> Self {
        Self { file: file.path().display().to_string(), reason: reason.into() }
    }
}

/// What one file lists of one process.
#[derive(Clone, Copy)]
struct Source<'a> {
    file: &'a SideFile,
    records: &'a Records,
    /// Whether that is the traced process.
    is_own: bool,
}

/// Those of the side files of `run` that can be read, its own first.
fn sources(run: &Run) -> Vec<Source<'_>> {
    let (files, mut all) = (run.side_files(), Vec::new());
    for (index, file) in files.all().enumerate() {
        let processes = file.records().unwrap_or_default();
        for records in processes {
            // The number of a GPU differs between processes, so it tells more than a file's name.
            let mut handles = records.agents().iter().filter_map(|agent| agent.handle).peekable();
            let is_own = match handles.peek() {
                Some(_) => handles.any(|handle| Some(handle) == run.agent()),
                None => index < files.own.len(),
            };
            all.extend((is_own || processes.len() == 1).then_some(Source {
                file,
                records,
                is_own,
            }));
        }
    }
    all.sort_by_key(|source| !source.is_own);
    all
}
