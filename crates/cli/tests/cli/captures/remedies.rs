//! Each recorder gets its own remedies. The analysis crate tests their limits.

use serde_json::json;
use wavesight_sqtt::{Category, Generation};
use wavesight_synth::{Trace, place};

use super::neighbours::fault;
use super::rgp::rgp_file;
use super::*;

#[test]
fn one_gfx11_engine_is_told_a_buffer_below_512_mib() {
    let lab = Lab::new();
    let (mut trace, wave) = (Trace::new(Generation::Gfx11), place(0, 0, 0));
    lab.write(
        TRACE,
        trace.program(0x1000).at(20).start(wave).at(40).issue(wave, Category::Salu).finish(),
    );
    let problems = Value::from(lab.problems(&["."]));
    let setting = |name, value| json!([{"name": name, "value": value}]);
    let actions = json!([
        {"action": "record", "recorder": "rocprofv3", "settings": setting("--att-buffer-size", "0x1ff00000")},
        {"action": "record", "recorder": "tinygrad", "settings": setting("SQTT_BUFFER_SIZE", "511")},
    ]);
    assert_eq!(problems[0]["actions"], actions);
    assert_mentions(problems, &["--att-buffer-size 0x1ff00000", "SQTT_BUFFER_SIZE=511, in MiB"]);
}

#[test]
fn an_rgp_file_gets_no_option_of_rocprofv3() {
    let lab = Lab::new();
    let file = rgp_file(true).0;
    lab.write("frame.rgp", &file[..file.len() - 2000]);
    let problems = Value::from(lab.problems(&["."])).to_string();
    assert!(problems.contains("With tinygrad, set SQTT_BUFFER_SIZE=512"), "{problems}");
    assert!(!problems.contains("--att") && !problems.contains("RADV"), "{problems}");
}

#[test]
fn waves_that_keep_ending_without_a_start_are_damage() {
    let lab = Lab::new();
    let (mut trace, wave) = (Trace::new(Generation::Gfx9), place(3, 0, 0));
    trace.program(0x1000).at(20).start(place(0, 0, 0));
    for step in 1..100 {
        trace.at(40 * step).end(wave);
    }
    lab.write(TRACE, trace.finish());
    assert_mentions(lab.problem("damaged", &["."]), &["1 wave start and 99 wave ends"]);
    lab.run(1, &["report", "."]);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_faults_get_their_own_causes() {
    let lab = Lab::new();
    let empty_kernel =
        lab.problem("no_instructions", &[&fault("../../data/captures/gfx1100-E-82632c")]);
    assert_mentions(empty_kernel, &["has only `s_endpgm`", "No option changes that"]);
    let garbage = lab.problem("damaged", &[&fault("not-a-trace")]);
    assert_mentions(garbage, &["1272 wave starts and 24487 wave ends"]);
    let remedy = lab.problem("no_instructions", &[&fault("no-detail")])["remedy"].to_string();
    assert!(
        remedy.contains("--att-no-detail") && !remedy.to_lowercase().contains("mask"),
        "{remedy}"
    );
}
