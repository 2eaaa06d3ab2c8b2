//! A track instruction by instruction.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::store::{BLOCK_EXECUTIONS, Store, Track};
use wavesight_model::{Execution, WaveState};
use wavesight_sqtt::Cycle;

/// An instruction that issued this long before a span is taken to have left its unit.
const LONGEST_WORK: Cycle = 1024;

/// By wave, a step begins at its attempt, and its `cycles` include its `stall`. By unit, it begins at
/// its issue and holds the unit for `cycles`.
#[derive(Default, Serialize, JsonSchema)]
pub struct Steps {
    /// Counted from the start of the span, so it can be negative.
    begin: Vec<Cycle>,
    cycles: Vec<Cycle>,
    stall: Vec<Cycle>,
    kind: Vec<u8>,
    row: Vec<Option<usize>>,
    wave: Vec<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Arrow {
    step: usize,
    load_row: Option<usize>,
    load_issue: Cycle,
}

impl Steps {
    pub fn len(&self) -> usize {
        self.begin.len()
    }

    /// `wave` is an index into the waves of `store`.
    fn push(
        &mut self,
        store: &Store,
        time: Range<Cycle>,
        execution: &Execution,
        wave: u32,
        origin: Cycle,
    ) {
        self.begin.push(time.start.saturating_sub(origin));
        self.cycles.push(time.end - time.start);
        self.stall.push(if execution.state.uses_unit() {
            execution.issue - execution.attempt
        } else {
            0
        });
        self.kind.push(execution.state as u8);
        self.row.push(store.listed(execution.row));
        self.wave.push(store.waves[wave as usize].info.number);
    }
}

fn shows(time: &Range<Cycle>, span: &Range<Cycle>) -> bool {
    time.start < span.end && (time.start >= span.start || time.end > span.start)
}

/// `None` if there are more than `most`.
pub fn of_wave(
    store: &Store,
    track: &Track,
    span: &Range<Cycle>,
    most: usize,
) -> Option<(Steps, Vec<Arrow>)> {
    let (mut steps, mut arrows) = (Steps::default(), Vec::new());
    for block in track.blocks_in(span) {
        store.read(block, |execution, releases| {
            if execution.lies_in(span) {
                let cause =
                    execution.release(releases).and_then(|release| release.cause(store.usual_ages));
                arrows.extend(cause.map(|load| Arrow {
                    step: steps.len(),
                    load_row: store.listed(load.row),
                    load_issue: execution.attempt.saturating_sub_unsigned(load.distance),
                }));
                let time = execution.attempt..execution.end;
                steps.push(store, time, execution, block.wave, span.start);
            }
        });
        if steps.len() > most {
            return None;
        }
    }
    Some((steps, arrows))
}

/// The steps of each of `units`, from the tracks of their SIMD; `None` if one has more than `most`.
pub fn of_units(
    store: &Store,
    simd: &[Track],
    units: &[WaveState],
    span: &Range<Cycle>,
    most: usize,
) -> Option<Vec<Steps>> {
    let reach = span.start.saturating_sub(LONGEST_WORK)..span.end;
    let blocks = simd.iter().map(|track| track.blocks_in(&reach));
    // A rare unit has few steps in any span, but finding them would mean reading all the others.
    let inner: usize = blocks.clone().map(|blocks| blocks.len().saturating_sub(2)).sum();
    if inner > 2 * WaveState::ALL.len() * most.max(LONGEST_WORK as usize) / BLOCK_EXECUTIONS {
        return None;
    }
    let mut found = vec![Vec::new(); units.len()];
    for block in blocks.flatten() {
        store.read(block, |execution, _| {
            let time = execution.work();
            let unit = units.iter().position(|&unit| unit == execution.state);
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
        for (time, execution, wave) in found {
            steps.push(store, time, &execution, wave, span.start);
        }
        steps
    });
    Some(steps.collect())
}
