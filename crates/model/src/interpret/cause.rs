//! Which of the instructions that a wait released it had to wait for.
//!
//! A trace does not say which counter fell last. Vector memory is by far the slowest, so it is
//! taken to be the cause, unless the wait ended as soon after the LDS or scalar instruction as
//! waits for those alone usually do.

use wavesight_capture::Context;
use wavesight_sqtt::Instruction;

use super::outstanding::Access;
use crate::{
    Chunk, Consumer, Execution, Histogram, InParts, Memory, RowId, WaveStart, WaveState,
    cycles_between,
};

/// The one or two possible causes of one execution of a wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Release {
    /// The youngest vector-memory instruction that it released.
    pub vector: Option<Awaited>,
    /// The youngest LDS or scalar instruction that was the last to leave its counter.
    pub other: Option<Awaited>,
    /// Whether the wait took longer than its issue slot.
    pub has_blocked: bool,
    /// With `vector`: whether the wait left no vector-memory instruction outstanding.
    pub has_drained: bool,
    /// With `vector`: the bytes in each lane of the loads that were outstanding at its attempt.
    pub loaded_bytes: u16,
}

/// An execution that a wait proved complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Awaited {
    /// The instruction.
    pub row: RowId,
    /// How many instructions left its counter, itself included.
    pub released: u32,
    /// The cycles from its issue to the wait's attempt.
    pub distance: u64,
    /// The cycles from its issue to the wait's end.
    pub age: u64,
    /// What it uses.
    pub memory: Memory,
    /// Whether the wave had passed the same wait once already since this instruction.
    pub was_passed: bool,
}

impl Release {
    /// The one that the wait had to wait for.
    #[inline]
    pub fn cause(&self, usual: UsualAges) -> Option<Awaited> {
        let other = self.other.filter(|other| usual.explain(other.memory, other.age));
        other.or(self.vector).or(self.other)
    }
}

impl Execution {
    /// Its state, but with a wait that blocked named by its cause.
    #[inline]
    pub fn state_by_cause(&self, releases: &[Release], usual: UsualAges) -> WaveState {
        let release = self.release(releases).filter(|release| release.has_blocked);
        let cause = release.and_then(|release| release.cause(usual));
        cause.map_or(self.state, |cause| WaveState::waiting_for(cause.memory))
    }
}

/// Finds the [`Release`] among what a wait frees, each with how many left its counter.
#[derive(Default)]
pub(super) struct Youngest {
    vector: Option<(Access, usize)>,
    other: Option<(Access, usize)>,
}

impl Youngest {
    /// Takes what the wait `freed` from one counter, oldest first.
    #[inline]
    pub fn consider(&mut self, freed: &[Access]) {
        let keep_younger = |kept: &mut Option<(Access, usize)>, access: Option<&Access>| {
            if let Some(&access) = access
                && kept.is_none_or(|(old, _)| old.entry < access.entry)
            {
                *kept = Some((access, freed.len()));
            }
        };
        let is_vector = |access: &&Access| access.memory == Memory::Vector;
        keep_younger(&mut self.vector, freed.iter().rfind(is_vector));
        keep_younger(&mut self.other, freed.last().filter(|last| !is_vector(last)));
    }

    /// `last_wait` is the entry at which the wave executed the same `wait` before, or else 0.
    #[inline]
    pub fn release(self, wait: &Instruction, last_wait: u64, has_blocked: bool) -> Release {
        let awaited = |(access, released): (Access, usize)| {
            let issue = access.attempt.saturating_add(access.stall.into());
            Awaited {
                row: access.row,
                released: released as u32,
                distance: cycles_between(issue, wait.time),
                age: cycles_between(issue, wait.end()),
                memory: access.memory,
                was_passed: last_wait > access.entry,
            }
        };
        let (vector, other) = (self.vector.map(awaited), self.other.map(awaited));
        Release { vector, other, has_blocked, ..Release::default() }
    }
}

/// The ages in the pure waits, which are those that blocked and released no vector memory.
#[derive(Default)]
pub struct PureAges {
    lds: Histogram,
    scalar: Histogram,
}

impl InParts for PureAges {}

impl Consumer for PureAges {
    type Wave = ();

    fn begin(&mut self, _: &WaveStart, _: &Context<'_>) -> Option<()> {
        Some(())
    }

    fn chunk(&mut self, (): &mut (), chunk: &Chunk<'_>) {
        for release in chunk.releases {
            if let Release { vector: None, other: Some(other), has_blocked: true, .. } = release {
                let ages =
                    if other.memory == Memory::Lds { &mut self.lds } else { &mut self.scalar };
                ages.add(other.age, ());
            }
        }
    }

    fn merge(&mut self, other: Self) {
        self.lds.merge(&other.lds);
        self.scalar.merge(&other.scalar);
    }
}

impl PureAges {
    pub(crate) fn usual(&self) -> UsualAges {
        let p95 = |ages: &Histogram| Some(ages.summary()?.p95);
        UsualAges { lds: p95(&self.lds), scalar: p95(&self.scalar) }
    }
}

/// How old an LDS or scalar instruction usually is at most, when a wait for it alone ends.
///
/// These are the 95th percentiles over a whole dispatch, so only a second pass knows them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UsualAges {
    lds: Option<u64>,
    scalar: Option<u64>,
}

impl UsualAges {
    /// Whether an instruction of `memory` explains a wait at whose end it had this `age`.
    #[inline]
    pub fn explain(self, memory: Memory, age: u64) -> bool {
        Some(age) <= if memory == Memory::Lds { self.lds } else { self.scalar }
    }
}
