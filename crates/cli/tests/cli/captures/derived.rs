//! The derived counters of `.rgp` files.

use std::ops::ControlFlow;

use serde_json::json;
use wavesight_synth::rgp::{self, BYTES, Counter, example, example_counters};

use super::real::data;
use super::*;

pub fn example_file() -> Vec<u8> {
    example(&example_counters("Mine\x1b[2J"))
}

fn derived(lab: &Lab, path: &str) -> Value {
    lab.json(0, &["report", path])["recordings"][0]["derived_counters"].take()
}

fn of_counters(counters: &[Counter]) -> Value {
    let lab = Lab::new();
    lab.write("frame.rgp", example(counters));
    derived(&lab, ".")
}

/// The `field` of each of the `counters` of `owner`.
fn each(owner: &Value, field: &str) -> Value {
    owner["counters"].as_array().unwrap().iter().map(|one| one[field].clone()).collect()
}

/// Requires that `file` has the example's trace, and no counters for a reason that has these `words`.
#[track_caller]
pub fn assert_only_counters_are_lost(file: &[u8], words: &str) {
    let lab = Lab::new();
    lab.write("frame.rgp", file);
    let report = lab.json(0, &["report", "."]);
    assert_eq!(report["check"]["sound"], true, "{}", report["check"]);
    assert_eq!(report["dispatches"][0]["waves"], 1);
    assert_eq!(report["recordings"][0]["derived_counters"], Value::Null);
    assert_mentions(&report["check"]["findings"], &["frame.rgp", "counters are left out", words]);
}

#[test]
fn components_are_summed_over_all_samples_and_over_those_of_the_waves() {
    let lab = Lab::new();
    lab.write("frame.rgp", example_file());
    let all = derived(&lab, ".");
    assert_eq!(each(&all, "value"), json!([30.0, 0.0, 99.0, 5216.0, 992.0, 0.0, null]));
    assert_eq!((&all["samples"], &all["microseconds"]), (&json!(10), &json!(9.0)));
    let during = &all["dispatches"][0];
    assert_eq!([&during["first_sample"], &during["samples"]], [4, 2]);
    assert_eq!(each(during, "value"), json!([37.5, 0.0, 99.0, 5120.0, 384.0, 0.0, null]));
    let l2 = "fetch_exceeds_misses";
    assert_eq!(each(&all, "doubt"), json!([null, "never_hits", l2, l2, null, null, null]));

    let text = lab.run(0, &["report", "."]).out;
    assert!(!text.contains('\x1b'));
    assert_mentions(
        Vec::from_iter(text.split_whitespace()).join(" "),
        &[
            "of the whole GPU",
            "L0 cache hit 37.5% of 400 30.0% of 500 Scalar",
            "Fetch size 5 KiB 5.1 KiB doubtful",
            "10 samples (9.00 µs), idle time included",
            "waves fall in 2 samples (2.00 µs)",
            "Doubtful: L2 cache hit and Fetch size",
        ],
    );
}

#[test]
fn counters_that_agree_are_not_doubted() {
    let cache = |name| Counter::cache(name, [2; 10], [1; 10]);
    let fetched = Counter::of("Fetch size", BYTES, [256; 10]);
    let all = of_counters(&[fetched, cache("L2 cache hit"), cache("Scalar cache hit")]);
    assert_eq!(each(&all, "doubt"), json!([null, null, null]));
}

#[test]
fn a_figure_that_the_samples_do_not_give_is_null() {
    let mut reordered = Counter::cache("reordered", [4; 10], [1; 10]);
    reordered.components.swap(1, 2);
    let mut negative = Counter::of("negative", BYTES, [32; 10]);
    negative.values[9] = -1.0;
    let ratio = Counter::of("of an unknown unit", 0, [1; 10]);
    let all = of_counters(&[reordered, negative, ratio, Counter::cache("idle", [0; 10], [0; 10])]);
    assert_eq!(each(&all, "value"), json!([null, null, null, null]));
    assert_eq!(each(&all, "doubt"), json!([null, "impossible_values", null, null]));
}

#[test]
fn hits_that_wrapped_below_zero_are_taken_from_the_misses() {
    let mut cache = Counter::cache("cache", [4; 10], [2; 10]);
    let hits = 4_u64.wrapping_sub(6) as f64;
    cache.values[7] = 100.0 * hits / 4.0;
    (cache.components[1].values[7], cache.components[2].values[7]) = (hits, 6.0);
    assert_eq!(each(&of_counters(&[cache]), "value"), json!([40.0]));
}

/// The example with other `timestamps`, which count from its own first one.
fn resampled(timestamps: impl Fn(u64) -> u64) -> Vec<u8> {
    let mut file = example_file();
    let start = counter_chunk_start() + 44;
    let (all, _) = file[start..start + 80].as_chunks_mut();
    let first = u64::from_le_bytes(all[0]);
    (0..).zip(all).for_each(|(sample, it)| *it = (first + timestamps(sample)).to_le_bytes());
    file
}

fn counter_chunk_start() -> usize {
    example(&[]).len() - rgp::counter_chunk(&[0; 10], &[]).len()
}

#[test]
fn samples_that_miss_a_part_of_the_waves_are_not_given_as_theirs() {
    let lab = Lab::new();
    for (first, step) in [(0, 50), (350, 100)] {
        lab.write("frame.rgp", resampled(|sample| first + step * sample));
        let all = derived(&lab, ".");
        assert_eq!((&all["dispatches"], &all["counters"][0]["value"]), (&json!([]), &json!(30.0)));
        assert_mentions(lab.run(0, &["report", "."]).out, &["The trace does not show"]);
    }
}

#[test]
fn damaged_counters_do_not_cost_the_trace() {
    let start = counter_chunk_start();
    let group = 44 + 80;
    for (offset, value, words) in [
        (4, 1 << 16, "has version 1"),
        (24, 9, "is too small for what it holds"),
        (24, u32::MAX, "the limit is 33554432"),
        (32, 5000, "the limit is 1024"),
        (group + 8, 300, "300 bytes for a name"),
        (group + 20 + "Simulatedmade up".len(), 99, "a counter that the file does not have"),
    ] {
        let mut file = example_file();
        file[start + offset..][..4].copy_from_slice(&value.to_le_bytes());
        assert_only_counters_are_lost(&file, words);
    }
    assert_only_counters_are_lost(&resampled(|sample| sample % 6), "back in time after sample 5");
}

#[test]
#[cfg(feature = "parquet")]
fn the_table_has_every_sample_and_a_dataset_does_not_lose_them() {
    use wavesight_capture::{Capture, Options, Selection};
    use wavesight_export::tables::{Table, Tables};

    let lab = Lab::new();
    lab.write("in/frame.rgp", example_file());
    let capture = Capture::open(&[lab.path("in")], &Options::default()).unwrap();
    let mut batches = Vec::new();
    let read = Tables::new(&capture, &Selection::default()).read(Table::DerivedCounters, |batch| {
        batches.push(batch);
        ControlFlow::Continue(())
    });
    assert!(read.unwrap().sound);
    assert_eq!(Vec::from_iter(batches.iter().map(|batch| batch.num_rows())), [10 * 7]);
    // The first counter of sample 5.
    let row = batches[0].slice(5 * 7, 1);
    for (column, value) in [
        ("end_microseconds", "5.0"),
        ("begin_cycle", "4000"),
        ("end_cycle", "6000"),
        ("name", "\"L0 cache hit\""),
        ("value", "20.0"),
        ("numerator", "60.0"),
        ("denominator", "300.0"),
    ] {
        assert_mentions(format!("{:?}", row[column]), &[&format!(" {value},")]);
    }

    let export = ["export", "in", "--format", "parquet", "-o", "out", "--force"];
    lab.run(0, &export);
    lab.write("in/frame.rgp", &example_file()[..counter_chunk_start()]);
    assert_mentions(lab.run(1, &export).err, &["holds more", "derived counter samples"]);
    // Earlier releases did not write this table.
    fs::remove_dir_all(lab.path("out/derived_counters")).unwrap();
    lab.run(0, &export);
    assert_eq!(fs::read_dir(lab.path("out/derived_counters")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_counters_have_their_worked_values() {
    for (name, samples, caches, fetched, written) in [
        ("branch_cost", 15, [[176, 544], [204, 1408], [1198, 1221]], 121_248, 544),
        ("data_deps", 128, [[160, 512], [204, 1360], [1150, 1173]], 116_640, 544),
        ("exp_chain", 115, [[168, 528], [204, 1408], [1197, 1221]], 121_376, 544),
        ("single_wave", 120, [[80, 256], [120, 752], [628, 649]], 66_080, 544),
        ("vmem_chain", 119, [[0, 976], [36, 4288], [4241, 4268]], 414_208, 512),
    ] {
        let all = derived(&Lab::new(), &data(&format!("rgp/{name}")));
        let counters = all["counters"].as_array().unwrap();
        let index = |name: &str| counters.iter().position(|one| one["name"] == name).unwrap();
        let figure = |name, field: &str| counters[index(name)][field].as_f64().unwrap();
        assert_eq!([number(&all["samples"]), number(&all["interval_cycles"])], [samples, 4096]);
        for (cache, expected) in ["L0 cache hit", "L1 cache hit", "L2 cache hit"].iter().zip(caches)
        {
            let [hits, requests] = expected.map(f64::from);
            assert_eq!(
                [figure(cache, "numerator"), figure(cache, "denominator")],
                [hits, requests]
            );
            assert!((figure(cache, "value") - 100.0 * hits / requests).abs() < 1e-9);
        }
        let bytes = ["Fetch size", "Write size"].map(|name| figure(name, "value"));
        assert_eq!(bytes, [fetched, written].map(f64::from));
        let doubted = counters.iter().filter(|one| !one["doubt"].is_null()).map(|it| &it["name"]);
        let expected = ["Instruction cache hit", "Scalar cache hit", "L2 cache hit", "Fetch size"];
        assert_eq!(Vec::from_iter(doubted), expected);

        // Only waves ask L0, so all its requests must be in their few samples.
        let during = &all["dispatches"][0];
        let requests = &during["counters"][index("L0 cache hit")]["denominator"];
        assert_eq!(*requests, figure("L0 cache hit", "denominator"), "{name}");
        assert!(number(&during["samples"]) <= 8, "{name}: {during}");
    }
}
