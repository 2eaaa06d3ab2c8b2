//! The words for what a replay predicts.

use std::io::{self, Write};

use wavesight_analysis::BoundKind;
use wavesight_analysis::replay::{LEAST_GAIN, Outcome, WhatIf};

use crate::columns::Align::{Elastic, Left, Right};
use crate::layout::{self, WIDTH, count, share};
use crate::sheet::{Cell, Section, Table, Tone, row};
use crate::style::HEADING;
use crate::{FrontEnd, Hint, terminal};

/// A change that rounds to no tenth of a percent is no gain.
const LEAST_SHOWN: f64 = 0.0005;
/// What every prediction assumes.
pub(crate) const ASSUMPTION: &str = "A gain assumes that memory can keep up with the whole GPU.";

/// `2.1%`, or `no gain`.
pub(crate) fn gain(fraction: f64) -> String {
    if fraction < LEAST_SHOWN { "no gain".into() } else { share(fraction) }
}

fn change(fraction: f64) -> String {
    if -fraction < LEAST_SHOWN { gain(0.0) } else { format!("-{}", share(-fraction)) }
}

/// Writes `result` for a terminal. With `is_asked` its one outcome is what the user chose.
pub fn write(
    out: &mut impl Write,
    result: &WhatIf,
    is_asked: bool,
    front: FrontEnd,
) -> io::Result<()> {
    let WhatIf { fit, target, dispatch, .. } = result;
    writeln!(out, "{HEADING}{}{HEADING:#}", layout::kernel_name(&result.kernel, WIDTH))?;
    let others = (result.other_dispatches > 0)
        .then(|| format!(", the costliest of {}", layout::number(result.other_dispatches + 1)));
    let launch = format!("{target}, dispatch {dispatch}{}", others.unwrap_or_default());
    if let Some(reason) = &fit.cannot_predict {
        terminal::paragraph(out, &launch.into())?;
        return terminal::heading(out, 2, &Cell::new(Tone::Warning, "Cannot predict"), reason);
    }
    let text = format!(
        "{launch}. A replay of {} on {} is within {} of the recorded time.",
        count(fit.replayed_instructions, "instruction"),
        count(fit.replayed_compute_units, "compute unit"),
        share(fit.replay_error.unwrap_or_default().max(0.001)),
    );
    terminal::paragraph(out, &text.into())?;
    let header = format!("{:#x}", result.loop_header.unwrap_or_default());
    if result.edits.is_empty() {
        let caption = format!("the loop at {header} has no loads, waits for LDS or pairs of waves");
        return Section::new("No edit applies", caption).write(out, front);
    }

    let is_vetoed = result.bound == BoundKind::MemoryThroughput;
    let is_worth = |one: &&Outcome| -one.time_change >= LEAST_GAIN;
    let mut table = Table::new(
        &["time"],
        &[("range", Right), ("possible", Left), ("edit", Elastic), ("", Left)],
    );
    for one in &result.edits {
        let [most, least] = one.range.map(change);
        let tone = if one.advised { Tone::Good } else { Tone::Plain };
        let title = if let [only] = &one.meanings[..] { only.title } else { "" };
        let possible = one.possible.map_or("unknown", |it| if it { "yes" } else { "no" });
        row!(
            table,
            Cell::new(tone, change(one.time_change)),
            (most != least).then(|| format!("{most} to {least}")),
            possible,
            Cell::new(Tone::Code, &one.edit),
            title
        );
    }
    let verdict = match (is_vetoed, result.edits.iter().any(|one| is_worth(&one))) {
        (true, true) => Some(
            "The queue to memory is full, so do not count on these gains: each edit only hides latency.",
        ),
        (_, false) if !is_asked => {
            Some("None of these is worth the work: each is predicted to gain under 5%.")
        }
        (false, true) if !is_asked && result.edits.iter().all(|one| !one.advised) => {
            Some("None of these is worth the work: only what is not possible would gain 5%.")
        }
        _ => None,
    };
    let section =
        Section::new("Predicted change of time", format!("for edits to the loop at {header}"));
    section
        .table(table)
        .paragraphs(verdict.map(|text| Cell::new(Tone::Strong, text)))
        .write(out, front)?;

    for one in result.edits.iter().filter(|one| is_asked || (is_worth(one) && !is_vetoed)) {
        let mut section =
            Section::new(layout::clip(&one.edit, WIDTH), "").paragraphs(one.needs.iter().cloned());
        for meaning in one.meanings.iter().filter(|_| is_asked || one.possible != Some(false)) {
            if one.meanings.len() > 1 {
                section = section.paragraphs([Cell::new(Tone::Strong, meaning.title)]);
            }
            let ways =
                [("HIP", meaning.hip), ("Triton", meaning.triton), ("Assembly", meaning.assembly)];
            section = section.facts(ways.map(|(name, how)| (name, how.into())));
        }
        section.write(out, front)?;
    }
    let contention = match fit.contention {
        Some(_) => "It is reduced as far as the last round shows that it cannot.",
        None => "No partly empty round shows whether it can.",
    };
    let limits = format!(
        "{ASSUMPTION} {contention} The range is there because of that, and because one capture cannot tell latency from bandwidth. A replay cannot express another tile size or fewer bank conflicts."
    );
    let hints = [
        (!is_asked).then_some(Hint::CombineEdits),
        (result.other_dispatches > 0).then_some(Hint::ChooseDispatch),
    ];
    writeln!(out)?;
    Section::default()
        .paragraphs([Cell::new(Tone::Faint, limits)])
        .hints(hints.into_iter().flatten())
        .write_body(out, front)
}
