//! The verdict of `diff`, and its gate.

use wavesight_capture::MAX_SEPARATE_DISPATCHES;
use wavesight_synth::Kernel;

use super::real::data;
use super::*;

/// It takes over 100,000 cycles, so that the noise of one launch is 3%.
pub fn fast() -> TiledLoop {
    TiledLoop {
        name: "gemm".into(),
        multiplies: 8,
        iterations: 256,
        workgroups: 4,
        ..TiledLoop::default()
    }
}

pub fn slow() -> TiledLoop {
    TiledLoop { prefetch: false, ..fast() }
}

pub fn short(kernel: TiledLoop) -> TiledLoop {
    TiledLoop { iterations: 4, ..kernel }
}

fn with_captures(a: &TiledLoop, b: &TiledLoop) -> Lab {
    let lab = Lab::new();
    lab.record("a", a);
    lab.record("b", b);
    lab
}

/// Records one launch for each of `changes`, which adjusts `kernel`, into one trace.
pub fn record_launches(lab: &Lab, name: &str, kernel: &TiledLoop, changes: &[(u64, u32)]) {
    record(&lab.folder(name), kernel, |all| {
        let launch =
            |&(iterations, workgroups)| Kernel { iterations, workgroups, ..all.kernels[0].clone() };
        all.kernels = changes.iter().map(launch).collect();
    });
}

/// The first pair, from a gate of 5% that must end with `status`.
#[track_caller]
fn gate(lab: &Lab, status: i32, a: &str, b: &str) -> Value {
    lab.json(status, &["diff", a, b, "--fail-above", "5%"])["dispatches"][0].take()
}

fn change(pair: &Value) -> String {
    let time = |side: &str| pair["time_cycles"][side].as_f64().unwrap();
    format!("{:+.1}", 100.0 * (time("after") / time("before") - 1.0))
}

pub fn cut(lab: &Lab, folder: &str, percent: usize) {
    for entry in walkdir::WalkDir::new(lab.path(folder)).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|extension| extension == "att") {
            lab.edit(entry.path(), |bytes| bytes.truncate(bytes.len() * percent / 100));
        }
    }
}

#[test]
fn only_a_slowdown_beyond_the_threshold_is_a_regression() {
    let lab = with_captures(&fast(), &slow());
    let failed = lab.run(3, &["diff", "a", "b", "--fail-above", "5%"]);
    assert_mentions(
        failed.out + &failed.err,
        &["B is slower: kernel time +", "beyond --fail-above"],
    );
    let pair = gate(&lab, 3, "a", "b");
    let time = |side| lab.json(0, &["report", side])["dispatches"][0]["time"]["cycles"].as_f64();
    let cycles = &pair["time_cycles"];
    assert_eq!([cycles["before"].as_f64(), cycles["after"].as_f64()], [time("a"), time("b")]);
    assert_eq!(cycles["noise"].as_f64(), time("a").map(|before| 0.03 * before));
    lab.run(0, &["diff", "a", "b", "--fail-above", "2000%"]);
    assert_eq!(gate(&lab, 0, "b", "a")["verdict"], "faster");
    assert_eq!(gate(&lab, 0, "a", "a")["verdict"], "same");
    assert_mentions(lab.run(2, &["diff", "a", "b", "--fail-above", "0.05"]).err, &["such as 5%"]);
}

/// The `kind` of each of `findings`.
fn kinds(findings: &Value) -> Vec<&str> {
    findings.as_array().unwrap().iter().map(|one| one["kind"].as_str().unwrap()).collect()
}

#[test]
fn the_bounds_and_findings_are_those_of_the_two_reports() {
    let lab = with_captures(&slow(), &TiledLoop { lds_reads: 24, ..fast() });
    let [a, b] = ["a", "b"].map(|side| lab.json(0, &["report", side])["dispatches"][0].take());
    let pair = &lab.json(0, &["diff", "a", "b"])["dispatches"][0];
    for (side, report) in [("before", &a), ("after", &b)] {
        for field in ["kind", "shares"] {
            assert_eq!(pair["bound"][side][field], report["bound"][field]);
        }
    }
    let (old, new) = (kinds(&a["findings"]), kinds(&b["findings"]));
    for (list, own, other, is_shared) in [
        ("findings_gone", &old, &new, false),
        ("findings_came", &new, &old, false),
        ("findings_kept", &new, &old, true),
    ] {
        let expected = own.iter().copied().filter(|kind| other.contains(kind) == is_shared);
        assert_eq!(kinds(&pair[list]), Vec::from_iter(expected));
    }
    let title = |list: &str| pair[list][0]["title"].as_str().unwrap();
    assert_mentions(
        lab.run(0, &["diff", "a", "b"]).out,
        &[
            "\n  Bound: memory latency → LDS. The LDS works for ",
            &format!("No longer reported: {}.", title("findings_gone")),
            &format!("Newly reported: {}.", title("findings_came")),
        ],
    );
    assert_mentions(
        lab.run(0, &["diff", "a", "a"]).out,
        &["Bound: memory latency, unchanged.", "the same kinds are reported for both"],
    );
}

#[test]
fn no_finding_comes_or_goes_between_launches_that_do_not_compare() {
    let lab = with_captures(&slow(), &short(fast()));
    assert!(!kinds(&lab.json(0, &["report", "a"])["dispatches"][0]["findings"]).is_empty());
    let pair = &lab.json(0, &["diff", "a", "b"])["dispatches"][0];
    assert!(pair["bound"].is_null());
    for list in ["findings_came", "findings_gone", "findings_kept"] {
        assert!(kinds(&pair[list]).is_empty());
    }
    let text = lab.run(0, &["diff", "a", "b"]).out;
    assert!(!text.contains("reported") && !text.contains("Bound"), "{text}");
}

#[test]
fn shorter_waves_are_no_gain_if_there_are_more_of_them() {
    let lab = with_captures(&fast(), &TiledLoop { iterations: 8, workgroups: 128, ..fast() });
    let pair = &lab.json(0, &["diff", "a", "b"])["dispatches"][0];
    let life = &pair["wave_life_cycles"];
    assert!(life["after"].as_f64() < life["before"].as_f64());
    assert_eq!(
        [&life["verdict"], &pair["loops"][0]["period_cycles"]["verdict"]],
        ["not_comparable"; 2]
    );
    assert_mentions(
        &pair["launch_differences"],
        &["16 → 512 waves", "0.03 times the matrix arithmetic"],
    );
    assert_mentions(lab.run(0, &["diff", "a", "b"]).out, &["The launches differ"]);
}

#[test]
fn single_short_launches_decide_nothing_and_several_do() {
    let lab = with_captures(&short(fast()), &short(slow()));
    assert_eq!(gate(&lab, 1, "a", "b")["verdict"], "inconclusive");
    assert_mentions(lab.run(0, &["diff", "a", "b"]).out, &["Cannot tell", "several launches"]);
    assert_eq!(gate(&lab, 0, "b", "a")["verdict"], "inconclusive");
    record_launches(&lab, "c", &fast(), &[(8, 4); 30]);
    record_launches(&lab, "d", &slow(), &[(8, 4); 20]);
    let pair = gate(&lab, 3, "c", "d");
    assert_eq!([&pair["before"]["time"]["launches"], &pair["after"]["time"]["launches"]], [30, 20]);
}

#[test]
fn another_problem_or_kernel_does_not_compare() {
    let lab = with_captures(&short(fast()), &TiledLoop { iterations: 9, ..fast() });
    let pair = gate(&lab, 1, "b", "a");
    assert_eq!(pair["verdict"], "not_comparable");
    assert_mentions(&pair["reason"], &["A does 2.2 times the matrix arithmetic"]);
    let text = lab.run(0, &["diff", "b", "a"]).out;
    assert!(text.contains("Not comparable") && !text.contains('%'), "{text}");

    let stores = TiledLoop { name: "fill".into(), epilogue_stores: 200, ..short(fast()) };
    lab.record("c", &stores);
    assert_mentions(&gate(&lab, 1, "c", "a")["reason"], &["different kernels"]);
    lab.record("d", &TiledLoop { name: "gemm_v2".into(), ..short(fast()) });
    assert_eq!(gate(&lab, 0, "a", "d")["verdict"], "inconclusive");
}

#[test]
fn the_gate_never_passes_a_cut_capture() {
    for percent in [10, 30, 99] {
        let lab = with_captures(&fast(), &slow());
        cut(&lab, "b", percent);
        for (a, b, side) in [("a", "b", "after"), ("b", "a", "before")] {
            let pair = gate(&lab, 1, a, b);
            assert_eq!(pair["verdict"], "inconclusive");
            assert!(pair["time_cycles"][side].is_null());
        }
    }
}

#[test]
fn the_gate_never_passes_a_kernel_that_it_cannot_see() {
    let lose = |loss: &dyn Fn(&Lab), a, b, why: &str| {
        let lab = Lab::new();
        for side in ["a", "b"] {
            lab.record(&format!("{side}/norm"), &kernel("norm"));
            lab.record(&format!("{side}/gemm"), &short(fast()));
        }
        gate(&lab, 0, a, b);
        loss(&lab);
        assert_mentions(lab.run(1, &["diff", a, b, "--fail-above", "5%"]).err, &[why]);
    };
    let (trace, object) = (format!("b/gemm/{TRACE}"), format!("b/gemm/{OBJECT}"));
    lose(&|lab| lab.remove(&trace), "a", "b", "gemm, which is not in B");
    lose(&|lab| lab.remove(&object), "a", "b", "cannot judge gemm");
    lose(&|lab| lab.write(&trace, []), "a", "b", "gemm, which is not in B");
    lose(&|lab| lab.write(&trace, []), "b", "a", "its damage may hide a kernel");
}

#[test]
fn each_size_of_a_kernel_is_judged_on_its_own() {
    let lab = Lab::new();
    record_launches(&lab, "a", &fast(), &[[(4, 2), (4, 2), (10, 20)]; 6].concat());
    record_launches(&lab, "b", &fast(), &[[(4, 2), (4, 2), (16, 20)]; 6].concat());
    record_launches(&lab, "c", &fast(), &[(4, 2); 12]);
    let pairs = lab.json(3, &["diff", "a", "b", "--fail-above", "20%"])["dispatches"].take();
    assert_eq!(
        [&pairs[0]["verdict"], &pairs[0]["after"]["time"]["launches"]],
        [&Value::from("slower"), &6.into()]
    );
    assert_eq!(pairs[1]["after"]["time"]["launches"], 12);
    assert_mentions(&gate(&lab, 1, "a", "c")["reason"], &["do not pair up"]);
}

/// Records each of `versions` as a run of its own, with eight launches.
fn record_versions(lab: &Lab, name: &str, versions: &[TiledLoop]) {
    for (nth, version) in versions.iter().enumerate() {
        record_launches(lab, &format!("{name}/{nth}"), version, &[(8, 4); 8]);
    }
}

#[test]
fn versions_of_a_kernel_pair_by_their_code_and_never_by_their_order() {
    let lab = Lab::new();
    let with_stores = |kernel: TiledLoop| TiledLoop { epilogue_stores: 9, ..kernel };
    record_versions(&lab, "a", &[fast(), slow()]);
    record_versions(&lab, "swapped", &[slow(), fast()]);
    record_versions(&lab, "both_changed", &[with_stores(slow()), with_stores(fast())]);
    let pairs = lab.json(0, &["diff", "a", "swapped", "--fail-above", "5%"])["dispatches"].take();
    assert_eq!([change(&pairs[0]), change(&pairs[1])], ["+0.0"; 2]);
    assert_mentions(&gate(&lab, 1, "a", "both_changed")["reason"], &["do not pair up"]);
}

#[test]
fn a_side_that_may_lack_the_slowest_engine_is_not_faster() {
    let lab = with_captures(&fast(), &TiledLoop { iterations: 300, ..fast() });
    let longer = TiledLoop { iterations: 400, ..fast() }.build().unwrap().1;
    let trace = Simulation::new(longer).run(1).unwrap().trace;
    lab.write("a/100_4000_shader_engine_1_1.att", trace);
    for (a, b) in [("a", "b"), ("b", "a")] {
        let pair = gate(&lab, 1, a, b);
        assert_eq!(pair["verdict"], "inconclusive");
        assert_mentions(&pair["reason"], &["fewer shader engines"]);
    }
}

#[test]
fn fewer_cycles_in_more_microseconds_are_no_gain() {
    let lab = Lab::new();
    lab.record("a", &fast());
    record(&lab.folder("b"), &TiledLoop { iterations: 200, ..fast() }, |simulation| {
        simulation.machine.cycles_per_realtime_tick = 12;
    });
    for (a, b) in [("a", "b"), ("b", "a")] {
        assert_mentions(&gate(&lab, 1, a, b)["reason"], &["2000 MHz", "1200 MHz"]);
    }
}

#[test]
fn launches_that_a_folder_does_not_tell_apart_have_no_time() {
    let lab = Lab::new();
    record(&lab.folder("raw"), &short(fast()), |all| {
        all.kernels = vec![all.kernels[0].clone(); 3];
        all.machine.launch_latency = 2000;
    });
    lab.run(0, &["export", "raw", "--format", "ui", "-o", "ui"]);
    let first = number(&lab.json(0, &["report", "ui"])["dispatches"][0]["time"]["cycles"]);
    // Folders up to format 3.0 have no events.
    lab.edit("ui/ui_output_agent_4000_dispatch_1/occupancy.json", |bytes| {
        let mut file: Value = serde_json::from_slice(bytes).unwrap();
        file.as_object_mut().unwrap().remove("events").unwrap();
        *bytes = file.to_string().into_bytes();
    });
    let time = lab.json(0, &["report", "ui"])["dispatches"][0]["time"].take();
    assert_eq!([&time["cycles"], &time["at_least_cycles"]], [&Value::Null, &first.into()]);
    assert_eq!(gate(&lab, 1, "ui", "raw")["verdict"], "inconclusive");
}

#[test]
fn no_verdict_depends_on_pooling() {
    let lab = Lab::new();
    let separate = MAX_SEPARATE_DISPATCHES as usize;
    let tiny = TiledLoop { epilogue_stores: 1, multiplies: 1, lds_reads: 1, ..fast() };
    record_launches(&lab, "a", &tiny, &[(2, 1); 50]);
    record_launches(
        &lab,
        "b",
        &tiny,
        &[vec![(2, 1); separate], vec![(4, 1); 2 * separate]].concat(),
    );
    let pair = gate(&lab, 3, "a", "b");
    assert_eq!(number(&pair["after"]["time"]["launches"]), 3 * separate as u64);
    // The figures per wave are those of one slow launch, although the report pools it.
    let typical = pair["after"]["dispatch"].as_str().unwrap();
    assert!(typical[2..].parse::<usize>().unwrap() > separate, "{typical}");
    assert_eq!(pair["after"]["measured_waves"], pair["before"]["measured_waves"]);
}

pub fn real(name: &str) -> String {
    data(&format!("captures/gfx950-mxfp4-{name}"))
}

/// Copies the raw files of a real capture.
pub fn copy_raw(lab: &Lab, from: &str, to: &str, extensions: &[&str]) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|own| extensions.iter().any(|one| own == *one)) {
            lab.write(Path::new(to).join(entry.file_name()), fs::read(entry.path()).unwrap());
        }
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_changes_are_judged_as_their_authors_timed_them() {
    let lab = Lab::new();
    for (a, b, status, verdict, percent) in [
        ("m128-v0", "m128-v1", 0, "faster", "-14.4"),
        ("m128-v1", "m128-v0", 3, "slower", "+16.8"),
        ("m128-v1", "m128-v3", 0, "same", "-1.2"),
        ("bn64-v0", "bn128-v0", 0, "faster", "-21.9"),
        ("bn128-v0", "bn64-v0", 3, "slower", "+28.1"),
        ("bn128-v0", "bn128-v2", 0, "faster", "-6.6"),
        ("bn128-v2", "bn128-v0", 3, "slower", "+7.0"),
    ] {
        let pair = gate(&lab, status, &real(a), &real(b));
        assert_eq!((&pair["verdict"], &*change(&pair)), (&verdict.into(), percent), "{a}, {b}");
        let is_retiled = a.starts_with("bn64") || b.starts_with("bn64");
        assert_eq!(pair["wave_life_cycles"]["verdict"] == "not_comparable", is_retiled, "{a}, {b}");
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn the_ping_pong_kernel_loses_its_lockstep_and_meets_the_memory_limit() {
    let (lab, a, b) = (Lab::new(), real("m128-v0"), real("m128-v1"));
    let pair = gate(&lab, 0, &a, &b);
    assert!(kinds(&pair["findings_gone"]).contains(&"lockstep"), "{pair}");
    let bounds = ["before", "after"].map(|side| &pair["bound"][side]["kind"]);
    assert_eq!(bounds, ["memory_latency", "memory_throughput"]);
    assert_mentions(lab.run(0, &["diff", &a, &b]).out, &["memory latency → memory throughput"]);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn unrelated_real_kernels_do_not_compare() {
    let example = wavesight_synth::example::directory().display().to_string();
    let others = ["gfx950-gemm-counters", "gfx1200-r_2_8_16_4_4_16_4-5bc7f1"];
    for other in others.map(|name| data(&format!("captures/{name}"))).iter().chain([&example]) {
        assert_eq!(
            gate(&Lab::new(), 1, &real("m128-v0"), other)["verdict"],
            "not_comparable",
            "{other}"
        );
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn a_real_regression_does_not_pass_when_its_capture_is_damaged() {
    for percent in [30, 10] {
        let lab = Lab::new();
        copy_raw(&lab, &real("m128-v0"), "b", &["att", "out"]);
        cut(&lab, "b", percent);
        assert_eq!(gate(&lab, 1, &real("m128-v1"), "b")["verdict"], "inconclusive");
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn what_depends_on_an_unknown_gpu_is_unknown() {
    let lab = Lab::new();
    copy_raw(&lab, &real("m128-v0"), "bare", &["att"]);
    let lds = |path: &str| {
        lab.json(0, &["report", path])["dispatches"][0]["occupancy"]["resources"]["lds_bytes"]
            .as_u64()
    };
    assert_eq!(
        [lds(&real("m128-v0")), lds("bare"), lds(&real("no-code-object"))],
        [Some(139_520), None, None]
    );
    assert_eq!(gate(&lab, 1, &real("m128-v0"), "bare")["verdict"], "inconclusive");
    lab.run(0, &["export", &real("no-code-object"), "--format", "ui", "-o", "ui"]);
    let folder = fs::read_dir(lab.path("ui"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.is_dir());
    let occupancy = lab.text(folder.unwrap().join("occupancy.json"));
    assert!(occupancy.contains("thread_dim_x") && !occupancy.contains("lds_size"));
    assert_eq!(lds("ui"), None);
    let pair = gate(&lab, 0, &real("bn128-v0"), &real("no-code-object"));
    assert_eq!([&pair["after"]["target"], &pair["verdict"]], ["gfx9", "faster"]);
}
