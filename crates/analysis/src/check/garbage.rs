//! Recognises a file that has a trace's header, but other data after it.
//!
//! Almost any bytes read as tokens, and the decoder passes over those that make no sense. On a GPU
//! the starts and ends of a wave slot take turns. Lost packets break that order too, but rarely.

use std::collections::HashMap;

use wavesight_capture::{Trace, TraceOutcome};
use wavesight_sqtt::Tokens;

use super::damage::COPY_AGAIN;
use super::diagnostic::count;
use super::{Diagnostic, Kind};

/// How much of a trace is looked at.
const EXAMINED_BYTES: usize = 2 << 20;
/// A file is garbage if at least this many starts and ends, and most of them, are out of turn.
const FEWEST_OUT_OF_TURN: u64 = 32;
const PLACE_FIELDS: [&str; 5] = ["array", "cu", "wgp", "simd", "slot"];

pub(super) fn diagnostic(trace: &Trace, outcome: &TraceOutcome) -> Option<Diagnostic> {
    let bytes = outcome.generation.and_then(|_| trace.bytes().ok())?;
    let examined = &bytes[..bytes.len().min(EXAMINED_BYTES)];
    let (mut starts, mut ends, mut out_of_turn) = (0, 0, 0);
    let mut is_running = HashMap::new();
    for token in Tokens::new(examined).ok()?.map_while(Result::ok) {
        let is_start = token.name.starts_with("WAVE_START");
        if is_start || token.name == "WAVE_END" {
            *(if is_start { &mut starts } else { &mut ends }) += 1;
            let before = is_running.insert(PLACE_FIELDS.map(|name| token.field(name)), is_start);
            out_of_turn += u64::from(before == Some(is_start));
        }
    }
    (out_of_turn >= FEWEST_OUT_OF_TURN && 2 * out_of_turn > starts + ends).then(|| {
        let message = format!(
            "it starts like a thread trace, but is none: its first {} bytes have {} and {}, in an \
             order that no GPU gives",
            examined.len(),
            count(starts, "wave start"),
            count(ends, "wave end")
        );
        Diagnostic::problem(Kind::Damaged, &outcome.path, message, COPY_AGAIN).at(outcome, None)
    })
}
