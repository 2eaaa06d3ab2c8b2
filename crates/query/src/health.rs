//! Prints what checking a capture found, for `check` and at the head of other commands.

use std::io::{self, Write};

use wavesight_analysis::WaveCounts;
use wavesight_analysis::check::{Diagnostic, Health, Severity};

use crate::layout::{self, count, number};
use crate::style::{BAD, Escaped, FAINT, GOOD, WARNING};
use crate::{FrontEnd, Warning};

/// How many findings head the output of a command other than `check`.
pub const BRIEF: usize = 4;

/// Writes the verdict, then the first `limit` findings with their remedies.
pub fn write(
    out: &mut impl Write,
    health: &Health,
    limit: usize,
    front: FrontEnd,
) -> io::Result<()> {
    let (style, verdict) = match (health.sound, health.waves_by_status.with_instructions()) {
        (true, _) => (GOOD, "The capture is sound"),
        (false, 0) => (BAD, "The capture has no instructions"),
        (false, _) => (BAD, "The capture has problems"),
    };
    writeln!(
        out,
        "{style}{verdict}{style:#}: {}",
        layout::wrap(&summary(health), verdict.len() + 2, "  ")
    )?;
    for finding in health.findings.iter().take(limit) {
        write_finding(out, finding, front)?;
    }
    match health.findings.len().saturating_sub(limit) {
        0 => Ok(()),
        more => writeln!(
            out,
            "{FAINT}{}{FAINT:#}",
            Warning::Omitted { omitted: more, total: health.findings.len() }.words(front)
        ),
    }
}

fn summary(health: &Health) -> String {
    let waves = &health.waves_by_status;
    let mut parts = vec![count(health.traces, "trace"), count(waves.complete, "complete wave")];
    parts.extend(left_out(waves));
    if waves.no_instructions > 0 {
        parts.push(format!("{} without instructions", count(waves.no_instructions, "wave")));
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
pub fn left_out(waves: &WaveCounts) -> Vec<String> {
    let causes = [
        (waves.cut, "cut short"),
        (waves.lost_data, "with lost data"),
        (waves.unplaced, "not matched to code"),
        (waves.unread, "without a file"),
    ];
    let present = causes.into_iter().filter(|&(waves, _)| waves > 0);
    present.map(|(waves, cause)| format!("{} {cause}", number(waves))).collect()
}

fn write_finding(out: &mut impl Write, finding: &Diagnostic, front: FrontEnd) -> io::Result<()> {
    let (style, label) = match finding.severity {
        Severity::Problem => (BAD, "problem:"),
        Severity::Note => (WARNING, "note:"),
    };
    writeln!(out, "{style}{label}{style:#} {}", Escaped(&finding.file))?;
    writeln!(out, "  {}", layout::wrap(&finding.message, 2, "  "))?;
    // A command has a line of its own, unbroken, so that it can be copied.
    let mut lines = finding.remedy.words(front).splitn(2, '\n');
    let advice = layout::wrap(lines.next().unwrap_or_default(), 4, "    ");
    writeln!(out, "  {FAINT}→{FAINT:#} {advice}")?;
    lines.try_for_each(|command| writeln!(out, "      {}", Escaped(command)))
}
