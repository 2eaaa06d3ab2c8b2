//! Programs that check the rules of the headers themselves, and fail with the line of a broken one.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;
use wavesight_isa::Target;
use wavesight_synth::{Elf, Resources};

use super::{build, compiler, example};
use crate::prefix::{PREFIX, run};

static C_RULES: LazyLock<PathBuf> = LazyLock::new(|| build("rules.c"));

fn c_rules(group: &str) -> String {
    run(Command::new(&*C_RULES).arg(group).arg(example()))
}

#[test]
fn null_pointers_and_wild_addresses_get_a_status_and_a_message() {
    assert_eq!(c_rules("arguments"), "done\n");
}

#[test]
fn a_callback_may_stop_the_call_or_call_the_library() {
    assert_eq!(c_rules("callbacks"), "done\n");
}

#[test]
fn damaged_and_truncated_files_are_refused_or_read_without_a_panic() {
    assert_eq!(c_rules("damage"), "done\n");
}

#[test]
fn eight_threads_get_the_answers_of_one() {
    assert_eq!(c_rules("threads"), "done\n");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn each_class_keeps_its_rules() {
    const S_NOP: u32 = 0xbf80_0000;
    const S_ENDPGM: u32 = 0xbf81_0000;
    /// `s_mov_b32 s0` with a literal, which is missing.
    const CUT_SHORT: u32 = 0xbe80_00ff;
    let mut elf = Elf::new(Target::from_name("gfx942").unwrap());
    elf.add_kernel("first", &[S_NOP, S_ENDPGM], Resources::default());
    elf.add_kernel("_Z6secondv", &[S_ENDPGM, CUT_SHORT], Resources::default());
    elf.name_markers("K:first\nF:1:_Z6secondv@k.hip:3\nU:2:first\n");
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("marked.out");
    fs::write(&file, elf.to_bytes()).unwrap();
    assert_eq!(run(Command::new(build("classes.cpp")).args([file, example()])), "done\n");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn each_header_stands_alone_and_the_back_end_macros_change_nothing() {
    let folder = PREFIX.join("include/rocprof_trace_decoder/cxx");
    let headers = Vec::from_iter(fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()));
    assert_eq!(headers.len(), 6);
    // `code_printing.hpp` includes the other headers, and the programs compile it first.
    let others = ["common.hpp", "funcmap.hpp", "segment.hpp"].map(|name| folder.join(name));
    run(compiler("c++", "-std=c++17").arg("-fsyntax-only").args(others));

    let expanded = |macros: &[&str]| {
        let macros = macros.iter().map(|name| format!("-DROCPROF_TRACE_DECODER_{name}"));
        run(compiler("c++", "-std=c++17").args(["-E", "-P"]).args(macros).args(&headers))
    };
    assert!(expanded(&["USE_LLVM", "USE_COMGR", "COMGR_DISABLED"]) == expanded(&[]));
}
