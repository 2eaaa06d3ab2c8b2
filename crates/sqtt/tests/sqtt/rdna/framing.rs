//! Token boundaries, masks, and which wave a token belongs to.

use wavesight_sqtt::{Anchor, Category, Generation, Instruction, Pc, Place};
use wavesight_synth::rdna::{Encoder, Flags, Header, Token, code};
use wavesight_synth::{Queue, Trace, place};

use crate::support::{RDNA, WAVE, assert_records, decode, entries, timeline};

const QUEUE: Queue = Queue { me: 0, pipe: 0 };
const START: Token = Token::WaveStart { place: WAVE, queue: QUEUE, count: 0 };

#[test]
fn a_mask_serves_each_of_its_slots() {
    for generation in RDNA {
        let mut trace = Trace::new(generation);
        trace.start(place(0, 0, 0)).start(place(0, 0, 1)).start(place(0, 0, 15));
        trace.at(9).put_rdna(Token::ImmediateMask { slots: 0x8001 });
        let found: Vec<_> = decode(&trace.finish()).waves.iter().map(entries).collect();
        assert_eq!(found, ["(9 IMMED 0 1)", "", "(9 IMMED 0 1)"], "{generation}");
    }
}

#[test]
fn a_stall_counts_from_the_last_ready_but_the_timeline_from_the_first() {
    for generation in RDNA {
        let mut trace = Trace::new(generation);
        trace.start(WAVE).at(10).stall(WAVE).at(16).stall(WAVE).at(20).issue(WAVE, Category::Lds);
        let wave = decode(&trace.finish()).wave();
        assert_eq!(entries(&wave), "(16 LDS 4 5)", "{generation}");
        assert_eq!(timeline(&wave), "Idle 10, Stall 10", "{generation}");
    }
}

#[test]
fn a_stall_too_long_for_its_field_keeps_its_true_end() {
    for generation in RDNA {
        let mut trace = Trace::new(generation);
        trace.start(WAVE).at(10).stall(WAVE).at(1 << 25).issue(WAVE, Category::Lds);
        let long = decode(&trace.finish()).wave().instructions[0];
        assert_eq!((long.stall(), long.end()), (Instruction::MAX_STALL, (1 << 25) + 1));
    }
}

#[test]
fn a_duration_too_long_for_its_field_saturates_and_spoils_no_later_time() {
    let far = 1 << 33;
    for generation in RDNA {
        let mut trace = Trace::new(generation);
        trace.start(WAVE).issue(WAVE, Category::Salu).at(far).immediate(WAVE);
        let all = decode(&trace.after(5).immediate(WAVE).finish()).wave().instructions;
        assert_eq!((all[1].time, all[1].duration), (1, i32::MAX), "{generation}");
        assert_eq!((all[2].time, all[2].duration), (far + 1, 5), "{generation}");
    }
}

#[test]
fn a_new_pc_counts_after_later_instructions_the_end_and_in_the_last_bytes() {
    for generation in RDNA {
        let mut encoder = Encoder::new(generation, Header::default());
        encoder.put(START).at(2).put(Token::Inst { slot: 0, code: code::INDIRECT_JUMP });
        encoder.at(3).put(Token::Valu { slot: 0 }).put(Token::WaveEnd(WAVE));
        encoder.put(Token::NewPc { slot: 0, address: 0x2468 });
        let anchors = decode(&encoder.unpadded()).wave().anchors;
        assert_eq!(anchors, [Anchor { index: 1, pc: Pc::raw(0x2468) }], "{generation}");
    }
}

#[test]
fn a_wave_is_delivered_when_its_slot_is_used_again_or_else_last() {
    for generation in RDNA {
        let mut trace = Trace::new(generation);
        trace.at(1).start(WAVE).at(2).start(WAVE).at(3).end(WAVE).at(4).start(WAVE);
        let decoded = decode(&trace.finish());
        let waves: Vec<_> = decoded.waves.iter().map(|wave| (wave.begin, wave.ended)).collect();
        assert_eq!(waves, [(2, true), (1, false), (4, false)], "{generation}");
        assert_eq!(decoded.deliveries, [("wave", 1), ("occupancy", 4), ("wave", 1), ("wave", 1)]);
    }
}

#[test]
fn a_long_start_swallows_the_bytes_behind_it_that_begin_with_a_one() {
    for generation in [Generation::Gfx12, Generation::Mi400] {
        let place = place(3, 0, 0);
        let mut encoder = Encoder::new(generation, Header::default());
        encoder.put(Token::WaveStartLong { place, queue: QUEUE, count: 0, workgroup: None });
        let behind = Encoder::new(generation, Header::default())
            .raw(2, Token::WaveStart { place: Place { cu: 4, ..place }, queue: QUEUE, count: 0 })
            .finish();
        let bytes = [&encoder.unpadded()[..], &[0xff], &behind[8..]].concat();
        assert_records(&bytes, "start 3/0/0 at 0 start 4/0/0 at 2");
    }
}

#[test]
fn a_stray_header_does_not_change_the_generation() {
    let stray = Encoder::new(Generation::Gfx10, Header::default()).unpadded();
    let mut encoder = Encoder::new(Generation::Gfx12, Header::default());
    let bytes = encoder.put(START).at(5).put(Token::Inst { slot: 0, code: 141 }).finish();
    let spliced = [&bytes[..8], &stray, &bytes[8..]].concat();
    assert_eq!(entries(&decode(&spliced).wave()), "(5 VALU 0 16)");
}

#[test]
fn starts_with_an_unused_count_do_nothing() {
    for count in 76..=89 {
        let start = Token::WaveStart { place: WAVE, queue: QUEUE, count };
        assert_records(&Trace::new(Generation::Gfx12).put_rdna(start).finish(), "");
    }
}

#[test]
fn one_token_reports_several_events_in_a_fixed_order() {
    for generation in RDNA {
        let monitor_sample = generation != Generation::Gfx10;
        let flags = Flags {
            rinse: true,
            save_context: true,
            trace_stall_begin: true,
            trace_stall_end: true,
            power_stall_begin: true,
            power_stall_end: true,
            monitor_sample,
            ..Flags::default()
        };
        let expected = "SaveContext at 7 TraceStallBegin at 7 TraceStallEnd at 7
            PowerStallBegin at 7 PowerStallEnd at 7 CacheRinse at 7";
        let last = if monitor_sample { "MonitorSample at 7" } else { "" };
        let bytes = Trace::new(generation).at(7).put_rdna(Token::Misc(flags)).finish();
        assert_records(&bytes, &format!("{expected} {last}"));
    }
}

#[test]
fn only_some_event_ids_and_initiators_are_reported() {
    for generation in RDNA {
        let mut trace = Trace::new(generation);
        for id in 0..64 {
            trace.at(id.into()).put_rdna(Token::Event { queue: QUEUE, id, bottom_of_pipe: false });
        }
        for (kind, value) in [(0, 1), (1, 1), (2, 0), (3, 1)] {
            trace.put_rdna(Token::Initiator { queue: QUEUE, kind, value });
        }
        assert_records(
            &trace.finish(),
            "CacheFlush at 4 per-pipe
             CacheFlush at 6 per-pipe
             PartialFlush at 7 per-pipe
             CacheFlush at 20 per-pipe
             CacheFlush at 22 per-pipe
             BottomOfPipeTimestamp at 40 per-pipe
             TraceFlush at 54 per-pipe",
        );
    }
}
