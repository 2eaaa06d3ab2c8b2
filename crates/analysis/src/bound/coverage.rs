//! The time that some intervals cover together, in memory that follows the waves still running.

use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_model::{Awaited, Memory, UsualAges, cycles_between};
use wavesight_sqtt::Cycle;

/// An interval may depend on the cause of a wait, which is known only after the pass. It then
/// counts unless an LDS or scalar instruction of this age explains the wait.
#[derive(Clone, Copy, PartialEq)]
struct Doubt {
    is_scalar: bool,
    age: u64,
}

/// No instruction of this age explains a wait.
const CERTAIN: Doubt = Doubt { is_scalar: false, age: u64::MAX };

#[derive(Default)]
pub(super) struct Coverage {
    open: Vec<(Range<Cycle>, Doubt)>,
    /// Covered cycles, by the greatest age of each kind of doubt among the intervals over them.
    cycles: FxHashMap<[Option<u64>; 2], u64>,
}

impl Coverage {
    /// Adds `span`, which does not count if `other` turns out to explain its wait.
    pub fn add(&mut self, span: Range<Cycle>, other: Option<Awaited>) {
        let doubt =
            other.map_or(CERTAIN, |it| Doubt { is_scalar: it.memory != Memory::Lds, age: it.age });
        match self.open.last_mut() {
            Some((last, same))
                if *same == doubt && last.start <= span.end && span.start <= last.end =>
            {
                *last = last.start.min(span.start)..last.end.max(span.end);
            }
            _ => self.open.push((span, doubt)),
        }
    }

    /// Counts and forgets what lies in `settled`, to which nothing more will be added.
    pub fn settle(&mut self, settled: &Range<Cycle>) {
        let mut inside = Vec::new();
        for (span, doubt) in std::mem::take(&mut self.open) {
            let [start, end] =
                [settled.start, settled.end].map(|time| time.min(span.end).max(span.start));
            inside.extend((start < end).then_some((start..end, doubt)));
            let outside = [span.start..start, end..span.end].into_iter();
            self.open.extend(outside.filter(|part| !part.is_empty()).map(|part| (part, doubt)));
        }
        inside.sort_by_key(|(span, _)| span.start);
        let (mut active, mut now) = ([BinaryHeap::new(), BinaryHeap::new()], Cycle::MIN);
        for (span, doubt) in inside {
            self.advance(&mut active, now..span.start);
            let heap = &mut active[usize::from(doubt.is_scalar)];
            // Most intervals have the same age, and then only the one that ends last matters.
            let end = match heap.peek() {
                Some(&(age, end)) if age == doubt.age => {
                    heap.pop();
                    end.max(span.end)
                }
                _ => span.end,
            };
            heap.push((doubt.age, end));
            now = span.start;
        }
        self.advance(&mut active, now..Cycle::MAX);
    }

    /// Counts what the `active` intervals, each with its age and end, cover of `time`.
    fn advance(&mut self, active: &mut [BinaryHeap<(u64, Cycle)>; 2], mut time: Range<Cycle>) {
        while !time.is_empty() {
            let oldest = active.each_mut().map(|heap| {
                while heap.peek().is_some_and(|&(_, end)| end <= time.start) {
                    heap.pop();
                }
                heap.peek().copied()
            });
            let Some(end) = oldest.iter().flatten().map(|&(_, end)| end.min(time.end)).min() else {
                return;
            };
            let cycles = self.cycles.entry(oldest.map(|it| Some(it?.0))).or_default();
            *cycles = cycles.saturating_add(cycles_between(time.start, end));
            time.start = end;
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.open.extend(other.open);
        for (ages, theirs) in other.cycles {
            let ours = self.cycles.entry(ages).or_default();
            *ours = ours.saturating_add(theirs);
        }
    }

    /// The covered cycles.
    pub fn finish(mut self, usual: UsualAges) -> u64 {
        self.settle(&(Cycle::MIN..Cycle::MAX));
        let counts = |ages: &[Option<u64>; 2]| {
            let mut both = [Memory::Lds, Memory::Scalar].into_iter().zip(*ages);
            both.any(|(memory, age)| age.is_some_and(|age| !usual.explain(memory, age)))
        };
        self.cycles
            .iter()
            .filter(|(ages, _)| counts(ages))
            .map(|it| *it.1)
            .fold(0, u64::saturating_add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_union_is_the_same_however_it_is_settled() {
        let spans = [10..20, 15..40, 100..101, 0..5, 38..50, 200..200];
        for settled in [0..0, 0..16, 12..39, Cycle::MIN..Cycle::MAX] {
            let mut coverage = Coverage::default();
            spans.iter().for_each(|span| coverage.add(span.clone(), None));
            coverage.settle(&settled);
            assert_eq!(coverage.finish(UsualAges::default()), 46, "{settled:?}");
        }
    }
}
