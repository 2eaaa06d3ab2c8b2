//! The vector paths give the records of the plain ones.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_fuzz::agreement::{any_line, assert_vectors_change_nothing};

fuzz_target!(|trace: &[u8]| assert_vectors_change_nothing(trace, &mut any_line));
