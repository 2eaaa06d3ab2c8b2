//! The quick scan finds the dispatches that a decode does, and a cut keeps them.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_fuzz::agreement::assert_scan_finds_the_dispatches;

fuzz_target!(|trace: &[u8]| {
    assert_scan_finds_the_dispatches(trace);
});
