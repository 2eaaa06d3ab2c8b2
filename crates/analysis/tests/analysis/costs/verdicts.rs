//! The verdicts on real kernels. The shares were computed by an independent script.

use wavesight_analysis::{BoundKind, Delay, Pattern, Tactic};

use super::*;

fn real(name: &str) -> DispatchReport {
    let places = [
        "cases/kernels/",
        "cases/faults/",
        "data/ui-only/",
        "data/captures/",
        "data/captures/gfx950-mxfp4-",
    ];
    dispatches(
        &places
            .map(|place| shared(&format!("{place}{name}")))
            .into_iter()
            .find(|path| path.exists())
            .unwrap(),
    )
    .remove(0)
}

fn kinds(report: &DispatchReport) -> Vec<Pattern> {
    report.findings.iter().map(|finding| finding.kind).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn real_kernels_have_their_worked_bounds() {
    use BoundKind::*;
    for (name, expected, kind) in [
        ("m128-v0", [24.1, 24.5, 27.3, 19.0, 50.6, 10.8], MemoryLatency),
        ("m128-v1", [27.4, 27.9, 31.0, 42.5, 61.4, 4.2], MemoryThroughput),
        ("bn64-v0", [5.3, 15.5, 14.1, 0.0, 71.0, 12.6], MemoryLatency),
        ("vector-add", [0.0, 2.1, 0.0, 42.8, 95.8, 3.3], MemoryThroughput),
        ("moe-gemm", [18.1, 5.9, 3.0, 17.3, 91.1, 7.0], MemoryLatency),
        ("moe-blockscale", [10.1, 9.5, 1.9, 37.6, 80.9, 12.6], MemoryThroughput),
        ("preshuffle-gemm", [45.4, 13.7, 31.2, 13.0, 88.7, 1.4], MemoryLatency),
        ("bf16-gemm-8192", [90.9, 23.4, 51.1, 7.7, 23.3, 5.3], Matrix),
        ("topk-softmax", [0.0, 67.4, 6.8, 0.0, 5.5, 76.1], Valu),
        ("gfx950-attention", [18.7, 37.4, 9.4, 6.5, 21.4, 71.4], Mixed),
    ] {
        let bound = real(name).bound;
        let it = bound.shares.unwrap();
        let shares = [it.matrix, it.valu, it.lds, it.full, it.flight, it.idle];
        let is_close = shares
            .iter()
            .zip(expected)
            .all(|(share, percent)| (100.0 * share - percent).abs() <= 0.1);
        assert!(is_close && bound.kind == kind, "{name}: {bound:#?}");
    }
    assert_eq!(["rmsnorm", "mla-decode"].map(|name| real(name).bound.kind), [Short; 2]);
}

#[test]
#[ignore = "needs ../shared"]
fn real_kernels_have_their_worked_work_and_structure() {
    let (gemm, attention) = (real("m128-v0"), real("gfx950-attention"));
    let (work, filling) = (gemm.work.unwrap(), gemm.structure.filling.unwrap());
    assert_eq!(
        (work.matrix_flops_per_wave, work.requested_bytes_per_wave),
        (67_108_864.0, 272.0 * 1024.0)
    );
    assert_eq!((filling.workgroups, filling.compute_units, filling.rounds), (Some(104), 32, 3.25));
    assert_eq!(attention.work.unwrap().rates.unwrap().matrix_tflops.map(f64::round), Some(117.0));
    assert_eq!(
        attention.structure.filling.map(|it| (it.compute_units, it.unused_compute_units)),
        Some((16, 16))
    );

    let rounds = real("bn128-v2").structure.rounds;
    let rounds = rounds
        .iter()
        .map(|round| (round.compute_units, (round.mean_wave_cycles.unwrap() / 100.0).round()));
    assert_eq!(Vec::from_iter(rounds), [(32, 1233.0), (20, 894.0)]);
    let classes = real("paged-attention").structure.wave_classes;
    assert_eq!(
        Vec::from_iter(classes.iter().map(|it| (it.waves, it.instructions_per_wave))),
        [(8, 936.0), (48, 12.0)]
    );
    let exit = real("mla-decode").structure.early_exit.unwrap();
    assert_eq!(
        (exit.executed_instructions, exit.instructions, exit.matrix_instructions),
        (17, 4948, 688)
    );
    let phases = ["m128-v0", "m128-v1"].map(|name| real(name).structure.phase.unwrap().median);
    assert!((phases[0] - 0.03).abs() < 0.01 && (phases[1] - 0.45).abs() < 0.05, "{phases:?}");

    let loads = real("gfx942-loads-11").costs.waits;
    let latency = |wait| {
        loads
            .iter()
            .find(|link| link.wait.place.address == wait)
            .unwrap()
            .latency_cycles
            .unwrap()
            .mean
    };
    assert!(
        (580.0..650.0).contains(&latency(0x1668)) && (100.0..=132.0).contains(&latency(0x1690))
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_first_finding_is_what_the_authors_changed() {
    for (name, tactic) in [
        ("m128-v0", Tactic::StaggerWaves),
        ("bn64-v0", Tactic::AddStage),
        ("bn128-v0", Tactic::HoistLoads),
    ] {
        assert_eq!(real(name).findings[0].tactics[0], tactic, "{name}");
    }
    // Their further changes gained nothing.
    for name in ["m128-v1", "m128-v3"] {
        assert_eq!(kinds(&real(name)), [Pattern::Tail], "{name}");
    }
    assert_eq!(real("bn128-v2").findings[0].tactics, [Tactic::RaiseCacheHits]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_tail_spans_engines_and_needs_the_whole_launch() {
    let tail = |report: DispatchReport| report.occupancy.unwrap().tail_share;
    assert!((0.76..=0.79).contains(&tail(real("paged-attention")).unwrap()));
    // Its engines end together, but the clock of one is 12% faster.
    assert!(tail(dispatches(&shared("data/rgp/data_deps")).remove(0)).unwrap() < 0.04);
    let partial = dispatches(&shared("cases/faults/starts-mid-kernel"));
    assert_eq!(tail(partial.into_iter().nth(1).unwrap()), None);
}

#[test]
#[ignore = "needs ../shared"]
fn real_kernels_are_told_their_patterns() {
    use Pattern::*;
    for (name, expected) in [
        ("m128-v0", &[Lockstep, Tail][..]),
        ("gfx950-attention", &[IdleGpu, RangeFixup, NeedlessWait]),
        ("topk-softmax", &[HazardNops]),
        ("gfx942-loads-01", &[HazardNops]),
        ("store-drain", &[StoreDrain, LateLoad]),
        ("gfx1100-r_2_8_16_4_4_16_4-c2a02a", &[IdleGpu, LateLoad]),
        ("store-drain-json", &[StoreDrain]),
    ] {
        let found = kinds(&real(name));
        assert!(expected.iter().all(|kind| found.contains(kind)), "{name}: {found:?}");
    }
    let attention = real("gfx950-attention").findings;
    let [fixup, wait] = [RangeFixup, NeedlessWait]
        .map(|kind| attention.iter().find(|one| one.kind == kind).unwrap());
    assert_eq!((fixup.figures["fixups"], fixup.figures["extra_instructions"]), (66.0, 330.0));
    assert!(
        wait.place.as_ref().unwrap().place.address == 0x2cb8 && wait.evidence.contains("0x3c84")
    );
    assert!(["bn64-v0", "bn128-v0"].iter().all(|name| !kinds(&real(name)).contains(&NeedlessWait)));
    for (name, words) in
        [("vector-add", "at the memory's limit"), ("bf16-gemm-8192", "Little is left to gain")]
    {
        assert!(real(name).bound.advice.unwrap().contains(words), "{name}");
    }
    for name in ["mla-decode", "bf16-gemm-8192", "gfx1201-custom_wmma_simple-aee3cc"] {
        assert_eq!(real(name).findings, [], "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_gaps_of_a_load_benchmark_have_their_producers() {
    let rows = annotation(&shared("data/captures/gfx942-loads-01"), &Asked::default()).instructions;
    let is_gap = |row: &&annotate::AnnotatedRow| {
        row.producer.as_ref().is_some_and(|it| it.delay == Delay::Gap)
    };
    let [explained, all] = [
        rows.iter().filter(is_gap).map(|row| row.idle_cycles).sum::<u64>(),
        rows.iter().map(|row| row.idle_cycles).sum(),
    ];
    assert!(explained as f64 >= 0.96 * all as f64, "{explained} of {all}");
}
