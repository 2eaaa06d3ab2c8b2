//! What to try first: patterns in a dispatch's costs, ranked by the SIMD time at stake.
//!
//! Each rule looks for one pattern and groups the instructions that share it.

mod memory;
mod scratch;
mod shape;
pub mod words;
mod work;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_isa::{Gpu, Measurement};
use wavesight_model::Phase;
use wavesight_sqtt::Pc;

use crate::{Entry, InstructionRef, Occupancy, Pipe, Profile, RowCost, fraction};

const MAX_FINDINGS: usize = 5;

const RULES: &[fn(&Case<'_>) -> Option<Finding>] = &[
    shape::occupancy,
    shape::tail,
    memory::spills,
    memory::back_pressure,
    memory::late_load,
    memory::lds,
    memory::scalar_wait,
    work::barrier,
    work::vector_work,
    work::dependencies,
    work::scalar_work,
    work::gaps,
];

/// One reason why a kernel is slow.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The pattern.
    pub kind: Pattern,
    /// The pattern in a few words.
    pub title: String,
    /// The costliest instruction that shows it; null if it concerns the whole launch.
    pub place: Option<Arc<InstructionRef>>,
    /// The resident cycles at stake, by which findings are ranked. Those of two can overlap.
    pub stake_cycles: u64,
    /// The most of the resident cycles, as a fraction, that removing it entirely could save.
    pub max_gain: f64,
    /// What was measured.
    pub evidence: String,
    /// The numbers behind `evidence`. A name ends in its unit: `_cycles`, `_share` for a fraction
    /// from 0 to 1, or the thing that it counts.
    pub figures: BTreeMap<&'static str, f64>,
    /// What to try.
    pub advice: String,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pattern {
    /// Vector-memory instructions stall at issue.
    BackPressure,
    /// Waves wait for vector memory.
    LateLoad,
    /// Waves stall on LDS or wait for it.
    LdsBound,
    /// Waves wait for scalar memory.
    ScalarWait,
    /// Waves stall on scratch memory or wait for it.
    Spills,
    /// The same wave of a workgroup keeps the others waiting at a barrier.
    SlowWave,
    /// Waves wait at barriers, and no one wave is to blame.
    Barriers,
    /// Vector arithmetic runs while the matrix pipe idles.
    VectorWork,
    /// Arithmetic stalls although its pipe is idle.
    Dependencies,
    /// Scalar instructions, branches and no-ops run while the pipe idles.
    ScalarWork,
    /// No wave has an instruction to issue.
    Gaps,
    /// Registers keep out the waves that could cover the waits.
    Registers,
    /// The LDS size keeps them out.
    LdsSize,
    /// More waves would fit than the launch supplies.
    SmallLaunch,
    /// Compute units stand empty while others still run.
    Tail,
    /// The pipe idles before the first loop.
    Prologue,
    /// The pipe idles after the last loop.
    Epilogue,
}

/// What the rules look at.
struct Case<'a> {
    costs: &'a Profile,
    pipe: &'a Pipe,
    occupancy: Option<&'a Occupancy>,
    /// `None` if it is newer than the tables.
    gpu: Option<Gpu>,
    /// The instructions that reach scratch memory.
    scratch: FxHashSet<Pc>,
    /// The instructions that no finding about a whole phase has claimed.
    rows: Vec<&'a RowCost>,
}

/// Instructions that share a pattern.
struct Group<'a> {
    /// By their stake, largest first.
    rows: Vec<&'a RowCost>,
    stake: u64,
}

/// The findings of a dispatch, from its untruncated `costs`. `target` names its GPU.
pub(crate) fn of(costs: &Profile, occupancy: Option<&Occupancy>, target: &str) -> Vec<Finding> {
    // Without the cycles of every matrix instruction, busy time would be blamed as idle.
    let usable = |pipe: &&Pipe| pipe.unknown_opcodes.is_empty() && !costs.rows.is_empty();
    let Some(pipe) = costs.pipe().filter(usable) else { return Vec::new() };
    let gpu = Gpu::from_name(target);
    let executed = costs.rows.iter().map(|row| (row.instruction.pc, row.semantics));
    let scratch =
        scratch::accesses(executed, gpu, occupancy.and_then(|it| it.resources.scratch_bytes));
    let mut case = Case { costs, pipe, occupancy, gpu, scratch, rows: costs.rows.iter().collect() };
    let matters =
        |one: &Finding| fraction(one.stake_cycles, pipe.resident_cycles) >= Finding::MIN_STAKE;
    let mut findings = Vec::new();
    for phase in [Phase::Before, Phase::After] {
        if let Some(finding) = shape::outside_loops(&case, phase).filter(matters) {
            findings.push(finding);
            case.rows.retain(|row| row.phase != phase);
        }
    }
    findings.extend(RULES.iter().filter_map(|rule| rule(&case)).filter(matters));
    findings.sort_by_key(|finding| Reverse(finding.stake_cycles));
    findings.truncate(MAX_FINDINGS);
    findings
}

impl<'a> Case<'a> {
    /// The instructions to which `stake` gives anything; `None` if there are none.
    fn group(&self, stake: impl Fn(&RowCost) -> u64) -> Option<Group<'a>> {
        let mut rows = Vec::from_iter(self.rows.iter().copied().filter(|row| stake(row) > 0));
        rows.sort_by_key(|row| Reverse(stake(row)));
        let stake = rows.iter().map(|row| stake(row)).sum();
        (!rows.is_empty()).then_some(Group { rows, stake })
    }

    /// A finding without words. `entries` are the states that the instructions of `group` are in.
    fn finding(&self, kind: Pattern, group: &Group<'_>, entries: &[Entry]) -> Finding {
        let own =
            group.sum(|row| (row.cycles + row.idle_cycles).saturating_sub(row.covered_cycles));
        let bound = self.idle_with_any(entries).min(own).max(group.stake);
        Finding {
            place: Some(group.rows[0].instruction.clone()),
            ..self.placeless(kind, group.stake, bound)
        }
    }

    fn placeless(&self, kind: Pattern, stake_cycles: u64, bound: u64) -> Finding {
        Finding {
            kind,
            title: String::new(),
            place: None,
            stake_cycles,
            max_gain: fraction(bound, self.pipe.resident_cycles).min(1.0),
            evidence: String::new(),
            figures: BTreeMap::new(),
            advice: String::new(),
        }
    }

    /// The idle cycles in which some wave was in one of `entries`.
    fn idle_with_any(&self, entries: &[Entry]) -> u64 {
        let rows = self.pipe.coincidences.iter();
        let rows = rows.filter(|row| row.states.iter().any(|state| entries.contains(state)));
        rows.map(|row| row.idle_cycles).sum()
    }

    /// `cycles` as a share of wave life, in words.
    fn share(&self, cycles: u64) -> String {
        format!("{} of wave time", words::percent(cycles, self.costs.wave_cycles))
    }

    /// `cycles` as a figure, which is their share of wave life.
    fn wave_share(&self, cycles: u64) -> (&'static str, f64) {
        ("wave_time_share", fraction(cycles, self.costs.wave_cycles))
    }

    /// A sentence that says `what` a trace lacks, and names this GPU's counters for it if it can.
    fn not_traced(&self, what: &str, measurement: Measurement) -> String {
        match self.gpu.map_or(&[][..], |gpu| gpu.counters(measurement)) {
            [] => format!("A trace does not show {what}."),
            [name] => format!("A trace does not show {what}; the counter {name} does."),
            names => {
                format!("A trace does not show {what}; the counters {} do.", words::list(names))
            }
        }
    }

    fn unit(&self) -> &'static str {
        if self.costs.matrix.is_some() { "matrix pipe" } else { "VALU" }
    }
}

impl Group<'_> {
    fn sum(&self, value: impl Fn(&RowCost) -> u64) -> u64 {
        self.rows.iter().map(|row| value(row)).sum()
    }
}

impl Finding {
    /// A pattern with less than this share of the resident cycles at stake is not worth reporting.
    pub const MIN_STAKE: f64 = 0.05;

    fn with(mut self, figures: impl IntoIterator<Item = (&'static str, f64)>) -> Self {
        self.figures.extend(figures);
        self
    }

    fn says(self, title: impl Into<String>, evidence: String, advice: impl Into<String>) -> Self {
        Self { title: title.into(), evidence, advice: advice.into(), ..self }
    }
}

/// The part of `cycles`, which are `row`'s, that lies before its issue.
fn stalled_part(row: &RowCost, cycles: u64) -> u64 {
    (u128::from(cycles) * u128::from(row.stall_cycles) / u128::from(row.cycles.max(1))) as u64
}
