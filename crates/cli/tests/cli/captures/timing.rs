//! Kernel time in `report`.

use wavesight_capture::MAX_SEPARATE_DISPATCHES;

use super::dispatches::record_three;
use super::real::data;
use super::*;

fn times(lab: &Lab, arguments: &[&str]) -> Vec<Value> {
    let report = lab.json(0, &[&["report"], arguments].concat());
    report["dispatches"].as_array().unwrap().iter().map(|one| one["time"].clone()).collect()
}

#[test]
fn the_time_runs_from_the_first_start_to_the_last_end() {
    let (lab, mut waves) = (Lab::new(), Vec::new());
    let one_workgroup = TiledLoop { workgroups: 1, iterations: 16, ..kernel("gemm") };
    record(&lab.folder("run"), &one_workgroup, |simulation| {
        simulation.machine.target_cu = 0;
        waves = simulation.run(0).unwrap().waves;
    });
    let (begins, ends) = (waves.iter().map(|wave| wave.begin), waves.iter().map(|wave| wave.end));
    let cycles = ends.max().unwrap() - begins.min().unwrap();
    let time = &times(&lab, &["run"])[0];
    // A gfx9 trace counts in steps of four cycles.
    assert!(number(&time["cycles"]).abs_diff(cycles as u64) <= 4, "{time}, {cycles}");
    // The simulator's clock runs at 2 GHz.
    assert!((time["microseconds"].as_f64().unwrap() * 2000.0 / cycles as f64 - 1.0).abs() < 0.01);
    assert_mentions(lab.run(0, &["report", "run"]).out, &["gemm\n  Kernel time: ", " µs)"]);
}

#[test]
fn only_the_launch_in_which_a_trace_is_cut_loses_its_time() {
    let lab = Lab::new();
    record_three(&lab, true);
    let whole = times(&lab, &["."]);
    lab.edit("100_4000_shader_engine_1_7.att", |bytes| bytes.truncate(bytes.len() * 9 / 10));
    let cut = times(&lab, &["."]);
    assert_eq!(whole[..2], cut[..2]);
    assert!(cut[2]["cycles"].is_null() && cut[2]["microseconds"].is_null());
    assert!((1..=number(&whole[2]["cycles"])).contains(&number(&cut[2]["at_least_cycles"])));
    assert_mentions(
        lab.run(0, &["report", ".", "--dispatch", "7.3"]).out,
        &["Kernel time: at least"],
    );
}

#[test]
fn a_pool_has_the_time_of_one_launch_and_can_be_chosen() {
    let lab = Lab::new();
    let tiny = TiledLoop { workgroups: 1, iterations: 1, ..kernel("gemm") };
    let count = MAX_SEPARATE_DISPATCHES as usize + 3;
    record(&lab.folder(""), &tiny, |all| all.kernels = vec![all.kernels[0].clone(); count]);
    let pool = lab.json(0, &["report", "."])["dispatches"][count - 3].take();
    let label = pool["dispatch"].as_str().unwrap();
    assert_eq!(
        lab.json(0, &["report", ".", "--dispatch", label])["dispatches"],
        Value::from([pool.clone()])
    );
    let single =
        |nth: usize| number(&times(&lab, &[".", "--dispatch", &format!("1.{nth}")])[0]["cycles"]);
    let mut singles = [count - 2, count - 1, count].map(single);
    singles.sort_unstable();
    assert_eq!([&pool["time"]["cycles"], &pool["time"]["launches"]], [singles[1], 3]);
    assert_eq!(number(&times(&lab, &[".", "--dispatch", "1.2+"])[0]["launches"]), count as u64 - 1);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_microseconds_come_from_the_records_next_to_the_span() {
    let lab = Lab::new();
    assert_mentions(
        lab.run(0, &["report", &data("rgp/vmem_chain")]).out,
        &["3,330 cycles (1.39 µs)"],
    );
    let report = lab.json(0, &["report", &data("captures/gfx1201-custom_wave_sync-835985")]);
    assert!(report["recordings"][0]["clock"].is_null());
    assert_eq!(report["dispatches"][0]["time"]["microseconds"], Value::Null);

    let report = lab.json(
        0,
        &["report", &data("captures"), &data("rgp"), "--top", "0", "--hidden-latency=false"],
    );
    let recordings = report["recordings"].as_array().unwrap().iter();
    let hertz = Vec::from_iter(recordings.filter_map(|one| one["clock"]["shader_hertz"].as_f64()));
    assert!(hertz.len() > 70 && hertz.iter().all(|&hertz| hertz < 3.6e9), "{hertz:?}");
    for dispatch in report["dispatches"].as_array().unwrap() {
        assert_eq!(dispatch["time"]["cycles"], dispatch["occupancy"]["span_cycles"]);
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn a_real_trace_that_is_halved_gives_a_lower_bound() {
    let (lab, name) = (Lab::new(), "captures/gfx1200-r_2_8_16_4_4_16_4-5bc7f1");
    let mut files = super::real::entries(&data(name));
    files.retain(|path| path.is_file());
    files.iter().for_each(|path| lab.write(path.file_name().unwrap(), fs::read(path).unwrap()));
    let whole = number(&times(&lab, &["."])[0]["cycles"]);
    files.retain(|path| path.extension().unwrap() == "att");
    let largest = files.iter().max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    lab.edit(largest.file_name().unwrap(), |bytes| bytes.truncate(bytes.len() / 2));
    let dispatch = &lab.json(0, &["report", "."])["dispatches"][0];
    assert!(dispatch["time"]["cycles"].is_null());
    assert!((whole / 3..whole).contains(&number(&dispatch["time"]["at_least_cycles"])));
    assert_eq!(dispatch["time"]["at_least_cycles"], dispatch["occupancy"]["span_cycles"]);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn waves_from_before_a_real_trace_have_a_number_of_their_own() {
    let (lab, path) = (Lab::new(), data("../cases/faults/starts-mid-kernel"));
    let all = lab.json(0, &["report", &path])["dispatches"].take();
    assert_eq!([&all[0]["dispatch"], &all[1]["dispatch"]], ["20.0", "20.1"]);
    assert!(all[1]["time"]["cycles"].is_null());
    for one in all.as_array().unwrap() {
        let chosen =
            lab.json(0, &["report", &path, "--dispatch", one["dispatch"].as_str().unwrap()]);
        assert_eq!(chosen["dispatches"], Value::from([one.clone()]));
    }
}
