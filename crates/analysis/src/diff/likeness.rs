//! Pairs names that have most of their words in common, without comparing each with each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap};

/// The share of their words that two names must have in common to be one kernel, renamed.
const LEAST_LIKENESS: Likeness = Likeness::of(1, 4);

/// The share of their words that two names have in common, in fixed point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness(u64);

impl Likeness {
    /// For names that have `total` words between them, and `shared` in both.
    const fn of(shared: usize, total: usize) -> Self {
        Self(((shared as u128) << 63).div_euclid(total as u128) as u64)
    }
}

/// The distinct words of a name, as numbers in ascending order.
type Words = Vec<usize>;

/// Pairs indexes of `old` with indexes of `new`. The most alike names are paired first, and of
/// equally alike ones those that come first in their lists.
pub(super) fn pair(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    let mut numbers = HashMap::new();
    let [old, new] = [old, new].map(|names| {
        Vec::from_iter(names.iter().map(|name| {
            let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            let words = words.map(|word| {
                let next = numbers.len();
                *numbers.entry(word).or_insert(next)
            });
            Vec::from_iter(BTreeSet::from_iter(words))
        }))
    });
    let mut free = FreeNames::new(&new);
    // Each old name with the most that it can still reach, which falls as its partners are taken.
    let mut waiting =
        BinaryHeap::from_iter((0..old.len()).map(|index| (Likeness::of(1, 2), Reverse(index))));
    let mut pairs = Vec::new();
    while let Some((most, Reverse(index))) = waiting.pop() {
        match free.most_like(&old[index]) {
            Some((likeness, Reverse(partner))) if likeness == most => {
                free.take(partner);
                pairs.push((index, partner));
            }
            Some((likeness, _)) => waiting.push((likeness, Reverse(index))),
            None => {}
        }
    }
    pairs
}

/// The new names that have no partner yet.
struct FreeNames<'a> {
    names: &'a [Words],
    /// For each word, the names that have it, by their number of words.
    by_word: HashMap<usize, BTreeMap<usize, BTreeSet<usize>>>,
}

impl<'a> FreeNames<'a> {
    fn new(names: &'a [Words]) -> Self {
        let mut by_word = HashMap::<_, BTreeMap<_, BTreeSet<_>>>::new();
        for (index, words) in names.iter().enumerate() {
            for &word in words {
                by_word.entry(word).or_default().entry(words.len()).or_default().insert(index);
            }
        }
        Self { names, by_word }
    }

    fn take(&mut self, index: usize) {
        let words = &self.names[index];
        for &word in words {
            self.by_word.entry(word).or_default().entry(words.len()).or_default().remove(&index);
        }
    }

    /// The first of the names that are most like `words`, if any is like enough.
    fn most_like(&self, words: &Words) -> Option<(Likeness, Reverse<usize>)> {
        let mut by_length = BTreeMap::<_, Vec<_>>::new();
        for (&length, names) in words.iter().filter_map(|word| self.by_word.get(word)).flatten() {
            by_length.entry(length).or_default().extend(Some(names).filter(|it| !it.is_empty()));
        }
        // Words are tried from the rarest up. A name that is first met under a word lacks all the
        // earlier ones, which limits how alike it can be.
        let mut lists = Vec::new();
        for (length, mut each) in by_length {
            each.sort_by_key(|names| Reverse(names.len()));
            let limit = |left: usize| Likeness::of(left.min(length), words.len() + length);
            lists.extend((1..).map(limit).zip(each));
        }
        lists.sort_by_key(|&(limit, names)| (Reverse(limit), names.len()));
        let mut best = (LEAST_LIKENESS, Reverse(usize::MAX));
        for (limit, names) in lists {
            for &index in names {
                if (limit, Reverse(index)) <= best {
                    break;
                }
                let other = &self.names[index];
                let shared = words.iter().filter(|word| other.binary_search(word).is_ok()).count();
                best = best.max((Likeness::of(shared, words.len() + other.len()), Reverse(index)));
            }
        }
        Some(best).filter(|&(_, Reverse(index))| index != usize::MAX)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    /// The rule itself: every pair, from the most alike down.
    fn by_comparing_all(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
        let words = |name: &str| BTreeSet::from_iter(name.split_whitespace().map(String::from));
        let mut all = Vec::new();
        for (i, j) in (0..old.len()).flat_map(|i| (0..new.len()).map(move |j| (i, j))) {
            let (one, other) = (words(old[i]), words(new[j]));
            let likeness = 2.0 * (&one & &other).len() as f64 / (one.len() + other.len()) as f64;
            all.extend((likeness >= 0.5).then_some((likeness, i, j)));
        }
        all.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut pairs = Vec::new();
        for (_, i, j) in all {
            if pairs.iter().all(|&(old, new)| old != i && new != j) {
                pairs.push((i, j));
            }
        }
        pairs
    }

    #[test]
    fn the_pairs_are_those_of_comparing_all() {
        let (mut random, mut paired) = (fastrand::Rng::with_seed(1), 0);
        for vocabulary in (2..30).cycle().take(300) {
            let [old, new] = [(); 2].map(|()| {
                Vec::from_iter((0..random.usize(..25)).map(|_| {
                    let words =
                        (0..random.u8(..8)).map(|_| format!("w{} ", random.u8(..vocabulary)));
                    String::from_iter(words)
                }))
            });
            let [old, new] = [&old, &new].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
            let pairs = super::pair(&old, &new);
            assert_eq!(pairs, by_comparing_all(&old, &new), "{old:?} {new:?}");
            paired += pairs.len();
        }
        assert!(paired > 500);
    }
}
