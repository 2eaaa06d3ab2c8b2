//! Shader data without a marker table, and captures recorded with `--att-no-detail`.

use wavesight_sqtt::{Category, Place};
use wavesight_synth::{Trace, rdna};

use super::*;
use crate::captures::hardware::{ENTER, LEAVE, capture};

const FORMATS: [&str; 5] = ["stats-csv", "ui", "perfetto", "parquet", "html"];
const WAVES_CSV: &str = "waves_ui_output_agent_4000_dispatch_1.csv";
const TRACED: Place = Place { cu: 0, simd: 0, slot: 0 };
const OTHER: Place = Place { cu: 2, simd: 1, slot: 3 };

/// One wave on the traced unit, and two that follow each other in a slot of another unit.
fn play(trace: &mut Trace, has_detail: bool) {
    trace.start(TRACED).start(OTHER);
    if has_detail {
        trace.at(1040).issue(TRACED, Category::Flat);
    }
    trace.at(1100).shader_data(TRACED, 1 << 2 | ENTER).at(1200).shader_data(OTHER, 1 << 2 | ENTER);
    trace.at(1300).shader_data(TRACED, LEAVE).at(1400).end(OTHER).at(1500).start(OTHER);
    trace.at(1600).shader_data(OTHER, 2 << 2).at(1700).end(OTHER).at(1800);
    _ = if has_detail { trace.end_program(TRACED) } else { trace.end(TRACED) };
}

impl Lab {
    /// The track, name and time of the instants of values in the Perfetto trace.
    fn perfetto_values(&self, arguments: &[&str]) -> Value {
        let slices = self.timeline(arguments).slices.into_iter();
        let values = slices.filter_map(|it| {
            Some(json!([it.track.strip_prefix("Shader data of ")?, it.name, it.begin]))
        });
        values.collect()
    }

    /// The rows of the file of waves that `stats-csv` writes for `run`.
    fn waves_csv(&self, options: &[&str]) -> Vec<String> {
        self.export(0, &[&["run", "-o", "csv", "--force"], options].concat());
        let mut rows =
            Vec::from_iter(self.text(format!("csv/{WAVES_CSV}")).lines().skip(1).map(String::from));
        rows.sort();
        rows
    }

    /// Exports `run` in each format that this build has, and gives all that went to standard error.
    fn export_all(&self, run: &str, options: &[&str]) -> String {
        let out = Lab::new();
        let formats =
            FORMATS.into_iter().filter(|&it| cfg!(feature = "parquet") || it != "parquet");
        let each = formats.map(|format| {
            let folder = out.path(format);
            self.export_as(format, 0, &[&[run, "-o", folder.to_str().unwrap()], options].concat())
                .err
        });
        each.collect()
    }
}

#[test]
fn regions_are_no_share_of_waves_whose_markers_a_recorder_may_have_dropped() {
    const BESIDE: Place = Place { simd: 1, ..TRACED };
    // Each engine runs three waves, of which the `writers` spend half their life in a region.
    let engine = |gpu, writers: &[Place]| {
        capture(gpu, "U:1:tile", |trace| {
            let all = [TRACED, BESIDE, OTHER];
            all.iter().for_each(|&wave| _ = trace.at(2000).start(wave));
            writers.iter().for_each(|&wave| _ = trace.at(2200).shader_data(wave, 1 << 2 | ENTER));
            writers.iter().for_each(|&wave| _ = trace.at(2600).shader_data(wave, LEAVE));
            all.iter().for_each(|&wave| _ = trace.at(2800).end(wave));
        })
    };
    // The writers of the first engine, and how many waves of both engines count.
    for (gpu, writers, waves) in [
        ("gfx1201", &[TRACED][..], 2),
        ("gfx1100", &[BESIDE], 4),
        ("gfx1201", &[OTHER], 6),
        ("gfx1201", &[TRACED, OTHER], 6),
        ("gfx942", &[TRACED], 6),
    ] {
        let lab = engine(gpu, writers);
        lab.write(
            lab.folder("run").trace_path(1, 1),
            engine(gpu, &[]).read(format!("run/{TRACE}")),
        );
        let markers = &lab.json(0, &["report", "run"])["recordings"][0]["markers"];
        let share = markers["regions"][0]["share"].as_f64().unwrap();
        let expected = 0.5 * writers.len() as f64 / f64::from(waves);
        assert!((share - expected).abs() < 0.01, "{gpu}: {markers}");
        assert_eq!(markers["only_traced_unit"], waves < 6, "{gpu}");
        let text = lab.run(0, &["report", "run"]).out;
        assert_eq!(text.contains("only the traced unit's waves"), waves < 6, "{text}");
    }
}

#[test]
fn without_instructions_the_verdict_on_an_engine_names_only_that_one() {
    let running_on = |waves: &[Place]| {
        let lab = capture("gfx942", "", |trace| {
            waves.iter().for_each(|&wave| _ = trace.start(wave).at(1400).end(wave));
        });
        lab.read(format!("run/{TRACE}"))
    };
    let lab = capture("gfx942", "", |trace| play(trace, false));
    lab.write(lab.folder("run").trace_path(1, 1), running_on(&[OTHER]));
    lab.write(lab.folder("run").trace_path(2, 1), running_on(&[]));
    let missed = lab.problem("no_wave_on_traced_unit", &["run", "--engine=1"]);
    assert!(missed["message"].as_str().unwrap().ends_with("Waves ran on engine 1 (CU 2)"));
    assert_mentions(&missed["remedy"], &["--att-target-cu 2"]);
    let refusal = lab.run(1, &["check", "run", "--engine=2"]).err;
    assert_mentions(refusal, &["no wave ran on engine 2; these ran some: 0, 1"]);
}

#[test]
fn plain_values_are_reported_and_have_tracks() {
    let lab = capture("gfx942", "", |trace| play(trace, true));
    let report = lab.assert_reads_back("run", &[]);
    let expected = json!({
        "count": 4, "min_value": 1, "max_value": 8, "distinct_values": 3, "values_truncated": false,
        "values": [{"value": 6, "count": 2}, {"value": 1, "count": 1}, {"value": 8, "count": 1}],
    });
    assert_eq!(report["recordings"][0]["shader_data"], expected);
    assert_mentions(
        lab.run(0, &["report", "run"]).out,
        &["Shader data: 4 values", "3 distinct, from 0x1 to 0x8"],
    );

    let (traced, other) = ("CU 0 SIMD 0 slot 0", "CU 2 SIMD 1 slot 3");
    let all = json!([
        [traced, "0x6", 1100],
        [other, "0x6", 1200],
        [traced, "0x1", 1300],
        [other, "0x8", 1600]
    ]);
    assert_eq!(lab.perfetto_values(&["run"]), all);
    assert_eq!(lab.perfetto_values(&["run", "--wave=1"]), json!([all[0], all[2]]));
    assert_eq!(lab.perfetto_values(&["run", "--cycles=1200-1300"]), json!([all[1], all[2]]));
}

#[test]
fn values_that_a_table_explains_stay_markers() {
    let lab = capture("gfx942", "U:1:tile\nP:2:at", |trace| play(trace, true));
    let recording = &lab.json(0, &["report", "run"])["recordings"][0];
    assert!(recording["markers"].is_object() && recording.get("shader_data").is_none());
    assert_eq!(lab.perfetto_values(&["run"]), json!([]));
}

#[test]
fn a_capture_of_only_shader_data_is_sound_on_every_generation() {
    for gpu in ["gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"] {
        let lab = capture(gpu, "", |trace| play(trace, false));
        let report = lab.assert_reads_back("run", &[]);
        assert_eq!(report["recordings"][0]["shader_data"]["count"], 4, "{gpu}");
        assert_eq!(report["dispatches"][0]["occupancy"]["peak_waves_per_simd"], 1);
        let findings = &lab.json(0, &["check", "run"])["findings"];
        assert_eq!([&findings[0]["kind"], &findings[0]["severity"]], ["no_instructions", "note"]);
        let expected = [
            "value,1,0,0,0,0,1000,1100,1100,,6",
            "value,1,0,0,0,0,1000,1300,1300,,1",
            "value,1,0,2,1,3,1000,1200,1200,,6",
            "value,1,0,2,1,3,1500,1600,1600,,8",
            "wave,1,0,0,0,0,1000,1000,1800,k,",
            "wave,1,0,2,1,3,1000,1000,1400,k,",
            "wave,1,0,2,1,3,1500,1500,1700,k,",
        ];
        assert_eq!(lab.waves_csv(&[]), expected, "{gpu}");
    }
}

#[test]
fn every_export_takes_a_capture_without_instructions_and_its_limits() {
    let lab = capture("gfx942", "U:1:=tile\nP:2:at", |trace| play(trace, false));
    for options in [&[][..], &["--engine=0", "--cycles=1350-1650"]] {
        assert_eq!(lab.export_all("run", options), "");
        let printed = lab.run(0, &[&["report", "run"], options].concat());
        assert_mentions(&printed.out, &["is sound", "waves per SIMD", "Regions", "=tile"]);
        assert!(!printed.out.contains("problem:") && printed.err.is_empty());
    }
    assert!(lab.assert_reads_back("run", &[])["recordings"][0]["markers"].is_object());
    assert_eq!(lab.timeline(&["run"]).named("=tile").len(), 2);
    let within = lab.waves_csv(&["--cycles=1350-1650"]);
    assert_eq!(
        within[..2],
        ["point,1,0,2,1,3,1500,1600,1600,at,", "region,1,0,2,1,3,1000,1200,1400,'=tile,"]
    );
    assert_mentions(lab.export(0, &["run", "-o", "one.csv"]).err, &["give -o a folder"]);

    for (limit, cause) in [
        ("--wave=1", "no wave has instructions"),
        (
            "--cycles=5000-",
            "no wave ran within these limits; the waves ran from cycle 1000 to 1804\n",
        ),
        ("--engine=3", "engine 3 was not traced; these were: 0"),
    ] {
        assert_mentions(lab.run(1, &["report", "run", limit]).err, &[cause]);
    }
    assert_mentions(lab.run(1, &["annotate", "run"]).err, &["no wave has instructions"]);
    assert_mentions(lab.run(1, &["diff", "run", "run"]).err, &["no wave can be measured"]);
    lab.write(format!("other/{TRACE}"), lab.read(format!("run/{TRACE}")));
    lab.write(format!("other/{OBJECT}"), lab.read(format!("run/{OBJECT}")));
    let ranking = lab.run(1, &["compare", "run", "other", "--json"]).out;
    assert!(ranking.contains("Its check says why") && !ranking.contains("more shader engines"));
}

#[test]
fn without_shader_data_it_is_a_problem_and_still_has_its_occupancy() {
    let lab = capture("gfx942", "", |trace| _ = trace.start(TRACED).at(1400).end(TRACED));
    lab.write(lab.folder("run").trace_path(1, 1), lab.read(format!("run/{TRACE}")));
    for engines in ["--engine=0,1", "--engine=1"] {
        lab.problem("no_instructions", &["run", engines]);
    }
    assert_mentions(lab.export_all("run", &[]), &["no instruction was recorded"]);
    assert_eq!(lab.waves_csv(&["--engine=1"]), ["wave,1,1,0,0,0,1000,1000,1400,k,"]);
}

#[test]
fn shader_data_excuses_no_other_lack_of_instructions() {
    let missed = capture("gfx942", "", |trace| {
        _ = trace.start(OTHER).at(1100).shader_data(OTHER, 7).at(1200).end(OTHER)
    });
    missed.problem("no_wave_on_traced_unit", &["run"]);
    assert_eq!(missed.json(0, &["report", "run"])["recordings"][0]["shader_data"]["count"], 1);
    assert_mentions(
        missed.export_all("run", &["--engine=0", "--cycles=1050-"]),
        &["nothing is missing"],
    );
    assert_eq!(
        missed.waves_csv(&[]),
        ["value,1,0,2,1,3,1000,1100,1100,,7", "wave,1,0,2,1,3,1000,1000,1200,k,"]
    );

    let masked = capture("gfx942", "", |trace| play(trace, false));
    masked.edit(format!("run/{TRACE}"), |trace| trace[2] = trace[2] & 0xF0 | 0xE);
    assert_mentions(&masked.problem("no_instructions", &["run"])["message"], &["mask 0xe"]);

    let [two, bare] = [true, false].map(|has_data| {
        capture("gfx942", "", |trace| {
            if has_data {
                play(trace, false)
            } else {
                trace.start(TRACED).at(1400).end(TRACED);
            }
        })
    });
    two.write(two.folder("run").trace_path(1, 1), bare.read(format!("run/{TRACE}")));
    two.run(0, &["check", "run"]);
    two.problem("no_instructions", &["run", "--engine=1"]);

    let cut =
        capture("gfx942", "", |trace| _ = trace.start(TRACED).at(1100).shader_data(TRACED, 7));
    cut.problem("ends_with_waves_running", &["run"]);

    let trapped = capture("gfx1200", "", |trace| {
        let of_handler = rdna::Token::Data { place: TRACED, value: 7, privileged: true };
        trace.start(TRACED).at(1100).put_rdna(of_handler).at(1200).end(TRACED);
    });
    trapped.problem("no_instructions", &["run"]);
}

#[test]
fn without_instructions_the_longest_dispatch_is_shown_and_each_has_its_own_values() {
    let lab = capture("gfx942", "", |trace| {
        trace.start(TRACED).at(1100).shader_data(TRACED, 7).at(1200).end(TRACED);
        trace.at(2000).dispatch().at(2100).start(TRACED).at(2200).shader_data(TRACED, 9);
        trace.at(3000).end(TRACED);
    });
    assert_mentions(
        lab.run(0, &["report", "run"]).out,
        &["dispatch 1.2, the costliest", "by kernel time"],
    );
    assert_mentions(
        lab.export_as("html", 0, &["run", "-o", "page.html"]).err,
        &["only dispatch 1.2"],
    );
    assert_mentions(
        lab.run(0, &["report", "run", "--dispatch=1.1"]).out,
        &["1 value", "always 0x7"],
    );
}

/// Old waves are forgotten as a trace goes on, which must not be before their values have come.
#[test]
fn a_rare_value_finds_its_wave_among_very_many() {
    const WAVES: i64 = 140_000;
    let lab = capture("gfx942", "", |trace| {
        for wave in 0..WAVES {
            trace.at(1000 + 12 * wave).start(OTHER).after(4);
            if wave % 30_000 == 0 {
                trace.shader_data(OTHER, wave as u32);
            }
            trace.after(4).end(OTHER);
        }
        trace.start(TRACED).after(4).end(TRACED);
    });
    let mut expected = Vec::from_iter((0..WAVES).step_by(30_000).map(|wave| {
        let begin = 1000 + 12 * wave;
        format!("value,1,0,2,1,3,{begin},{0},{0},,{wave}", begin + 4)
    }));
    expected.sort();
    assert_eq!(lab.waves_csv(&[])[..expected.len()], expected);
}

#[test]
#[cfg(feature = "parquet")]
fn the_tables_have_each_value_and_marker_with_its_wave() {
    use wavesight_capture::{Capture, Options};
    use wavesight_export::tables::{Table, Tables};
    use wavesight_model::{Scope, WaveChoice};

    // The cells of each of `columns`, with commas between them.
    let read = |lab: &Lab, table, scope: &Scope, columns: &[&str]| {
        let capture = Capture::open(&[lab.path("run")], &Options::default()).unwrap();
        let mut cells = Vec::new();
        let read = Tables::within(&capture, scope).read(table, |batch| {
            cells.extend(columns.iter().map(|&column| {
                let text = format!("{:?}", batch[column]);
                let list = text.split_once("[\n").unwrap().1.trim_end_matches(",\n]");
                String::from_iter(list.split_whitespace())
            }));
            std::ops::ControlFlow::Continue(())
        });
        assert!(read.unwrap().sound);
        cells
    };
    let (whole, mut one_wave) = (Scope::default(), Scope::default());
    one_wave.waves = vec![WaveChoice::Numbers(1..=1)];

    let plain = capture("gfx942", "", |trace| play(trace, true));
    let columns = ["cu", "wave_begin_cycle", "wave_number", "cycle", "value"];
    assert_eq!(
        read(&plain, Table::ShaderData, &whole, &columns),
        ["0,2,0,2", "1000,1000,1000,1500", "1,null,1,null", "1100,1200,1300,1600", "6,6,1,8"]
    );
    assert_eq!(read(&plain, Table::ShaderData, &one_wave, &["cycle"]), ["1100,1300"]);
    assert!(read(&plain, Table::Markers, &whole, &["name"]).is_empty());

    let marked = capture("gfx942", "U:1:tile\nP:2:at", |trace| play(trace, false));
    let columns = ["name", "begin_cycle", "end_cycle", "is_left_open", "is_point"];
    assert_eq!(
        read(&marked, Table::Markers, &whole, &columns),
        [
            r#""tile","tile","at""#,
            "1100,1200,1600",
            "1300,1400,1600",
            "false,true,false",
            "false,false,true"
        ]
    );
    assert!(read(&marked, Table::ShaderData, &whole, &["value"]).is_empty());

    // A dataset takes markers in place of plain values, but not the other way round.
    let (object, export) = (format!("run/{OBJECT}"), ["run", "-o", "out", "--force"]);
    let elf = marked.read(&object);
    marked.remove(&object);
    marked.export_as("parquet", 0, &export);
    marked.write(&object, elf);
    marked.export_as("parquet", 0, &export);
    marked.remove(&object);
    assert_mentions(marked.export_as("parquet", 1, &export).err, &["holds more", "markers"]);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn the_real_cases_give_their_values_and_occupancy() {
    let (lab, fault) = (Lab::new(), |name| real::data(&format!("../cases/faults/{name}")));
    let (raw, no_detail) = (fault("raw-ttracedata"), fault("no-detail"));
    let values = &lab.json(0, &["report", &raw])["recordings"][0]["shader_data"];
    assert_eq!([&values["count"], &values["min_value"]], [208, 0xab_c000]);
    assert_eq!(rows(&lab.perfetto_values(&[&raw, "--wave=1-24", "--cycles=0-30000"])).len(), 8);
    lab.problem("no_instructions", &[&no_detail]);
    lab.export_all(&no_detail, &[]);
    let dispatch = &lab.json(0, &["report", &no_detail])["dispatches"][0];
    assert_eq!(
        [&dispatch["launched_waves"], &dispatch["occupancy"]["peak_waves_per_simd"]],
        [208, 2]
    );
}
