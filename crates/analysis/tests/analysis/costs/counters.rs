//! The hardware counters that findings name.

use super::rules::counters as named;
use super::*;

#[test]
fn a_gpu_that_its_opcodes_give_away_gets_its_own_counters() {
    let report =
        Scene::looping(&[&[stalled(LOAD, 200), op("v_permlane32_swap_b32_e32 v4, v5")]]).report();
    assert_eq!(named(&report)[0], "TCC_EA0_RDREQ_32B_sum");
}

#[test]
fn a_generation_gets_only_those_that_all_its_gpus_have() {
    for (gfxip, text, expected) in [
        (9, LOAD, &[][..]),
        (9, READ, &["SQ_LDS_BANK_CONFLICT"]),
        (9, STORE, &["WRITE_SIZE"]),
        (12, READ, &[]),
    ] {
        let report = Scene { gfxip, ..Scene::looping(&[&[stalled(text, 96), op(ADD)]]) }.report();
        assert_eq!((report.findings.len(), &named(&report)[..]), (1, expected), "{text}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_gpus_are_told_no_counter_of_another() {
    for (gpu, expected, wrong) in [
        ("gfx950", "TCC_EA0_RDREQ_128B_sum", &["FETCH_SIZE", "GL2C_", "SQC_LDS"][..]),
        ("gfx1100", "GL2C_HIT_sum", &["TCC_", "SQ_LDS", "SQC_ICACHE"]),
        ("gfx120", "GL2C_HIT_sum", &["FETCH_SIZE", "WRITE_SIZE", "TCC_", "SQ_LDS", "SQC_ICACHE"]),
    ] {
        let folders = fs::read_dir(shared("data/captures")).unwrap().map(|entry| entry.unwrap());
        let folders = folders.filter(|entry| entry.file_name().to_string_lossy().starts_with(gpu));
        let reports = Vec::from_iter(folders.flat_map(|entry| dispatches(&entry.path())));
        let names = Vec::from_iter(reports.iter().flat_map(named));
        assert!(names.contains(&expected), "{gpu}");
        let is_wrong = |name: &&&str| wrong.iter().chain(&["TA_"]).any(|it| name.starts_with(it));
        assert_eq!(names.iter().find(is_wrong), None, "{gpu}");
    }
}
