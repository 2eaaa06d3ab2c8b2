//! Lists dispatches for the user to choose from, and tells apart those with the same number.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use unicode_width::UnicodeWidthStr;
use wavesight_analysis::DispatchReport;
use wavesight_capture::Run;

use crate::style::Escaped;
use crate::{FrontEnd, Hint, layout};

const LISTED: usize = 10;
const KERNELS_NAMED: usize = 3;

/// A dispatch that the user can choose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Its number, such as `20.3`.
    pub number: String,
    /// Its kernel's demangled name.
    pub kernel: String,
    /// The folder or file that holds its run.
    pub path: PathBuf,
    /// What the files of its process start with.
    pub prefix: String,
}

impl Choice {
    /// The dispatch of `run` that has this `number` and `kernel`.
    pub fn in_run(run: &Run, number: &str, kernel: &str) -> Self {
        Self {
            number: number.into(),
            kernel: kernel.into(),
            path: run.path().into(),
            prefix: run.prefix().into(),
        }
    }

    pub(crate) fn of(one: &DispatchReport) -> Self {
        let (number, kernel) = (one.dispatch.clone(), one.kernel.clone());
        Self { number, kernel, path: (&one.path).into(), prefix: one.process.clone() }
    }
}

/// The first few distinct names of `kernels`.
pub(crate) fn kernels<'a>(kernels: impl IntoIterator<Item = &'a String>) -> String {
    let names = BTreeSet::from_iter(kernels);
    let shown = names.iter().take(KERNELS_NAMED).map(|name| layout::kernel_name(name, 40));
    let more = (names.len() > KERNELS_NAMED).then(|| "…".into());
    Vec::from_iter(shown.chain(more)).join(", ")
}

/// A line for each of the first dispatches, with its number and kernel.
pub fn list(choices: &[Choice], front: FrontEnd) -> String {
    let homes = homes(choices);
    let mut text = String::new();
    for (index, one) in choices.iter().enumerate().take(LISTED) {
        let home = homes.as_ref().map(|homes| format!("  in {}", Escaped(homes[index].display())));
        let kernel = layout::kernel_name(&one.kernel, if home.is_some() { 40 } else { 80 });
        text += &format!("\n{:>6}  {kernel}{}", one.number, home.unwrap_or_default());
    }
    match choices.len() {
        0 => text += " no waves at all",
        1..=LISTED => {}
        total => text += &format!("\nand {} more", total - LISTED),
    }
    text.extend(homes.map(|_| format!("\n{}", Hint::NarrowPath.words(front))));
    text
}

/// Where each lies, if two have the same number: its folder, with its prefix if others share that.
pub(crate) fn homes(choices: &[Choice]) -> Option<Vec<PathBuf>> {
    let mut numbers = HashSet::new();
    if choices.iter().all(|one| numbers.insert(&one.number)) {
        return None;
    }
    let mut prefixes = HashMap::<_, HashSet<_>>::new();
    for one in choices {
        prefixes.entry(&one.path).or_default().insert(&one.prefix);
    }
    let home = |one: &Choice| match prefixes[&one.path].len() {
        1 => one.path.clone(),
        _ => one.path.join(format!("{}*", one.prefix)),
    };
    Some(choices.iter().map(home).collect())
}

/// `homes` within `columns`. The folders that all of them share go first.
pub(crate) fn shortened(homes: &[PathBuf], columns: usize) -> Vec<String> {
    let is_shared = |folder: &&Path| homes.iter().all(|home| home.starts_with(folder));
    let shared = homes.first().and_then(|home| home.ancestors().skip(1).find(is_shared));
    let too_long = homes.iter().any(|home| home.to_string_lossy().width() > columns);
    let shared = shared.filter(|shared| too_long && !shared.as_os_str().is_empty());
    let shorten = |home: &PathBuf| {
        let rest = shared.and_then(|shared| home.strip_prefix(shared).ok());
        let short = rest.map_or_else(|| home.clone(), |rest| Path::new("…").join(rest));
        layout::clip(&short.to_string_lossy(), columns)
    };
    homes.iter().map(shorten).collect()
}
