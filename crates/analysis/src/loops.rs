//! What each loop costs.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::SourceFrame;
use wavesight_model::{Iteration, LoopId, LoopTimes, Phase, Program};

use crate::{ByUnit, Profile, Split, fraction};

/// Where loops take less of wave time, what surrounds them is the body of the kernel.
const LEAST_MAIN_SHARE: f64 = 0.1;

/// A loop, with the loops inside it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Loop {
    /// Which loop of the program it is.
    #[serde(skip)]
    pub id: LoopId,
    /// Whether it is the costliest loop of the dispatch, and has a tenth of wave time.
    pub is_main: bool,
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
    /// The fewest and the most of those in one of `waves`.
    pub iterations_per_wave: [u64; 2],
    /// False if the scope's cycles cut iterations, so that no sum can be divided by `iterations`.
    pub has_whole_iterations: bool,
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
    /// The `instructions` that use a unit, by unit. The rest are waits, barriers and no-ops.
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

impl Loop {
    /// The loops of `program` that ran within `profile`, costliest first.
    pub(crate) fn all(profile: &Profile, program: &Program, times: &LoopTimes) -> Vec<Self> {
        let costs = FxHashMap::from_iter(profile.rows.iter().map(|row| (row.id, row)));
        let loops =
            program.loops().iter().zip(&times.loops).enumerate().map(|(id, (one, timed))| {
                let mut split = Split::default();
                let mut mix = ByUnit::default();
                let mut instructions = 0;
                let mut covered = 0_u64;
                for row in one.rows.iter().filter_map(|id| costs.get(id)) {
                    split += row.split;
                    instructions += row.hits;
                    covered = covered.saturating_add(row.covered_cycles);
                    if let Some(count) = row.state.and_then(|state| mix.of(state)) {
                        *count += row.hits;
                    }
                }
                let cycles =
                    split.total().saturating_add(timed.called_cycles).min(profile.wave_cycles);
                let (outer, periods) = (&one.nest[..one.nest.len() - 1], timed.periods);
                Self {
                    id,
                    is_main: id == 0 && fraction(cycles, profile.wave_cycles) >= LEAST_MAIN_SHARE,
                    header: one.header.place.address,
                    code_object: one.header.place.code_object,
                    source: one.statement.source.clone(),
                    parent: outer.last().map(|&id| program.loops()[id].header.place.address),
                    depth: outer.len() as u32,
                    waves: timed.waves,
                    iterations: costs.get(&one.header_row).map_or(0, |row| row.hits),
                    iterations_per_wave: [*timed.iterations.start(), *timed.iterations.end()],
                    has_whole_iterations: true,
                    period_cycles: Periods {
                        count: periods.count,
                        mean: periods.mean,
                        median: periods.median,
                        p95: periods.p95,
                    },
                    typical_iteration: periods.typical,
                    cycles,
                    share: fraction(cycles, profile.wave_cycles),
                    split_cycles: split,
                    instructions,
                    instruction_mix: mix,
                    pipe_utilisation: fraction(covered, split.total()),
                }
            });
        let mut loops = Vec::from_iter(loops.filter(|one| one.instructions > 0));
        loops.sort_by_key(|one| Reverse(one.cycles));
        loops
    }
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
