//! Trees and traces that hold several dispatches.

use wavesight_capture::MAX_SEPARATE_DISPATCHES;
use wavesight_synth::Kernel;

use super::*;

/// Records `gemm`, `softmax` and `gemm` again into one trace for each of two engines.
pub fn record_three(lab: &Lab, markers: bool) -> [(String, u64, u64); 3] {
    let folder = CaptureFolder { engines: 2, ..lab.folder("") };
    let launch = |name: &str, id: u64, workgroups| {
        let (elf, kernel) = TiledLoop { workgroups, ..kernel(name) }.build().unwrap();
        folder.code_object(TiledLoop::target(), id, &elf.to_bytes()).unwrap();
        Kernel { code_object: id, load_address: kernel.load_address + (id << 20), ..kernel }
    };
    let kernels = vec![launch("gemm", 1, 2), launch("softmax", 2, 4), launch("gemm", 1, 6)];
    let simulation =
        Simulation { markers, kernels: kernels.clone(), ..Simulation::new(kernels[0].clone()) };
    folder.dispatch(7, &simulation).unwrap();
    let waves: Vec<_> = (0..2).flat_map(|engine| simulation.run(engine).unwrap().waves).collect();
    [(0, "gemm"), (1, "softmax"), (2, "gemm")].map(|(dispatch, name)| {
        let own = waves.iter().filter(|wave| wave.dispatch == dispatch);
        let instructions = own.clone().map(|wave| wave.instructions.len() as u64).sum();
        whole(name, Totals { waves: own.count() as u64, instructions })
    })
}

#[test]
fn one_trace_is_divided_among_its_dispatches() {
    for markers in [true, false] {
        let lab = Lab::new();
        let [first, second, third] = record_three(&lab, markers);
        assert_eq!(lab.dispatches(&["."]), [first.clone(), second.clone(), third.clone()]);
        assert_eq!(lab.dispatches(&[".", "--kernel", "gem"]), [first, third.clone()]);
        assert_eq!(lab.dispatches(&[".", "--dispatch", "7.2"]), [second]);
        assert_eq!(lab.dispatches(&[".", "--dispatch", "7"]).len(), 3);
        assert_eq!(lab.json(0, &["report", "."])["dispatches"][2]["dispatch"], "7.3");

        lab.export(0, &[".", "--dispatch", "7.3", "-o", "third.csv"]);
        assert_eq!(hits(&lab.text("third.csv")), third.2);
    }
}

#[test]
fn a_choice_that_matches_nothing_lists_what_there_is() {
    let lab = Lab::new();
    record_three(&lab, true);
    for choice in [
        ["--kernel", "conv"],
        ["--dispatch", "8"],
        ["--dispatch", "7.4"],
        ["--dispatch", "7.4+"],
        ["--dispatch", "7.0"],
    ] {
        for command in ["report", "check"] {
            let printed = lab.run(1, &[command, ".", choice[0], choice[1]]);
            assert_mentions(printed.err, &[&choice.join(" "), "7.2  softmax"]);
        }
    }
    lab.run(2, &["report", ".", "--dispatch", "7.x"]);
}

#[test]
fn dispatches_past_the_limit_are_pooled_but_can_be_chosen() {
    let lab = Lab::new();
    let tiny = TiledLoop { workgroups: 1, iterations: 1, ..kernel("gemm") };
    let count = MAX_SEPARATE_DISPATCHES as usize + 8;
    let totals =
        record(&lab.folder(""), &tiny, |all| all.kernels = vec![all.kernels[0].clone(); count]);
    let dispatches = lab.dispatches(&["."]);
    assert_eq!(dispatches.len(), count - 7);
    assert_eq!(dispatches.iter().map(|one| one.2).sum::<u64>(), totals.instructions);
    assert_eq!(lab.dispatches(&[".", "--dispatch", &format!("1.{count}")]), dispatches[..1]);
    let report = lab.json(0, &["report", "."]);
    for dispatch in report["dispatches"].as_array().unwrap() {
        let is_pooled = dispatch["time"]["launches"] != 1;
        assert_eq!(dispatch["occupancy"]["tail_share"].is_null(), is_pooled);
    }
}

#[test]
fn output_is_the_same_for_any_number_of_jobs() {
    let lab = Lab::new();
    record_three(&lab, false);
    record(&CaptureFolder { engines: 4, ..lab.folder("more") }, &kernel("conv"), |_| {});
    let outputs = |jobs: &str| {
        let out = format!("../out{jobs}");
        lab.export(0, &[".", "-j", jobs, "-o", &out]);
        [
            lab.run(0, &["report", ".", "--json", "--jobs", jobs]).out,
            lab.run(0, &["check", ".", "--waves", "--jobs", jobs]).out,
            lab.text(format!("{out}/{CSV}")),
        ]
    };
    assert_eq!(outputs("1"), outputs("5"));
    lab.run(2, &["report", ".", "--jobs", "0"]);
}

#[test]
fn dispatches_with_one_number_are_told_apart() {
    let lab = Lab::new();
    let shown = |places: &[&str]| {
        let cut = lab.run(2, &["cut", "two", "-o", "out"]).err;
        let unmatched = lab.run(1, &["report", "two", "--kernel", "conv"]).err;
        for text in [cut, unmatched, lab.run(0, &["report", "two"]).out] {
            assert_mentions(text, &[places, &["folder or .att files as PATH"]].concat());
        }
    };
    lab.record("two/a", &kernel("gemm"));
    lab.record("two/b", &kernel("gemm"));
    shown(&["two/a\n", "two/b\n"]);
    record(&CaptureFolder { prefix: "200".into(), ..lab.folder("two/b") }, &kernel("gemm"), |_| {});
    shown(&["two/a\n", "two/b/100*", "two/b/200*"]);
    lab.rename("two", "a folder with a rather long name");
    let table = lab.run(0, &["report", "a folder with a rather long name"]).out;
    assert_mentions(table, &["…/a\n", "…/b/200*"]);
}
