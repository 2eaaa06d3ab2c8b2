//! The findings, which end the report.

use std::io::{self, Write};

use wavesight_analysis::DispatchReport;

use super::heading;
use super::places;
use crate::layout::{self, WIDTH};
use crate::style::{FAINT, GOOD, HEADING, WARNING};

const INDENT: &str = "     ";

pub fn write(out: &mut impl Write, one: &DispatchReport) -> io::Result<()> {
    let Some(pipe) = one.costs.pipe().filter(|_| !one.costs.hotspots.is_empty()) else {
        return Ok(());
    };
    if !pipe.unknown_opcodes.is_empty() {
        return heading(out, "No findings", "they need the cycles of every matrix instruction");
    }
    if one.findings.is_empty() {
        return heading(out, "No findings", "no known pattern has 5% of SIMD time at stake");
    }
    heading(out, "Findings", "by the SIMD time at stake; their gains overlap")?;
    for (finding, rank) in one.findings.iter().zip(1..) {
        let stake = 100.0 * finding.stake_cycles as f64 / pipe.resident_cycles.max(1) as f64;
        let gain =
            format!("{stake:.0}% at stake, up to {:2.0}% less time", 100.0 * finding.max_gain);
        let room = WIDTH - INDENT.len() - gain.len() - 2;
        let title = layout::clip(&finding.title, room);
        writeln!(out, "  {HEADING}{rank}. {title:room$}{HEADING:#}  {WARNING}{gain}{WARNING:#}")?;
        let place = finding.place.as_ref().map(|spot| {
            format!("{} at {}. ", places::brief(spot), places::at(spot.place.address, &spot.source))
        });
        let evidence = place.unwrap_or_default() + &finding.evidence;
        writeln!(out, "{INDENT}{}", layout::wrap(&evidence, INDENT.len(), INDENT))?;
        writeln!(
            out,
            "   {GOOD}→{GOOD:#} {}",
            layout::wrap(&finding.advice, INDENT.len(), INDENT)
        )?;
    }
    let next =
        "`wavesight annotate` shows the listing with these costs; --top lengthens the lists.";
    writeln!(out, "  {FAINT}{next}{FAINT:#}")
}
