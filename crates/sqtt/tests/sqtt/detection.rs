//! Telling the generation, and what is no trace at all.

use wavesight_sqtt::{Error, Generation};

use crate::support::{decode, hex, try_decode};

fn header(first_bytes: &str) -> Vec<u8> {
    [hex(first_bytes), vec![0; 6]].concat()
}

fn error(trace: &[u8]) -> Error {
    let decoded = try_decode(trace, &mut |_| None);
    assert_eq!(decoded.deliveries, []);
    decoded.error.expect("the decode fails")
}

#[test]
fn the_first_two_bytes_give_the_generation() {
    for (bytes, generation, gfxip) in [
        ("00 80", Generation::Gfx9, 9),
        ("00 a0", Generation::Gfx9, 9),
        ("11 c0", Generation::Gfx9, 9),
        ("91 00", Generation::Gfx10, 10),
        ("11 01", Generation::Gfx10, 10),
        ("91 01", Generation::Gfx11, 11),
        ("11 02", Generation::Gfx12, 12),
        ("91 02", Generation::Mi400, 12),
    ] {
        assert_eq!(Generation::detect(&header(bytes)), Ok(generation), "{bytes}");
        assert_eq!(generation.gfxip(), gfxip);
    }
}

#[test]
fn less_than_a_header_is_too_short() {
    assert!(matches!(error(&[]), Error::TooShort { length: 0, .. }));
    assert!(matches!(error(&[0; 7]), Error::TooShort { length: 7, .. }));
}

#[test]
fn zeros_and_other_files_are_no_trace() {
    assert!(matches!(error(&[0; 8]), Error::NotATrace { .. }));
    assert!(matches!(error(b"\x7fELF\x02\x01\x01\x40"), Error::NotATrace { .. }));
}

#[test]
fn newer_hardware_is_not_taken_for_damage() {
    assert!(matches!(error(&header("00 e0")), Error::NewerGfx9 { .. }));
    assert!(matches!(error(&header("11 03")), Error::NewerVersion { version: 6, .. }));
}

#[test]
fn a_gfx9_header_needs_a_token_behind_it() {
    assert_eq!(error(&header("00 a0")), Error::HeaderOnly);
}

#[test]
fn zero_padding_holds_no_records() {
    for bytes in ["00 a0", "11 01", "91 01", "11 02", "91 02"] {
        assert_eq!(decode(&[header(bytes), vec![0; 64]].concat()).deliveries, [], "{bytes}");
    }
}
