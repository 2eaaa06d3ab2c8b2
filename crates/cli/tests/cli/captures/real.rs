//! Captures that were recorded on real GPUs.

use std::collections::BTreeMap;

use super::*;

pub fn data(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(name);
    path.canonicalize().unwrap().to_str().unwrap().into()
}

pub fn entries(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn check_finds_the_empty_captures_and_nothing_else() {
    let health = Lab::new().json(3, &["check", &data("captures")]);
    assert_eq!(health["runs"], 192);
    assert_eq!(
        (number(&health["instructions"]), number(&health["unplaced_instructions"])),
        (2_000_804, 0)
    );
    let mut kinds = BTreeMap::<&str, u32>::new();
    for finding in health["findings"].as_array().unwrap() {
        *kinds.entry(finding["kind"].as_str().unwrap()).or_default() += 1;
    }
    kinds.remove("no_line_table");
    let expected =
        [("no_instructions", 30), ("no_wave_on_traced_unit", 35), ("paired_code_object", 1)];
    assert_eq!(kinds, expected.into());
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn csv_files_equal_those_of_rocprofv3() {
    let lab = Lab::new();
    let files =
        entries(&data("captures")).into_iter().flat_map(|one| entries(one.to_str().unwrap()));
    let theirs: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|one| one == "csv")).collect();
    assert_eq!(theirs.len(), 9);
    for file in theirs {
        lab.export(0, &[file.parent().unwrap().to_str().unwrap(), "-o", "out"]);
        let ours = lab.text(Path::new("out").join(file.file_name().unwrap()));
        let theirs = fs::read_to_string(&file).unwrap();
        assert_eq!(ours.lines().count(), theirs.lines().count(), "{file:?}");
        // The decoder that wrote them timed barriers and the end of the program differently.
        let comparable =
            |line: &&str| !line.contains("\"s_barrier\"") && !line.contains("\"s_endpgm\"");
        for (ours, theirs) in ours.lines().filter(comparable).zip(theirs.lines().filter(comparable))
        {
            assert_eq!(ours, theirs, "{file:?}");
        }
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn every_instruction_of_the_rgp_files_is_placed() {
    let lab = Lab::new();
    let health = lab.json(0, &["check", &data("rgp")]);
    assert_eq!(
        [&health["runs"], &health["instructions"], &health["unplaced_instructions"]],
        [5, 570, 0]
    );
    let dispatches = lab.dispatches(&[&data("rgp")]);
    assert_eq!(dispatches.len(), 5);
    assert!(dispatches.iter().all(|one| one.0.starts_with("_amdgpu_cs_main [") && one.2 > 0));
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn a_ui_folder_gives_the_totals_of_its_listing() {
    let lab = Lab::new();
    lab.export(0, &[&data("ui-only"), "-o", "ui.csv"]);
    let code: Value =
        serde_json::from_str(&lab.text(data("ui-only/gfx950-attention/code.json"))).unwrap();
    let listed = code["code"].as_array().unwrap().iter().map(|row| CsvRow {
        code_object: number(&row[4]),
        address: number(&row[5]),
        text: row[0].as_str().unwrap().into(),
        totals: [6, 7, 8, 9].map(|column| number(&row[column])),
        source: row[3].as_str().unwrap().into(),
    });
    assert_eq!(csv_rows(&lab.text("ui.csv")), Vec::from_iter(listed));
    let expected = ("flash_attn_func_kernel_0".to_owned(), 8, hits(&lab.text("ui.csv")));
    assert_eq!(lab.dispatches(&[&data("ui-only")]), [expected]);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn a_cut_executes_what_its_capture_does() {
    let lab = Lab::new();
    let mut captures = [entries(&data("captures")), entries(&data("rgp"))].concat();
    assert_eq!(captures.len(), 197);
    captures.sort();
    for (index, capture) in captures.iter().enumerate().step_by(7) {
        let (capture, cut) = (capture.to_str().unwrap(), format!("{index}/cut"));
        lab.run(0, &["cut", capture, "-o", &cut]);
        let executions = |path| {
            lab.export(0, &[path, "--force", "-o", "stats.csv"]);
            let rows = csv_rows(&lab.text("stats.csv")).into_iter();
            Vec::from_iter(rows.map(|row| (row.code_object, row.address, row.text, row.totals[0])))
        };
        assert_eq!(executions(&cut), executions(capture), "{capture}");
    }
}
