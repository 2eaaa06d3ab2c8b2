//! The report's occupancy, clock, counters, memory latency and markers.

use serde_json::json;
use wavesight_isa::Target;
use wavesight_sqtt::Category;
use wavesight_synth::{CodeObjectLoad, Elf, Resources, Trace, gfx9, place};

use super::real::data;
use super::*;

pub const ENTER: u32 = 2;
pub const LEAVE: u32 = 1;

/// Captures one launch of a gfx9 load and `s_endpgm`, whose waves `play` writes from cycle 1000.
pub fn capture(gpu: &str, markers: &str, play: impl FnOnce(&mut Trace)) -> Lab {
    let (lab, target) = (Lab::new(), Target::from_name(gpu).unwrap());
    let mut elf = Elf::new(target);
    let entry = elf.add_kernel("k", &[0xdc5c_8000, 0x047f_0002, 0xbf81_0000], Resources::default());
    elf.name_markers(markers);
    lab.folder("run").code_object(target, 1, &elf.to_bytes()).unwrap();
    let load = CodeObjectLoad { id: 1, address: 1 << 32, size: 1 << 16, before_trace: true };
    let mut trace = Trace::new(target.generation());
    trace.enable_userdata().load(load).program(load.address + entry).dispatch().at(1000);
    play(&mut trace);
    lab.write(lab.folder("run").trace_path(0, 1), trace.finish());
    lab
}

fn regions(lab: &Lab, path: &str) -> Value {
    let report = lab.json(0, &["report", path]);
    let regions = report["recordings"][0]["markers"]["regions"].as_array().unwrap().iter();
    let fields = ["name", "depth", "hits", "left_open", "inclusive_cycles", "self_cycles"];
    regions.map(|region| Value::from_iter(fields.map(|field| region[field].clone()))).collect()
}

#[test]
fn markers_become_regions_on_every_generation() {
    for gpu in ["gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"] {
        let lab =
            capture(gpu, "U:1:tile\nF:2:_Z4loadv\nP:3:at\nR:3:extra_payload_count=1", |trace| {
                let wave = place(2, 0, 0);
                trace.start(wave).at(1100).shader_data(wave, 1 << 2 | ENTER);
                trace.at(1120).shader_data(wave, 2 << 2 | ENTER).at(1160).shader_data(wave, LEAVE);
                trace.at(1180).shader_data(wave, 3 << 2).at(1184).shader_data(wave, LEAVE);
                // The first wave never leaves its tile, which must not enclose that of the next.
                trace
                    .at(1200)
                    .end(wave)
                    .at(2000)
                    .start(wave)
                    .at(2100)
                    .shader_data(wave, 1 << 2 | ENTER);
                trace.at(2400).shader_data(wave, LEAVE).at(2600).end(wave);
            });
        let expected = json!([
            ["tile", 0, 2, 1, 400, 360],
            ["load()", 1, 1, 0, 40, 40],
            ["at", 1, 1, 0, 0, 0]
        ]);
        assert_eq!(regions(&lab, "run"), expected, "{gpu}");
        assert_mentions(
            lab.run(0, &["report", "run"]).out,
            &["50.0%", "  load()", "without an exit"],
        );
    }
}

#[test]
fn data_is_not_read_as_markers_without_their_table() {
    let wave = place(2, 0, 0);
    let lab = capture("gfx942", "", |trace| {
        _ = trace.start(wave).at(1100).shader_data(wave, 6).at(1200).end(wave)
    });
    assert_eq!(lab.json(0, &["report", "run"])["recordings"][0]["markers"], Value::Null);
}

#[test]
fn a_marker_that_reached_the_trace_late_is_moved_back() {
    let lab =
        capture("gfx1200", "U:1:tile\nM:shader_clock_bits=12;shader_clock_shift=0", |trace| {
            let (wave, stamp) = (place(2, 0, 0), |time: u32| (time % 4096) << 20);
            trace.start(wave).at(4050).shader_data(wave, stamp(4000) | 1 << 2 | ENTER);
            trace.at(4310).shader_data(wave, stamp(4300) | LEAVE).at(4400).end(wave);
        });
    assert_eq!(regions(&lab, "run"), json!([["tile", 0, 1, 0, 300, 300]]));
}

#[test]
fn a_ui_folder_has_regions_too() {
    let lab = Lab::new();
    let code = json!({
        "code": [["; k", 0, 0, null, 1, 4096, 0, 0, 0, 0], ["s_endpgm", 0, 1, null, 1, 4096, 0, 0, 0, 0]],
        "sqtt_funcmap": [[1, 1, "U", "tile", "", 0]],
    });
    let index = json!({"gfxip": 9, "shaderdata_filenames": {"0": [["data.json", 20, 50]]}});
    let waves = json!({"0": [[10, 1, 0, 0, 1, 1], [90, 1, 0, 0, 0, 1]], "dispatches": {"1": "k"}});
    let values =
        json!({"records": [[20, 6, 1, 0, 0, 0], [30, 1, 1, 0, 0, 2], [50, 1, 1, 0, 0, 0]]});
    for (name, file) in
        [("code", code), ("filenames", index), ("occupancy", waves), ("data", values)]
    {
        lab.write(format!("ui/{name}.json"), file.to_string());
    }
    assert_eq!(regions(&lab, "ui"), json!([["tile", 0, 1, 0, 30, 30]]));
}

#[test]
fn a_level_counter_of_either_bank_gives_the_latency_of_a_load() {
    let lab = capture("gfx942", "", |trace| {
        let wave = place(0, 0, 0);
        trace.counter_interval(64).realtime(500).start(wave).at(1100).issue(wave, Category::Flat);
        for time in [1124, 1188, 1252] {
            let sample = |cu, level| gfx9::Token::Perf { cu, bank: 1, counters: [level, 1, 0, 0] };
            trace.at(time).put_gfx9(sample(0, 1)).put_gfx9(sample(3, 0));
        }
        trace.at(21000).realtime(1500).end_program(wave);
    });
    let arguments = ["report", "run", "--counters", "A,B,C,D,SQ_INST_LEVEL_VMEM"];
    let recording = &lab.json(0, &arguments)["recordings"][0];
    // It was in flight at 1252 and no longer at 1316.
    assert_eq!(recording["memory_latency"][0]["mean_cycles"], 1284.0 - 1100.0);
    assert_eq!(recording["clock"]["shader_hertz"], 2e9);
    assert_mentions(lab.run(0, &arguments).out, &["Memory latency", "every 64 cycles", "2000 MHz"]);
    assert_mentions(lab.run(0, &arguments[..2]).out, &["counter 5", "--counters"]);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn no_real_simd_holds_more_waves_than_its_limit() {
    let report = Lab::new().json(0, &["report", &data("captures"), &data("rgp"), "--top", "0"]);
    let mut at_their_limit = 0;
    for dispatch in report["dispatches"].as_array().unwrap() {
        let occupancy = &dispatch["occupancy"];
        let Some(limit) = occupancy["limits"]["waves_per_simd"].as_u64() else { continue };
        assert!(
            number(&occupancy["peak_waves_per_simd"]) <= limit,
            "{}: {occupancy}",
            dispatch["path"]
        );
        at_their_limit += u32::from(occupancy["peak_waves_per_simd"] == limit);
    }
    assert!(at_their_limit > 0);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_counters_total_what_amds_tools_decoded() {
    let (lab, folder) = (Lab::new(), data("captures/gfx950-gemm-counters"));
    let mut totals = [0; 8];
    for engine in 0..32 {
        let file = format!("{folder}/ui_output_agent_32617_dispatch_3/se{engine}_perfcounter.json");
        let file: Value = serde_json::from_slice(&lab.read(file)).unwrap();
        for row in file["data"].as_array().unwrap() {
            (0..4).for_each(|k| totals[4 * number(&row[6]) as usize + k] += number(&row[1 + k]));
        }
    }
    let counters = &lab.json(0, &["report", &folder])["recordings"][0]["counters"];
    assert_eq!(std::array::from_fn(|index| number(&counters["counters"][index]["total"])), totals);
    assert_eq!(counters["interval_cycles"], 576);
    assert_eq!(counters["utilisation"][0]["mean"], totals[1] as f64 / 4.0 / totals[0] as f64);
}
