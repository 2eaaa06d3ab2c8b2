//! Decodes the opening of a trace, which is enough to tell one run from another.

use std::ops::ControlFlow;

use wavesight_sqtt::{Pc, Record, Wave};

use crate::{Trace, decode};

/// How much of a trace is decoded first, and by what factor that grows until a wave is found.
const FIRST_BYTES: u64 = 64 << 10;
const GROWTH: u64 = 8;
const MAX_WAVES: usize = 16;

/// The first waves that have instructions. Those that outlast the opening have not `ended`.
pub(super) fn waves(trace: &Trace) -> Vec<Wave> {
    search(trace, |record, waves: &mut Vec<Wave>| {
        if let Record::Wave(wave) | Record::Piece(wave) = record {
            let is_start = wave.earlier_instructions == 0 && !wave.instructions.is_empty();
            waves.extend(is_start.then(|| wave.clone()));
        }
        waves.len() >= MAX_WAVES
    })
}

/// Where the first wave starts, on any compute unit.
pub(super) fn first_entry(trace: &Trace) -> Option<Pc> {
    let entries = search(trace, |record, entries: &mut Vec<Pc>| {
        if let Record::Occupancy(batch) = record {
            entries
                .extend(batch.iter().find(|one| one.start && !one.pc.is_null()).map(|one| one.pc));
        }
        !entries.is_empty()
    });
    entries.first().copied()
}

/// Decodes ever longer openings of `trace` until `gather` finds something. `gather` returns whether
/// it has found enough.
fn search<T>(trace: &Trace, gather: impl Fn(Record<'_>, &mut Vec<T>) -> bool) -> Vec<T> {
    let (mut found, mut length) = (Vec::new(), FIRST_BYTES);
    while let Ok(opening) = trace.opening(length) {
        decode::decode(&opening, &mut |_| None, &mut |record: Record<'_>| {
            if gather(record, &mut found) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        if !found.is_empty() || length >= trace.size() {
            break;
        }
        length = length.saturating_mul(GROWTH);
    }
    found
}
