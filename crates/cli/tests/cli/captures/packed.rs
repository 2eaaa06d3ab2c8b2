//! Compressed files, archives and Git LFS pointers are named, with a command that works.

use super::rgp::rgp_file;
use super::ui::{Form, UI, record_decoded};
use super::*;

/// Its name has to be quoted, and could pass for an option.
const RUN: &str = "-it's a run";
const SECOND: &str = "100_4000_shader_engine_1_1.att";
const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n";

#[track_caller]
fn shell(folder: &Path, script: &str) {
    let output = Command::new("sh").args(["-c", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
}

/// Runs the command with which a finding's remedy ends.
#[track_caller]
fn follow(lab: &Lab, finding: &Value) {
    shell(&lab.root, finding["remedy"].as_str().unwrap().split_once('\n').unwrap().1);
}

/// Packs one engine with each of `scripts`, in which `#` is its file, and then follows the remedy.
fn assert_each_is_named_and_mended(scripts: &[(&str, &str)]) {
    for (script, what) in scripts {
        let lab = Lab::new();
        let folder = CaptureFolder { engines: 2, ..lab.folder(RUN) };
        let expected = [whole("gemm", record(&folder, &kernel("gemm"), |_| {}))];
        shell(&lab.path(RUN), &script.replace('#', SECOND));
        let problem = lab.problem("packed", &["."]);
        assert_mentions(&problem["message"], &[what]);
        assert_mentions(lab.run(0, &["report", ".", "--json"]).err, &[what]);
        assert_mentions(lab.run(1, &["report", problem["file"].as_str().unwrap()]).err, &[what]);

        follow(&lab, &problem);
        assert_eq!(lab.dispatches(&["."]), expected, "{script}");
        let findings = lab.json(0, &["check", "."])["findings"].to_string();
        assert!(!findings.contains("packed"), "{script}: {findings}");
    }
}

#[test]
fn an_engine_in_gzip_or_tar_is_never_dropped_in_silence() {
    assert_each_is_named_and_mended(&[
        ("gzip #", "gzip"),
        ("gzip # && mv #.gz #", "gzip"),
        ("tar cf rest.tar # && rm #", "tar archive"),
        ("tar czf all.tgz *.att && rm #", "gzip"),
    ]);
}

#[test]
#[ignore = "needs xz, zstd, bzip2, zip and unzip"]
fn nor_is_one_in_any_other_format() {
    assert_each_is_named_and_mended(&[
        ("xz #", "xz"),
        ("zstd -q --rm #", "zstd"),
        ("bzip2 #", "bzip2"),
        ("zip -qm rest.zip #", "zip archive"),
        ("zip -qm rest.zip # && mv rest.zip #", "zip archive"),
        ("tar cJf rest.tar.xz # && rm #", "xz"),
        ("tar --zstd -cf rest.tar.zst # && rm #", "zstd"),
        ("tar cjf rest.tar.bz2 # && rm #", "bzip2"),
    ]);
}

#[test]
fn other_archives_spoil_nothing() {
    let lab = Lab::new();
    let expected = [whole("gemm", record_decoded(&lab, Form::Rocm7).0)];
    lab.write("tree/notes.txt", "These are my notes.");
    shell(&lab.root, "tar czf whole.tar.gz tree && mv whole.tar.gz tree && gzip -k tree/host/*");
    shell(&lab.path("tree"), "tar cf notes.tar notes.txt && gzip notes.txt");
    for paths in [&["tree"][..], &["tree/host", "tree/whole.tar.gz", "tree/notes.tar"]] {
        assert_eq!(lab.dispatches(paths), expected);
        assert!(!lab.run(0, &[&["check"], paths].concat()).out.contains("unpack"));
    }

    record(&CaptureFolder { prefix: "7".into(), ..lab.folder("old") }, &kernel("k"), |_| {});
    shell(&lab.root, "tar czf tree/old.tar.gz old");
    assert_eq!(lab.dispatches(&["tree"]), expected);
    assert_mentions(lab.run(0, &["check", "tree"]).out, &["old.tar.gz", "holds old/7_"]);
    lab.rename("tree/old.tar.gz", "alone/old.tar.gz");
    assert_mentions(lab.run(1, &["check", "alone"]).err, &["old.tar.gz", "tar "]);
}

#[test]
fn a_code_object_is_named_only_if_a_wave_needs_it() {
    for name in [OBJECT, "kernel.hsaco"] {
        let lab = Lab::new();
        let expected = [whole("gemm", lab.record("", &kernel("gemm")))];
        lab.write("100_gfx942_code_object_id_2.out", POINTER);
        lab.rename(OBJECT, name);
        lab.run(0, &["check", "."]);
        shell(&lab.root, &format!("gzip {name}"));
        let packed = format!("{name}.gz");
        for arguments in [&["disasm", &packed][..], &["report", ".", "--code-object", &packed]] {
            assert_mentions(lab.run(1, arguments).err, &[&format!("gzip -dk {packed}")]);
        }
        follow(&lab, &lab.problem("packed", &["."]));
        assert_eq!(lab.dispatches(&["."]), expected);
    }
}

#[test]
fn the_files_of_a_decoded_folder_are_named_together() {
    for script in ["gzip *.json", "gzip se0_*", "gzip code.json", "tar cf w.tar se0_* && rm se0_*"]
    {
        let lab = Lab::new();
        let expected = [whole("gemm", record_decoded(&lab, Form::Rocm7).0)];
        lab.rename(format!("tree/{UI}"), "shared/my ui");
        shell(&lab.path("shared/my ui"), script);
        let health = lab.json(3, &["check", "shared"]);
        let findings = health["findings"].as_array().unwrap().iter();
        let packed = Vec::from_iter(findings.filter(|one| one["kind"] == "packed"));
        assert!(packed.len() == 1 && packed[0]["severity"] == "problem", "{script}: {health:#}");
        follow(&lab, packed[0]);
        assert_eq!(lab.dispatches(&["shared"]), expected, "{script}");
        lab.run(0, &["check", "shared"]);
    }
}

#[test]
fn a_packed_folder_stays_with_its_raw_files() {
    let lab = Lab::new();
    let expected = [whole("gemm", record_decoded(&lab, Form::Rocm7).0)];
    shell(&lab.path("tree").join(UI), "gzip *.json");
    assert_eq!(lab.dispatches(&["tree"]), expected);
    // Without the index, a missing engine would go unseen.
    assert_mentions(lab.problem("packed", &["tree"]), &["filenames.json.gz"]);
}

#[test]
fn a_git_lfs_pointer_is_named_in_the_place_of_any_file() {
    let ui = |name| format!("tree/{UI}/{name}");
    for file in [
        format!("tree/host/{TRACE}"),
        format!("tree/host/{OBJECT}"),
        ui("code.json"),
        ui("filenames.json"),
    ] {
        let lab = Lab::new();
        record_decoded(&lab, Form::Rocm7);
        if file.ends_with(".json") {
            lab.remove(format!("tree/host/{TRACE}"));
        }
        lab.write(&file, POINTER);
        let problems = lab.problems(&["tree"]);
        let packed = problems.iter().find(|one| one["kind"] == "packed").unwrap();
        assert_mentions(packed, &[&file, "Git LFS pointer", "lfs pull"]);
    }
}

#[test]
fn an_rgp_file_is_named_too() {
    let lab = Lab::new();
    lab.write("frame.rgp", rgp_file(true).0);
    shell(&lab.root, "gzip frame.rgp");
    for path in [".", "frame.rgp.gz"] {
        assert_mentions(lab.run(1, &["check", path]).err, &["gzip -dk", "frame.rgp.gz"]);
    }
}
