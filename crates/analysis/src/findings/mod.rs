//! What to try first: patterns in a dispatch's costs that follow from its bound.
//!
//! | Module | Job |
//! |---|---|
//! | `case` | What the rules look at, and the drafts that they make |
//! | `loads`, `memory`, `schedule`, `arithmetic`, `shape` | The rules. Each looks for one pattern |
//! | `tactic` | The changes that a rule can advise, and which of them are opposites |
//! | `stage`, `plan` | What another pipeline stage takes, and the edits that a replay can try |
//! | `choose` | Which drafts the bound admits, and which become the findings |

mod arithmetic;
mod case;
mod choose;
mod loads;
mod memory;
mod plan;
mod schedule;
mod scratch;
mod shape;
mod stage;
mod tactic;
pub mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::LoopId;

pub(crate) use self::case::Subject;
use self::case::{Case, Draft, Group};
pub(crate) use self::plan::plan;
pub use self::tactic::Tactic;
use crate::{BoundKind, InstructionRef};

type Rule = fn(&Case<'_>) -> Option<Draft>;

/// A rule does not see the instructions that the finding of an earlier one explains.
const RULES: &[Rule] = &[
    shape::idle_gpu,
    shape::tail,
    shape::occupancy,
    memory::spills,
    memory::store_drain,
    schedule::lockstep,
    schedule::needless_wait,
    arithmetic::range_fixup,
    arithmetic::hazard_nops,
    shape::prologue,
    shape::epilogue,
    loads::late_load,
    loads::scalar_wait,
    memory::back_pressure,
    memory::lds,
    schedule::barrier,
    arithmetic::vector_work,
    arithmetic::dependencies,
    arithmetic::scalar_work,
    arithmetic::gaps,
];

/// Waves that run no more instructions than this leave nothing to tune, unless the dispatch is long
/// because it has many rounds of them.
const TRIVIAL_INSTRUCTIONS: f64 = 30.0;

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
    /// The fraction of the kernel's time that a replay predicts its first tactic to save; null if
    /// there is no prediction. Findings with one come first, by it.
    pub estimated_gain: Option<f64>,
    /// The least and the most that it predicts.
    pub gain_range: Option<[f64; 2]>,
    /// The resident cycles at stake, by which the others are ranked. Those of two can overlap.
    pub stake_cycles: u64,
    /// `stake_cycles` as a fraction of the resident cycles. It is a measurement, not a gain.
    pub share: f64,
    /// An upper bound on the fraction of the resident cycles that removing it entirely could save.
    /// It is not a prediction: real gains are often far smaller.
    pub max_gain: f64,
    /// What was measured.
    pub evidence: String,
    /// The numbers behind `evidence`. A name ends in its unit: `_cycles`, `_share` for a fraction
    /// from 0 to 1, or the thing that it counts.
    pub figures: BTreeMap<&'static str, f64>,
    /// What to try.
    pub advice: String,
    /// The changes that `advice` names, in its order.
    pub tactics: Vec<Tactic>,
    /// The sentence of each tactic, and what follows them all.
    #[serde(skip)]
    pub(crate) sentences: Vec<String>,
    #[serde(skip)]
    remark: String,
    /// The loops that hold `place`.
    #[serde(skip)]
    pub(crate) loops: Vec<LoopId>,
}

/// A change that a pattern suggests, but that a replay predicts to gain under 5%.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnadvisedChange {
    /// The pattern.
    pub kind: Pattern,
    /// The change.
    pub tactic: Tactic,
    /// The change in a few words.
    pub title: &'static str,
    /// The fraction of the kernel's time that it would save; 0 if it would save none.
    pub estimated_gain: f64,
}

impl Finding {
    /// Makes these tactics, each with its sentence, its advice.
    pub(crate) fn advise(&mut self, advice: impl IntoIterator<Item = (Tactic, String)>) {
        (self.tactics, self.sentences) = advice.into_iter().unzip();
        self.advice = self.sentences.join(" ") + &self.remark;
    }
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
    /// The waves of a SIMD load together and compute together.
    Lockstep,
    /// A wait drains loads into LDS before a read of LDS, with no barrier between.
    NeedlessWait,
    /// Exponentials or logarithms come with instructions that scale denormals.
    RangeFixup,
    /// Register dependencies force no-ops and gaps.
    HazardNops,
    /// Waves have ended their work, and wait for their stores.
    StoreDrain,
    /// Compute units run no wave at all.
    IdleGpu,
}

/// The findings of a dispatch.
pub(crate) fn of(subject: Subject<'_>) -> Vec<Finding> {
    let Subject { bound, structure, .. } = subject;
    let instructions =
        structure.wave_classes.first().map_or(f64::INFINITY, |main| main.instructions_per_wave);
    let is_trivial = (bound.kind == BoundKind::Short || structure.rounds.len() <= 1)
        && instructions <= TRIVIAL_INSTRUCTIONS;
    if is_trivial || !bound.admits_findings(structure) {
        return Vec::new();
    }
    let Some(mut case) = Case::new(subject) else { return Vec::new() };
    let mut drafts = Vec::new();
    for rule in RULES {
        if let Some(draft) = rule(&case).and_then(|draft| choose::admit(draft, bound)) {
            case.rows.retain(|row| !draft.explains.contains(&row.id));
            drafts.push(draft);
        }
    }
    choose::findings(drafts, bound)
}
