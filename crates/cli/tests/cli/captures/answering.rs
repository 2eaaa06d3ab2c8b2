//! The answer that opens a report.

use super::annotating::with_example;
use super::real::data;
use super::*;

#[test]
fn a_gpu_or_clock_that_cannot_be_is_refused() {
    let lab = with_example();
    assert_mentions(
        lab.run(1, &["report", "gemm", "--gpu", "MI350X"]).err,
        &["gfx942", "cannot have run"],
    );
    // The example's engine has nine compute units, and that of an MI308X only five.
    for command in [&["report"][..], &["view", "--no-open"]] {
        assert_mentions(
            lab.run(1, &[command, &["gemm", "--gpu", "MI308X"]].concat()).err,
            &["cannot have run"],
        );
    }
    assert_mentions(lab.run(2, &["report", "gemm", "--gpu", "H100"]).err, &["MI300X"]);
    assert_mentions(lab.run(2, &["report", "gemm", "--clock", "2.1"]).err, &["MHz"]);
    assert!(!lab.run(0, &["report", "gemm", "--gpu", "MI300X"]).out.contains("assumes an"));
    assert_mentions(
        lab.run(0, &["report", "gemm"]).out.replace("\n    ", " "),
        &["This assumes an MI300X"],
    );
}

#[test]
fn repeated_notes_are_merged_and_come_last() {
    let lab = Lab::new();
    for process in 0..6 {
        lab.record(
            &format!("all/{process}"),
            &TiledLoop { iterations: 4 + process, ..kernel("gemm") },
        );
    }
    let report = lab.run(0, &["report", "all"]).out;
    assert_eq!(report.matches("note:").count(), 1, "{report}");
    assert!(
        report.contains("and 5 more files") && report.find("Bound:") < report.find("note:"),
        "{report}"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn real_answers_keep_their_sizes() {
    let lab = Lab::new();
    let kernels = fs::read_dir(data("../cases/kernels"))
        .unwrap()
        .map(|entry| entry.unwrap().path().display().to_string());
    let others = [
        "ui-only/gfx950-attention",
        "captures/gfx950-mxfp4-m128-v0",
        "captures/gfx950-mxfp4-bn64-v0",
    ]
    .map(data);
    for path in kernels.chain(others) {
        for json in [&[][..], &["--json"]] {
            let summary = lab.run(0, &[&["report", &path, "--summary"], json].concat()).out;
            assert!(summary.len() <= 4000, "{summary}");
        }
        let report = lab.run(0, &["report", &path]).out;
        assert!(report.lines().count() <= 100, "{report}");
    }
    let report = lab.run(0, &["report", &data("../cases/kernels/mla-decode")]).out;
    assert!(
        report.lines().nth(4).unwrap().contains("No traced wave did the kernel's work"),
        "{report}"
    );
}

#[test]
fn a_wave_that_is_cut_short_gives_a_bound_but_no_work() {
    let lab = with_example();
    let trace = fs::read_dir(lab.path("gemm"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .find(|path| path.extension().is_some_and(|it| it == "att"));
    lab.edit(trace.unwrap(), |bytes| bytes.truncate(bytes.len() / 2));
    let report = &lab.json(0, &["report", "gemm"])["dispatches"][0];
    assert_eq!(
        (&report["bound"]["kind"], &report["findings"][0]["kind"]),
        (&"memory_latency".into(), &"late_load".into())
    );
    assert!(
        report["work"].is_null() && report["wave_classes"] == Value::Array(Vec::new()),
        "{report}"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_trace_keeps_its_bound_wherever_it_is_cut() {
    let (lab, folder) = (Lab::new(), data("../cases/faults/store-drain"));
    for tenths in 4..10 {
        for entry in walkdir::WalkDir::new(&folder)
            .into_iter()
            .map(Result::unwrap)
            .filter(|it| it.path().is_file())
        {
            let mut bytes = fs::read(entry.path()).unwrap();
            if entry.path().extension().is_some_and(|it| it == "att") {
                bytes.truncate(bytes.len() * tenths / 10);
            }
            lab.write(Path::new("cut").join(entry.file_name()), bytes);
        }
        assert_eq!(
            lab.json(0, &["report", "cut"])["dispatches"][0]["bound"]["kind"],
            "memory_latency",
            "{tenths}"
        );
    }
}
