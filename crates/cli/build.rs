//! Compiles `stub/decoder.rs`, which `wavesight record` carries within it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const SOURCE: &str = "stub/decoder.rs";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let variable = |name| env::var_os(name).expect("Cargo sets it");
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([SOURCE, "--edition=2024", "--crate-type=cdylib", "--target"]);
    rustc.arg(variable("TARGET")).arg("-o");
    rustc.arg(PathBuf::from(variable("OUT_DIR")).join("decoder.so"));
    rustc.args(["-Cpanic=abort", "-Copt-level=s", "-Clto", "-Cstrip=symbols"]);
    // It needs no C library, so it loads into any program, even if Wavesight is linked with musl.
    rustc.args(["-Ctarget-feature=-crt-static", "-Clink-arg=-nostartfiles"]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    assert!(rustc.status().expect("rustc starts").success(), "{SOURCE} does not compile");
}
