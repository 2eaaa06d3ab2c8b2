//! The section on the derived counters of an `.rgp` file.

use std::collections::BTreeMap;

use wavesight_analysis::{DerivedCounters, DerivedTotal, words};
use wavesight_capture::DerivedUnit;

use crate::columns::Align::{Elastic, Left, Right};
use crate::layout::{self, amount, count, share};
use crate::sheet::{Cell, Section, Table, Tone, row};

/// All samples, beside those during the waves of the dispatch with the number `dispatch`.
pub fn section(all: &DerivedCounters, dispatch: &str) -> Section {
    let window = all.dispatches.iter().find(|one| one.dispatch == dispatch);
    let figures = [("during waves", Right), ("", Left), ("all samples", Right), ("", Left)];
    let mut table = Table::new(&[], &[&[("", Elastic)][..], &figures, &[("", Left)]].concat());
    let mut doubted = BTreeMap::<_, Vec<_>>::new();
    for (index, counter) in all.counters.iter().enumerate() {
        let during = window.map(|window| &window.counters[index]);
        row!(
            table,
            counter.name.as_str(),
            during.map(|total| value(total, counter.unit)),
            during.and_then(denominator),
            value(&counter.total, counter.unit),
            denominator(&counter.total),
            counter.doubt.map(|_| Cell::new(Tone::Warning, "doubtful")),
        );
        if let Some(doubt) = counter.doubt {
            doubted.entry(doubt).or_default().push(counter.name.as_str());
        }
    }
    let extent = |samples: usize, microseconds| {
        format!("{} ({} µs)", count(samples as u64, "sample"), layout::microseconds(microseconds))
    };
    let during = match window {
        Some(window) => format!(
            "The dispatch's waves fall in {}, with whatever else ran then.",
            extent(window.samples, window.microseconds)
        ),
        None => "The trace does not show which of them hold all of the dispatch's waves.".into(),
    };
    let extents = format!(
        "The file has {}, idle time included. {during}",
        extent(all.samples, all.microseconds)
    );
    let doubts = doubted.into_iter().map(|(doubt, names)| {
        format!("Doubtful: {}, since {}.", words::list(&names), doubt.reason())
    });
    let interval = count(all.interval_cycles.into(), "cycle");
    Section::new("Derived counters", format!("of the whole GPU, sampled every {interval}"))
        .table(table)
        .paragraphs([extents].into_iter().chain(doubts).map(|text| Cell::new(Tone::Faint, text)))
}

fn value(total: &DerivedTotal, unit: DerivedUnit) -> String {
    match (total.value, unit) {
        (None, _) => "-".into(),
        (Some(value), DerivedUnit::Percent) => share(value / 100.0),
        (Some(value), DerivedUnit::Bytes) => layout::bytes(value),
        (Some(value), DerivedUnit::Cycles) => count(value.round() as u64, "cycle"),
        (Some(value), _) => amount(value),
    }
}

fn denominator(total: &DerivedTotal) -> Option<Cell> {
    Some(Cell::new(Tone::Faint, format!("of {}", amount(total.denominator?))))
}
