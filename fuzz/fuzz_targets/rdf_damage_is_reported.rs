//! Any `.rgp` file in the RDF container gives a report, which says what was lost.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_fuzz::capture::assert_damage_is_reported;

fuzz_target!(|rest: &[u8]| {
    let file = [b"AMD_RDF ", rest].concat();
    assert_damage_is_reported(&["frame.rgp"], [&file[..]].into_iter());
});
