//! The install prefix, and programs built against it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/capi");

/// The libraries that Cargo built beside this test, installed.
pub static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("capi-prefix");
    _ = fs::remove_dir_all(&prefix);
    run(install().args([&prefix, &built()]));
    prefix
});

fn built() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

fn install() -> Command {
    Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh"))
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn installing_again_replaces_the_files_and_a_failure_leaves_them() {
    let folder = TempDir::with_prefix("a prefix ").unwrap();
    let prefix = folder.path();
    let listed = run(install().args([prefix, &built()]));
    assert_eq!(listed.lines().count(), 17);
    assert_eq!(run(install().args([prefix, &built()])), listed);
    assert!(!install().args([prefix, &prefix.join("nothing")]).output().unwrap().status.success());
    assert!(listed.lines().all(|file| Path::new(file).is_file()));
    assert_eq!(fs::read_dir(prefix).unwrap().count(), 2);
    let library = prefix.join("lib/librocprof-trace-decoder.so").canonicalize().unwrap();
    assert!(library.ends_with("librocprof-trace-decoder.so.0.2.2"));
    assert_eq!(install().output().unwrap().status.code(), Some(2));
}

#[test]
#[ignore = "needs binutils"]
fn the_library_has_the_soname_and_only_the_symbols_of_its_headers() {
    let library = PREFIX.join("lib/librocprof-trace-decoder.so");
    let dynamic = run(Command::new("readelf").arg("-d").arg(&library));
    assert!(dynamic.contains("[librocprof-trace-decoder.so.0.2]"), "{dynamic}");
    let symbols = run(Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(&library));
    let folder = PREFIX.join("include/rocprof_trace_decoder");
    let headers = ["rocprof_trace_decoder.h", "wavesight_code.h"];
    let header = headers.map(|name| fs::read_to_string(folder.join(name)).unwrap()).concat();
    assert!(symbols.lines().all(|name| header.contains(&format!("{name}("))), "{symbols}");
    let ours = symbols.lines().filter(|name| name.starts_with("wavesight_")).count();
    assert_eq!(ours, 15);
    assert_eq!(symbols.lines().count() - ours, 13);
}

#[test]
#[ignore = "needs CMake and a C++ compiler"]
fn cmake_finds_both_targets() {
    let build = TempDir::new().unwrap();
    let prefix = format!("-DCMAKE_PREFIX_PATH={}", PREFIX.display());
    let source = format!("{SOURCES}/consumer");
    run(Command::new("cmake").args([&prefix, "-S", &source, "-B"]).arg(build.path()));
    run(Command::new("cmake").arg("--build").arg(build.path()));
    for program in ["shared", "static"] {
        assert_eq!(run(&mut Command::new(build.path().join(program))), "0.2.2\n");
    }
}

#[test]
#[ignore = "needs pkg-config and a C++ compiler"]
fn pkg_config_gives_flags_that_build_a_program() {
    let mut query = Command::new("pkg-config");
    query.env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig"));
    let flags = run(query.args(["--cflags", "--libs", "rocprof-trace-decoder = 0.2.2"]));
    let build = TempDir::new().unwrap();
    let (source, program) = (format!("{SOURCES}/consumer/main.cpp"), build.path().join("main"));
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++11", "-Wall", "-Wextra", "-Werror", &source, "-o"]).arg(&program);
    run(compiler.args(flags.split_whitespace()));
    assert_eq!(run(Command::new(program).env("LD_LIBRARY_PATH", PREFIX.join("lib"))), "0.2.2\n");
}
