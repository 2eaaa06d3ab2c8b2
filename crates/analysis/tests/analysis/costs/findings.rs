//! Each pattern in a kernel that has it, and in one that only resembles it.

use wavesight_analysis::{Finding, Pattern, Tactic};
use wavesight_synth::{Resources, TiledLoop};

use super::*;

const SCALAR: &str = "s_add_u32 s0, s0, 1";
const SCALAR_LOAD: &str = "s_load_dword s0, s[0:1], 0x0";
const WRITE: &str = "ds_write_b32 v1, v0";
const TO_LDS: &str = "buffer_load_dword v0, s[8:11], 0 offen lds";
const OTHER_ADD: &str = "v_add_f32 v20, v21, v22";

/// The findings of a kernel that the simulator runs.
fn simulated(kernel: &TiledLoop) -> Vec<Finding> {
    let folder = tempfile::tempdir().unwrap();
    kernel.write_capture(&folder.path().join("capture")).unwrap();
    let [report] = dispatches(&folder.path().join("capture")).try_into().unwrap();
    assert_sums(&report.costs);
    rules::assert_kept(&report);
    println!("{:?} {:?}", report.bound, report.findings);
    report.findings
}

fn of_kind(kernel: &TiledLoop, kind: Pattern) -> Option<Finding> {
    simulated(kernel).into_iter().find(|one| one.kind == kind)
}

/// A simulated kernel that waits for its loads, in workgroups that need these resources.
fn waiting(vgprs: u32, lds_bytes: u32, workgroups: u32) -> TiledLoop {
    let resources = Resources { vgprs, lds_bytes, ..Resources::default() };
    TiledLoop {
        prefetch: false,
        loads: 1,
        multiplies: 4,
        resources,
        workgroups,
        ..TiledLoop::default()
    }
}

#[test]
fn a_healthy_kernel_gets_no_alarm() {
    assert_eq!(simulated(&TiledLoop::default()), []);
}

#[test]
fn a_late_load_is_moved_as_far_as_the_code_allows() {
    let (load, wait) = (&[op(LOAD)], &[stalled(LOAD_WAIT, 600)]);
    let finding =
        Scene::looping(&[load, wait, &multiplies(8)]).finds(Pattern::LateLoad, &[Tactic::Prefetch]);
    assert_eq!(
        (finding.figures["mean_wait_cycles"], finding.figures["mean_latency_cycles"]),
        (596.0, 604.0)
    );
    assert!(finding.evidence.contains("for 596 cycles"), "{finding:#?}");
    // These loads are the prefetch already.
    Scene::looping(&[load, &multiplies(8), wait]).finds(Pattern::LateLoad, &[Tactic::AddStage]);
    Scene::looping(&[wait, &multiplies(8), load])
        .finds(Pattern::LateLoad, &[Tactic::AddStage, Tactic::HoistLoads]);
    Scene::straight(&[load, wait, &multiplies(2)]).finds(Pattern::LateLoad, &[Tactic::GroupLoads]);
    Scene::many_waves(&[load, wait, &multiplies(2)])
        .finds(Pattern::LateLoad, &[Tactic::MoreWorkPerWave]);
    Scene::looping(&[load, &multiplies(8), &[op(LOAD_WAIT), stalled(SCALAR, 200)]])
        .lacks(Pattern::LateLoad);
}

#[test]
fn another_stage_needs_room() {
    let exact =
        |vgprs| of_kind(&waiting(vgprs, 8 << 10, 8), Pattern::LateLoad).map(|it| it.tactics);
    assert_eq!(
        [exact(248), exact(256)],
        [Some(vec![Tactic::AddStage]), Some(vec![Tactic::RaiseCacheHits])]
    );
}

#[test]
fn a_wait_for_stores_is_not_called_a_late_load() {
    let body = [op(STORE), stalled(LOAD_WAIT, 600)];
    Scene::looping(&[&body, &multiplies(8)]).finds(Pattern::LateLoad, &[Tactic::DeferStores]);
    Scene::looping(&[&body, &[op("s_barrier")], &multiplies(8)]).lacks(Pattern::LateLoad);
}

#[test]
fn scalar_loads_are_hoisted_or_grouped() {
    let body = [op(SCALAR_LOAD), stalled(LDS_WAIT, 300), op(ADD)];
    Scene::looping(&[&body]).finds(Pattern::ScalarWait, &[Tactic::HoistScalarLoad]);
    Scene::straight(&[&body]).finds(Pattern::ScalarWait, &[Tactic::GroupScalarLoads]);
    Scene::looping(&[&[op(SCALAR_LOAD)], &multiplies(8), &[op(LDS_WAIT), stalled(SCALAR, 200)]])
        .lacks(Pattern::ScalarWait);
}

#[test]
fn only_narrow_loads_are_widened_and_only_bunched_ones_spread() {
    Scene::looping(&[&[stalled(LOAD, 200), op(ADD)]])
        .finds(Pattern::BackPressure, &[Tactic::WidenLoads]);
    Scene::looping(&[&[stalled(STORE, 200), op(ADD)]])
        .finds(Pattern::BackPressure, &[Tactic::WidenStores]);
    Scene::looping(&[&[stalled(WIDE_LOAD, 200), op(ADD)]]).lacks(Pattern::BackPressure);
    let burst = |stall| [op(WIDE_LOAD), op(WIDE_LOAD), op(WIDE_LOAD), stalled(WIDE_LOAD, stall)];
    Scene::looping(&[&burst(200), &multiplies(20), &[stalled(SCALAR, 200)]])
        .finds(Pattern::BackPressure, &[Tactic::SpreadLoads]);
    // Spreading only hides latency, which a full queue rules out.
    Scene::looping(&[&burst(900), &multiplies(20), &[stalled(SCALAR, 200)]])
        .lacks(Pattern::BackPressure);
}

#[test]
fn lds_advice_fits_the_instruction() {
    let waited = |text| Scene::looping(&[&[op(text), stalled(LDS_WAIT, 100), op(ADD)]]);
    waited(READ).finds(Pattern::LdsBound, &[Tactic::ReadLdsEarlier]);
    let finding =
        waited("ds_bpermute_b32 v1, v0, v2").finds(Pattern::LdsBound, &[Tactic::UseLaneMoves]);
    assert!(!finding.advice.contains("conflict"));
    let queued = |text| Scene::looping(&[&[stalled(text, 100), op(ADD)]]);
    queued(READ).finds(Pattern::LdsBound, &[Tactic::WidenLdsAccesses, Tactic::ReuseInRegisters]);
    queued("ds_read_b128 v[4:7], v0").finds(Pattern::LdsBound, &[Tactic::ReuseInRegisters]);
    // While every iteration waits for memory anyway, a faster LDS gains nothing.
    Scene::looping(&[&[
        op(LOAD),
        op(READ),
        stalled(LDS_WAIT, 100),
        stalled(LOAD_WAIT, 300),
        op(ADD),
    ]])
    .lacks(Pattern::LdsBound);
}

#[test]
fn waves_that_end_with_stores_drain() {
    let ending = |stores: &[Op], drain| Scene {
        after: vec![after_gap(drain, "s_endpgm")],
        rounds: 40,
        ..Scene::many_waves(&[&multiplies(20), stores])
    };
    let finding = ending(&[op(STORE)], 400)
        .finds(Pattern::StoreDrain, &[Tactic::MoreWorkPerWave, Tactic::WidenStores]);
    assert_eq!(finding.figures["mean_drain_cycles"], 400.0);
    ending(&[op(STORE)], 20).lacks(Pattern::StoreDrain);
    ending(&[], 400).lacks(Pattern::StoreDrain);
}

#[test]
fn lockstep_needs_two_waves_of_a_workgroup_in_step_on_a_simd() {
    let loading = [op(WIDE_LOAD), stalled(LOAD_WAIT, 200), stalled("s_barrier", 200)];
    let with = |waves: Vec<_>| Scene { waves, ..Scene::looping(&[&loading, &multiplies(12)]) };
    let in_step = with(Vec::from_iter((0..8).map(|wave| (wave % 4, i64::from(wave)))));
    assert!(
        in_step.finds(Pattern::Lockstep, &[Tactic::StaggerWaves]).figures["phase_share"] < 0.01
    );
    let apart = with(Vec::from_iter((0..8).map(|wave| (wave % 4, i64::from(wave / 4) * 180))));
    apart.lacks(Pattern::Lockstep);
    assert!((apart.report().structure.phase.unwrap().median - 0.3).abs() < 1e-9);
    with(vec![(0, 0), (1, 0), (2, 0), (3, 0)]).lacks(Pattern::Lockstep);

    // Half of these waves pass one more barrier after the loop, so they are staggered already.
    let mut staggered = Scene { after: vec![op("s_barrier"), op("s_endpgm")], ..in_step }.script();
    for wave in &mut staggered.waves[4..] {
        wave.steps.remove(wave.steps.len() - 2);
    }
    let report = staggered.report();
    assert!(
        report.structure.phase.unwrap().median < 0.01
            && report.findings.iter().all(|one| one.kind != Pattern::Lockstep)
    );
}

#[test]
fn a_wait_is_needless_only_before_a_read_with_no_barrier_between() {
    let (barrier, rest) =
        (&[op("s_barrier")], &[&[op(READ), op(LDS_WAIT)][..], &multiplies(20)].concat());
    let drain = |load| [op(load), stalled(LOAD_WAIT, 200)];
    let finding = Scene::looping(&[barrier, &drain(TO_LDS), rest])
        .finds(Pattern::NeedlessWait, &[Tactic::SeparateLdsBuffers]);
    assert!(finding.advice.contains("Do not delete the wait"));
    Scene::looping(&[&drain(TO_LDS), barrier, rest]).lacks(Pattern::NeedlessWait);
    Scene::looping(&[barrier, &drain(LOAD), rest]).lacks(Pattern::NeedlessWait);
    Scene::looping(&[&drain(TO_LDS), rest]).lacks(Pattern::NeedlessWait);
    Scene::straight(&[barrier, &drain(TO_LDS), rest]).lacks(Pattern::NeedlessWait);
}

#[test]
fn a_range_fixup_is_followed_through_its_registers() {
    let exponential = |scaled: &'static str| {
        let texts = [
            "v_cmp_gt_f32_e32 vcc, s2, v0",
            "v_cndmask_b32_e32 v1, 0, v8, vcc",
            "v_add_f32_e32 v0, v0, v1",
            "v_exp_f32_e32 v0, v0",
            "v_cndmask_b32_e32 v1, 0, v9, vcc",
            scaled,
        ];
        Scene::looping(&[&texts.map(op)])
    };
    let finding = exponential("v_ldexp_f32 v0, v0, v1")
        .finds(Pattern::RangeFixup, &[Tactic::UseRawInstruction]);
    assert_eq!((finding.figures["fixups"], finding.figures["extra_instructions"]), (1.0, 5.0));
    exponential("v_ldexp_f32 v0, v0, v7").lacks(Pattern::RangeFixup);
    exponential("v_max_f32 v0, v0, v1").lacks(Pattern::RangeFixup);
}

#[test]
fn a_no_op_or_gap_is_a_hazard_only_behind_its_producer() {
    let compare = op("v_cmp_gt_f32_e32 vcc, v1, v2");
    let nop = |next| Scene::looping(&[&[compare, op(OTHER_ADD), stalled("s_nop 3", 12), op(next)]]);
    let finding =
        nop("v_cndmask_b32_e32 v3, v20, v5, vcc").finds(Pattern::HazardNops, &[Tactic::Interleave]);
    assert!(
        finding.evidence.contains("reads vcc from the v_cmp_gt_f32_e32 at 0x104"),
        "{finding:#?}"
    );
    nop(ADD).lacks(Pattern::HazardNops);
    let gap = |cycles, address| Scene::looping(&[&[op(address), after_gap(cycles, LOAD)]]);
    gap(8, "v_add_u32_e32 v2, 32, v1").finds(Pattern::HazardNops, &[Tactic::Interleave]);
    gap(8, OTHER_ADD).lacks(Pattern::HazardNops);
    gap(200, "v_add_u32_e32 v2, 32, v1").lacks(Pattern::HazardNops);
}

#[test]
fn vector_work_is_hoisted_only_if_it_may_be_addresses() {
    let beside = |text| [&multiplies(4)[..], &[op(text); 16], &[stalled("s_sleep 1", 40)]].concat();
    Scene::looping(&[&beside("v_add_u32_e32 v20, s0, v21")])
        .finds(Pattern::VectorWork, &[Tactic::HoistArithmetic]);
    Scene::looping(&[&beside(OTHER_ADD)]).finds(Pattern::VectorWork, &[Tactic::Interleave]);
    Scene::straight(&[&beside(OTHER_ADD)]).lacks(Pattern::VectorWork);
}

#[test]
fn a_stall_is_a_dependency_only_behind_its_producer() {
    let chain = |second| Scene::looping(&[&[op(ADD), stalled(second, 20)]]);
    chain("v_mul_f32 v3, v0, v0").finds(Pattern::Dependencies, &[Tactic::Interleave]);
    chain(OTHER_ADD).lacks(Pattern::Dependencies);
}

#[test]
fn only_a_short_loop_with_an_idle_pipe_is_unrolled() {
    Scene::looping(&[&[op(ADD)], &[op(SCALAR); 4]]).finds(Pattern::ScalarWork, &[Tactic::Unroll]);
    Scene::looping(&[&[op(ADD)], &[op(SCALAR); 80]])
        .finds(Pattern::ScalarWork, &[Tactic::HoistArithmetic]);
    Scene::straight(&[&[op(ADD)], &[op(SCALAR); 4]]).lacks(Pattern::ScalarWork);
    let busy = Scene {
        before: vec![stalled("s_sleep 1", 20_000)],
        ..Scene::looping(&[&multiplies(4), &[op(SCALAR)]])
    };
    busy.lacks(Pattern::ScalarWork);
    Scene::looping(&[&[after_gap(40, ADD), op(OTHER_ADD)]]).finds(Pattern::Gaps, &[Tactic::Unroll]);
    Scene::straight(&[&[after_gap(40, ADD), op(OTHER_ADD)]]).lacks(Pattern::Gaps);
}

#[test]
fn waiting_for_something_else_is_not_scalar_work() {
    for text in ["s_sleep 8", "s_waitcnt vmcnt(0)", SKIPPED] {
        let findings = Scene::looping(&[&[op(ADD), stalled(text, 100)]]).report().findings;
        assert_eq!(findings, [], "{text}");
    }
}

#[test]
fn only_a_second_barrier_can_go() {
    let step = [&[op(WRITE), stalled("s_barrier", 100)][..], &multiplies(4)].concat();
    let with = |parts: &[&[Op]]| Scene { waves: vec![(0, 0), (1, 0)], ..Scene::looping(parts) };
    with(&[&step, &step]).finds(Pattern::Barriers, &[Tactic::FewerBarriers]);
    with(&[&step]).lacks(Pattern::Barriers);
}

#[test]
fn a_slow_wave_is_told_to_divide_only_work_that_others_lack() {
    let kernel = TiledLoop { slow_wave_adds: 400, ..TiledLoop::default() };
    let finding = of_kind(&kernel, Pattern::SlowWave).unwrap();
    assert!(finding.evidence.contains("Wave 0") && finding.evidence.contains("v_add_f32"));
    // The second wave always comes last, but runs the same instructions.
    let scene = Scene {
        waves: vec![(0, 0), (1, 90)],
        ..Scene::looping(&[&[stalled("s_barrier", 100)], &multiplies(8)])
    };
    assert!(scene.report().costs.barriers[0].last_wave_counts[1] >= 8);
    scene.lacks(Pattern::SlowWave);
}

#[test]
fn waves_with_roles_of_their_own_have_no_extra_work() {
    let program = [&["s_barrier"][..], &[ADD; 8], &[MULTIPLY; 8], &["s_cbranch_scc1 0"]].concat();
    // The first wave adds for 400 cycles. The second does nothing, or multiplies for half as long.
    let finds_slow_wave = |multiplies: bool| {
        let iteration = |wait, lines: std::ops::Range<usize>, each| {
            Vec::from_iter(
                [(0, wait, wait)]
                    .into_iter()
                    .chain(lines.map(|line| (line, 0, each)))
                    .chain([(17, 0, 4)]),
            )
        };
        let (wait, lines) = if multiplies { (204, 9..17) } else { (404, 0..0) };
        let second =
            [iteration(4, lines.clone(), 25), iteration(wait, lines, 25).repeat(39)].concat();
        let report = Script::new(&program)
            .wave(0, 100, &iteration(4, 1..9, 50).repeat(40))
            .wave(1, 100, &second)
            .report();
        assert!(report.costs.barriers[0].last_wave_counts[0] >= 30);
        report.findings.iter().any(|one| one.kind == Pattern::SlowWave)
    };
    assert_eq!([false, true].map(finds_slow_wave), [true, false]);
}

#[test]
fn a_resource_is_cut_only_if_it_alone_keeps_out_a_wave_that_is_waiting() {
    let advice = |kernel: TiledLoop, kind| of_kind(&kernel, kind).map(|it| it.advice);
    let prefetching = |kernel| TiledLoop { prefetch: true, multiplies: 8, ..kernel };
    assert!(advice(prefetching(waiting(512, 8 << 10, 8)), Pattern::Registers).is_none());
    assert!(
        advice(TiledLoop { iterations: 2, ..waiting(264, 8 << 10, 32) }, Pattern::Registers)
            .unwrap()
            .contains("256 VGPRs")
    );
    assert!(
        advice(TiledLoop { iterations: 2, ..waiting(64, 33 << 10, 32) }, Pattern::LdsSize)
            .unwrap()
            .contains("32,768 bytes")
    );
    for kind in [Pattern::Registers, Pattern::LdsSize] {
        assert_eq!(advice(TiledLoop { iterations: 2, ..waiting(264, 33 << 10, 32) }, kind), None);
    }
    assert_eq!(advice(waiting(264, 8 << 10, 2), Pattern::Registers), None);
}

#[test]
fn a_launch_is_too_small_only_if_more_waves_would_fit() {
    let small = |vgprs| {
        let folder = tempfile::tempdir().unwrap();
        let (elf, kernel) = waiting(vgprs, 8 << 10, 10).build().unwrap();
        let capture = wavesight_synth::CaptureFolder::new(folder.path().join("capture"));
        capture.code_object(TiledLoop::target(), kernel.code_object, &elf.to_bytes()).unwrap();
        let mut simulation = wavesight_synth::Simulation::new(kernel);
        simulation.machine.compute_units = 10;
        capture.dispatch(1, &simulation).unwrap();
        dispatches(&folder.path().join("capture"))[0]
            .findings
            .iter()
            .any(|one| one.kind == Pattern::SmallLaunch)
    };
    assert_eq!([small(64), small(512)], [true, false]);
}

#[test]
fn code_around_the_loop_is_overlapped_only_with_tiles_to_spare() {
    let body = Scene::looping(&[&multiplies(8)]);
    let long = [stalled(ADD, 9000)];
    let prologue = Scene { before: long.into(), rounds: 2, ..body.clone() };
    prologue.finds(Pattern::Prologue, &[Tactic::MoreWorkPerWave]);
    Scene { rounds: 1, ..prologue }.lacks(Pattern::Prologue);
    let epilogue =
        |store| Scene { after: vec![op(store), long[0], op("s_endpgm")], ..body.clone() };
    epilogue(STORE).finds(Pattern::Epilogue, &[Tactic::WidenStores]);
    epilogue("global_store_dwordx4 v[2:3], v[4:7], off").lacks(Pattern::Epilogue);
}

/// A kernel that only gfx950 can run, whose engines have eight compute units.
fn on_gfx950(others: impl Fn(i64) -> Vec<(u8, i64, i64)>) -> Scene {
    let scene = Scene::looping(&[&[
        op("v_mfma_f32_16x16x32_f16 v[0:3], v[4:7], v[8:11], v[0:3]"),
        stalled("s_sleep 1", 60),
    ]]);
    Scene { untraced: Some(others(scene.life())), ..scene }
}

#[test]
fn unused_compute_units_need_more_workgroups() {
    let using = |units: u8| on_gfx950(|life| (1..units).map(|cu| (cu, 100, 100 + life)).collect());
    let finding = using(4).finds(Pattern::IdleGpu, &[Tactic::MoreWorkgroups]);
    assert!(
        finding.evidence.contains("4 of 8 or more compute units")
            && finding.advice.contains("about 2 times")
    );
    using(8).lacks(Pattern::IdleGpu);
    // With workgroups to spare, something else has kept them off those units.
    Scene { rounds: 128, repeats: 10, ..using(1) }.lacks(Pattern::IdleGpu);
}

#[test]
fn a_tail_is_explained_by_the_last_round_or_by_uneven_work() {
    let with_second_round = |units: u8| {
        on_gfx950(|life| {
            (1..8)
                .map(|cu| (cu, 100, 100 + life))
                .chain((1..=units).map(|cu| (cu, 100 + life, 100 + 2 * life)))
                .collect()
        })
    };
    let finding = with_second_round(2).finds(Pattern::Tail, &[Tactic::FillLastRound]);
    assert!(finding.evidence.contains("1.25 rounds, so round 2 runs on only 2"), "{finding:#?}");
    with_second_round(7).lacks(Pattern::Tail);
    on_gfx950(|life| (1..8).map(|cu| (cu, 100, 100 + life / 4)).collect())
        .finds(Pattern::Tail, &[Tactic::BalanceWorkgroups]);
}

#[test]
fn two_findings_never_advise_opposite_changes() {
    let body =
        [op("v_mfma_f32_16x16x32_f16 v[0:3], v[4:7], v[8:11], v[0:3]"), op(SCALAR), op(SCALAR)];
    let spill = [stalled("scratch_store_dword off, v1, off", 20)];
    Scene::looping(&[&body, &[op(SCALAR); 8]]).finds(Pattern::ScalarWork, &[Tactic::Unroll]);
    let both = Scene::looping(&[&body, &[op(SCALAR); 8], &spill]);
    both.finds(Pattern::Spills, &[Tactic::FewerRegisters]);
    both.lacks(Pattern::ScalarWork);
}

#[test]
fn a_short_dispatch_gets_two_findings_at_most_and_a_tiny_one_none() {
    let body = [
        op(LOAD),
        stalled(LOAD_WAIT, 100),
        op(SCALAR_LOAD),
        stalled(LDS_WAIT, 100),
        op(READ),
        stalled(LDS_WAIT, 100),
        op(ADD),
    ];
    let findings = |repeats| Scene { repeats, ..Scene::looping(&[&body]) }.report().findings.len();
    assert_eq!([3, 10, 100].map(findings), [0, 2, 3]);
}
