//! The findings, which say what to try.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::{BoundKind, DispatchReport};

use super::places;
use crate::FrontEnd;
use crate::layout::{self, WIDTH};
use crate::sheet::{Cell, Section};
use crate::style::{GOOD, HEADING, WARNING};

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

    /// A finding about the whole launch has none.
    place: Option<Cell>,
    evidence: String,
    advice: String,
}

impl Advice {
    pub fn of(one: &DispatchReport) -> Option<Self> {
        if one.findings.is_empty()
            && (one.structure.early_exit.is_some() || one.bound.kind == BoundKind::Unknown)
        {
            return None;
        }
        let heading = match one.findings[..] {
            [] => Section::new(
                "No findings",
                "no known pattern calls for a change that this code allows",
            ),
            _ => Section::new("Findings", "by the share of time at stake, which is not the gain"),
        };
        let items = one.findings.iter().map(|finding| AdviceItem {
            title: finding.title.clone(),
            stake: format!("{:.0}%", 100.0 * finding.share),
            stake_share: finding.share,
            place: finding
                .place
                .as_ref()
                .map(|instruction| Cell::at(instruction.place, places::brief(instruction))),
            evidence: finding.evidence.clone(),
            advice: finding.advice.clone(),
        });
        Some(Self { heading, items: items.collect() })
    }

    pub fn write(&self, out: &mut impl Write, front: FrontEnd) -> io::Result<()> {
        self.heading.write(out, front)?;
        let wrap = |text: &str| layout::wrap(text, INDENT.len(), INDENT);
        for (item, rank) in self.items.iter().zip(1..) {
            let stake = format!("{} at stake", item.stake);
            let room = WIDTH - INDENT.len() - stake.len() - 2;
            let title = layout::clip(&item.title, room);
            writeln!(
                out,
                "  {HEADING}{rank}. {title:room$}{HEADING:#}  {WARNING}{stake}{WARNING:#}"
            )?;
            let place = item.place.as_ref().map(|place| format!("{}. ", place.text));
            writeln!(out, "{INDENT}{}", wrap(&(place.unwrap_or_default() + &item.evidence)))?;
            writeln!(out, "   {GOOD}→{GOOD:#} {}", wrap(&item.advice))?;
        }
        Ok(())
    }
}
