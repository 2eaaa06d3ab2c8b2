//! A trace that is decoded in parts gives the records of a whole decode.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_fuzz::agreement::{any_line, assert_parts_make_the_whole};

fuzz_target!(|trace: &[u8]| {
    assert_parts_make_the_whole(trace, 64 << (trace.len() % 4), &mut any_line);
});
