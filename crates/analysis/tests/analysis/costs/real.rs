//! Captures from real GPUs.

use wavesight_analysis::{Entry, Pattern};
use wavesight_model::released_by_waits;
use wavesight_sqtt::Generation;

use super::*;

fn data(name: &str) -> PathBuf {
    shared("data").join(name)
}

fn gemm(version: &str) -> DispatchReport {
    dispatches(&data(&format!("captures/gfx950-mxfp4-{version}"))).remove(0)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The expected values were computed from the decoded records by an independent script.
#[test]
#[ignore = "needs ../shared"]
fn the_gemms_have_their_worked_loops_and_pipes() {
    for (version, header, iterations, mean, median, figures) in [
        ("m128-v0", 8000, 1488, "4097.4", 4000.0, [49_152, 781_592, 3_221_664]),
        ("m128-v1", 8052, 1488, "3581.5", 3230.0, [49_152, 786_164, 2_858_448]),
        ("m128-v3", 8052, 1488, "3612.2", 3420.0, [49_152, 786_228, 2_880_300]),
        ("bn128-v0", 8712, 372, "3362.6", 3308.0, [6_144, 98_296, 1_401_760]),
        ("bn128-v2", 8772, 496, "3169.7", 3188.0, [8_192, 131_072, 1_701_100]),
    ] {
        let costs = gemm(version).costs;
        let (main, pipe) = (&costs.loops[0], costs.matrix.unwrap());
        let period = main.period_cycles;
        assert_eq!((main.header, main.iterations), (header, iterations), "{version}");
        assert_eq!((&*format!("{:.1}", period.mean), period.median), (mean, median), "{version}");
        assert_eq!(
            [pipe.instructions, pipe.busy_cycles, pipe.resident_cycles],
            figures,
            "{version}"
        );
    }
    let pipe =
        dispatches(&data("captures/gfx1201-custom_wmma_simple-aee3cc")).remove(0).costs.matrix;
    assert_eq!(pipe.map(|pipe| (pipe.work_cycles, pipe.busy_cycles)), Some((3200, 2715)));
}

#[test]
#[ignore = "needs ../shared"]
#[rustfmt::skip]
fn the_gemms_have_their_worked_ledgers() {
    for (version, expected) in [
        ("m128-v0", [754_700, 210_792, 381_988, 291_748, 0, 478_344, 98_292, 6_144, 194_132, 23_932]),
        ("m128-v1", [889_396, 60_420, 170_592, 372_276, 0, 393_212, 45_904, 1_380, 120_888, 18_216]),
        ("bn128-v0", [59_912, 606_576, 61_296, 107_968, 0, 275_964, 69_768, 7_488, 62_832, 51_660]),
    ] {
        let mut ledger = gemm(version).costs.matrix.unwrap().idle_cycles;
        // The script counted the store drain as `nothing`.
        ledger.nothing += ledger.store_drain;
        let parts = ledger.parts().filter(|part| part.0 != Entry::StoreDrain);
        assert_eq!(Vec::from_iter(parts.map(|part| part.1)), expected, "{version}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn issuing_loads_is_told_from_waiting_for_them() {
    for (version, expected, kind) in [
        ("m128-v0", (8016, 8492, 163_160), Pattern::Lockstep),
        ("bn128-v0", (8900, 9932, 537_212), Pattern::LateLoad),
    ] {
        let report = gemm(version);
        let link = &report.costs.waits[0];
        assert_eq!((link.wait.place.address, link.load.place.address, link.cycles), expected);
        assert!(link.from_earlier_iteration);
        assert_eq!(report.findings[0].kind, kind);
    }
    let (_, staggered) = analysis(&shared("data/captures/gfx950-mxfp4-m128-v1"));
    assert_eq!(staggered.dispatches[0].profile.workgroups.len(), 6);
}

#[test]
#[ignore = "needs ../shared"]
fn the_sums_hold_on_every_capture() {
    let mut measured = 0;
    for path in ["captures", "rgp", "ui-only"].into_iter().flat_map(|it| entries(&data(it))) {
        println!("{}", path.display());
        for report in dispatches(&path) {
            assert_sums(&report.costs);
            let placed = report.unplaced_instructions == 0 && !report.hotspots_from_listing;
            let Some(pipe) = report.costs.pipe().filter(|_| placed) else { continue };
            let rows = &report.costs.hotspots;
            let shares: u64 = rows.iter().map(|row| row.ledger_cycles).sum();
            assert!(shares.abs_diff(pipe.idle_cycles.total()) <= rows.len() as u64);
            assert_eq!(pipe.unknown_opcodes, [""; 0]);
            measured += 1;
        }
    }
    assert!(measured >= 100, "{measured}");
}

fn ui_folders(folder: &Path) -> Vec<PathBuf> {
    if folder.join("filenames.json").exists() {
        return vec![folder.into()];
    }
    entries(folder).filter(|path| path.is_dir()).flat_map(|path| ui_folders(&path)).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn wait_links_equal_the_rows_that_amd_wrote() {
    let read = |path: &Path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    // AMD's analysis does not count these.
    let ignored = ["s_buffer_", "s_atomic", "s_dcache", "s_memtime", "s_memrealtime", "image_"];
    let (mut waves, mut waits) = (0, 0);
    for folder in ui_folders(&data("")) {
        let code = read(&folder.join("code.json"));
        let text = |&line: &usize| {
            let text = code["code"][line][0].as_str().unwrap();
            if ignored.iter().any(|prefix| text.starts_with(prefix)) { "" } else { text }
        };
        for path in entries(&folder).filter(|path| path.to_string_lossy().contains("_wv")) {
            let wave = &read(&path)["wave"];
            let steps = wave["instructions"].as_array().unwrap();
            let lines = Vec::from_iter(steps.iter().map(|it| it[4].as_u64().unwrap() as usize));
            let links = released_by_waits(lines.iter().map(text), Generation::Gfx9);
            let rows = links.iter().map(|(wait, released)| {
                json!([
                    lines[*wait],
                    Vec::from_iter(released.iter().map(|&index| [lines[index], 0]))
                ])
            });
            assert!(Value::from_iter(rows) == wave["waitcnt"], "{}", path.display());
            (waves, waits) = (waves + 1, waits + links.len());
        }
    }
    assert!(waves >= 80 && waits >= 1000, "{waves} waves, {waits} waits");
}
