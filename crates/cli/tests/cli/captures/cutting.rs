//! `cut`.

use super::dispatches::record_three;
use super::*;

#[test]
fn each_dispatch_becomes_a_sound_capture_with_only_its_code() {
    for markers in [true, false] {
        let lab = Lab::new();
        for (nth, expected) in (1..).zip(record_three(&lab, markers)) {
            let (dispatch, out) = (format!("7.{nth}"), format!("../cuts/{nth}"));
            let printed = lab.run(0, &["cut", ".", "--dispatch", &dispatch, "-o", &out]);
            assert_eq!((printed.out.lines().count(), printed.err.as_str()), (3, ""));
            assert_eq!(lab.dispatches(&[&out]), [expected]);
            lab.run(0, &["check", &out]);
        }
    }
}

#[test]
fn one_dispatch_must_be_chosen() {
    let lab = Lab::new();
    let [_, softmax, _] = record_three(&lab, true);
    let printed = lab.run(2, &["cut", ".", "--kernel", "gemm", "-o", "../out"]);
    assert_mentions(printed.err, &["--dispatch", "7.1  gemm", "7.3  gemm"]);
    assert!(!lab.path("../out").exists());
    lab.run(0, &["cut", ".", "--kernel", "softmax", "-o", "../out"]);
    assert_eq!(lab.dispatches(&["../out"]), [softmax]);
}

#[test]
fn a_cut_never_replaces_its_capture() {
    let lab = Lab::new();
    lab.record("host", &kernel("gemm"));
    let printed = lab.run(1, &["cut", ".", "--force", "-o", "host/../host"]);
    assert_mentions(printed.err, &["the capture itself"]);
}

#[test]
fn an_rgp_file_and_a_listing_give_captures_too() {
    let lab = Lab::new();
    let (file, totals) = rgp::rgp_file(true);
    lab.write("frame.rgp", file);
    lab.run(0, &["cut", "frame.rgp", "-o", "../a/cut"]);
    assert_eq!(lab.dispatches(&["../a/cut"]), [whole("gemm", totals)]);

    let (totals, _) = ui::record_decoded(&lab, ui::Form::Rocm7);
    lab.remove(format!("tree/host/{OBJECT}"));
    lab.run(0, &["cut", "tree", "-o", "../b/cut"]);
    assert_eq!(lab.dispatches(&["../b/cut"]), [whole("gemm", totals)]);
}

#[test]
fn a_decoded_folder_is_refused_only_if_it_is_chosen() {
    let lab = Lab::new();
    ui::record_decoded(&lab, ui::Form::Rocm7);
    lab.rename("tree/ui_output_agent_4000_dispatch_1", "all/old/ui_output_agent_4000_dispatch_9");
    let expected = [whole("softmax", lab.record("all/new", &kernel("softmax")))];
    let printed = lab.run(1, &["cut", "all", "--kernel", "gemm", "-o", "../out"]);
    assert_mentions(printed.err, &["dispatch_9: a ui_output folder has no raw trace"]);
    lab.run(0, &["cut", "all", "--kernel", "softmax", "-o", "../out"]);
    assert_eq!(lab.dispatches(&["../out"]), expected);
}
