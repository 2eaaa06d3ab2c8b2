//! Holds the built-in disassembler to LLVM, and to the listings of real captures.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use wavesight_codeobj::CodeObject;
use wavesight_isa::{Disassembler, Target};

fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data")
}

/// Standard output and standard error of a run that succeeds.
fn isagen(args: &[&str]) -> [String; 2] {
    let mut command = Command::new(env!("CARGO_BIN_EXE_isagen"));
    let output = command.args(args).assert().success().get_output().clone();
    [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap())
}

/// The rows of a printed table, each as its target and its numbers.
fn rows(table: &str) -> Vec<(Target, Vec<f64>)> {
    let row = |line: &str| {
        let mut cells = line.split(['|', ' ', '%']).filter(|cell| !cell.is_empty());
        let target = Target::from_name(cells.next()?).ok()?;
        Some((target, cells.map(|cell| cell.parse().unwrap()).collect()))
    };
    table.lines().filter_map(row).collect()
}

#[test]
#[ignore = "needs libLLVM 22 and 23"]
fn the_tables_are_current() {
    let [checked, _] = isagen(&["check"]);
    assert_eq!(checked.matches("is current").count(), 6);
}

#[test]
#[ignore = "needs libLLVM 22 and 23"]
fn every_opcode_agrees_with_random_operands() {
    let rows = rows(&isagen(&["compare"])[0]);
    for target in Target::all() {
        let row = rows.iter().find(|(compared, _)| compared.name() == target.llvm_cpu());
        let [opcodes, words, ..] = row.unwrap().1[..] else { panic!("{target}: a short row") };
        assert!(opcodes > 1500.0 && words > 25.0 * opcodes, "{target}: {opcodes}, {words}");
    }
}

#[test]
#[ignore = "needs libLLVM 22 and ../shared"]
fn real_code_objects_agree() {
    let folders =
        ["code-objects", "captures"].map(|folder| data().join(folder).display().to_string());
    let rows = rows(&isagen(&["corpus", &folders[0], &folders[1]])[0]);
    assert!(rows.len() >= 13, "only {} targets", rows.len());
    assert!(rows.iter().map(|(_, numbers)| numbers[1]).sum::<f64>() > 170_000.0);
}

#[test]
#[ignore = "needs libLLVM 22"]
fn a_word_that_crashes_llvm_counts_as_rejected() {
    let [shown, log] = isagen(&["show", "gfx950", "020000f9", "06060700"]);
    assert!(log.contains("LLVM crashed on 020000f9 06060700"), "{log}");
    assert!(shown.ends_with("LLVM: rejected\n"), "{shown}");
}

/// The listings also hold words that hardware ran and LLVM rejects.
#[test]
#[ignore = "needs ../shared"]
fn sizes_equal_those_of_the_listings() {
    let (mut lines, mut rejected) = (0, 0);
    for entry in fs::read_dir(data().join("expected")).unwrap() {
        let expected = entry.unwrap().path();
        let objects = code_objects(&data().join("captures").join(expected.file_name().unwrap()));
        let listing = fs::read_to_string(expected.join("isa.tsv")).unwrap();
        let mut load_address = None;
        for line in listing.lines().filter(|_| !objects.is_empty()) {
            let [id, address, size, text] = line.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let has_id = |object: &&CodeObject| object.name().ends_with(&format!("_id_{id}.out"));
            let object = objects.iter().find(has_id).unwrap_or(&objects[0]);
            let mut address = u64::from_str_radix(address, 16).unwrap();
            if id == "0" {
                // Raw addresses: the listing starts at the only function.
                address -=
                    *load_address.get_or_insert_with(|| address - object.functions()[0].address);
            }
            let ours =
                Disassembler::new(object.target().unwrap()).line(object.code_at(address).unwrap());
            assert_eq!(ours.unwrap().size.to_string(), size, "{}: {line}", expected.display());
            lines += 1;
            rejected += usize::from(text.ends_with("_unknown"));
        }
    }
    assert!(lines > 80_000 && rejected > 3500, "{lines} lines, {rejected} rejected by LLVM");
}

fn code_objects(capture: &Path) -> Vec<CodeObject> {
    let files = walkdir::WalkDir::new(capture).into_iter().map(|entry| entry.unwrap().into_path());
    let objects =
        files.filter(|path| path.extension().is_some_and(|end| end == "out" || end == "hsaco"));
    objects.map(|path| CodeObject::open(path).unwrap()).collect()
}
