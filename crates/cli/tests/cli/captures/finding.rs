//! Captures as people really keep them.

use super::*;

#[test]
fn every_way_to_name_a_capture_finds_it() {
    let lab = Lab::new();
    let expected = [whole("gemm", lab.record("my run/主机 1", &kernel("gemm")))];
    let (trace, object) = (format!("my run/主机 1/{TRACE}"), format!("my run/主机 1/{OBJECT}"));
    lab.write(format!("my run/主机 1/._{TRACE}"), "\0\x05\x16\x07 macOS");
    lab.write(format!("my run/主机 1/._{OBJECT}"), "\0\x05\x16\x07 macOS");
    lab.write("my run/主机 1/100_results.db", "SQLite format 3");
    let by_shell = [&trace, &object, "my run/主机 1/100_results.db"];
    for paths in
        [&["."][..], &["my run"], &["my run/主机 1/"], &[&trace], &by_shell, &[".", &trace]]
    {
        assert_eq!(lab.dispatches(paths), expected, "{paths:?}");
        lab.run(0, &[&["check"], paths].concat());
    }
}

#[test]
fn a_bare_file_name_finds_its_code_object() {
    let lab = Lab::new();
    let expected = [whole("gemm", lab.record("", &kernel("gemm")))];
    assert_eq!(lab.dispatches(&[TRACE]), expected);
}

#[test]
#[cfg(unix)]
fn links_count_once_and_may_loop() {
    use std::os::unix::fs::symlink;
    let lab = Lab::new();
    let expected = [whole("gemm", lab.record("tree/host", &kernel("gemm")))];
    symlink("host", lab.path("tree/a-link")).unwrap();
    symlink("..", lab.path("tree/host/up")).unwrap();
    symlink("nowhere", lab.path("tree/dangling")).unwrap();
    fs::create_dir(lab.path("far")).unwrap();
    symlink(lab.path("tree/host").join(TRACE), lab.path("far/latest.att")).unwrap();
    for path in ["tree", "tree/a-link", "far/latest.att", "far", "."] {
        assert_eq!(lab.dispatches(&[path]), expected, "{path}");
    }
}

#[test]
fn renamed_files_are_paired_again() {
    let lab = Lab::new();
    let expected = [whole("gemm", lab.record("", &kernel("gemm")))];
    lab.rename(TRACE, "100_4000_shader_engine_0_1 (1).ATT");
    assert_eq!(lab.dispatches(&["."]), expected);
    lab.rename("100_4000_shader_engine_0_1 (1).ATT", "slow.bin");
    assert_eq!(lab.dispatches(&["slow.bin"]), expected);
    lab.rename(OBJECT, "kernel.hsaco");
    assert_eq!(lab.dispatches(&["slow.bin"]), expected);
}

#[test]
fn processes_never_borrow_each_others_code() {
    let lab = Lab::new();
    let first = lab.record("host", &kernel("gemm"));
    let other = CaptureFolder { prefix: "rank_1_100".into(), ..lab.folder("host") };
    let second = record(&other, &kernel("softmax"), |_| {});
    assert_eq!(lab.dispatches(&["."]), [whole("gemm", first), whole("softmax", second)]);

    // Even the right code, under another process's name, is not taken.
    lab.write(format!("host/rank_1_{OBJECT}"), elf_of(&kernel("gemm")));
    lab.remove(format!("host/{OBJECT}"));
    let problem = lab.problem("missing_code_object", &[&format!("host/{TRACE}")]);
    assert_mentions(&problem["remedy"], &["100_gfx*_code_object_id_1.out", "--code-object 1=FILE"]);
}

#[test]
fn code_objects_that_no_wave_enters_are_never_opened() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.write("100_gfx942_code_object_id_2.out", "not an ELF");
    let findings = lab.json(0, &["check", "."])["findings"].to_string();
    assert!(!findings.contains("id_2"), "{findings}");
}

#[test]
fn what_is_no_capture_is_named_with_the_cause() {
    let lab = Lab::new();
    lab.write("empty.att", "");
    lab.write("notes.txt", "These are my notes.");
    // Its bits 7 to 12 are those of a gfx11 header.
    lab.write("lookalike.att", b"\x89\x01 some other file");
    lab.write("nothing/readme.md", "");
    for (path, cause) in [
        ("absent", "No such file"),
        ("empty.att", "it is empty"),
        ("notes.txt", "not a thread trace"),
        ("lookalike.att", "not a thread trace"),
        ("nothing", "no thread trace here"),
    ] {
        for command in [&["report"][..], &["tokens"], &["export", "--format=stats-csv", "-o=out"]] {
            let printed = lab.run(1, &[command, &[path]].concat());
            assert_mentions(printed.err, &[&format!("{path}: "), cause]);
            assert_eq!(printed.out, "");
        }
    }
    assert!(!lab.path("out").exists());
}

#[test]
fn the_case_of_names_makes_no_difference() {
    let lab = Lab::new();
    let folder = CaptureFolder { engines: 2, prefix: "run".into(), ..lab.folder("") };
    let expected = [whole("gemm", record(&folder, &kernel("gemm"), |_| {}))];
    lab.upper_case("");
    assert_eq!(lab.dispatches(&["."]), expected);
    assert!(!lab.run(0, &["check", "."]).out.contains("taken to be"));
    for engine in 0..2 {
        lab.rename(
            format!("RUN_4000_SHADER_ENGINE_{engine}_1.ATT"),
            format!("GEMM_SE{engine}.att"),
        );
    }
    assert_eq!(lab.dispatches(&["."]), expected);
}

#[test]
#[cfg(target_os = "linux")]
fn a_code_object_may_have_a_name_that_is_not_utf_8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    let lab = Lab::new();
    lab.record("host", &kernel("gemm"));
    lab.rename(format!("host/{OBJECT}"), OsStr::from_bytes(b"caf\xe9.elf"));
    lab.problem("missing_code_object", &["host"]);
    for choice in [&b"caf\xe9.elf"[..], b"1=caf\xe9.elf"] {
        let mut command = lab.command(&["check", "host", "--code-object"]);
        let output = command.arg(OsStr::from_bytes(choice)).output().unwrap();
        assert_eq!(output.status.code(), Some(0), "{output:?}");
    }
}
