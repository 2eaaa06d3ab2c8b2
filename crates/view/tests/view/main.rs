//! The server's routes and refusals, and the HTML export, through their public faces.

mod agreement;
#[allow(dead_code, reason = "the list of all is for the browser tests")]
#[path = "../../examples/fixtures/captures.rs"]
mod captures;
mod changing;
mod client;
mod declarations;
mod exporting;
mod gpu;
mod real;
mod refusals;
mod routes;
mod shader_data;
mod timeline;

use std::fs;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use wavesight_capture::{Capture, Options};
use wavesight_view::{Subject, Viewer};

use self::client::Client;

/// A server lives as long as the tests, and so must its capture.
fn open(path: impl AsRef<Path>) -> &'static Capture {
    Box::leak(Box::new(Capture::open(&[path.as_ref().into()], &Options::default()).unwrap()))
}

fn example() -> &'static Capture {
    open("../../examples/gemm")
}

/// The simulated capture of this name, in a folder beside which there is nothing.
fn simulated(name: &str) -> (TempDir, &'static Capture) {
    let (_, write) = captures::ALL.iter().find(|one| one.0 == name).unwrap();
    let parent = TempDir::new().unwrap();
    write(&parent.path().join(name)).unwrap();
    let capture = open(parent.path().join(name));
    (parent, capture)
}

/// A `ui_output` folder whose instructions, one for each of `files`, come from line 2 of those.
fn naming_sources(files: &[&str]) -> (TempDir, &'static Capture) {
    let parent = TempDir::new().unwrap();
    let rows = files.iter().zip(1..).map(|(file, row)| {
        json!(["v_nop", 0, row, format!("{file}:2"), 1, 4092 + 4 * row, 1, 100 - row, 0, 0])
    });
    let code =
        Vec::from_iter([json!(["; k", 0, 0, null, 1, 4096, 0, 0, 0, 0])].into_iter().chain(rows));
    let waves = json!({"0": {"0": {"0": {"0": ["lost.json", 10, 900]}}}});
    let occupancy =
        json!({"0": [[10, 1, 0, 0, 1, 1], [900, 1, 0, 0, 0, 1]], "dispatches": {"1": "k"}});
    let folder = parent.path().join("ui");
    fs::create_dir(&folder).unwrap();
    for (name, text) in [
        ("code.json", json!({"code": code})),
        ("filenames.json", json!({"gfxip": 9, "wave_filenames": waves})),
        ("occupancy.json", occupancy),
    ] {
        fs::write(folder.join(name), text.to_string()).unwrap();
    }
    let capture = open(folder);
    (parent, capture)
}

fn viewer(capture: &'static Capture) -> Viewer<'static> {
    Viewer::new(Subject::new("capture", capture))
}

/// By way of text, as a reply comes, so that fractions are rounded alike.
fn value(result: &impl Serialize) -> Value {
    serde_json::from_slice(&serde_json::to_vec(result).unwrap()).unwrap()
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

#[track_caller]
fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is not a whole number"))
}

#[track_caller]
fn numbers(value: &Value) -> Vec<i64> {
    list(value).iter().map(number).collect()
}

/// The fields `names` of `object`.
fn pick(object: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| object[name].clone()).collect()
}
