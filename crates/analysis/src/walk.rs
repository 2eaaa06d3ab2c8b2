//! Goes through a wave's entries, for the passes that follow the report: when each one ran, and
//! what it released.

use wavesight_sqtt::{Category, Cycle, Instruction, Pc, Wave};

use crate::split;
use crate::waits::{Drain, Effect, Outstanding, Released};

/// The stretches of time that belong to one trace entry. Each runs up to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    /// The end of the entry before.
    pub free: Cycle,
    /// The first attempt to issue.
    pub attempt: Cycle,
    /// The end of the stall.
    pub issue: Cycle,
    /// The end of what it owns.
    pub end: Cycle,
    /// The second entry of a gfx9 barrier, which is no execution of its own.
    pub is_release: bool,
}

/// One trace entry of a wave.
pub(crate) struct Entry {
    /// Its index in the wave.
    pub index: usize,
    pub times: Times,
    pub released: Released,
    /// Whether it ends the program while stores are outstanding.
    pub drains: bool,
}

/// The entries of `wave`. For each instruction `look_up` gives its effect on the counters, and
/// whatever else the caller wants to have with the entry.
#[inline]
pub(crate) fn walk<T>(
    wave: &Wave,
    outstanding: &mut Outstanding,
    mut look_up: impl FnMut(&Instruction) -> (Effect, T),
) -> impl Iterator<Item = (Entry, T)> {
    outstanding.clear();
    let (mut free, mut previous) = (wave.begin, (Pc::NULL, Category::Context));
    let entries = wave.instructions.iter().zip(split::ownership(wave)).enumerate();
    entries.map(move |(index, (instruction, owned))| {
        let ((effect, more), pc, category) =
            (look_up(instruction), instruction.pc, instruction.category);
        let is_release =
            category == Category::Immediate && previous == (pc, Category::Message) && !pc.is_null();
        let drain = match effect {
            Effect::End => {
                Drain::of(wave, index, (split::life(wave.begin, free), owned), outstanding)
            }
            _ => None,
        };
        let owned = drain.as_ref().map_or(owned, |drain| drain.owned);
        let start = wave.begin + owned.start as Cycle;
        let (attempt, end) = (if is_release { free } else { start }, start + owned.cycles as Cycle);
        let times =
            Times { free, attempt, issue: attempt + owned.stalled as Cycle, end, is_release };
        (free, previous) = (times.end, (pc, category));
        let released = Released::by(index, &effect, outstanding);
        (Entry { index, times, released, drains: drain.is_some() }, more)
    })
}

/// Makes one of the two `entries` of each gfx9 barrier, from its arrival to its release.
#[inline]
pub(crate) fn join_barriers<T>(
    entries: impl Iterator<Item = (Entry, T)>,
) -> impl Iterator<Item = (Entry, T)> {
    let mut entries = entries.peekable();
    std::iter::from_fn(move || {
        let (mut entry, more) = entries.next()?;
        if let Some((release, _)) = entries.next_if(|(next, _)| next.times.is_release) {
            entry.times.end = release.times.end;
        }
        Some((entry, more))
    })
}
