//! The fields of single tokens, and where one token ends and the next begins.

use wavesight_sqtt::{Error, Token, Tokens};

use super::trace;
use crate::support::{assert_records, token};

fn read(bytes: &str) -> Result<Vec<Token>, Error> {
    Tokens::new(&trace(bytes))?.collect()
}

fn described(bytes: &str) -> Vec<String> {
    read(bytes).unwrap().iter().map(token).collect()
}

#[track_caller]
fn assert_each(cases: &[(&str, &str)]) {
    for (bytes, expected) in cases {
        assert_eq!(described(bytes), [*expected], "{bytes}");
    }
}

#[test]
fn starts_and_ends_name_a_place() {
    assert_each(&[
        ("668d", "WAVE_END at 0 array=1 cu=5 simd=2 slot=3"),
        ("e655", "WAVE_END at 0 array=1 cu=7 simd=1 slot=5"),
        ("638d860c", "WAVE_START at 0 array=1 cu=5 simd=2 slot=3 me=1 pipe=2 count=50"),
        ("e3e7cf1f", "WAVE_START at 0 array=1 cu=15 simd=3 slot=9 me=3 pipe=3 count=127"),
        ("438d0000", "WAVE_START at 0 cu=5 simd=2 slot=3"),
        ("6c8d3412cdab", "SHADERDATA at 0 array=1 cu=5 simd=2 slot=3 value=0xabcd1234"),
    ]);
}

#[test]
fn register_writes_name_a_queue() {
    assert_each(&[
        ("62013412efbeadde", "REG at 0 engine=2 pipe=3 address=0x1234 value=0xdeadbeef"),
        ("2584bebafeca", "REG_CS at 0 pipe=1 address=66 value=0xcafebabe"),
    ]);
}

#[test]
fn a_register_write_is_from_micro_engine_1_if_its_engine_is_even() {
    let initiators = "250001000000 a50001000000 650101000000";
    let expected = "dispatch at 0 me 1 pipe 1 dispatch at 0 pipe 1 dispatch at 0 me 1 pipe 3";
    assert_records(&trace(initiators), expected);
}

#[test]
fn only_misc_has_a_long_delta() {
    assert_each(&[
        ("00b0", "MISC at 0 array=1 kind=5"),
        ("0070", "MISC at 0 array=1 kind=3"),
        ("b00a", "MISC at 684"),
        ("a075", "MISC at 360 array=1 kind=3"),
        ("0100bc9a78563412", "TIME at 0 timestamp=0x123456789abc"),
        ("1100000000000000", "TIME at 4"),
    ]);
}

#[test]
fn instruction_tokens_name_a_simd() {
    assert_each(&[
        ("ea66", "INST at 0 simd=3 slot=7 type=12"),
        ("fa7c", "INST at 4 simd=2 slot=7 type=15"),
        ("2aff", "INST at 0 simd=3 slot=9 type=31"),
        ("ab84bc9a78563412", "INST_PC at 0 simd=2 slot=5 error=1 dwords=0x123456789abc"),
        ("ab84ffffffffffff", "INST_PC at 0 simd=2 slot=5 error=1 dwords=0xffffffffffff"),
        ("4d390000", "ISSUE at 0 simd=2 statuses=57"),
        ("6dffff0f", "ISSUE at 0 simd=3 statuses=0xfffff"),
    ]);
}

#[test]
fn a_sample_has_four_counters() {
    let found = read("ae4a0690014b800c").unwrap()[0];
    let values: Vec<_> = found.fields().map(|(_, value)| value).collect();
    assert_eq!((found.name, &values[..]), ("PERF", &[1, 10, 2, 100, 200, 300, 400][..]));
}

#[test]
fn no_token_can_name_an_eleventh_slot() {
    for bytes in ["03280000", "0428", "0628", "4a01", "4b01000000000000", "0c2800000000"] {
        let error = read(bytes).unwrap_err();
        assert!(matches!(error, Error::InvalidToken { offset: 8, slot: 10, .. }), "{bytes}");
    }
}

#[test]
fn zeros_are_tokens_in_which_no_time_passes() {
    for count in [1, 16, 128] {
        assert_eq!(described(&"0000".repeat(count)), vec!["MISC at 0"; count]);
    }
}

#[test]
fn tokens_follow_each_other_without_gaps() {
    let start_and_end = ["WAVE_START at 0 cu=2 slot=1 count=10", "WAVE_END at 0 cu=2 slot=1"];
    assert_eq!(described("83048002 8604"), start_and_end);
    let loss_and_start = ["MISC at 0 array=1 kind=2", "WAVE_START at 0 cu=3 simd=1 slot=2"];
    assert_eq!(described("0050 c3480000"), loss_and_start);
    let offsets: Vec<_> = read("83048002 8604 0000").unwrap().iter().map(|it| it.offset).collect();
    assert_eq!(offsets, [8, 12, 14]);
}

#[test]
fn a_timestamp_without_a_reset_leaves_the_clock_at_zero() {
    assert_eq!(
        described("0100123456789abc 0000"),
        ["TIME at 0 timestamp=0xbc9a78563412", "MISC at 0"]
    );
}

#[test]
fn the_clock_holds_all_48_bits_of_a_timestamp() {
    let resets = "0020 0100e80300000000 0020 0100fcffffffffff 0000";
    assert_eq!(read(resets).unwrap().last().unwrap().time, (1 << 48) - 4 - 1004);
}

#[test]
fn a_token_that_is_cut_short_is_left_out() {
    assert_eq!(described("460c 01000000"), ["WAVE_END at 0 cu=1 slot=3"]);
}
