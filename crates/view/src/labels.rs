//! Short names that tell folders apart.

use std::path::{Component, Path, PathBuf};

fn names(path: &Path) -> Vec<Component<'_>> {
    let is_name = |part: &Component<'_>| !matches!(part, Component::RootDir | Component::Prefix(_));
    path.components().filter(is_name).collect()
}

/// The last `count` names of `path`. It is never absolute.
fn ending(path: &Path, count: usize) -> String {
    let names = names(path);
    PathBuf::from_iter(&names[names.len().saturating_sub(count)..]).display().to_string()
}

/// The shortest endings of at most `most` names in which the first and last of `paths` differ, or
/// else their last names.
pub fn distinct(paths: &[&Path], most: usize) -> Vec<String> {
    let endings = |count| Vec::from_iter(paths.iter().map(|path| ending(path, count)));
    let longest = paths.iter().map(|path| names(path).len()).max().unwrap_or(0);
    (1..=longest.min(most))
        .map(endings)
        .find(|all| all.first() != all.last())
        .unwrap_or_else(|| endings(1))
}

/// `paths` without the folders that hold all of them.
pub fn below_shared(paths: &[&Path]) -> Vec<String> {
    let all = Vec::from_iter(paths.iter().map(|path| names(path)));
    let spare = all.iter().map(Vec::len).min().unwrap_or(0).saturating_sub(1);
    let shared = (0..spare).take_while(|&at| all.iter().all(|one| one[at] == all[0][at])).count();
    paths.iter().zip(&all).map(|(path, names)| ending(path, names.len() - shared)).collect()
}
