//! Paths, URIs, bundles and host programs.

use wavesight_codeobj::{CodeObject, Container, ErrorKind};

use crate::allocations;
use crate::build::{self, Elf, GFX900, GFX942, GFX1100, Method, bare, bundle, compressed};

/// Each object's target, or the error in its place.
fn contents(file: Vec<u8>) -> Vec<String> {
    let container = Container::from_bytes("f", file).unwrap();
    let describe = |object: CodeObject| object.target_name().into_owned();
    container.objects().map(|it| it.map_or_else(|error| error.to_string(), describe)).collect()
}

fn one(gpu: &str, machine: u8) -> Vec<u8> {
    bundle(&[(gpu, bare(machine, &[1; 8]))])
}

fn two() -> Vec<u8> {
    bundle(&[("gfx942:xnack-", bare(GFX942, &[1; 4])), ("gfx1100", bare(GFX1100, &[2; 4]))])
}

#[test]
fn a_bundle_with_one_code_object_opens_like_a_bare_one() {
    let object = CodeObject::from_bytes("f", one("gfx942", GFX942)).unwrap();
    assert_eq!(object.name(), "f (hipv4-amdgcn-amd-amdhsa--gfx942)");
    assert_eq!(object.code_at(4), Some(&[1; 4][..]));
}

#[test]
fn a_bundle_with_several_is_not_guessed_at() {
    let error = CodeObject::from_bytes("f", two()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Ambiguous);
    assert_eq!(error.to_string(), "f: holds 2 code objects, for gfx1100, gfx942");
}

#[test]
fn the_elf_header_names_the_target_and_not_the_bundle() {
    assert_eq!(contents(one("gfx1100", GFX900)), ["gfx900"]);
}

#[test]
fn every_version_and_method_of_compression_is_read() {
    for version in 1..=3 {
        for method in [Method::Zlib, Method::Zstd] {
            let found = contents(compressed(version, method, &two()));
            assert_eq!(found, ["gfx942", "gfx1100"], "{version} {method:?}");
        }
    }
}

#[test]
fn a_host_program_yields_the_bundles_of_every_translation_unit() {
    let units = [
        two(),
        compressed(1, Method::Zlib, &one("gfx900", GFX900)),
        compressed(3, Method::Zstd, &one("gfx942", GFX942)),
    ];
    assert_eq!(contents(build::host_program(&units)), ["gfx942", "gfx1100", "gfx900", "gfx942"]);
}

#[test]
fn a_signature_inside_a_code_object_is_not_a_bundle() {
    let mut outer = bundle(&[("gfx942", bare(GFX942, &[0; 8192]))]);
    let inner = one("gfx900", GFX900);
    outer[4096..][..inner.len()].copy_from_slice(&inner);
    assert_eq!(contents(build::host_program(&[outer])), ["gfx942"]);
}

#[test]
fn a_damaged_bundle_does_not_cost_the_others() {
    let mut bad_hash = compressed(2, Method::Zstd, &two());
    bad_hash[16] ^= 1;
    let mut bad_count = two();
    bad_count[24] = 200;
    let units = [bad_hash, one("gfx900", GFX900), bad_count, one("gfx942", GFX942)];
    let found = contents(build::host_program(&units));
    assert_eq!(found.len(), 4, "{found:?}");
    let checksum = "f: damaged compressed offload bundle: its contents do not match its checksum";
    assert_eq!([&found[0], &found[1], &found[3]], [checksum, "gfx900", "gfx942"]);
    assert!(found[2].starts_with("f (bundle 3): damaged offload bundle: its header"), "{found:?}");
}

#[test]
fn a_cut_bundle_keeps_the_entries_before_the_cut() {
    let mut file = two();
    file.pop();
    let found = contents(file);
    assert_eq!(found[0], "gfx942");
    assert!(found[1].contains("gfx1100): damaged offload bundle: "), "{found:?}");
}

#[test]
fn a_false_size_is_never_allocated() {
    let claims = [
        (u64::MAX, ErrorKind::TooLarge, "the limit is 8 GiB"),
        (1 << 40, ErrorKind::TooLarge, "the limit is 8 GiB"),
        (1 << 32, ErrorKind::Damaged, "cannot expand to the 4294967296 that it claims"),
        (200_000, ErrorKind::Damaged, "claims to expand to 200000 bytes, but gives "),
        (10, ErrorKind::Damaged, "claims to expand to 10 bytes, but gives more"),
    ];
    for (claimed, kind, message) in claims {
        for method in [Method::Zlib, Method::Zstd] {
            let file = build::compressed_claiming(claimed, 3, method, &two());
            let (result, largest) = allocations::largest(|| CodeObject::from_bytes("f", file));
            let error = result.unwrap_err();
            assert!(error.kind() == kind && error.to_string().contains(message), "{error}");
            let bound = if claimed >= 1 << 32 { 1024 } else { 200_000 };
            assert!(largest < bound, "{claimed} {method:?}: allocated {largest}");
        }
    }
}

#[test]
fn what_is_not_a_code_object_is_told_apart_from_what_is_damaged_or_new() {
    let cases = [
        (vec![], ErrorKind::NotCodeObject, "empty"),
        (b"kernel void f() {}".to_vec(), ErrorKind::NotCodeObject, "neither an ELF file nor"),
        (b"BC\xc0\xde".to_vec(), ErrorKind::NotCodeObject, "LLVM bitcode"),
        (Elf::x86().finish(), ErrorKind::NotCodeObject, "no .hip_fatbin section"),
        (bundle(&[]), ErrorKind::NotCodeObject, "no GPU code"),
        (bare(GFX942, &[])[..40].to_vec(), ErrorKind::Damaged, "ELF header: it ends after 40"),
        (compressed(4, Method::Zstd, &two()), ErrorKind::Unsupported, "unknown version 4"),
    ];
    for (file, kind, message) in cases {
        let error = CodeObject::from_bytes("f", file).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(message), "{error:?}");
    }
}

#[test]
fn a_uri_names_a_part_of_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let elf = bare(GFX942, &[7; 4]);
    std::fs::write(folder.path().join("my lib#1.so"), [&[0; 64], &elf[..], &[9; 3]].concat())
        .unwrap();
    let open = |items: &str| {
        CodeObject::open(format!("file://{}/my%20lib%231.so#{items}", folder.path().display()))
    };
    assert_eq!(open(&format!("offset=0x40&size={}", elf.len())).unwrap().bytes(), elf);
    assert_eq!(open("offset=0100").unwrap().bytes().len(), elf.len() + 3);
    for past_the_end in ["offset=64&size=99999", "offset=99999", "offset=0xffffffffffffffff&size=2"]
    {
        assert_eq!(open(past_the_end).unwrap_err().kind(), ErrorKind::Uri);
    }
}

#[test]
fn reading_copies_what_a_path_or_uri_names() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "0123456789").unwrap();
    let read =
        |items: &str| wavesight_codeobj::read(format!("file://{}#{items}", file.path().display()));
    assert_eq!(wavesight_codeobj::read(&file).unwrap(), b"0123456789");
    assert_eq!(read("offset=2&size=3").unwrap(), b"234");
    assert_eq!(read("offset=10").unwrap(), b"");
    for past_the_end in ["offset=11", "offset=8&size=3", "offset=1&size=0xffffffffffffffff"] {
        assert_eq!(read(past_the_end).unwrap_err().kind(), ErrorKind::Uri);
    }
}

#[test]
fn what_cannot_be_opened_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("memory://42#offset=0x1000&size=64", ErrorKind::Uri, "memory of the traced process"),
        ("ftp://x/y.co", ErrorKind::Uri, "unknown URI scheme \"ftp\""),
        ("file:///absent#size=0", ErrorKind::NotCodeObject, "empty"),
        ("absent.co", ErrorKind::Io, "absent.co: cannot read: "),
        (folder.path().to_str().unwrap(), ErrorKind::Io, "a directory"),
    ];
    for (location, kind, message) in cases {
        let error = CodeObject::open(location).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(message), "{error:?}");
    }
}
