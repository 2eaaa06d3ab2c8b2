//! `compare`.

use serde_json::json;

use super::judging::{cut, fast, real, record_launches, short, slow};
use super::*;

/// The variants of the first kernel.
#[track_caller]
fn variants(lab: &Lab, paths: &[&str]) -> Vec<Value> {
    let ranking = lab.json(0, &[&["compare"], paths].concat());
    ranking["kernels"][0]["variants"].as_array().unwrap().clone()
}

fn column(variants: &[Value], field: &str) -> Value {
    variants.iter().map(|one| one[field].clone()).collect()
}

#[track_caller]
fn assert_fits(text: &str) {
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
}

#[test]
fn variants_are_ranked_by_time_and_the_noise_beats_none() {
    let lab = Lab::new();
    lab.record("slow", &slow());
    lab.record("near", &TiledLoop { iterations: 258, ..fast() });
    lab.record("fast", &fast());
    let all = variants(&lab, &["slow", "near", "fast"]);
    assert_eq!(column(&all, "name"), json!(["fast", "near", "slow"]));
    assert_eq!(column(&all, "index"), json!([2, 1, 0]));
    assert_eq!(column(&all, "rank"), json!([1, 1, 3]));
    assert_eq!(column(&all, "verdict"), json!([null, "same", "slower"]));

    let pair = &lab.json(0, &["diff", "fast", "slow"])["dispatches"][0];
    let report = &lab.json(0, &["report", "slow"])["dispatches"][0];
    assert_eq!(all[2]["time_cycles"], pair["time_cycles"]);
    assert_eq!(all[2]["bound"], pair["bound"]["after"]);
    assert_eq!(all[2]["time"], report["time"]);
    assert_eq!(all[2]["matrix_utilisation"], report["matrix"]["utilisation"]);

    let tied = lab.run(0, &["compare", "slow", "near", "fast"]).out;
    assert_mentions(&tied, &["2 variants share rank 1", "% matrix"]);
    assert!(!tied.contains("  fastest"), "{tied}");
    assert_mentions(lab.run(0, &["compare", "slow", "fast"]).out, &["  fastest", "  slower"]);
    lab.run(2, &["compare", "fast"]);
    lab.run(2, &["compare", "fast", "slow", "--wave", "1"]);
}

#[test]
fn single_short_launches_have_no_winner_and_several_do() {
    let lab = Lab::new();
    lab.record("a", &short(slow()));
    lab.record("b", &short(fast()));
    let all = variants(&lab, &["a", "b"]);
    assert_eq!(column(&all, "rank"), json!([1, 1]));
    assert_mentions(lab.run(0, &["compare", "a", "b"]).out, &["cannot tell", "several launches"]);
    record_launches(&lab, "c", &slow(), &[(8, 4); 10]);
    record_launches(&lab, "d", &fast(), &[(8, 4); 40]);
    let all = variants(&lab, &["c", "d"]);
    assert_eq!([column(&all, "name"), column(&all, "rank")], [json!(["d", "c"]), json!([1, 2])]);
    assert_eq!(all[0]["time"]["launches"], 40);
}

#[test]
fn bad_variants_are_listed_with_their_reasons_and_keep_the_table() {
    let lab = Lab::new();
    for name in ["fast", "cut", "garbage"] {
        lab.record(name, &fast());
    }
    lab.record("slow", &slow());
    lab.record("small", &short(fast()));
    record_launches(&lab, "sizes", &fast(), &[(4, 2), (4, 40)]);
    cut(&lab, "cut", 30);
    lab.write(format!("garbage/{TRACE}"), "no trace at all");
    let paths = ["slow", "cut", "small", "missing", "garbage", "sizes", "fast"];
    let all = variants(&lab, &paths);
    assert_eq!(column(&all[..2], "name"), json!(["fast", "slow"]));
    let reasons =
        ["is damaged", "another problem", "cannot be read", "cannot be read", "do not pair up"];
    for ((one, name), reason) in all[2..].iter().zip(&paths[1..]).zip(reasons) {
        assert!(one["name"] == *name && one["rank"].is_null() && one["verdict"].is_null(), "{one}");
        assert_mentions(&one["reason"], &[reason]);
    }
    let text = lab.run(0, &[&["compare"], &paths[..]].concat()).out;
    assert_eq!(text.matches("not ranked").count(), 5, "{text}");
    assert_mentions(text, &["small: The first variant does 64 times"]);

    for first in ["cut", "missing", "garbage"] {
        let all = variants(&lab, &[first, "slow", "fast", "small"]);
        assert_eq!(column(&all, "name"), json!(["fast", "slow", first, "small"]));
        assert_eq!(column(&all, "rank"), json!([1, 2, null, null]));
    }
    assert_mentions(lab.run(1, &["compare", "cut", "missing"]).err, &["no variant can be ranked"]);
    assert_mentions(lab.run(1, &["compare", "missing", "gone"]).err, &["missing: ", "gone: "]);
}

#[test]
fn each_kernel_of_the_first_variant_has_a_table() {
    let lab = Lab::new();
    lab.record("a/1", &kernel("norm"));
    lab.record("a/2", &slow());
    lab.record("b/1", &fast());
    lab.record("b/2", &kernel("fill"));
    let ranking = lab.json(0, &["compare", "a", "b", "--top", "1"]);
    let kernels = ranking["kernels"].as_array().unwrap();
    assert_eq!(column(kernels, "kernel"), json!(["gemm", "norm"]));
    assert_eq!(kernels[1]["variants"][1]["reason"], "This variant has no such kernel.");
    assert_mentions(lab.run(0, &["compare", "a", "b"]).out, &["gemm\n", "\n\nnorm\n"]);
    let text = lab.run(0, &["compare", "a", "b", "--top", "1"]).out;
    assert!(text.contains("1 more kernel.") && !text.contains("norm"), "{text}");
    assert_eq!(variants(&lab, &["a", "b", "--kernel", "norm"])[0]["kernel"], "norm");
    assert_mentions(lab.run(1, &["compare", "a", "b", "--kernel", "x"]).err, &["no dispatch"]);
}

#[test]
fn each_size_of_a_kernel_has_a_table() {
    let lab = Lab::new();
    record_launches(&lab, "a", &fast(), &[[(4, 2), (16, 20)]; 4].concat());
    record_launches(&lab, "b", &fast(), &[[(6, 2), (10, 20)]; 4].concat());
    let kernels = lab.json(0, &["compare", "a", "b"])["kernels"].take();
    assert_eq!([0, 1].map(|nth| &kernels[nth]["variants"][0]["name"]), ["b", "a"]);
    assert_eq!(lab.run(0, &["compare", "a", "b"]).out.matches("as in dispatch").count(), 2);
}

#[test]
fn long_paths_stay_apart_within_the_width() {
    let lab = Lab::new();
    let paths = ["v1", "v2"].map(|name| format!("{0}/{name}/{0}", "folder".repeat(12)));
    for path in &paths {
        lab.record(path, &short(fast()));
    }
    let text = lab.run(0, &["compare", &paths[0], &paths[1], "--clock", "2000"]).out;
    assert_fits(&text);
    assert_mentions(text, &["…v1/", "…v2/", "µs"]);
}

#[test]
fn a_comparison_takes_the_gpu_and_the_clock() {
    let lab = Lab::new();
    // It is too short for its trace to measure the clock.
    lab.record("a", &TiledLoop { iterations: 1, workgroups: 1, ..fast() });
    let given = ["a", "a", "--gpu", "MI300X", "--clock", "1000"];
    let time = variants(&lab, &given)[0]["time"].take();
    assert!(
        (time["microseconds"].as_f64().unwrap() * 1000.0 - number(&time["cycles"]) as f64).abs()
            < 1.0
    );
    let diff = lab.json(0, &[&["diff"], &given[..]].concat());
    assert_eq!(diff["dispatches"][0]["after"]["time"], time);
    for command in ["compare", "diff"] {
        assert_mentions(
            lab.run(1, &[command, "a", "a", "--gpu", "gfx1100"]).err,
            &["cannot have run"],
        );
        lab.run(2, &[command, "a", "a", "--clock", "2"]);
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_variants_rank_as_their_authors_timed_them() {
    let lab = Lab::new();
    let [v0, v1, v3] = ["m128-v0", "m128-v1", "m128-v3"].map(real);
    let other = super::real::data("captures/gfx1200-r_2_8_16_4_4_16_4-5bc7f1");
    let all = variants(&lab, &[&v0, &other, &v1, &v3]);
    assert_eq!(column(&all, "index"), json!([3, 2, 0, 1]));
    assert_eq!(column(&all, "rank"), json!([1, 1, 3, null]));
    assert_eq!(
        [1, 2].map(|nth| &all[nth]["bound"]["kind"]),
        ["memory_throughput", "memory_latency"]
    );
    assert_eq!(all[3]["reason"], "The first variant ran on gfx950 and this one on gfx1200.");
    let text = lab.run(0, &["compare", &v0, &v1, &v3]).out;
    assert_fits(&text);
    assert_mentions(text, &["v0", "v1", "v3"]);
}
