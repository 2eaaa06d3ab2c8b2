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

fn names(lab: &Lab, folder: &str) -> Vec<String> {
    let paths = lab.files(folder).into_keys();
    paths.map(|path| path.file_name().unwrap().to_str().unwrap().into()).collect()
}

#[test]
fn a_cut_replaces_the_whole_of_an_earlier_one_and_nothing_else() {
    for markers in [true, false] {
        let lab = Lab::new();
        record_three(&lab, markers);
        let [first, second] = [0, 1].map(|engine| format!("100_4000_shader_engine_{engine}_7.att"));
        lab.run(0, &["cut", &first, "--dispatch", "7.2", "-o", "../a/fresh"]);
        lab.run(0, &["cut", &second, "--dispatch", "7.1", "-o", "../b/out"]);
        for folder in ["../a/fresh", "../b/out"] {
            lab.write(format!("{folder}/notes.out"), "mine");
            lab.write(format!("{folder}/200_gfx942_code_object_id_1.out"), "of another process");
        }
        let again = ["cut", &first, "--dispatch", "7.2", "-o", "../b/out"];
        assert_mentions(lab.run(1, &again).err, &["--force"]);
        lab.run(0, &[&again[..], &["--force"]].concat());
        assert_eq!(names(&lab, "../b/out"), names(&lab, "../a/fresh"));
        assert!(lab.files("../b/out").into_values().eq(lab.files("../a/fresh").into_values()));
    }
}

#[test]
fn a_cut_changes_no_recording_or_decoded_folder_and_no_code_of_another_run() {
    let lab = Lab::new();
    let refused = |from: &str, out: &str, reason: &str| {
        let before = lab.files(out);
        assert_mentions(lab.run(1, &["cut", from, "-o", out, "--force"]).err, &[reason]);
        assert!(lab.files(out) == before);
    };
    lab.record("a/run", &kernel("gemm"));
    record(&CaptureFolder { engines: 2, ..lab.folder("b/backup") }, &kernel("gemm"), |_| {});
    refused("a/run", "b/backup", "not an earlier cut");

    ui::record_decoded(&lab, ui::Form::Rocm7);
    refused("a/run", &format!("tree/{}", ui::UI), "a ui_output folder");

    let softmax = whole("softmax", lab.record("c/other", &kernel("softmax")));
    lab.rename(format!("c/other/{TRACE}"), "c/other/100_4000_shader_engine_0_2.att");
    lab.run(0, &["cut", "c/other", "-o", "d/out"]);
    refused("a/run", "d/out", "the code of another run");
    lab.rename("c/other/100_4000_shader_engine_0_2.att", "c/other/100_4000_shader_engine_0_3.att");
    lab.run(0, &["cut", "c/other", "-o", "d/out", "--force"]);
    assert_eq!(lab.dispatches(&["d/out"]), [softmax.clone(), softmax]);
}

#[test]
fn a_cut_of_any_generation_is_told_from_its_recording() {
    for &generation in wavesight_sqtt::Generation::ALL {
        let (lab, twin) = (Lab::new(), Lab::new());
        lab.record_nested(generation);
        twin.record_nested(generation);
        for _ in 0..2 {
            lab.run(0, &["cut", "run", "-o", "far/out", "--force"]);
        }
        let printed =
            lab.run(1, &["cut", "run", "-o", twin.path("run").to_str().unwrap(), "--force"]);
        assert_mentions(printed.err, &["not an earlier cut"]);
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn cuts_of_real_captures_are_told_from_their_recordings() {
    let mut cuts = 0;
    for capture in real::entries(&real::data("captures")) {
        let lab = Lab::new();
        let cut = ["cut", capture.to_str().unwrap(), "-o", "out", "--force"];
        if !lab.command(&cut).output().unwrap().status.success() {
            continue;
        }
        lab.run(0, &cut);
        let is_trace = |path: &PathBuf| path.extension().is_some_and(|it| it == "att");
        let (path, bytes) = lab.files(&capture).into_iter().find(|it| is_trace(&it.0)).unwrap();
        lab.write(Path::new("out").join(path.file_name().unwrap()), bytes);
        assert_mentions(lab.run(1, &cut).err, &["not an earlier cut"]);
        cuts += 1;
    }
    assert!(cuts > 150, "{cuts}");
}
