//! A wave's trace entries, each with its row, its part of the time split and what it waited for.

use wavesight_capture::Context;
use wavesight_sqtt::{Category, Cycle, Instruction, Wave};

use super::{Detail, Times};
use crate::annotate::excerpt;
use crate::profile::Role;
use crate::waits::{self, Effect, Outstanding, Released};
use crate::{InstructionCost, Memory, PcTable, split};

/// The part of the [`Split`](crate::Split) that an instruction's cycles belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "they are the fields of `ByUnit`, and then those of `Waits`")]
pub enum Kind {
    Matrix,
    Valu,
    Vmem,
    Lds,
    Salu,
    Smem,
    Branch,
    Message,
    VmemWait,
    LdsWait,
    SmemWait,
    Barrier,
    OtherWait,
}

impl Kind {
    /// In the order of their numbers.
    pub const ALL: [Self; 13] = {
        use Kind::*;
        [
            Matrix, Valu, Vmem, Lds, Salu, Smem, Branch, Message, VmemWait, LdsWait, SmemWait,
            Barrier, OtherWait,
        ]
    };
    /// So many use a unit, and they come first.
    pub const UNITS: usize = Self::VmemWait as usize;

    /// Whether it stalls and issues, as against waiting.
    #[inline]
    pub fn uses_unit(self) -> bool {
        self < Self::VmemWait
    }

    /// Whether it is a wait that released something.
    #[inline]
    pub fn awaits(self) -> bool {
        matches!(self, Self::VmemWait | Self::LdsWait | Self::SmemWait)
    }

    /// That of most of an instruction's cycles; `None` if no wave file shows it.
    pub(super) fn usual(cost: &InstructionCost) -> Option<Self> {
        let waits = cost.split.waiting.parts().into_iter().zip(&Self::ALL[Self::UNITS..]);
        match (cost.category, cost.uses_unit) {
            (Category::Unfinished, _) => None,
            (_, false) => waits.max_by_key(|((_, cycles), _)| *cycles).map(|(_, &kind)| kind),
            _ if cost.is_matrix => Some(Self::Matrix),
            (category, true) => Some(Self::of(category, Role::Plain)),
        }
    }

    #[inline]
    fn of(category: Category, role: Role) -> Self {
        match (role, category) {
            (Role::Signal | Role::Barrier, _) => Self::Barrier,
            (Role::Matrix(_) | Role::TimedMatrix | Role::UnknownMatrix, Category::Valu) => {
                Self::Matrix
            }
            (_, Category::Valu) => Self::Valu,
            (_, Category::Vmem | Category::Flat | Category::Bvh) => Self::Vmem,
            (_, Category::Lds) => Self::Lds,
            (_, Category::Salu) => Self::Salu,
            (_, Category::Smem) => Self::Smem,
            (_, Category::Jump | Category::Next) => Self::Branch,
            (_, Category::Message) => Self::Message,
            _ => Self::OtherWait,
        }
    }
}

/// One trace entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Execution {
    /// Its row of the listing, or [`Self::NO_ROW`].
    pub row: u32,
    /// Its part of the time split.
    pub kind: Kind,
    /// The time that belongs to it.
    pub times: Times,
    /// For how long it holds its unit from its issue on, whether or not it owns that time.
    pub work: u32,
}

impl Execution {
    /// The row of an entry that is not in the listing.
    pub const NO_ROW: u32 = u32::MAX;
}

/// The youngest instruction that a wait released from one counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Awaited {
    /// Its row of the listing, or [`Execution::NO_ROW`].
    pub row: u32,
    /// From its issue to the wait's attempt.
    pub distance: u64,
}

#[derive(Clone, Copy)]
struct Facts {
    row: u32,
    role: Role,
    effect: Effect,
}

/// Turns the waves of one dispatch into [`Execution`]s.
pub struct Interpreter<'a> {
    detail: &'a Detail<'a>,
    facts: PcTable<Option<Facts>>,
    outstanding: Outstanding,
    awaited: Vec<Awaited>,
}

impl<'a> Interpreter<'a> {
    /// For the waves that `detail` holds.
    pub fn new(detail: &'a Detail<'a>) -> Self {
        let (facts, outstanding, awaited) = Default::default();
        Self { detail, facts, outstanding, awaited }
    }

    /// Calls `visit` with each entry of `wave`, and with what that waited for. Gives the wave's end.
    #[inline]
    pub fn run(
        &mut self,
        wave: &Wave,
        context: &Context<'_>,
        mut visit: impl FnMut(&Execution, &[Awaited]),
    ) -> Cycle {
        self.outstanding.clear();
        for (index, times) in excerpt::times(wave).enumerate() {
            let instruction = &wave.instructions[index];
            let Facts { row, role, effect } = self.facts(instruction, context);
            let mut kind = Kind::of(instruction.category, role);
            self.awaited.clear();
            if role == Role::Wait {
                let released = Released::by(index, &effect, &mut self.outstanding);
                for (access, _) in released.youngest() {
                    let load = &wave.instructions[access.index];
                    let row = self.facts(load, context).row;
                    self.awaited
                        .push(Awaited { row, distance: waits::distance(load, instruction) });
                }
                kind = match released.memory() {
                    Some(Memory::Vector) => Kind::VmemWait,
                    Some(Memory::Lds) => Kind::LdsWait,
                    Some(Memory::Scalar) => Kind::SmemWait,
                    None => Kind::OtherWait,
                };
            } else {
                self.outstanding.execute(index, &effect, |_| {});
            }
            let work = match role {
                _ if !kind.uses_unit() => 0,
                Role::Matrix(cycles) => cycles.into(),
                _ => (instruction.duration.max(0) as u32).saturating_sub(instruction.stall()),
            };
            visit(&Execution { row, kind, times, work }, &self.awaited);
        }
        wave.begin + split::life(wave.begin, wave.end) as Cycle
    }

    #[inline]
    fn facts(&mut self, instruction: &Instruction, context: &Context<'_>) -> Facts {
        let (Instruction { pc, category, .. }, detail) = (*instruction, self.detail);
        *self.facts.at(pc).get_or_insert_with(|| {
            let (role, effect) = detail.compiled.role(pc, category, context);
            let row = detail.row_of(pc).map_or(Execution::NO_ROW, |row| row as u32);
            Facts { row, role, effect }
        })
    }
}
