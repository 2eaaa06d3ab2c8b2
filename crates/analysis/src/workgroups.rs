//! The figures of each workgroup. Its waves move together, so it is one sample, not several.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use wavesight_sqtt::{Cycle, Pc};

use crate::loops::{Edge, Lap};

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
    /// The sum of their lives.
    pub wave_cycles: u64,
    /// Their periods in each loop, by header.
    pub periods: Vec<PeriodSum>,
}

/// Some periods of one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeriodSum {
    /// The loop's [`pc`](crate::Loop::pc).
    pub header: Pc,
    /// How many periods there are.
    pub count: u64,
    /// Their sum.
    pub cycles: u64,
}

/// What is kept of every measured wave.
pub(crate) struct Member {
    pub engine: u32,
    pub cu: u8,
    pub workgroup: u8,
    pub begin: Cycle,
    pub life: u64,
    pub laps: Box<[Lap]>,
}

/// Groups the waves that have one number on one compute unit, and are all resident at once.
pub(crate) fn group(mut waves: Vec<Member>, back_edges: &FxHashSet<Edge>) -> Vec<Workgroup> {
    let number = |wave: &Member| (wave.engine, wave.cu, wave.workgroup);
    waves.sort_unstable_by_key(|wave| (number(wave), wave.begin, wave.life));
    let mut first_end = Cycle::MAX;
    let groups = waves.chunk_by_mut(|last, next| {
        first_end = first_end.min(last.begin.saturating_add_unsigned(last.life));
        let together = number(last) == number(next) && next.begin < first_end;
        first_end = if together { first_end } else { Cycle::MAX };
        together
    });
    let mut groups = Vec::from_iter(groups.map(|waves| {
        let mut periods = BTreeMap::new();
        let laps = waves.iter().flat_map(|wave| &wave.laps);
        for lap in laps.filter(|lap| back_edges.contains(&lap.edge)) {
            let header = lap.edge.1;
            let sum = periods.entry(header).or_insert(PeriodSum { header, count: 0, cycles: 0 });
            sum.count += lap.count;
            sum.cycles += lap.cycles;
        }
        Workgroup {
            engine: waves[0].engine,
            begin: waves[0].begin,
            waves: waves.len() as u64,
            wave_cycles: waves.iter().map(|wave| wave.life).sum(),
            periods: periods.into_values().collect(),
        }
    }));
    groups.sort_by_key(|group| (group.engine, group.begin));
    groups
}
