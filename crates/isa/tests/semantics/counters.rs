//! The hardware counters of each GPU.

use wavesight_isa::Measurement::{self, *};
use wavesight_sqtt::Generation;

use super::*;

fn first(gpu: &str, measurement: Measurement) -> &'static str {
    Gpu::from_name(gpu).unwrap().counters(measurement).first().unwrap_or(&"")
}

#[test]
fn each_gpu_has_its_own_spelling() {
    let gpus = ["gfx908", "gfx942:xnack-", "gfx950", "gfx1100", "gfx1201", "gfx1250"];
    let (fetch, write) = ("FETCH_SIZE", "WRITE_SIZE");
    let (tcc, gl2c, sq, sqc) =
        ("TCC_HIT_sum", "GL2C_HIT_sum", "SQ_LDS_BANK_CONFLICT", "SQC_LDS_BANK_CONFLICT");
    for (measurement, names) in [
        (L2Hits, [tcc, tcc, tcc, gl2c, gl2c, ""]),
        (BytesRead, [fetch, fetch, "TCC_EA0_RDREQ_32B_sum", fetch, "GL2C_EA_RDREQ_sum", ""]),
        (BytesWritten, [write, write, write, write, "", ""]),
        (LdsBankConflicts, [sq, sq, sq, sqc, sqc, ""]),
        (InstructionCacheMisses, ["", "SQC_ICACHE_MISSES", "SQC_ICACHE_MISSES", "", "", ""]),
    ] {
        assert_eq!(gpus.map(|gpu| first(gpu, measurement)), names);
    }
}

#[test]
fn an_unknown_model_has_only_what_all_its_candidates_share() {
    assert_eq!(first("gfx9", L2Hits), "TCC_HIT_sum");
    assert_eq!(first("gfx9", BytesRead), "");
    assert_eq!(first("gfx9", InstructionCacheMisses), "");
    assert_eq!(first("gfx9-4-generic", InstructionCacheMisses), "SQC_ICACHE_MISSES");
    assert_eq!(first("gfx9-4-generic", BytesRead), "");
    assert_eq!([first("gfx12", L2Hits), first("gfx12-generic", L2Hits)], ["", "GL2C_HIT_sum"]);
    assert_eq!(Gpu::new(Generation::Gfx9, Some("gfx999")).counters(L2Hits), [""; 0]);
}

#[test]
fn the_passes_fit_the_hardware_and_give_every_figure() {
    for name in ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"] {
        let gpu = Gpu::from_name(name).unwrap();
        let passes = gpu.counter_passes();
        for (block, slots) in [("TCC", 4), ("GL2C", 4), ("TCP", 4), ("SQ", 8)] {
            assert!(
                passes
                    .iter()
                    .all(|pass| pass.iter().filter(|it| it.starts_with(block)).count() <= slots)
            );
        }
        let has =
            |name: &str| passes.iter().flatten().any(|it| it.trim_end_matches("_sum") == name);
        let is_total = |name: &str| {
            ["REQ", "ACCESSES", "ACTIVE"].iter().any(|end| name.ends_with(end))
                && !name.starts_with("TCP_TCC")
        };
        let counted =
            gpu.counted(|name| has(name).then(|| if is_total(name) { 100.0 } else { 10.0 }));
        assert!(
            counted.read.is_some_and(|it| !it.is_upper_bound) && counted.written.is_some(),
            "{name}"
        );
        assert!(counted.l2_hit_rate.and(counted.lds_conflict_share).is_some(), "{name}");
        assert_eq!(
            counted.l1_hit_rate.and(counted.instruction_miss_rate).is_some(),
            name.starts_with("gfx9")
        );
    }
    assert!(Gpu::from_name("gfx9").unwrap().counter_passes().is_empty());
}

#[test]
fn a_partition_has_its_own_size_and_no_peak() {
    let whole = wavesight_isa::Description {
        target: None,
        pci_id: 0x74a1,
        compute_units: 304,
        engines: 32,
        megahertz: 2100,
        memory_bus: Some((8192, 1300)),
    };
    let part = wavesight_isa::Description { compute_units: 38, engines: 4, ..whole.clone() };
    let described = [whole, part].map(|it| wavesight_isa::Product::described(&it).unwrap());
    assert_eq!(
        described.map(|it| (it.name, it.is_partition, it.engines, it.gigabytes_per_second)),
        [("MI300X", false, 32, Some(5325)), ("MI300X", true, 4, None)]
    );
}

#[test]
fn every_target_and_generation_names_some_models() {
    let targets = Target::all().map(|target| (target.to_string(), target.generation()));
    for (name, generation) in targets.chain(Generation::ALL.iter().map(|&it| (it.to_string(), it)))
    {
        let gpu = Gpu::from_name(&name).unwrap();
        assert_eq!(gpu.generation(), generation);
        assert!(gpu.models().count() > 0 && gpu.models().all(|it| !it.name().contains("generic")));
    }
}
