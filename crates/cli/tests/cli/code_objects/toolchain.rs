//! Builds the fixtures with clang 22.

use std::process::Command;

use super::{Folder, Run, fixtures};

/// clang, set to compile a fixture with `-g -O3` and no ROCm.
pub fn clang(source: &str) -> Command {
    let mut clang = Command::new("clang-22");
    clang.current_dir(fixtures()).args(["-g", "-O3", "-nogpulib", source]);
    if source.ends_with(".hip") {
        clang.arg("-nogpuinc");
    }
    clang
}

/// A relocatable object.
pub fn compile(folder: &Folder, source: &str, gpu: &str, flags: &[&str]) -> String {
    let (assembly, object) = (folder.path("k.s"), folder.path("k.o"));
    let mut clang = clang(source);
    if source.ends_with(".hip") {
        // Asked for an object, clang would link it too.
        clang.args(["--offload-device-only", &format!("--offload-arch={gpu}"), "-S"]);
        clang.args(flags).args(["-o", &assembly]).text();
        let mut assembler = Command::new("llvm-mc-22");
        assembler.args(["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={gpu}"), "-filetype=obj"]);
        assembler.args([&assembly, "-o", &object]).text();
    } else {
        clang.args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={gpu}"), "-c"]);
        clang.args(flags).args(["-o", &object]).text();
    }
    object
}

pub fn link(object: &str, flags: &[&str]) -> String {
    let linked = format!("{object}.co");
    Command::new("ld.lld-22").args(["-shared", object, "-o", &linked]).args(flags).text();
    linked
}
