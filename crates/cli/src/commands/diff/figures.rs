//! Changes as text.

use anstyle::{AnsiColor, Style};
use wavesight_analysis::diff::{Change, Estimate, Verdict};

use crate::layout::number;
use crate::output::{BAD, GOOD};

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
pub fn estimate(estimate: &Estimate) -> String {
    let of_before = |value: f64| 100.0 * value / estimate.change.before.max(1.0);
    let noise = estimate.noise.map(|noise| format!(" ± {:.1}%", of_before(noise)));
    format!("{:+.1}%{}", of_before(estimate.change.growth()), noise.unwrap_or_default())
}

pub fn verdict(verdict: Verdict) -> Cell {
    match verdict {
        Verdict::Faster => (GOOD, "faster".into()),
        Verdict::Slower => (BAD, "slower".into()),
        Verdict::WithinNoise => plain("within noise"),
        Verdict::Same => plain("same"),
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
