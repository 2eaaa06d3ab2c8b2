//! Which of the instructions that a wait released it had to wait for.
//!
//! A trace does not say which counter fell last. Vector memory is by far the slowest, so it is
//! taken to be the cause, unless the wait ended as soon after the LDS or scalar instruction as
//! waits for those alone usually do.

use wavesight_sqtt::Instruction;

use super::{Access, Effect, Memory, Outstanding};
use crate::histogram::Histogram;
use crate::split;

/// The possible causes of one execution of a wait, each with how many its counter released.
#[derive(Clone, Copy, Default)]
pub(crate) struct Released {
    /// The youngest vector-memory instruction.
    pub vector: Option<(Access, u64)>,
    /// The youngest LDS or scalar instruction that was the last to leave its counter.
    pub other: Option<(Access, u64)>,
}

impl Released {
    /// Executes the wave's instruction number `index`.
    #[inline(always)]
    pub fn by(index: usize, effect: &Effect, outstanding: &mut Outstanding) -> Self {
        let mut all = Self::default();
        outstanding.execute(index, effect, |freed| {
            let keep_younger = |kept: &mut Option<(Access, u64)>, access: Option<&Access>| {
                if let Some(&access) = access
                    && kept.is_none_or(|(old, _)| old.index < access.index)
                {
                    *kept = Some((access, freed.len() as u64));
                }
            };
            let is_vector = |access: &&Access| access.memory == Memory::Vector;
            keep_younger(&mut all.vector, freed.iter().rfind(is_vector));
            keep_younger(&mut all.other, freed.last().filter(|last| !is_vector(last)));
        });
        all
    }

    /// The slowest kind of memory among them, by which the ledger names the wait.
    #[inline]
    pub fn memory(&self) -> Option<Memory> {
        self.vector.or(self.other).map(|(access, _)| access.memory)
    }

    /// The one or two of them, with the cause first. `wait` is the index of the wait in `wave`.
    #[inline]
    pub fn by_cause(
        &self,
        wave: &[Instruction],
        wait: usize,
        usual: UsualAges,
    ) -> impl Iterator<Item = Access> + use<> {
        let is_other = self.other.is_some_and(|(other, _)| {
            usual.explain(other.memory, age(&wave[other.index], &wave[wait]))
        });
        let both = if is_other { [self.other, self.vector] } else { [self.vector, self.other] };
        both.into_iter().flatten().map(|(access, _)| access)
    }
}

/// From the issue of `access` to the end of `wait`.
#[inline]
pub(super) fn age(access: &Instruction, wait: &Instruction) -> u64 {
    split::life(access.time.saturating_add(access.stall().into()), wait.end())
}

/// The ages in the pure waits: those that blocked, and released no vector memory.
#[derive(Default)]
pub(super) struct PureAges {
    lds: Histogram,
    scalar: Histogram,
}

impl PureAges {
    #[inline]
    pub fn add(&mut self, memory: Memory, age: u64) {
        let ages = if memory == Memory::Lds { &mut self.lds } else { &mut self.scalar };
        ages.add(age, ());
    }

    pub fn merge(&mut self, other: &Self) {
        self.lds.merge(&other.lds);
        self.scalar.merge(&other.scalar);
    }

    pub fn usual(&self) -> UsualAges {
        let p95 = |ages: &Histogram| Some(ages.summary()?.p95);
        UsualAges { lds: p95(&self.lds), scalar: p95(&self.scalar) }
    }
}

/// The 95th percentiles of a dispatch's [`PureAges`], for the kinds of memory that have any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct UsualAges {
    lds: Option<u64>,
    scalar: Option<u64>,
}

impl UsualAges {
    /// Whether an instruction of `memory` explains a wait at whose end it had this `age`.
    #[inline]
    pub(super) fn explain(self, memory: Memory, age: u64) -> bool {
        Some(age) <= if memory == Memory::Lds { self.lds } else { self.scalar }
    }
}
