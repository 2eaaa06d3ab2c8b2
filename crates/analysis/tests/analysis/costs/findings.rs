//! Simulated kernels with one planted problem each.

use wavesight_analysis::{Finding, Pattern};
use wavesight_synth::{Resources, TiledLoop};

use super::*;

fn findings(kernel: &TiledLoop) -> Vec<Finding> {
    let folder = tempfile::tempdir().unwrap();
    kernel.write_capture(&folder.path().join("capture")).unwrap();
    let [report] = dispatches(&folder.path().join("capture")).try_into().unwrap();
    assert_sums(&report.costs);
    let idle = 1.0 - report.costs.matrix.unwrap().utilisation;
    assert!(report.findings.iter().all(|finding| finding.max_gain <= idle + 1e-3));
    assert!(report.findings.iter().all(|finding| !finding.figures.is_empty()));
    report.findings
}

/// Checks the first finding, and the start of the instruction that it names.
#[track_caller]
fn assert_first(kernel: TiledLoop, kind: Pattern, instruction: &str) -> Finding {
    let findings = findings(&kernel);
    let first = findings.first().expect("a finding");
    let place = first.place.as_ref().map_or("", |instruction| &instruction.text);
    assert!(first.kind == kind && place.starts_with(instruction), "{findings:#?}");
    first.clone()
}

#[test]
fn a_healthy_kernel_gets_no_alarm() {
    assert_eq!(findings(&TiledLoop::default()), []);
}

#[test]
fn a_load_issued_too_late() {
    let kernel = TiledLoop { prefetch: false, multiplies: 4, ..TiledLoop::default() };
    let finding = assert_first(kernel, Pattern::LateLoad, "s_waitcnt vmcnt(0)");
    assert!(finding.evidence.contains("global_load_dwordx4"), "{finding:#?}");
    let (wait, share) = (finding.figures["mean_wait_cycles"], finding.figures["wave_time_share"]);
    for words in [format!("for {wait:.0} cycles"), format!("take {:.1}% of", 100.0 * share)] {
        assert!(finding.evidence.replace(',', "").contains(&words), "{finding:#?}");
    }
}

#[test]
fn a_bound_by_lds() {
    assert_first(TiledLoop { lds_reads: 48, ..TiledLoop::default() }, Pattern::LdsBound, "");
}

#[test]
fn one_slow_wave_at_a_barrier() {
    let kernel = TiledLoop { slow_wave_adds: 400, ..TiledLoop::default() };
    let finding = assert_first(kernel, Pattern::SlowWave, "s_barrier");
    assert!(finding.evidence.contains("Wave 0") && finding.evidence.contains("v_add_f32"));
}

#[test]
fn too_many_registers() {
    let resources = Resources { vgprs: 264, ..TiledLoop::default().resources };
    let finding =
        assert_first(TiledLoop { resources, ..TiledLoop::default() }, Pattern::Registers, "");
    assert!(finding.advice.contains("256 VGPRs"), "{finding:#?}");
}

#[test]
fn a_long_epilogue() {
    let kernel = TiledLoop { epilogue_stores: 256, iterations: 8, ..TiledLoop::default() };
    assert_first(kernel, Pattern::Epilogue, "global_store");
}

#[test]
fn each_other_pattern_is_named_for_what_fills_the_time() {
    let cases = [
        (LOAD, (1, 96, 100), Pattern::BackPressure),
        (ADD, (1, 0, 100), Pattern::VectorWork),
        (MULTIPLY, (1, 96, 100), Pattern::Dependencies),
        ("s_add_u32 s0, s0, 1", (1, 0, 100), Pattern::ScalarWork),
        ("s_waitcnt lgkmcnt(0)", (1, 0, 100), Pattern::ScalarWait),
        ("s_barrier", (1, 0, 100), Pattern::Barriers),
    ];
    for (text, step, kind) in cases {
        let script = Script::new(&["s_load_dword s0, s[0:1], 0x0", text, MULTIPLY]);
        let findings = script.wave(0, 0, &[(0, 0, 4), step, (2, 0, 16)]).report().findings;
        let found = findings.iter().map(|it| (it.kind, it.place.as_ref().unwrap().place.address));
        assert_eq!(Vec::from_iter(found), [(kind, address(1))]);
    }
}
