use std::process::Command;

use serde_json::json;
use wavesight_codeobj::CodeObject;

use super::toolchain::{compile, link};
use super::{EXAMPLE, Folder, Run, code_object, wavesight, workspace};

const GPUS: [&str; 4] = ["gfx900", "gfx942", "gfx1100", "gfx1201"];

#[test]
fn hex_and_decimal_addresses_get_one_paragraph_each() {
    let entry = CodeObject::open(workspace().join(EXAMPLE)).unwrap().kernels()[0].entry;
    let out = wavesight(&["symbolize", EXAMPLE, &format!("{entry:#x}"), &entry.to_string()]).text();
    let (first, second) = out.split_at(out.len() / 2);
    assert!(first == second && first.starts_with("gemm at ./gemm.hip:") && first.ends_with("\n\n"));

    let json = wavesight(&["symbolize", "--json", EXAMPLE, &entry.to_string()]).json();
    let frame = &json["addresses"][0]["frames"][0];
    assert_eq!((&json["schema_version"], &frame["function"]), (&json!(1), &json!("gemm")));
    assert_eq!(first, format!("gemm at ./gemm.hip:{}:{}\n\n", frame["line"], frame["column"]));
}

#[test]
fn an_empty_answer_is_a_success_and_is_explained() {
    let (out, warning) = wavesight(&["symbolize", EXAMPLE, "16"]).ends_with(0);
    assert_eq!(out, "?? at ??:0:0\n\n");
    assert!(warning.contains("0x10 is outside the code, which is at 0x"), "{warning}");
    assert_eq!(wavesight(&["symbolize", "--data", EXAMPLE, "16"]).text(), "??\n0 0\n??:?\n\n");

    let folder = Folder::new();
    let file = folder.write("k.co", code_object("gfx942", &[("_Z1ki", &[0xbf81_0000])]));
    let entry = CodeObject::open(&file).unwrap().kernels()[0].entry.to_string();
    let (out, warning) = wavesight(&["symbolize", &file, &entry]).ends_with(0);
    assert_eq!(out, "k(int) at ??:0:0\n\n");
    assert!(warning.contains("no line table"), "{warning}");
}

#[test]
fn a_bad_address_is_wrong_usage() {
    for arguments in [&["symbolize", EXAMPLE][..], &["symbolize", EXAMPLE, "1a00"]] {
        assert!(wavesight(arguments).ends_with(2).1.contains("<ADDRESS>"));
    }
}

fn llvm_symbolizer(file: &str, queries: &[String]) -> String {
    let mut command = Command::new("llvm-symbolizer-22");
    command.args(["--pretty-print", "--skip-line-zero", "--no-debuginfod", "--obj", file]);
    command.args(queries).text()
}

/// Our answer for every dword of every function.
fn our_answers(file: &str) -> (Vec<String>, String) {
    let object = CodeObject::open(file).unwrap();
    let code =
        object.functions().iter().flat_map(|it| (it.address..it.address + it.size).step_by(4));
    let addresses: Vec<_> = code.map(|address| format!("{address:#x}")).collect();
    let answers = wavesight(&["symbolize", file]).args(&addresses).text();
    assert!(answers.contains("(approximate)\n") && answers.contains("\n (inlined by) outer"));
    (addresses, answers)
}

fn assert_equals_llvm(file: &str) {
    let (addresses, ours) = our_answers(file);
    // In a relocatable object LLVM names code after data at the same offset of another section.
    let code_only = format!("{file}.code");
    std::fs::write(&code_only, without_data_symbols(file)).unwrap();
    let theirs = llvm_symbolizer(&code_only, &addresses);
    let [ours, theirs] = [&ours, &theirs].map(|it| it.split_terminator("\n\n").collect::<Vec<_>>());
    assert_eq!([ours.len(), theirs.len()], [addresses.len(); 2]);
    for ((address, ours), theirs) in addresses.iter().zip(ours).zip(theirs) {
        assert_eq!(ours, theirs, "{file} at {address}");
    }
}

/// The file with its data symbols retyped as sections, which LLVM does not name code after.
fn without_data_symbols(file: &str) -> Vec<u8> {
    const TYPE_BYTE: usize = 4;
    const OBJECT: u8 = 1;
    const SECTION: u8 = 3;
    let object = CodeObject::open(file).unwrap();
    let (mut bytes, table) = (object.bytes().to_vec(), object.section(".symtab").unwrap());
    let start = object.bytes().element_offset(&table[0]).unwrap();
    for symbol in bytes[start..][..table.len()].chunks_mut(24) {
        if object.is_relocatable() && symbol[TYPE_BYTE] & 15 == OBJECT {
            symbol[TYPE_BYTE] = SECTION;
        }
    }
    bytes
}

#[test]
#[ignore = "needs clang, lld and LLVM 22"]
fn every_instruction_equals_llvm_symbolizer() {
    for gpu in GPUS {
        let folder = Folder::new();
        for (source, flags) in [("inlining.hip", &["-DONE_SECTION"][..]), ("plain.cl", &[])] {
            let relocatable = compile(&folder, source, gpu, flags);
            assert_equals_llvm(&relocatable);
            assert_equals_llvm(&link(&relocatable, &[]));
        }
        assert_equals_llvm(&link(&compile(&folder, "inlining.hip", gpu, &[]), &[]));
    }
}

#[test]
#[ignore = "needs clang, lld and LLVM 22"]
fn other_forms_of_dwarf_equal_llvm_symbolizer() {
    let folder = Folder::new();
    for flag in ["-gdwarf-4", "-gline-tables-only", "-gz=zlib", "-fdebug-compilation-dir=build"] {
        assert_equals_llvm(&compile(&folder, "plain.cl", "gfx942", &[flag]));
    }
    let object = compile(&folder, "inlining.hip", "gfx942", &[]);
    assert_equals_llvm(&link(&object, &["--compress-debug-sections=zstd"]));
}

/// LLVM cannot tell the sections apart, so the linked object is the reference.
#[test]
#[ignore = "needs clang, lld and LLVM 22"]
fn several_executable_sections_give_the_answers_of_the_linked_object() {
    let folder = Folder::new();
    let relocatable = compile(&folder, "inlining.hip", "gfx1201", &[]);
    assert_eq!(CodeObject::open(&relocatable).unwrap().code_sections().count(), 3);
    assert_eq!(our_answers(&relocatable).1, our_answers(&link(&relocatable, &[])).1);
}

#[test]
#[ignore = "needs clang, lld and LLVM 22"]
fn data_symbols_equal_llvm_symbolizer() {
    let folder = Folder::new();
    let file = link(&compile(&folder, "inlining.hip", "gfx942", &[]), &[]);
    let symbols = Command::new("llvm-nm-22").args(["--defined-only", &file]).text();
    let symbols = symbols.lines().filter(|line| &line[17..18] != "a");
    let addresses: Vec<_> = symbols.map(|line| format!("0x{}", &line[..16])).collect();
    let ours = wavesight(&["symbolize", "--data", &file]).args(&addresses).text();
    let queries: Vec<_> = addresses.iter().map(|address| format!("DATA {address}")).collect();
    assert_eq!(ours, llvm_symbolizer(&file, &queries));
    assert!(ours.contains("table\n") && ours.contains("inlining.hip:6\n"), "{ours}");
}
