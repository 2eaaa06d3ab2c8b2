//! Side files that `rocprofv3` wrote on real GPUs.

use wavesight_capture::side::{Records, SideFile};
use wavesight_isa::{Counted, Gpu, Product};

use super::super::real::{data, entries};
use super::*;

fn case(name: &str) -> String {
    data(&format!("../cases/side-files/{name}"))
}

fn read<T>(name: &str, take: impl FnOnce(&Records) -> T) -> T {
    take(&SideFile::new(Path::new(&case(name))).records().unwrap()[0])
}

#[test]
#[ignore = "needs the real files in ../shared"]
fn every_form_is_read() {
    let files = walkdir::WalkDir::new(case("")).into_iter().map(|entry| entry.unwrap().into_path());
    let endings =
        ["agent_info.csv", "kernel_trace.csv", "collection.csv", "results.json", "results.db"];
    let files = Vec::from_iter(
        files.filter(|it| endings.iter().any(|end| it.to_str().unwrap().ends_with(end))),
    );
    assert_eq!(files.len(), 34);
    for path in files {
        let file = SideFile::new(&path);
        let records = &file.records().unwrap()[0];
        assert!(records.agents().len() + records.launches().count() > 0, "{}", path.display());
    }
    let gpu = |name| {
        let it = read(name, |it| Product::described(&it.agents()[0].description)).unwrap();
        (it.name, it.compute_units, it.megahertz, it.gigabytes_per_second)
    };
    assert_eq!(gpu("mi350x-quant-json/big_results.json"), ("MI350X", 256, 2200, Some(8192)));
    assert_eq!(gpu("mi355x-lds-conflicts/product_unknown_agent_info.csv").0, "MI355X");
    assert_eq!(gpu("mi325x-old-kernel-trace/66960_agent_info.csv").0, "MI325X");
    assert_eq!(gpu("rx9070xt-l2/r_agent_info.csv"), ("RX 9070 XT", 64, 2460, Some(640)));
    assert_eq!(gpu("gfx1250-rocpd/146104_results.db"), ("gfx1250", 256, 2400, None));
    let second = read("gfx1250-rocpd/146104_results.db", |it| it.launch(2).unwrap().clone());
    assert_eq!((second.size.threads(), second.nanoseconds()), ((98_304, 256), Some(4727)));
}

#[test]
#[ignore = "needs the real files in ../shared"]
fn the_formulas_give_the_bytes_of_known_kernels() {
    let bytes = |it: Counted| [it.read, it.written].map(|it| it.map(|it| it.bytes));
    let percent = |rate: Option<f64>| (1000.0 * rate.unwrap()).round() / 10.0;
    for (folder, target, read, hits) in [
        ("MI100", "gfx908", 8_414_784.0, [0.1, 50.0]),
        ("MI200", "gfx90a", 8_389_248.0, [35.8, 50.0]),
        ("MI300X_A1", "gfx942", 8_403_456.0, [33.5, 62.5]),
        ("MI350", "gfx950", 8_401_920.0, [33.8, 62.5]),
    ] {
        let mut table =
            csv::Reader::from_path(case(&format!("vcopy-counters/{folder}/pmc_perf.csv"))).unwrap();
        let row: std::collections::HashMap<String, String> =
            table.deserialize().next().unwrap().unwrap();
        let gpu = Gpu::from_name(target).unwrap();
        let counted = gpu.counted(|name| row.get(&format!("{name}_sum"))?.parse().ok());
        assert_eq!(bytes(counted), [Some(read), Some(8_388_608.0)], "{folder}");
        assert_eq!([counted.l2_hit_rate, counted.l1_hit_rate].map(percent), hits, "{folder}");
        assert_eq!(gpu.hit_rates_without_reuse().map(percent), hits);
    }
    let radeon = |folder: &str| {
        let counters = read(&format!("rx9070xt-l2/{folder}/r_counter_collection.csv"), |it| {
            it.launch(2).unwrap().counters.clone()
        });
        Gpu::from_name("gfx1201").unwrap().counted(|name| counters.get(name).copied())
    };
    assert_eq!(bytes(radeon("reads")), [Some(268_435_968.0), None]);
    assert_eq!(bytes(radeon("writes")), [None, Some(262_144_000.0)]);
    assert_eq!(percent(radeon("hits").l2_hit_rate), 50.0);
    assert_eq!([radeon("fetch-size"), radeon("auto-power")], [Counted::default(); 2]);
}

/// A lab with links to all that is in `folders`.
#[cfg(unix)]
fn linked(folders: &[String]) -> Lab {
    let lab = Lab::new();
    for entry in folders.iter().flat_map(|folder| entries(folder)) {
        std::os::unix::fs::symlink(&entry, lab.path(entry.file_name().unwrap())).unwrap();
    }
    lab
}

#[test]
#[cfg(unix)]
#[ignore = "needs the real files in ../shared"]
fn two_joins_hold_and_one_does_not() {
    let lab = linked(&[
        data("captures/gfx950-gemm-counters/host"),
        case("mi350x-same-run-as-gemm-counters"),
    ]);
    let launch = dispatch(&lab, &["."])["launch"].take();
    let figures = [
        "grid",
        "workgroup",
        "microseconds",
        "median_microseconds",
        "alike_launches",
        "is_traced_run",
    ];
    assert_eq!(
        json!(figures.map(|key| &launch[key])),
        json!([[1024, 16, 1], [256, 2, 1], 3.8, 5.08, 210, true])
    );

    let one = dispatch(&lab, &[&case("mi350x-quant-json")]);
    assert_eq!(
        json!([one["gpu"]["name"], one["launch"]["microseconds"], one["launch"]["is_traced_run"]]),
        json!(["MI350X", 17.28, false])
    );

    let one =
        dispatch(&lab, &[&data("ui-only/gfx950-attention"), &case("mi350x-attention-other-run")]);
    assert_eq!(one["launch"], Value::Null);
    assert_mentions(&one["unjoined"], &["64 waves for each engine, and the traced one 16"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs the real files in ../shared"]
fn an_agent_file_names_the_gpu_and_gives_its_rates() {
    let lab =
        linked(&[data("captures/gfx950-mxfp4-m128-v0/host"), case("mi350x-aiter-agent-info")]);
    assert_mentions(report_text(&lab, "."), &["MI350X: 256 compute units", "matrix TFLOP/s"]);
}

#[test]
#[ignore = "needs the real files in ../shared"]
fn a_full_queue_is_blamed_on_the_memory_only_if_that_is_busy() {
    let lab = Lab::new();
    let advice = |mebibytes: f64| {
        let requests = mebibytes * 8192.0;
        let counters = vec![
            ("TCC_EA0_RDREQ_32B_sum", 0.0),
            ("TCC_EA0_RDREQ_64B_sum", 0.0),
            ("TCC_EA0_RDREQ_128B_sum", requests),
            ("WRITE_SIZE", 0.0),
        ];
        let launch = ListedLaunch { workgroups: 4096, counters, ..counted(8, "quant_kernel_0") };
        lab.write(COUNTERS, process([launch]).counter_collection());
        dispatch(&lab, &[&case("mi350x-quant-json"), "--pmc", COUNTERS])["bound"]["advice"]
            .to_string()
    };
    assert_mentions(advice(16.0), &["bandwidth to spare"]);
    assert!(advice(96.0).contains("at the memory's limit") && !advice(96.0).contains("TCC"));
}

#[test]
#[ignore = "needs the real files in ../shared"]
fn counters_of_a_radeon_at_its_default_power_level_are_refused() {
    let (lab, capture) = (Lab::new(), data("captures/gfx1200-r_2_8_16_4_4_16_4-5bc7f1"));
    let one = dispatch(&lab, &[&capture]);
    let (kernel, id) = (one["kernel"].as_str().unwrap(), one["dispatch"].as_str().unwrap());
    let threads = number(&one["occupancy"]["resources"]["workgroup_size"]);
    let real = fs::read_to_string(case("rx9070xt-l2/auto-power/r_counter_collection.csv")).unwrap();
    let size = format!("{},22,{kernel},{threads}", 32 * number(&one["launched_waves"]));
    let rows = ["GL2C_HIT_sum", "GL2C_MISS_sum"]
        .map(|name| format!("1,{id},1,1,1,1,{size},0,0,8,0,128,{name},0.00000000e+00,1,2"));
    lab.write(COUNTERS, [real.lines().next().unwrap(), &rows[0], &rows[1]].join("\n"));
    let one = dispatch(&lab, &[&capture, "--pmc", COUNTERS, "--gpu", "RX 9060 XT"]);
    assert_eq!(one["pmc"], Value::Null);
    assert_mentions(&one["unjoined"], &["STABLE_STD"]);
}
