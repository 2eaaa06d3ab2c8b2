//! Compute registers and the dispatch record.

use wavesight_sqtt::{Dispatch, EventKind, Generation, Line, Pc, Program};
use wavesight_synth::register::{
    DISPATCH_INITIATOR, NOWHERE, PACKET_HI, PACKET_LO, PGM_HI, PGM_LO, RSRC1, RSRC2, USERDATA2,
};
use wavesight_synth::{Queue, Resources, Trace, gfx9, place, rdna};

use crate::support::{RDNA, WAVE, assert_records, decode, decode_with, object, pc};

fn dispatched(trace: &mut Trace) -> Dispatch {
    let dispatches = decode(&trace.dispatch().finish()).dispatches;
    assert_eq!(dispatches.len(), 1);
    dispatches[0]
}

#[test]
fn each_half_of_a_pair_leaves_the_other_alone() {
    let cases: [(&[(u8, u32)], u64); 5] = [
        (&[(PACKET_LO, 0xdead_beef)], 0x0000_0000_dead_beef),
        (&[(PACKET_HI, 0xcafe_babe)], 0xcafe_babe_0000_0000),
        (&[(PACKET_HI, 0xaaaa_aaaa), (PACKET_LO, 0xbbbb_bbbb)], 0xaaaa_aaaa_bbbb_bbbb),
        (&[(PACKET_LO, 0xcccc_cccc), (PACKET_HI, 0xdddd_dddd)], 0xdddd_dddd_cccc_cccc),
        (&[(PACKET_HI, 0x1234_5678), (PACKET_LO, 0xabcd_ef00)], 0x1234_5678_abcd_ef00),
    ];
    for &generation in Generation::ALL {
        for (writes, expected) in cases {
            let mut trace = Trace::new(generation);
            writes.iter().for_each(|&(address, value)| _ = trace.compute(address, value));
            assert_eq!(dispatched(&mut trace).packet_address, expected, "{generation}");
        }
    }
}

#[test]
fn the_entry_is_the_program_word_times_256_in_48_bits() {
    for &generation in Generation::ALL {
        let mut trace = Trace::new(generation);
        trace.compute(PGM_LO, 0x1234_5678).compute(PGM_HI, 0xffab);
        assert_eq!(dispatched(&mut trace).entry, Pc::raw(0xab12_3456_7800), "{generation}");
    }
}

#[test]
fn each_queue_has_its_own_program_and_its_waves_know_their_dispatch() {
    let queue = |number: u8| Queue { me: number / 4, pipe: number % 4 };
    let address = |number: u8| 0x1000 * (u64::from(number) + 1);
    for &generation in Generation::ALL {
        let mut trace = Trace::new(generation);
        trace.start(place(0, 0, 8));
        (0..8).for_each(|n| _ = trace.on(queue(n)).program(address(n)).dispatch());
        (0..8).rev().for_each(|n| _ = trace.on(queue(n)).start(place(0, 0, n)));
        let waves = decode(&trace.finish()).waves;
        for (n, wave) in (0..8).zip(&waves) {
            let expected = (Pc::raw(address(n)), n / 4, n % 4, Some(n.into()));
            assert_eq!((wave.entry, wave.me, wave.pipe, wave.dispatch), expected, "{generation}");
        }
        assert_eq!((waves[8].entry, waves[8].dispatch), (Pc::NULL, None));
    }
}

#[test]
fn registers_and_lds_count_in_the_units_of_the_chip() {
    let gfx9 = |chip| Trace::gfx9(gfx9::Header { chip, ..Default::default() });
    let rdna1 = rdna::Header { rdna1: true, ..Default::default() };
    for (mut trace, expected) in [
        (gfx9(4), (136, 32, 14_848)),
        (gfx9(5), (136, 32, 14_848)),
        (gfx9(6), (136, 32, 37_120)),
        (Trace::rdna(Generation::Gfx10, rdna1), (136, 128, 14_848)),
        (Trace::new(Generation::Gfx10), (136, 128, 14_848)),
        (Trace::new(Generation::Gfx11), (136, 128, 14_848)),
        (Trace::new(Generation::Gfx12), (136, 128, 14_848)),
        (Trace::new(Generation::Mi400), (272, 128, 29_696)),
    ] {
        let found = dispatched(trace.compute(RSRC1, 16 | 1 << 7).compute(RSRC2, 29 << 15));
        assert_eq!((found.vgprs, found.sgprs, found.lds_bytes), expected, "{trace:?}");
    }
}

#[test]
fn the_program_can_tell_an_mi350_that_claims_to_be_older() {
    struct Gfx950;
    impl Program for Gfx950 {
        fn line(&mut self, _: Pc) -> Option<Line> {
            None
        }
        fn lds_unit(&mut self, entry: Pc) -> Option<u32> {
            (entry == Pc::raw(0x1000)).then_some(1280)
        }
    }
    let mut trace = Trace::gfx9(gfx9::Header { chip: 4, ..Default::default() });
    trace.compute(RSRC2, 29 << 15).program(0x1000).dispatch().program(0x2000).dispatch();
    let dispatches = decode_with(&trace.finish(), &mut Gfx950).dispatches;
    assert_eq!([dispatches[0].lds_bytes, dispatches[1].lds_bytes], [37_120, 14_848]);
}

#[test]
fn a_dispatch_has_its_workgroup_size_and_flags() {
    for &generation in Generation::ALL {
        let flags = |rsrc1, rsrc2| {
            let it = dispatched(Trace::new(generation).compute(RSRC1, rsrc1).compute(RSRC2, rsrc2));
            let caches = (it.invalidates_scalar_cache, it.invalidates_vector_cache);
            (caches, it.restores_context, it.uses_scratch, it.user_sgprs)
        };
        assert_eq!(flags(1 << 10, 0), ((true, false), false, false, 0));
        assert_eq!(flags(1 << 11, 1), ((false, true), false, true, 0));
        assert_eq!(flags(1 << 14, 31 << 1), ((false, false), true, false, 31));

        let resources = Resources { workgroup_size: [64, 4, 2], ..Resources::default() };
        let found = dispatched(Trace::new(generation).at(40).resources(&resources, 512));
        assert_eq!((found.time, found.workgroup_size), (40, [64, 4, 2]));
    }
}

#[test]
fn gfx9_launches_on_an_odd_initiator_and_flushes_on_a_seven() {
    let mut trace = Trace::new(Generation::Gfx9);
    trace.on(Queue { me: 1, pipe: 2 }).compute(DISPATCH_INITIATOR, 2).compute(NOWHERE, 6);
    trace.at(4).compute(DISPATCH_INITIATOR, 3).at(8).compute(NOWHERE, 7);
    assert_records(&trace.finish(), "dispatch at 4 me 1 pipe 2 PartialFlush at 8 me 1 pipe 2");
}

#[test]
fn gfx9_keeps_compute_writes_and_userdata_writes_apart() {
    let (queue, address, value) = (Queue::default(), PGM_LO, 0x10);
    let entry = |token| dispatched(Trace::new(Generation::Gfx9).put_gfx9(token)).entry.address;
    assert_eq!(entry(gfx9::Token::RegCs { queue, address, value }), 0x1000);
    assert_eq!(entry(gfx9::Token::RegCsPriv { queue, address, value }), 0x1000);
    assert_eq!(entry(gfx9::Token::Reg { queue, write: true, address: address.into(), value }), 0);
    assert_eq!(entry(gfx9::Token::Misc(gfx9::Misc::TimePasses)), 0);
}

#[test]
fn gfx9_ignores_register_reads() {
    let (queue, address, value) = (Queue::default(), USERDATA2, 0x6_4006);
    for write in [false, true] {
        let mut trace = Trace::new(Generation::Gfx9);
        trace.enable_userdata().put_gfx9(gfx9::Token::Reg { queue, write, address, value });
        assert_eq!(decode(&trace.finish()).frequency.is_some(), write);
    }
}

#[test]
fn only_gfx10_takes_a_compute_write_for_userdata_too() {
    let (queue, address, value) = (Queue::default(), USERDATA2, 0x6_4006);
    for generation in RDNA {
        let mut trace = Trace::new(generation);
        trace.enable_userdata().put_rdna(rdna::Token::Reg { queue, compute: true, address, value });
        assert_eq!(decode(&trace.finish()).frequency.is_some(), generation == Generation::Gfx10);
    }
}

#[test]
fn occupancy_has_the_place_time_and_entry_of_each_start_and_end() {
    for &generation in Generation::ALL {
        let mut trace = Trace::new(generation);
        trace.enable_userdata().load(object(5, 0x1000 - 100, 256));
        trace.load(object(10, 0x2000 - 200, 256));
        trace.program(0x1000).at(1000).start(place(1, 2, 3)).end(place(1, 2, 3));
        let decoded = decode(&trace.program(0x2000).at(2000).start(place(4, 1, 7)).finish());
        let found = decoded.occupancy.iter().map(|it| (it.pc, it.time, it.place, it.start));
        let expected = [
            (pc(5, 100), 1000, place(1, 2, 3), true),
            (pc(5, 100), 1000, place(1, 2, 3), false),
            (pc(10, 200), 2000, place(4, 1, 7), true),
        ];
        assert_eq!(found.collect::<Vec<_>>(), expected, "{generation}");
    }
}

#[test]
fn records_know_the_byte_at_which_their_token_starts() {
    for &generation in Generation::ALL {
        let mut trace = Trace::new(generation);
        let dispatch = trace.program(0x1000).buffered_bytes() as u64;
        let start = trace.dispatch().buffered_bytes() as u64;
        let flush = trace.start(WAVE).buffered_bytes() as u64;
        let decoded = decode(&trace.partial_flush().finish());
        assert_eq!(decoded.event_kinds(), [EventKind::PartialFlush]);
        let found =
            (decoded.dispatches[0].offset, decoded.waves[0].offset, decoded.events[0].offset);
        assert_eq!(found, (dispatch, start, flush), "{generation}");
    }
}
