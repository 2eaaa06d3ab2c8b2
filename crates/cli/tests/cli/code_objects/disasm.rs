use std::process::{Command, Stdio};

use serde_json::json;
use wavesight_codeobj::CodeObject;

use super::toolchain::{clang, compile, link};
use super::{EXAMPLE, Folder, MACHINE_ID, Run, code_object, sizes_and_texts, wavesight, workspace};

const END: u32 = 0xbf81_0000;
const NOP: u32 = 0xbf80_0000;

#[test]
fn the_listing_has_resources_source_lines_and_labels() {
    let out = wavesight(&["disasm", EXAMPLE]).text();
    let expected = [
        ".out: gfx942\n\nkernel gemm\n",
        "wave64, workgroups of up to 256, 32 bytes of arguments\n",
        "10240 bytes of static LDS",
        ", inlined at gemm.hip:",
        "\n.L1:\n",
        "; to .L1\n",
        " bytes of padding\n",
    ];
    for part in expected {
        assert!(out.contains(part), "{part:?} is not in:\n{out}");
    }
}

#[test]
fn a_label_stands_where_its_branch_leads() {
    let folder = Folder::new();
    let file = folder.write("k.co", code_object("gfx942", &[("k", &[END, NOP, 0xbf82_fffe])]));
    let out = wavesight(&["disasm", &file]).text();
    let lines: Vec<_> = out.lines().skip_while(|line| *line != ".L1:").collect();
    assert!(lines[1].contains("s_nop") && lines[2].ends_with("; to .L1"), "{out}");
}

#[test]
fn tsv_covers_every_byte_of_the_code() {
    let object = CodeObject::open(workspace().join(EXAMPLE)).unwrap();
    let section = object.code_sections().next().unwrap();
    let mut address = section.address;
    for row in wavesight(&["disasm", EXAMPLE, "--format", "tsv"]).text().lines() {
        let [at, size, _text] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        assert_eq!(at, format!("{address:x}"));
        address += size.parse::<u64>().unwrap();
    }
    assert_eq!(address, section.address + section.bytes.len() as u64);
}

#[test]
fn an_instruction_cut_short_is_shown_as_data() {
    let folder = Folder::new();
    let file = folder.write("k.co", code_object("gfx942", &[("k", &[END, 0xbe80_00ff])]));
    let out = wavesight(&["disasm", &file, "--format=tsv", "--kernel=k"]).text();
    assert_eq!(sizes_and_texts(&out), ["4\ts_endpgm", "4\t.long 0xbe8000ff"]);
}

#[test]
fn json_has_named_fields() {
    let json = wavesight(&["disasm", EXAMPLE, "--json"]).json();
    let function = &json["code_objects"][0]["functions"][0];
    assert_eq!((&json["schema_version"], &function["name"]), (&json!(1), &json!("gemm")));
    assert_eq!(function["kernel"]["resources"]["lds_bytes"], 10240);
    assert_eq!(function["instructions"][0]["address"], function["kernel"]["entry_address"]);
    assert_eq!(function["instructions"][0]["frames"][0]["file"], "./gemm.hip");
}

#[test]
fn a_whole_name_beats_a_part_of_one() {
    let folder = Folder::new();
    let kernels = [("_Z3addi", &[END][..]), ("add_twice", &[END]), ("scale", &[END])];
    let file = folder.write("k.co", code_object("gfx942", &kernels));
    let shown = |name| -> Vec<String> {
        let out = wavesight(&["disasm", &file, "--kernel", name]).text();
        out.lines().filter_map(|line| Some(line.strip_prefix("kernel ")?.to_owned())).collect()
    };
    assert_eq!([shown("add"), shown("_Z3addi")], [["add(int)"]; 2]);
    assert_eq!(shown("dd"), ["add(int)", "add_twice"]);
    let (_, error) = wavesight(&["disasm", &file, "--kernel", "mul"]).ends_with(1);
    assert!(error.ends_with("it has these:\n  add(int)\n  add_twice\n  scale\n"), "{error}");
}

#[test]
fn names_from_the_file_cannot_steer_the_terminal() {
    let folder = Folder::new();
    let file = folder.write("k.co", code_object("gfx942", &[("k\x1b[2J\r\nfake", &[END])]));
    let entry = CodeObject::open(&file).unwrap().kernels()[0].entry.to_string();
    let outputs = [
        wavesight(&["disasm", &file]).text(),
        wavesight(&["disasm", &file, "--kernel=absent"]).ends_with(1).1,
        wavesight(&["symbolize", &file, &entry]).ends_with(0).0,
        wavesight(&["symbolize", &file, &entry, "--data"]).text(),
    ];
    for output in outputs {
        assert!(output.contains(r"k\u{1b}[2J\r\nfake"), "{output:?}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for format in ["text", "tsv", "json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        wavesight(&["disasm", EXAMPLE, "--format", format]).stdout(Stdio::from(writer)).text();
    }
}

#[test]
fn bad_files_are_named_with_the_cause() {
    let folder = Folder::new();
    let mut future = code_object("gfx942", &[("k", &[END])]);
    future[MACHINE_ID] = 0x77;
    let cases = [
        (folder.path("absent.co"), "cannot read"),
        (folder.write("empty.co", ""), "the file is empty"),
        (folder.write("source.co", "int main() {}"), "not a code object"),
        (folder.write("future.co", future), "try --disassembler llvm"),
    ];
    for (file, cause) in cases {
        let (out, error) = wavesight(&["disasm", &file]).ends_with(1);
        assert!(out.is_empty() && error.contains(&file) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_cut_file_is_listed_with_a_warning() {
    let folder = Folder::new();
    let whole = std::fs::read(workspace().join(EXAMPLE)).unwrap();
    let file = folder.write("cut.co", &whole[..whole.len() - 100]);
    let (out, warning) = wavesight(&["disasm", &file, "--format=tsv"]).ends_with(0);
    assert_eq!(out, wavesight(&["disasm", EXAMPLE, "--format=tsv"]).text());
    assert!(warning.contains("cut.co: damaged ELF section table"), "{warning}");
}

#[test]
#[ignore = "needs clang, lld and LLVM 22"]
fn clangs_bundles_and_host_objects_hold_the_same_code() {
    let folder = Folder::new();
    let bare = link(&compile(&folder, "inlining.hip", "gfx1100", &[]), &[]);
    let kernel = |file: &str, flags: &[&str]| {
        let tsv = wavesight(&["disasm", file, "--format=tsv", "--kernel=reduce<float"])
            .args(flags)
            .text();
        sizes_and_texts(&tsv).join("\n")
    };
    let (file, expected) = (folder.path("bundle"), kernel(&bare, &[]));
    for (flag, version) in
        [("--no-offload-compress", "3"), ("--offload-compress", "2"), ("--offload-compress", "3")]
    {
        let mut clang = clang("inlining.hip");
        clang.args([
            "--offload-arch=gfx942,gfx1100",
            "--offload-device-only",
            "-c",
            flag,
            "-o",
            &file,
        ]);
        clang.env("COMPRESSED_BUNDLE_FORMAT_VERSION", version).text();
        assert_eq!(
            std::fs::read(&file).unwrap().starts_with(b"CCOB"),
            flag == "--offload-compress"
        );
        assert_eq!(kernel(&file, &["--target=gfx1100"]), expected);
    }

    // Two translation units, each with code for two GPUs.
    let launcher = folder.write("launcher.h", "extern \"C\" int hipLaunchKernel(...);");
    let units = ["a.o", "b.o"].map(|name| folder.path(name));
    for (unit, flag) in units.iter().zip(["--no-offload-compress", "--offload-compress"]) {
        let mut clang = clang("inlining.hip");
        clang.args(["--offload-arch=gfx942,gfx1100", "-fPIC", "-c", flag, "-o", unit]);
        clang
            .args(["-include", &launcher, "-fno-hip-new-launch-api", "--no-offload-new-driver"])
            .text();
    }
    let library = folder.path("libk.so");
    Command::new("ld.lld-22").args(["-shared", "-z", "muldefs", "-o", &library]).args(units).text();
    assert_eq!(kernel(&library, &["--object=3"]), expected);
    assert_eq!(wavesight(&["disasm", &library]).text().matches("\nkernel scale(").count(), 4);
    let (_, error) = wavesight(&["symbolize", &library, "--target=gfx942", "0"]).ends_with(2);
    assert!(
        error.contains("--object N:\n  2: gfx942, scale(int*, float*, int) and 2 more\n  4: "),
        "{error}"
    );
}

#[test]
#[ignore = "needs clang, lld and LLVM 22"]
fn a_wave64_kernel_has_wave64_operands_except_in_tsv() {
    let folder = Folder::new();
    let file = compile(&folder, "plain.cl", "gfx1100", &["-mwavefrontsize64"]);
    for disassembler in ["--disassembler=builtin", "--disassembler=llvm"] {
        let text = wavesight(&["disasm", &file, disassembler]).text();
        assert!(text.contains("_e32 vcc, ") && !text.contains("_e32 vcc_lo, "), "{text}");
        assert!(
            wavesight(&["disasm", &file, disassembler, "--format=tsv"])
                .text()
                .contains("_e32 vcc_lo, ")
        );
    }
}

#[test]
#[ignore = "needs clang, lld and LLVM 22"]
fn the_entry_of_a_kernel_with_preloaded_arguments_is_marked() {
    let folder = Folder::new();
    let flags = ["-mllvm", "-amdgpu-kernarg-preload-count=2"];
    let text = wavesight(&["disasm", &compile(&folder, "plain.cl", "gfx942", &flags)]).text();
    let mut after = text.lines().skip_while(|line| !line.starts_with("; waves start here"));
    assert!(after.find(|line| line.starts_with("  0x")).unwrap().starts_with("  0x100 "), "{text}");
}
