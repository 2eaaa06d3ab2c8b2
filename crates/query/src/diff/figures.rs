//! Changes as text.

use anstyle::{AnsiColor, Style};
use wavesight_analysis::diff::{Change, Comparison, TimeVerdict, Verdict};

use crate::layout::number;
use crate::style::{BAD, GOOD};

const BAR_COLUMNS: usize = 10;

pub type Cell = (Style, String);

pub fn plain(text: impl Into<String>) -> Cell {
    (Style::new(), text.into())
}

/// With one decimal place if it is small and not whole.
pub fn amount(value: f64) -> String {
    if value < 100.0 && value.fract() != 0.0 {
        format!("{value:.1}")
    } else {
        number(value.round() as u64)
    }
}

pub fn relative(change: Change) -> String {
    match change.relative() {
        _ if change.growth() == 0.0 => String::new(),
        Some(fraction) if fraction >= 9.0 => format!("×{}", amount((1.0 + fraction).round())),
        Some(fraction) => format!("{:+.1}%", 100.0 * fraction),
        None => "new".into(),
    }
}

/// `-11.3% ± 2.1%`.
pub fn with_noise(change: Change, noise: Option<f64>) -> String {
    let of_before = |value: f64| 100.0 * value / change.before.max(1.0);
    let noise = noise.map(|noise| format!(" ± {:.1}%", of_before(noise)));
    format!("{:+.1}%{}", of_before(change.growth()), noise.unwrap_or_default())
}

/// `+28.1% ± 3.0%`, or nothing if the times do not compare.
pub fn time_change(pair: &Comparison) -> String {
    let change = pair.time_cycles.change().filter(|_| pair.is_judged());
    change.map(|change| with_noise(change, pair.time_cycles.noise)).unwrap_or_default()
}

pub fn time_verdict(verdict: TimeVerdict) -> Cell {
    match verdict {
        TimeVerdict::Faster => (GOOD, "faster".into()),
        TimeVerdict::Slower => (BAD, "slower".into()),
        TimeVerdict::Same => plain("same"),
        TimeVerdict::NotComparable => plain("not comparable"),
        _ => plain("cannot tell"),
    }
}

pub fn verdict(verdict: Verdict) -> Cell {
    match verdict {
        Verdict::Faster => (GOOD, "faster".into()),
        Verdict::Slower => (BAD, "slower".into()),
        Verdict::WithinNoise => plain("within noise"),
        Verdict::Same => plain("same"),
        Verdict::NotComparable => plain(""),
        _ => plain("noise unknown"),
    }
}

/// The growth in cycles, green if they fell.
pub fn growth(change: Change) -> Cell {
    let (colour, sign) =
        if change.growth() < 0.0 { (AnsiColor::Green, '-') } else { (AnsiColor::Red, '+') };
    match change.growth().abs() {
        0.0 => plain(""),
        size => (colour.on_default(), format!("{sign}{}", amount(size))),
    }
}

/// The cells A, B and growth.
pub fn cycles(change: Change) -> [Cell; 3] {
    [plain(amount(change.before)), plain(amount(change.after)), growth(change)]
}

/// A bar to the left of an axis for a fall, and to its right for a rise.
pub fn bar(change: Change, greatest: f64) -> Cell {
    let length = (change.growth().abs() / greatest * BAR_COLUMNS as f64).round() as usize;
    let blocks = "█".repeat(length.min(BAR_COLUMNS));
    let (left, right) = if change.growth() < 0.0 { (&*blocks, "") } else { ("", &*blocks) };
    (growth(change).0, format!("{left:>BAR_COLUMNS$}│{right}"))
}
