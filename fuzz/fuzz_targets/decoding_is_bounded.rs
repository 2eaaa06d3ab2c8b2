//! No trace makes the decoder panic, or give more than a multiple of its size.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_fuzz::agreement::any_line;
use wavesight_fuzz::decoded::Decoded;
use wavesight_sqtt::{Decoder, Delivery, Tokens};

/// The densest token has 3 bytes, and gives each of 16 waves an entry and two spans. Stitching may
/// add a barrier wait with two more spans.
const ITEMS_PER_BYTE: usize = 32;

fuzz_target!(|trace: &[u8]| {
    let [prompt, compatible] = [Delivery::Prompt, Delivery::Compatible].map(|delivery| {
        let mut decoded = Decoded::default();
        let ending =
            Decoder::new().with_delivery(delivery).decode(trace, &mut any_line, &mut decoded);
        let records = decoded.deliveries.iter().map(|&(_, size)| size);
        let in_waves = decoded.waves.iter().map(|it| it.instructions.len() + it.timeline.len());
        assert!(records.chain(in_waves).sum::<usize>() <= ITEMS_PER_BYTE * trace.len());
        ending
    });
    assert_eq!(prompt, compatible);

    let mut position = None;
    for token in Tokens::new(trace).into_iter().flatten().flatten() {
        assert!(position < Some((token.offset, token.bit)) && token.offset < trace.len() as u64);
        position = Some((token.offset, token.bit));
        token.fields().for_each(drop);
    }
});
