//! Numbers and places in sentences.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use wavesight_capture::base_name;
use wavesight_isa::mnemonic;

use crate::{InstructionRef, RowCost, fraction};

/// `1,234,567`.
pub fn number(value: u64) -> String {
    match value / 1000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", number(thousands), value % 1000),
    }
}

/// `1 wave` or `1,024 waves`.
pub fn count(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// `part` of `whole`, as `12.3%`.
pub fn percent(part: u64, whole: u64) -> String {
    share(fraction(part, whole))
}

/// A fraction as `12.3%`.
pub fn share(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// `total` ÷ `times`, rounded.
pub(super) fn mean(total: u64, times: u64) -> u64 {
    fraction(total, times).round() as u64
}

pub(super) fn opcode(instruction: &InstructionRef) -> &str {
    Some(mnemonic(&instruction.text)).filter(|name| !name.is_empty()).unwrap_or("instruction")
}

/// `buffer_load_dword at 0x202c (gemm.py:17)`.
pub(super) fn place(instruction: &InstructionRef) -> String {
    let line = instruction
        .source
        .first()
        .filter(|frame| frame.line > 0)
        .map(|frame| format!(" ({}:{})", base_name(&frame.file), frame.line));
    format!(
        "{} at {:#x}{}",
        opcode(instruction),
        instruction.place.address,
        line.unwrap_or_default()
    )
}

/// `a`, `a and b`, or `a, b and c`.
pub fn list(names: &[impl Borrow<str>]) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => {
            format!("{} and {}", others.join(", "), last.borrow())
        }
        _ => names.concat(),
    }
}

/// The opcode that `rows` execute most often, with its executions.
pub(super) fn commonest<'a>(rows: impl IntoIterator<Item = &'a RowCost>) -> Option<(&'a str, u64)> {
    let mut hits = BTreeMap::new();
    rows.into_iter().for_each(|row| *hits.entry(opcode(&row.instruction)).or_default() += row.hits);
    hits.into_iter().max_by_key(|&(_, hits)| hits)
}
