//! `record`, against the stand-in for `rocprofv3` and a GPU in `stand_in`.

mod choosing;
mod counting;
mod keeping;
mod retrying;
mod running;

use wavesight_sqtt::Generation;
use wavesight_synth::{Trace, place};

use super::*;

const STAND_IN: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/captures/recording/stand_in");
const MANIFEST: &str = "recording-1/wavesight-recording.json";
/// A program that launches one kernel four times, on a grid that fills the GPU.
const PLAIN: &str = "launch 'gemm(float*)' 1 72 5000 4";

/// Where a program is recorded.
struct Bench {
    /// The folder that the command runs in, which starts empty.
    lab: Lab,
    /// The program, and the files of the stand-in.
    rig: Lab,
}

impl Bench {
    fn new(script: &str) -> Self {
        let rig = Lab::new();
        rig.record("gpu", &kernel("gemm"));
        rig.rename(Path::new("gpu").join(TRACE), "gpu/whole");
        rig.rename(Path::new("gpu").join(OBJECT), "gpu/code.out");
        let whole = rig.read("gpu/whole");
        rig.write("gpu/cut", &whole[..whole.len() / 64 * 32]);
        rig.write("gpu/idle", Trace::new(Generation::Gfx9).at(40).realtime(5).finish());
        for unit in [3, 5, 7] {
            let (mut trace, wave) = (Trace::new(Generation::Gfx9), place(unit, 1, 0));
            trace.program(0x1000).at(20).start(wave).at(80).end(wave);
            rig.write(format!("gpu/on_unit_{unit}"), trace.finish());
        }
        fs::create_dir(rig.path("tmp")).unwrap();
        let bench = Self { lab: Lab::new(), rig };
        bench.program(script);
        bench
    }

    /// One whose GPU runs the example, which has source lines.
    fn with_example(script: &str) -> Self {
        let bench = Self::new(script);
        let read = |name| fs::read(wavesight_synth::example::directory().join(name)).unwrap();
        bench.rig.write("gpu/whole", read("simulated_4000_shader_engine_0_1.att"));
        bench.rig.write("gpu/code.out", read("simulated_gfx942_code_object_id_1.out"));
        bench.lab.write("gemm.hip", read("gemm.hip"));
        bench
    }

    fn program(&self, script: &str) {
        self.rig.write("program", format!(". '{STAND_IN}/gpu.sh'\n{script}\n"));
    }

    /// `wavesight record` with exactly these arguments.
    fn bare_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.lab.command(&[&["record"], arguments].concat());
        command.env("PATH", format!("{STAND_IN}/bin:{}", std::env::var("PATH").unwrap()));
        command.env("LAB", &self.rig.root).env("TMPDIR", self.rig.path("tmp"));
        command.env("RELEASE", "7.0");
        command
    }

    fn command(&self, options: &[&str]) -> Command {
        let mut command = self.bare_command(options);
        command.args(["--", "sh"]).arg(self.rig.path("program"));
        command
    }

    #[track_caller]
    fn record(&self, status: i32, options: &[&str]) -> Printed {
        finish(status, &mut self.command(options))
    }

    /// The arguments that `rocprofv3` got for each run so far.
    fn runs(&self) -> Vec<String> {
        let log = fs::read_to_string(self.rig.path("commands")).unwrap_or_default();
        log.lines().map(String::from).collect()
    }

    fn manifest(&self) -> Value {
        serde_json::from_slice(&self.lab.read(MANIFEST)).unwrap()
    }

    /// The names in `folder`, with `PID` for a process id.
    fn names(&self, folder: &str) -> Vec<String> {
        let name = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().unwrap();
            let rest = name.trim_start_matches(|c: char| c.is_ascii_digit());
            if rest == name { name } else { format!("PID{rest}") }
        };
        let entries = fs::read_dir(self.lab.path(folder)).unwrap();
        let mut names = Vec::from_iter(entries.map(Result::unwrap).map(name));
        names.sort();
        names
    }

    fn traces(&self) -> Vec<String> {
        self.names("recording-1").into_iter().filter(|name| name.ends_with(".att")).collect()
    }
}
