//! Traps, context switches, packet loss and traces that end too soon.

use std::ops::ControlFlow;

use wavesight_sqtt::Category::{Lds, Salu, Valu};
use wavesight_sqtt::{Anchor, Decoder, Error, EventKind, Generation, Pc, Record};
use wavesight_synth::{Trace, place};

use crate::support::{RDNA, WAVE, decode, entries, hex, try_decode_by};

/// For each generation, a trace in which a wave at 0x1000 has issued at time 8.
fn traces() -> impl Iterator<Item = Trace> {
    let running = |&generation| {
        Trace::new(generation).program(0x1000).start(WAVE).at(8).issue(WAVE, Salu).clone()
    };
    Generation::ALL.iter().map(running)
}

fn either<T>(trace: &Trace, gfx9: T, later: T) -> T {
    if trace.generation() == Generation::Gfx9 { gfx9 } else { later }
}

fn anchor(index: usize, address: u64) -> Anchor {
    Anchor { index, pc: Pc::raw(address) }
}

#[test]
fn a_trap_is_one_entry_whatever_its_handler_does() {
    for mut trace in traces() {
        trace.at(20).trap(WAVE).at(40).issue(WAVE, Valu).at(44).immediate(WAVE);
        trace.at(100).resume(WAVE).new_pc(WAVE, 0x1004).at(120).issue(WAVE, Lds);
        let wave = decode(&trace.end(WAVE).finish()).wave();
        let gfx9 = "(8 SALU 0 4) (20 CONTEXT 0 84) (120 LDS 0 4)";
        let later = "(8 SALU 0 1) (20 CONTEXT 0 81) (120 LDS 0 1)";
        assert_eq!(entries(&wave), either(&trace, gfx9, later));
        assert_eq!(wave.anchors, [anchor(0, 0x1000), anchor(2, 0x1004)]);
        assert_eq!((wave.trapped, wave.contexts, wave.ended), (true, 0, true));
    }
}

#[test]
fn a_context_switch_is_one_entry_from_the_save_to_the_return() {
    for mut trace in traces() {
        trace.at(12).request_save().at(16).issue(WAVE, Valu).at(20).save(WAVE);
        trace.at(80).restore(WAVE).at(100).resume(WAVE).new_pc(WAVE, 0x1004);
        let decoded = decode(&trace.at(120).issue(WAVE, Lds).end(WAVE).finish());
        assert_eq!(decoded.event_kinds(), [EventKind::SaveContext]);
        let times: Vec<_> = decoded.occupancy.iter().map(|it| it.time).collect();
        assert_eq!(times, either(&trace, &[0, 120][..], &[0, 20, 80, 120]));
        assert!(decoded.occupancy.iter().all(|it| it.pc == Pc::raw(0x1000)));

        let wave = decoded.wave();
        let gfx9 = "(8 SALU 0 4) (20 CONTEXT 0 84) (120 LDS 0 4)";
        let later = "(8 SALU 0 1) (20 CONTEXT 0 81) (120 LDS 0 1)";
        assert_eq!(entries(&wave), either(&trace, gfx9, later));
        assert_eq!(wave.anchors, [anchor(0, 0x1000), anchor(2, 0x1004)]);
        assert_eq!((wave.trapped, wave.contexts), (true, either(&trace, 1, 2)));
    }
}

#[test]
fn a_wave_can_first_appear_through_a_restore() {
    for generation in RDNA {
        let mut trace = Trace::new(generation);
        trace.at(10).restore(WAVE).at(20).resume(WAVE).new_pc(WAVE, 0x1040).issue(WAVE, Lds);
        let wave = decode(&trace.finish()).wave();
        assert_eq!((wave.begin, wave.entry, &*entries(&wave)), (10, Pc::NULL, "(20 LDS 0 1)"));
        assert_eq!(wave.anchors, [anchor(0, 0x1040)]);
    }
}

#[test]
fn new_pcs_that_come_late_go_to_their_jumps_in_order() {
    for mut trace in traces() {
        trace.at(12).indirect_jump(WAVE).at(16).indirect_jump(WAVE).at(20).indirect_jump(WAVE);
        trace.new_pc(WAVE, 0x2000).new_pc(WAVE, 0x3000);
        let expected = [anchor(0, 0x1000), anchor(2, 0x2000), anchor(3, 0x3000), anchor(4, 0)];
        assert_eq!(decode(&trace.finish()).wave().anchors, expected);
    }
}

#[test]
fn packet_loss_marks_the_waves_that_were_running_and_the_trace() {
    let (before, after) = (place(0, 0, 1), place(0, 0, 2));
    for mut trace in traces() {
        trace.start(before).at(20).end(before).at(40).lose_packets();
        trace.at(60).start(after).at(80).end(after).end(WAVE);
        let mut decoded = decode(&trace.finish());
        let events: Vec<_> = decoded.events.iter().map(|it| (it.kind, it.time)).collect();
        assert_eq!(events, [(EventKind::PacketLoss, 40)]);
        assert_eq!(decoded.deliveries.last(), Some(&("data lost", 1)));
        decoded.waves.sort_by_key(|wave| wave.place);
        let marks: Vec<_> = decoded.waves.iter().map(|wave| wave.lost_data).collect();
        assert_eq!(marks, [true, false, false], "{}", trace.generation());
    }
}

#[test]
fn packet_loss_marks_a_wave_that_started_with_the_token_before() {
    for &generation in Generation::ALL {
        let mut trace = Trace::new(generation);
        trace.start(WAVE).at(40).lose_packets().at(80).end(WAVE);
        assert!(decode(&trace.finish()).wave().lost_data, "{generation}");
    }
}

#[test]
fn after_a_loss_gfx9_invents_no_start_for_an_unknown_end() {
    let mut trace = Trace::new(Generation::Gfx9);
    trace.end(place(1, 0, 0)).lose_packets().end(place(2, 0, 0));
    let units: Vec<_> = decode(&trace.finish()).occupancy.iter().map(|it| it.place.cu).collect();
    assert_eq!(units, [1, 1]);
}

#[test]
fn a_wave_without_an_end_lasts_a_little_beyond_its_last_instruction() {
    for mut trace in traces() {
        let wave = decode(&trace.finish()).wave();
        assert_eq!((wave.ended, wave.end), (false, either(&trace, 16, 13)));
    }
}

#[test]
fn the_summary_says_where_the_trace_was_cut() {
    for &generation in Generation::ALL {
        let mut trace = Trace::new(generation);
        let last = trace.start(WAVE).buffered_bytes();
        let whole = trace.at(4).dispatch().finish();
        let summary = |bytes| {
            let mut sink = |_: Record<'_>| ControlFlow::Continue(());
            let summary = Decoder::new().decode(bytes, &mut |_| None, &mut sink).unwrap();
            (summary.end, summary.cut_token)
        };
        assert_eq!(summary(&whole), (4, None), "{generation}");
        assert_eq!(summary(&whole[..last + 3]), (0, Some(last as u64)), "{generation}");
    }
}

#[test]
fn damage_does_not_cost_the_waves_that_were_running() {
    let before = traces().next().unwrap().finish();
    let decoded = try_decode_by(Decoder::new(), &[before, hex("0628")].concat(), &mut |_| None);
    assert!(matches!(decoded.error, Some(Error::InvalidToken { .. })));
    assert_eq!(decoded.occupancy.len(), 1);
    assert_eq!(entries(&decoded.wave()), "(8 SALU 0 4)");
}
