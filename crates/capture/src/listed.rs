//! What a `ui_output` folder says that the raw traces of its run held when they were decoded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::{Format, Run};

/// The waves that AMD's tools found in a run's raw traces.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListedWaves<'a> {
    /// The `ui_output` folder that lists them.
    pub folder: &'a Path,
    /// How many with instructions each engine had. Engines that were not asked for are left out.
    pub by_engine: BTreeMap<u32, u64>,
    /// Whether `rocprof` v2 wrote it, whose listing cannot stand in for a code object.
    pub is_v2: bool,
}

impl Run {
    /// For [`Format::Att`], what the index of its `ui_output` folder lists, if it has one.
    pub fn listed_waves(&self) -> Option<ListedWaves<'_>> {
        let folder = self.code.ui.as_ref().filter(|_| self.format == Format::Att)?;
        let wanted = |engine| {
            self.expects_all_engines || self.traces().iter().any(|trace| trace.engine == engine)
        };
        let counts = folder.index().ok()?.wave_counts();
        let by_engine = counts.filter(|&(engine, waves)| waves > 0 && wanted(engine)).collect();
        Some(ListedWaves { folder: &folder.path, by_engine, is_v2: folder.is_v2() })
    }
}

/// A run may lack engines if the user named its files, or if renaming has split it into several.
pub(crate) fn expect_engines(runs: &mut [Run], paths: &[PathBuf]) {
    let named: HashSet<_> = paths.iter().collect();
    let mut owners = HashMap::<PathBuf, usize>::new();
    for folder in runs.iter().filter_map(|run| run.code.ui.as_ref()) {
        *owners.entry(folder.path.clone()).or_default() += 1;
    }
    for run in runs {
        let only_owner = run.code.ui.as_ref().is_some_and(|folder| owners[&folder.path] == 1);
        let picked = run.traces().iter().all(|trace| named.contains(&trace.path));
        run.expects_all_engines = only_owner && !picked;
    }
}
