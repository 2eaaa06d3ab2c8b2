//! The findings, which say what to try.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::{DispatchReport, Finding};

use super::places;
use crate::layout::{self, WIDTH, fraction};
use crate::sheet::{Cell, Section, Tone};
use crate::style::{GOOD, HEADING, WARNING};
use crate::{FrontEnd, Hint, terminal};

const INDENT: &str = "     ";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Advice {
    heading: Section,
    items: Vec<AdviceItem>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct AdviceItem {
    title: String,
    /// The share of SIMD time at stake, as text and for a bar.
    stake: String,
    stake_share: f64,
    gain: String,
    /// A finding about the whole launch has none.
    place: Option<Cell>,
    evidence: String,
    advice: String,
}

impl Advice {
    pub fn of(one: &DispatchReport) -> Option<Self> {
        let pipe = one.costs.pipe().filter(|_| !one.costs.hotspots.is_empty())?;
        let heading = if !pipe.unknown_opcodes.is_empty() {
            Section::new("No findings", "they need the cycles of every matrix instruction")
        } else if one.findings.is_empty() {
            let least = 100.0 * Finding::MIN_STAKE;
            Section::new(
                "No findings",
                format!("no known pattern has {least:.0}% of SIMD time at stake"),
            )
        } else {
            Section::new("Findings", "by the SIMD time at stake; their gains overlap")
        };
        let items = one.findings.iter().map(|finding| {
            let stake_share = fraction(finding.stake_cycles, pipe.resident_cycles);
            AdviceItem {
                title: finding.title.clone(),
                stake: format!("{:.0}%", 100.0 * stake_share),
                stake_share,
                gain: format!("up to {:2.0}% less time", 100.0 * finding.max_gain),
                place: finding
                    .place
                    .as_ref()
                    .map(|instruction| Cell::at(instruction.place, places::brief(instruction))),
                evidence: finding.evidence.clone(),
                advice: finding.advice.clone(),
            }
        });
        Some(Self { heading, items: items.collect() })
    }

    pub fn write(&self, out: &mut impl Write, front: FrontEnd) -> io::Result<()> {
        self.heading.write(out, front)?;
        let wrap = |text: &str| layout::wrap(text, INDENT.len(), INDENT);
        for (item, rank) in self.items.iter().zip(1..) {
            let gain = format!("{} at stake, {}", item.stake, item.gain);
            let room = WIDTH - INDENT.len() - gain.len() - 2;
            let title = layout::clip(&item.title, room);
            writeln!(
                out,
                "  {HEADING}{rank}. {title:room$}{HEADING:#}  {WARNING}{gain}{WARNING:#}"
            )?;
            let place = item.place.as_ref().map(|place| format!("{}. ", place.text));
            writeln!(out, "{INDENT}{}", wrap(&(place.unwrap_or_default() + &item.evidence)))?;
            writeln!(out, "   {GOOD}→{GOOD:#} {}", wrap(&item.advice))?;
        }
        if self.items.is_empty() {
            return Ok(());
        }
        terminal::paragraph(out, &Cell::new(Tone::Faint, Hint::Listing.words(front)))
    }
}
