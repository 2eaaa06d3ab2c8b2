//! `export --format ui` on simulated captures.

use wavesight_sqtt::Category;
use wavesight_synth::{gfx9, place, rdna};

use super::*;
use crate::captures::hardware::{ENTER, LEAVE, capture};

#[test]
fn wave_files_hold_what_was_simulated() {
    for &generation in Generation::ALL {
        let lab = Lab::new();
        let truth = lab.record_nested(generation);
        let printed = lab.export_as("ui", 0, &["run", "-o", "out"]).out;
        assert_eq!(printed, format!("out/{CSV}\nout/{UI}\n"));
        let file = |name: &str| lab.json_file(format!("out/{UI}/{name}"));
        let (index, code) = (file("filenames.json"), &file("code.json")["code"]);
        assert_eq!(index["gfxip"], generation.gfxip());
        assert_eq!(index["gfxv"], if generation == Generation::Gfx9 { "vega" } else { "navi" });

        let listed = listed_waves(&index);
        assert_eq!(listed.len(), truth[0].len() + truth[1].len());
        for (engine, entry) in listed {
            let wave = &file(entry[0].as_str().unwrap())["wave"];
            let is_it = |it: &&TrueWave| wave["begin"] == it.begin && wave["simd"] == it.place.simd;
            let true_wave = truth[engine].iter().find(is_it).unwrap();
            assert_eq!([&entry[1], &entry[2]], [true_wave.begin, true_wave.end]);
            let expected = true_wave.instructions.iter().map(|it| {
                json!([it.time, it.category as u8, it.stall(), it.duration, it.pc.address])
            });
            let written = rows(&wave["instructions"]).iter().map(|row| {
                json!([row[0], row[1], row[2], row[3], code[number(&row[4]) as usize][5]])
            });
            assert_eq!(Vec::from_iter(written), Vec::from_iter(expected), "{generation}");
            assert_eq!(wave["waitcnt"], json!(vec![json!([5, [[1, 0]]]); 3]), "{generation}");
        }

        let as_json = |row: CsvRow| json!([row.text, row.source, row.address, row.totals]);
        let listed = rows(code).iter().map(|row| json!([row[0], row[3], row[5], rows(row)[6..]]));
        let csv = csv_rows(&lab.text(format!("out/{CSV}"))).into_iter().map(as_json);
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(csv));
        lab.assert_reads_back("run", &[]);
    }
}

#[test]
fn the_example_reads_back_with_its_source() {
    let lab = Lab::new();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/gemm");
    let report = lab.assert_reads_back(example, &[]);
    assert_eq!(report["dispatches"][0]["target"], "gfx942");
    lab.export_as("ui", 0, &[example, "-o", "out"]);
    assert_eq!(
        lab.read(format!("out/{UI}/source_0_gemm.hip")),
        lab.read(format!("{example}/gemm.hip"))
    );
    let annotated = lab.run(0, &["annotate", "out", "--by", "line"]).out;
    assert_mentions(annotated, &["source_0_gemm.hip", "__builtin_amdgcn_s_barrier"]);
}

#[test]
fn several_dispatches_read_back_together_or_alone() {
    for markers in [true, false] {
        let lab = Lab::new();
        let [first, second, third] = dispatches::record_three(&lab, markers);
        assert_eq!(rows(&lab.assert_reads_back(".", &[])["dispatches"]).len(), 3);
        let out = Lab::new();
        for (choice, expected) in
            [("--dispatch=7.2", vec![second]), ("--kernel=gemm", vec![first, third])]
        {
            out.export_as("ui", 0, &[lab.root.to_str().unwrap(), choice, "-o", &choice[2..]]);
            assert_eq!(out.dispatches(&[&choice[2..]]), expected);
        }
    }
}

#[test]
fn one_engine_reads_back_as_sound_with_its_own_costs() {
    let lab = Lab::new();
    lab.record_nested(Generation::Gfx9);
    lab.export_as("ui", 0, &["run", "--engine", "1", "-o", "out"]);
    let (read, part) =
        (lab.json(0, &["report", "out"]), lab.json(0, &["report", "run", "--engine", "1"]));
    assert_eq!([&read["check"]["sound"], &read["check"]["traces"]], [&json!(true), &json!(1)]);
    for key in ["measured_waves", "wave_cycles", "split_cycles", "hotspots", "valu"] {
        assert!(!part["dispatches"][0][key].is_null(), "{key}");
        assert_same(&read["dispatches"][0][key], &part["dispatches"][0][key], key);
    }
    lab.export(0, &["run", "--engine", "1", "-o", "part.csv"]);
    assert_eq!(lab.text(format!("out/{CSV}")), lab.text("part.csv"));
    let printed = lab.export_as("ui", 1, &["run", "--engine", "3", "-o", "none"]);
    assert_mentions(printed.err, &["engine 3 has no wave"]);
}

#[test]
fn a_part_of_the_waves_reads_back_as_a_part() {
    let lab = Lab::new();
    lab.record("run", &kernel("gemm"));
    for (scope, words) in [("--wave=2", "wave 2"), ("--loop=main", "the main loop")] {
        lab.export_as("ui", 0, &["run", scope, "-o", words]);
        assert_mentions(&lab.problem("partial_export", &[words])["message"], &[words]);
    }
}

#[test]
fn a_run_with_nothing_placed_on_the_engine_leaves_no_folder() {
    let lab = Lab::new();
    record(&CaptureFolder { engines: 2, ..lab.folder("run") }, &kernel("gemm"), |_| {});
    // The second run is placed on engine 0, and has a wave of missing code on engine 1.
    lab.write("run/100_4000_shader_engine_0_2.att", lab.read(format!("run/{TRACE}")));
    let unplaced = capture("gfx942", "", |trace| {
        let wave = place(0, 0, 0);
        trace.program(1 << 40).start(wave).at(1100).issue(wave, Category::Flat);
        trace.at(1300).end_program(wave);
    });
    lab.write("run/100_4000_shader_engine_1_2.att", unplaced.read(format!("run/{TRACE}")));
    let printed = lab.export_as("ui", 0, &["run", "--engine", "1", "-o", "out"]);
    assert_eq!(printed.out, format!("out/{CSV}\nout/{UI}\n"));
    assert_eq!(fs::read_dir(lab.path("out")).unwrap().count(), 2);
}

#[test]
fn cut_and_lossy_waves_keep_their_status() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.edit(TRACE, |trace| trace.truncate(trace.len() * 3 / 4));
    assert!(number(&lab.assert_reads_back(".", &[])["check"]["waves_by_status"]["cut"]) > 0);

    let lab = capture("gfx942", "", |trace| {
        let [sound, lossy, silent] = [0, 1, 2].map(|slot| place(0, 0, slot));
        trace.start(sound).at(1020).issue(sound, Category::Flat).at(1040).end_program(sound);
        trace.at(1080).start(lossy).at(1100).issue(lossy, Category::Flat).at(1200).lose_packets();
        trace.at(1300).end_program(lossy).at(1400).start(silent).at(1500).end(silent);
    });
    let waves = &lab.assert_reads_back("run", &[])["check"]["waves_by_status"];
    assert_eq!([&waves["complete"], &waves["lost_data"], &waves["no_instructions"]], [1, 1, 1]);
    lab.export_as("ui", 0, &["run", "-o", "out"]);
    assert!(lab.problems(&["out"]).iter().any(|one| one["kind"] == "packet_loss"));
}

#[test]
fn markers_and_the_other_simd_have_their_files() {
    let lab = capture("gfx1200", "K:k\nU:1:tile@k.hip:3\nR:1:extra_payload_count=1", |trace| {
        let wave = place(0, 0, 0);
        let neighbour = rdna::Token::Inst { slot: 0, code: rdna::code::OTHER_SIMD_LDS };
        trace.start(wave).at(1100).shader_data(wave, 1 << 2 | ENTER).at(1104).shader_data(wave, 1);
        trace.at(1150).put_rdna(neighbour).at(1200).shader_data(wave, LEAVE).at(1300).end(wave);
    });
    let report = lab.assert_reads_back("run", &[]);
    assert_eq!(report["recordings"][0]["markers"]["regions"][0]["inclusive_cycles"], 100);

    // The second export shows that the reader has lost none of it.
    for (from, to) in [("run", "first"), ("first", "second")] {
        lab.export_as("ui", 0, &[from, "-o", to]);
        let file = |name: &str| lab.json_file(format!("{to}/{UI}/{name}.json"));
        let index = file("filenames");
        assert_eq!(
            index["shaderdata_filenames"],
            json!({"0": [["shaderdata_0_0.json", 1100, 1200]]})
        );
        assert_eq!(index["other_simd_filenames"]["0"][0][0], "other_simd_se0_0.json");
        assert_eq!(file("shaderdata_0_0")["records"][0], json!([1100, 6, 0, 0, 0, 0]));
        assert_eq!(file("other_simd_se0_0")["instructions"], json!([[1150, 1, 5]]));
        assert_eq!(file("code")["sqtt_funcmap"][1], json!([1, 1, "U", "tile", "k.hip:3", 0]));
        assert_eq!(file("code")["sqtt_funcmap_payloads"], json!([[1, 1, 1]]));
        let events = &file("occupancy")["events"]["0"];
        assert_eq!([&events[0]["kernel_name"], &events[1]["kind"]], ["k", "event"]);
    }
    let [first, second] = ["first", "second"].map(|it| format!("{it}/{UI}/occupancy.json"));
    assert_eq!(lab.json_file(first)["events"], lab.json_file(second)["events"]);
}

#[test]
fn counters_always_have_names() {
    let lab = capture("gfx942", "", |trace| {
        let wave = place(0, 0, 0);
        let sample = gfx9::Token::Perf { cu: 0, bank: 0, counters: [7, 1, 0, 0] };
        trace.counter_interval(64).start(wave).at(1100).issue(wave, Category::Flat);
        trace.at(1124).put_gfx9(sample).at(1300).end_program(wave);
    });
    let names =
        |out: &str| lab.json_file(format!("{out}/{UI}/filenames.json"))["counter_names"].take();
    assert_mentions(lab.export_as("ui", 0, &["run", "-o", "a"]).err, &["--counters"]);
    assert_eq!(names("a"), json!(["counter_1", "counter_2", "counter_3", "counter_4"]));
    assert_eq!(lab.export_as("ui", 0, &["run", "-o", "b", "--counters=A,B"]).err, "");
    assert_eq!(names("b"), json!(["A", "B"]));
    for choices in [&[][..], &["--counters=A,B"]] {
        let report = lab.assert_reads_back("run", choices);
        assert_eq!(report["recordings"][0]["counters"]["counters"][0]["total"], 7);
    }
}

#[test]
fn any_kernel_name_reads_back() {
    for name in ["a\"b\\c\u{1b}", "label_pixels"] {
        let lab = Lab::new();
        lab.record("", &kernel(name));
        assert_eq!(lab.assert_reads_back(".", &[])["dispatches"][0]["kernel"], name);
    }
}

#[test]
fn force_replaces_a_folder_but_keeps_what_users_put_there() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    let [stale, notes] = ["se9_sm0_sl0_wv12.json", "notes.json"].map(|name| format!("{UI}/{name}"));
    lab.write(&stale, "old");
    lab.write(&notes, "mine");
    assert_mentions(lab.export_as("ui", 1, &[".", "-o", "."]).err, &[UI, "--force"]);
    assert!(lab.path(&stale).exists() && !lab.path(CSV).exists());

    lab.export_as("ui", 0, &[".", "-o", ".", "--force"]);
    assert!(!lab.path(stale).exists() && lab.path(UI).join("filenames.json").exists());
    assert_eq!(lab.text(notes), "mine");
    assert_eq!(fs::read_dir(&lab.root).unwrap().count(), 4);
}

#[test]
fn the_only_copy_of_a_wave_is_not_replaced_even_by_force() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.export_as("ui", 0, &[".", "-o", "."]);
    let files = || fs::read_dir(lab.path(UI)).unwrap().count();
    let before = files();
    lab.write(format!("{UI}/se1_sm0_sl0_wv0.json"), "of an engine whose trace is gone");
    let printed = lab.export_as("ui", 1, &[".", "-o", ".", "--force"]);
    assert_mentions(printed.err, &[UI, "holds more"]);
    assert_eq!(files(), before + 1);
}

#[test]
fn a_folder_is_not_exported_into_itself() {
    let lab = Lab::new();
    lab.record("raw", &kernel("gemm"));
    lab.export_as("ui", 0, &["raw", "-o", "out"]);
    let folder = format!("out/{UI}");
    let printed = lab.export_as("ui", 1, &[&folder, "-o", &format!("{folder}/again")]);
    assert_mentions(printed.err, &[UI, "would hold itself"]);
}

#[test]
fn a_name_that_ends_in_a_slash_is_a_folder() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.export_as("stats-csv", 0, &[".", "-o", "all.csv/"]);
    assert!(lab.path("all.csv").join(CSV).is_file());
}

#[test]
fn a_folder_that_is_read_is_not_replaced_even_by_force() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.export_as("ui", 0, &[".", "-o", "."]);
    lab.write(CSV, "AMD's");
    // First it stands in for the code, and then for everything.
    for lost in [OBJECT, TRACE] {
        lab.remove(lost);
        let printed = lab.export_as("ui", 1, &[".", "-o", ".", "--force"]);
        assert_mentions(printed.err, &[UI, "is read from it"]);
        assert_eq!(lab.text(CSV), "AMD's");
    }
}
