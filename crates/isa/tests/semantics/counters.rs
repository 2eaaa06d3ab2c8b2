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
fn every_target_and_generation_names_some_models() {
    let targets = Target::all().map(|target| (target.to_string(), target.generation()));
    for (name, generation) in targets.chain(Generation::ALL.iter().map(|&it| (it.to_string(), it)))
    {
        let gpu = Gpu::from_name(&name).unwrap();
        assert_eq!(gpu.generation(), generation);
        assert!(gpu.models().count() > 0 && gpu.models().all(|it| !it.name().contains("generic")));
    }
}
