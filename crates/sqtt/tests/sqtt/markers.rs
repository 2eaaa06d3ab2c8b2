//! The userdata protocol, and how GPU addresses become places in code objects.

use wavesight_sqtt::{EventKind, Generation, Pc};
use wavesight_synth::register::USERDATA2;
use wavesight_synth::{CodeObjectLoad, Queue, Trace};

use crate::support::{WAVE, decode, object, pc};

/// Object 42, with 0x100 bytes at 0x1000.
const MARKER: [u32; 8] = [0x204, 0x1000, 0x304, 0, 0x104, 0x100, 0x4, 0xaa];

/// A trace of each generation with the protocol on.
fn traces() -> impl Iterator<Item = Trace> {
    Generation::ALL.iter().map(|&generation| Trace::new(generation).enable_userdata().clone())
}

/// What a kernel at `address` would be called after the trace so far.
fn translate(trace: &Trace, address: u64) -> Pc {
    decode(&trace.clone().program(address).dispatch().finish()).dispatches[0].entry
}

/// The id of each load, and the negated id of each unload.
fn changes(trace: &mut Trace) -> Vec<i64> {
    let change = |kind| match kind {
        EventKind::CodeObjectLoad { id, .. } => id.0 as i64,
        EventKind::CodeObjectUnload { id, .. } => -(id.0 as i64),
        other => panic!("{other:?}"),
    };
    decode(&trace.finish()).event_kinds().into_iter().map(change).collect()
}

#[test]
fn a_marker_loads_its_range_and_another_tail_unloads_it() {
    for mut trace in traces() {
        trace.userdata(USERDATA2, &MARKER);
        let found = [0xf00, 0x1000, 0x1100].map(|address| translate(&trace, address));
        assert_eq!(found, [Pc::raw(0xf00), pc(42, 0), Pc::raw(0x1100)]);
        trace.userdata(USERDATA2, &[0x4, 0xab]);
        assert_eq!(translate(&trace, 0x1000), Pc::raw(0x1000));
        assert_eq!(changes(&mut trace), [42, -42]);
    }
}

#[test]
fn only_the_third_userdata_register_carries_markers() {
    for address in 0xc33f..=0xc344 {
        for mut trace in traces() {
            let loads = changes(trace.userdata(address, &[0]).userdata(address, &MARKER));
            assert_eq!(loads.len(), usize::from(address == 0xc342), "{address:#x}");
        }
    }
}

#[test]
fn only_gfx9_does_without_the_enable_word() {
    for &generation in Generation::ALL {
        let loads = changes(Trace::new(generation).userdata(USERDATA2, &MARKER));
        assert_eq!(loads.len(), usize::from(generation == Generation::Gfx9), "{generation}");
        assert_eq!(decode(&Trace::new(generation).realtime_khz(100).finish()).frequency, None);
    }
}

#[test]
fn unknown_packets_have_no_payload_and_unknown_fields_have_one() {
    let (version, with_data, type_seven) = (0x0008_0201, 0x1204, 0x704);
    for mut trace in traces() {
        trace.userdata(USERDATA2, &[version, with_data, type_seven]).marker_packet(8, 0x204);
        trace.enable_userdata().userdata(USERDATA2, &MARKER);
        assert_eq!(translate(&trace, 0x1000), pc(42, 0));
    }
}

#[test]
fn the_last_frequency_counts() {
    for mut trace in traces() {
        let decoded = decode(&trace.realtime_khz(25_000).realtime_khz(100_000).finish());
        assert_eq!(decoded.frequency, Some(100_000_000));
    }
}

#[test]
fn each_queue_stages_its_own_marker_and_keeps_it() {
    for mut trace in traces() {
        let (first, second) = (Queue { me: 0, pipe: 1 }, Queue { me: 1, pipe: 1 });
        trace.on(first).marker_packet(2, 0x1000).marker_packet(1, 0x200);
        trace.on(second).load(object(2, 0x8000, 0x100));
        trace.on(first).marker_packet(0, 1 << 2).marker_packet(2, 0x2000).marker_packet(0, 3 << 2);
        let found = [0x1100, 0x8000, 0x2100].map(|address| translate(&trace, address));
        assert_eq!(found, [pc(1, 0x100), pc(2, 0), pc(3, 0x100)]);
    }
}

#[test]
fn events_carry_all_64_bits_of_an_id() {
    let id = 0x7_0000_0009;
    for mut trace in traces() {
        assert_eq!(
            changes(trace.load(object(id, 0x1000, 4)).unload(id)),
            [id as i64, -(id as i64)]
        );
    }
}

#[test]
fn repeated_loads_unknown_unloads_and_id_zero_do_nothing() {
    for mut trace in traces() {
        trace.load(object(1, 0x1000, 0x100)).load(object(1, 0x2000, 0x100)).unload(2);
        trace.load(object(0, 0x3000, 0x200));
        let found = [0x1000, 0x2000, 0x3100].map(|address| translate(&trace, address));
        assert_eq!(found, [pc(1, 0), Pc::raw(0x2000), Pc::raw(0x3100)]);
        assert_eq!(changes(&mut trace), [1]);
    }
}

#[test]
fn a_load_displaces_all_of_each_object_that_it_overlaps() {
    for mut trace in traces() {
        trace.load(object(1, 0x1000, 0x1000)).load(object(2, 0x2000, 0x1000));
        trace.load(object(3, 0x3000, 0x1000)).load(object(4, 0x1f00, 0x1100));
        let found = [0x1000, 0x2000, 0x3000].map(|address| translate(&trace, address));
        assert_eq!(found, [Pc::raw(0x1000), pc(4, 0x100), pc(3, 0)]);
    }
}

#[test]
fn displaced_and_empty_objects_take_no_other_with_them() {
    for mut trace in traces() {
        trace.load(object(1, 0x1000, 0x100)).load(object(2, 0x1000, 0x400));
        trace.load(object(3, 0x1100, 0)).unload(1).unload(3);
        assert_eq!(translate(&trace, 0x1100), pc(2, 0x100));
        assert_eq!(changes(&mut trace), [1, 2, 3, -1, -3]);
    }
}

#[test]
fn a_range_ends_at_the_top_of_memory() {
    for mut trace in traces() {
        trace.load(object(1, 0x100, 0x100)).load(object(2, 0x1000, u64::MAX));
        let found = [0x100, 0x200, 0x2000].map(|address| translate(&trace, address));
        assert_eq!(found, [pc(1, 0), Pc::raw(0x200), pc(2, 0x1000)]);
    }
}

#[test]
fn a_late_marker_names_earlier_waves_only_if_the_object_was_loaded_before_the_trace() {
    for (before_trace, expected) in [(true, pc(1, 0x100)), (false, Pc::raw(0x1100))] {
        for mut trace in traces() {
            trace.program(0x1100).dispatch().start(WAVE);
            trace.load(CodeObjectLoad { before_trace, ..object(1, 0x1000, 0x1000) });
            let decoded = decode(&trace.at(8).end(WAVE).finish());
            assert_eq!(decoded.dispatches[0].entry, Pc::raw(0x1100));
            assert_eq!([decoded.occupancy[0].pc, decoded.occupancy[1].pc], [expected; 2]);
            let wave = decoded.wave();
            assert_eq!([wave.entry, wave.anchors[0].pc], [expected; 2]);
        }
    }
}

#[test]
fn a_wave_keeps_its_object_when_another_takes_the_address() {
    for mut trace in traces() {
        trace.load(object(1, 0x1000, 0x100)).program(0x1000).start(WAVE);
        trace.unload(1).load(object(2, 0x1000, 0x100)).at(8).end(WAVE);
        assert_eq!(decode(&trace.finish()).wave().entry, pc(1, 0));
    }
}
