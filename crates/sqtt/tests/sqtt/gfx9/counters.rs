//! Streamed counters and real-time packets.

use wavesight_sqtt::{Cycle, Generation};
use wavesight_synth::Trace;
use wavesight_synth::gfx9::Token;
use wavesight_synth::register::{USERDATA2, USERDATA3};

use crate::support::{assert_records, decode};

fn enabled() -> Trace {
    let mut trace = Trace::new(Generation::Gfx9);
    trace.enable_userdata();
    trace
}

fn sample(cu: u8) -> Token {
    Token::Perf { cu, bank: 0, counters: [1, 2, 3, 4] }
}

/// The time and first counter of each sample.
fn samples(trace: &mut Trace) -> Vec<(Cycle, u16)> {
    decode(&trace.finish()).counters.iter().map(|it| (it.time, it.values[0])).collect()
}

/// The real-time clocks that these writes to `USERDATA3` give.
fn clocks(words: &[u32]) -> Vec<u64> {
    let decoded = decode(&enabled().userdata(USERDATA3, words).finish());
    decoded.realtime.iter().map(|it| it.realtime_clock).collect()
}

#[test]
fn a_sample_reaches_the_trace_a_tick_later_for_each_compute_unit() {
    let second_array = sample(128);
    let mut trace = enabled();
    trace.at(8).put_gfx9(sample(0)).put_gfx9(sample(3)).put_gfx9(second_array);
    assert_eq!(samples(&mut trace), [(8, 1), (-4, 1)]);
}

#[test]
fn a_late_interval_marks_the_gaps_so_far() {
    let mut trace = enabled();
    trace.at(100).put_gfx9(sample(0)).at(300).put_gfx9(sample(0));
    assert_eq!(samples(&mut trace), [(100, 1), (300, 1)]);
    assert_eq!(samples(trace.counter_interval(50)), [(100, 1), (150, 0), (300, 1)]);
}

#[test]
fn the_interval_is_the_data_of_its_packet() {
    let mut trace = enabled();
    trace.at(100).put_gfx9(sample(0)).at(1000).put_gfx9(sample(0));
    trace.userdata(USERDATA2, &[0x0010_0106]);
    assert_eq!(samples(&mut trace), [(100, 1), (356, 0), (1000, 1)]);
}

#[test]
fn the_frequency_packet_sets_nothing_else() {
    let mut trace = enabled();
    trace.at(100).put_gfx9(sample(0)).at(1000).put_gfx9(sample(0));
    assert_records(
        &trace.userdata(USERDATA2, &[0x0006_4006]).finish(),
        "100000 Hz
         counters 0/0 at 100 [1, 2, 3, 4]
         counters 0/0 at 1000 [1, 2, 3, 4]",
    );
}

#[test]
fn a_timestamp_packet_counts_at_its_last_word() {
    let mut trace = enabled();
    for (time, word) in [(1000, 5), (1004, 0xaabb_ccdd), (1008, 0x1122_3344), (1012, 0xaabb_ccff)] {
        assert_records(&trace.finish(), "");
        trace.at(time).userdata(USERDATA3, &[word]);
    }
    assert_records(&trace.finish(), &format!("realtime {} at 1012", 0x1122_3344_aabb_ccff_u64));
}

#[test]
fn timestamps_need_the_protocol() {
    let mut trace = Trace::new(Generation::Gfx9);
    assert_records(&trace.userdata(USERDATA3, &[5, 1, 2, 3]).finish(), "");
}

#[test]
fn other_packets_are_skipped_with_their_payload() {
    assert!(clocks(&[3]).is_empty());
    assert_eq!(clocks(&[3 | 2 << 12, 5, 5, 5, 1, 0, 2]), [2]);
}

#[test]
fn a_low_half_that_wrapped_between_its_two_readings_carries() {
    assert_eq!(clocks(&[5, 0xffff_fff0, 1, 0x10]), [0x2_0000_0010]);
}

#[test]
fn short_timestamps_keep_the_high_half_and_carry_into_it() {
    let found = clocks(&[5, 0x10, 1, 0x20, 7, 0x30, 7, 0x8, 7, 0x9]);
    assert_eq!(found, [0x1_0000_0020, 0x1_0000_0030, 0x2_0000_0008, 0x2_0000_0009]);
}

#[test]
fn a_long_timestamp_packet_has_its_meaning_in_its_first_words() {
    let found = clocks(&[5 | 5 << 12, 0x10, 1, 0x20, 98, 99, 7 | 2 << 12, 0x30, 99]);
    assert_eq!(found, [0x1_0000_0020, 0x1_0000_0030]);
}
