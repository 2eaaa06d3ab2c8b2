//! What bounds a kernel, and the work that it does.

use wavesight_analysis::{AnalysisOptions, BoundKind};

use super::*;

#[test]
fn the_first_rule_that_applies_is_the_bound() {
    let sleep = |cycles| stalled("s_sleep 1", cycles);
    let cases = [
        (
            vec![stalled(LOAD, 100), Op(MULTIPLY, [0, 0, 16]), sleep(100)],
            BoundKind::MemoryThroughput,
        ),
        (vec![stalled(LOAD, 64), sleep(20)], BoundKind::Mixed),
        (
            [&[op(LOAD)], &multiplies(30)[..], &[stalled(LOAD_WAIT, 200)]].concat(),
            BoundKind::Matrix,
        ),
        (vec![op(ADD); 4], BoundKind::Valu),
        (vec![op("ds_read_b128 v[4:7], v0"); 4], BoundKind::Lds),
        (vec![op(WIDE_LOAD), sleep(12)], BoundKind::L1),
        (vec![op(LOAD), stalled(LOAD_WAIT, 200), sleep(100)], BoundKind::MemoryLatency),
        (vec![op(LOAD), stalled(LOAD_WAIT, 100), sleep(200)], BoundKind::Mixed),
    ];
    for (body, kind) in cases {
        let scene = Scene::looping(&[&body]);
        assert_eq!(scene.report().bound.kind, kind);
        assert_eq!(Scene { repeats: 3, ..scene }.report().bound.kind, BoundKind::Short);
    }
}

#[test]
fn overlapping_waves_count_each_cycle_once_on_every_generation() {
    for (gfxip, load, wait) in [
        (9, LOAD, LOAD_WAIT),
        (10, LOAD, LOAD_WAIT),
        (11, "global_load_b32 v0, v[2:3], off", LOAD_WAIT),
        (12, "global_load_b32 v0, v[2:3], off", "s_wait_loadcnt 0x0"),
        (MI400, "cluster_load_b32 v1, v0, s[0:1]", "s_wait_loadcnt 0x0"),
    ] {
        let body = [stalled(load, 100), stalled(wait, 296), stalled("s_sleep 1", 592)];
        let scene = Scene {
            gfxip,
            waves: vec![(0, 0), (0, 200)],
            repeats: 100,
            ..Scene::looping(&[&body])
        };
        let report = scene.report();
        assert_eq!(report.target == "MI400", gfxip == MI400);
        let shares = report.bound.shares.unwrap();
        let percent =
            [shares.full, shares.flight, shares.idle].map(|share| (100.0 * share).round());
        assert_eq!(
            (report.bound.kind, percent),
            (BoundKind::MemoryLatency, [20.0, 60.0, 40.0]),
            "{load}"
        );
        assert_eq!(report.bound.evidence.contains("seen in part"), gfxip > 9);
        let (latency, bytes) =
            (report.structure.load_latency.unwrap(), if gfxip == 9 { 256.0 } else { 128.0 });
        assert_eq!((latency.cycles.mean, latency.bytes_in_flight_per_wave), (300.0, bytes));
        assert_eq!(report.work.unwrap().requested_bytes_per_wave, 100.0 * bytes);
        assert_eq!(report.findings[0].kind, wavesight_analysis::Pattern::LateLoad);
    }
}

#[test]
fn a_load_is_in_flight_only_if_it_is_the_cause_of_its_wait() {
    let flight = |cycles| {
        let pure = [op(READ), stalled(LDS_WAIT, 100)];
        let both = [
            op(LOAD),
            stalled("s_sleep 1", 500),
            op(READ),
            stalled("s_waitcnt vmcnt(0) lgkmcnt(0)", cycles),
        ];
        Scene::looping(&[&pure, &both]).report().bound.shares.unwrap().flight
    };
    assert!(flight(100) == 0.0 && flight(104) > 0.8);
}

#[test]
fn what_the_capture_lacks_leaves_the_bound_unknown() {
    let scene =
        Scene::looping(&[&[stalled(LOAD, 200), op("v_mfma_f32_64x64x8_f16 a[0:63], v0, v1, 0")]]);
    let report = scene.report();
    assert_eq!(
        (report.bound.kind, report.bound.shares, report.findings.len()),
        (BoundKind::Unknown, None, 0)
    );

    let two_waves =
        Scene { waves: vec![(0, 0), (1, 0)], ..Scene::looping(&[&multiplies(4)]) }.script().write();
    assert_eq!(dispatches(two_waves.path())[0].bound.kind, BoundKind::Matrix);
    fs::remove_file(two_waves.path().join("ui_output_agent_1_dispatch_1/se0_sm1_sl1_wv0.json"))
        .unwrap();
    assert_eq!(dispatches(two_waves.path())[0].bound.kind, BoundKind::Unknown);
}

#[test]
fn where_nothing_is_near_a_limit_the_largest_part_of_wave_time_is_named() {
    let scene = Scene::looping(&[&[op("s_load_dword s0, s[0:1], 0x0"), stalled(LDS_WAIT, 300)]]);
    assert!(scene.report().bound.evidence.ends_with("is spent waiting (scalar memory)."));
}

#[test]
fn the_whole_gpu_has_rates_only_with_its_name_and_clock() {
    // Each of the 8 compute units does 8,192 FLOPs in 20 cycles.
    let scene = Scene { repeats: 10_000, ..Scene::looping(&[&multiplies(1)]) };
    let folder = scene.script().write();
    let rates = |gpu: Option<&str>, megahertz: Option<f64>| {
        let capture = Capture::open(&[folder.path().into()], &Options::default()).unwrap();
        let mut options = AnalysisOptions::default();
        (options.gpu, options.clock_hertz) =
            (gpu.map(|name| name.parse().unwrap()), megahertz.map(|it| 1e6 * it));
        Report::within(&capture, &Scope::default(), &options, 1)
            .0
            .dispatches
            .remove(0)
            .work
            .unwrap()
            .rates
            .unwrap()
    };
    let bare = rates(None, None);
    assert_eq!(
        (
            bare.matrix_flops_per_cu_cycle.round(),
            bare.matrix_tflops,
            bare.needs_gpu,
            bare.needs_clock
        ),
        (410.0, None, true, true)
    );
    let given = rates(Some("mi355x"), Some(2000.0));
    assert_eq!((given.matrix_tflops.map(f64::round), given.assumptions.len()), (Some(210.0), 0));
    assert_eq!(given.matrix_peak_share.map(|share| (1000.0 * share).round()), Some(100.0));
    let rated = rates(Some("MI355X"), None);
    assert_eq!(
        (rated.matrix_tflops.map(f64::round), rated.assumptions),
        (Some(252.0), vec!["a clock of 2,400 MHz".into()])
    );
    assert!(rates(Some("gfx950"), Some(2000.0)).assumptions[0].contains("MI350X or MI355X"));
}
