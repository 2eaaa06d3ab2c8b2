//! The answer alone, as data for an agent.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::check::Kind;
use wavesight_analysis::{
    Bound, CounterFigures, DispatchReport, EarlyExit, Finding, Pattern, Report, Tactic, Time, Work,
};

use super::places;
use crate::layout::{self, WIDTH};

/// The JSON of one dispatch has at most this many bytes. The rest of 4,000 is for what surrounds it.
const MOST_BYTES: usize = 3_750;
/// Its fractions have this many significant digits.
const DIGITS: usize = 4;

/// The result of `wavesight report --summary`.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// Whether the capture can be trusted.
    pub sound: bool,
    /// The kinds of its problems, which `check` describes.
    pub problems: Vec<Kind>,
    /// Every selected dispatch that ran a wave on a traced engine, by process and then launch.
    pub dispatches: Vec<DispatchAnswer>,
}

/// The answer for one dispatch. The fields are those of the report.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DispatchAnswer {
    dispatch: String,
    /// Its kernel's name, within 100 columns.
    kernel: String,
    target: String,
    time: Time,
    early_exit: Option<EarlyExit>,
    bound: Bound,
    work: Option<Work>,
    /// The name of the GPU, if a file describes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu: Option<&'static str>,
    /// What follows from its hardware counters, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pmc: Option<CounterFigures>,
    findings: Vec<BriefFinding>,
    /// Whether the last findings are left out for their size.
    findings_truncated: bool,
    /// The tactics that a replay predicts to gain under 5%.
    not_advised: Vec<Tactic>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct BriefFinding {
    kind: Pattern,
    /// The address of its instruction, if it has one.
    address: Option<u64>,
    /// That instruction with its source line, in words.
    at: Option<String>,
    estimated_gain: Option<f64>,
    share: f64,
    evidence: String,
    figures: BTreeMap<&'static str, f64>,
    advice: String,
    tactics: Vec<Tactic>,
}

impl Summary {
    /// The answers of `report`.
    pub fn of(report: &Report) -> Self {
        let mut problems = Vec::new();
        for one in report
            .check
            .findings
            .iter()
            .filter(|one| one.severity == wavesight_analysis::check::Severity::Problem)
        {
            problems.extend((!problems.contains(&one.kind)).then_some(one.kind));
        }
        Self {
            sound: report.check.sound,
            problems,
            dispatches: report.dispatches.iter().map(DispatchAnswer::of).collect(),
        }
    }

    /// Its JSON with the schema's version, on one line and with short numbers.
    pub fn to_json(&self) -> String {
        compact(crate::versioned(self))
    }
}

impl DispatchAnswer {
    fn of(one: &DispatchReport) -> Self {
        let mut answer = Self {
            dispatch: one.dispatch.clone(),
            kernel: layout::kernel_name(&one.kernel, WIDTH),
            target: one.target.clone(),
            time: one.time,
            early_exit: one.structure.early_exit,
            bound: one.bound.clone(),
            work: one.work.clone(),
            gpu: one.side.gpu.as_ref().map(|gpu| gpu.name),
            pmc: one.side.pmc.as_ref().map(|pmc| pmc.figures),
            findings: one.findings.iter().map(BriefFinding::of).collect(),
            findings_truncated: false,
            not_advised: one.not_advised.iter().map(|it| it.tactic).collect(),
        };
        while compact(&answer).len() > MOST_BYTES && answer.findings.pop().is_some() {
            answer.findings_truncated = true;
        }
        answer
    }
}

impl BriefFinding {
    fn of(finding: &Finding) -> Self {
        let Finding {
            kind, place, estimated_gain, share, evidence, figures, advice, tactics, ..
        } = finding.clone();
        let (address, at) = place.map(|it| (it.place.address, places::brief(&it))).unzip();
        Self { kind, address, at, estimated_gain, share, evidence, figures, advice, tactics }
    }
}

fn compact(value: impl Serialize) -> String {
    struct ShortNumbers;
    impl serde_json::ser::Formatter for ShortNumbers {
        fn write_f64<W: ?Sized + std::io::Write>(
            &mut self,
            out: &mut W,
            value: f64,
        ) -> std::io::Result<()> {
            let whole_digits =
                (value.abs().max(1.0).log10() as usize + 1) - usize::from(value.abs() < 1.0);
            let scale = 10_f64.powi(DIGITS.saturating_sub(whole_digits) as i32);
            write!(out, "{}", (value * scale).round() / scale)
        }
    }
    let mut bytes = Vec::new();
    let written =
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, ShortNumbers));
    written.expect("a summary has only text for keys, and memory takes any write");
    String::from_utf8_lossy(&bytes).into_owned()
}
