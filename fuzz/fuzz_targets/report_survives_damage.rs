//! Any traces with any code object give a report, which says what was lost.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_fuzz::capture::assert_damage_is_reported;
use wavesight_fuzz::input::{RAW_FILES, files};

fuzz_target!(|input: &[u8]| assert_damage_is_reported(RAW_FILES, files(input)));
