//! One scope, and one answer, under every command.

use serde_json::json;

use super::annotating::with_example;
use super::hardware::{ENTER, LEAVE, capture};
use super::real::data;
use super::*;

const SCOPES: [&[&str]; 5] = [
    &["--engine", "1"],
    &["--wave", "2-3,slowest"],
    &["--loop", "main"],
    &["--iterations", "2-3", "--wave", "median"],
    &["--cycles", "3000-5000"],
];
const FORMATS: [&str; 5] = ["stats-csv", "ui", "perfetto", "parquet", "html"];

fn two_engines() -> Lab {
    let lab = Lab::new();
    record(&CaptureFolder { engines: 2, ..lab.folder("run") }, &kernel("gemm"), |_| {});
    lab
}

/// These `fields` of the `rows` that have hits, in order.
fn executed(rows: &Value, fields: &[&str]) -> Vec<Vec<u64>> {
    let rows = rows.as_array().unwrap().iter().filter(|row| row["hits"] != 0);
    let mut rows =
        Vec::from_iter(rows.map(|row| fields.iter().map(|&it| number(&row[it])).collect()));
    rows.sort();
    rows
}

#[test]
fn report_annotate_diff_and_the_exports_agree_within_any_scope() {
    let lab = two_engines();
    let whole = lab.json(0, &["report", "run"])["dispatches"][0].clone();
    for scope in SCOPES {
        let json = |command: &[&str]| lab.json(0, &[command, scope].concat());
        let report = &json(&["report", "run", "--top", "1000"])["dispatches"][0];
        let cycles = number(&report["wave_cycles"]);
        assert!(cycles > 0 && cycles < number(&whole["wave_cycles"]), "{scope:?}");
        assert_eq!(report["time"], whole["time"]);

        let (annotation, costs) =
            (json(&["annotate", "run"]), ["address", "hits", "cycles", "stall_cycles"]);
        assert_eq!(annotation["wave_cycles"], cycles, "{scope:?}");
        assert_eq!(
            executed(&annotation["instructions"], &costs),
            executed(&report["hotspots"], &costs)
        );
        assert_eq!(json(&["diff", "run", "run"])["dispatches"][0]["is_in_scope"], true);

        for format in FORMATS {
            let export = ["export", "run", "--format", format, "-o", format];
            lab.run(0, &[&export, scope].concat());
        }
        // AMD's format counts a gfx9 barrier twice.
        let rows = csv_rows(&lab.text(Path::new("stats-csv").join(CSV)));
        let hits = rows.iter().filter(|row| row.totals[0] > 0).map(|row| {
            vec![row.address, row.totals[0] / if row.text == "s_barrier" { 2 } else { 1 }]
        });
        assert_eq!(Vec::from_iter(hits), executed(&report["hotspots"], &costs[..2]), "{scope:?}");
        assert_eq!(csv_rows(&lab.text(Path::new("ui").join(CSV))), rows, "{scope:?}");
        FORMATS.iter().for_each(|folder| fs::remove_dir_all(lab.path(folder)).unwrap());
    }
}

#[test]
fn cut_takes_the_traces_that_hold_the_scope() {
    let lab = two_engines();
    let waves = lab.json(0, &["annotate", "run", "--list-waves"])["waves"].clone();
    let last = waves.as_array().unwrap().len().to_string();
    for (name, scope) in [("engine", ["--engine", "1"]), ("wave", ["--wave", &last])] {
        let written = lab.run(0, &[&["cut", "run", "-o", name], &scope[..]].concat()).out;
        assert!(written.contains("engine_1") && !written.contains("engine_0"), "{written}");
    }
}

/// Two engines, of which the second has only a part of its trace.
fn with_a_cut_engine() -> Lab {
    let lab = two_engines();
    lab.edit("run/100_4000_shader_engine_1_1.att", |trace| trace.truncate(trace.len() / 3));
    lab
}

#[test]
fn only_the_choice_of_engines_keeps_damage_from_check() {
    let lab = with_a_cut_engine();
    assert_eq!(lab.json(0, &["check", "run", "--engine", "0"])["traces"], 1);
    for scope in [["--wave", "2"], ["--loop", "main"], ["--cycles", "3000-"]] {
        assert_eq!(lab.json(3, &[&["check", "run"], &scope[..]].concat())["traces"], 2);
    }
    let listed = &lab.json(3, &["check", "run", "--wave", "2", "--waves"])["waves"];
    let wave = &lab.json(0, &["annotate", "run", "--list-waves"])["waves"][1];
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["wave_number"]), (1, &json!(2)));
    assert_eq!(listed[0]["end_cycle"], wave["end_cycle"]);
}

#[test]
fn a_named_wave_is_measured_even_if_it_is_cut() {
    let lab = with_a_cut_engine();
    let report = |scope: &[&str]| {
        lab.json(0, &[&["report", "run"], scope].concat())["dispatches"][0].clone()
    };
    let cut = (number(&report(&[])["measured_waves"]) + 1).to_string();
    let [first, last, both] = ["1", &cut, &format!("1,{cut}")]
        .map(|waves| number(&report(&["--wave", waves])["wave_cycles"]));
    assert!(last > 0 && first + last == both, "{first} + {last} = {both}");
}

#[test]
fn a_part_is_never_described_as_the_whole() {
    let lab = two_engines();
    let whole = lab.run(0, &["report", "run"]).out;
    let part = lab.run(0, &["report", "run", "--wave", "2", "--cycles", "1000-3000"]).out;
    let waves = whole.lines().find(|line| line.contains("mean wave life")).unwrap();
    assert_mentions(&part, &[waves, "wave 2, cycles 1,000 to 3,000: 1 wave"]);
    for words in ["leave out", "each has", "iterations per wave"] {
        assert!(!part.contains(words), "{part}");
    }
    let diff = lab.json(0, &["diff", "run", "run", "--cycles", "1000-3000"]);
    let side = &diff["dispatches"][0]["loops"][0]["before"];
    assert!(side["header"].is_u64() && side["instructions_per_iteration"].is_null(), "{side}");
}

#[test]
fn a_timeline_is_one_iteration_on_any_engine() {
    let lab = two_engines();
    let steps = ["0", "1"].map(|engine| {
        let annotation = lab.json(0, &["annotate", "run", "--timeline", "--engine", engine]);
        annotation["timeline"]["steps"].as_array().unwrap().len()
    });
    assert_eq!(steps[0], steps[1]);
}

#[test]
fn annotate_shows_the_costliest_dispatch_within_the_scope() {
    let lab = Lab::new();
    lab.record("both/long", &TiledLoop { iterations: 8, ..kernel("long") });
    let folder = CaptureFolder { engines: 2, ..lab.folder("both/wide") };
    record(&folder, &TiledLoop { iterations: 2, ..kernel("wide") }, |_| {});
    assert_mentions(&lab.json(0, &["annotate", "both"])["kernel"], &["long"]);
    assert_mentions(&lab.json(0, &["annotate", "both", "--engine", "1"])["kernel"], &["wide"]);
}

#[test]
fn an_empty_scope_is_the_same_error_everywhere() {
    let lab = with_example();
    let exports = FORMATS.map(|format| vec!["export", "--format", format, "-o", "out"]);
    let others = ["report", "annotate", "check", "diff gemm", "cut -o out", "view --no-open"];
    for command in exports.into_iter().chain(others.map(|words| words.split(' ').collect())) {
        for (scope, cause) in [
            (["--wave", "9"], "there is no wave 9: the waves are 1 to 8"),
            (["--engine", "3"], "engine 3 has no wave"),
            (["--loop", "0x10"], "no loop has its header at 0x10"),
            (["--engine", "0,3"], "engine 3 has no wave"),
            (["--iterations", "999"], "there is no iteration 999: no wave has more than"),
            (["--cycles", "900000-"], "no traced instruction ran within these limits"),
        ] {
            assert_mentions(lab.run(1, &[&command[..], &["gemm"], &scope].concat()).err, &[cause]);
            assert!(!lab.path("out").exists(), "{command:?}");
        }
    }
}

#[test]
fn regions_are_those_of_the_chosen_dispatch() {
    let lab = capture("gfx942", "U:1:tile", |trace| {
        let wave = wavesight_synth::place(2, 0, 0);
        trace.start(wave).at(1100).shader_data(wave, 1 << 2 | ENTER);
        trace.at(1200).shader_data(wave, LEAVE).at(1300).end(wave);
        trace.at(2000).dispatch().at(2100).start(wave).at(2200).shader_data(wave, 1 << 2 | ENTER);
        trace.at(2900).shader_data(wave, LEAVE).at(3000).end(wave);
    });
    let cycles = ["1", "1.1", "1.2"].map(|dispatch| {
        let report = lab.json(0, &["report", "run", "--dispatch", dispatch]);
        report["recordings"][0]["markers"]["regions"][0]["inclusive_cycles"].clone()
    });
    assert_eq!(cycles, [json!(800), json!(100), json!(700)]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_matrix_pipe_has_one_utilisation() {
    for name in ["gfx1100-custom_lds_sync-9ec021", "gfx950-mxfp4-m128-v0"] {
        let path = data(&format!("captures/{name}"));
        let report = Lab::new().json(0, &["report", &path, "--hidden-latency"]);
        let (pipe, units) = (&report["dispatches"][0]["matrix"], &report["dispatches"][0]["units"]);
        assert!(number(&pipe["busy_cycles"]) > 0);
        assert_eq!(units["busy_cycles"]["matrix"], pipe["busy_cycles"]);
        assert_eq!(units["resident_cycles"], pipe["resident_cycles"]);
    }
}
