//! How long the iterations of each loop took, in all and in each workgroup.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use wavesight_sqtt::Cycle;

use super::flow::FollowedWave;
use crate::{Flow, Histogram, Iteration, LoopId, Program, Summary};

/// The times of the loops of a dispatch, or of a part of it.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LoopTimes {
    /// One for each loop of the program.
    pub loops: Vec<TimedLoop>,
    /// The measured workgroups. The waves of one move together, so it is one sample, not several.
    pub workgroups: Vec<Workgroup>,
}

/// The times of one loop.
#[derive(Debug)]
#[non_exhaustive]
pub struct TimedLoop {
    /// The waves that executed its header.
    pub waves: u64,
    /// The fewest and the most times that one of those did so.
    pub iterations: RangeInclusive<u64>,
    /// The cycles from one attempt of the header to the next, without leaving the loop.
    pub periods: Summary<Iteration>,
    /// The cycles in the functions that it calls.
    pub called_cycles: u64,
}

/// The measured waves of one workgroup.
///
/// Where a trace does not number workgroups, the waves that are resident together count as one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workgroup {
    /// Its shader engine.
    pub engine: u32,
    /// When its first wave began, on that engine's clock.
    pub begin: Cycle,
    /// Its waves.
    pub waves: u64,
    /// The sum of their cycles.
    pub wave_cycles: u64,
    /// Their periods in each loop.
    pub periods: BTreeMap<LoopId, PeriodSum>,
}

/// Some periods of one loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeriodSum {
    /// How many there are.
    pub count: u64,
    /// Their sum.
    pub cycles: u64,
}

impl LoopTimes {
    /// The times that `flow` has measured for the loops of `program`.
    pub fn of(mut flow: Flow, program: &Program) -> Self {
        let mut back_edges = FxHashMap::default();
        let loops = Vec::from_iter(program.loops().iter().enumerate().map(|(id, one)| {
            let mut periods = Histogram::default();
            for edge in one.latches.iter().map(|&latch| (latch, one.header_row)) {
                back_edges.insert(edge, id);
                flow.periods.get(&edge).into_iter().for_each(|more| periods.merge(more));
            }
            let header = flow.totals_at(one.header_row);
            let (fewest, most) = header.hits.unwrap_or_default();
            TimedLoop {
                waves: header.waves,
                iterations: fewest..=most,
                periods: periods.summary().unwrap_or_default(),
                called_cycles: one
                    .rows
                    .iter()
                    .map(|&row| flow.called_cycles(row))
                    .fold(0, u64::saturating_add),
            }
        }));

        // A workgroup is the waves that have one number on one compute unit, and are all resident at once.
        let number = |wave: &FollowedWave| (wave.engine, wave.cu, wave.workgroup);
        flow.waves.sort_unstable_by_key(|wave| (number(wave), wave.life.start, wave.life.end));
        let mut first_end = Cycle::MAX;
        let groups = flow.waves.chunk_by_mut(|last, next| {
            first_end = first_end.min(last.life.end);
            let together = number(last) == number(next) && next.life.start < first_end;
            first_end = if together { first_end } else { Cycle::MAX };
            together
        });
        let mut workgroups = Vec::from_iter(groups.map(|waves| {
            let mut periods = BTreeMap::<_, PeriodSum>::new();
            for (edge, (count, cycles)) in waves.iter().flat_map(|wave| &wave.periods) {
                if let Some(sum) = back_edges.get(edge).map(|&id| periods.entry(id).or_default()) {
                    (sum.count, sum.cycles) = (sum.count + count, sum.cycles + cycles);
                }
            }
            let (engine, begin) = (waves[0].engine, waves[0].life.start);
            let wave_cycles = waves.iter().map(|wave| wave.cycles).sum();
            Workgroup { engine, begin, waves: waves.len() as u64, wave_cycles, periods }
        }));
        workgroups.sort_by_key(|group| (group.engine, group.begin));
        Self { loops, workgroups }
    }
}
