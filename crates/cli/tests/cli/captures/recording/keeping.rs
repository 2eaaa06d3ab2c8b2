//! The folder that is left.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;

use super::*;

#[test]
fn a_recording_is_flat_and_has_its_source_wherever_it_goes() {
    let bench = Bench::with_example(PLAIN);
    bench.record(0, &[]);
    let names = [
        "PID_4001_shader_engine_0_3.att",
        "PID_agent_info.csv",
        "PID_gfx942_code_object_id_1.out",
        "PID_kernel_trace.csv",
        "sources",
        "wavesight-recording.json",
    ];
    assert_eq!(bench.names("recording-1"), names);
    assert_eq!(bench.names("."), ["gemm.hip", "recording-1"]);

    let elsewhere = Lab::new();
    elsewhere.rename(bench.lab.path("recording-1"), "moved");
    let annotate = || elsewhere.run(0, &["annotate", "moved", "--by", "line"]).out;
    assert_mentions(annotate(), &["__builtin_amdgcn_s_barrier"]);
    elsewhere.remove("moved/sources/source_0_gemm.hip");
    assert!(!annotate().contains("__builtin_amdgcn_s_barrier"));
}

#[test]
fn a_manifest_cannot_pass_off_another_file_as_a_copy() {
    use wavesight_capture::{Audience, Capture, CompiledFile, Options, SourceFinder};
    let bench = Bench::new(PLAIN);
    bench.record(0, &[]);
    let lab = &bench.lab;
    let shares = |copy: &str| {
        let mut manifest = bench.manifest();
        manifest["sources"]["/gone/k.py"] = copy.into();
        lab.write(MANIFEST, manifest.to_string());
        let capture = Capture::open(&[lab.path("recording-1")], &Options::default()).unwrap();
        let mut file = CompiledFile::default();
        file.path = "/gone/k.py".into();
        SourceFinder::new(&capture.runs()[0], &[], Audience::Others).find(&file).is_ok()
    };
    lab.write("recording-1/sources/source_0_k.py", "copied");
    lab.write("private/source_0_k.py", "private");
    assert!(shares("source_0_k.py"));
    assert!(!shares("../../private/source_0_k.py"));
    fs::remove_dir_all(lab.path("recording-1/sources")).unwrap();
    std::os::unix::fs::symlink(lab.path("private"), lab.path("recording-1/sources")).unwrap();
    assert!(!shares("source_0_k.py"));
}

#[test]
fn a_source_file_that_was_edited_is_named_and_not_copied() {
    let bench = Bench::with_example(PLAIN);
    bench.lab.edit("gemm.hip", |text| text.insert(0, b'\n'));
    assert_mentions(bench.record(0, &[]).err, &["gemm.hip is not in the recording", "MD5"]);
    assert!(!bench.lab.path("recording-1/sources").exists());
}

#[test]
fn no_variable_or_argument_is_stored() {
    let bench = Bench::new(PLAIN);
    let mut command = bench.bare_command(&["--", "env", "TOKEN=hunter2", "sh"]);
    finish(0, command.arg(bench.rig.path("program")).arg("--key=hunter2").env("KEY", "hunter2"));
    assert_eq!(bench.manifest()["program"], "env");
    for entry in fs::read_dir(bench.lab.path("recording-1")).unwrap() {
        assert!(
            !String::from_utf8_lossy(&bench.lab.read(entry.unwrap().path())).contains("hunter")
        );
    }
}

#[test]
fn nothing_is_replaced() {
    let bench = Bench::new(PLAIN);
    bench.record(0, &[]);
    let first = bench.manifest();
    bench.record(0, &["--launch", "1"]);
    assert_eq!(bench.names("."), ["recording-1", "recording-2"]);
    assert_mentions(bench.record(1, &["-o", "recording-1"]).err, &["exists already"]);
    assert_eq!((bench.runs().len(), bench.manifest()), (4, first));

    bench.program(&format!("mkdir -p late; echo mine >late/file; {PLAIN}"));
    let err = bench.record(1, &["-o", "late"]).err;
    assert_mentions(err, &["cannot put the recording there", "the traces so far are in"]);
    assert_eq!(bench.names("late"), ["file"]);
}

#[test]
fn neither_a_key_in_the_path_nor_a_change_of_folder_sends_files_astray() {
    let bench = Bench::new(&format!("cd /; {PLAIN}"));
    bench.record(0, &["-o", "a %pid%/b"]);
    assert_eq!([bench.names("."), bench.names("a %pid%")], [["a %pid%"], ["b"]]);
    assert_eq!(fs::read_dir(bench.rig.path("tmp")).unwrap().count(), 0);
}

#[test]
fn the_decoder_loads_and_finds_nothing() {
    type Pointer = *const c_void;
    type Parse = extern "C" fn(Pointer, Pointer, Pointer, Pointer) -> c_int;
    type Describe = extern "C" fn(c_int) -> *const c_char;

    let bench = Bench::new(PLAIN);
    bench.record(0, &[]);
    // SAFETY: the library is ours, runs nothing when it is loaded, and has functions of these types.
    unsafe {
        let library = libloading::Library::new(bench.rig.path("decoder.so")).unwrap();
        let name = |end| format!("rocprof_trace_decoder_{end}").into_bytes();
        let parse = library.get::<Parse>(&name("parse_data")).unwrap();
        assert_eq!(parse(null(), null(), null(), null()), 0);
        for end in ["get_info_string", "get_status_string"] {
            let text = CStr::from_ptr(library.get::<Describe>(&name(end)).unwrap()(0));
            assert_mentions(text.to_string_lossy(), &["Wavesight"]);
        }
        library.get::<Pointer>(&name("get_version")).unwrap();
    }
}

#[test]
fn a_code_object_that_cannot_be_read_is_kept_all_the_same() {
    let bench = Bench::new(PLAIN);
    bench.rig.edit("gpu/code.out", |elf| elf.truncate(100));
    assert_mentions(bench.record(3, &[]).out, &["code_object_id_1.out"]);
    let objects = bench.names("recording-1").into_iter().filter(|name| name.ends_with(".out"));
    assert_eq!(Vec::from_iter(objects), ["PID_gfx942_code_object_id_1.out"]);
    assert_eq!(bench.runs().len(), 2);
}
