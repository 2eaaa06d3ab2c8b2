//! Pairs the instructions of two versions of a kernel, whatever their addresses and registers.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

use similar::{Algorithm, DiffOp};
use wavesight_capture::{SourceFrame, base_name};

use super::{Pair, with_unpaired};

/// What is compared of an instruction.
pub(super) struct Item<'a> {
    pub text: &'a str,
    pub source: Option<&'a SourceFrame>,
    /// Only instructions of one region can pair: that of a pair of loops, or the rest.
    pub region: usize,
}

/// A file's name without its folder, and a line of it.
pub(super) type Line<'a> = (&'a str, u32);

/// Without the suffix that only says how it is encoded.
pub(super) fn mnemonic(text: &str) -> &str {
    let name = wavesight_isa::mnemonic(text);
    name.strip_suffix("_e32").or(name.strip_suffix("_e64")).unwrap_or(name)
}

/// How much two instruction mixes have in common. Each gives the share of every mnemonic.
pub(super) fn shared_mix(old: &BTreeMap<&str, f64>, new: &BTreeMap<&str, f64>) -> f64 {
    let shared = old.iter().filter_map(|(name, share)| Some(new.get(name)?.min(*share)));
    shared.fold(0.0, |all, share| all + share)
}

pub(super) fn line(frame: &SourceFrame) -> Line<'_> {
    (base_name(&frame.file), frame.line)
}

/// The mnemonic, and the operands without their numbers.
fn shape(text: &str) -> (&str, String) {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').skip(1);
    let names = words.map(|word| word.split(|c: char| c.is_ascii_digit()).next().unwrap_or(word));
    (mnemonic(text), names.collect())
}

/// The indexes of the equal elements in an alignment of two sequences.
fn equal<T: Eq + Hash>(old: &[T], new: &[T]) -> impl Iterator<Item = (usize, usize)> + use<T> {
    let operations = similar::capture_diff_slices(Algorithm::Myers, old, new).into_iter();
    let equal = operations.filter(|operation| matches!(operation, DiffOp::Equal { .. }));
    equal.flat_map(|operation| operation.old_range().zip(operation.new_range()))
}

/// Where each old line is now. An edit moves the lines below it, so lines are recognised by what
/// they compile to; one that compiles differently moves with the line above it.
pub(super) fn moved_lines<'a>(old: &[Item<'a>], new: &[Item<'a>]) -> HashMap<Line<'a>, Line<'a>> {
    let [old, new] = [old, new].map(|items| {
        let mut lines = BTreeMap::<_, BTreeSet<_>>::new();
        for item in items {
            let Some(frame) = item.source else { continue };
            lines.entry(line(frame)).or_default().insert(mnemonic(item.text));
        }
        let signed = lines.into_iter().map(|(line, mnemonics)| (line, (line.1 == 0, mnemonics)));
        signed.unzip::<_, _, Vec<_>, Vec<_>>()
    });
    let anchors =
        HashMap::<_, _>::from_iter(equal(&old.1, &new.1).map(|(i, j)| (old.0[i], new.0[j])));
    let taken = BTreeSet::from_iter(anchors.values().copied());
    let (mut moved, mut above) = (HashMap::new(), None::<(Line<'_>, Line<'_>)>);
    for &line in &old.0 {
        if let Some(&now) = anchors.get(&line) {
            above = Some((line, now));
            moved.insert(line, now);
            continue;
        }
        let shifted = above.filter(|(was, _)| was.0 == line.0);
        let now = shifted.map_or(line, |(was, now)| (now.0, now.1.saturating_add(line.1 - was.1)));
        moved.extend((!taken.contains(&now)).then_some((line, now)));
    }
    moved
}

struct Matching {
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Matching {
    fn unpaired(&self) -> (Vec<usize>, Vec<usize>) {
        let old = (0..self.partners.len()).filter(|&index| self.partners[index].is_none());
        (old.collect(), (0..self.is_taken.len()).filter(|&index| !self.is_taken[index]).collect())
    }

    fn join(&mut self, old: usize, new: usize) {
        (self.partners[old], self.is_taken[new]) = (Some(new), true);
    }

    /// Pairs equal keys: first those that have kept their order, then those that have moved.
    fn pair_by<K: Eq + Hash>(
        &mut self,
        old_key: impl Fn(usize) -> K,
        new_key: impl Fn(usize) -> K,
    ) {
        let (old, new) = self.unpaired();
        let old_keys = Vec::from_iter(old.iter().map(|&index| old_key(index)));
        let new_keys = Vec::from_iter(new.iter().map(|&index| new_key(index)));
        equal(&old_keys, &new_keys).for_each(|(i, j)| self.join(old[i], new[j]));

        let (old, new) = self.unpaired();
        let mut free = HashMap::<K, VecDeque<usize>>::new();
        new.into_iter().for_each(|index| free.entry(new_key(index)).or_default().push_back(index));
        for old in old {
            let partner = free.get_mut(&old_key(old)).and_then(VecDeque::pop_front);
            partner.into_iter().for_each(|new| self.join(old, new));
        }
    }
}

/// Pairs the `old` instructions with the `new`. Both lists are in the order of their addresses.
pub(super) fn pair<'a>(
    old: &[Item<'a>],
    new: &[Item<'a>],
    moved_lines: &HashMap<Line<'a>, Line<'a>>,
) -> Vec<Pair> {
    let mut matching =
        Matching { partners: vec![None; old.len()], is_taken: vec![false; new.len()] };
    let [old_shapes, new_shapes] = [old, new]
        .map(|items| Vec::from_iter(items.iter().map(|one| (one.region, shape(one.text)))));
    let moved_line = |index: usize| moved_lines.get(&line(old[index].source?)).copied();
    matching.pair_by(
        |index| (&old_shapes[index], moved_line(index)),
        |index| (&new_shapes[index], new[index].source.map(line)),
    );
    matching.pair_by(|index| &old_shapes[index], |index| &new_shapes[index]);
    let kind = |item: &Item<'a>| (item.region, mnemonic(item.text));
    matching.pair_by(|index| kind(&old[index]), |index| kind(&new[index]));
    with_unpaired(matching.partners, new.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items<'a>(texts: &[&'a str]) -> Vec<Item<'a>> {
        texts.iter().map(|&text| Item { text, source: None, region: 0 }).collect()
    }

    #[test]
    fn registers_and_counts_may_change_and_instructions_may_move() {
        let old = items(&[
            "global_load_dword v1, v[2:3], off",
            "s_waitcnt vmcnt(0)",
            "v_add_f32_e32 v0, v1, v2",
            "s_waitcnt lgkmcnt(0)",
            "s_nop 0",
        ]);
        let new = items(&[
            "s_waitcnt lgkmcnt(1)",
            "s_waitcnt vmcnt(3)",
            "v_add_f32_e64 v7, v8, v9",
            "global_load_dword v10, v[20:21], off",
            "s_barrier",
        ]);
        let paired = [(0, 3), (1, 1), (2, 2), (3, 0)].map(|(old, new)| (Some(old), Some(new)));
        let expected = [&paired[..], &[(Some(4), None), (None, Some(4))]].concat();
        assert_eq!(pair(&old, &new, &HashMap::new()), expected);
    }
}
