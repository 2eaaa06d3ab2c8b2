//! Changes as text.

use wavesight_analysis::diff::{Change, Comparison, TimeChange, TimeVerdict, Verdict};

use crate::layout::{amount, rounded};
use crate::sheet::{Cell, Chart, Tone};

/// `+12.5%`, `×11` or `new`.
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
    judged_change(&pair.time_cycles)
}

/// Like [`time_change`], from the times alone.
pub fn judged_change(time: &TimeChange) -> String {
    let change = time.change().filter(|_| time.noise.is_some());
    change.map(|change| with_noise(change, time.noise)).unwrap_or_default()
}

/// The verdict on a kernel's time: in a word for a table, and as a headline.
pub fn time_verdict(verdict: TimeVerdict) -> [Cell; 2] {
    let (tone, words) = match verdict {
        TimeVerdict::Faster => (Tone::Good, ["faster", "B is faster"]),
        TimeVerdict::Slower => (Tone::Bad, ["slower", "B is slower"]),
        TimeVerdict::Same => (Tone::Strong, ["same", "No change"]),
        TimeVerdict::NotComparable => (Tone::Warning, ["not comparable", "Not comparable"]),
        _ => (Tone::Warning, ["cannot tell", "Cannot tell"]),
    };
    words.map(|words| Cell::new(tone, words))
}

pub fn verdict(verdict: Verdict) -> Cell {
    match verdict {
        Verdict::Faster => Cell::new(Tone::Good, "faster"),
        Verdict::Slower => Cell::new(Tone::Bad, "slower"),
        Verdict::WithinNoise => "within noise".into(),
        Verdict::Same => "same".into(),
        Verdict::NotComparable => "".into(),
        _ => "noise unknown".into(),
    }
}

/// `+12` or `-3.5`, or nothing if the growth rounds to 0.
pub fn signed(growth: f64) -> String {
    match rounded(growth.abs()) {
        0.0 => String::new(),
        size => format!("{}{}", if growth < 0.0 { '-' } else { '+' }, amount(size)),
    }
}

/// Fewer cycles are good news.
pub fn tone(change: Change) -> Tone {
    if change.growth() < 0.0 { Tone::Good } else { Tone::Bad }
}

/// The cells A, B and growth.
pub fn cycles(change: Change) -> [Cell; 3] {
    let growth = Cell::new(tone(change), signed(change.growth()));
    [amount(change.before).into(), amount(change.after).into(), growth]
}

pub fn bar(change: Change, greatest: f64) -> Cell {
    let share = if greatest > 0.0 { change.growth() / greatest } else { 0.0 };
    Cell::new(tone(change), "").chart(Chart::Growth(share))
}
