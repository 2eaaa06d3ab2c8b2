//! The launches that the processes of one run have listed.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesight_capture::side::{Launch, SideFile};
use wavesight_isa::Description;

use super::workspace;
use crate::output;

pub const COUNTERS_ENDING: &str = "_counter_collection.csv";

/// The processes of a run, by their ids.
pub struct Listing(Vec<Process>);

#[derive(Clone)]
pub struct Process {
    /// What the names of its files start with, which is its id.
    pub prefix: String,
    /// Its list of launches or of counters.
    pub file: Arc<SideFile>,
}

/// The launches of one loaded kernel with one size, in order. There is at least one.
///
/// A name can stand for several loaded kernels: one on each GPU, or each variant of an autotuner.
pub struct Series<'a> {
    pub process: &'a Process,
    pub launches: Vec<&'a Launch>,
}

impl Listing {
    /// What `--kernel-trace` wrote to `folder`.
    pub fn of_launches(folder: &Path) -> Self {
        Self::of(folder, "_kernel_trace.csv")
    }

    /// What `--pmc` wrote to `folder`.
    pub fn of_counters(folder: &Path) -> Self {
        Self::of(folder, COUNTERS_ENDING)
    }

    fn of(folder: &Path, ending: &str) -> Self {
        let process = |path: PathBuf| {
            let prefix = path.file_name()?.to_str()?.strip_suffix(ending)?.into();
            let file = SideFile::new(&path);
            // A helper process may have been killed while it wrote.
            file.records().inspect_err(|cause| output::warning(cause)).ok()?;
            Some(Process { prefix, file })
        };
        let mut all = Vec::from_iter(workspace::files(folder).filter_map(process));
        all.sort_by_key(|one| (one.prefix.parse::<u64>().ok(), one.file.path().to_owned()));
        Self(all)
    }

    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.0.iter().flat_map(Process::launches)
    }

    /// The series of `kernel`, from the one with the most launches down. Among equals, the process
    /// with the lowest id comes first, so that two recordings of a program take the same one.
    pub fn series(&self, kernel: &str) -> Vec<Series<'_>> {
        let mut all = Vec::new();
        for process in &self.0 {
            let mut groups = HashMap::<_, Vec<_>>::new();
            for launch in process.launches().filter(|launch| &*launch.kernel == kernel) {
                groups.entry((launch.kernel_id, launch.size)).or_default().push(launch);
            }
            let mut own = Vec::from_iter(groups.into_values());
            own.sort_by_key(|it| (Reverse(it[0].size.threads()), it[0].dispatch_id));
            all.extend(own.into_iter().map(|launches| Series { process, launches }));
        }
        all.sort_by_key(|series| Reverse(series.launches.len()));
        all
    }
}

impl Process {
    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.file.records().into_iter().flatten().flat_map(|records| records.launches())
    }

    pub fn agent_file(&self) -> PathBuf {
        self.file.path().with_file_name(format!("{}_agent_info.csv", self.prefix))
    }

    /// The GPU of one of its launches.
    pub fn gpu_of(&self, launch: &Launch) -> Option<Description> {
        let file = SideFile::new(&self.agent_file());
        Some(file.records().ok()?.first()?.agent(launch.agent?)?.description.clone())
    }
}

impl Series<'_> {
    /// The numbers of its launches, as `--kernel-iteration-range` counts them.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.launches.iter().filter_map(|launch| launch.iteration)
    }
}
