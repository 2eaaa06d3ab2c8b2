//! Says what an exported page lacks.

use std::collections::BTreeSet;

use wavesight_query::layout::{count, number};

use super::window::{Excerpt, Window};
use crate::viewer::Dispatch;

/// So many ranges of numbers are named.
const MOST_RANGES: usize = 8;

/// The sentences for a page that has only `excerpt` of `dispatch`; none if it lacks nothing.
pub fn describe(dispatch: &Dispatch<'_, '_>, window: &Window, excerpt: &Excerpt<'_>) -> String {
    let all = dispatch.open().model().waves.all();
    let lacking = Vec::from_iter(all.iter().filter(|wave| excerpt.track_of(wave.number).is_none()));
    let held_engines = BTreeSet::from_iter(excerpt.engines());
    let mut lives = Vec::from_iter(all.iter().map(|wave| (wave.engine, wave.span())));
    let slots = dispatch.timeline().slots.iter();
    let mut untraced =
        slots.filter_map(|slot| Some((slot.engine, slot.untraced_span()?))).peekable();
    if untraced.peek().is_some() && !window.takes_whole_dispatches() && !window.needs_traced_waves()
    {
        // The timeline itself lacks what lies outside the window.
        lives.extend(dispatch.open().model().spans.clone());
    }
    lives.extend(untraced);
    let engines = lives.iter().map(|life| life.0).filter(|it| !held_engines.contains(it));
    let waves = listed("wave", lacking.iter().map(|wave| wave.number).collect());
    let of_all = format!("{} of {}", number(lacking.len() as u64), number(all.len() as u64));
    let (span, mut beside) =
        (excerpt.span(), lives.iter().filter(|life| held_engines.contains(&life.0)));
    let values = dispatch.timeline().slots.iter().map(|slot| slot.values.len()).sum::<usize>();
    // Within limits the timeline itself lacks some values, so their number is not known.
    let lacking_values =
        (window.takes_whole_dispatches() && excerpt.values() < values).then(|| {
            let lacking = number((values - excerpt.values()) as u64);
            format!("{lacking} of {} of shader data", count(values as u64, "value"))
        });
    let parts = [
        listed("engine", engines.map(u64::from).collect()),
        waves.map(|waves| format!("{waves} ({of_all})")),
        (beside.clone().any(|(_, life)| life.start < span.start))
            .then(|| format!("the cycles before {}", number(span.start as u64))),
        (beside.any(|(_, life)| life.end > span.end))
            .then(|| format!("the cycles from {} on", number(span.end as u64))),
        lacking_values,
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    let others = dispatch.side.survey().dispatches.len() as u64 - 1;
    let sentences = [
        (!parts.is_empty())
            .then(|| format!("This file's timeline leaves out {}.", parts.join("; "))),
        (others > 0).then(|| match others {
            1 => "The capture has another dispatch, which is not in this file.".into(),
            _ => format!(
                "The capture has {} more dispatches, which are not in this file.",
                number(others)
            ),
        }),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}

/// The start of the histogram's caption, if the options left waves out of that too.
pub fn of_durations(dispatch: &Dispatch<'_, '_>) -> Option<String> {
    let (counted, all) = (dispatch.store().measured(), dispatch.open().model().waves.measured());
    let all_waves = count(all.len() as u64, "wave");
    (counted.len() < all.len())
        .then(|| format!("only {} of {all_waves}; ", number(counted.len() as u64)))
}

/// `wave 3` or `waves 1–8, 12`.
fn listed(noun: &str, numbers: BTreeSet<u64>) -> Option<String> {
    let numbers = Vec::from_iter(numbers);
    let mut ranges = numbers.chunk_by(|one, next| one + 1 == *next).map(|range| match range {
        [first, .., last] => format!("{first}–{last}"),
        _ => range[0].to_string(),
    });
    let mut named = Vec::from_iter(ranges.by_ref().take(MOST_RANGES));
    named.extend(ranges.next().map(|_| "…".into()));
    let plural = if numbers.len() == 1 { "" } else { "s" };
    (!numbers.is_empty()).then(|| format!("{noun}{plural} {}", named.join(", ")))
}
