//! How the bound and the findings changed, in words.

use wavesight_analysis::diff::{BoundChange, Comparison, ReportedFinding};
use wavesight_analysis::{BoundKind, Shares};

use crate::layout::share;

/// Each fact about `pair` after its subject. There are none if the two do not compare.
pub fn facts(pair: &Comparison) -> Vec<(&'static str, String)> {
    let Some(change) = &pair.bound else { return Vec::new() };
    let mut facts = vec![("Bound", bound(change))];
    if !pair.findings_gone.is_empty() {
        let has_changed = change.before.kind != change.after.kind;
        let doubt = if has_changed { " Another bound can hide a cause that remains." } else { "" };
        facts.push(("No longer reported", titles(&pair.findings_gone) + doubt));
    }
    if !pair.findings_came.is_empty() {
        facts.push(("Newly reported", titles(&pair.findings_came)));
    }
    if facts.len() == 1 && !pair.findings_kept.is_empty() {
        facts.push(("Findings", "the same kinds are reported for both.".into()));
    }
    facts
}

fn titles(findings: &[ReportedFinding]) -> String {
    Vec::from_iter(findings.iter().map(|one| format!("{}.", one.title))).join(" ")
}

fn bound(BoundChange { before, after, .. }: &BoundChange) -> String {
    let (old, new) = (before.kind, after.kind);
    if [old, new].contains(&BoundKind::Unknown) {
        return match (old, new) {
            _ if old == new => "unknown in both.".into(),
            (BoundKind::Unknown, _) => format!("unknown in A, and {new} in B."),
            _ => format!("{old} in A, and unknown in B."),
        };
    }
    let verdict =
        if old == new { format!("{old}, unchanged.") } else { format!("{old} → {new}.") };
    let shares = before.shares.zip(after.shares).map(<[_; 2]>::from);
    verdict + &shares.and_then(|shares| evidence([old, new], shares)).unwrap_or_default()
}

/// A space and a sentence with the share that decides between `kinds`, which is that of the first
/// rule that gives either.
fn evidence(kinds: [BoundKind; 2], shares: [Shares; 2]) -> Option<String> {
    if kinds.contains(&BoundKind::Short) {
        return None;
    }
    let unit = kinds.into_iter().rfind(|kind| kind.is_unit());
    let (subject, both) = if kinds.contains(&BoundKind::MemoryThroughput) {
        ("The queue to memory is full".into(), shares.map(|side| side.full))
    } else if let Some(unit) = unit {
        let busy = |side: Shares| side.units().into_iter().find(|it| it.0 == unit).map(|it| it.1);
        (format!("The {unit} works"), [busy(shares[0])?, busy(shares[1])?])
    } else if kinds.contains(&BoundKind::MemoryLatency) {
        ("A request to memory holds up a wave".into(), shares.map(|side| side.flight))
    } else {
        return None;
    };
    let [old, new] = both.map(share);
    let change = if old == new { old } else { format!("{old} → {new}") };
    Some(format!(" {subject} for {change} of the time."))
}
