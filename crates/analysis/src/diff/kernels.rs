//! Pairs the kernels of two captures by their names.

use std::collections::{BTreeMap, BTreeSet};

use super::{Pair, with_unpaired};

/// The share of their words that two names must have in common to be one kernel, renamed.
const LEAST_LIKENESS: f64 = 0.5;

/// Pairs each name with itself or its new form. Neither list has a name twice.
pub(super) fn pair(before: &[String], after: &[String]) -> Vec<Pair> {
    let indexes = BTreeMap::from_iter(after.iter().map(String::as_str).zip(0..));
    let old_names = BTreeSet::from_iter(before.iter().map(String::as_str));
    let new_names = BTreeSet::from_iter(indexes.keys().copied());
    let renamed =
        renamings(&(&old_names - &new_names), &(&new_names - &old_names), old_names.len());
    let partners = before
        .iter()
        .map(|name| indexes.get(renamed.get(name.as_str()).unwrap_or(&name.as_str())).copied());
    with_unpaired(partners.collect(), after.len())
}

/// Tuning changes the template arguments or the suffix of a name.
fn renamings<'a>(
    gone: &BTreeSet<&'a str>,
    new: &BTreeSet<&'a str>,
    old_kernels: usize,
) -> BTreeMap<&'a str, &'a str> {
    let is_only_choice = old_kernels == 1 && new.len() == 1;
    let with_words = |names: &BTreeSet<&'a str>| {
        let words = |name: &'a str| {
            name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
        };
        Vec::from_iter(names.iter().map(|&name| (name, BTreeSet::from_iter(words(name)))))
    };
    let mut candidates = Vec::new();
    let new = with_words(new);
    for (old_name, old) in with_words(gone) {
        for (new_name, new) in &new {
            let likeness =
                2.0 * old.intersection(new).count() as f64 / (old.len() + new.len()) as f64;
            if is_only_choice || likeness >= LEAST_LIKENESS {
                candidates.push((likeness, old_name, *new_name));
            }
        }
    }
    candidates.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (mut renamed, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (_, old, new) in candidates {
        if !renamed.contains_key(old) && taken.insert(new) {
            renamed.insert(old, new);
        }
    }
    renamed
}

#[cfg(test)]
mod tests {
    fn pair(before: &str, after: &str) -> Vec<super::Pair> {
        let names = |text: &str| Vec::from_iter(text.split(' ').map(String::from));
        super::pair(&names(before), &names(after))
    }

    #[test]
    fn kernels_pair_by_name() {
        let pairs = [(Some(0), Some(1)), (Some(1), Some(0)), (Some(2), None), (None, Some(2))];
        assert_eq!(pair("gemm norm fill", "norm gemm copy"), pairs);
    }

    #[test]
    fn a_renamed_kernel_pairs_if_it_is_alike_or_alone() {
        assert_eq!(pair("old", "new"), [(Some(0), Some(0))]);
        let pairs = [(Some(0), None), (Some(1), Some(0)), (None, Some(1))];
        assert_eq!(pair("fill gemm<half,128>", "gemm<half,256> copy"), pairs);
    }
}
