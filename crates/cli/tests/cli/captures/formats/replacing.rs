//! `export --format ui --force` never replaces a folder with one that holds less.

use std::collections::BTreeMap;

use wavesight_capture::{Capture, Options, Sources};
use wavesight_export::ui::UiOutput;
use wavesight_export::{Error, Outputs};
use wavesight_sqtt::Category;
use wavesight_synth::{gfx9, place};

use super::*;
use crate::captures::real::{data, entries};

impl Lab {
    /// Every file in and below `folder`.
    pub fn files(&self, folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
        let each = entries(self.path(folder).to_str().unwrap()).into_iter().flat_map(|path| {
            if path.is_dir() { self.files(path) } else { [(path.clone(), self.read(path))].into() }
        });
        each.collect()
    }

    fn copy_tree(&self, from: &Path, to: &str) {
        for (path, bytes) in self.files(from) {
            self.write(Path::new(to).join(path.strip_prefix(self.path(from)).unwrap()), bytes);
        }
    }

    /// Requires that a forced export into `out` is refused for `loss`, and changes nothing.
    #[track_caller]
    fn assert_kept(&self, out: &str, arguments: &[&str], loss: &str) {
        let before = self.files(out);
        let printed = self.export_as("ui", 1, &[arguments, &["-o", out, "--force"]].concat());
        assert_mentions(printed.err, &["ui_output_", "holds more", loss]);
        assert!(self.files(out) == before);
    }
}

#[test]
fn a_shortened_trace_or_other_code_replaces_no_folder_wherever_it_is() {
    for out in ["run", "elsewhere/out"] {
        let lab = Lab::new();
        lab.record("run", &kernel("gemm"));
        let [trace, object] = [TRACE, OBJECT].map(|name| format!("run/{name}"));
        let whole = lab.read(&trace);
        lab.export_as("ui", 0, &["run", "-o", out]);
        lab.remove(format!("{out}/{CSV}"));

        lab.write(&trace, &whole[..whole.len() * 9 / 10]);
        lab.assert_kept(out, &["run"], "instructions of engine 0");
        lab.write(&trace, whole);
        lab.write(&object, elf_of(&kernel("softmax")));
        lab.assert_kept(out, &["run"], "waves that fit the code");

        // `v_sub_f32` in place of `v_add_f32` fits the trace just as well.
        let mut elf = elf_of(&kernel("gemm"));
        let add = elf.windows(4).position(|word| word == 0x0200_0501_u32.to_le_bytes()).unwrap();
        elf[add + 3] = 0x04;
        lab.write(&object, elf);
        lab.assert_kept(out, &["run"], "is now v_sub_f32");
    }
}

#[test]
fn the_same_or_more_replaces_a_folder() {
    let lab = Lab::new();
    dispatches::record_three(&lab, true);
    let export = |more: &[&str]| {
        lab.export_as("ui", 0, &[&[".", "-o", "../out", "--force"], more].concat());
        lab.files("../out")
    };
    export(&["--dispatch", "7.2"]);
    let whole = export(&[]);
    assert!(export(&[]) == whole);
    lab.remove("../out/stats_ui_output_agent_4000_dispatch_7.csv");
    lab.assert_kept("../out", &[".", "--dispatch", "7.2"], "of engine 0");
    lab.assert_kept("../out", &["100_4000_shader_engine_1_7.att"], "of engine 0");
    for damaged in ["code.json", "filenames.json", "se0_sm0_sl0_wv0.json"] {
        lab.write(format!("../out/ui_output_agent_4000_dispatch_7/{damaged}"), "{");
        assert!(export(&[]) == whole, "{damaged}");
    }
}

#[test]
fn one_engine_replaces_neither_the_whole_nor_another_engine() {
    let lab = Lab::new();
    lab.record_nested(Generation::Gfx9);
    lab.export_as("ui", 0, &["run", "--engine", "0", "-o", "far/out"]);
    lab.assert_kept("far/out", &["run", "--engine", "1"], "of engine 0");
    lab.export_as("ui", 0, &["run", "-o", "far/out", "--force"]);
    lab.assert_kept("far/out", &["run", "--engine", "1"], "would be lost");
}

#[test]
fn source_lines_and_copies_are_kept() {
    let lab = Lab::new();
    lab.record_nested(Generation::Gfx9);
    lab.write("src/k.hip", "compiled\n".repeat(20));
    lab.export_as("ui", 0, &["run", "-o", "a/out", "--source-root", "src"]);
    lab.export_as("ui", 0, &["run", "-o", "a/out", "--source-root", "src", "--force"]);
    lab.assert_kept("a/out", &["run"], "the text of source_0_k.hip");
    lab.write("src/k.hip", "edited\n".repeat(20));
    lab.assert_kept("a/out", &["run", "--source-root", "src"], "the text of source_0_k.hip");

    lab.export_as("ui", 0, &["run", "-o", "b/out"]);
    let mut code = lab.json_file("run/code.json");
    code["code"].as_array_mut().unwrap().iter_mut().for_each(|row| row[3] = "".into());
    lab.write("run/code.json", code.to_string());
    lab.assert_kept("b/out", &["run"], "source lines");
}

#[test]
fn decoding_in_place_keeps_every_copy_and_mends_one_that_fails_the_md5() {
    let lab = Lab::new();
    lab.copy_tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/gemm"), "run");
    lab.export_as("ui", 0, &["run", "-o", "run"]);
    let file = |name: &str| format!("run/{UI}/{name}");
    let mut tree = lab.json_file(file("snapshots.json"));
    tree["unnamed.h"] = "source_7_unnamed.h".into();
    lab.write(file("snapshots.json"), tree.to_string());
    lab.write(file("source_7_unnamed.h"), "the only copy");
    lab.write(file("source_0_gemm.hip"), "stale");
    lab.write(file("att_output.csv"), "AMD's");

    lab.export_as("ui", 0, &["run", "-o", "run", "--force"]);
    assert_eq!(lab.read(file("source_0_gemm.hip")), lab.read("run/gemm.hip"));
    assert_eq!(lab.text(file("source_1_unnamed.h")), "the only copy");
    assert_eq!(lab.text(file("att_output.csv")), "AMD's");
}

#[test]
fn counter_names_are_kept() {
    let lab = hardware::capture("gfx942", "", |trace| {
        let wave = place(0, 0, 0);
        let sample = gfx9::Token::Perf { cu: 0, bank: 0, counters: [7, 1, 0, 0] };
        trace.counter_interval(64).start(wave).at(1100).issue(wave, Category::Flat);
        trace.at(1124).put_gfx9(sample).at(1300).end_program(wave);
    });
    lab.export_as("ui", 0, &["run", "-o", "far/out", "--counters=A,B"]);
    lab.assert_kept("far/out", &["run"], "2 of 2 counter names");
}

#[test]
fn a_folder_that_cannot_be_judged_is_kept() {
    let lab = Lab::new();
    lab.record("run", &kernel("gemm"));
    let index = format!("far/out/{UI}/filenames.json");
    lab.write(&index, r#"{"thread_trace": false}"#);
    let printed = lab.export_as("ui", 1, &["run", "-o", "far/out", "--force"]);
    assert_mentions(printed.err, &["not replaced", "PC sampling"]);
    assert_eq!(lab.files("far").into_keys().collect::<Vec<_>>(), [lab.path(index)]);
}

#[test]
fn the_totals_beside_the_traces_are_kept_but_not_a_file_that_the_user_names() {
    let lab = Lab::new();
    lab.record("tree/host", &kernel("gemm"));
    let export = |status, out| lab.export(status, &["tree", "-o", out, "--force"]).err;
    for out in ["tree", "tree", "mine.csv"] {
        export(0, out);
    }
    let whole = lab.text("mine.csv");
    lab.edit(format!("tree/host/{TRACE}"), |trace| trace.truncate(trace.len() / 2));
    assert_mentions(export(1, "tree"), &[CSV, "holds more", "executions"]);
    assert_eq!(lab.text(format!("tree/{CSV}")), whole);
    export(0, "mine.csv");
    assert!(hits(&lab.text("mine.csv")) < hits(&whole));
}

#[test]
fn the_totals_beside_a_folder_are_kept_wherever_the_traces_are() {
    let lab = Lab::new();
    lab.record("far/raw", &kernel("gemm"));
    lab.export_as("ui", 0, &["far/raw", "-o", "tree"]);
    lab.export(0, &["far/raw", "-o", "tree", "--force"]);
    let before = lab.files("tree");
    lab.edit(format!("far/raw/{TRACE}"), |trace| trace.truncate(trace.len() / 2));
    for out in ["tree", &format!("tree/{CSV}")] {
        let printed = lab.export(1, &["far/raw", "-o", out, "--force"]);
        assert_mentions(printed.err, &[CSV, "holds more"]);
    }
    assert!(lab.files("tree") == before);
}

#[test]
fn the_library_keeps_the_rule_too() {
    let lab = Lab::new();
    lab.record("run", &kernel("gemm"));
    lab.export_as("ui", 0, &["run", "-o", "far/out"]);
    lab.remove(format!("far/out/{CSV}"));
    lab.edit(format!("run/{TRACE}"), |trace| trace.truncate(trace.len() / 2));
    let capture = Capture::open(&[lab.path("run")], &Options::default()).unwrap();
    let (all, outputs) = (Default::default(), Outputs::new(&lab.path("far/out"), true));
    let (folder, _) =
        UiOutput::of(&capture.runs()[0], &all, &mut Sources::default()).unwrap().unwrap();
    folder.stage(&outputs, Path::new(""), &Default::default(), &mut Sources::default()).unwrap();
    assert!(matches!(outputs.commit(), Err(Error::HoldsMore(..))));
}

#[test]
fn an_empty_trace_among_good_ones_is_a_warning_in_every_format() {
    for empty in ["100_4000_shader_engine_0_2.att", "100_4000_shader_engine_1_1.att"] {
        let lab = Lab::new();
        lab.record("run", &kernel("gemm"));
        lab.write(format!("run/{empty}"), "");
        let formats = ["stats-csv", "ui", "perfetto", "html"].into_iter();
        let folders = formats.chain(cfg!(feature = "parquet").then_some("parquet"));
        let files = [("stats-csv", "one.csv"), ("perfetto", "one.pftrace"), ("html", "one.html")];
        for (format, out) in folders.map(|format| (format, format)).chain(files) {
            let printed = lab.export_as(format, 0, &["run", "-o", &format!("far/{out}")]);
            assert_mentions(printed.err, &["warning", empty]);
            assert!(lab.path(printed.out.lines().next().unwrap()).exists());
        }
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_trees_are_decoded_again_in_place_unless_their_traces_are_cut() {
    let has_folder = |capture: &PathBuf| {
        let files = entries(capture.to_str().unwrap());
        files.iter().any(|file| file.join("filenames.json").exists())
            && !capture.ends_with("gfx950-mxfp4-no-code-object")
    };
    let captures = Vec::from_iter(entries(&data("captures")).into_iter().filter(has_folder));
    assert_eq!(captures.len(), 10);
    for capture in captures {
        let lab = Lab::new();
        lab.copy_tree(&capture, "tree");
        let traces = lab.files("tree/host").into_iter();
        let traces = traces.filter(|(path, _)| path.extension().is_some_and(|it| it == "att"));
        let (path, trace) = traces.max_by_key(|(_, bytes)| bytes.len()).unwrap();
        lab.write(&path, &trace[..trace.len() * 3 / 7]);
        lab.assert_kept("tree", &["tree"], "would be lost");
        lab.write(&path, trace);
        lab.export_as("ui", 0, &["tree", "-o", "tree", "--force"]);
    }
}
