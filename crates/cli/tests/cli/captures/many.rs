//! More captures than the files of code that stay open at once.

use wavesight_analysis::check;
use wavesight_capture::{Capture, Options};
use wavesight_model::Scope;
use wavesight_query::{Error, Query};
use wavesight_sqtt::{CodeObjectId, Pc};

use super::*;

/// The limit of `docs/captures.md`.
const MOST_OPEN: usize = 1024;
const CAPTURES: usize = 1200;

/// Opens copies of the `files` in `lab`, each set in a folder of its own.
fn open_copies(lab: &Lab, files: &[&str]) -> Capture {
    for file in files {
        let bytes = lab.read(file);
        (0..CAPTURES).for_each(|run| lab.write(format!("all/run{run}/{file}"), &bytes));
    }
    let capture = Capture::open(&[lab.path("all")], &Options::default()).unwrap();
    assert_eq!(capture.runs().len(), CAPTURES);
    capture
}

fn record_short(lab: &Lab) -> Totals {
    lab.record("", &TiledLoop { iterations: 2, workgroups: 1, ..kernel("gemm") })
}

fn placed_instructions(capture: &Capture) -> u64 {
    let (health, _) = check::run(capture, &Scope::default(), false).unwrap();
    assert!(health.sound && health.unplaced_instructions == 0, "{:?}", health.findings.first());
    health.instructions
}

#[track_caller]
fn assert_few_are_open(lab: &Lab) {
    let root = lab.root.canonicalize().unwrap();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mapped = maps.lines().filter(|line| line.contains(root.to_str().unwrap())).count();
    assert!(mapped <= MOST_OPEN, "{mapped} files are mapped");
    let targets =
        fs::read_dir("/proc/self/fd").unwrap().flatten().flat_map(|fd| fd.path().read_link());
    assert_eq!(targets.filter(|target| target.starts_with(&root)).count(), 0);
}

#[test]
fn the_tables_of_many_large_traces_need_few_open_files() {
    let lab = Lab::new();
    record_short(&lab);
    // Zeros pass no time, and make each trace large enough to be written apart.
    let trace = [lab.read(TRACE), vec![0; 1 << 20]].concat();
    (0..24).for_each(|engine| {
        lab.write(TRACE.replace("engine_0", &format!("engine_{engine}")), &trace)
    });
    let mut export = std::process::Command::new("sh");
    export.args(["-c", r#"ulimit -n 40 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_wavesight")]);
    export.args(["export", "--format=parquet", "-j2", "-o", "tables", "."]);
    let output = export.current_dir(&lab.root).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn code_objects_are_closed_and_opened_again() {
    let lab = Lab::new();
    let totals = record_short(&lab);
    let capture = open_copies(&lab, &[TRACE, OBJECT]);
    for _ in 0..2 {
        assert_eq!(placed_instructions(&capture), CAPTURES as u64 * totals.instructions);
        assert_few_are_open(&lab);
    }
}

#[test]
fn rgp_files_do_not_stay_open() {
    let lab = Lab::new();
    let (file, totals) = rgp::rgp_file(true);
    lab.write("frame.rgp", file);
    let capture = open_copies(&lab, &["frame.rgp"]);
    assert_few_are_open(&lab);
    assert_eq!(placed_instructions(&capture), CAPTURES as u64 * totals.instructions);
    assert_few_are_open(&lab);
}

#[test]
fn a_code_object_that_changes_while_it_is_closed_is_an_error() {
    let lab = Lab::new();
    record_short(&lab);
    let capture = open_copies(&lab, &[TRACE, OBJECT]);
    let pc = Pc { code_object: CodeObjectId(1), address: 0 };
    assert!(capture.runs().iter().all(|run| run.code().object(pc).is_some()));
    let first = &capture.runs()[0];
    lab.write(first.path().join(OBJECT), elf_of(&kernel("softmax")));
    assert!(first.code().object(pc).is_none());
    let checked = Query::new(&capture, Scope::default()).check(false);
    assert!(matches!(checked, Err(Error::Changed(_))));
}

#[test]
fn a_code_object_that_cannot_be_opened_again_is_an_error() {
    let lab = Lab::new();
    record_short(&lab);
    let capture = open_copies(&lab, &[TRACE, OBJECT]);
    let pc = Pc { code_object: CodeObjectId(1), address: 0 };
    assert!(capture.runs().iter().all(|run| run.code().object(pc).is_some()));
    // Its size and time stay, so it does not count as changed.
    let path = capture.runs()[0].path().join(OBJECT);
    let before = fs::metadata(&path).unwrap();
    fs::write(&path, vec![0; before.len() as usize]).unwrap();
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
    let error = Query::new(&capture, Scope::default()).check(false).unwrap_err().to_string();
    assert!(error.contains(path.to_str().unwrap()), "{error}");
}
