//! Waves that are delivered in pieces are those of a whole decode.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_fuzz::agreement::any_line;
use wavesight_fuzz::pieces::assert_pieces_make_the_whole;

fuzz_target!(|trace: &[u8]| {
    assert_pieces_make_the_whole(trace, 32 << (trace.len() % 4), &mut any_line);
});
