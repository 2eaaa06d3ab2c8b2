//! Which rows and files are taken for a trace.

use super::*;

/// The id of the launch whose counters the trace gets from `counters`, or why it gets none.
fn joined(lab: &Lab, counters: ListedProcess) -> Result<f64, String> {
    lab.write(COUNTERS, counters.counter_collection());
    let one = dispatch(lab, &["."]);
    one["pmc"]["values"]["TCC_HIT"].as_f64().ok_or_else(|| one["unjoined"].to_string())
}

#[track_caller]
fn assert_refused(result: Result<f64, String>, reason: &str) {
    assert_mentions(result.unwrap_err(), &[COUNTERS, reason]);
}

#[test]
fn the_files_give_the_gpu_the_launch_and_its_traffic() {
    let lab = traced();
    lab.write(LAUNCHES, program(launch).kernel_trace());
    lab.write(COUNTERS, program(counted).counter_collection());
    let one = dispatch(&lab, &["."]);
    assert_eq!(
        [&one["gpu"]["name"], &one["gpu"]["memory_gigabytes_per_second"]],
        [&json!("MI300X"), &json!(5325)]
    );
    assert_eq!(one["work"]["rates"]["assumptions"], json!([]));
    let expected = json!({
        "number": 2, "grid": [147_456, 1, 1], "workgroup": [256, 1, 1], "workgroups": 576, "microseconds": 13.0,
        "median_microseconds": 13.0, "alike_launches": 3, "is_traced_run": true, "file": format!("./{LAUNCHES}"),
    });
    assert_eq!(one["launch"], expected);
    let pmc = &one["pmc"];
    assert_eq!(
        [&pmc["read_bytes"], &pmc["written_bytes"], &pmc["l2_hit_rate"]],
        [68_000.0, 48_000.0, 0.3]
    );
    assert_eq!(pmc["gigabytes_per_second"], 116_000.0 / 13.0 / 1e3);
    let flops = one["work"]["matrix_flops_per_wave"].as_f64().unwrap() * 4.0 * 576.0;
    assert_eq!(pmc["roofline"]["flops_per_byte"], flops / 116_000.0);
    assert_eq!(pmc["roofline"]["peak_tflops"].as_f64().unwrap().round(), 1307.0);
    assert_mentions(
        report_text(&lab, "."),
        &[
            "MI300X: 304 compute units",
            "Launch 2: a grid of 147,456 threads in 576 workgroups of 256",
            "30.0%, which shows no reuse",
        ],
    );
}

#[test]
fn another_run_joins_by_the_number_of_the_launch() {
    let lab = traced();
    lab.write(LAUNCHES, program(launch).kernel_trace());
    let gemms = |ids: &[u64]| process(ids.iter().map(|&id| counted(id, "gemm")));
    assert_eq!(joined(&lab, gemms(&[1, 2, 3])), Ok(2.0), "a run that launched no other kernel");
    assert_eq!(joined(&lab, gemms(&[3, 5, 7])), Ok(5.0), "all launches of the kernel");
    assert_eq!(joined(&lab, gemms(&[3])), Ok(3.0));
    assert_refused(joined(&lab, gemms(&[1])), "the traced launch is number 2");
    assert_refused(joined(&lab, gemms(&[6])), "does not list dispatch 3");
    let manifest = json!({"format_version": 1, "kernel": "gemm", "launches": [2]});
    lab.write("pass1/wavesight-recording.json", manifest.to_string());
    assert_eq!(joined(&lab, gemms(&[6])), Ok(6.0), "the manifest says which launch was counted");
}

#[test]
fn another_kernel_size_or_gpu_does_not_join() {
    let lab = traced();
    let one = |edit: fn(&mut ListedLaunch)| {
        let mut all = process([counted(3, "gemm")]);
        edit(&mut all.launches[0]);
        joined(&lab, all)
    };
    assert_eq!(one(|_| {}), Ok(3.0));
    assert_eq!(dispatch(&lab, &["."])["launch"]["microseconds"], Value::Null, "counting slows it");
    assert_refused(one(|it| it.kernel = "gemm_2".into()), "another kernel");
    assert_refused(
        one(|it| it.workgroups += 64),
        "80 waves for each engine, and the traced one 72",
    );
    assert_refused(one(|it| it.counters.push(("SQ_WAVES", 4608.0))), "it counted 4,608 waves");
    lab.write(LAUNCHES, program(launch).kernel_trace());
    assert_refused(one(|it| it.workgroups += 1), "147,712 threads");
    lab.write("pass1/7_agent_info.csv", ListedProcess::agent_info().replace("29857", "29861"));
    assert_refused(one(|_| {}), "another kind of GPU");
}

#[test]
fn a_stale_list_with_the_same_prefix_is_not_used() {
    let lab = traced();
    lab.write(
        LAUNCHES,
        process([ListedLaunch { workgroups: 64, ..launch(3, "gemm") }]).kernel_trace(),
    );
    lab.write(AGENTS, ListedProcess::agent_info().replace("gfx942", "gfx1100"));
    assert_mentions(report_text(&lab, "."), &["none of its GPUs can have run this trace"]);
    lab.write(AGENTS, ListedProcess::agent_info());
    let one = dispatch(&lab, &["."]);
    assert_eq!(one["launch"], Value::Null);
    assert_mentions(&one["unjoined"], &["8 waves for each engine"]);
}

#[test]
fn values_that_disagree_are_not_used() {
    let lab = traced();
    let mut other = program(counted);
    other.launches[2].counters = vec![("TCC_HIT_sum", 9.0)];
    lab.write("pass2/8_counter_collection.csv", other.counter_collection());
    assert_mentions(joined(&lab, program(counted)).unwrap_err(), &["TCC_HIT differs"]);
    assert_eq!(dispatch(&lab, &["."])["pmc"]["read_bytes"], 68_000.0);
}

#[test]
fn the_launch_says_which_of_several_gpus_ran_it() {
    let lab = traced();
    let agents =
        ListedProcess::agent_info().to_owned() + "2,GPU,228,24,29856,2100,gfx942,Simulated\n";
    lab.write(AGENTS, agents);
    assert_eq!(dispatch(&lab, &["."])["gpu"], Value::Null);
    lab.write(LAUNCHES, program(launch).kernel_trace().replace("Agent 1", "Agent 2"));
    assert_eq!(dispatch(&lab, &["."])["gpu"]["name"], "MI300A");
    assert_eq!(dispatch(&lab, &[".", "--gpu", "MI325X"])["gpu"], Value::Null);
}

#[test]
fn one_variants_counters_are_not_anothers() {
    let lab = Lab::new();
    ["a/trace", "b/trace"].into_iter().for_each(|folder| trace_into(&lab, folder, kernel("gemm")));
    lab.write(Path::new("a").join(COUNTERS), program(counted).counter_collection());
    let have_counters = |paths: &[&str]| {
        let report = lab.json(0, &[&["report"], paths].concat());
        Vec::from_iter(
            report["dispatches"].as_array().unwrap().iter().map(|it| it["pmc"].is_object()),
        )
    };
    assert_eq!(have_counters(&["."]), [true, false]);
    lab.rename("a/pass1", "pass1");
    assert_eq!(have_counters(&["."]), [false, false]);
    assert_mentions(
        lab.run(0, &["check", "."]).out,
        &[COUNTERS, "does not say which traced process"],
    );
    assert_eq!(have_counters(&["b", "--pmc", "pass1"]), [true]);
    assert_eq!(have_counters(&["b", "--pmc", COUNTERS]), [true]);
    assert_mentions(lab.run(1, &["report", ".", "--pmc", COUNTERS]).err, &["has 2 processes"]);
    assert_mentions(lab.run(1, &["report", "b", "--pmc", "a"]).err, &["a: no counters here"]);
    assert_mentions(lab.run(2, &["diff", "a", "b", "--pmc", COUNTERS]).err, &["one capture"]);

    // Two processes in one folder, of which the user names one.
    lab.rename(COUNTERS, "b/trace/7_counter_collection.csv");
    let own = "b/trace/100_4000_shader_engine_0_3.att";
    assert_eq!(have_counters(&[own]), [true]);
    lab.write("b/trace/200_5000_shader_engine_0_3.att", lab.read(own));
    assert_eq!(have_counters(&[own]), [false]);
}

#[test]
fn a_renamed_trace_joins_only_a_launch_that_has_no_twin() {
    let lab = traced();
    lab.rename(TRACE.replace("_1.att", "_3.att"), "mine.att");
    assert_refused(joined(&lab, program(counted)), "3 launches of this kernel and size");
    let smaller = ListedLaunch { workgroups: 64, ..counted(4, "gemm") };
    assert_eq!(joined(&lab, process([counted(1, "fill"), counted(2, "gemm"), smaller])), Ok(2.0));
    assert_refused(joined(&lab, process([])), "no rows");
}

#[test]
fn a_variant_without_a_trace_lends_no_counters() {
    for (trace, counters, joins) in [
        ("a/trace", "b/pmc", false),
        ("a/trace/host", "b/pmc/host", false),
        ("trace/host", "pmc/host", true),
        ("trace/host", "pmc/pass_1/host", true),
        ("trace/host", "pmc", true),
    ] {
        let lab = Lab::new();
        trace_into(&lab, trace, kernel("gemm"));
        lab.write(
            format!("{counters}/7_counter_collection.csv"),
            program(counted).counter_collection(),
        );
        assert_eq!(dispatch(&lab, &["."])["pmc"].is_object(), joins, "{counters}");
        assert!(dispatch(&lab, &[trace, counters])["pmc"].is_object());
    }
}

#[test]
fn of_two_gpus_the_traced_ones_launch_joins() {
    let lab = traced();
    let (both, all) = ([2, 3].map(|id| launch(id, "gemm")), [2, 3].map(|id| counted(id, "gemm")));
    let counters = process(all).counter_collection().replace("3,\"Agent 1", "3,\"Agent 2");
    lab.write(COUNTERS, counters);
    assert_mentions(&dispatch(&lab, &["."])["unjoined"], &["several GPUs"]);
    // In the traced run, the other GPU's thread came first.
    lab.write(LAUNCHES, process(both).kernel_trace().replace("Agent 1\",2", "Agent 2\",2"));
    assert_eq!(dispatch(&lab, &["."])["pmc"]["values"]["TCC_HIT"], 2.0);
}

#[test]
fn of_an_autotuners_variants_the_one_with_the_traced_size_joins() {
    let lab = traced();
    let with_variants = |text: String| {
        let row = |line: &str| {
            format!(
                "{line},{}\n",
                if line.starts_with(char::is_alphabetic) {
                    "Kernel_Id"
                } else if line.contains(",16384,") {
                    "1"
                } else {
                    "2"
                }
            )
        };
        String::from_iter(text.lines().map(row))
    };
    let loser = |one| ListedLaunch { workgroups: 64, ..one };
    let traced = [loser(launch(1, "gemm")), launch(2, "gemm"), launch(3, "gemm")];
    lab.write(LAUNCHES, with_variants(process(traced).kernel_trace()));
    let all =
        (1..=5).map(|id| if id <= 3 { loser(counted(id, "gemm")) } else { counted(id, "gemm") });
    lab.write(COUNTERS, with_variants(process(all).counter_collection()));
    assert_eq!(dispatch(&lab, &["."])["pmc"]["values"]["TCC_HIT"], 5.0);
}

#[test]
fn one_engine_does_not_confirm_the_size_of_a_small_launch() {
    let lab = traced();
    lab.remove(OBJECT);
    lab.record("", &TiledLoop { workgroups: 2, ..kernel("gemm") });
    let with =
        |workgroups| joined(&lab, process([ListedLaunch { workgroups, ..counted(1, "gemm") }]));
    assert_refused(with(96), "12 waves for each engine");
    assert_refused(with(64), "so small a launch");
}

#[test]
fn a_time_is_taken_only_from_a_like_run_without_counters() {
    let lab = traced();
    let traced = dispatch(&lab, &["."])["time"]["microseconds"].as_f64().unwrap();
    let time_with = |factor: f64| {
        let nanoseconds = (1e3 * factor * traced) as u64;
        lab.write(
            "pass1/7_kernel_trace.csv",
            process([ListedLaunch { nanoseconds, ..launch(3, "gemm") }]).kernel_trace(),
        );
        dispatch(&lab, &["."])["launch"]["microseconds"].as_f64()
    };
    assert!(time_with(1.2).is_some_and(|time| (time / traced - 1.2).abs() < 0.01));
    assert_eq!([time_with(20.0), time_with(0.2)], [None; 2]);
    lab.write(COUNTERS, "damaged");
    assert_eq!(time_with(1.2), None);
}
