//! `--disassembler llvm` and `comgr`, with a stand-in library and with the real ones.

use std::process::Command;

use super::toolchain::{compile, link};
use super::{
    EXAMPLE, Folder, MACHINE_ID, Run, code_object, fixtures, sizes_and_texts, wavesight, workspace,
};

const END: u32 = 0xbf81_0000;

fn fake_llvm(folder: &Folder) -> String {
    let library = folder.path("libfake.so");
    let source = fixtures().join("fake_llvm.c");
    Command::new("cc").args(["-shared", "-fPIC", "-w", "-o", &library]).arg(source).text();
    library
}

/// One kernel `k`, with a machine id and no metadata to name it.
fn for_machine(machine_id: u8, words: &[u32]) -> Vec<u8> {
    let mut elf = code_object("gfx942", &[("k", words)]);
    elf[MACHINE_ID] = machine_id;
    if let Some(key) = elf.windows(13).position(|key| key == b"amdhsa.target") {
        elf[key] = b'_';
    }
    elf
}

fn tsv(file: &str, library: &str) -> Command {
    wavesight(&["disasm", file, "--format=tsv", "--disassembler", library])
}

fn comgr() -> String {
    std::env::var("WAVESIGHT_COMGR").expect("set WAVESIGHT_COMGR to the path of libamd_comgr")
}

#[test]
fn a_crash_costs_one_word_of_a_gpu_that_only_the_library_knows() {
    let folder = Folder::new();
    let words = [0x0104, 0xcc, 0xcc, 0x0208, 0, 0x0300, 0x0404, 0x0508];
    let file = folder.write("k.co", for_machine(0x50, &words));
    let mut command = tsv(&file, "llvm");
    let (out, warning) =
        command.arg("--kernel=k").env("WAVESIGHT_LLVM", fake_llvm(&folder)).ends_with(0);
    let expected = [
        "4\tv_new 1",
        "4\t.long 0x000000cc",
        "4\t.long 0x000000cc",
        "8\tv_new 2",
        "4\t.long 0x00000300",
        "4\tv_new 4",
        "4\t.long 0x00000508",
    ];
    assert_eq!(sizes_and_texts(&out), expected);
    assert!(warning.contains("rejected 4 words"), "{warning}");
}

#[test]
fn instructions_may_cross_from_one_batch_to_the_next() {
    let folder = Folder::new();
    let file = folder.write("k.co", for_machine(0x50, &[0x070c, 0, 0].repeat(5000)));
    let out = tsv(&file, "llvm").arg("--kernel=k").env("WAVESIGHT_LLVM", fake_llvm(&folder)).text();
    assert_eq!(sizes_and_texts(&out), ["12\tv_new 7"; 5000]);
}

#[test]
fn a_library_that_is_missing_or_too_old_is_named() {
    let folder = Folder::new();
    let fake = fake_llvm(&folder);
    let cases = [
        ("llvm", "WAVESIGHT_LLVM", &*fake, "libfake.so does not know gfx942"),
        ("llvm", "WAVESIGHT_LLVM", &folder.path("absent.so"), "absent.so"),
        ("comgr", "WAVESIGHT_COMGR", &fake, "amd_comgr_create_data"),
    ];
    for (library, variable, file, cause) in cases {
        let (_, error) = tsv(EXAMPLE, library).env(variable, file).ends_with(1);
        assert!(error.contains(cause) && error.contains(variable), "{error}");
    }
}

/// The instructions as `llvm-objdump` prints them, but for its comments.
fn objdump(file: &str) -> Vec<String> {
    let listing = Command::new("llvm-objdump-22").args(["-dz", file]).text();
    let texts = listing.lines().filter_map(|line| line.strip_prefix('\t')?.split_once("//"));
    texts.map(|(text, _)| text.trim_end().to_owned()).collect()
}

fn texts(tsv: &str) -> Vec<&str> {
    tsv.lines().map(|row| row.rsplit('\t').next().unwrap()).collect()
}

#[test]
#[ignore = "needs clang, lld, LLVM 22 and comgr"]
fn both_libraries_agree_with_objdump() {
    let folder = Folder::new();
    // gfx803 stands for any GPU that the libraries know and the built-in tables do not.
    for gpu in ["gfx803", "gfx942", "gfx1100"] {
        let file = link(&compile(&folder, "plain.cl", gpu, &[]), &[]);
        let expected = objdump(&file);
        assert!(expected.len() > 20, "{expected:?}");
        assert_eq!(texts(&tsv(&file, "llvm").text()), expected, "{gpu}");

        // comgr has another version of LLVM inside, which prints some operands differently.
        let out = tsv(&file, "comgr").env("WAVESIGHT_COMGR", comgr()).text();
        let mnemonic = |text: &str| text.split(' ').next().unwrap().to_owned();
        let found: Vec<_> = texts(&out).into_iter().map(mnemonic).collect();
        assert_eq!(found, expected.iter().map(|it| mnemonic(it)).collect::<Vec<_>>(), "{gpu}");
    }
}

#[test]
#[ignore = "needs LLVM 22 and comgr"]
fn a_machine_id_is_enough_for_a_library_that_knows_it() {
    let folder = Folder::new();
    for library in ["llvm", "comgr"] {
        let run = |machine_id, status| {
            let file = folder.write("k.co", for_machine(machine_id, &[END]));
            tsv(&file, library).arg("--kernel=k").env("WAVESIGHT_COMGR", comgr()).ends_with(status)
        };
        assert_eq!(texts(&run(0x2a, 0).0), ["s_endpgm"]);
        assert!(run(0xee, 1).1.contains("does not know GPU machine id 0xee"));
        assert!(run(0x50, 1).1.contains("does not know gfx1310"));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_words_that_crash_llvm_are_read_by_the_built_in_tables() {
    let folder = Folder::new();
    let (sdwa, mtbuf) = ([0x0200_00f9, 0x0606_0700], [0xe96d_2e3e, 0xff72_0bc4]);
    for (gpu, [first, second]) in [("gfx950", sdwa), ("gfx942", mtbuf)] {
        let file = folder.write("k.co", code_object(gpu, &[("k", &[END, first, second, END])]));
        let (out, warning) = tsv(&file, "llvm").arg("--kernel=k").ends_with(0);
        assert_eq!(out, tsv(&file, "builtin").arg("--kernel=k").text());
        assert!(warning.contains("rejected 1 word;"), "{warning}");
    }
}

/// The example capture, as if from a GPU that the metadata names and the tables do not know.
fn capture_of_new_gpu(folder: &Folder) -> String {
    let example = workspace().join(EXAMPLE);
    // Code objects are also sought in a capture's parent, which must not be the shared folder.
    std::fs::create_dir(folder.path("capture")).unwrap();
    for entry in std::fs::read_dir(example.parent().unwrap()).unwrap().map(Result::unwrap) {
        let mut contents = std::fs::read(entry.path()).unwrap_or_default();
        if contents.starts_with(b"\x7fELF") {
            contents[MACHINE_ID] = 0xee;
        }
        folder.write(&format!("capture/{}", entry.file_name().display()), contents);
    }
    folder.path("capture")
}

#[cfg(unix)]
#[test]
fn the_variants_of_a_ranking_share_one_process() {
    let folder = Folder::new();
    let mut compare = Command::new("sh");
    compare.args(["-c", r#"ulimit -n 32 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_wavesight")]);
    compare.args(["compare", "--json", "--disassembler=llvm"]).args(["examples/gemm"; 20]);
    compare.current_dir(workspace()).env("WAVESIGHT_LLVM", fake_llvm(&folder));
    // The library does not know the GPU, so none is ranked, but each is opened and has a kernel.
    let ranking: serde_json::Value = serde_json::from_str(&compare.ends_with(1).0).unwrap();
    let variants = ranking["kernels"][0]["variants"].as_array().unwrap();
    assert_eq!(variants.iter().filter(|one| one["kernel"].is_string()).count(), 20, "{ranking}");
}

#[test]
fn check_says_when_the_library_does_not_know_the_gpu() {
    let folder = Folder::new();
    let mut check = wavesight(&["check", "examples/gemm", "--disassembler=llvm"]);
    let (out, _) = check.env("WAVESIGHT_LLVM", fake_llvm(&folder)).ends_with(3);
    let unwrapped = out.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(unwrapped.contains("does not know gfx942"), "{out}");
}

#[test]
#[ignore = "needs LLVM 22 and comgr"]
fn a_capture_of_a_gpu_that_only_the_library_knows_is_placed_in_full() {
    let folder = Folder::new();
    let capture = capture_of_new_gpu(&folder);
    assert!(wavesight(&["check", &capture]).ends_with(3).0.contains("machine id 0xee"));
    let csv = |capture: &str, library: &str| {
        let (output, file) = (Folder::new(), "stats.csv");
        let mut export =
            wavesight(&["export", capture, "--format=stats-csv", "--disassembler", library]);
        export.args(["-o", &output.path(file)]).env("WAVESIGHT_COMGR", comgr()).ends_with(0);
        std::fs::read_to_string(output.path(file)).unwrap()
    };
    let figures = |csv: &str| -> Vec<String> {
        csv.lines().map(|row| row.rsplitn(6, ',').take(5).collect()).collect()
    };
    let expected = figures(&csv("examples/gemm", "builtin"));
    for library in ["llvm", "comgr"] {
        let found = csv(&capture, library);
        assert!(found.contains("v_mfma_f32_16x16x16"), "{found}");
        assert_eq!(figures(&found), expected, "{library}");
    }

    let report = wavesight(&["report", &capture, "--json", "--disassembler=llvm"]).json();
    let dispatch = &report["dispatches"][0];
    assert!(dispatch["instructions"].as_u64() > Some(0) && dispatch["unplaced_instructions"] == 0);
}
