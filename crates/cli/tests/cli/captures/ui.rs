//! `ui_output` folders, written here in each of AMD's forms from a simulated run.

use serde_json::json;

use super::*;

pub const UI: &str = "ui_output_agent_4000_dispatch_1";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Early,
    Rocm7,
    Version31,
    PythonTool,
}

/// Records `gemm` under `tree/host`, writes its decoded folder in `tree`, and returns its CSV.
pub fn record_decoded(lab: &Lab, form: Form) -> (Totals, Vec<CsvRow>) {
    let totals = lab.record("tree/host", &kernel("gemm"));
    lab.export(0, &["tree", "-o", "raw.csv"]);
    let rows = csv_rows(&lab.text("raw.csv"));
    let first_line = usize::from(form == Form::PythonTool);
    let write =
        |name: &str, value: Value| lab.write(format!("tree/{UI}/{name}"), value.to_string());
    let code = rows.iter().zip(first_line..).map(|(row, line)| {
        let [hits, latency, stall, idle] = row.totals;
        let all = json!([
            row.text,
            0,
            line,
            null,
            row.code_object,
            row.address,
            hits,
            latency,
            stall,
            idle
        ]);
        all.as_array().unwrap()[..if form == Form::Early { 8 } else { 10 }].to_vec()
    });
    write("code.json", json!({"code": Vec::from_iter(code)}));

    let (mut files, mut occupancy) = (json!({}), Vec::new());
    let waves = Simulation::new(kernel("gemm").build().unwrap().1).run(0).unwrap().waves;
    for (id, wave) in waves.iter().enumerate() {
        let (simd, slot, begin, end) = (wave.place.simd, wave.place.slot, wave.begin, wave.end);
        let steps = wave.instructions.iter().map(|step| {
            let line =
                first_line + rows.iter().rposition(|row| row.address == step.pc.address).unwrap();
            json!([step.time, step.category as u8, step.stall(), step.duration, line])
        });
        let name = format!("se0_sm{simd}_sl{slot}_wv{id}.json");
        let steps = Vec::from_iter(steps);
        write(
            &name,
            json!({"wave": {"begin": begin, "end": end, "cu": 0, "simd": simd, "slot": slot, "instructions": steps, "timeline": null}}),
        );
        files["0"][simd.to_string()][slot.to_string()][id.to_string()] = json!([name, begin, end]);
        occupancy.extend([(begin, 1, simd, slot), (end, 0, simd, slot)]);
    }
    occupancy.sort_unstable();
    let occupancy = occupancy.into_iter().map(|(time, start, simd, slot)| match form {
        Form::Early => json!(
            1 | i64::from(simd) << 12 | i64::from(slot) << 14 | start << 18 | (time / 8) << 23
        ),
        Form::Rocm7 => json!([time, 0, simd, slot, start, 1]),
        _ => json!([time, 0, simd, slot, start, 1, 0, 0, 0, 0, 0]),
    });
    let mut occupancy =
        json!({"0": Vec::from_iter(occupancy), "dispatches": {"0": "0 / 0x0", "1": "gemm"}});
    if form == Form::Version31 {
        occupancy["events"] =
            json!({"0": [{"kind": "dispatch", "time": 0, "kernel_id": 1, "vgprs": 128}]});
    }
    write("occupancy.json", occupancy);
    write(
        "filenames.json",
        json!({"counter_names": [], "gfxip": 9, "gfxv": "vega", "wave_filenames": files}),
    );
    (totals, rows)
}

#[test]
fn every_form_gives_what_the_raw_files_give() {
    for form in [Form::Early, Form::Rocm7, Form::Version31, Form::PythonTool] {
        let lab = Lab::new();
        let (totals, rows) = record_decoded(&lab, form);
        let raw = lab.json(0, &["report", "tree"]);
        lab.rename(format!("tree/{UI}"), "shared/attention β");
        for path in ["shared", "shared/attention β/code.json"] {
            assert_eq!(lab.dispatches(&[path]), [whole("gemm", totals)], "{form:?}");
        }
        let decoded = lab.json(0, &["report", "shared"]);
        assert_eq!(decoded["dispatches"][0]["wave_cycles"], raw["dispatches"][0]["wave_cycles"]);
        lab.export(0, &["shared", "-o", "out"]);
        assert_eq!(csv_rows(&lab.text("out/stats_attention β.csv")), rows, "{form:?}");
    }
}

#[test]
fn the_raw_files_win_and_the_listing_stands_in_for_their_code() {
    let lab = Lab::new();
    let expected = [whole("gemm", record_decoded(&lab, Form::Rocm7).0)];
    let from_raw = |path: &str| {
        assert_eq!(lab.dispatches(&[path]), expected, "{path}");
        let waves = lab.json(0, &["check", path, "--waves"]);
        assert_mentions(&waves["waves"][0]["file"], &[TRACE]);
    };
    from_raw("tree");
    from_raw(&format!("tree/{UI}"));
    from_raw(&format!("tree/{UI}/code.json"));
    lab.remove(format!("tree/host/{OBJECT}"));
    from_raw("tree/host");
    lab.rename(format!("tree/{UI}"), "tree/renamed");
    from_raw("tree");
    from_raw("tree/host");
    record(&lab.folder("tree/other"), &kernel("softmax"), |all| all.machine.target_cu = 9);
    from_raw("tree/renamed");
    from_raw("tree/renamed/code.json");
    lab.upper_case("tree/renamed");
    from_raw("tree/host");
}

#[test]
fn a_folder_of_another_run_stays_apart() {
    let lab = Lab::new();
    let (decoded, _) = record_decoded(&lab, Form::Rocm7);
    lab.rename(format!("tree/{UI}"), "other/old");
    let new =
        record(&lab.folder("other"), &kernel("softmax"), |all| all.machine.launch_latency = 4);
    lab.edit("other/old/filenames.json", |index| {
        *index = String::from_utf8_lossy(index)
            .replacen(r#""wave_filenames":{"0""#, r#""wave_filenames":{"1""#, 1)
            .into();
    });
    assert_eq!(lab.dispatches(&["other"]), [whole("softmax", new), whole("gemm", decoded)]);
}

#[test]
fn missing_wave_files_leave_the_totals_whole() {
    let lab = Lab::new();
    let (totals, rows) = record_decoded(&lab, Form::Rocm7);
    lab.rename(format!("tree/{UI}"), "shared/ui");
    let listed = fs::read_dir(lab.path("shared/ui")).unwrap().map(|entry| entry.unwrap().path());
    let waves: Vec<_> = listed.filter(|path| path.to_string_lossy().contains("_wv")).collect();
    lab.remove(&waves[0]);
    assert_mentions(lab.run(0, &["check", "shared"]).out, &["no readable file for 1 of"]);
    assert_eq!(lab.dispatches(&["shared"]), [whole("gemm", totals)]);
    lab.export(0, &["shared", "-o", "ui.csv"]);
    assert_eq!(csv_rows(&lab.text("ui.csv")), rows);

    lab.edit(&waves[1], |json| json.truncate(100));
    assert_mentions(lab.problem("damaged", &["shared"]), &["_wv", "line 1 column 100"]);
}

#[test]
fn a_formula_in_a_listing_stays_text() {
    let lab = Lab::new();
    record_decoded(&lab, Form::Rocm7);
    lab.rename(format!("tree/{UI}"), "shared/ui");
    let code = lab.text("shared/ui/code.json").replace("null", r#""=HYPERLINK(\"x\")""#);
    lab.write("shared/ui/code.json", code);
    lab.export(0, &["shared", "-o", "ui.csv"]);
    assert_eq!(csv_rows(&lab.text("ui.csv"))[1].source, "'=HYPERLINK(\"x\")");
}

#[test]
fn a_folder_may_be_saved_again_in_another_encoding_and_case() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let lab = Lab::new();
        record_decoded(&lab, Form::Rocm7);
        lab.rename(format!("tree/{UI}"), "shared/ui");
        let clean = lab.json(0, &["report", "shared"]);
        for path in fs::read_dir(lab.path("shared/ui")).unwrap().map(|it| it.unwrap().path()) {
            lab.write(&path, encode(&format!("\u{feff}{}", lab.text(&path))));
        }
        assert_eq!(lab.json(0, &["report", "shared"]), clean);
        lab.upper_case("shared/ui");
        for path in ["shared", "shared/ui/CODE.JSON"] {
            assert_eq!(lab.json(0, &["report", path])["dispatches"], clean["dispatches"]);
            lab.run(0, &["check", path]);
        }
    }
}

#[test]
fn a_damaged_listing_is_named_when_its_code_is_needed() {
    let lab = Lab::new();
    record_decoded(&lab, Form::Rocm7);
    lab.edit(format!("tree/{UI}/code.json"), |json| json.truncate(50));
    lab.run(0, &["check", "tree"]);
    lab.remove(format!("tree/host/{OBJECT}"));
    let problems = Value::from(lab.problems(&["tree"]));
    assert_mentions(problems, &["code.json", "line 1 column 50", "missing_code_object"]);
}

#[test]
fn a_lost_index_costs_no_wave() {
    let lab = Lab::new();
    record_decoded(&lab, Form::Rocm7);
    lab.rename(format!("tree/{UI}"), "shared/ui");
    let report = || lab.json(0, &["report", "shared"])["dispatches"].take();
    let (clean, index) = (report(), "shared/ui/filenames.json");
    lab.write(index, "");
    assert_eq!(report(), clean);
    assert_mentions(lab.problem("damaged", &["shared"]), &["filenames.json", "as gfx9"]);
    lab.remove(index);
    assert_eq!(report(), clean);
    assert_mentions(lab.problem("damaged", &["shared"]), &["filenames.json", "No such file"]);

    let code = lab.text("shared/ui/code.json").replace("s_waitcnt", "s_wait_loadcnt");
    lab.write("shared/ui/code.json", code);
    assert_eq!(report()[0]["target"], "gfx12");
}
