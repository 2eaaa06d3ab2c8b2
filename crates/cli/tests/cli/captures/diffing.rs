//! How `diff` pairs kernels, loops and instructions.

use super::real::data;
use super::*;

fn late_loads() -> TiledLoop {
    TiledLoop {
        prefetch: false,
        multiplies: 8,
        iterations: 16,
        workgroups: 24,
        ..TiledLoop::default()
    }
}

/// A lab with the captures `a` and `b`.
fn with_captures(a: &TiledLoop, b: &TiledLoop) -> Lab {
    let lab = Lab::new();
    lab.record("a", a);
    lab.record("b", b);
    lab
}

fn growth(change: &Value) -> f64 {
    change["after"].as_f64().unwrap() / change["before"].as_f64().unwrap() - 1.0
}

fn percent(change: &Value) -> String {
    format!("{:.1}", 100.0 * growth(change))
}

#[test]
fn a_capture_against_itself_has_no_change() {
    let lab = with_captures(&late_loads(), &late_loads());
    assert_mentions(lab.run(0, &["diff", "a", "a", "--fail-above", "0%"]).out, &["time +0.0%"]);
    let pair = &lab.json(0, &["diff", "a", "b"])["dispatches"][0];
    assert_eq!(pair["loops"][0]["period_cycles"]["verdict"], "same");
    for list in ["split", "kinds", "lines", "instructions"] {
        assert_eq!(pair[list], Value::Array(Vec::new()));
    }
}

#[test]
fn added_instructions_are_found_although_addresses_moved() {
    let lab = with_captures(&late_loads(), &TiledLoop { multiplies: 64, ..late_loads() });
    let pair = &lab.json(0, &["diff", "a", "b", "--top", "1000"])["dispatches"][0];
    assert!(growth(&pair["loops"][0]["period_cycles"]) > 0.5);
    assert_mentions(&pair["kinds"][0]["mnemonic"], &["v_mfma"]);
    let places = pair["instructions"].as_array().unwrap();
    assert!(places.iter().all(|place| !place["after"].is_null()));
    let added = Vec::from_iter(places.iter().filter(|place| place["before"].is_null()));
    assert_eq!(added.len(), 64 - 8);
    added.iter().for_each(|place| assert_mentions(&place["after"]["instruction"], &["v_mfma"]));
}

#[test]
fn kernels_pair_by_name_and_the_rest_are_listed() {
    let lab = Lab::new();
    for (folder, name) in
        [("a/1", "norm"), ("a/2", "gemm"), ("a/3", "fill"), ("b/1", "gemm"), ("b/2", "norm")]
    {
        lab.record(folder, &kernel(name));
    }
    let text = lab.run(0, &["diff", "a", "b"]).out;
    assert_mentions(text, &["2 kernels in both", "Only in A: fill"]);
    for pair in lab.json(0, &["diff", "a", "b"])["dispatches"].as_array().unwrap() {
        assert_eq!(pair["before"]["kernel"], pair["after"]["kernel"]);
        assert_eq!(pair["loops"][0]["period_cycles"]["verdict"], "same");
    }
    assert_mentions(
        lab.run(1, &["diff", "a", "b", "--kernel", "fill"]).err,
        &["b: no dispatch matches"],
    );
    assert_mentions(lab.run(1, &["diff", "a/3", "b"]).err, &["no kernel is in both", "--kernel-b"]);
    assert_mentions(
        lab.run(0, &["diff", "a", "a", "--kernel", "fill", "--kernel-b", "norm"]).out,
        &["→ norm"],
    );
}

#[test]
fn a_capture_without_instructions_is_an_error_not_a_pass() {
    let lab = Lab::new();
    lab.record("a", &kernel("gemm"));
    record(&lab.folder("b"), &kernel("gemm"), |simulation| simulation.machine.target_cu = 9);
    let error = lab.run(1, &["diff", "a", "b", "--fail-above", "5%"]).err;
    assert_mentions(error, &["b: no wave can be measured"]);
}

fn real_pair(status: i32, before: &str, after: &str) -> Value {
    let [a, b] = [before, after].map(|name| data(&format!("captures/gfx950-mxfp4-{name}")));
    Lab::new().json(status, &["diff", &a, &b, "--fail-above", "5%"])["dispatches"][0].take()
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn a_real_gemm_got_faster_at_its_barriers() {
    let pair = real_pair(0, "m128-v0", "m128-v1");
    let (life, main) = (&pair["wave_life_cycles"], &pair["loops"][0]);
    assert_eq!([percent(life), percent(&main["period_cycles"])], ["-11.3", "-12.6"]);
    assert_eq!([&life["verdict"], &main["period_cycles"]["verdict"]], ["faster", "faster"]);
    assert_eq!(
        [&main["before"]["header"], &main["after"]["header"], &pair["after"]["workgroups"]],
        [8000, 8052, 6]
    );
    assert_eq!([&pair["split"][0]["part"], &pair["split"][1]["part"]], ["barrier", "LDS"]);
    let waits = &pair["matrix"]["ledger"][1];
    assert_eq!(waits["entry"], "vmem_wait");
    assert_eq!(
        [percent(&waits["cycles_per_wave"]), percent(&waits["idle_cycles_per_wave"])],
        ["23.3", "-71.3"]
    );
    // An edit above it moved the second barrier's line.
    let mut lines = pair["lines"].as_array().unwrap().iter();
    assert!(lines.any(|line| [&line["before"]["line"], &line["after"]["line"]] == [140, 150]));
    real_pair(3, "m128-v1", "m128-v0");
    assert_eq!(real_pair(0, "m128-v1", "m128-v3")["wave_life_cycles"]["verdict"], "within_noise");
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn a_third_more_real_waves_is_not_taken_for_a_slowdown() {
    let pair = real_pair(0, "bn128-v0", "bn128-v2");
    assert_eq!([&pair["before"]["measured_waves"], &pair["after"]["measured_waves"]], [12, 16]);
    assert_eq!(percent(&pair["wave_life_cycles"]), "-9.0");
    assert_eq!(percent(&pair["loops"][0]["period_cycles"]), "-5.7");
}
