//! The hardware counters that findings name.

use wavesight_synth::TiledLoop;

use super::*;

/// The words of the advice that are spelt as counters are.
fn named(report: &DispatchReport) -> Vec<&str> {
    let words = report.findings.iter().flat_map(|finding| finding.advice.split([' ', ',', '.']));
    words.filter(|word| word.contains('_') && word.starts_with(char::is_uppercase)).collect()
}

#[test]
fn a_known_gpu_gets_its_own_counters() {
    let folder = tempfile::tempdir().unwrap();
    let kernel = TiledLoop { prefetch: false, multiplies: 4, ..TiledLoop::default() };
    kernel.write_capture(&folder.path().join("capture")).unwrap();
    let report = dispatches(&folder.path().join("capture")).remove(0);
    assert_eq!(named(&report)[..2], ["TCC_HIT_sum", "TCC_MISS_sum"]);
}

#[test]
fn a_generation_gets_only_those_that_all_its_gpus_have() {
    for (gfxip, text, expected) in [
        (9, LOAD, &[][..]),
        (9, READ, &["SQ_LDS_BANK_CONFLICT"]),
        (9, "global_store_dword v[2:3], v0, off", &["WRITE_SIZE"]),
        (12, READ, &[]),
    ] {
        let script = Script { gfxip, ..Script::new(&[text, ADD]) };
        let report = script.wave(0, 0, &[(0, 96, 100), (1, 0, 4)]).report();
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
