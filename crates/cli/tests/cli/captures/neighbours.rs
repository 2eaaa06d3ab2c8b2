//! A `ui_output` folder is tied to the raw traces near it only on evidence.

use super::ui::{Form, UI, record_decoded};
use super::*;

/// The files from which `check` reads the waves under `path`.
fn sources(lab: &Lab, status: i32, path: &str) -> Vec<String> {
    let health = lab.json(status, &["check", path, "--waves"]);
    let waves = health["waves"].as_array().unwrap().iter();
    let mut files = Vec::from_iter(waves.map(|wave| wave["file"].as_str().unwrap().to_owned()));
    files.dedup();
    files
}

#[test]
fn another_program_whose_waves_start_at_the_same_times_stays_apart() {
    // The simulator starts every kernel's waves at the same cycles.
    for name in ["renamed", UI] {
        let lab = Lab::new();
        let decoded = whole("gemm", record_decoded(&lab, Form::Rocm7).0);
        let folder = format!("shared/{name}");
        lab.rename(format!("tree/{UI}"), &folder);
        let raw = whole("softmax", lab.record("shared/host", &kernel("softmax")));
        assert_eq!(lab.dispatches(&[&folder]), std::slice::from_ref(&decoded), "{name}");
        assert_eq!(lab.dispatches(&["shared"]), [raw, decoded], "{name}");

        // Nor does the folder lend its code to that trace.
        lab.remove(format!("shared/host/{OBJECT}"));
        lab.problem("missing_code_object", &["shared/host"]);
        lab.remove(format!("{folder}/filenames.json"));
        lab.problem("missing_code_object", &["shared/host"]);
    }
}

#[test]
fn a_trace_that_is_cut_before_any_wave_ends_is_told_by_its_instructions() {
    for (name, is_partner) in [("gemm", true), ("a_longer_kernel", false)] {
        let lab = Lab::new();
        record_decoded(&lab, Form::Rocm7);
        lab.rename(format!("tree/{UI}"), "shared/renamed");
        lab.record("shared/host", &kernel(name));
        lab.edit(format!("shared/host/{TRACE}"), |trace| trace.truncate(trace.len() / 2));
        assert_eq!(lab.json(3, &["check", "shared/host"])["waves_by_status"]["complete"], 0);
        let expected = if is_partner {
            (3, format!("shared/host/{TRACE}"))
        } else {
            (0, "shared/renamed".into())
        };
        assert_eq!(sources(&lab, expected.0, "shared/renamed"), [expected.1]);
    }
}

#[test]
fn a_lone_listing_in_the_next_folder_is_used_only_if_the_waves_follow_it() {
    let lab = Lab::new();
    let expected = [whole("gemm", record_decoded(&lab, Form::Rocm7).0)];
    lab.rename(format!("tree/{UI}/code.json"), "shared/listing/code.json");
    lab.rename(format!("tree/host/{TRACE}"), format!("shared/host/{TRACE}"));
    assert_eq!(lab.dispatches(&["shared/host"]), expected);
    lab.record("shared/host", &kernel("softmax"));
    lab.remove(format!("shared/host/{OBJECT}"));
    lab.problem("missing_code_object", &["shared/host"]);
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn a_real_folder_beside_another_programs_trace() {
    let lab = Lab::new();
    let case = fault("unrelated-neighbour");
    let folder = format!("{case}/moe-reduce");
    assert_eq!(sources(&lab, 0, &folder), std::slice::from_ref(&folder));
    lab.problem("missing_code_object", &[&format!("{case}/elementwise")]);
    assert_eq!(lab.json(3, &["check", &case])["runs"], 2);
}

/// One of the real cases that once gave a wrong answer.
pub fn fault(name: &str) -> String {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/cases/faults").join(name);
    path.canonicalize().unwrap().display().to_string()
}
