//! The findings, which say what to try.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::{BoundKind, DispatchReport, Tactic};

use super::places;
use crate::layout::{self, WIDTH};
use crate::sheet::{Cell, Section};
use crate::style::{GOOD, HEADING, WARNING};
use crate::what_if::{ASSUMPTION, gain};
use crate::{FrontEnd, Hint};

const INDENT: &str = "     ";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Advice {
    heading: Section,
    items: Vec<AdviceItem>,
    /// What a replay has to add; empty if nothing.
    remark: String,
    #[serde(skip)]
    is_replayed: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct AdviceItem {
    title: String,
    /// The predicted gain or else the share of time at stake, as text and for a bar, and which it is.
    figure: String,
    figure_share: f64,
    meaning: String,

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
        let has_gains = one.findings.iter().any(|finding| finding.estimated_gain.is_some());
        let heading = match one.findings[..] {
            // Without the shares of the bound, no pattern was looked for.
            [] if one.bound.shares.is_none() => Section::new(
                "Findings",
                match one.unplaced_instructions {
                    0 => "cannot tell from what the capture holds",
                    _ => "cannot tell, since instructions are not matched to code",
                },
            ),
            [] if !one.not_advised.is_empty() => {
                Section::new("No findings", "no change that a pattern suggests would gain 5%")
            }
            [] => Section::new(
                "No findings",
                "no known pattern calls for a change that this code allows",
            ),
            _ if has_gains => Section::new(
                "Findings",
                "by predicted gain, then by the share of time at stake, which is no prediction",
            ),
            _ => Section::new("Findings", "by the share of time at stake, which is not the gain"),
        };
        let unadvised = one.not_advised.iter().map(|it| {
            format!(
                "{} ({})",
                it.title.trim_end_matches(", at best").to_lowercase().replace("lds", "LDS"),
                gain(it.estimated_gain)
            )
        });
        let remarks = [
            (!one.not_advised.is_empty()).then(|| {
                format!("Predicted to gain under 5%: {}.", Vec::from_iter(unadvised).join("; "))
            }),
            has_gains.then(|| ASSUMPTION.into()),
            one.replay.as_ref().and_then(|fit| {
                Some(format!("No gain is predicted. {}", fit.cannot_predict.as_ref()?))
            }),
        ];
        let remark = Vec::from_iter(remarks.into_iter().flatten()).join(" ");
        let whole = |fraction: f64| format!("{:.0}", 100.0 * fraction);
        let items = one.findings.iter().map(|finding| AdviceItem {
            title: finding.title.clone(),
            figure: whole(finding.estimated_gain.unwrap_or(finding.share)) + "%",
            figure_share: finding.estimated_gain.unwrap_or(finding.share),
            meaning: match finding.gain_range.map(|range| range.map(whole)) {
                Some(_)
                    if matches!(
                        finding.tactics[0],
                        Tactic::SpreadLoads | Tactic::ReadLdsEarlier
                    ) =>
                {
                    "gain at best".into()
                }
                Some([least, most]) if least != most => {
                    format!("predicted gain ({least}% to {most}%)")
                }
                Some(_) => "predicted gain".into(),
                None => "at stake".into(),
            },
            place: finding
                .place
                .as_ref()
                .map(|instruction| Cell::at(instruction.place, places::brief(instruction))),
            evidence: finding.evidence.clone(),
            advice: finding.advice.clone(),
        });
        Some(Self {
            heading,
            items: items.collect(),
            remark,
            is_replayed: has_gains || !one.not_advised.is_empty(),
        })
    }

    pub fn write(&self, out: &mut impl Write, front: FrontEnd) -> io::Result<()> {
        self.heading.write(out, front)?;
        let wrap = |text: &str| layout::wrap(text, INDENT.len(), INDENT);
        for (item, rank) in self.items.iter().zip(1..) {
            let stake = format!("{} {}", item.figure, item.meaning);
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
        let remark = (!self.remark.is_empty()).then(|| self.remark.clone());
        let hint = self.is_replayed.then_some(Hint::WhatIf);
        Section::default().paragraphs(remark).hints(hint).write_body(out, front)
    }
}
