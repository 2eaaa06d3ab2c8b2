//! A track instruction by instruction.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::explore::{Execution, Kind};
use wavesight_sqtt::Cycle;

use super::placed;
use crate::index::{BLOCK_ENTRIES, Index, Track};

/// An instruction that issued this long before a span is taken to have left its unit.
const LONGEST_WORK: Cycle = 1024;

/// By wave, a step begins at its attempt, and its `cycles` include its `stall`. By unit, it begins at
/// its issue and holds the unit for `cycles`.
#[derive(Default, Serialize, JsonSchema)]
pub struct Steps {
    /// It is counted from the start of the span, so it can be negative.
    begin: Vec<Cycle>,
    cycles: Vec<Cycle>,
    stall: Vec<Cycle>,
    kind: Vec<u8>,
    row: Vec<Option<u32>>,
    wave: Vec<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Arrow {
    step: usize,
    load_row: Option<u32>,
    load_issue: Cycle,
}

impl Steps {
    pub fn len(&self) -> usize {
        self.begin.len()
    }

    fn push(&mut self, time: Range<Cycle>, execution: &Execution, wave: u32, origin: Cycle) {
        let Execution { row, kind, times, .. } = *execution;
        self.begin.push(time.start.saturating_sub(origin));
        self.cycles.push(time.end - time.start);
        self.stall.push(if kind.uses_unit() { times.issue - times.attempt } else { 0 });
        self.kind.push(kind as u8);
        self.row.push(placed(row));
        self.wave.push(wave + 1);
    }
}

fn shows(time: &Range<Cycle>, span: &Range<Cycle>) -> bool {
    time.start < span.end && (time.start >= span.start || time.end > span.start)
}

/// `None` if there are more than `most`.
pub fn of_wave(
    index: &Index,
    track: &Track,
    span: &Range<Cycle>,
    most: usize,
) -> Option<(Steps, Vec<Arrow>)> {
    let (mut steps, mut arrows) = (Steps::default(), Vec::new());
    for block in track.blocks_in(span) {
        for (execution, awaited) in index.executions(block) {
            let time = execution.times.attempt..execution.times.end;
            if shows(&time, span) {
                // The first is the cause of the wait.
                arrows.extend(awaited.first().map(|load| Arrow {
                    step: steps.len(),
                    load_row: placed(load.row),
                    load_issue: time.start.saturating_sub_unsigned(load.distance),
                }));
                steps.push(time, &execution, block.wave, span.start);
            }
        }
        if steps.len() > most {
            return None;
        }
    }
    Some((steps, arrows))
}

/// The steps of each of `units`, from the tracks of their SIMD; `None` if one has more than `most`.
pub fn of_units(
    index: &Index,
    simd: &[Track],
    units: &[Kind],
    span: &Range<Cycle>,
    most: usize,
) -> Option<Vec<Steps>> {
    let reach = span.start.saturating_sub(LONGEST_WORK)..span.end;
    let blocks = simd.iter().map(|track| track.blocks_in(&reach));
    // A rare unit has few steps in any span, but finding them would mean reading all the others.
    let inner: usize = blocks.clone().map(|blocks| blocks.len().saturating_sub(2)).sum();
    if inner > 2 * Kind::ALL.len() * most.max(LONGEST_WORK as usize) / BLOCK_ENTRIES {
        return None;
    }
    let mut found = vec![Vec::new(); units.len()];
    for block in blocks.flatten() {
        index.read(block, |execution, _| {
            let issue = execution.times.issue;
            let time = issue..issue.saturating_add(execution.work.into());
            let unit = units.iter().position(|&unit| unit == execution.kind);
            if let Some(unit) = unit.filter(|_| shows(&time, span)) {
                found[unit].push((time, *execution, block.wave));
            }
        });
        if found.iter().any(|steps| steps.len() > most) {
            return None;
        }
    }
    let steps = found.into_iter().map(|mut found| {
        found.sort_by_key(|(time, ..)| time.start);
        let mut steps = Steps::default();
        found.into_iter().for_each(|(time, one, wave)| steps.push(time, &one, wave, span.start));
        steps
    });
    Some(steps.collect())
}
