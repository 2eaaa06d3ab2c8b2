//! The JSON of the older `rocprof` v2, written here from a simulated run.

use serde_json::json;
use wavesight_capture::{Capture, Options};

use super::neighbours::fault;
use super::ui::{Form, UI, record_decoded};
use super::*;

/// Records `gemm` in `tree/host`, with a v2 folder `tree/ui`. Its listing is an assembly file's if
/// `is_assembly`, and otherwise a disassembly. It gives the rows of the raw files' CSV.
fn record_v2(lab: &Lab, is_assembly: bool) -> (Totals, Vec<CsvRow>) {
    let (totals, rows) = record_decoded(lab, Form::Early);
    lab.rename(format!("tree/{UI}"), "tree/ui");
    let edit = |path: PathBuf, edit: &dyn Fn(&mut Value)| {
        let mut value = serde_json::from_str(&lab.text(&path)).unwrap();
        edit(&mut value);
        lab.write(path, value.to_string());
    };
    let headers =
        if is_assembly { ["gemm:", ".Lfunc_begin0:"] } else { ["; Begin ATT ASM", "; gemm"] };
    let headers = headers.map(|text| json!([text, 100, 0, null, 0, 0, 0, 0]));
    let instructions = rows[1..].iter().zip(2..).map(|(row, index)| {
        json!([row.text, 6, null, null, index, index + 7, row.totals[0], row.totals[1]])
    });
    let metadata = json!([".vgpr_spill_count: 0", 6, 0, null, 0, 0, 0, 0]);
    let code = Vec::from_iter(headers.into_iter().chain(instructions).chain([metadata]));
    lab.write("tree/ui/code.json", json!({"code": code, "top_n": []}).to_string());
    edit("tree/ui/filenames.json".into(), &|index| {
        _ = index.as_object_mut().unwrap().remove("gfxip")
    });
    for path in wave_files(lab) {
        edit(path, &|file| {
            file["wave"].as_object_mut().unwrap().remove("cu");
            let steps = file["wave"]["instructions"].as_array_mut().unwrap();
            // v2 leaves out `s_endpgm`.
            steps.pop();
            for step in steps {
                (step[2], step[4]) = (0.into(), (number(&step[4]) + 1).into());
            }
        });
    }
    (totals, rows)
}

fn wave_files(lab: &Lab) -> Vec<PathBuf> {
    let paths = fs::read_dir(lab.path("tree/ui")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.to_string_lossy().contains("_wv")).collect()
}

fn has_stalls(path: PathBuf) -> bool {
    Capture::open(&[path], &Options::default()).unwrap().runs()[0].has_stalls()
}

/// The hits and cycles of each executed instruction.
fn costs(rows: &[CsvRow]) -> Vec<(String, u64, u64)> {
    let executed = rows.iter().filter(|row| row.totals[0] > 0);
    executed.map(|row| (row.text.clone(), row.totals[0], row.totals[1])).collect()
}

#[test]
fn the_raw_files_are_read_if_they_have_their_code_and_else_the_json() {
    for is_assembly in [true, false] {
        let lab = Lab::new();
        let (totals, rows) = record_v2(&lab, is_assembly);
        assert_eq!(lab.dispatches(&["tree"]), [whole("gemm", totals)]);
        assert!(has_stalls(lab.path("tree")));

        lab.remove(format!("tree/host/{OBJECT}"));
        for path in ["tree", "tree/ui"] {
            assert_eq!(lab.dispatches(&[path]), [whole("gemm", totals)]);
            assert!(!has_stalls(lab.path(path)));
            assert_eq!(lab.json(0, &["report", path])["dispatches"][0]["has_stalls"], false);
            let text = lab.run(0, &["report", path]).out;
            assert!(text.contains("issuing or stalled") && !text.contains("\n  stalled"), "{text}");
            assert!(!text.contains("in stalls"), "{text}");
            assert_mentions(lab.run(0, &["check", path]).out, &["rocprof v2 wrote it"]);
        }
        lab.export(0, &["tree", "-o", "v2.csv"]);
        let [mut found, mut expected] = [costs(&csv_rows(&lab.text("v2.csv"))), costs(&rows)];
        // The cycles of `s_endpgm` are all that follow the instruction before it.
        for end in [&mut found, &mut expected].map(|costs| costs.last_mut().unwrap()) {
            end.2 = 0;
        }
        assert_eq!(found, expected);
        let problem = lab.problem("missing_code_object", &["tree/host"]);
        assert_mentions(&problem["remedy"], &["give tree/ui"]);
    }
}

#[test]
fn a_wave_that_lists_fewer_instructions_than_it_issued_is_not_complete() {
    let lab = Lab::new();
    let waves = record_v2(&lab, true).0.waves;
    lab.remove(format!("tree/host/{TRACE}"));
    let file = &wave_files(&lab)[0];
    lab.write(file, lab.text(file).replace(r#""wave":{"#, r#""wave":{"info":{"Valu":99999},"#));
    assert_mentions(&lab.problem("code_mismatch", &["tree"])["message"], &["gave up on 1 wave"]);
    assert_eq!(lab.json(3, &["check", "tree"])["waves_by_status"]["complete"], waves - 1);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_waves_fall_on_the_rows_that_the_tool_counted() {
    let lab = Lab::new();
    for (case, listing, waves_in_totals) in [
        ("v2-beside-raw", "vectorized_elementwise_kernel_v0_ui/code.json", 1),
        ("v2-row-indexes", "code.json", 972),
    ] {
        let code: Value =
            serde_json::from_str(&lab.text(format!("{}/{listing}", fault(case)))).unwrap();
        let rows = code["code"].as_array().unwrap().iter().filter(|row| number(&row[6]) > 0);
        let expected =
            rows.map(|row| (row[0].as_str().unwrap().into(), number(&row[6]) / waves_in_totals));
        lab.export(0, &[&fault(case), "-o", "out.csv", "--force"]);
        let found =
            costs(&csv_rows(&lab.text("out.csv"))).into_iter().filter(|it| it.0 != "s_endpgm");
        let found = found.map(|(text, hits, _)| (text, hits));
        assert_eq!(Vec::from_iter(found), Vec::<(String, u64)>::from_iter(expected), "{case}");
    }
    // The raw files have no code, but they do count the instructions.
    let case = fault("v2-beside-raw");
    let raw = Vec::from_iter(
        (0..8).map(|engine| format!("{case}/vectorized_elementwise_kernel_v0_se{engine}.att")),
    );
    let check = Vec::from_iter(["check"].into_iter().chain(raw.iter().map(String::as_str)));
    let dispatch = lab.json(0, &["report", &case])["dispatches"][0].take();
    assert_eq!(dispatch["instructions"], lab.json(3, &check)["instructions"]);
    let drain = number(&dispatch["split_cycles"]["waiting"]["store_drain"]);
    assert_eq!(100 * drain / number(&dispatch["wave_cycles"]), 74);
}

#[test]
fn no_finding_goes_for_lack_of_the_stalls_that_show_it() {
    let (raw, lab) = (Lab::new(), Lab::new());
    record_v2(&raw, true);
    record_v2(&lab, true);
    lab.remove(format!("tree/host/{OBJECT}"));
    let raw = raw.path("tree").display().to_string();
    assert_ne!(lab.json(0, &["report", &raw])["dispatches"][0]["findings"], json!([]));
    let pair = &lab.json(0, &["diff", &raw, "tree"])["dispatches"][0];
    assert!(pair["bound"]["before"]["shares"].is_object(), "{pair}");
    assert!(pair["bound"]["after"]["shares"].is_null());
    assert_eq!([&pair["findings_gone"], &pair["findings_came"]], [&json!([]); 2]);
}
