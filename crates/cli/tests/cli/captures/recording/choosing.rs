//! Which kernel, launch and process is traced.

use serde_json::json;

use super::*;

const THREE_KERNELS: &str = "
    launch __amd_rocclr_fillBufferAligned 1 72 900000
    launch 'gemm(float*)' 2 40 7000 2
    launch 'gemm(float*)' 2 72 1000 6
    launch 'gemm_v2(float*)' 3 72 20000 3";

#[test]
fn it_takes_a_warm_launch_of_the_costliest_kernel_on_every_release() {
    for release in ["7.0", "10.2"] {
        let bench = Bench::new(THREE_KERNELS);
        let Printed { out, err } = finish(0, bench.command(&[]).env("RELEASE", release));
        assert!(err.starts_with("wavesight: The program will run 2 times"), "{err}");
        assert_mentions(&err, &["fillBuffer", "launch 2 of gemm_v2", "is in recording-1"]);
        assert_eq!(out, bench.lab.run(0, &["report", "recording-1"]).out);
        assert_eq!(bench.runs().len(), 2);
        assert_eq!(bench.traces(), ["PID_4001_shader_engine_0_11.att"]);
        assert_eq!(bench.manifest()["rocm_version"], format!("{release}.0"));
    }
}

#[test]
fn a_named_kernel_is_traced_with_its_commonest_size() {
    let bench = Bench::new(THREE_KERNELS);
    bench.record(0, &["--kernel", "gemm", "--repeat", "3"]);
    let manifest = bench.manifest();
    assert_eq!(manifest["kernel"], "gemm(float*)");
    assert_eq!(manifest["launches"], json!([5, 6, 7]));
    assert_eq!(bench.lab.dispatches(&["recording-1"]).len(), 3);
}

#[test]
fn a_named_launch_is_repeated_only_with_its_size() {
    let bench = Bench::new(THREE_KERNELS);
    let err = bench.record(0, &["--kernel", "m(f", "--launch", "1", "--repeat", "3"]).err;
    assert_mentions(err, &["asks for 3 launches", "only 2"]);
    assert_eq!(bench.manifest()["launches"], json!([1, 2]));
}

#[test]
fn a_kernel_or_launch_that_is_not_there_ends_it_after_one_run() {
    let bench = Bench::new(THREE_KERNELS);
    let err = bench.record(1, &["--kernel", "softmax"]).err;
    assert_mentions(err, &["has `softmax` in its name", "gemm_v2(float*)"]);
    assert_mentions(bench.record(1, &["--launch", "4"]).err, &["gemm_v2(float*) is number 3"]);
    bench.program("");
    assert_mentions(bench.record(1, &[]).err, &["saw no kernel"]);
    assert_eq!((bench.runs().len(), bench.names(".").len()), (3, 0));
}

#[test]
fn the_filter_matches_one_name_whatever_it_holds() {
    let name = "-k<a[2], b*+?>::{lambda()#1}|x.^$(touch hit)\\d\x1b[31m";
    let bench = Bench::new(&format!(
        "launch '{name}' 1 72 9000; launch '{name}2' 2 72 10; launch '2{name}' 3 72 10
         if tracing; then ls \"$files\"*.att | wc -l >\"$LAB/traced\"; fi"
    ));
    let err = bench.record(0, &[]).err;
    assert_mentions(&err, &["launched only once"]);
    assert!(!err.contains('\x1b'));
    assert_eq!(bench.rig.text("traced").trim(), "1");
    assert_eq!(bench.manifest()["kernel"], name);
    assert_eq!(bench.names("."), ["recording-1"]);
}

#[test]
fn the_variants_that_an_autotuner_drops_are_not_recorded() {
    let bench = Bench::new("launch k 1 72 9000 7; launch k 2 72 1000 9");
    bench.record(0, &[]);
    assert_eq!(bench.manifest()["launches"], json!([8]));
    // The filter catches this launch of both variants.
    bench.record(0, &["--launch", "2", "-o", "second"]);
    assert_eq!(bench.lab.json(0, &["report", "second"])["dispatches"][0]["dispatch"], "9");
    assert_eq!(bench.lab.dispatches(&["second"]).len(), 1);
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_capture_is_chosen_from_its_real_list() {
    let real = |path| super::super::neighbours::fault(path);
    let lists = real("../side-files/mi350x-same-run-as-gemm-counters");
    let capture = real("../../data/captures/gfx950-gemm-counters");
    let bench = Bench::new(&format!(
        "cp '{lists}'/*.csv \"${{files%/*}}\"
         if tracing; then
             cp '{capture}'/host/* \"${{files%/*}}\"
             cut -d'\"' -f6 '{lists}'/*trace.csv | sort -u |
                 grep -E -e \"$ROCPROF_KERNEL_FILTER_INCLUDE_REGEX\" >\"$LAB/matched\"
         fi"
    ));
    let out = bench.record(0, &["--kernel", "gemm", "--launch", "1"]).out;
    assert_mentions(out, &["gemm_prefetch", "gfx950"]);
    assert_eq!(bench.rig.text("matched"), "gemm_prefetch\n");
    assert_eq!(bench.lab.dispatches(&["recording-1"]), bench.lab.dispatches(&[&capture]));
    let objects = bench.names("recording-1").into_iter().filter(|name| name.ends_with(".out"));
    assert_eq!(objects.count(), 1);
    // Its 32 workgroups leave most of the 256 compute units empty.
    assert_eq!(bench.manifest()["settings"]["--att-shader-engine-mask"], "0xffffffff");

    // PyTorch's kernel has a name of thousands of characters, and was not traced.
    let err = bench.record(1, &["--kernel", "distribution_elementwise"]).err;
    assert_mentions(err, &["wrote no trace of launch 2"]);
    assert_eq!(bench.rig.text("matched").lines().count(), 1);
    assert_mentions(bench.rig.text("matched"), &["distribution_elementwise"]);
}

#[test]
fn a_kernel_is_named_without_its_namespace() {
    let bench = Bench::new(
        "launch 'tiles::gemm_v2(int)' 1 72 9000 2; launch 'tiles::gemm(int)' 2 72 5000 2",
    );
    bench.record(0, &["--kernel", "gemm"]);
    assert_eq!(bench.manifest()["kernel"], "tiles::gemm(int)");
}
