//! The ways to decode a trace agree, whatever its bytes. The fuzz targets include this file too.

use std::collections::HashSet;
use std::fmt::Debug;

use wavesight_sqtt::{
    Class, Cycle, Decoder, Delivery, Dispatch, Error, Generation, Line, Outline, Pc, Program,
    Scanner, Survey, Tokens, Wave,
};

use super::decoded::Decoded;

/// A program with every class of line, and branches in both directions.
pub fn any_line(pc: Pc) -> Option<Line> {
    use Class::*;
    let classes =
        [Valu, Salu, BarrierWait, Barrier, ScaledMatrix, WideMove, Silent, Immediate, Lds];
    let word = pc.address / 4;
    Some(match classes.get((word % 11) as usize) {
        Some(&class) => Line::new(4, class),
        None => Line::branch((word % 23) as i16 - 11),
    })
}

/// Vector instructions change no record, and no order of records.
#[track_caller]
pub fn assert_vectors_change_nothing(trace: &[u8], program: &mut dyn Program) {
    for delivery in [Delivery::Prompt, Delivery::Compatible] {
        let [(found, ending), (expected, expected_ending)] = [true, false].map(|vectors| {
            let decoder = Decoder::new().with_delivery(delivery);
            let mut decoded = Decoded::default();
            let ending =
                decoder.with_vector_instructions(vectors).decode(trace, program, &mut decoded);
            (decoded, ending)
        });
        assert_same_waves(&found.waves, &expected.waves);
        assert_same_but_waves(&found, &expected);
        assert_same("delivery", &found.deliveries, &expected.deliveries);
        assert_same("progress", &found.progress, &expected.progress);
        assert_eq!(ending, expected_ending);
    }
}

/// A quick scan finds the dispatches of a decode, and so does a scan of a cut. Returns how many.
#[track_caller]
pub fn assert_scan_finds_the_dispatches(trace: &[u8]) -> usize {
    let Ok(scanner) = Scanner::new(trace) else { return 0 };
    let scan = |trace: &[u8], vectors| {
        let mut found = Decoded::default();
        let mut scanner = Scanner::new(trace).unwrap().with_vector_instructions(vectors);
        scanner.scan(trace, &mut any_line, &mut found).unwrap();
        found
    };
    let scanned = scan(trace, true);
    assert_same_but_waves(&scanned, &scan(trace, false));

    let mut decoded = Decoded::default();
    let ending = Decoder::new().decode(trace, &mut any_line, &mut decoded);
    decoded.dispatches.iter_mut().for_each(|dispatch| dispatch.time = 0);
    // A scan checks no token, so it reads on where a decode gives up.
    let end = ending.map_or(Some(0), |summary| summary.cut_token);
    let count = if end.is_some() { decoded.dispatches.len() } else { usize::MAX };
    let found = Vec::from_iter(scanned.dispatches.iter().copied().take(count));
    assert_same("scanned dispatch", &found, &decoded.dispatches);

    let later = &scanned.dispatches[scanned.dispatches.len() / 2..];
    let start = later.first().map_or(trace.len() / 2, |first| first.offset as usize);
    let cut = scanner.cut(trace, start..trace.len()).to_vec();
    let unplaced = |dispatch: &Dispatch| {
        let mut dispatch = *dispatch;
        dispatch.offset = 0;
        dispatch
    };
    let [found, expected] =
        [&scan(&cut, true).dispatches, later].map(|all| Vec::from_iter(all.iter().map(unplaced)));
    assert_same("dispatch of the cut", &found, &expected);
    decoded.dispatches.len()
}

/// What it took to decode a trace in parts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Division {
    /// 0 if the trace cannot be divided.
    pub parts: usize,
    /// Parts that guessed the gfx9 phase wrongly, and were decoded again.
    pub corrections: usize,
    /// How often a progress record rightly promised a wave.
    pub settled_waves: usize,
}

/// A survey and its parts give the records of a whole decode, and no sink is promised too much.
#[track_caller]
pub fn assert_parts_make_the_whole(
    trace: &[u8],
    part_bytes: usize,
    program: &mut dyn Program,
) -> Division {
    let (mut whole, mut surveyed) = (Decoded::default(), Decoded::default());
    let ending = Decoder::new().decode(trace, program, &mut whole);
    let setback = setback(trace);
    assert_settled(&whole, &whole.waves, setback);

    let mut division = Division::default();
    let mut survey = match Survey::new(trace, part_bytes) {
        Ok(survey) => survey,
        Err(error) => {
            assert_eq!(Err(error), ending);
            return division;
        }
    };
    // Two in three of the ranges get an outline.
    let step = 100 + 3 * part_bytes % 5000;
    for (start, _) in (0..trace.len()).step_by(step).zip(0..).filter(|(_, index)| index % 3 < 2) {
        survey.add_outline(Outline::of(trace, start..start + step));
    }
    let parts: Vec<_> = std::iter::from_fn(|| survey.next_part(program, &mut surveyed)).collect();
    match survey.finish() {
        Err(Error::Indivisible) => return division,
        found => assert_eq!(found, ending),
    }
    assert_same_but_waves(&surveyed, &whole);
    assert_same_waves(&surveyed.waves, &[]);
    assert_settled(&surveyed, &whole.waves, setback);

    let (mut decoder, mut waves, mut before) = (Decoder::new(), Vec::new(), None);
    for mut part in parts {
        let mut decoded = Decoded::default();
        let mut seam = decoder.decode_part(&part, program, &mut decoded).unwrap();
        if before.take().is_some_and(|before| !part.confirm(&seam, before)) {
            decoded = Decoded::default();
            seam = decoder.decode_part(&part, program, &mut decoded).unwrap();
            division.corrections += 1;
        }
        assert!(decoded.deliveries.iter().all(|&(kind, _)| kind == "wave"));
        assert!(decoded.waves.iter().all(|wave| part.bytes().contains(&wave.offset)));
        division.settled_waves += assert_settled(&decoded, &whole.waves, setback);
        division.parts += 1;
        waves.append(&mut decoded.waves);
        before = Some(seam);
    }
    waves.sort_by_key(|wave| wave.offset);
    whole.waves.sort_by_key(|wave| wave.offset);
    assert_same_waves(&waves, &whole.waves);
    division
}

/// The most by which a gfx9 timestamp sets the clock back, which no decoder can foresee.
pub fn setback(trace: &[u8]) -> Cycle {
    let times = Tokens::new(trace).into_iter().flatten().flatten().map(|token| token.time);
    let is_gfx9 = Generation::detect(trace) == Ok(Generation::Gfx9);
    let step = |(latest, most): (Cycle, Cycle), time| (latest.max(time), most.max(latest - time));
    if is_gfx9 { times.fold((0, 0), step).1 } else { 0 }
}

/// Each of `all` waves that overlaps a settled span came before it. Returns the number of overlaps.
#[track_caller]
fn assert_settled(sink: &Decoded, all: &[Wave], setback: Cycle) -> usize {
    let reach = |wave: &Wave| match wave.instructions.last() {
        Some(last) if !wave.ended => last.time,
        _ => wave.end,
    };
    let (mut delivered, mut overlaps) = (HashSet::new(), 0);
    for (progress, count) in &sink.progress {
        delivered.extend(sink.waves[delivered.len()..*count].iter().map(|wave| wave.offset));
        let span = progress.settled.start + setback..progress.settled.end - setback;
        if span.is_empty() {
            continue;
        }
        for wave in all.iter().filter(|wave| wave.begin < span.end && span.start < reach(wave)) {
            let Wave { offset, begin, end, .. } = wave;
            let is_there = delivered.contains(offset);
            assert!(is_there, "{progress:?} lacks the wave at byte {offset}, {begin}..{end}");
            overlaps += 1;
        }
    }
    overlaps
}

#[track_caller]
pub fn assert_same_but_waves(found: &Decoded, expected: &Decoded) {
    assert_same("occupancy record", &found.occupancy, &expected.occupancy);
    assert_same("counter sample", &found.counters, &expected.counters);
    assert_same("shader datum", &found.data, &expected.data);
    assert_same("clock pair", &found.realtime, &expected.realtime);
    assert_same("other SIMD's instruction", &found.other_simd, &expected.other_simd);
    assert_same("event", &found.events, &expected.events);
    assert_same("dispatch", &found.dispatches, &expected.dispatches);
    assert_eq!(found.frequency, expected.frequency);
    let lost = |it: &Decoded| it.deliveries.contains(&("data lost", 1));
    assert_eq!(lost(found), lost(expected));
}

#[track_caller]
pub fn assert_same_waves(found: &[Wave], expected: &[Wave]) {
    let offsets = |waves: &[Wave]| waves.iter().map(|wave| wave.offset).collect::<Vec<_>>();
    assert_same("wave's offset", &offsets(found), &offsets(expected));
    for (found, expected) in found.iter().zip(expected).filter(|pair| pair.0 != pair.1) {
        let of_wave = |what| format!("wave at byte {}: {what}", found.offset);
        assert_same(&of_wave("instruction"), &found.instructions, &expected.instructions);
        assert_same(&of_wave("span"), &found.timeline, &expected.timeline);
        assert_eq!(found, expected);
    }
}

/// Shows only the first difference.
#[track_caller]
pub fn assert_same<T: Debug + PartialEq>(what: &str, found: &[T], expected: &[T]) {
    let index = found.iter().zip(expected).take_while(|pair| pair.0 == pair.1).count();
    assert_eq!(found.get(index), expected.get(index), "{what} {index}");
}
