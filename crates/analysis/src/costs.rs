//! A [`Profile`] as a report gives it: with its lists cut short.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    BackPressure, Barrier, InstructionRef, Loop, Phases, Pipe, Profile, Split, WaitLink, first,
    fraction,
};

/// Where the measured waves of a dispatch spend their cycles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Costs {
    /// The waves behind these figures: the complete ones, or else all there are.
    pub measured_waves: u64,
    /// The sum of their lives.
    pub wave_cycles: u64,
    /// The parts of `wave_cycles`.
    pub split_cycles: Split,
    /// `wave_cycles` by where it lies relative to the outermost loops.
    pub phase_cycles: Phases,
    /// The loops, costliest first.
    pub loops: Vec<Loop>,
    /// The matrix pipe; null if no matrix instruction was executed.
    pub matrix: Option<Pipe>,
    /// The vector ALU, in place of `matrix` for a kernel without matrix instructions.
    pub valu: Option<Pipe>,
    /// The executed instructions, by the cycles that they own, costliest first.
    pub hotspots: Vec<InstructionCost>,
    /// Pairs of a wait and the instruction it waited for, by wave cycles, costliest first.
    pub waits: Vec<WaitLink>,
    /// The barriers, by wave cycles, costliest first.
    pub barriers: Vec<Barrier>,
    /// How long vector-memory loads stalled at issue.
    pub back_pressure: BackPressure,
}

impl Costs {
    /// Each ranked list keeps its first `top` rows.
    pub(crate) fn of(profile: &Profile, top: usize) -> Self {
        let hotspots = profile.rows.iter().take(top).map(|row| InstructionCost {
            instruction: Arc::clone(&row.instruction),
            hits: row.hits,
            cycles: row.cycles,
            stall_cycles: row.stall_cycles,
            idle_cycles: row.idle_cycles,
            share: fraction(row.cycles, profile.row_totals().1),
            ledger_cycles: row.ledger.total(),
            loop_header: row.loop_header,
        });
        let shortened = |pipe: &Pipe| Pipe {
            coincidences: first(&pipe.coincidences, top),
            coincidences_truncated: pipe.coincidences.len() > top,
            ..pipe.clone()
        };
        Self {
            measured_waves: profile.measured_waves,
            wave_cycles: profile.wave_cycles,
            split_cycles: profile.split_cycles,
            phase_cycles: profile.phase_cycles,
            loops: first(&profile.loops, top),
            matrix: profile.matrix.as_ref().map(shortened),
            valu: profile.valu.as_ref().map(shortened),
            hotspots: hotspots.collect(),
            waits: first(&profile.waits, top),
            barriers: first(&profile.barriers, top),
            back_pressure: profile.back_pressure.clone(),
        }
    }
    /// The costliest loop, if that is the main loop.
    pub fn main_loop(&self) -> Option<&Loop> {
        self.loops.first().filter(|first| first.is_main)
    }

    /// The matrix pipe or, for a kernel that does not use it, the vector ALU.
    pub fn pipe(&self) -> Option<&Pipe> {
        self.matrix.as_ref().or(self.valu.as_ref())
    }
}

/// One instruction of the program, and what it cost.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InstructionCost {
    /// Which instruction it is.
    #[serde(flatten)]
    pub instruction: Arc<InstructionRef>,
    /// Its executions.
    pub hits: u64,
    /// The cycles that it owns.
    pub cycles: u64,
    /// The part of `cycles` before its issue.
    pub stall_cycles: u64,
    /// The cycles between the previous instruction and this one, which neither owns.
    pub idle_cycles: u64,
    /// `cycles` as a fraction of wave life.
    pub share: f64,
    /// Its exposed cycles: its share of those in which the pipe was idle.
    pub ledger_cycles: u64,
    /// The header of the innermost loop that holds it.
    pub loop_header: Option<u64>,
}
