//! `annotate`.

use serde_json::json;

use super::real::{data, entries};
use super::*;

/// A lab with a copy of the example in `gemm`.
pub fn with_example() -> Lab {
    let lab = Lab::new();
    for entry in fs::read_dir(wavesight_synth::example::directory()).unwrap() {
        let entry = entry.unwrap();
        lab.write(Path::new("gemm").join(entry.file_name()), fs::read(entry.path()).unwrap());
    }
    lab
}

fn annotate(lab: &Lab, arguments: &str) -> Value {
    lab.json(0, &Vec::from_iter(["annotate"].into_iter().chain(arguments.split(' '))))
}

fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn sum(list: &Value, field: &str) -> u64 {
    rows(list).map(|row| number(&row[field])).sum()
}

fn starting<'a>(list: &'a Value, text: &str) -> &'a Value {
    rows(list).find(|row| row["instruction"].as_str().unwrap().starts_with(text)).unwrap()
}

#[test]
fn the_listing_brackets_the_loop_and_links_its_waits() {
    let listing = with_example().run(0, &["annotate", "gemm"]).out;
    let link = "│ ↳ 0x1820 global_load_dwordx4, 84 cycles ago";
    assert_mentions(&listing, &["┌─ loop 0x1820: 64 iterations a wave", link, "→ 0x1820", "└─"]);
    assert!(listing.lines().all(|line| line.chars().count() <= 100), "{listing}");
}

#[test]
fn what_did_not_run_is_folded() {
    let lab = Lab::new();
    lab.record("run", &TiledLoop { slow_wave_adds: 7, ..kernel("gemm") });
    let folded = |wave: &str, more: &[&str]| {
        let listing = lab.run(0, &[&["annotate", "run", "--wave", wave], more].concat()).out;
        listing.contains("│ ⋯ 7 instructions not executed")
    };
    assert_eq!(
        [folded("1", &[]), folded("2", &[]), folded("2", &["--unfold"])],
        [false, true, false]
    );
}

#[test]
fn limits_divide_the_cycles_without_losing_any() {
    let lab = with_example();
    let whole = annotate(&lab, "gemm --list-waves");
    assert_eq!(annotate(&lab, "gemm --cycles 0-")["instructions"], whole["instructions"]);
    let total = |limits: &[&str]| -> u64 {
        let parts = limits.iter().map(|limit| annotate(&lab, &format!("gemm {limit}")));
        parts
            .map(|part| {
                sum(&part["instructions"], "cycles") + sum(&part["instructions"], "idle_cycles")
            })
            .sum()
    };
    assert_eq!(total(&["--cycles 0-20,001", "--cycles 20002-"]), whole["wave_cycles"]);
    assert_eq!(total(&["--iterations 1-9", "--iterations 10-"]), whole["loops"][0]["cycles"]);
    assert_eq!(total(&["--loop 0x1820"]), whole["loops"][0]["cycles"]);
    let life = |wave: &Value| number(&wave["end_cycle"]) - number(&wave["begin_cycle"]);
    assert_eq!(total(&["--wave 3"]), life(&whole["waves"][2]));
    assert_eq!(Some(total(&["--wave slowest"])), rows(&whole["waves"]).map(life).max());
}

#[test]
fn a_wait_keeps_its_load_from_before_the_limits() {
    let lab = Lab::new();
    lab.record("run", &kernel("gemm"));
    let load = |iteration: u32| {
        let part = annotate(&lab, &format!("run --wave 1 --iterations {iteration}"));
        let wait = starting(&part["instructions"], "s_waitcnt vmcnt(0)");
        assert_eq!((&wait["hits"], rows(&wait["waits_for"]).count()), (&json!(1), 1));
        number(&wait["waits_for"][0]["address"]).cmp(&number(&wait["address"]))
    };
    // The first iteration waits for the prologue's load, and later ones for the loop's own.
    assert!(load(1).is_lt() && load(3).is_gt());
}

#[test]
fn the_typical_iteration_has_the_median_period() {
    let typical = annotate(&with_example(), "gemm --timeline");
    let (main, steps) = (&typical["loops"][0], &typical["timeline"]["steps"]);
    assert_eq!(typical["wave_cycles"].as_f64(), main["period_cycles"]["median"].as_f64());
    assert_eq!(
        rows(steps).count() as u64,
        number(&main["instructions"]) / number(&main["iterations"])
    );
    assert_eq!(steps[0]["address"], main["header"]);
    let issue = number(&steps[0]["attempt_cycle"]) + number(&steps[0]["stall_cycles"]);
    assert_eq!(starting(steps, "s_waitcnt vmcnt(1)")["waits_for"][0]["issue_cycle"], issue);
}

#[test]
fn inlined_functions_count_towards_their_callers() {
    let all = annotate(&with_example(), "gemm");
    let (calls, owned) = (&all["calls"], sum(&all["instructions"], "cycles"));
    assert_eq!((number(&calls[0]["inclusive_cycles"]), sum(calls, "self_cycles")), (owned, owned));
    assert_mentions(&calls[1]["function"], &["store_lds"]);
    let call = rows(&all["files"][0]["lines"])
        .find(|one| one["line"] == calls[1]["called_from"]["line"])
        .unwrap();
    assert_mentions(&call["text"], &["store_lds(a_tile, a_values, thread);"]);
    assert_eq!(
        (&call["self_cycles"], &call["inclusive_cycles"]),
        (&json!(0), &calls[1]["self_cycles"])
    );
}

#[test]
fn source_is_found_however_it_was_saved_or_moved() {
    let lab = with_example();
    let source = lab.text("gemm/gemm.hip");
    let lines = |arguments| annotate(&lab, arguments)["files"][0]["lines"].take();
    let by_line = || lab.run(0, &["annotate", "gemm", "--by", "line"]).out;
    let expected = lines("gemm");

    lab.remove("gemm/gemm.hip");
    assert_mentions(by_line(), &["not found", "--source-root"]);
    lab.write("src/gemm.hip", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    assert_eq!(lines("gemm --source-root src"), expected);

    lab.write("gemm/gemm.hip", b"\xff\x1b[2J\n".repeat(30));
    assert_mentions(by_line(), &["not the text that was compiled"]);
}

#[test]
fn a_ui_folder_gives_the_same_listing_and_its_own_copy_of_the_source() {
    let lab = Lab::new();
    ui::record_decoded(&lab, ui::Form::Rocm7);
    let raw = annotate(&lab, "tree --iterations 2");
    lab.rename(format!("tree/{}", ui::UI), "alone/ui");
    assert_eq!(annotate(&lab, "alone/ui --iterations 2")["instructions"], raw["instructions"]);
    assert_mentions(lab.run(1, &["annotate", "alone/ui", "--by", "line"]).err, &["no line table"]);

    lab.write(
        "alone/ui/code.json",
        lab.text("alone/ui/code.json").replace("null", "\"/b/k.py:1\""),
    );
    lab.write("alone/ui/source_1_k.py", "right");
    let text = || annotate(&lab, "alone/ui")["files"][0]["lines"][0]["text"].take();
    assert_eq!(text(), "right");
    lab.write("alone/ui/source_0_k.py", "wrong");
    assert_eq!(text(), Value::Null);
    let copies = json!({"/": {"a": {"k.py": "source_0_k.py"}, "b": {"k.py": "source_1_k.py"}}});
    lab.write("alone/ui/snapshots.json", copies.to_string());
    assert_eq!(text(), "right");
    lab.write("alone/ui/source_1_k.py", b"\xff\x1b[2J");
    let printed = lab.run(0, &["annotate", "alone/ui", "--by", "line"]).out;
    assert_mentions(printed, &["\u{fffd}\\u{1b}[2J"]);
}

#[test]
fn limits_that_cannot_be_met_say_what_there_is() {
    let lab = with_example();
    for (status, limit, value, message) in [
        (1, "--loop", "0x10", "theirs at 0x1820"),
        (1, "--wave", "9", "waves are 1 to 8"),
        (1, "--cycles", "99999999999-", "the traced waves ran from cycle"),
        (1, "--iterations", "65", "no wave has more than 64"),
        (1, "--source-root", "nowhere", "nowhere: "),
        (2, "--iterations", "0-3", "count from 1"),
        (2, "--cycles", "9-3", "ends before"),
    ] {
        assert_mentions(lab.run(status, &["annotate", "gemm", limit, value]).err, &[message]);
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn measuring_within_limits_agrees_with_the_report_on_every_generation() {
    let (lab, mut annotated) = (Lab::new(), 0);
    for path in [entries(&data("captures")), entries(&data("rgp"))].concat() {
        let path = path.to_str().unwrap();
        let output = lab.command(&["annotate", path, "--json"]).output().unwrap();
        if !output.status.success() {
            assert_mentions(String::from_utf8_lossy(&output.stderr), &["error:"]);
            continue;
        }
        let whole: Value = serde_json::from_slice(&output.stdout).unwrap();
        let limited = lab.json(0, &["annotate", path, "--cycles", "0-"]);
        assert!(limited["instructions"] == whole["instructions"], "{path}");
        assert_eq!(limited["wave_cycles"], whole["wave_cycles"], "{path}");
        assert_mentions(lab.run(0, &["annotate", path, "--timeline"]).out, &["Cycle 0 is"]);
        annotated += 1;
    }
    assert!(annotated >= 127, "{annotated}");
}

#[test]
fn the_json_obeys_the_least_share() {
    let lab = with_example();
    let [all, some] =
        ["0%", "3%"].map(|share| lab.json(0, &["annotate", "gemm", "--min-share", share]));
    assert_eq!([&all["truncated"], &some["truncated"]], [false, true]);
    let cycles = |row: &Value| number(&row["cycles"]) + number(&row["idle_cycles"]);
    let rows = all["instructions"].as_array().unwrap().iter();
    let costly = rows.filter(|row| 100 * cycles(row) >= 3 * number(&all["wave_cycles"]));
    assert_eq!(some["instructions"], Value::from_iter(costly.cloned()));
    assert!(
        some["instructions"][0].is_object() && 4 * some.to_string().len() < all.to_string().len()
    );
    assert_mentions(
        lab.run(0, &["annotate", "gemm"]).out,
        &["Bound: memory latency", "Rounds:", "Load latency:"],
    );
}
