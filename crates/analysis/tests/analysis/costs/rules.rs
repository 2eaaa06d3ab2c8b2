//! What every finding has to keep to, whatever its kernel.

use wavesight_analysis::{BoundKind, Finding, Pattern, Resource, Tactic};
use wavesight_isa::{Gpu, Measurement};

use super::*;

/// Pairs of tactics that one report must never advise both of.
const OPPOSITES: [(Tactic, Tactic); 8] = [
    (Tactic::AddStage, Tactic::LessLds),
    (Tactic::AddStage, Tactic::FewerRegisters),
    (Tactic::Prefetch, Tactic::FewerRegisters),
    (Tactic::Unroll, Tactic::FewerRegisters),
    (Tactic::HoistLoads, Tactic::SpreadLoads),
    (Tactic::GroupLoads, Tactic::SpreadLoads),
    (Tactic::MoreWorkPerWave, Tactic::MoreWorkgroups),
    (Tactic::MoreWorkPerWave, Tactic::FillLastRound),
];

/// The words of the advice that are spelt as counters are.
pub fn counters(report: &DispatchReport) -> Vec<&str> {
    let advice = report.findings.iter().map(|finding| &finding.advice).chain(&report.bound.advice);
    let words = advice.flat_map(|advice| advice.split([' ', ',', '.']));
    words.filter(|word| word.contains('_') && word.starts_with(char::is_uppercase)).collect()
}

#[track_caller]
pub fn assert_kept(report: &DispatchReport) {
    let (findings, bound, structure) = (&report.findings, &report.bound, &report.structure);
    let most = match bound.kind {
        _ if structure.early_exit.is_some() => 0,
        BoundKind::Unknown => 0,
        BoundKind::Short if report.instructions <= 30 * report.waves => 0,
        BoundKind::Short => 2,
        _ => 4,
    };
    assert!(findings.len() <= most, "{findings:#?}");
    assert!(findings.iter().rev().is_sorted_by_key(|one| (one.estimated_gain, one.stake_cycles)));
    assert!(
        findings
            .iter()
            .filter_map(|one| one.estimated_gain)
            .all(|gain| (0.05..1.0).contains(&gain))
    );
    assert!(report.not_advised.iter().all(|one| (0.0..0.05).contains(&one.estimated_gain)));
    let advised = |tactic| findings.iter().any(|one| one.tactics.contains(&tactic));
    for (one, other) in OPPOSITES {
        assert!(!(advised(one) && advised(other)), "{findings:#?}");
    }
    let gpu = Gpu::from_name(&report.target)
        .unwrap()
        .that_can_run(report.costs.hotspots.iter().map(|row| &*row.instruction.text));
    use Measurement::*;
    let is_known = |name: &&str| {
        let mut models = gpu.models().filter_map(|model| Gpu::from_name(model.name()));
        models.any(|it| {
            [L2Hits, BytesRead, BytesWritten, LdsBankConflicts, InstructionCacheMisses]
                .iter()
                .any(|&what| it.counters(what).contains(name))
        })
    };
    assert!(counters(report).iter().all(is_known), "{findings:#?}");
    let texts = findings.iter().flat_map(|one| [&one.title, &one.evidence, &one.advice]);
    for text in texts.chain([&bound.evidence]).chain(&bound.advice) {
        let words = Vec::from_iter(text.split([' ', ',', '.']));
        let is_false_plural =
            |pair: &[&str]| pair[0] == "1" && pair[1].ends_with('s') && pair[1] != "is";
        assert!(!Vec::from_iter(text.split(' ')).windows(2).any(is_false_plural), "{text}");
        assert!(
            !words.contains(&"NaN") && !text.contains("less time") && !text.contains("  "),
            "{text}"
        );
        assert!(report.costs.matrix.is_some() || !text.contains("matrix pipe"), "{text}");
    }
    findings.iter().for_each(|finding| assert_possible(finding, report));
}

#[track_caller]
fn assert_possible(finding: &Finding, report: &DispatchReport) {
    use Tactic::*;
    let (costs, advice) = (&report.costs, finding.advice.to_lowercase());
    assert!(!finding.tactics.is_empty() && !finding.figures.is_empty(), "{finding:#?}");
    assert!(
        finding.figures.values().all(|figure| figure.is_finite())
            && finding.share <= finding.max_gain,
        "{finding:#?}"
    );
    let row = finding
        .place
        .as_ref()
        .and_then(|place| costs.hotspots.iter().find(|row| &row.instruction == place));
    let around =
        row.and_then(|row| costs.loops.iter().find(|one| Some(one.header) == row.loop_header));
    assert!(
        around.is_some() || !["hoist", "unroll", "stage"].iter().any(|word| advice.contains(word)),
        "{finding:#?}"
    );
    assert!(
        !(finding.evidence.contains("permute") && advice.contains("bank conflict")),
        "{finding:#?}"
    );
    let (occupancy, texts) =
        (report.occupancy.as_ref(), || costs.hotspots.iter().map(|row| &row.instruction.text));
    let limits = occupancy.and_then(|it| it.limits.as_ref());
    let limits_by = |resource| {
        limits.is_some_and(|all| {
            all.by_resource
                .iter()
                .any(|it| it.resource == resource && it.waves_per_simd == all.waves_per_simd)
        })
    };
    let has_narrow = |kind: &str| {
        texts().any(|text| {
            text.contains(kind)
                && !text.starts_with(['s', 'd'])
                && !text.contains("x4 ")
                && !text.contains("b128 ")
        })
    };
    for &tactic in &finding.tactics {
        let is_possible = match tactic {
            AddStage | Prefetch if finding.figures.get("stage_lds_bytes") > Some(&0.0) => {
                let used = occupancy.and_then(|it| it.resources.lds_bytes).unwrap_or(0);
                tactic == AddStage
                    && f64::from(used) + finding.figures["stage_lds_bytes"] <= 163_840.0
            }
            Prefetch => around.is_some() && !finding.evidence.contains("previous iteration"),
            AddStage | HoistLoads | HoistArithmetic | HoistScalarLoad | StaggerWaves => {
                around.is_some()
            }
            Unroll => around.is_some_and(|around| around.pipe_utilisation < 0.85),
            WidenLoads => has_narrow("_load_"),
            WidenStores => has_narrow("_store_"),
            FewerRegisters => finding.kind == Pattern::Spills || !limits_by(Resource::Lds),
            LessLds => !limits_by(Resource::Vgprs),
            DivideExtraWork => {
                !report.instructions.is_multiple_of(report.waves)
                    || costs.hotspots.iter().any(|row| row.hits < costs.barriers[0].hits)
            }
            _ => true,
        };
        let hides_latency = !matches!(
            tactic,
            WidenLoads
                | WidenStores
                | StoreLess
                | FewerRegisters
                | MoreWorkgroups
                | FillLastRound
                | BalanceWorkgroups
        );
        assert!(
            is_possible && !(hides_latency && report.bound.kind == BoundKind::MemoryThroughput),
            "{tactic:?}: {finding:#?}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_real_capture_keeps_them() {
    let (mut reports, mut findings) = (0, 0);
    for folder in ["data/captures", "data/rgp", "data/ui-only", "cases/kernels"] {
        for path in fs::read_dir(shared(folder)).unwrap().map(|entry| entry.unwrap().path()) {
            println!("{}", path.display());
            for report in dispatches(&path) {
                assert_kept(&report);
                (reports, findings) = (reports + 1, findings + report.findings.len());
            }
        }
    }
    assert!(reports >= 190 && findings >= 50, "{reports} reports, {findings} findings");
}
