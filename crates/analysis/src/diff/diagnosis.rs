//! How the bound and the findings of a kernel changed.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Bound, BoundKind, DispatchAnalysis, Finding, Pattern, Shares};

/// What bounds a kernel in both captures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BoundChange {
    /// In the first.
    pub before: BriefBound,
    /// In the second.
    pub after: BriefBound,
}

/// The bound of a typical launch, as its report has it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BriefBound {
    /// The verdict.
    pub kind: BoundKind,
    /// The figures behind it; null if they could not be measured.
    pub shares: Option<Shares>,
}

/// A finding of a typical launch, as its report has it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReportedFinding {
    /// The pattern, by which the findings of two captures are paired.
    pub kind: Pattern,
    /// The pattern in a few words.
    pub title: String,
    /// The fraction of the resident cycles at stake.
    pub share: f64,
}

impl BriefBound {
    pub(super) fn of(bound: &Bound) -> Self {
        Self { kind: bound.kind, shares: bound.shares }
    }
}

/// The findings that only the second launch has, those that only the first has, and those of the
/// second that both have. There are none unless both launches were searched for findings.
pub(super) fn findings(sides: [&DispatchAnalysis; 2]) -> [Vec<ReportedFinding>; 3] {
    if !sides.iter().all(|side| side.bound.admits_findings(&side.structure)) {
        return Default::default();
    }
    let [old, new] = sides.map(|side| &side.findings[..]);
    let those = |own: &[Finding], others: &[Finding], is_shared: bool| {
        own.iter()
            .filter(|one| others.iter().any(|other| other.kind == one.kind) == is_shared)
            .map(|one| ReportedFinding {
                kind: one.kind,
                title: one.title.clone(),
                share: one.share,
            })
            .collect()
    };
    [those(new, old, false), those(old, new, false), those(new, old, true)]
}
