//! `what-if`, and the gains of findings, against what the changes really did.

use wavesight_synth::Step::{self, *};
use wavesight_synth::{Assembly, Branch, Elf, Kernel, Resources};

use super::real::data;
use super::*;

type Steps<'a> = &'a [(usize, Step)];

/// A loop that one workgroup runs on each compute unit.
#[derive(Clone, Copy, Default)]
struct Looping<'a> {
    /// The loads before it.
    ahead: usize,
    body: Steps<'a>,
    has_eight_waves: bool,
    is_staggered: bool,
    /// The cycles for which a load holds the queue, if that is not the usual.
    queue_cycles: Option<i64>,
}

impl Looping<'_> {
    /// Simulates it into the folder `name`, and gives the kernel's time and the loop's address.
    fn record(self, lab: &Lab, name: &str) -> (f64, u64) {
        let (mut code, barriers) = (Assembly::default(), usize::from(self.is_staggered));
        code.emit(&[(4, Add), (self.ahead, Load)]).unwrap();
        code.skip_if(Branch::InWaves(0, 3), barriers, Barrier).unwrap();
        let top = code.address();
        code.emit(self.body).unwrap();
        code.branch_to(top).unwrap();
        code.skip_if(Branch::InWaves(4, 7), barriers, Barrier).unwrap();
        code.emit(&[(4, Add), (1, End)]).unwrap();
        let workgroup_size = [if self.has_eight_waves { 512 } else { 256 }, 1, 1];
        let (elf, kernel) =
            code.finish("looping", Resources { workgroup_size, ..Resources::default() });
        let mut simulation = Simulation::new(Kernel { workgroups: 2, iterations: 100, ..kernel });
        simulation.machine.vmem_cycles =
            self.queue_cycles.unwrap_or(simulation.machine.vmem_cycles);
        (simulate(lab, name, &elf, &simulation), top)
    }
}

/// Writes the capture `name`, and gives the kernel's time.
fn simulate(lab: &Lab, name: &str, elf: &Elf, simulation: &Simulation) -> f64 {
    let folder = lab.folder(name);
    folder
        .code_object(TiledLoop::target(), simulation.kernels[0].code_object, &elf.to_bytes())
        .unwrap();
    folder.dispatch(1, simulation).unwrap();
    lab.json(0, &["report", name])["dispatches"][0]["time"]["cycles"].as_f64().unwrap()
}

fn what_if(lab: &Lab, path: &str, edit: &str) -> Value {
    lab.json(0, &["what-if", path, "--edit", edit])["edits"][0].clone()
}

/// Checks that `edit` of `before` is predicted to do what `after` does, and gives the real change.
#[track_caller]
fn predict(before: Looping<'_>, edit: &str, after: Looping<'_>) -> f64 {
    let lab = Lab::new();
    let ((old, top), (new, _)) = (before.record(&lab, "before"), after.record(&lab, "after"));
    let outcome = what_if(&lab, "before", &edit.replace("TOP", &format!("{top:#x}")));
    let (real, predicted) = (new / old - 1.0, outcome["time_change"].as_f64().unwrap());
    assert!((real - predicted).abs() <= 0.04, "{edit}: {real} in fact, but {outcome}");
    real
}

#[test]
fn another_stage_gains_what_was_predicted() {
    for (multiplies, gains) in [(20, true), (60, false)] {
        let body = |left| [(1, WaitForLoads(left)), (1, Load), (multiplies, Multiply)];
        let before = Looping { ahead: 1, body: &body(0), ..Looping::default() };
        let real = predict(before, "extra-stage", Looping { ahead: 2, body: &body(1), ..before });
        assert!(if gains { real < -0.2 } else { real > -0.02 }, "{real}");
    }
}

#[test]
fn hoisted_loads_gain_what_was_predicted() {
    let [wait, meet, multiply, load] =
        [(1, WaitForLoads(0)), (1, Barrier), (30, Multiply), (2, Load)];
    let before = Looping { ahead: 2, body: &[wait, meet, multiply, load], ..Looping::default() };
    assert!(
        predict(before, "hoist-loads", Looping { body: &[wait, meet, load, multiply], ..before })
            < -0.3
    );
}

#[test]
fn a_dropped_wait_gains_what_was_predicted() {
    let body = [(1, WaitForLoads(0)), (20, Multiply), (1, Load), (1, WaitForLoads(4))];
    let before = Looping { body: &body, ..Looping::default() };
    assert!(predict(before, "drop-wait=TOP", Looping { body: &body[1..], ..before }) < -0.3);
}

#[test]
fn earlier_reads_of_lds_gain_what_was_predicted() {
    let before =
        Looping { body: &[(2, ReadLds), (1, WaitForLds(0)), (12, Multiply)], ..Looping::default() };
    let after = Looping { body: &[(2, ReadLds), (1, WaitForLds(2)), (12, Multiply)], ..before };
    assert!(predict(before, "hide-lds-waits", after) < -0.15);
}

#[test]
fn staggered_waves_gain_what_was_predicted() {
    let body = [
        (1, WaitForLoads(0)),
        (1, Load),
        (8, ReadLds),
        (1, WaitForLds(0)),
        (1, Barrier),
        (24, Multiply),
        (1, Barrier),
    ];
    let before = Looping { body: &body, has_eight_waves: true, ..Looping::default() };
    assert!(predict(before, "stagger-waves", Looping { is_staggered: true, ..before }) < -0.15);
}

#[test]
fn spread_loads_gain_what_was_predicted() {
    let [wait, meet] = [(1, WaitForLoads(8)), (1, Barrier)];
    let before = Looping {
        body: &[wait, meet, (4, Load), (160, Multiply)],
        queue_cycles: Some(64),
        ..Looping::default()
    };
    let spread = [&[wait, meet][..], &[(1, Load), (40, Multiply)].repeat(4)].concat();
    assert!(predict(before, "no-back-pressure", Looping { body: &spread, ..before }) < -0.15);
}

fn late_loads() -> TiledLoop {
    TiledLoop { prefetch: false, multiplies: 8, workgroups: 2, ..kernel("gemm") }
}

#[test]
fn a_finding_has_the_gain_of_its_first_tactic() {
    let lab = Lab::new();
    lab.record("run", &late_loads());
    let (report, stage) = (lab.json(0, &["report", "run"]), what_if(&lab, "run", "extra-stage"));
    let first = &report["dispatches"][0]["findings"][0];
    assert_eq!(first["tactics"][0], "add_stage");
    assert_eq!(first["estimated_gain"], -stage["time_change"].as_f64().unwrap());
    assert!(stage["possible"] == true && stage["advised"] == true);
}

#[test]
fn a_stage_that_would_cost_a_wave_is_not_possible() {
    let lab = Lab::new();
    let resources = Resources { vgprs: 512, lds_bytes: 64 << 10, ..Resources::default() };
    lab.record("run", &TiledLoop { resources, ..late_loads() });
    let stage = what_if(&lab, "run", "extra-stage");
    assert!(
        stage["possible"] == false
            && stage["advised"] == false
            && stage["time_change"].as_f64().unwrap() < -0.05,
        "{stage}"
    );
    assert!(!lab.run(0, &["report", "run", "--json"]).out.contains("add_stage"));
}

#[test]
fn a_needed_wait_is_dropped_only_when_asked_and_is_called_a_race() {
    let lab = Lab::new();
    let (_, top) = Looping {
        body: &[(1, WaitForLoads(0)), (1, Load), (1, Barrier), (8, Multiply)],
        ..Looping::default()
    }
    .record(&lab, "run");
    assert!(!lab.run(0, &["what-if", "run", "--json"]).out.contains("drop-wait"));
    let dropped = what_if(&lab, "run", &format!("drop-wait={top:#x}"));
    assert!(
        dropped["possible"] == false && dropped["needs"][0].as_str().unwrap().contains("data race")
    );
    let elsewhere = lab.run(1, &["what-if", "run", "--edit", "drop-wait=0x4"]).err;
    assert!(elsewhere.contains(&format!("are at {top:#x}")), "{elsewhere}");
    assert!(lab.run(1, &["what-if", "run", "--edit", "stagger-waves"]).err.contains("two waves"));
    assert!(lab.run(2, &["what-if", "run", "--edit", "magic"]).err.contains("hoist-loads"));
    assert!(lab.run(2, &["what-if", "run", "--wave", "1"]).err.contains("all waves"));
}

#[test]
fn a_long_dispatch_is_replayed_in_a_bounded_window_whatever_the_threads() {
    // The first has many rounds, and the second is cut off inside its loop.
    for (workgroups, iterations) in [(400, 32), (2, 6000)] {
        let lab = Lab::new();
        lab.record(
            "run",
            &TiledLoop {
                workgroups,
                iterations,
                lds_reads: 1,
                loads: 1,
                multiplies: 24,
                ..late_loads()
            },
        );
        let [one, several] =
            ["1", "5"].map(|jobs| lab.json(0, &["what-if", "run", "--jobs", jobs]));
        assert_eq!(one, several);
        let all =
            lab.json(0, &["report", "run"])["dispatches"][0]["instructions"].as_u64().unwrap();
        let replayed = one["replayed_instructions"].as_u64().unwrap();
        assert!(
            all > 400_000 && (100_000..140_000).contains(&replayed),
            "{replayed} of {all}: {one}"
        );
    }
}

#[test]
fn a_kernel_without_a_loop_is_told_why_there_is_no_prediction() {
    let lab = Lab::new();
    lab.record("run", &TiledLoop { iterations: 1, ..late_loads() });
    let result = lab.json(0, &["what-if", "run"]);
    assert!(result["cannot_predict"].as_str().unwrap().contains("main loop"), "{result}");
    assert!(result["replay_error"].is_null() && result["edits"] == serde_json::json!([]));
    assert!(lab.run(0, &["what-if", "run"]).out.contains("Cannot predict"));
}

fn real(name: &str) -> String {
    data(&format!("captures/gfx950-mxfp4-{name}"))
}

#[test]
#[ignore = "needs ../shared"]
fn seven_real_changes_did_about_what_is_predicted() {
    let changes = [
        ("m128-v0", "stagger-waves", -13.0),
        ("m128-v1", "hide-lds-waits", 0.0),
        ("m128-v1", "hide-lds-waits+hoist-loads", -2.6),
        ("m128-v3", "no-back-pressure", 0.3),
        ("bn64-v0", "hoist-loads", -9.2),
        ("bn64-v0", "extra-stage", -20.0),
        ("bn128-v0", "hoist-loads", -8.3),
    ];
    let (lab, page) =
        (Lab::new(), include_str!("../../../../../docs/what-if.md").replace('−', "-"));
    let errors = changes.map(|(name, edit, measured): (_, _, f64)| {
        let predicted = 100.0 * what_if(&lab, &real(name), edit)["time_change"].as_f64().unwrap();
        assert_eq!(predicted <= -5.0, measured <= -5.0, "{name} {edit}: {predicted}");
        let row = format!("| `{name}` | `{edit}` | {measured:+.1}% | {predicted:+.1}% |");
        assert!(page.contains(&row), "the manual lacks {row}");
        (predicted - measured).abs()
    });
    assert!(errors.iter().sum::<f64>() / 7.0 <= 4.0, "{errors:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_first_advice_is_what_the_authors_did_next() {
    let findings =
        |name| Lab::new().json(0, &["report", &real(name)])["dispatches"][0]["findings"].clone();
    for (name, tactic) in
        [("m128-v0", "stagger_waves"), ("bn64-v0", "add_stage"), ("bn128-v0", "hoist_loads")]
    {
        let first = &findings(name)[0];
        assert!(
            first["tactics"][0] == tactic && first["estimated_gain"].as_f64().unwrap() >= 0.05,
            "{first}"
        );
    }
    for name in ["m128-v1", "m128-v3"] {
        assert!(
            findings(name).as_array().unwrap().iter().all(|one| one["estimated_gain"].is_null())
        );
        let best =
            Lab::new().json(0, &["what-if", &real(name)])["edits"][0]["range"][0].as_f64().unwrap();
        assert!(best > -0.05, "{name}: {best}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_capture_gets_no_gain_that_cannot_be_trusted() {
    let lab = Lab::new();
    let refused = [
        ("gfx950-r_2_8_16_4_4_16_4-5c0f1c", "at most 3%"),
        ("gfx1200-r_2_8_16_4_4_16_4-5bc7f1", "only gfx9"),
    ];
    for (name, reason) in refused {
        let path = data(&format!("captures/{name}"));
        let (result, report) = (lab.json(0, &["what-if", &path]), lab.json(0, &["report", &path]));
        assert_mentions(&result["cannot_predict"], &[reason]);
        assert_eq!(result["edits"], serde_json::json!([]));
        assert!(
            report["dispatches"][0]["findings"]
                .as_array()
                .unwrap()
                .iter()
                .all(|one| one["estimated_gain"].is_null())
        );
    }
    // Its queue to memory is full, so hiding latency cannot help, whatever the replay says.
    let stage = what_if(&lab, &data("../cases/kernels/moe-blockscale"), "extra-stage");
    assert!(stage["time_change"].as_f64().unwrap() < -0.05 && stage["advised"] == false, "{stage}");
}

#[test]
#[ignore = "needs ../shared"]
fn advice_that_gains_little_is_named_and_is_no_finding_in_a_diff() {
    let (lab, path) = (Lab::new(), real("m128-v0"));
    let report = &lab.json(0, &["report", &path])["dispatches"][0];
    assert_eq!(report["not_advised"][0]["tactic"], "read_lds_earlier");
    assert_mentions(
        lab.run(0, &["report", &path]).out,
        &["under 5%: read LDS further ahead (2.7%)"],
    );
    let kept = &lab.json(0, &["diff", &path, &path])["dispatches"][0]["findings_kept"];
    assert_eq!(kept.as_array().unwrap().len(), report["findings"].as_array().unwrap().len());
}

#[test]
fn a_window_that_holds_only_the_loop_does_not_overstate_its_gain() {
    let lab = Lab::new();
    // A second loop of about half the time follows the main one, beyond the window.
    let [before, after] = [("before", 0), ("after", 1)].map(|(name, left)| {
        let mut code = Assembly::default();
        code.emit(&[(1 + left as usize, Load)]).unwrap();
        for body in [&[(1, WaitForLoads(left)), (1, Load), (20, Multiply)][..], &[(24, Multiply)]] {
            let top = code.address();
            code.emit(body).unwrap();
            code.branch_to(top).unwrap();
        }
        code.emit(&[(1, End)]).unwrap();
        let (elf, kernel) = code.finish("phases", Resources::default());
        simulate(
            &lab,
            name,
            &elf,
            &Simulation::new(Kernel { workgroups: 2, iterations: 2000, ..kernel }),
        )
    });
    let predicted = what_if(&lab, "before", "extra-stage")["time_change"].as_f64().unwrap();
    assert!((predicted - (after / before - 1.0)).abs() < 0.04, "{predicted}: {before} to {after}");
}

#[test]
#[ignore = "needs ../shared"]
fn contention_is_taken_from_the_rounds_or_else_widens_the_range() {
    let lab = Lab::new();
    assert_eq!(lab.json(0, &["what-if", &real("bn128-v2")])["contention"], 1.0);
    assert_mentions(
        lab.run(1, &["what-if", &real("bn64-v0"), "--engine", "1"]).err,
        &["these have: 0, 2"],
    );
    super::judging::copy_raw(&lab, &real("bn128-v0"), "cut", &["att", "out"]);
    for engine in [0, 2] {
        lab.edit(format!("cut/13738_34975_shader_engine_{engine}_20.att"), |bytes| {
            bytes.truncate(bytes.len() * 9 / 10)
        });
    }
    let cut = lab.json(0, &["what-if", "cut", "--edit", "hoist-loads"]);
    // The authors measured -8.3%.
    assert!(
        cut["contention"].is_null() && cut["edits"][0]["range"][1].as_f64().unwrap() > -0.09,
        "{cut}"
    );
}
