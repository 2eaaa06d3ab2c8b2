//! `disasm`, `symbolize` and `--disassembler`.

mod disasm;
mod external;
mod symbolize;
mod toolchain;

use std::path::{Path, PathBuf};
use std::process::Command;

use wavesight_isa::Target;
use wavesight_synth::{Elf, Resources};

const EXAMPLE: &str = "examples/gemm/simulated_gfx942_code_object_id_1.out";
/// The offset in an ELF file of the byte that names the GPU.
const MACHINE_ID: usize = 48;

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/code_objects/fixtures")
}

fn wavesight(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavesight"));
    command.current_dir(workspace()).args(arguments);
    command
}

trait Run {
    /// Standard output and standard error, of a run that must end with this status.
    fn ends_with(&mut self, status: i32) -> (String, String);

    /// Standard output, of a run that must succeed in silence.
    fn text(&mut self) -> String {
        let (out, complaints) = self.ends_with(0);
        assert_eq!(complaints, "");
        out
    }

    fn json(&mut self) -> serde_json::Value {
        serde_json::from_str(&self.text()).unwrap()
    }
}

impl Run for Command {
    fn ends_with(&mut self, status: i32) -> (String, String) {
        let output = self.output().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!(output.status.code(), Some(status), "{self:?}: {err}");
        (out, err)
    }
}

/// A folder that is deleted with the test.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}

/// A code object with these kernels, as (name, words).
fn code_object(target: &str, kernels: &[(&str, &[u32])]) -> Vec<u8> {
    let mut elf = Elf::new(Target::from_name(target).unwrap());
    for (name, words) in kernels {
        elf.add_kernel(name, words, Resources::default());
    }
    elf.to_bytes()
}

/// The size and text of each row of `--format tsv`.
fn sizes_and_texts(tsv: &str) -> Vec<&str> {
    tsv.lines().map(|row| row.split_once('\t').unwrap().1).collect()
}
