//! The values of the limits, from and to text.

use std::ops::RangeInclusive;

use wavesight_analysis::annotate::{LoopChoice, WaveChoice};

use crate::layout::number;

/// As our own output has it, with commas, or in hexadecimal.
fn integer(text: &str) -> Option<u64> {
    let hex = text.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16));
    hex.unwrap_or_else(|| text.replace(',', "").parse()).ok()
}

pub fn r#loop(text: &str) -> Result<LoopChoice, &'static str> {
    let main = (text == "main").then_some(LoopChoice::Main);
    main.or(integer(text).map(LoopChoice::Header))
        .ok_or("expected main, or an address such as 0x1f40")
}

pub fn wave(text: &str) -> Result<WaveChoice, &'static str> {
    match text {
        "slowest" => Ok(WaveChoice::Slowest),
        "median" => Ok(WaveChoice::Median),
        _ => integer(text).map(WaveChoice::Number).ok_or("expected a number, slowest or median"),
    }
}

pub fn range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() { Some(u64::MAX) } else { integer(last) };
    match integer(first).zip(last) {
        Some((first, last)) if first <= last => Ok(first..=last),
        Some(_) => Err("the range ends before it starts"),
        None => Err("expected N, FIRST-LAST or FIRST-"),
    }
}

pub fn iterations(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let range = range(text)?;
    if range.contains(&0) { Err("iterations count from 1") } else { Ok(range) }
}

/// `iteration 3`, `iterations 3 to 5` or `iterations from 3 on`.
pub fn describe(range: &RangeInclusive<u64>, noun: &str) -> String {
    match (*range.start(), *range.end()) {
        (first, last) if first == last => format!("{noun} {}", number(first)),
        (first, u64::MAX) => format!("{noun}s from {} on", number(first)),
        (first, last) => format!("{noun}s {} to {}", number(first), number(last)),
    }
}
