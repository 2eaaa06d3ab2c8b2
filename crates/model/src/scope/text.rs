//! The limits of a scope, from text and to words.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{LoopChoice, Scope, WaveChoice};

/// A number as our own output has it: with commas, or in hexadecimal.
fn integer(text: &str) -> Option<u64> {
    let hex = text.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16));
    hex.unwrap_or_else(|| text.replace(',', "").parse()).ok()
}

impl FromStr for LoopChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let main = (text == "main").then_some(Self::Main);
        main.or(integer(text).map(Self::Header))
            .ok_or("expected main, or an address such as 0x1f40")
    }
}

impl FromStr for WaveChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "slowest" => Ok(Self::Slowest),
            "median" => Ok(Self::Median),
            _ if text.contains('-') => parse_range(text).map(Self::Numbers),
            _ => integer(text)
                .map(|number| Self::Numbers(number..=number))
                .ok_or("expected a number, slowest or median"),
        }
    }
}

/// Reads `3`, `3-5` or `3-`.
pub fn parse_range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() { Some(u64::MAX) } else { integer(last) };
    match integer(first).zip(last) {
        Some((first, last)) if first <= last => Ok(first..=last),
        Some(_) => Err("the range ends before it starts"),
        None => Err("expected N, FIRST-LAST or FIRST-"),
    }
}

/// Reads a range of iterations, which count from 1.
pub fn parse_iterations(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let range = parse_range(text)?;
    if range.contains(&0) { Err("iterations count from 1") } else { Ok(range) }
}

impl Scope {
    /// Its limits within a dispatch, such as `engine 0, iterations 3 to 5 of the main loop`, if it
    /// has any. `number` puts a number into words.
    pub fn describe(&self, number: impl Fn(u64) -> String) -> Option<String> {
        let range = |range: &RangeInclusive<u64>, noun: &str| match (*range.start(), *range.end()) {
            (first, last) if first == last => format!("{noun} {}", number(first)),
            (first, u64::MAX) => format!("{noun}s from {} on", number(first)),
            (first, last) => format!("{noun}s {} to {}", number(first), number(last)),
        };
        let engines = self.engines.iter().map(|engine| format!("engine {engine}"));
        let waves = self.waves.iter().map(|choice| match choice {
            WaveChoice::Numbers(numbers) => range(numbers, "wave"),
            WaveChoice::Slowest => "the slowest wave".into(),
            WaveChoice::Median => "the median wave".into(),
        });
        let chosen_loop = self.chosen_loop().map(|choice| {
            let of = String::from_iter(
                self.iterations.iter().map(|numbers| range(numbers, "iteration") + " of "),
            );
            match choice {
                LoopChoice::Main => format!("{of}the main loop"),
                LoopChoice::Header(header) => format!("{of}the loop at {header:#x}"),
            }
        });
        let cycles = self.cycles.iter().map(|cycles| range(cycles, "cycle"));
        let parts = Vec::from_iter(engines.chain(waves).chain(chosen_loop).chain(cycles));
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}
