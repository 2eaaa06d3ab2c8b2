//! Traces that fail, and what is tried next.

use serde_json::json;

use super::*;

fn settings(unit: &str, engines: &str, buffer: &str) -> Value {
    json!({"--att-target-cu": unit, "--att-shader-engine-mask": engines, "--att-buffer-size": buffer})
}

#[test]
fn a_missed_engine_and_then_a_missed_unit_take_both_retries() {
    let bench = Bench::new(&format!("busy_engine=2 busy_unit=3; {PLAIN}"));
    let err = bench.record(0, &[]).err;
    assert_mentions(err, &["No wave ran on a traced engine", "No wave ran on the traced unit"]);
    assert_eq!(bench.runs().len(), 4);
    assert_eq!(bench.manifest()["settings"], settings("3", "0xf", "0x10000000"));
    bench.lab.run(0, &["check", "recording-1"]);
}

#[test]
fn a_small_grid_is_traced_on_every_engine_at_once() {
    let bench = Bench::new("busy_engine=2; launch k 1 35 5000 2");
    bench.record(0, &[]);
    assert_eq!((bench.runs().len(), bench.traces().len()), (2, 4));
}

#[test]
fn a_full_buffer_is_enlarged() {
    let bench = Bench::new(&format!("needed_bytes=300000000; {PLAIN}"));
    assert_mentions(bench.record(0, &[]).err, &["The trace is cut short"]);
    assert_eq!(bench.runs().len(), 3);
    assert_eq!(bench.manifest()["settings"], settings("1", "0x1", "0x20000000"));
}

#[test]
fn packet_loss_is_met_with_one_engine_and_then_one_simd() {
    let bench = Bench::new(
        "[ \"$ROCPROF_ATT_PARAM_SIMD_SELECT\" != 1 ] || cp \"$LAB/gpu/sound\" \"$LAB/gpu/whole\"
         busy_engine=2; launch k 1 8 5000 2",
    );
    let (mut trace, wave) = (Trace::new(Generation::Gfx9), place(0, 0, 0));
    trace.program(0x1000).at(60).start(wave).at(200).lose_packets().at(440).end(wave);
    bench.rig.rename("gpu/whole", "gpu/sound");
    bench.rig.write("gpu/whole", trace.finish());
    assert_mentions(bench.record(0, &[]).err, &["dropped trace data"]);
    let mut expected = settings("1", "0x4", "0x20000000");
    expected["--att-simd-select"] = "0x1".into();
    assert_eq!((bench.runs().len(), &bench.manifest()["settings"]), (4, &expected));
}

#[test]
fn waves_that_always_land_elsewhere_end_in_a_verdict() {
    let bench = Bench::new(&format!(
        "case $ROCPROF_ATT_PARAM_TARGET_CU in 1) busy_unit=3;; 3) busy_unit=5;; *) busy_unit=7;; esac
         {PLAIN}"
    ));
    assert_mentions(bench.record(3, &[]).out, &["no wave ran on the traced unit"]);
    assert_eq!(bench.runs().len(), 4);
}

#[test]
fn a_retry_that_catches_less_is_not_the_one_kept() {
    let bench = Bench::new(&format!(
        "needed_bytes=300000000
         case $ROCPROF_ATT_PARAM_BUFFER_SIZE in 536870912) busy_engine=9;; esac
         {PLAIN}"
    ));
    assert_mentions(bench.record(3, &[]).out, &["cut short"]);
    assert_eq!(bench.runs().len(), 4);
    assert_eq!(bench.manifest()["settings"], settings("1", "0x1", "0x10000000"));
}

#[test]
fn launches_that_were_missed_are_left_out_beside_those_caught() {
    let bench = Bench::new("launch k 1 8 5000 2; busy_engine=9; launch k 1 8 5000");
    assert_mentions(bench.record(0, &["--repeat", "2"]).err, &["only 1 of the 2 launches"]);
    assert_eq!(bench.lab.json(0, &["check", "recording-1"])["runs"], 1);
}

#[test]
fn a_launch_that_is_not_reached_again_gives_way_to_an_earlier_one() {
    let bench = Bench::new("times=20; if tracing; then times=4; fi; launch k 1 72 5000 $times");
    assert_mentions(bench.record(0, &[]).err, &["launch 11 of k", "not reached"]);
    assert_eq!(bench.manifest()["launches"], json!([3]));
    assert_mentions(bench.record(1, &["--launch", "11"]).err, &["did not reach launch 11"]);
    assert_eq!(bench.runs().len(), 3 + 2);
}

#[test]
fn a_gpu_that_cannot_be_traced_is_not_tried_again() {
    let bench = Bench::new(&format!("trace() {{ :; }}; {PLAIN}"));
    assert_mentions(bench.record(1, &[]).err, &["wrote no trace of launch 3"]);
    assert_eq!((bench.runs().len(), bench.names(".").len()), (2, 0));
}

#[test]
fn a_retry_that_fails_leaves_the_trace_before_it() {
    let fails =
        r#"if tracing && [ "$ROCPROF_ATT_PARAM_BUFFER_SIZE" -gt 300000000 ]; then exit 41; fi"#;
    let bench = Bench::new(&format!("{fails}; needed_bytes=300000000; {PLAIN}"));
    assert_mentions(
        bench.record(41, &["--counters"]).err,
        &["The recording is in", "exited with 41"],
    );
    assert_eq!((bench.runs().len(), bench.traces().len()), (3, 1));
}
