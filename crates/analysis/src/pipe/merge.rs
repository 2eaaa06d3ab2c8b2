//! Puts the changes of state of a SIMD's waves in order of time, a cache-sized window at a time.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use wavesight_sqtt::Cycle;

use super::{StateChange, Track};

/// A time within a window has two digits of so many bits.
const DIGIT_BITS: u32 = 7;
const DIGITS: usize = 1 << DIGIT_BITS;
const WINDOW_CYCLES: u64 = 1 << (2 * DIGIT_BITS);

/// 16 bits of time within a window, then the labels of the state left and the state entered.
///
/// It names both states so that the order of changes at one time does not matter.
#[derive(Clone, Copy)]
pub(super) struct Change(u64);

impl Change {
    #[inline(always)]
    fn new(time: u64, left: StateChange, entered: StateChange) -> Self {
        Self(
            (time << StateChange::LABEL_BITS | left.label()) << StateChange::LABEL_BITS
                | entered.label(),
        )
    }

    #[inline(always)]
    pub fn time(self) -> u64 {
        self.0 >> (2 * StateChange::LABEL_BITS)
    }

    #[inline(always)]
    pub fn left(self) -> StateChange {
        StateChange::from_label(self.0 >> StateChange::LABEL_BITS)
    }

    #[inline(always)]
    pub fn entered(self) -> StateChange {
        StateChange::from_label(self.0)
    }
}

/// A part of one lane of a track, as if the wave were absent outside it.
pub(super) struct LanePart<'a> {
    begin: Cycle,
    /// The state in which it starts, and the later ones.
    opening: StateChange,
    rest: Cow<'a, [StateChange]>,
    /// Its cycles since `begin`.
    part: Range<u64>,
}

impl<'a> LanePart<'a> {
    /// `None` if the wave is absent from `lane` throughout `part`.
    pub fn new(track: &Track, lane: &'a [StateChange], part: Range<u64>) -> Option<Self> {
        let (before, rest) = lane.split_at(lane.partition_point(|it| it.time() <= part.start));
        let opening = before.last().copied().unwrap_or(StateChange::BEFORE);
        let within = rest[..rest.partition_point(|it| it.time() < part.end)].into();
        (!rest.is_empty() && !part.is_empty()).then_some(Self {
            begin: track.begin,
            opening,
            rest: within,
            part,
        })
    }

    pub fn into_owned(self) -> LanePart<'static> {
        let Self { begin, opening, rest, part } = self;
        LanePart { begin, opening, rest: Cow::Owned(rest.into_owned()), part }
    }
}

/// How far the changes of a [`LanePart`] have been taken.
struct Cursor<'a> {
    begin: Cycle,
    /// The state so far.
    current: StateChange,
    /// The state in which the part starts, until it has been entered.
    opening: Option<StateChange>,
    rest: &'a [StateChange],
    part: Range<u64>,
}

impl<'a> Cursor<'a> {
    fn new(lane: &'a LanePart<'_>) -> Self {
        let (current, opening) = (StateChange::BEFORE, Some(lane.opening));
        Self { begin: lane.begin, current, opening, rest: &lane.rest, part: lane.part.clone() }
    }

    /// The time of the next change, on the engine's clock.
    fn due(&self) -> Cycle {
        self.begin.saturating_add_unsigned(self.next())
    }

    /// The time of the next change, since the wave's begin.
    fn next(&self) -> u64 {
        match self.opening {
            Some(_) => self.part.start,
            None => self.rest.first().map_or(self.part.end, |step| step.time()),
        }
    }

    /// Appends the changes in the window that starts at `start`. Returns whether any are left.
    fn advance(&mut self, start: Cycle, changes: &mut Vec<Change>) -> bool {
        let base = self.next().wrapping_sub(self.due().abs_diff(start));
        let limit = base.wrapping_add(WINDOW_CYCLES);
        if let Some(opening) = self.opening.take() {
            changes.push(Change::new(self.part.start.wrapping_sub(base), self.current, opening));
            self.current = opening;
        }
        let (due, rest) = self.rest.split_at(self.rest.partition_point(|it| it.time() < limit));
        if let (Some(&first), Some(&last)) = (due.first(), due.last()) {
            let change =
                |left, step: StateChange| Change::new(step.time().wrapping_sub(base), left, step);
            changes.push(change(self.current, first));
            changes.extend(due.iter().zip(&due[1..]).map(|(&left, &step)| change(left, step)));
            (self.current, self.rest) = (last, rest);
        }
        if self.part.end < limit {
            changes.push(Change::new(
                self.part.end.wrapping_sub(base),
                self.current,
                StateChange::BEFORE,
            ));
        }
        self.part.end >= limit
    }
}

/// Calls `take` with the start of each window that has changes, and those changes by time.
pub(super) fn in_windows(lanes: &[LanePart<'_>], mut take: impl FnMut(Cycle, &[Change])) {
    let mut cursors = Vec::from_iter(lanes.iter().map(Cursor::new));
    let due = |cursor: &Cursor<'_>, index| Reverse((cursor.due(), index));
    let mut queue = BinaryHeap::from_iter(cursors.iter().zip(0..).map(|(it, at)| due(it, at)));
    let (mut changes, mut spare) = (Vec::new(), Vec::new());
    while let Some(&Reverse((start, _))) = queue.peek() {
        changes.clear();
        while let Some(&Reverse((time, index))) = queue.peek()
            && time.abs_diff(start) < WINDOW_CYCLES
        {
            queue.pop();
            let cursor: &mut Cursor<'_> = &mut cursors[index];
            if cursor.advance(start, &mut changes) {
                queue.push(due(cursor, index));
            }
        }
        sort(&mut changes, &mut spare);
        take(start, &changes);
    }
}

/// A radix sort by time, which has no comparison to wait for.
fn sort(changes: &mut [Change], spare: &mut Vec<Change>) {
    if changes.len() < DIGITS / 2 {
        return changes.sort_unstable_by_key(|change| change.time());
    }
    let digit =
        |change: Change, place: u32| (change.time() >> (place * DIGIT_BITS)) as usize % DIGITS;
    let mut places = [[0; DIGITS]; 2];
    let mut count = |change: Change| {
        places[0][digit(change, 0)] += 1;
        places[1][digit(change, 1)] += 1;
    };
    let (batches, rest) = changes.as_chunks::<4>();
    batches.iter().for_each(|&batch| batch.into_iter().for_each(&mut count));
    rest.iter().copied().for_each(count);
    spare.resize(spare.len().max(changes.len()), Change(0));
    let spare = &mut spare[..changes.len()];
    let mut deal = |from: &[Change], to: &mut [Change], place: u32| {
        let next = &mut places[place as usize];
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut claim = |change: Change| {
            let next = &mut next[digit(change, place)];
            *next += 1;
            (*next - 1, change)
        };
        // Several places are found before any is written to, so that no load waits for those stores.
        let (batches, rest) = from.as_chunks::<4>();
        let mut put = |(index, change): (usize, Change)| to[index] = change;
        batches.iter().for_each(|batch| batch.map(&mut claim).into_iter().for_each(&mut put));
        rest.iter().for_each(|&change| put(claim(change)));
    };
    deal(changes, spare, 0);
    deal(spare, changes, 1);
}
