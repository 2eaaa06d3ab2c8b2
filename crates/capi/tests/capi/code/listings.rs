//! Compares the text of each C++ class with that of the `wavesight` command.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use wavesight_codeobj::CodeObject;
use wavesight_synth::TiledLoop;

use super::{addresses, build, decimal, example, real_objects};
use crate::prefix::run;

static LISTING: LazyLock<PathBuf> = LazyLock::new(|| build("listing.cpp"));

/// The command that Cargo built beside this test's folder.
fn wavesight(subcommand: &str, file: &Path) -> Command {
    let program = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("wavesight");
    assert!(program.is_file(), "no {}: test with --workspace", program.display());
    let mut command = Command::new(program);
    command.arg(subcommand).arg(file);
    command
}

fn listing(mode: &str, file: &Path) -> Command {
    let mut command = Command::new(&*LISTING);
    command.arg(mode).arg(file);
    command
}

#[track_caller]
fn assert_same(ours: &str, expected: &str, what: &str, file: &Path) {
    let difference = ours.lines().zip(expected.lines()).find(|(ours, expected)| ours != expected);
    assert_eq!(difference, None, "{what} of {}", file.display());
    assert!(ours == expected, "{what} of {} has another length", file.display());
}

/// What `listing.cpp` should print, from `wavesight disasm`: without source lines, and with them.
fn expected_listings(file: &Path) -> [String; 2] {
    let json: Value = serde_json::from_str(&run(wavesight("disasm", file).arg("--json"))).unwrap();
    let object = CodeObject::open(file).unwrap();
    let symbolizer = object.symbolizer();
    let [mut plain, mut with_source] = [String::new(), String::new()];
    for function in json["code_objects"][0]["functions"].as_array().unwrap() {
        let Some(symbol) = function["symbol"].as_str() else { continue };
        let [start, size] = ["address", "size_bytes"].map(|key| function[key].as_u64().unwrap());
        let heading = format!("{symbol} {start} {size}\n");
        plain += &heading;
        with_source += &heading;
        for instruction in function["instructions"].as_array().unwrap() {
            let address = instruction["address"].as_u64().unwrap();
            if address < start + size {
                let (size, text) = (&instruction["size_bytes"], instruction["text"].as_str());
                let row = format!("{address} {size} {}", text.unwrap());
                writeln!(plain, "{row}").unwrap();
                writeln!(with_source, "{row} ; {}", symbolizer.source_column(address)).unwrap();
            }
        }
    }
    [plain, with_source]
}

/// Compares the classes in `printers`, and all that is printed without one. Gives the text.
fn compare(file: &Path, printers: &[&str]) -> String {
    let [plain, with_source] = expected_listings(file);
    assert_same(&run(&mut listing("DisassemblyInstance", file)), &plain, "the listing", file);
    for class in printers {
        assert_same(&run(&mut listing(class, file)), &with_source, class, file);
    }
    let [code, data] = addresses(file);
    let expected = run(wavesight("symbolize", file).args(decimal(&code)));
    for mode in ["code", "frames"] {
        assert_same(&run(listing(mode, file).args(decimal(&code))), &expected, mode, file);
    }
    let variables = run(wavesight("symbolize", file).arg("--data").args(decimal(&data)));
    assert_same(&run(listing("data", file).args(decimal(&data))), &variables, "data", file);
    with_source + &expected + &variables
}

const PRINTERS: [&str; 4] =
    ["CodeobjDecoderComponent", "LoadedCodeobjDecoder", "CodeobjMap", "CodeobjAddressTranslate"];

#[test]
#[ignore = "needs a C++ compiler, and the command that `cargo test --workspace` builds"]
fn each_class_gives_the_commands_text_for_simulated_code_objects() {
    let text = compare(&example(), &PRINTERS);
    for part in [" -> ./gemm.hip:", " (inlined by) gemm at ", " (approximate)\n", "gemm.kd\n"] {
        assert!(text.contains(part), "{part}");
    }
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("simulated.out");
    fs::write(&file, TiledLoop::default().build().unwrap().0.to_bytes()).unwrap();
    assert!(compare(&file, &PRINTERS).contains("v_mfma"));
}

#[test]
#[ignore = "needs ../shared, a C++ compiler, and the command that `cargo test --workspace` builds"]
fn each_class_gives_the_commands_text_for_real_code_objects() {
    let folder = TempDir::new().unwrap();
    let (files, mut lines, mut inlined) = (real_objects(&folder), 0, 0);
    for (number, file) in files.iter().enumerate() {
        // The classes wrap one another, so they take turns where no source lines tell them apart.
        let has_lines = CodeObject::open(file).unwrap().has_line_table();
        let turn = number % PRINTERS.len();
        let text = compare(file, if has_lines { &PRINTERS } else { &PRINTERS[turn..=turn] });
        lines += text.lines().count();
        inlined += text.matches("(inlined by)").count();
    }
    println!("{} code objects, {lines} lines, {inlined} inlined frames", files.len());
    assert!(lines > 50_000 && inlined > 50);
}
