//! Each format, and the CSV files as spreadsheets save them.

use super::*;

/// What the side files gave, without their names.
fn facts(lab: &Lab) -> Value {
    let mut one = dispatch(lab, &["."]);
    let mut facts = ["gpu", "launch", "pmc"].map(|key| one[key].take());
    for part in facts.iter_mut().filter_map(Value::as_object_mut) {
        part.retain(|key, _| !key.starts_with("file"));
    }
    json!(facts)
}

fn with_csv_files(edit: impl Fn(&str) -> Vec<u8>) -> Lab {
    let lab = traced();
    lab.write(AGENTS, edit(ListedProcess::agent_info()));
    lab.write(LAUNCHES, edit(&program(launch).kernel_trace()));
    lab.write(COUNTERS, edit(&program(counted).counter_collection()));
    lab
}

#[test]
fn json_and_the_database_give_what_the_csv_files_give() {
    let expected = facts(&with_csv_files(|text| text.into()));

    let counting = ListedProcess { agent: 5000, ..program(counted) };
    let lab = traced();
    lab.remove(AGENTS);
    lab.write("100_results.json", program(launch).json());
    lab.write("7_results.json", counting.json());
    assert_eq!(facts(&lab), expected);

    ["100_results.json", "7_results.json"].into_iter().for_each(|file| lab.remove(file));
    program(launch).write_database(&lab.path("renamed.db"), "TOKEN=hunter2").unwrap();
    counting.write_database(&lab.path("7_results.db"), "TOKEN=hunter2").unwrap();
    assert_eq!(facts(&lab), expected);
    lab.run(0, &["export", "--format", "html", "-o", "page.html", "."]);
    let printed = [lab.text("page.html"), lab.json(0, &["report", "."]).to_string()];
    assert!(printed.iter().all(|text| !text.contains("hunter2")));
}

#[test]
fn files_that_were_saved_again_give_the_same() {
    let expected = facts(&with_csv_files(|text| text.into()));
    assert!(expected.as_array().unwrap().iter().all(Value::is_object));
    let edits: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.replace(',', ";").replace('.', ",").into(),
        |text| format!("sep=\t\n{}", text.replace(',', "\t")).into(),
        |text| text.to_uppercase().replace('\n', "\r").into(),
        |text| text.to_lowercase().replace(".000000", "").into(),
        |text| format!("\u{feff}Run 7\r\n\r\n{}", text.replace('\n', ",,\r\n,,,,\r\n\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| {
            text.replace("147456", "1.47456E+05")
                .replace(",256", ",256.0")
                .replace("800.000000", "8.00000000e+02")
                .into()
        },
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        assert_eq!(facts(&with_csv_files(edit)), expected, "edit {index}");
    }
    let lab = with_csv_files(|text| text.into());
    lab.rename(LAUNCHES, "100_KERNEL_TRACE (1).CSV");
    lab.rename(COUNTERS, "my counters.csv");
    assert_eq!(facts(&lab), expected);
}

#[test]
fn a_file_that_cannot_be_trusted_is_named_and_left_out() {
    let lab = traced();
    let (launches, counters) =
        (program(launch).kernel_trace(), program(counted).counter_collection());
    for (name, text, cause) in [
        (
            LAUNCHES,
            launches.replace("2000000004000000", "2E+15"),
            "line 2: Start_Timestamp is 2E+15, so a spreadsheet has rounded it",
        ),
        (LAUNCHES, launches.replace("147456", "\"147,456\""), "not a plain whole number"),
        (LAUNCHES, launches.replace(",256,", ",0,"), "no GPU launches"),
        (LAUNCHES, launches[..launches.len() - 8].into(), "line 5: it has no Grid_Size_Y"),
        (LAUNCHES, launches.replace("Kernel_Name", "Kernel"), "lacks the column Kernel_Name"),
        (COUNTERS, counters.replace("800.000000", "1.23E+11"), "rounded"),
        (COUNTERS, counters.replace("800.000000", "NaN"), "not a plain number"),
        (
            COUNTERS,
            counters.clone() + &counters.replace("800.0", "900.0"),
            "two values of TCC_EA0_RDREQ",
        ),
        (
            COUNTERS,
            counters.replace(',', ";").replace("800.000000", "147.456"),
            "thousands or decimals",
        ),
        (COUNTERS, String::new(), "it is empty"),
        ("100_results.json", program(launch).json()[..300].into(), "line 1 column 300"),
        ("100_results.db", "SQLite format 3\0 and no more".into(), "not a database"),
    ] {
        lab.write(name, text);
        let report = lab.json(0, &["report", "."]);
        let notes = report["check"]["findings"].as_array().unwrap();
        let note = notes.iter().find(|note| note["kind"] == "side_file").expect(cause);
        assert_mentions(note, &[name, cause]);
        assert_eq!(
            [&report["check"]["sound"], &report["dispatches"][0]["launch"]],
            [&json!(true), &Value::Null]
        );
        assert_mentions(lab.run(1, &["check", ".", "--pmc", name]).err, &[name, cause]);
        lab.remove(name);
    }
}

#[test]
fn a_file_over_the_limit_is_refused() {
    let lab = traced();
    fs::File::options().write(true).open(lab.path(AGENTS)).unwrap().set_len((1 << 30) + 1).unwrap();
    assert_mentions(lab.json(0, &["check", "."]), &[AGENTS, "limit of 1 GiB"]);
}

#[test]
fn other_programs_files_draw_no_note() {
    let lab = traced();
    lab.write("bench_results.json", r#"{"time": 1}"#);
    lab.write("times.csv", "kernel,time\ngemm,1\n");
    assert!(!lab.json(0, &["check", "."]).to_string().contains("side_file"));
}
