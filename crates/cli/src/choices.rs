//! Lists dispatches for the user to choose from, and tells apart those with the same number.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use wavesight_analysis::DispatchReport;

use crate::layout;
use crate::output::Escaped;

const LISTED: usize = 10;
pub const NAME_IT: &str = "Where numbers repeat, give that one's folder or .att files as PATH.";

pub struct Choice<'a> {
    pub number: &'a str,
    pub kernel: String,
    pub path: &'a Path,
    pub prefix: &'a str,
}

impl<'a> Choice<'a> {
    pub fn of(one: &'a DispatchReport) -> Self {
        let path = Path::new(&one.path);
        Self { number: &one.dispatch, kernel: one.kernel.clone(), path, prefix: &one.process }
    }
}

/// A line for each of the first dispatches, with its number and kernel.
pub fn list(choices: &[Choice<'_>]) -> String {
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
    text.extend(homes.map(|_| format!("\n{NAME_IT}")));
    text
}

/// Where each lies, if two have the same number: its folder, with its prefix if others share that.
pub fn homes(choices: &[Choice<'_>]) -> Option<Vec<PathBuf>> {
    let mut numbers = HashSet::new();
    if choices.iter().all(|one| numbers.insert(one.number)) {
        return None;
    }
    let mut prefixes = HashMap::<_, HashSet<_>>::new();
    for one in choices {
        prefixes.entry(one.path).or_default().insert(one.prefix);
    }
    let home = |one: &Choice<'_>| match prefixes[one.path].len() {
        1 => one.path.into(),
        _ => one.path.join(format!("{}*", one.prefix)),
    };
    Some(choices.iter().map(home).collect())
}

/// `homes` within `columns`. The folders that all of them share go first.
pub fn shortened(homes: &[PathBuf], columns: usize) -> Vec<String> {
    let is_shared = |folder: &&Path| homes.iter().all(|home| home.starts_with(folder));
    let shared = homes.first().and_then(|home| home.ancestors().skip(1).find(is_shared));
    let too_long = homes.iter().any(|home| home.to_string_lossy().chars().count() > columns);
    let shared = shared.filter(|shared| too_long && !shared.as_os_str().is_empty());
    let shorten = |home: &PathBuf| {
        let rest = shared.and_then(|shared| home.strip_prefix(shared).ok());
        let short = rest.map_or_else(|| home.clone(), |rest| Path::new("…").join(rest));
        layout::clip(&short.to_string_lossy(), columns)
    };
    homes.iter().map(shorten).collect()
}
