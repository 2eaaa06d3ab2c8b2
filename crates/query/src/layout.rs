//! Rounds and writes figures, and fits names and sentences to a width.

use std::path::Path;

use textwrap::{Options, WordSplitter};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use wavesight_analysis::Time;
pub use wavesight_analysis::fraction;
pub use wavesight_analysis::words::{count, number, percent, share};

use crate::style::Escaped;

/// The columns of the terminal.
pub const WIDTH: usize = 100;

/// A fraction in a listing: `12.3%`, `<0.1%`, or nothing for no cycles at all.
pub fn listed_share(fraction: f64) -> String {
    match fraction {
        0.0005.. => share(fraction),
        0.0 => String::new(),
        _ => "<0.1%".into(),
    }
}

/// `part` of `whole`, as `12%`.
pub fn whole_percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * fraction(part, whole))
}

/// A mean as every screen shows it: to one decimal place below 100, and whole from there on.
pub fn rounded(value: f64) -> f64 {
    if value < 100.0 { (10.0 * value).round() / 10.0 } else { value.round() }
}

/// A figure that is not negative, [`rounded`]: `4`, `45.6` or `1,126`.
pub fn amount(value: f64) -> String {
    match rounded(value) {
        whole if whole.fract() == 0.0 => number(whole as u64),
        value => format!("{value:.1}"),
    }
}

/// `512 bytes`, `2.5 KiB` or `12 MiB`.
pub fn bytes(value: f64) -> String {
    match value {
        1_048_576.0.. => format!("{} MiB", amount(value / 1_048_576.0)),
        1024.0.. => format!("{} KiB", amount(value / 1024.0)),
        _ => count(value.round() as u64, "byte"),
    }
}

/// `total` ÷ `times`, as an [`amount`].
pub fn mean(total: u64, times: u64) -> String {
    amount(fraction(total, times))
}

/// `3,330 cycles (1.39 µs)`, `at least 3,330 cycles` or `unknown`.
pub fn time(time: &Time) -> String {
    match (time.cycles, time.microseconds, time.at_least_cycles) {
        (Some(cycles), Some(real), _) => {
            format!("{} ({} µs)", count(cycles, "cycle"), microseconds(real))
        }
        (Some(cycles), None, _) => count(cycles, "cycle"),
        (None, _, Some(cycles)) => format!("at least {}", count(cycles, "cycle")),
        (None, _, None) => "unknown".into(),
    }
}

/// `1.39` or `139`. Three digits are as many as the real-time records can vouch for.
pub fn microseconds(value: f64) -> String {
    let decimals = [10.0, 100.0].into_iter().filter(|&limit| value < limit).count();
    if decimals == 0 { amount(value) } else { format!("{value:.decimals$}") }
}

/// `, the median of 8 launches`, or nothing for the time of one launch.
pub fn median_of(time: &Time) -> String {
    match time.timed_launches {
        0 | 1 => String::new(),
        launches => format!(", the median of {} launches", number(launches)),
    }
}

/// The cycles of `time` for a table: `3,330`, `≥ 3,330` or `-`.
pub fn time_cell(time: &Time) -> String {
    let bound = || time.at_least_cycles.map(|cycles| format!("≥ {}", number(cycles)));
    time.cycles.map(number).or_else(bound).unwrap_or("-".into())
}

/// A bar that is `columns` wide for a `fraction` of 1.
pub fn bar(fraction: f64, columns: usize) -> String {
    "█".repeat((fraction.clamp(0.0, 1.0) * columns as f64).round() as usize)
}

/// `text` made safe to print, with its end cut off to fit.
pub fn clip(text: &str, columns: usize) -> String {
    let text = Escaped(text).to_string();
    if text.width() <= columns {
        return text;
    }
    fitting(text.chars(), columns.saturating_sub(1)).chain(['…']).collect()
}

/// As many of `characters` as fit in `columns`.
pub(crate) fn fitting(
    characters: impl Iterator<Item = char>,
    columns: usize,
) -> impl Iterator<Item = char> {
    let mut used = 0;
    characters.take_while(move |character| {
        used += character.width().unwrap_or(0);
        used <= columns
    })
}

/// `file:line` without the file's folder, with its start cut off to fit.
pub fn source_line(file: &str, line: u32, columns: usize) -> String {
    let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
    let text = Escaped(format_args!("{name}:{line}")).to_string();
    if text.width() <= columns {
        return text;
    }
    let end = Vec::from_iter(fitting(text.chars().rev(), columns.saturating_sub(1)));
    ['…'].into_iter().chain(end.into_iter().rev()).collect()
}

/// A demangled name that fits: it loses its most deeply nested arguments first.
pub fn kernel_name(name: &str, columns: usize) -> String {
    let mut shorter = [usize::MAX, 2, 1, 0].into_iter().map(|depth| nested_at_most(name, depth));
    let fitting = shorter.find(|name| name.width() <= columns);
    clip(&fitting.unwrap_or_else(|| nested_at_most(name, 0)), columns)
}

/// A demangled name without the arguments that are nested more deeply than `limit`.
pub fn nested_at_most(name: &str, limit: usize) -> String {
    let mut short = String::new();
    let mut depth = 0_usize;
    for character in name.chars() {
        depth = depth.saturating_sub(matches!(character, '>' | ')').into());
        if depth <= limit {
            short.push(character);
        }
        if matches!(character, '<' | '(') {
            short.extend((depth == limit).then_some('…'));
            depth += 1;
        }
    }
    short
}

/// `text` made safe to print and broken into lines, for a first line with `used` columns taken.
///
/// Paths stay whole and flags stay with their values, so that both can be copied.
pub fn wrap(text: &str, used: usize, indent: &str) -> String {
    const GLUE: &str = "\u{a0}";
    let mut glued = String::new();
    let mut flag_start = None;
    for word in Escaped(text).to_string().split(' ') {
        let is_flag = word.starts_with("--");
        flag_start = flag_start.or(is_flag.then_some(glued.len()));
        glued.push_str(word);
        // A value goes on until its quotes are closed.
        flag_start = flag_start.filter(|&start| is_flag || shlex::split(&glued[start..]).is_none());
        glued.push_str(if flag_start.is_some() { GLUE } else { " " });
    }
    let taken = " ".repeat(used);
    let options = Options::new(WIDTH)
        .initial_indent(&taken)
        .subsequent_indent(indent)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(glued.trim_end(), options).trim_start().replace(GLUE, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_lose_their_inner_arguments_first() {
        let name = "ck::gemm<Tile<256, 128, 64>, half>(Args<float>)";
        assert_eq!(kernel_name(name, 60), name);
        assert_eq!(kernel_name(name, 40), "ck::gemm<Tile<…>, half>(Args<…>)");
        assert_eq!(kernel_name(name, 20), "ck::gemm<…>(…)");
    }

    #[test]
    fn a_mean_is_rounded_and_never_cut_off() {
        let means = [(630, 4), (629, 4), (8, 2), (91, 2), (9_996, 100), (404, 100), (0, 0)];
        assert_eq!(
            means.map(|(total, times)| mean(total, times)),
            ["158", "157", "4", "45.5", "100", "4", "0"]
        );
    }

    #[test]
    fn a_wide_character_takes_two_columns() {
        assert_eq!(clip("行列の積", 8), "行列の積");
        assert_eq!(clip("行列の積", 6), "行列…");
        assert_eq!(source_line("a/行列の積.hip", 7, 10), "…積.hip:7");
    }

    #[test]
    fn a_flag_keeps_its_value() {
        let wrapped = wrap(&format!("{} --att-target-cu 12", "x".repeat(83)), 0, "  ");
        assert!(wrapped.ends_with("x\n  --att-target-cu 12"), "{wrapped}");
    }
}
