//! `--counters`, and programs of several processes.

use wavesight_capture::side::SideFile;
use wavesight_isa::Gpu;

use super::*;

const PASSES: [&str; 2] = ["pass1_counter_collection.csv", "pass2_counter_collection.csv"];

/// The number and `SQ_WAVES` of each launch that a pass of the recording has.
fn counted(bench: &Bench, pass: &str) -> Vec<(Option<u64>, f64)> {
    let file = SideFile::new(&bench.lab.path("recording-1").join(pass));
    let launches = file.records().unwrap()[0].launches();
    launches.map(|launch| (launch.iteration, launch.counters["SQ_WAVES"])).collect()
}

/// A program that starts a process for each of `ranks`, which is its script.
fn with_ranks(ranks: [&str; 2]) -> Bench {
    let [first, second] = ranks;
    Bench::new(&format!(
        "case $1 in
         '') sh \"$0\" 0; sh \"$0\" 1;;
         0) {first};;
         1) {second};;
         esac"
    ))
}

#[test]
fn each_pass_of_the_gpu_is_a_run_of_its_own() {
    let bench = Bench::new(PLAIN);
    let err = bench.record(0, &["--counters", "--repeat", "2"]).err;
    assert_mentions(&err, &["will run 4 times", "can make that 6"]);
    assert!(!err.contains("warning"), "{err}");
    let (runs, sets) = (bench.runs(), Gpu::from_name("gfx942").unwrap().counter_passes());
    assert_eq!((runs.len(), sets.len()), (4, 2));
    for ((run, set), pass) in runs[2..].iter().zip(sets).zip(PASSES) {
        assert!(run.starts_with(&format!("--pmc {} --kernel-include", set.join(" "))), "{run}");
        assert_eq!(counted(&bench, pass), [(Some(2), 1000.0), (Some(3), 1000.0)]);
        assert_eq!(bench.manifest()["counters"][pass], Value::from(set));
    }
}

#[test]
fn a_radeon_that_counts_nothing_is_told_its_power_level() {
    for count in [0, 1] {
        let bench = Bench::new(&format!("target=gfx1201 count={count}; {PLAIN}"));
        assert_eq!(bench.record(0, &["--counters"]).err.contains("STABLE_STD"), count == 0);
    }
}

#[test]
fn a_gpu_with_unknown_counters_is_only_traced() {
    let bench = Bench::new(&format!("target=gfx9999; {PLAIN}"));
    assert_mentions(bench.record(0, &["--counters"]).err, &["counters of gfx9999 are not known"]);
    assert_eq!(bench.runs().len(), 2);
}

#[test]
fn a_pass_that_aborts_costs_only_its_counters() {
    let bench = Bench::new(&format!(
        "case $ROCPROF_COUNTERS in *TCC_HIT*) ulimit -c 0; kill -ABRT $$;; esac; {PLAIN}"
    ));
    assert_mentions(bench.record(134, &["--counters"]).err, &["not all counters", "aborted"]);
    assert_eq!(counted(&bench, PASSES[0]).len(), 1);
    assert!(!bench.names("recording-1").contains(&PASSES[1].into()));
    bench.lab.run(0, &["check", "recording-1"]);
}

#[test]
fn the_counters_of_another_size_are_left_out() {
    let bench = Bench::new("size=72; if counting; then size=80; fi; launch k 1 $size 5000 2");
    assert_mentions(bench.record(0, &["--counters"]).err, &["pass 1 is left out", "pass 2 is"]);
    assert!(bench.names("recording-1").iter().all(|name| !name.starts_with("pass")));
}

#[test]
fn of_two_processes_one_is_kept_with_the_counters_of_its_gpu() {
    let bench = with_ranks(["launch k 1 72 9000 3", "gpu=2 count=7; launch k 1 72 1000 4"]);
    assert_mentions(bench.record(0, &["--counters"]).err, &["2 processes ran the kernel"]);
    assert_eq!(bench.traces(), ["PID_4002_shader_engine_0_3.att"]);
    assert_eq!(PASSES.map(|pass| counted(&bench, pass)), [[(Some(3), 7.0)]; 2]);
}

#[test]
fn processes_that_cannot_be_told_apart_get_no_counters() {
    let bench = with_ranks([PLAIN; 2]);
    assert_mentions(bench.record(0, &["--counters"]).err, &["nothing is counted"]);
    assert_eq!((bench.runs().len(), bench.traces().len()), (2, 1));

    let bench = with_ranks([PLAIN, &format!("if counting; then {PLAIN}; fi")]);
    assert_mentions(bench.record(0, &["--counters"]).err, &["left out: more than one kernel"]);
    assert!(bench.names("recording-1").iter().all(|name| !name.starts_with("pass")));
}

#[test]
fn the_report_of_a_recording_has_its_counters() {
    let bench = Bench::new("count=128; launch 'gemm(float*)' 1 32 5000 4");
    assert_mentions(
        bench.record(0, &["--counters"]).out,
        &["Hardware counters", "L2 hits: 50.0%", "5.00 µs on the whole GPU"],
    );
}
