//! Copies count once, and a renamed file keeps its run.

use wavesight_sqtt::Generation;
use wavesight_synth::{Trace, place};

use super::rgp::rgp_file;
use super::ui::{Form, UI, record_decoded};
use super::*;

const SECOND: &str = "100_4000_shader_engine_1_1";
const COPY_MARKS: [&str; 5] = ["# (1)", "# - Copy", "# copy", "Copy of #", "# - Kopie (2)"];

/// Records two engines in `run`, and gives what `report` must find.
fn two_engines(lab: &Lab) -> [(String, u64, u64); 1] {
    let folder = CaptureFolder { engines: 2, ..lab.folder("run") };
    [whole("gemm", record(&folder, &kernel("gemm"), |_| {}))]
}

fn copy_folder(lab: &Lab, from: &str, to: &str) {
    for entry in fs::read_dir(lab.path(from)).unwrap().map(Result::unwrap) {
        lab.write(Path::new(to).join(entry.file_name()), lab.read(entry.path()));
    }
}

#[test]
fn a_copy_of_a_trace_counts_once_under_any_name() {
    let lab = Lab::new();
    let expected = two_engines(&lab);
    let bytes = lab.read(format!("run/{SECOND}.att"));
    for mark in COPY_MARKS.into_iter().chain(["#_old", "old_#", "backup", "gemm_se1", ".#"]) {
        lab.write(format!("run/{}.att", mark.replace('#', SECOND)), &bytes);
        assert_eq!(lab.dispatches(&["run"]), expected, "{mark}");
    }
    assert_eq!(lab.json(0, &["check", "run"])["traces"], 2);
}

#[test]
fn of_a_whole_and_an_interrupted_copy_the_whole_is_read() {
    for [cut, intact] in [["#", "# (1)"], ["# (1)", "#"]] {
        let lab = Lab::new();
        let expected = two_engines(&lab);
        let bytes = lab.read(format!("run/{SECOND}.att"));
        lab.write(format!("run/{}.att", intact.replace('#', SECOND)), &bytes);
        lab.write(format!("run/{}.att", cut.replace('#', SECOND)), &bytes[..bytes.len() / 2]);
        assert_eq!(lab.dispatches(&["run"]), expected);
        lab.run(0, &["check", "run"]);
    }
}

#[test]
fn a_namesake_with_other_contents_is_ambiguous() {
    let lab = Lab::new();
    let expected = two_engines(&lab);
    lab.record("other", &kernel("softmax"));
    lab.rename(format!("other/{TRACE}"), format!("run/{SECOND} (1).att"));
    assert_eq!(lab.dispatches(&["run"]), expected);
    assert_mentions(lab.problem("ambiguous_trace", &["run"]), &["(1).att", "other contents"]);
}

#[test]
fn a_renamed_engine_stays_in_its_run_or_is_named() {
    let lab = Lab::new();
    let expected = two_engines(&lab);
    let mut name = format!("run/{SECOND}.att");
    for mark in COPY_MARKS.into_iter().chain(["#_slow", "slow_#", "slow_4000_shader_engine_1_1"]) {
        let renamed = format!("run/{}.att", mark.replace('#', SECOND));
        lab.rename(std::mem::replace(&mut name, renamed.clone()), renamed);
        assert_eq!(lab.dispatches(&["run"]), expected, "{mark}");
        lab.run(0, &["check", "run"]);
    }
    lab.rename(name, "run/slow.att");
    // On gfx9, `rocprofv3` writes the engine's number into the header.
    lab.edit("run/slow.att", |trace| trace[3] |= 1 << 2);
    assert_mentions(lab.problem("ambiguous_trace", &["run"]), &["slow.att", TRACE]);
}

#[test]
fn an_engine_with_another_extension_is_named_if_its_run_lacks_it() {
    let lab = Lab::new();
    let expected = two_engines(&lab);
    let proper = format!("run/{SECOND}.att");
    let bytes = lab.read(&proper);
    lab.write("run/notes.att.txt", "These are my notes.");
    for end in
        [".att.1", ".ATT.bak", ".att.crdownload", ".att.7z", ".att.gz.1", ".att~", ".old", ""]
    {
        let name = format!("run/{SECOND}{end}");
        lab.rename(&proper, &name);
        let problem = lab.problem("ambiguous_trace", &["run"]);
        assert_mentions(problem, &[&name, "lacks engine 1", &format!("call it {SECOND}.att")]);
        lab.write(&proper, &bytes);
        lab.run(0, &["check", "run"]);
        assert_eq!(lab.dispatches(&["run"]), expected);
        lab.remove(name);
    }
    for name in ["run/100_4000_shader_engine_0_2.att.lz4", "run/slow.att.1"] {
        lab.write(name, &bytes);
        assert_mentions(lab.problem("ambiguous_trace", &["run"]), &[name, "no other trace"]);
        lab.remove(name);
    }
}

#[test]
fn a_copied_run_is_reported_twice_but_is_one_launch_in_a_diff() {
    let lab = Lab::new();
    for (side, iterations) in [("a", 5), ("b", 4)] {
        let folder = CaptureFolder { engines: 2, ..lab.folder(&format!("{side}/host")) };
        record(&folder, &TiledLoop { iterations, ..kernel("gemm") }, |_| {});
    }
    let verdict = |a, b| {
        let mut pair = lab.json(0, &["diff", a, b])["dispatches"][0].take();
        [pair["verdict"].take(), pair["time_cycles"].take()]
    };
    let expected = verdict("a", "b");
    assert_eq!(expected[0], "inconclusive");
    for side in ["a", "b"] {
        copy_folder(&lab, &format!("{side}/host"), &format!("{side}/host.bak"));
        lab.write(format!("{side}/backup/{TRACE}"), lab.read(format!("{side}/host/{TRACE}")));
        lab.write(format!("{side}/backup/{OBJECT}"), lab.read(format!("{side}/host/{OBJECT}")));
        for copy in ["one", "two"] {
            let (raw, out) = (format!("{side}/host"), format!("ui/{side}/{copy}"));
            lab.run(0, &["export", &raw, "--format", "ui", "-o", &out]);
        }
    }
    assert_eq!(lab.dispatches(&["a"]).len(), 3);
    assert_eq!(verdict("a", "b"), expected);
    assert_eq!(verdict("ui/a", "ui/b"), expected);
    let notes = || {
        let health = lab.json(0, &["check", "a"]);
        let notes = health["findings"].as_array().unwrap().iter();
        let copies = notes.filter(|note| note["kind"] == "copied_run");
        Vec::from_iter(copies.map(|note| note["file"].as_str().unwrap().to_owned()))
    };
    assert_eq!(notes(), ["a/backup", "a/host.bak"]);
    // The same name and size do not make a copy.
    lab.edit(format!("a/backup/{TRACE}"), |trace| trace[3] |= 1 << 2);
    assert_eq!(notes(), ["a/host.bak"]);
}

#[test]
fn a_trace_of_another_kernel_is_not_taken_for_a_renamed_engine() {
    let lab = Lab::new();
    let trace = |entry, end| {
        let mut trace = Trace::new(Generation::Gfx12);
        trace.program(entry).at(20).start(place(3, 1, 0)).at(end).end(place(3, 1, 0));
        trace.finish()
    };
    let is_doubted = || lab.problems(&["."]).iter().any(|one| one["kind"] == "ambiguous_trace");
    lab.write(TRACE, trace(0x1000, 80));
    lab.write("other.att", trace(0x1000, 90));
    assert!(is_doubted());
    lab.write("other.att", trace(0x2000, 90));
    assert!(!is_doubted());
}

#[test]
fn hidden_and_trash_folders_are_searched_only_when_named() {
    let lab = Lab::new();
    let expected = two_engines(&lab);
    for trash in ["run/.Trash-1000/files", "run/$RECYCLE.BIN/S-1-5", "run/.ipynb_checkpoints"] {
        let other = [whole("softmax", lab.record(trash, &kernel("softmax")))];
        assert_eq!(lab.dispatches(&["."]), expected, "{trash}");
        assert_eq!(lab.dispatches(&[trash]), other, "{trash}");
    }
}

#[test]
fn copied_folders_and_rgp_files_count_once() {
    let lab = Lab::new();
    let expected = two_engines(&lab);
    for mark in COPY_MARKS {
        copy_folder(&lab, "run", &mark.replace('#', "run"));
    }
    assert_eq!(lab.dispatches(&["."]), expected);
    // Another recording in a folder that is only named like a copy is a run of its own.
    let other = whole("softmax", lab.record("run (2)", &kernel("softmax")));
    assert_eq!(lab.dispatches(&["."]), [expected[0].clone(), other]);

    let lab = Lab::new();
    let expected = [whole("gemm", record_decoded(&lab, Form::Rocm7).0)];
    for mark in COPY_MARKS.into_iter().chain(["backup"]) {
        copy_folder(&lab, &format!("tree/{UI}"), &format!("tree/{}", mark.replace('#', UI)));
    }
    assert_eq!(lab.dispatches(&["tree"]), expected);
    fs::remove_dir_all(lab.path("tree/host")).unwrap();
    assert_eq!(lab.dispatches(&["tree"]), expected);

    let lab = Lab::new();
    let (file, totals) = rgp_file(true);
    for name in ["frame.rgp", "frame (1).rgp", "backup.rgp"] {
        lab.write(name, &file);
    }
    assert_eq!(lab.dispatches(&["."]), [whole("gemm", totals)]);
    lab.write("frame (2).rgp", rgp_file(false).0);
    assert_eq!(lab.dispatches(&["."]).len(), 2);
}
