//! Any `ui_output` folder gives a report, which says what was lost.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use wavesight_fuzz::capture::assert_damage_is_reported;
use wavesight_fuzz::input::{UI_FILES, files};

fuzz_target!(|input: &[u8]| assert_damage_is_reported(UI_FILES, files(input)));

const EXTREMES: [i128; 13] = [
    0,
    1,
    -1,
    4,
    33,
    255,
    65_535,
    i32::MAX as i128,
    i32::MIN as i128,
    u32::MAX as i128,
    i64::MAX as i128,
    i64::MIN as i128,
    u64::MAX as i128,
];

// Changing bytes mostly breaks the syntax, so every second mutation replaces a number.
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let seed = seed as usize;
    let is_numeric = |index: &usize| data[*index].is_ascii_digit() || data[*index] == b'-';
    let from = (seed / 64) % size.max(1);
    let start =
        (from.max(1)..size).find(|index| is_numeric(index) && b"[,:".contains(&data[index - 1]));
    let Some(start) = start.filter(|_| seed.is_multiple_of(2)) else {
        return fuzzer_mutate(data, size, max_size);
    };
    let end = (start..size).find(|index| !is_numeric(index)).unwrap_or(size);
    let number = EXTREMES[seed / 2 % EXTREMES.len()].to_string();
    let changed = [&data[..start], number.as_bytes(), &data[end..size]].concat();
    let size = changed.len().min(max_size);
    data[..size].copy_from_slice(&changed[..size]);
    size
});
