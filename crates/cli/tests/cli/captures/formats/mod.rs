//! `export --format ui` and `--format perfetto`.

mod perfetto;
mod protobuf;
mod real_ui;
mod replacing;
mod shader_data;
mod sources;
mod ui;

use serde_json::json;
use wavesight_sqtt::Generation;
use wavesight_synth::{Kernel, Listing, TrueWave};

use super::*;

const UI: &str = "ui_output_agent_4000_dispatch_1";

/// A loop within a loop, and a call from the outer one. Each runs three times.
const NESTED: &str = "outer:
      global_load_dword
    inner:
      v_add_f32
      s_cbranch_scc1 inner
      s_swappc_b64 callee
      WAIT
      s_cbranch_scc1 outer
      s_endpgm
    callee:
      v_mul_f32
      s_setpc_b64";

impl Lab {
    #[track_caller]
    fn export_as(&self, format: &str, status: i32, arguments: &[&str]) -> Printed {
        self.run(status, &[&["export", "--format", format], arguments].concat())
    }

    fn json_file(&self, name: impl AsRef<Path>) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// Simulates [`NESTED`] on two engines in the folder `run`, with a `code.json` for its code.
    pub fn record_nested(&self, generation: Generation) -> [Vec<TrueWave>; 2] {
        let wait = if generation >= Generation::Gfx12 {
            "s_wait_loadcnt 0x0"
        } else {
            "s_waitcnt vmcnt(0)"
        };
        let listing = Listing::parse(generation, &NESTED.replace("WAIT", wait)).unwrap();
        let mut rows = vec![json!(["; nested", 0, 0, "", 1, Listing::START, 0, 0, 0, 0])];
        for (row, number) in listing.rows().iter().zip(1..) {
            let text = match row.line.displacement.filter(|_| row.text.contains("branch")) {
                Some(bytes) => format!("s_cbranch_scc1 {}", (bytes / 4 - 1) as u16),
                None => row.text.clone(),
            };
            rows.push(json!([
                text,
                0,
                number,
                format!("k.hip:{number}"),
                1,
                row.address,
                0,
                0,
                0,
                0
            ]));
        }
        self.write("run/code.json", json!({"code": rows}).to_string());
        let simulation = Simulation::new(Kernel { iterations: 3, ..Kernel::new(listing) });
        CaptureFolder { engines: 2, ..self.folder("run") }.dispatch(1, &simulation).unwrap();
        [0, 1].map(|engine| simulation.run(engine).unwrap().waves)
    }

    /// Exports `path` as `ui`, and requires the same report of both, but for the names of files.
    #[track_caller]
    fn assert_reads_back(&self, path: &str, choices: &[&str]) -> Value {
        let out = tempfile::tempdir().unwrap();
        let out = out.path().join("out").to_str().unwrap().to_owned();
        self.export_as("ui", 0, &[&[path, "-o", &out], choices].concat());
        let report = |arguments: &[&str]| {
            let mut report = self.json(0, &[&["report", "--top=10000"], arguments].concat());
            // Findings describe the files.
            for key in ["findings", "sound"] {
                report["check"][key] = Value::Null;
            }
            for list in ["dispatches", "recordings"] {
                for one in report[list].as_array_mut().unwrap() {
                    (one["path"], one["process"]) = (Value::Null, Value::Null);
                    one.pointer_mut("/gpu/file").map(Value::take);
                    // AMD's format has no place for them.
                    one.get_mut("derived_counters").map(Value::take);
                }
            }
            report
        };
        let original = report(&[&[path], choices].concat());
        assert_same(&report(&[&out]), &original, path);
        original
    }
}

/// Names the first place where two large values differ.
#[track_caller]
fn assert_same(ours: &Value, theirs: &Value, at: &str) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) if ours.keys().eq(theirs.keys()) => {
            ours.iter().for_each(|(key, it)| assert_same(it, &theirs[key], &format!("{at}.{key}")));
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            for (index, pair) in ours.iter().zip(theirs).enumerate().filter(|(_, it)| it.0 != it.1)
            {
                assert_same(pair.0, pair.1, &format!("{at}[{index}]"));
            }
        }
        _ => assert_eq!(ours, theirs, "{at}"),
    }
}

fn rows(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of `wave_filenames`, each with its engine.
fn listed_waves(index: &Value) -> Vec<(usize, &Value)> {
    fn values(map: &Value) -> impl Iterator<Item = &Value> {
        map.as_object().unwrap().values()
    }
    let engines = index["wave_filenames"].as_object().unwrap().iter();
    let each = engines.flat_map(|(engine, simds)| {
        values(simds)
            .flat_map(values)
            .flat_map(values)
            .map(|entry| (engine.parse().unwrap(), entry))
    });
    each.collect()
}

#[test]
fn an_option_of_another_format_is_wrong_usage() {
    let lab = Lab::new();
    let printed = lab.export_as("ui", 2, &[".", "-o", "out", "--max-events", "1"]);
    assert_mentions(printed.err, &["--max-events needs --format perfetto"]);
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let lab = Lab::new();
    dispatches::record_three(&lab, true);
    let out = Lab::new();
    for format in ["ui", "perfetto"] {
        let [one, many] = ["1", "3"].map(|jobs| {
            let folder = out.path(format!("{format}{jobs}"));
            let arguments = [".", "-j", jobs, "-o", folder.to_str().unwrap()];
            let printed = lab.export_as(format, 0, &arguments).out;
            let files = printed.lines().flat_map(|path| {
                if Path::new(path).is_dir() { real::entries(path) } else { vec![path.into()] }
            });
            let named = files.map(|path| (path.file_name().unwrap().to_owned(), out.read(path)));
            std::collections::BTreeMap::from_iter(named)
        });
        assert!(!one.is_empty() && one == many, "{format}");
    }
}
