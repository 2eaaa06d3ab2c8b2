//! The quick scan and the cut, against the full decode.

use std::ops::{ControlFlow, Range};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesight_sqtt::{
    Category, CodeObjectId, Decoder, Dispatch, Error, Event, EventKind, Generation, Line, Pc,
    Place, Program, Record, Scanner, Tokens,
};
use wavesight_synth::{
    CodeObjectLoad, Kernel, Listing, Queue, Resources, Simulation, Trace, place, rdna, register,
};

#[derive(Debug, Default, PartialEq)]
struct Found {
    launches: Vec<Dispatch>,
    events: Vec<Event>,
}

impl Found {
    /// Keeps what a scan reports, with offsets from the start of the trace.
    fn keep(&mut self, record: Record<'_>, chunk_offset: usize) -> ControlFlow<()> {
        use EventKind::{BottomOfPipeTimestamp, CacheFlush, PartialFlush, TraceFlush};
        match record {
            Record::Dispatch(&(mut launch)) => {
                (launch.time, launch.offset) = (0, launch.offset + chunk_offset as u64);
                self.launches.push(launch);
            }
            Record::Event(&(mut event))
                if [PartialFlush, BottomOfPipeTimestamp, CacheFlush, TraceFlush]
                    .contains(&event.kind) =>
            {
                (event.time, event.offset) = (0, event.offset + chunk_offset as u64);
                self.events.push(event);
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

fn no_code(_: Pc) -> Option<Line> {
    None
}

fn scan_chunk(scanner: &mut Scanner, trace: &[u8], bytes: Range<usize>, found: &mut Found) {
    let start = bytes.start;
    let mut sink = |record: Record<'_>| found.keep(record, start);
    scanner.scan(&trace[bytes], &mut no_code, &mut sink).unwrap();
}

fn scan(trace: &[u8], vectors: bool) -> Found {
    let mut scanner = Scanner::new(trace).unwrap().with_vector_instructions(vectors);
    let mut found = Found::default();
    scan_chunk(&mut scanner, trace, 0..trace.len(), &mut found);
    found
}

fn decode(trace: &[u8]) -> Found {
    let mut found = Found::default();
    let mut sink = |record: Record<'_>| found.keep(record, 0);
    Decoder::new().decode(trace, &mut no_code, &mut sink).unwrap();
    found
}

type Path = (Place, bool, Vec<(Category, Pc)>);

/// The waves of one dispatch, in the order of their starts.
fn waves(trace: &[u8], dispatch: u32, program: &mut dyn Program) -> Vec<Path> {
    let mut waves = Vec::new();
    let mut sink = |record: Record<'_>| {
        if let Record::Wave(wave) = record
            && wave.dispatch == Some(dispatch)
        {
            let path = wave.instructions.iter().map(|it| (it.category, it.pc)).collect();
            waves.push((wave.offset, (wave.place, wave.ended, path)));
        }
        ControlFlow::Continue(())
    };
    Decoder::new().decode(trace, program, &mut sink).unwrap();
    waves.sort_by_key(|wave| wave.0);
    waves.into_iter().map(|wave| wave.1).collect()
}

fn six_dispatches(generation: Generation) -> Simulation {
    let kernel = |index: u64| {
        let adds = "v_add_f32\n".repeat(index as usize + 1);
        let source = format!("top:\n{adds}ds_read_b32\ns_add_u32\ns_cbranch_scc1 top\ns_endpgm");
        Kernel {
            code_object: (7 << 32) + index,
            load_address: 0x7f00_0000_0000 + (index << 20),
            resources: Resources { lds_bytes: 1024 * index as u32, ..Resources::default() },
            workgroups: 5 + index as u32,
            ..Kernel::new(Listing::parse(generation, &source).unwrap())
        }
    };
    Simulation { kernels: (0..6).map(kernel).collect(), ..Simulation::new(kernel(0)) }
}

/// Offsets about `step` apart at which a token starts in the low half of a byte, and the end.
fn boundaries(trace: &[u8], step: usize) -> Vec<usize> {
    let mut offsets = vec![0];
    for token in Tokens::new(trace).unwrap().map(Result::unwrap) {
        if token.bit == 0 && token.offset as usize >= offsets[offsets.len() - 1] + step {
            offsets.push(token.offset as usize);
        }
    }
    offsets.push(trace.len());
    offsets
}

#[test]
fn a_scan_finds_what_a_decode_does_in_chunks_of_any_size() {
    for &generation in Generation::ALL {
        let trace = six_dispatches(generation).run(0).unwrap().trace;
        let expected = decode(&trace);
        assert_eq!((expected.launches.len(), expected.events.len()), (6, 6));
        assert_eq!(scan(&trace, false), expected, "{generation}");
        for step in [8, 200, trace.len()] {
            let (mut scanner, mut found) = (Scanner::new(&trace).unwrap(), Found::default());
            for pair in boundaries(&trace, step).windows(2) {
                scan_chunk(&mut scanner, &trace, pair[0]..pair[1], &mut found);
            }
            assert_eq!(found, expected, "{generation} in chunks of {step}");
        }
    }
}

#[test]
fn a_cut_from_a_dispatch_to_its_flush_has_its_waves() {
    for &generation in Generation::ALL {
        let simulation = six_dispatches(generation);
        let (trace, program) = (simulation.run(0).unwrap().trace, &mut simulation.program());
        let Found { launches, events } = scan(&trace, true);
        for (index, (mut launch, flush)) in (0..).zip(launches.into_iter().zip(events)) {
            let (start, end) = (launch.offset as usize, flush.offset as usize);
            let cut = Scanner::new(&trace).unwrap().cut(&trace, start..end).to_vec();
            let expected = waves(&trace, index, program);
            assert!(expected.iter().all(|wave| wave.1 && !wave.2[0].1.is_null()));
            assert!(!expected.is_empty());
            assert_eq!(waves(&cut, 0, program), expected, "{generation} dispatch {index}");
            let again = decode(&cut).launches;
            launch.offset = again[0].offset;
            assert_eq!(again, [launch]);

            // The same, from a chunk that starts shortly before.
            let split = *boundaries(&trace, 8).iter().rfind(|&&offset| offset <= start).unwrap();
            let mut scanner = Scanner::new(&trace).unwrap();
            scan_chunk(&mut scanner, &trace, 0..split, &mut Found::default());
            assert_eq!(scanner.cut(&trace[split..], start - split..end - split).to_vec(), cut);
        }
    }
}

#[test]
fn a_cut_keeps_whole_tokens_that_start_or_end_in_the_middle_of_a_byte() {
    let wave = place(0, 0, 1);
    for generation in [Generation::Gfx10, Generation::Gfx11, Generation::Gfx12] {
        let mut halves = Vec::new();
        for (before, inside) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let mut trace = Trace::new(generation);
            let shift = |trace: &mut Trace, count| {
                // Three nibbles, of which the last would start a long token.
                (0..count).for_each(|_| _ = trace.put_rdna(rdna::Token::Valu { slot: 2 }));
            };
            shift(trace.program(0x1000), before);
            trace.dispatch().start(wave).after(1).issue(wave, Category::Lds);
            shift(&mut trace, inside);
            let trace = trace.after(1).end(wave).partial_flush().finish();
            let tokens = || Tokens::new(&trace).unwrap().map(Result::unwrap);
            let named = |name| tokens().find(|token| token.name == name).unwrap();
            let (launch, flush) = (named("INITIATOR"), named("EVENT"));
            halves.push((launch.bit, flush.bit));
            let bytes = launch.offset as usize..flush.offset as usize;
            let cut = Scanner::new(&trace).unwrap().cut(&trace, bytes).to_vec();
            let path = vec![(Category::Lds, Pc::NULL)];
            assert_eq!(waves(&cut, 0, &mut no_code), [(wave, true, path)]);
            assert_eq!(decode(&cut).events, []);
        }
        halves.sort_unstable();
        assert_eq!(halves, [(0, 0), (0, 4), (4, 0), (4, 4)]);
    }
}

#[test]
fn a_cut_of_mi400_knows_the_recent_slots() {
    let mut trace = Trace::new(Generation::Mi400);
    let slots = [3, 9, 4, 31, 0, 7, 4, 0];
    slots.iter().for_each(|&slot| _ = trace.after(1).issue(place(0, 0, slot), Category::Valu));
    trace.dispatch();
    for (count, slot) in (1..).zip([9, 31, 7, 4, 0]) {
        trace.start(place(0, 0, slot));
        (0..count).for_each(|_| _ = trace.after(1).issue(place(0, 0, slot), Category::Valu));
    }
    let trace = trace.finish();
    let start = scan(&trace, true).launches[0].offset as usize;
    let mut after = Tokens::new(&trace).unwrap().map(Result::unwrap);
    assert!(!after.any(|token| token.name == "INST" && token.offset as usize > start));
    let cut = Scanner::new(&trace).unwrap().cut(&trace, start..trace.len()).to_vec();
    let counts = waves(&cut, 0, &mut no_code).into_iter().map(|wave| (wave.0.slot, wave.2.len()));
    assert_eq!(Vec::from_iter(counts), [(9, 1), (31, 2), (7, 3), (4, 4), (0, 5)]);
}

#[test]
fn a_cut_knows_every_queue_and_only_the_objects_still_loaded() {
    let queues = [Queue { me: 1, pipe: 2 }, Queue { me: 0, pipe: 3 }, Queue { me: 1, pipe: 0 }];
    for &generation in Generation::ALL {
        let mut trace = Trace::new(generation);
        trace.enable_userdata();
        for (id, queue) in (1..).zip(queues) {
            let address = id << 40;
            trace.on(queue).load(CodeObjectLoad { id, address, size: 0x1000, before_trace: false });
            trace.program(address + 0x100).compute(register::PACKET_HI, id as u32);
        }
        queues.into_iter().fold(trace.unload(2), |trace, queue| trace.on(queue).dispatch());
        let trace = trace.finish();
        let start = scan(&trace, true).launches[0].offset as usize;
        let cut = Scanner::new(&trace).unwrap().cut(&trace, start..usize::MAX).to_vec();
        let launches = decode(&cut).launches.into_iter().map(|it| (it.entry, it.packet_address));
        let expected = [
            (Pc::new(CodeObjectId(1), 0x100), 1 << 32),
            (Pc::raw((2 << 40) + 0x100), 2 << 32),
            (Pc::new(CodeObjectId(3), 0x100), 3 << 32),
        ];
        assert_eq!(Vec::from_iter(launches), expected, "{generation}");
    }
}

#[test]
fn a_launch_that_is_cut_short_is_ignored_and_a_sink_can_stop_the_scan() {
    for &generation in Generation::ALL {
        let trace = Trace::new(generation).dispatch().dispatch().finish();
        let second = scan(&trace, true).launches[1].offset as usize;
        assert_eq!(scan(&trace[..second + 5], true).launches.len(), 1);
        let mut calls = 0;
        let mut stop = |_: Record<'_>| {
            calls += 1;
            ControlFlow::Break(())
        };
        let result = Scanner::new(&trace).unwrap().scan(&trace, &mut no_code, &mut stop);
        assert_eq!((result, calls), (Err(Error::Stopped), 1));
    }
}

/// Arbitrary bytes, mostly of the tokens that the vector paths pass over.
fn arbitrary_traces() -> impl Strategy<Value = Vec<u8>> {
    let frequent = prop::sample::select(&[0x00, 0x0A, 0x0D, 0x33, 0x88, 0x22, 0xDD][..]);
    let bytes = prop::collection::vec(prop_oneof![2 => frequent, 1 => any::<u8>()], 0..3000);
    (prop::sample::select(Generation::ALL), bytes).prop_map(|(generation, bytes)| {
        [&Trace::new(generation).finish()[..8], &bytes, &[0; 32]].concat()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_scan_and_cut_alike_on_both_paths(
        trace in arbitrary_traces(),
        (start, end) in (0..3100_usize, 0..3100_usize),
    ) {
        let found = scan(&trace, true);
        prop_assert_eq!(&found, &scan(&trace, false));
        // A gfx9 decode refuses most arbitrary bytes.
        if Generation::detect(&trace) != Ok(Generation::Gfx9) {
            prop_assert_eq!(&found, &decode(&trace));
        }
        let scanner = Scanner::new(&trace).unwrap();
        let cut = scanner.cut(&trace, start..end).to_vec();
        let plain = scanner.with_vector_instructions(false).cut(&trace, start..end);
        prop_assert_eq!(&cut, &plain.to_vec());
        let inside = |offset: u64| (start..end).contains(&(offset as usize));
        let events = found.events.iter().filter(|event| inside(event.offset));
        prop_assert_eq!(scan(&cut, true).events.len(), events.count());
    }
}
