//! Each thing that can be wrong with a capture.

use wavesight_isa::Target;
use wavesight_sqtt::{Category, Generation};
use wavesight_synth::{CodeObjectLoad, Elf, Listing, Resources, Trace, place};

use super::ui::{Form, UI, record_decoded};
use super::*;

const MACHINE_ID: usize = 48;

#[test]
fn a_missing_line_table_is_only_a_note() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    let printed = lab.run(0, &["check", "."]).out;
    assert_mentions(
        printed,
        &["is sound", OBJECT, "-gline-tables-only", "TRITON_DISABLE_LINE_INFO"],
    );
}

#[test]
fn waves_on_other_units_give_the_flags_that_would_catch_them() {
    for &generation in Generation::ALL {
        let lab = Lab::new();
        lab.write(TRACE, Trace::new(generation).at(40).realtime(5).finish());
        assert_mentions(&lab.problem("no_waves", &["."])["message"], &["engine 0"]);

        let mut trace = Trace::new(generation);
        trace.program(0x1000).at(20).start(place(3, 1, 0)).at(80).end(place(3, 1, 0));
        lab.write("100_4000_shader_engine_2_1.att", trace.finish());
        let problem = lab.problem("no_wave_on_traced_unit", &["."]);
        let unit = if generation == Generation::Gfx9 { "CU 3" } else { "WGP 3 SIMD 1" };
        assert_mentions(&problem["message"], &[&format!("engine 2 ({unit})")]);
        assert_mentions(&problem["remedy"], &["--att-target-cu 3 --att-shader-engine-mask 0x5"]);
    }
}

#[test]
fn waves_without_instructions_are_counted_apart() {
    let lab = Lab::new();
    let mut trace = Trace::new(Generation::Gfx9);
    trace.program(0x1000).at(20).start(place(0, 0, 0)).at(80).end(place(0, 0, 0));
    lab.write("100_4000_shader_engine_1_1.att", trace.finish());
    assert_mentions(
        &lab.problem("no_instructions", &["."])["remedy"],
        &["--att-no-detail", "SE_MASK=-1"],
    );

    let totals = lab.record("", &kernel("gemm"));
    assert_eq!(lab.json(0, &["check", "."])["waves_by_status"]["no_instructions"], 1);
    assert_eq!(lab.dispatches(&["."]).iter().map(|one| one.1).sum::<u64>(), totals.waves);
}

#[test]
fn a_truncated_trace_yields_what_came_before_the_cut() {
    let lab = Lab::new();
    let totals = lab.record("", &kernel("gemm"));
    let length = (lab.read(TRACE).len() / 2) | 1;
    lab.edit(TRACE, |trace| trace.truncate(length));
    let problem = lab.problem("ends_with_waves_running", &["."]);
    assert_eq!(problem["byte_offset"], length);
    assert_mentions(&problem, &[TRACE, "truncated", "--att-buffer-size 0x"]);

    let listed = lab.json(3, &["check", ".", "--waves"]);
    let cut =
        listed["waves"].as_array().unwrap().iter().filter(|wave| wave["status"] == "cut").count();
    assert!(cut > 0);
    assert_eq!(problem["waves"].as_array().unwrap().len(), cut);

    let placed = lab.dispatches(&["."])[0].2;
    assert!((totals.instructions / 4..totals.instructions).contains(&placed), "{placed}");
    assert!(lab.run(0, &["report", "."]).out.contains("cut short"));
    assert_mentions(lab.export(0, &[".", "-o", "out.csv"]).err, &[TRACE, "cut short"]);
    assert_eq!(hits(&lab.text("out.csv")), placed);
}

#[test]
fn a_last_token_cut_at_a_block_is_no_damage_from_gfx10_on() {
    let lab = Lab::new();
    let mut trace = Trace::new(Generation::Gfx12);
    trace.program(0x1000).at(20).start(place(3, 1, 0)).at(80).end(place(3, 1, 0));
    let mut bytes = trace.finish();
    // Zeros are no-ops, and 1 starts a timestamp of 6 bytes.
    bytes.resize(127, 0);
    bytes.push(1);
    lab.write(TRACE, &bytes);
    lab.problem("no_wave_on_traced_unit", &["."]);
    bytes.remove(126);
    lab.write(TRACE, &bytes);
    assert_eq!(lab.problems(&["."])[0]["kind"], "truncated");
}

#[test]
fn packet_loss_names_the_time_and_the_waves() {
    for generation in [Generation::Gfx9, Generation::Gfx11, Generation::Gfx12] {
        let lab = Lab::new();
        let (early, hit) = (place(0, 0, 0), place(0, 0, 1));
        let mut trace = Trace::new(generation);
        trace.program(0x1000).at(20).start(early).at(40).end(early);
        trace.at(60).start(hit).at(80).issue(hit, Category::Salu).at(200).lose_packets();
        lab.write(TRACE, trace.at(400).issue(hit, Category::Salu).at(440).end(hit).finish());
        let problem = lab.problem("packet_loss", &["."]);
        assert_mentions(&problem["message"], &["at cycle 200", "1 traced wave: SIMD 0 slot 1"]);
    }
}

#[test]
fn an_unknown_instruction_code_is_reported_and_moves_no_other_instruction() {
    const V_ADD: u32 = 0x0200_0501;
    for (name, end, code) in [("gfx942", 0xbf81_0000, 27), ("gfx1170", 0xbfb0_0000, 125)] {
        let (lab, target) = (Lab::new(), Target::from_name(name).unwrap());
        let mut elf = Elf::new(target);
        elf.add_kernel("new", &[V_ADD, V_ADD, V_ADD, end], Resources::default());
        lab.folder("").code_object(target, 1, &elf.to_bytes()).unwrap();
        let load = CodeObjectLoad { id: 1, address: 1 << 32, size: 1 << 16, before_trace: true };
        let (mut trace, wave) = (Trace::new(target.generation()), place(0, 0, 0));
        trace.enable_userdata().load(load).program(load.address + Listing::START).dispatch();
        trace.at(20).start(wave).at(40).issue(wave, Category::Valu);
        trace.at(60).issue_as(wave, code, code.into()).at(80).issue(wave, Category::Valu);
        lab.write(TRACE, trace.at(100).end_program(wave).finish());
        let problem = lab.problem("unsupported", &["."]);
        assert_mentions(&problem["message"], &["1 wave ran", &format!("code {code} at byte")]);
        assert_eq!(lab.problems(&["."]).len(), 1, "{name}");
        let dispatch = &lab.json(0, &["report", "."])["dispatches"][0];
        let placed = number(&dispatch["instructions"]) - number(&dispatch["unplaced_instructions"]);
        assert_eq!((placed, &dispatch["waves_by_status"]["unplaced"]), (1, &1.into()), "{name}");
        assert!(dispatch["time"]["cycles"].is_u64(), "{name}: {}", dispatch["time"]);
        lab.run(0, &["export", ".", "--format", "ui", "-o", "ui"]);
        let [again] = &lab.problems(&["ui"])[..] else { panic!("{name}: not one problem") };
        assert_mentions(&again["message"], &[&format!("code {code} at byte")]);

        // One instruction is no evidence for a stranger's file.
        lab.remove(format!("100_{name}_code_object_id_1.out"));
        let mut other = Elf::new(target);
        other.add_kernel("other", &[V_ADD, end], Resources::default());
        lab.write("other.hsaco", other.to_bytes());
        let kinds = Vec::from_iter(lab.problems(&[TRACE]).iter().map(|one| one["kind"].clone()));
        assert_eq!(kinds, ["unsupported", "missing_code_object"], "{name}");
    }
}

#[test]
fn zeros_are_told_from_unused_buffer() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    let sound = lab.read(TRACE);
    lab.edit(TRACE, |trace| trace.resize(20 * sound.len(), 0));
    assert_mentions(lab.run(0, &["check", "."]).out, &["nearly all zeros", "unused buffer"]);
    lab.edit(TRACE, |trace| trace[sound.len() / 2..].fill(0));
    let problem = lab.problem("mostly_zeros", &["."]);
    assert!(number(&problem["byte_offset"]).abs_diff(sound.len() as u64 / 2) < 8);
    lab.edit(TRACE, |trace| trace.fill(0));
    assert_mentions(&lab.problem("mostly_zeros", &["."])["message"], &["bytes are zero"]);
}

#[test]
fn one_damaged_file_does_not_cost_the_others() {
    let lab = Lab::new();
    let totals = record(&CaptureFolder { engines: 3, ..lab.folder("") }, &kernel("gemm"), |_| {});
    let middle = lab.read(TRACE).len() / 2;
    // A token that starts a wave in slot 15.
    lab.edit(TRACE, |trace| trace[middle..].fill(0xF3));
    lab.write("100_4000_shader_engine_1_1.att", "");
    let problems = lab.problems(&["."]);
    assert_eq!(Vec::from_iter(problems.iter().map(|one| &one["kind"])), ["damaged", "damaged"]);
    assert!(number(&problems[0]["byte_offset"]).abs_diff(middle as u64) < 16, "{problems:#?}");
    assert!(lab.dispatches(&["."]).iter().map(|one| one.2).sum::<u64>() > totals.instructions / 3);
}

#[test]
fn a_wave_that_leaves_code_it_ran_before_shows_damage() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    let tokens = lab.json(0, &["tokens", TRACE]);
    let instructions =
        tokens["tokens"].as_array().unwrap().iter().filter(|one| one["name"] == "INST");
    let offsets: Vec<_> = instructions.map(|one| number(&one["byte_offset"]) as usize).collect();
    let offset = offsets[offsets.len() * 3 / 4];
    // Bits 11 to 15 give the kind of instruction, and 0 is scalar memory.
    lab.edit(TRACE, |trace| trace[offset + 1] &= 7);
    let problem = lab.problem("damaged", &["."]);
    assert_mentions(&problem["message"], &["goes bad at byte", "ran SMEM", "had run before"]);
}

#[test]
fn what_is_newer_than_us_is_not_called_damaged() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    let newer = "100_4000_shader_engine_1_1.att";
    lab.write(newer, (0x11_u64 | 6 << 7).to_le_bytes());
    assert_mentions(
        lab.run(1, &["check", newer]).err,
        &["version 6 is newer", "not a sign of damage"],
    );
    lab.problem("unsupported", &["."]);
    lab.remove(newer);
    lab.edit(OBJECT, |elf| elf[MACHINE_ID] = 0x7E);
    assert_mentions(&lab.problem("unsupported", &["."])["message"], &[OBJECT]);
}

#[test]
fn a_damaged_code_object_is_named() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.edit(OBJECT, |elf| elf.truncate(20));
    lab.write("unrelated.out", elf_of(&kernel("gemm")));
    assert_mentions(
        &lab.problem("missing_code_object", &["."])["message"],
        &[OBJECT, "cannot be used"],
    );
}

/// The kinds of all findings, with `check` ending in `status`.
#[track_caller]
fn kinds(lab: &Lab, status: i32, path: &str) -> Vec<Value> {
    let health = lab.json(status, &["check", path]);
    health["findings"].as_array().unwrap().iter().map(|one| one["kind"].clone()).collect()
}

/// A trace in which time passes and no wave runs.
fn idle(generation: Generation, steps: i64) -> Vec<u8> {
    let mut trace = Trace::new(generation);
    for step in 1..=steps {
        trace.at(40 * step).realtime(5);
    }
    trace.finish()
}

#[test]
fn an_engine_that_only_the_decoded_folder_has_is_missing() {
    let lab = Lab::new();
    let waves = record_decoded(&lab, Form::Rocm7).0.waves;
    let index = format!("tree/{UI}/filenames.json");
    let mut listed: Value = serde_json::from_str(&lab.text(&index)).unwrap();
    listed["wave_filenames"]["1"] = Value::Null;
    listed["wave_filenames"]["2"] = listed["wave_filenames"]["0"].clone();
    lab.write(&index, listed.to_string());
    for path in ["tree", "tree/host", &format!("tree/{UI}")] {
        let problem = lab.problem("missing_trace", &[path]);
        assert_eq!(problem["engine"], 2);
        assert_mentions(&problem["message"], &[UI, &format!("lists {waves} waves")]);
    }
    lab.run(0, &["check", &format!("tree/host/{TRACE}")]);

    // The folder may list fewer waves than the traces have.
    listed["wave_filenames"]["0"]["0"] = Value::Null;
    lab.write(&index, listed.to_string());
    lab.write("tree/host/100_4000_shader_engine_2_1.att", lab.read(format!("tree/host/{TRACE}")));
    lab.run(0, &["check", "tree"]);
}

#[test]
fn a_trace_with_fewer_waves_than_its_decoded_folder_is_truncated() {
    let lab = Lab::new();
    let waves = record_decoded(&lab, Form::Rocm7).0.waves;
    let trace = format!("tree/host/{TRACE}");
    let tokens = lab.json(0, &["tokens", &trace]);
    let mut tokens = tokens["tokens"].as_array().unwrap().iter();
    let cut = number(&tokens.find(|one| one["name"] == "WAVE_START").unwrap()["byte_offset"]);
    lab.edit(&trace, |trace| trace.truncate(cut as usize));
    let problem = lab.problem("truncated", &["tree"]);
    assert_eq!(problem["byte_offset"], cut);
    assert_mentions(&problem, &[TRACE, "0 traced waves", &format!("lists {waves} for engine 0")]);
}

#[test]
fn a_note_of_truncation_is_a_warning_of_other_commands() {
    let lab = Lab::new();
    record(&CaptureFolder { engines: 3, ..lab.folder("") }, &kernel("gemm"), |_| {});
    for (engine, excess) in [(0, 4), (1, 0), (2, 0)] {
        lab.edit(format!("100_4000_shader_engine_{engine}_1.att"), |trace| {
            trace.resize(trace.len().next_multiple_of(32) + 8 + excess, 0);
        });
    }
    assert_eq!(kinds(&lab, 0, "."), ["truncated", "no_line_table"]);
    for printed in [lab.export(0, &[".", "-o", "out.csv"]), lab.run(0, &["report", ".", "--json"])]
    {
        assert_mentions(&printed.err, &[TRACE, "may be truncated"]);
        assert!(!printed.err.contains("line table"), "{}", printed.err);
    }
}

#[test]
fn a_code_object_that_is_cut_short_is_a_problem() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.edit(OBJECT, |elf| elf.truncate(elf.len() - 10));
    assert_mentions(lab.problem("damaged", &["."]), &[OBJECT, "cut short"]);
    assert_eq!(kinds(&lab, 3, "."), ["damaged"]);

    // Also when a listing stands in for it.
    let lab = Lab::new();
    record_decoded(&lab, Form::Rocm7);
    lab.edit(format!("tree/host/{OBJECT}"), |elf| elf.truncate(20));
    assert_mentions(&lab.problem("damaged", &["tree"])["file"], &[OBJECT]);
    assert_eq!(kinds(&lab, 3, "tree"), ["damaged", "paired_code_object"]);
}

#[test]
fn truncation_is_not_blamed_on_the_recording_flags() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.edit(TRACE, |trace| trace.truncate(11));
    assert_eq!(kinds(&lab, 3, "."), ["truncated"]);

    let lab = Lab::new();
    let long = idle(Generation::Gfx11, 100);
    lab.write("100_4000_shader_engine_1_1.att", &long);
    lab.write(TRACE, &long);
    assert_eq!(kinds(&lab, 3, "."), ["no_waves"]);
    lab.edit(TRACE, |trace| trace.truncate(64));
    let problem = lab.problem("truncated", &["."]);
    let others = format!("at least {} bytes", long.len());
    assert_mentions(problem, &[TRACE, "engine 0 ends at byte 64", &others]);
}

#[test]
fn a_header_alone_is_no_trace() {
    for &generation in Generation::ALL {
        let lab = Lab::new();
        lab.write(TRACE, &idle(generation, 1)[..8]);
        for command in [&["report"][..], &["tokens"], &["export", "--format=stats-csv", "-o=out"]] {
            let printed = lab.run(1, &[command, &[TRACE]].concat());
            assert_mentions(printed.err, &[TRACE, "ends at byte 8, right after its header"]);
            assert_eq!(printed.out, "");
        }
        assert_eq!(lab.json(3, &["check", "."])["traces"], 0);
    }
}
