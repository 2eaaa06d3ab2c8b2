//! Damage is named, costs only the part that it is in, and never panics.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesight_codeobj::{CodeObject, Container, ErrorKind};

use crate::build::{self, Elf, GFX942, Method};
use crate::{allocations, example};

/// Asks everything of a file, and gives all the errors and warnings.
fn complaints(file: Vec<u8>) -> Vec<String> {
    let use_all = |object: CodeObject| {
        let symbolizer = object.symbolizer();
        for section in object.code_sections() {
            for address in (section.address..).take(section.bytes.len().min(1024)).step_by(60) {
                assert!(object.code_at(address).is_some() && object.file_offset(address).is_some());
                assert!(!symbolizer.frames(address).is_empty());
                symbolizer.source_column(address);
                symbolizer.data_symbol(address).map(|symbol| symbolizer.declaration(symbol));
            }
        }
        assert!(object.kernels().iter().all(|kernel| object.code_at(kernel.address).is_some()));
        object.warnings()
    };
    let errors = match Container::from_bytes("f", file) {
        Ok(it) => {
            it.objects().flat_map(|it| it.map_or_else(|error| vec![error], use_all)).collect()
        }
        Err(error) => vec![error],
    };
    errors.iter().map(ToString::to_string).collect()
}

fn range_of(section: &str) -> Range<usize> {
    let object = CodeObject::from_bytes("f", example()).unwrap();
    let bytes = object.section(section).unwrap();
    let start = object.bytes().element_offset(&bytes[0]).unwrap();
    start..start + bytes.len()
}

/// The example with a section overwritten, but for its first `kept` bytes.
fn spoiled(section: &str, kept: usize) -> Vec<u8> {
    let mut file = example();
    file[range_of(section)][kept..].fill(0xf2);
    file
}

#[test]
fn the_damaged_part_is_named() {
    assert_eq!(complaints(example()), [""; 0]);
    let parts = [
        (".debug_info", 0, "DWARF"),
        (".debug_info", 12, "DWARF"),
        (".debug_info", 60, "DWARF"),
        (".debug_abbrev", 0, "DWARF"),
        (".debug_line", 0, "DWARF"),
        (".debug_line", 100, "DWARF"),
        (".note", 0, "metadata note"),
        (".symtab", 0, "ELF symbol table"),
    ];
    for (section, kept, part) in parts {
        let found = complaints(spoiled(section, kept));
        let named = |message: &String| message.starts_with(&format!("f: damaged {part}"));
        assert!(found.iter().any(named), "{section} after {kept} bytes: {found:?}");
    }
}

#[test]
fn lines_outlive_damage_to_the_functions() {
    let object = CodeObject::from_bytes("f", spoiled(".debug_info", 60)).unwrap();
    let frames = object.symbolizer().frames(object.kernels()[0].entry);
    assert!(frames[0].to_string().starts_with("gemm at ./gemm.hip:"), "{frames:?}");
}

#[test]
fn a_cut_file_keeps_the_code_before_the_cut() {
    let text = range_of(".text");
    let object = CodeObject::from_bytes("f", example()[..text.start + 100].to_vec()).unwrap();
    assert_eq!(object.code_sections().next().unwrap().bytes, &example()[text][..100]);
    assert!(object.warnings().iter().any(|it| it.to_string().contains("cut short")));
}

#[test]
fn every_cut_is_noticed() {
    let file = example();
    for length in (0..file.len()).step_by(7) {
        assert_ne!(complaints(file[..length].to_vec()), [""; 0], "{length}");
    }
}

#[test]
fn a_debug_section_of_absurd_size_is_refused() {
    let mut elf = Elf::gpu(GFX942);
    elf.code(".text", &[0; 4]);
    elf.compressed(".debug_info", 1 << 50, &build::compress(Method::Zlib, b"x"));
    let object = CodeObject::from_bytes("f", elf.finish()).unwrap();
    let (_, largest) = allocations::largest(|| object.symbolizer().frames(0));
    assert_eq!(object.warnings()[0].kind(), ErrorKind::TooLarge);
    assert!(largest < 4096, "{largest}");
}

fn packaged(form: u8) -> Vec<u8> {
    let small = || build::bundle(&[("gfx942", build::bare(GFX942, &[0; 16]))]);
    match form {
        0 => build::host_program(&[small(), small()]),
        1 => small(),
        2 => build::compressed(2, Method::Zlib, &small()),
        3 => build::compressed(3, Method::Zstd, &small()),
        _ => example(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_damage_ends_in_an_answer_or_a_message_that_names_the_file(
        form in 0..12u8,
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), prop_oneof![Just(0), Just(0xff), any::<u8>()], 1..9usize),
            1..12,
        ),
    ) {
        let mut file = packaged(form);
        for (place, byte, count) in edits {
            let start = place.index(file.len());
            file[start..].iter_mut().take(count).for_each(|old| *old = byte);
        }
        for message in complaints(file) {
            prop_assert!(message.starts_with("f: ") || message.starts_with("f ("), "{}", message);
        }
    }
}
