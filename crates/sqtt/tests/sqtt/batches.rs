//! When records are delivered, and in what pieces.

use std::ops::ControlFlow;

use wavesight_sqtt::{Cycle, Error, Generation, Record};
use wavesight_synth::rdna::{Token, code};
use wavesight_synth::{Trace, gfx9, place, rdna};

use crate::support::{WAVE, compatible, decode};

const BATCH: usize = 65_536;

fn sizes(trace: &mut Trace) -> Vec<usize> {
    decode(&trace.finish()).deliveries.iter().map(|&(_, size)| size).collect()
}

fn repeat(trace: &mut Trace, count: usize, write: impl Fn(&mut Trace) -> &mut Trace) -> &mut Trace {
    (0..count).fold(trace, |trace, _| write(trace.after(4)))
}

/// One record of each kind that the generation has.
fn of_each_kind(generation: Generation) -> Vec<u8> {
    let mut trace = Trace::new(generation);
    trace.enable_userdata().realtime_khz(100).realtime(5).shader_data(WAVE, 1).dispatch();
    match generation {
        Generation::Gfx9 => trace.put_gfx9(gfx9::Token::Perf { cu: 0, bank: 0, counters: [1; 4] }),
        _ => trace.put_rdna(Token::Inst { slot: 0, code: code::OTHER_SIMD_LDS }),
    };
    trace.start(WAVE).start(place(0, 0, 1)).at(8).end(WAVE).lose_packets().finish()
}

#[test]
fn the_order_of_delivery_is_that_of_amds_library() {
    let order = |generation| {
        let deliveries = decode(&of_each_kind(generation)).deliveries;
        deliveries.iter().map(|&(kind, _)| kind).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        order(Generation::Gfx9),
        "dispatch, wave, event, occupancy, realtime, data, wave, data lost, frequency, counters"
    );
    assert_eq!(
        order(Generation::Gfx12),
        "dispatch, event, occupancy, realtime, data, other SIMD, wave, wave, data lost, frequency"
    );
}

#[test]
fn a_sink_can_stop_at_any_record_and_the_decoder_starts_afresh() {
    for &generation in Generation::ALL {
        let trace = of_each_kind(generation);
        let all = decode(&trace).deliveries.len();
        let mut decoder = compatible();
        for stop_at in 1..=all + 1 {
            let mut seen = 0;
            let mut sink = |_: Record<'_>| {
                seen += 1;
                if seen == stop_at { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let error = decoder.decode(&trace, &mut |_| None, &mut sink).err();
            let expected = (stop_at.min(all), (stop_at <= all).then_some(Error::Stopped));
            assert_eq!((seen, error), expected, "{generation}");
        }
    }
}

#[test]
fn shader_data_comes_in_full_batches() {
    for generation in [Generation::Gfx9, Generation::Gfx11] {
        let mut trace = Trace::new(generation);
        assert_eq!(sizes(repeat(&mut trace, BATCH + 2, |it| it.shader_data(WAVE, 7))), [BATCH, 2]);
    }
}

#[test]
fn other_simd_records_come_in_full_batches() {
    let token = Token::Inst { slot: 0, code: code::OTHER_SIMD_LDS };
    let mut trace = Trace::new(Generation::Gfx12);
    assert_eq!(sizes(repeat(&mut trace, BATCH, |it| it.put_rdna(token))), [BATCH]);
    assert_eq!(sizes(trace.put_rdna(token)), [BATCH, 1]);
}

#[test]
fn real_time_pairs_are_delivered_at_the_first_idle_token_after_a_full_batch() {
    let mut trace = Trace::new(Generation::Gfx12);
    repeat(&mut trace, BATCH + 1, |it| it.realtime(it.now() as u64)).put_rdna(Token::WaveAlloc);
    assert_eq!(sizes(trace.after(4).realtime(1 << 30)), [BATCH + 1, 1]);
}

#[test]
fn occupancy_comes_early_only_from_double_buffered_traces() {
    let elsewhere = place(1, 0, 0);
    for (double_buffered, gfx9, gfx12) in
        [(false, &[BATCH + 4][..], &[BATCH + 4][..]), (true, &[BATCH, 4], &[BATCH + 1, 3])]
    {
        let rdna = rdna::Header { double_buffered, ..Default::default() };
        for (mut trace, expected) in [
            (Trace::gfx9(gfx9::Header { double_buffered, ..Default::default() }), gfx9),
            (Trace::rdna(Generation::Gfx12, rdna), gfx12),
        ] {
            repeat(&mut trace, BATCH / 2 + 2, |it| it.start(elsewhere).end(elsewhere));
            assert_eq!(sizes(&mut trace), expected);
        }
    }
}

#[test]
fn many_ends_without_starts_get_their_starts_in_front_in_reverse() {
    const ENDS: usize = 100_000;
    let place_of = |number: usize| place(1, 0, (number % 10) as u8);
    for generation in [Generation::Gfx9, Generation::Gfx11] {
        let mut trace = Trace::new(generation);
        (0..ENDS).for_each(|number| _ = trace.after(4).end(place_of(number)));
        let tick: Cycle = if generation == Generation::Gfx9 { 0 } else { 4 };
        let starts = (0..ENDS).rev().map(|number| (place_of(number), 0, true));
        let ends = (0..ENDS).map(|number| (place_of(number), tick * (number as Cycle + 1), false));
        let occupancy = decode(&trace.finish()).occupancy;
        assert!(occupancy.iter().map(|it| (it.place, it.time, it.start)).eq(starts.chain(ends)));
    }
}
