//! Sizes, classes and branch targets, also of words that are no instruction.

use fastrand::Rng;
use wavesight_isa::{Disassembler, MAX_INSTRUCTION_BYTES, Target};
use wavesight_sqtt::{Class, Line};

/// Reads `dwords` with more code after them.
fn read(target: &str, dwords: &[u32]) -> (Line, String) {
    let code: Vec<u8> =
        dwords.iter().chain(&[0; 5]).flat_map(|dword| dword.to_le_bytes()).collect();
    let (disassembler, mut text) =
        (Disassembler::new(Target::from_name(target).unwrap()), String::new());
    disassembler.write_text(&code, &mut text);
    (disassembler.line(&code).unwrap(), text)
}

#[test]
fn branches_have_targets() {
    assert_eq!(read("gfx942", &[0xbf84ff91]).0, Line::branch(-111));
    assert_eq!(read("gfx1201", &[0xbfa00005]).0, Line::branch(5));
    // `s_cbranch_join` takes its target from a register.
    assert_eq!(read("gfx900", &[0xbe802e02]).0, Line::new(4, Class::Branch));
}

#[test]
fn a_wait_on_the_null_register_is_immediate() {
    assert_eq!(read("gfx1100", &[0xbc7c0000]).0.class, Class::Immediate);
    assert_eq!(read("gfx1100", &[0xbc7d0000]).0.class, Class::RegisterWait);
    assert_eq!(read("gfx1030", &[0xbbfd0000]).0.class, Class::Immediate);
}

#[test]
fn only_a_used_source_brings_a_literal() {
    assert_eq!(read("gfx1030", &[0xbe8003ff]).0.size, 8);
    // `s_getpc_b64`
    assert_eq!(read("gfx1030", &[0xbe801fff]).0.size, 4);
}

#[test]
fn an_unknown_opcode_has_the_size_and_class_of_its_format() {
    let cases: &[(&str, &[u32], u32, Class, &str)] = &[
        ("gfx942", &[0xbe80feff], 8, Class::Salu, "s_unknown"),
        ("gfx942", &[0xbfff0000], 4, Class::Immediate, "s_unknown"),
        ("gfx942", &[0xc3fc0000], 8, Class::Smem, "s_load_unknown"),
        ("gfx942", &[0x7e01fcf9], 8, Class::Valu, "v_unknown"),
        ("gfx942", &[0xddfc0000], 8, Class::Flat, "flat_unknown"),
        ("gfx942", &[0xfc000000], 4, Class::Unknown, "unknown"),
        ("gfx1030", &[0xf1fc0007], 20, Class::Vmem, "image_unknown"),
        ("gfx1100", &[0xd7ff0000, 0xfa], 12, Class::Valu, "v_unknown"),
        ("gfx1100", &[0xdb040000], 8, Class::Lds, "ds_unknown"),
        ("gfx1250", &[0x7e01fcfe], 12, Class::Valu, "v_unknown"),
        ("gfx1250", &[0xc43fc000], 12, Class::Vmem, "buffer_unknown"),
        ("gfx1250", &[0xccfe0000, 0x1fe00], 12, Class::Valu, "v_unknown"),
        ("gfx1250", &[0xcffff000], 12, Class::Valu, "v_unknown"),
        ("gfx1250", &[0xee3fc000], 12, Class::Vmem, "global_unknown"),
        ("gfx1250", &[0xcc350000, 0, 0xccfe0000], 16, Class::Valu, "v_unknown"),
    ];
    for &(target, dwords, size, class, mnemonic) in cases {
        let (line, text) = read(target, dwords);
        assert_eq!(line, Line::new(size, class), "{target}: {text}");
        assert!(text.starts_with(&format!("{mnemonic} {:#010x}", dwords[0])), "{target}: {text}");
    }
}

#[test]
fn any_bytes_give_a_line_and_a_text_that_agree() {
    let mut rng = Rng::with_seed(1);
    for target in Target::all() {
        for _ in 0..4000 {
            let disassembler = Disassembler::new(target).with_wave64(rng.bool());
            let mut code: [u8; 32] = std::array::from_fn(|_| match rng.u8(..4) {
                // The codes of literals and extension words.
                0 => rng.u8(249..),
                _ => rng.u8(..),
            });
            // Half of all first bytes would be VOP2.
            code[3] |= rng.u8(..) & 0xc0;

            let mut text = String::new();
            let size = disassembler.write_text(&code, &mut text).unwrap() as usize;
            let line = disassembler.line(&code).unwrap();
            let context = || format!("{target}: {code:02x?}: {text}");
            assert!(size == line.size as usize && size.is_multiple_of(4), "{}", context());
            assert!((4..=MAX_INSTRUCTION_BYTES).contains(&size), "{}", context());
            if !text.starts_with("s_unknown") {
                let class = Line::from_text(&text, line.size, target.generation()).class;
                assert_eq!(line.class, class, "{}", context());
            }

            let mut again = String::new();
            assert_eq!(disassembler.line(&code[..rng.usize(..size)]), None, "{}", context());
            assert_eq!(disassembler.write_text(&code[..size - 1], &mut again), None);
            disassembler.write_text(&code[..size], &mut again);
            assert_eq!(again, text, "only the instruction's own bytes count; {}", context());
        }
    }
}

#[test]
fn a_load_of_scales_may_stand_alone() {
    let (line, text) = read("gfx1250", &[0xcc350000, 0x04020501, 0xcc0f4000, 0x18020100]);
    assert_eq!((line.size, &*text), (8, "v_wmma_ld_scale_paired_b32 v1, v2"));
}

#[test]
fn a_cut_scaled_instruction_is_not_taken_for_its_first_half() {
    let code = [0xd3ac0000_u32, 0x00020501, 0xd3ad0800, 0x04020100].map(u32::to_le_bytes);
    let disassembler = Disassembler::new(Target::from_name("gfx950").unwrap());
    assert_eq!(disassembler.line(code.as_flattened()), Some(Line::new(16, Class::ScaledMatrix)));
    assert_eq!(disassembler.line(code[..3].as_flattened()), None);
}
