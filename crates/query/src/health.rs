//! The words for what checking a capture found.

use std::collections::HashMap;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::WaveCounts;
use wavesight_analysis::check::{Diagnostic, Health, Severity};

use crate::layout::{self, count, number};
use crate::sheet::{Cell, Tone};
use crate::style::{BAD, Escaped, FAINT, WARNING};
use crate::{FrontEnd, Warning, terminal};

/// How many diagnostics head the output of a command other than `check`.
pub(crate) const BRIEF: usize = 4;

/// The verdict on a capture.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct HealthSheet {
    verdict: Cell,
    summary: String,
    /// How many diagnostics there are, such as `2 notes`.
    tally: String,
    /// Whether the page shows the diagnostics before it is asked to.
    is_unfolded: bool,
}

impl HealthSheet {
    /// The verdict `health` on a capture that is called `name`, such as `The capture`.
    pub fn of(health: &Health, name: &str) -> Self {
        let is_empty = health.waves_by_status.with_instructions() == 0;
        let (tone, verdict, noun) = match (health.sound, is_empty) {
            (true, _) => (Tone::Good, "is sound", "note"),
            (false, true) => (Tone::Bad, "has no instructions", "diagnostic"),
            (false, false) => (Tone::Bad, "has problems", "diagnostic"),
        };
        Self {
            verdict: Cell::new(tone, format!("{name} {verdict}")),
            summary: summary(health),
            tally: count(health.findings.len() as u64, noun),
            is_unfolded: !health.sound && (is_empty || health.findings.len() <= BRIEF),
        }
    }
}

/// Writes the verdict for a terminal, then the first `limit` diagnostics with their remedies.
pub fn write(
    out: &mut impl Write,
    health: &Health,
    limit: usize,
    front: FrontEnd,
) -> io::Result<()> {
    let sheet = HealthSheet::of(health, "The capture");
    terminal::heading(out, 0, &sheet.verdict, &sheet.summary)?;
    write_some(out, health, Vec::from_iter(&health.findings), limit, front)
}

/// Writes the verdict, and the first diagnostics that cast doubt on a result.
pub(crate) fn write_problems(
    out: &mut impl Write,
    health: &Health,
    front: FrontEnd,
) -> io::Result<()> {
    let sheet = HealthSheet::of(health, "The capture");
    terminal::heading(out, 0, &sheet.verdict, &sheet.summary)?;
    write_some(
        out,
        health,
        health.findings.iter().filter(|one| is_urgent(one)).collect(),
        BRIEF,
        front,
    )
}

/// Writes the first of the other diagnostics, after an empty line.
pub(crate) fn write_notes(
    out: &mut impl Write,
    health: &Health,
    front: FrontEnd,
) -> io::Result<()> {
    let notes = Vec::from_iter(health.findings.iter().filter(|one| !is_urgent(one)));
    if !notes.is_empty() {
        writeln!(out)?;
    }
    write_some(out, health, notes, BRIEF, front)
}

fn is_urgent(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Problem || diagnostic.deserves_warning()
}

/// Writes the first `limit` of `diagnostics`. Notes that differ only in their file count as one.
fn write_some(
    out: &mut impl Write,
    health: &Health,
    diagnostics: Vec<&Diagnostic>,
    limit: usize,
    front: FrontEnd,
) -> io::Result<()> {
    let (mut merged, mut indexes) = (Vec::<(&Diagnostic, u64)>::new(), HashMap::new());
    for one in diagnostics {
        let file = (one.severity == Severity::Problem).then_some(&one.file);
        let index =
            *indexes.entry((one.kind, &one.message, &one.remedy, file)).or_insert(merged.len());
        match merged.get_mut(index) {
            Some((_, others)) => *others += 1,
            None => merged.push((one, 0)),
        }
    }
    for &(diagnostic, others) in merged.iter().take(limit) {
        write_diagnostic(out, diagnostic, others, front)?;
    }
    match merged.iter().skip(limit).map(|(_, others)| 1 + *others as usize).sum() {
        0 => Ok(()),
        omitted => writeln!(
            out,
            "{FAINT}{}{FAINT:#}",
            Warning::Omitted { omitted, total: health.findings.len() }.words(front)
        ),
    }
}

fn summary(health: &Health) -> String {
    let waves = &health.waves_by_status;
    let mut parts = vec![count(health.traces, "trace")];
    if !(health.sound && waves.are_without_detail()) {
        parts.push(count(waves.complete, "complete wave"));
    }
    parts.extend(left_out(waves));
    if waves.no_instructions > 0 {
        parts.push(format!("{} without instructions", count(waves.no_instructions, "traced wave")));
    }
    parts.push(match (health.instructions, health.unplaced_instructions) {
        (0, _) => return parts.join(", "),
        (_, 0) => "every instruction placed".into(),
        (all, unplaced) => {
            format!("{} of {} not placed", number(unplaced), count(all, "instruction"))
        }
    });
    parts.join(", ")
}

/// The waves that have instructions but are not complete, by cause.
pub(crate) fn left_out(waves: &WaveCounts) -> Vec<String> {
    let causes = [
        (waves.cut, "cut short"),
        (waves.lost_data, "with lost data"),
        (waves.unplaced, "not matched to code"),
        (waves.unread, "without a file"),
    ];
    let present = causes.into_iter().filter(|&(waves, _)| waves > 0);
    present.map(|(waves, cause)| format!("{} {cause}", number(waves))).collect()
}

fn write_diagnostic(
    out: &mut impl Write,
    diagnostic: &Diagnostic,
    others: u64,
    front: FrontEnd,
) -> io::Result<()> {
    let (style, label) = match diagnostic.severity {
        Severity::Problem => (BAD, "problem:"),
        Severity::Note => (WARNING, "note:"),
    };
    let others = (others > 0).then(|| format!(" and {}", count(others, "more file")));
    writeln!(
        out,
        "{style}{label}{style:#} {}{}",
        Escaped(&diagnostic.file),
        others.unwrap_or_default()
    )?;
    writeln!(out, "  {}", layout::wrap(&diagnostic.message, 2, "  "))?;
    // A command has a line of its own, unbroken, so that it can be copied.
    let mut lines = diagnostic.remedy.words(front).splitn(2, '\n');
    let advice = layout::wrap(lines.next().unwrap_or_default(), 4, "    ");
    writeln!(out, "  {FAINT}→{FAINT:#} {advice}")?;
    lines.try_for_each(|command| writeln!(out, "      {}", Escaped(command)))
}
