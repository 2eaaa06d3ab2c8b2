//! Addresses, sections and symbols.

use wavesight_codeobj::CodeObject;

use crate::build::{Elf, FUNCTION, GFX942, NO_TYPE, OBJECT};

fn name_at(object: &CodeObject, address: u64) -> Option<&str> {
    object.function_at(address).map(|function| &*function.name)
}

#[test]
fn a_linked_objects_addresses_are_not_its_file_offsets() {
    let object = CodeObject::from_bytes("f", crate::example()).unwrap();
    let text = object.code_sections().next().unwrap();
    let offset = object.file_offset(text.address + 8).unwrap();
    assert_eq!(offset, text.address + 8 - 0x1000);
    assert!(
        object.bytes()[offset as usize..].starts_with(object.code_at(text.address + 8).unwrap())
    );
    assert_eq!(object.section(".text"), Some(text.bytes));
    for outside in [0, text.address - 1, text.address + text.bytes.len() as u64, u64::MAX] {
        assert_eq!(object.code_at(outside), None);
    }
}

#[test]
fn the_sections_of_a_relocatable_object_follow_one_another() {
    let mut elf = Elf::gpu(GFX942);
    elf.code(".text", &[]);
    let (a, b) = (elf.code(".text.a", &[1; 8]), elf.code(".text.b", &[2; 8]));
    elf.symbol("a", FUNCTION, a, 0, 8);
    elf.symbol("b", FUNCTION, b, 0, 8);
    let object = CodeObject::from_bytes("f", elf.finish()).unwrap();
    assert_eq!([0, 8, 256].map(|at| name_at(&object, at)), [Some("a"), None, Some("b")]);
    assert_eq!(object.code_at(260), Some(&[2; 4][..]));
}

#[test]
fn code_is_not_named_after_data_at_the_same_offset() {
    let mut elf = Elf::gpu(GFX942);
    let (text, data) = (elf.code(".text", &[0; 32]), elf.data(".rodata", &[0; 64]));
    elf.symbol("k", FUNCTION, text, 0, 32);
    elf.symbol("table", OBJECT, data, 0, 64);
    elf.symbol("k.kd", OBJECT, data, 0, 64);
    let object = CodeObject::from_bytes("f", elf.finish()).unwrap();
    let symbolizer = object.symbolizer();
    assert_eq!(symbolizer.frames(0)[0].to_string(), "k at ??:0:0");
    assert_eq!(symbolizer.frames(32)[0].to_string(), "?? at ??:0:0");
    assert_eq!(symbolizer.data_symbol(63).unwrap().name, "table");
    assert_eq!(symbolizer.data_symbol(64), None);
}

#[test]
fn assembly_needs_no_sizes_and_its_labels_are_not_functions() {
    let mut elf = Elf::gpu(GFX942);
    let text = elf.code(".text", &[0; 64]);
    elf.symbol("replaced", FUNCTION, text, 0, 4);
    elf.symbol("first", FUNCTION, text, 0, 0);
    elf.symbol("loop", NO_TYPE, text, 8, 0);
    elf.symbol("second", FUNCTION, text, 32, u64::MAX);
    elf.symbol("nowhere", FUNCTION, text, 64, 4);
    let object = CodeObject::from_bytes("f", elf.finish()).unwrap();
    let functions: Vec<_> = object.functions().iter().map(|it| (&*it.name, it.size)).collect();
    assert_eq!(functions, [("first", 32), ("second", 32)]);
    assert_eq!((name_at(&object, 12), &*object.labels()[0].name), (Some("first"), "loop"));
}
