//! The natural loops of the executed control flow.

mod build;
mod flow;
mod graph;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::SourceFrame;
use wavesight_sqtt::{Cycle, Pc};

pub(crate) use self::build::Nest;
pub(crate) use self::flow::{Control, Edge, Flow, Lap};
use crate::{ByUnit, Split};

/// A loop, with the loops inside it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Loop {
    /// The header as the trace gives it.
    #[serde(skip)]
    pub pc: Pc,
    /// The address of the instruction through which every wave enters the loop.
    pub header: u64,
    /// The id of the header's code object.
    pub code_object: u64,
    /// The inline stack of the branch that closes the loop, or else of the header.
    pub source: Vec<SourceFrame>,
    /// The header of the loop around it.
    pub parent: Option<u64>,
    /// How many loops are around it.
    pub depth: u32,
    /// The waves that executed the header.
    pub waves: u64,
    /// Executions of the header, in all waves.
    pub iterations: u64,
    /// From one attempt of the header to the next, without leaving the loop.
    pub period_cycles: Periods,
    /// An iteration with the median period.
    pub typical_iteration: Iteration,
    /// Wave cycles in the loop, with the functions that it calls.
    pub cycles: u64,
    /// `cycles` as a fraction of wave life.
    pub share: f64,
    /// Its own instructions' cycles by part; divide by `iterations` for one iteration.
    pub split_cycles: Split,
    /// Its own executed instructions; divide by `iterations` for one iteration.
    pub instructions: u64,
    /// Those that use a unit, by unit. The rest are waits, barriers and no-ops.
    pub instruction_mix: ByUnit,
    /// The fraction of the waves' time in the loop during which their SIMD's pipe was busy.
    pub pipe_utilisation: f64,
}

/// The distribution of a loop's periods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Periods {
    /// How many there are: one fewer than the iterations, each time a wave runs the loop.
    pub count: u64,
    /// Their mean.
    pub mean: f64,
    /// Their median; of an even number, the mean of the middle two.
    pub median: f64,
    /// The least that 95% of them do not exceed.
    pub p95: u64,
}

/// One iteration of a loop in one wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Iteration {
    /// The wave's shader engine.
    pub engine: u32,
    /// The attempt of the header that begins the iteration, on that engine's clock.
    pub begin_cycle: Cycle,
    /// The next attempt of the header.
    pub end_cycle: Cycle,
    /// The wave's compute unit.
    pub cu: u8,
    /// Its SIMD.
    pub simd: u8,
    /// Its slot.
    pub slot: u8,
}

/// Cycles by where they lie relative to the outermost loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Phases {
    /// In code that no loop leads to: the prologue, or all of a kernel without loops.
    pub before: u64,
    /// In a loop.
    pub inside: u64,
    /// In code that leads from one loop to another.
    pub between: u64,
    /// In code that leads from a loop to the end: the epilogue.
    pub after: u64,
}

/// A field of [`Phases`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Before,
    Inside,
    Between,
    After,
}

impl Phases {
    pub(crate) fn of(&mut self, phase: Phase) -> &mut u64 {
        match phase {
            Phase::Before => &mut self.before,
            Phase::Inside => &mut self.inside,
            Phase::Between => &mut self.between,
            Phase::After => &mut self.after,
        }
    }
}
