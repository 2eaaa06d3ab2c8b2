//! Pairs the kernels of two captures by their names.

use std::collections::{BTreeMap, BTreeSet};

use super::{Pair, likeness, with_unpaired};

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
    let [gone, new] = [gone, new].map(|names| Vec::from_iter(names.iter().copied()));
    if let (1, [old], [new]) = (old_kernels, &gone[..], &new[..]) {
        return BTreeMap::from([(*old, *new)]);
    }
    likeness::pair(&gone, &new).into_iter().map(|(i, j)| (gone[i], new[j])).collect()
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
