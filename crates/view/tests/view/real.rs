//! Captures that were recorded on real GPUs.

use std::path::PathBuf;

use super::*;

pub fn data(name: &str) -> PathBuf {
    Path::new("../../../shared/data").join(name)
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn gfx950_agrees_with_the_command_line() {
    agreement::check_all(open(data("captures/gfx950-r_2_8_16_4_4_16_4-5c0f1c")));
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn gfx11_and_gfx12_agree_with_the_command_line() {
    agreement::check_all(open(data("captures/gfx1100-custom_lds_sync-9ec021")));
    agreement::check_all(open(data("captures/gfx1200-r_2_8_16_4_4_16_4-5bc7f1")));
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn a_ui_output_folder_and_an_rgp_file_agree_with_the_command_line() {
    agreement::check_all(open(data("rgp/vmem_chain")));
    agreement::check_all(open(data(
        "captures/gfx950-gemm-counters/ui_output_agent_32617_dispatch_3",
    )));
    let capture = open(data("ui-only/gfx950-attention"));
    agreement::check_totals(&Client::new(capture), capture);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn waits_on_two_counters_and_store_drain_agree_with_the_command_line() {
    let capture = open(data("../cases/kernels/moe-blockscale"));
    let report = wavesight_analysis::Report::of(capture, &Default::default(), usize::MAX);
    let shared = report.dispatches[0].costs.waits.iter().filter(|link| link.shared_hits > 0);
    assert!(shared.map(|link| link.memory).any(|memory| memory == wavesight_analysis::Memory::Lds));
    agreement::check_all(capture);
    agreement::check_all(open(data("../cases/faults/store-drain")));
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn the_curves_of_counters_add_up_to_their_totals() {
    let client = Client::new(open(data("captures/gfx950-gemm-counters")));
    let counters = &client.ask("overview", "")["recording"]["counters"];
    let gpu = client.ask(
        "gpu",
        format!("from=0&to={}&width=1000", 10_000 * number(&counters["interval_cycles"])),
    );
    assert_eq!(list(&counters["counters"]).len(), 8);
    for (counter, curve) in list(&counters["counters"]).iter().zip(list(&gpu["counters"])) {
        let sum = 10.0 * list(&curve["values"]).iter().filter_map(Value::as_f64).sum::<f64>();
        let total = number(&counter["total"]) as f64;
        assert!((sum - total).abs() <= total * 1e-5, "{sum} for {counter}");
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn the_engines_of_the_whole_gpu_share_one_axis() {
    let client = Client::new(open(data("captures/gfx950-gemm-counters")));
    let (gpu, overview) = (client.ask("gpu", "width=1000"), client.ask("overview", ""));
    let slowest_engine = number(&overview["report"]["occupancy"]["span_cycles"]);
    let span = number(&gpu["to"]) - number(&gpu["from"]);
    assert!(
        gpu["aligned"] == true && (slowest_engine..2 * slowest_engine).contains(&span),
        "{span}"
    );
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn derived_counters_rise_while_the_waves_run() {
    let capture = open(data("rgp/vmem_chain"));
    let (run, all) = (&capture.runs()[0], &Default::default());
    let analysis =
        wavesight_analysis::RunAnalysis::of(run, all, &Default::default(), &mut Default::default());
    let (model, times) = (analysis.unwrap().model, &run.derived_counters().unwrap().timestamps);
    let (scale, waves) = (&model.tick_scales(times[0])[&0], &model.dispatches[0].spans[&0]);
    assert_eq!(
        [waves.start, waves.end].map(|it| scale.tick_at(it).unwrap().round()),
        [6047.0, 6186.0]
    );
    assert_eq!([times[38], times[39]].map(|it| it - times[0]), [6040, 6196]);

    // All vector memory accesses are in sample 39, which is little longer than the waves' time.
    let gpu = Client::new(capture).ask("gpu", "from=0&to=230000&width=2300");
    let curve = list(&gpu["counters"]).iter().find(|it| it["name"] == "Memory unity busy").unwrap();
    let busy = Vec::from_iter((0..).zip(list(&curve["values"])).filter(|it| *it.1 != 0.0));
    let edges = [busy[0].0, busy[busy.len() - 1].0 + 1].map(|column| 100 * column);
    for (edge, name) in edges.into_iter().zip(["from", "to"]) {
        assert!(number(&gpu["whole"][name]).abs_diff(edge) < 500, "{edges:?}: {}", gpu["whole"]);
    }
}
