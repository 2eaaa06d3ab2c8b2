//! The files that may hold the code for which a run has no id or address.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use wavesight_sqtt::CodeObjectId;

use super::CodeFile;

#[derive(Clone)]
pub(crate) struct Candidate {
    pub file: Arc<CodeFile>,
    /// The id in its name, if `rocprofv3` named it.
    pub id: Option<CodeObjectId>,
    /// Whether its name makes it part of the run's process, which needs no remark to the user.
    pub own: bool,
    /// Its path without links, if it was found in a folder and so may be in several lists.
    pub real_path: Option<Arc<Path>>,
}

impl Candidate {
    /// One that the user gave, or that the run's own file holds.
    pub fn unnamed(file: Arc<CodeFile>) -> Self {
        Self { file, id: None, own: false, real_path: None }
    }

    pub(super) fn may_hold(&self, id: CodeObjectId) -> bool {
        id == CodeObjectId::NONE || (!self.own && self.id.is_none_or(|own| own == id))
    }
}

/// The candidates of a run, in falling preference. Runs share the lists.
#[derive(Clone, Default)]
pub(crate) struct Candidates {
    /// Those that the user named.
    pub given: Arc<[Candidate]>,
    /// Those that `rocprofv3` named for the run's process.
    pub own: Arc<[Candidate]>,
    /// The others in the run's folder, or in its file.
    pub beside: Vec<Arc<[Candidate]>>,
    /// The others under the user's paths, and in the folder above the run's.
    pub elsewhere: Vec<Arc<[Candidate]>>,
}

impl Candidates {
    pub(super) fn may_hold(&self, id: CodeObjectId) -> bool {
        let others = self.beside.iter().chain(&self.elsewhere).flat_map(|list| list.iter());
        let mut all = self.given.iter().chain(self.own.first()).chain(others);
        all.any(|candidate| candidate.may_hold(id))
    }

    /// How many entries the lists of those elsewhere have.
    pub(super) fn count_elsewhere(&self) -> usize {
        self.elsewhere.iter().map(|list| list.len()).sum()
    }

    /// Those beside the run, and with `everywhere` those elsewhere too. Each file comes once.
    pub(super) fn strangers(&self, everywhere: bool) -> impl Iterator<Item = &Candidate> {
        let mut seen = HashSet::<_>::from_iter(self.own.iter().flat_map(|one| &one.real_path));
        let lists = self.beside.iter().chain(self.elsewhere.iter().filter(move |_| everywhere));
        let all = lists.flat_map(|list| list.iter());
        all.filter(move |one| one.real_path.as_ref().is_none_or(|path| seen.insert(path)))
    }
}
