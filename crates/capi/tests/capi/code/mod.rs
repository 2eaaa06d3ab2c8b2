//! `wavesight_code.h` and the C++ headers, through the programs in `programs/`.

mod comgr;
mod listings;
mod rules;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use wavesight_codeobj::Container;

use crate::prefix::{PREFIX, SOURCES, run};

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A gfx942 kernel with DWARF, from clang.
fn example() -> PathBuf {
    workspace().join("examples/gemm/simulated_gfx942_code_object_id_1.out")
}

/// A compiler that sees the installed headers, and allows no warning.
fn compiler(program: &str, standard: &str) -> Command {
    let mut compiler = Command::new(program);
    compiler.args([standard, "-pedantic", "-Wall", "-Wextra", "-Werror", "-pthread", "-I"]);
    compiler.arg(PREFIX.join("include"));
    compiler
}

/// Builds a C or C++ program against the shared library. It stays in the prefix, for debuggers.
fn build(source: &str) -> PathBuf {
    let (name, language) = source.split_once('.').unwrap();
    let mut compiler =
        if language == "c" { compiler("cc", "-std=c11") } else { compiler("c++", "-std=c++17") };
    let (program, lib) = (PREFIX.join(name), PREFIX.join("lib"));
    compiler.arg(format!("{SOURCES}/code/programs/{source}")).arg("-o").arg(&program);
    compiler.arg("-L").arg(&lib).arg(format!("-Wl,-rpath,{}", lib.display()));
    run(compiler.args(["-lrocprof-trace-decoder", "-ldl"]));
    program
}

/// The real code objects, and those of the captures with DWARF, each as an ELF file in `folder`.
fn real_objects(folder: &TempDir) -> Vec<PathBuf> {
    fn find(path: PathBuf, found: &mut Vec<PathBuf>) {
        if path.is_dir() {
            fs::read_dir(path).unwrap().for_each(|entry| find(entry.unwrap().path(), found));
        } else if path
            .extension()
            .is_some_and(|it| ["out", "co", "hsaco", "o"].map(Some).contains(&it.to_str()))
        {
            found.push(path);
        }
    }
    let (mut files, mut objects) = (Vec::new(), Vec::new());
    for place in ["code-objects", "captures/gfx950-mxfp4-m128-v0", "captures/gfx950-mxfp4-bn128-v2"]
    {
        find(workspace().join("../shared/data").join(place), &mut files);
    }
    files.sort();
    for file in files {
        for object in Container::open(&file).unwrap().objects() {
            let name = format!("{}-{}", objects.len(), file.file_name().unwrap().display());
            objects.push(folder.path().join(name));
            fs::write(objects.last().unwrap(), object.unwrap().bytes()).unwrap();
        }
    }
    assert!(objects.len() > 60, "{}", objects.len());
    objects
}

/// Addresses worth symbolizing: those of code, and those of data.
fn addresses(file: &Path) -> [Vec<u64>; 2] {
    let object = wavesight_codeobj::CodeObject::open(file).unwrap();
    // Without lines, all the addresses of a function have one answer.
    let step = if object.has_line_table() { 4 } else { 1024 };
    let functions = object.functions().iter();
    let code = functions.flat_map(|it| (it.address..it.address + it.size).step_by(step));
    let symbolizer = object.symbolizer();
    let mut variables = Vec::from_iter((0..1 << 16).step_by(32).filter_map(|address| {
        Some(symbolizer.data_symbol(address).filter(|it| it.size > 0)?.address)
    }));
    variables.dedup();
    let outside = [1 << 40, u64::MAX];
    let data = variables.into_iter().flat_map(|address| [address, address + 1]);
    [code.chain(outside).collect(), data.chain(outside).collect()]
}

fn decimal(addresses: &[u64]) -> impl Iterator<Item = String> {
    addresses.iter().map(u64::to_string)
}
