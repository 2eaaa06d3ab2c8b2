//! Chooses the findings among the drafts, so that they follow from the bound and agree with each other.

use std::cmp::Reverse;

use super::{Draft, Finding, Pattern, Tactic};
use crate::bound::{DOMINANT_FLIGHT, SATURATED};
use crate::{Bound, BoundKind};

const MOST_FINDINGS: usize = 4;
const MOST_IF_SHORT: usize = 2;
/// The least share at stake: of a pattern with one known cause, of any other, and of any other in a
/// dispatch that is short or has a unit as its bound.
const LEAST_SPECIFIC: f64 = 0.03;
const LEAST_GENERAL: f64 = 0.05;
const LEAST_BESIDE_BOUND: f64 = 0.1;

impl Pattern {
    /// Whether it has one known cause, which makes its advice surer than that of other patterns.
    fn is_specific(self) -> bool {
        use Pattern::*;
        matches!(
            self,
            Lockstep
                | SlowWave
                | NeedlessWait
                | RangeFixup
                | HazardNops
                | Spills
                | StoreDrain
                | IdleGpu
                | Tail
        )
    }

    /// Whether its advice can help a kernel that has `bound`.
    fn follows_from(self, bound: &Bound) -> bool {
        use Pattern::*;
        let is_saturated = bound.shares.is_some_and(|shares| shares.busiest().1 >= SATURATED);
        match (self, bound.kind) {
            (IdleGpu | Tail | SmallLaunch | Registers | LdsSize, BoundKind::Short) => false,
            (IdleGpu | Tail, _)
            | (Spills | BackPressure | StoreDrain, BoundKind::MemoryThroughput) => true,
            (_, BoundKind::MemoryThroughput) => false,
            (
                LdsBound | VectorWork | Dependencies | ScalarWork | Gaps | HazardNops | RangeFixup,
                BoundKind::MemoryLatency,
            ) => bound.shares.is_some_and(|shares| shares.flight < DOMINANT_FLIGHT),
            // A slow wave loads one SIMD, which may then be the bound.
            (SlowWave, _)
            | (RangeFixup | VectorWork, BoundKind::Valu)
            | (LdsBound, BoundKind::Lds)
            | (BackPressure | Spills, BoundKind::L1) => true,
            (_, kind) => !(kind.is_unit() && is_saturated),
        }
    }
}

/// `draft` with only the advice that `bound` admits, unless that leaves none or too little is at stake.
pub(super) fn admit(mut draft: Draft, bound: &Bound) -> Option<Draft> {
    let Finding { kind, share, .. } = draft.finding;
    let least = match bound.kind {
        BoundKind::Short if kind != Pattern::HazardNops => LEAST_BESIDE_BOUND,
        _ if kind.is_specific() => LEAST_SPECIFIC,
        bound if bound.is_unit() => LEAST_BESIDE_BOUND,
        _ => LEAST_GENERAL,
    };
    draft.advice.retain(|&(tactic, _)| match bound.kind {
        BoundKind::MemoryThroughput => tactic.relieves_memory(),
        // The time of a short dispatch is mostly the life of one wave.
        BoundKind::Short => !matches!(tactic, Tactic::MoreWorkPerWave | Tactic::StoreLess),
        _ => true,
    });
    (share >= least && kind.follows_from(bound) && !draft.advice.is_empty()).then_some(draft)
}

/// The findings, by their stake. Specific patterns get their places first, and no finding advises
/// the opposite of one that got its place earlier.
pub(super) fn findings(mut drafts: Vec<Draft>, bound: &Bound) -> Vec<Finding> {
    drafts.sort_by_key(|draft| {
        Reverse((draft.finding.kind.is_specific(), draft.finding.stake_cycles))
    });
    let most = if bound.kind == BoundKind::Short { MOST_IF_SHORT } else { MOST_FINDINGS };
    let mut findings = Vec::<Finding>::new();
    for Draft { mut finding, mut advice, .. } in drafts {
        let advised = || findings.iter().flat_map(|one| &one.tactics);
        advice.retain(|(tactic, _)| !advised().any(|earlier| earlier.opposes(*tactic)));
        finding.advise(advice);
        if !finding.tactics.is_empty() && findings.len() < most {
            findings.push(finding);
        }
    }
    findings.sort_by_key(|finding| Reverse(finding.stake_cycles));
    findings
}
