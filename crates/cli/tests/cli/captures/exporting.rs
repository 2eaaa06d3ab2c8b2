//! `export --format stats-csv`.

use std::collections::BTreeMap;

use super::*;

const TITLES: &str = "\"CodeObj\",\"Vaddr\",\"Instruction\",\"Hitcount\",\"Latency\",\"Stall\",\"Idle\",\"Source\"\n";

#[test]
fn totals_are_those_of_the_simulated_waves() {
    let lab = Lab::new();
    let tiled = kernel("_Z4gemmPf");
    lab.record("", &tiled);
    assert_eq!(lab.export(0, &[".", "-o", "out"]).out, format!("out/{CSV}\n"));

    let mut expected = BTreeMap::<u64, [u64; 4]>::new();
    for wave in Simulation::new(tiled.build().unwrap().1).run(0).unwrap().waves {
        let mut free = wave.begin;
        for step in wave.instructions {
            let amounts = [1, step.duration.into(), step.stall().into(), (step.time - free).max(0)];
            let totals = expected.entry(step.pc.address).or_default();
            totals.iter_mut().zip(amounts).for_each(|(total, amount)| *total += amount as u64);
            free = free.max(step.end());
        }
    }
    let csv = lab.text(format!("out/{CSV}"));
    let first = expected.keys().next().unwrap();
    let head = format!("{TITLES}1,{first},\"; _Z4gemmPf\",0,0,0,0,\"gemm(float*)\"\n");
    assert!(csv.starts_with(&head), "{csv}");
    let rows = csv_rows(&csv).into_iter().skip(1).map(|row| (row.address, row.totals));
    assert_eq!(Vec::from_iter(rows), Vec::from_iter(expected));
}

#[test]
fn a_dispatch_without_instructions_gives_the_titles_and_the_reason() {
    let lab = Lab::new();
    record(&lab.folder(""), &kernel("gemm"), |simulation| simulation.machine.target_cu = 9);
    assert_mentions(lab.export(0, &[".", "-o", "out"]).err, &["no wave ran on the traced unit"]);
    assert_eq!(lab.text(format!("out/{CSV}")), TITLES);
}

#[test]
fn a_run_without_code_is_not_passed_off_as_empty() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.remove(OBJECT);
    assert_mentions(lab.export(1, &[".", "-o", "out"]).err, &["code object 1", "wrote nothing"]);
    assert!(!lab.path("out").exists());
}

#[test]
fn files_are_replaced_only_by_force() {
    let lab = Lab::new();
    let totals = lab.record("", &kernel("gemm"));
    lab.write(CSV, "AMD's");
    assert_mentions(lab.export(1, &[".", "-o", "."]).err, &[CSV, "--force"]);
    assert_eq!(lab.text(CSV), "AMD's");
    lab.export(0, &[".", "-o", ".", "--force"]);
    assert_eq!(hits(&lab.text(CSV)), totals.instructions);
    assert_eq!(fs::read_dir(&lab.root).unwrap().count(), 3);

    let trace = lab.read(TRACE);
    assert_mentions(lab.export(1, &[".", "-o", TRACE, "--force"]).err, &["cannot write"]);
    assert_eq!(lab.read(TRACE), trace);
}

#[test]
fn processes_with_equal_numbers_keep_a_file_each() {
    let lab = Lab::new();
    let totals = [lab.record("a", &kernel("gemm")), lab.record("b", &kernel("softmax"))];
    let printed = lab.export(0, &[".", "-o", "out"]).out;
    let mut written: Vec<_> = printed.lines().map(|path| hits(&lab.text(path))).collect();
    written.sort_unstable();
    assert_eq!(written, totals.map(|one| one.instructions));
    assert_mentions(lab.export(2, &[".", "-o", "one.csv"]).err, &["one file for 2 runs"]);
}

#[test]
fn names_from_a_capture_stay_text() {
    let lab = Lab::new();
    let name = "=cmd(\"x\",1)\x1b[2J";
    lab.record("", &kernel(name));
    lab.export(0, &[".", "-o", "out.csv"]);
    assert_eq!(csv_rows(&lab.text("out.csv"))[0].text, format!("; {name}"));
    let report = lab.run(0, &["report", "."]).out;
    assert!(report.contains(r"\u{1b}[2J") && !report.contains('\x1b'), "{report}");
}

#[test]
fn an_output_name_means_what_it_seems_to() {
    let lab = Lab::new();
    let totals = lab.record("", &kernel("gemm"));
    lab.export(0, &[".", "-o", "OUT.CSV"]);
    assert_eq!(hits(&lab.text("OUT.CSV")), totals.instructions);
    assert_mentions(lab.export(2, &[".", "-o", "-"]).err, &["./-"]);
    assert_mentions(lab.run(2, &["cut", ".", "-o", "-"]).err, &["./-"]);
    assert!(!lab.path("-").exists());
    lab.export(0, &[".", "-o", "./-"]);
    assert_eq!(lab.read(format!("-/{CSV}")), lab.read("OUT.CSV"));
}

#[test]
#[cfg(unix)]
fn force_replaces_only_regular_files() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.write("kept", "mine");
    std::os::unix::fs::symlink("kept", lab.path("link.csv")).unwrap();
    assert!(Command::new("mkfifo").arg(lab.path("pipe.csv")).status().unwrap().success());
    for name in ["link.csv", "pipe.csv"] {
        assert_mentions(lab.export(1, &[".", "-o", name, "--force"]).err, &[name, "not a regular"]);
        assert!(!lab.path(name).symlink_metadata().unwrap().is_file());
    }
    assert_eq!(lab.text("kept"), "mine");
}
