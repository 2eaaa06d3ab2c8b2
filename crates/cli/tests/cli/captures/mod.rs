//! `report`, `check`, `export`, `cut` and `tokens` on every kind of capture.

mod annotating;
mod answering;
mod changing;
mod checking;
mod copies;
mod cutting;
mod derived;
mod diffing;
mod dispatches;
mod exporting;
mod finding;
mod formats;
mod hardware;
mod judging;
mod manual;
#[cfg(target_os = "linux")]
mod many;
mod mutating;
mod neighbours;
#[cfg(unix)]
mod packed;
mod pairing;
mod passes;
mod predicting;
mod process;
mod ranking;
mod rdf;
mod real;
#[cfg(target_os = "linux")]
mod recording;
mod remedies;
mod rgp;
mod scopes;
mod side;
mod timing;
mod tokens;
mod tutorial;
mod ui;
mod v2;
mod viewing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use wavesight_synth::{CaptureFolder, Simulation, TiledLoop, Totals};

/// The files that [`Lab::record`] writes, below its folder.
const TRACE: &str = "100_4000_shader_engine_0_1.att";
const OBJECT: &str = "100_gfx942_code_object_id_1.out";
const CSV: &str = "stats_ui_output_agent_4000_dispatch_1.csv";

/// A folder to run commands in. Nothing lies beside it, since captures look one level up.
struct Lab {
    root: PathBuf,
    _parent: tempfile::TempDir,
}

/// What a command printed.
struct Printed {
    out: String,
    err: String,
}

impl Lab {
    fn new() -> Self {
        let parent = tempfile::tempdir().unwrap();
        let root = parent.path().join("lab");
        fs::create_dir(&root).unwrap();
        Self { root, _parent: parent }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn edit(&self, name: impl AsRef<Path>, edit: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = self.read(&name);
        edit(&mut bytes);
        self.write(name, bytes);
    }

    fn rename(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) {
        fs::create_dir_all(self.path(&to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// Gives everything directly in `folder` its name in upper case.
    fn upper_case(&self, folder: &str) {
        for entry in Vec::from_iter(fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap)) {
            self.rename(
                entry.path(),
                Path::new(folder).join(entry.file_name().to_ascii_uppercase()),
            );
        }
    }

    fn remove(&self, name: impl AsRef<Path>) {
        fs::remove_file(self.path(name)).unwrap();
    }

    fn folder(&self, name: &str) -> CaptureFolder {
        CaptureFolder::new(self.path(name))
    }

    /// Simulates `kernel` as dispatch 1 of a process in the folder `name`.
    fn record(&self, name: &str, kernel: &TiledLoop) -> Totals {
        record(&self.folder(name), kernel, |_| {})
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavesight"));
        command.current_dir(&self.root).args(arguments).env_remove("CLICOLOR_FORCE");
        command.env("XDG_STATE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    /// Runs a command that must end with `status`.
    #[track_caller]
    fn run(&self, status: i32, arguments: &[&str]) -> Printed {
        finish(status, &mut self.command(arguments))
    }

    #[track_caller]
    fn json(&self, status: i32, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(status, &[arguments, &["--json"]].concat()).out).unwrap()
    }

    /// The kernel, waves and placed instructions of each dispatch that `report` finds.
    #[track_caller]
    fn dispatches(&self, arguments: &[&str]) -> Vec<(String, u64, u64)> {
        let report = self.json(0, &[&["report"], arguments].concat());
        let summary = |one: &Value| {
            let placed = number(&one["instructions"]) - number(&one["unplaced_instructions"]);
            (one["kernel"].as_str().unwrap().into(), number(&one["waves"]), placed)
        };
        report["dispatches"].as_array().unwrap().iter().map(summary).collect()
    }

    /// The problems that `check` finds, of which there must be some.
    #[track_caller]
    fn problems(&self, arguments: &[&str]) -> Vec<Value> {
        let health = self.json(3, &[&["check"], arguments].concat());
        let findings = health["findings"].as_array().unwrap().iter();
        findings.filter(|one| one["severity"] == "problem").cloned().collect()
    }

    /// The one problem that `check` finds, which must be of this kind.
    #[track_caller]
    fn problem(&self, kind: &str, arguments: &[&str]) -> Value {
        let mut problems = self.problems(arguments);
        assert!(problems.len() == 1 && problems[0]["kind"] == kind, "{problems:#?}");
        problems.remove(0)
    }

    #[track_caller]
    fn export(&self, status: i32, arguments: &[&str]) -> Printed {
        self.run(status, &[&["export", "--format", "stats-csv"], arguments].concat())
    }
}

/// Runs `command`, which must end with `status`.
#[track_caller]
fn finish(status: i32, command: &mut Command) -> Printed {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{out}{err}");
    Printed { out, err }
}

/// A kernel that simulates quickly. Its code differs with the length of its name.
fn kernel(name: &str) -> TiledLoop {
    TiledLoop { name: name.into(), multiplies: name.len(), iterations: 4, ..TiledLoop::default() }
}

fn record(
    folder: &CaptureFolder,
    kernel: &TiledLoop,
    adjust: impl FnOnce(&mut Simulation),
) -> Totals {
    let (elf, kernel) = kernel.build().unwrap();
    folder.code_object(TiledLoop::target(), kernel.code_object, &elf.to_bytes()).unwrap();
    let mut simulation = Simulation::new(kernel);
    adjust(&mut simulation);
    folder.dispatch(1, &simulation).unwrap()
}

fn elf_of(kernel: &TiledLoop) -> Vec<u8> {
    kernel.build().unwrap().0.to_bytes()
}

/// What [`Lab::dispatches`] gives for a dispatch that is wholly placed.
fn whole(name: &str, totals: Totals) -> (String, u64, u64) {
    assert!(totals.instructions > 0);
    (name.into(), totals.waves, totals.instructions)
}

#[track_caller]
fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[track_caller]
fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}

/// One row of a stats CSV.
#[derive(Clone, Debug, PartialEq)]
struct CsvRow {
    code_object: u64,
    address: u64,
    text: String,
    /// Hits, latency, stall and idle.
    totals: [u64; 4],
    source: String,
}

fn csv_rows(csv: &str) -> Vec<CsvRow> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let rows = reader.deserialize().map(Result::unwrap);
    rows.map(|(code_object, address, text, hits, latency, stall, idle, source)| CsvRow {
        code_object,
        address,
        text,
        totals: [hits, latency, stall, idle],
        source,
    })
    .collect()
}

fn hits(csv: &str) -> u64 {
    csv_rows(csv).iter().map(|row| row.totals[0]).sum()
}
