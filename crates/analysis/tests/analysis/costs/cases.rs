//! Captures whose waits are easy to misread.

use wavesight_analysis::Pattern;

use super::*;

fn case(name: &str) -> DispatchReport {
    let report = dispatches(&shared(name)).remove(0);
    assert_sums(&report.costs);
    report
}

fn percent(part: u64, costs: &Costs) -> String {
    format!("{:.1}", 100.0 * part as f64 / costs.wave_cycles as f64)
}

#[test]
#[ignore = "needs ../shared"]
fn stores_drain_equally_in_a_raw_trace_and_its_json() {
    let [raw, json, add] = ["faults/store-drain", "faults/store-drain-json", "kernels/vector-add"]
        .map(|name| case(&format!("cases/{name}")).costs);
    let drain = |costs: &Costs| costs.split_cycles.waiting.store_drain;
    assert_eq!(drain(&raw), drain(&json));
    assert_eq!([&raw, &json, &add].map(|it| percent(drain(it), it)), ["35.2", "35.2", "42.2"]);
}

#[test]
#[ignore = "needs ../shared"]
fn a_permutation_is_not_charged_for_a_load() {
    let costs = case("data/captures/gfx950-mxfp4-bn64-v0").costs;
    let links = costs.waits.iter().filter(|link| link.wait.place.address == 0x2178);
    let (permutations, loads): (Vec<_>, Vec<_>) =
        links.partition(|link| link.load.text.starts_with("ds_bpermute_b32"));
    assert_eq!(Vec::from_iter(permutations.iter().map(|link| link.cycles)), [0]);
    let wait = costs.hotspots.iter().find(|row| row.instruction.place.address == 0x2178).unwrap();
    assert_eq!(wait.cycles / wait.hits, 846);
    assert_eq!(loads.iter().map(|link| link.cycles).sum::<u64>(), wait.cycles - 4 * wait.hits);
}

#[test]
#[ignore = "needs ../shared"]
fn the_old_wait_on_gfx12_is_for_a_scalar_load() {
    let report = case("data/captures/gfx1200-discover_ops-e06408");
    assert_eq!(percent(report.costs.split_cycles.waiting.smem, &report.costs), "45.8");

    assert!(report.findings.iter().all(|finding| finding.kind != Pattern::ScalarWork));
}

#[test]
#[ignore = "needs ../shared"]
fn mi400_instructions_are_understood() {
    for (name, load, cycles) in [
        ("cluster-load", "cluster_load_async", 799),
        ("ordered-flat-loads", "flat_load_b32 v5", 798),
    ] {
        let link = case(&format!("cases/faults/mi400-{name}")).costs.waits.remove(0);
        assert!(link.load.text.starts_with(load) && link.cycles == cycles, "{link:?}");
    }
    let prefetch = case("cases/faults/mi400-flat-prefetch");
    assert_eq!((prefetch.waves_by_status.complete, prefetch.unplaced_instructions), (1, 0));
    let scaled = case("cases/faults/mi400-scaled-wmma");
    let pipe = scaled.costs.matrix.unwrap();
    assert_eq!(
        (pipe.work_cycles, (100.0 * pipe.utilisation).round()),
        (8 * pipe.instructions, 50.0)
    );
    assert_eq!(scaled.units.unwrap().busy_cycles.matrix, pipe.busy_cycles);
}
