//! Waves that come in pieces agree with whole ones, whatever the bytes. The fuzz targets include
//! this file too.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use wavesight_sqtt::{
    Category, Cycle, Decoder, Generation, Instruction, PieceRules, Program, Record, Sink, Tokens,
    Wave,
};

use super::agreement::{assert_same, assert_same_but_waves, assert_same_waves, setback};
use super::decoded::Decoded;

/// Joins the pieces of each wave.
#[derive(Debug, Default, PartialEq)]
pub struct Joined {
    pub decoded: Decoded,
    pub pieces: usize,
    /// The most instructions that came at once.
    pub largest: usize,
    running: BTreeMap<u64, Wave>,
    /// Each settled time, with how many instructions each running wave had given.
    promises: Vec<(Cycle, BTreeMap<u64, usize>)>,
}

impl Sink for Joined {
    fn record(&mut self, record: Record<'_>) -> ControlFlow<()> {
        let (Record::Piece(piece) | Record::Wave(piece)) = record else {
            if let Record::Progress(progress) = record {
                let given = self.running.iter().map(|(&at, wave)| (at, wave.instructions.len()));
                self.promises.push((progress.settled.end, given.collect()));
            }
            return self.decoded.record(record);
        };
        let (mut earlier, mut wave) =
            (self.running.remove(&piece.offset).unwrap_or_default(), piece.clone());
        assert_eq!(piece.earlier_instructions, earlier.instructions.len());
        self.largest = self.largest.max(piece.instructions.len());
        earlier.instructions.extend(&piece.instructions);
        earlier.timeline.extend(&piece.timeline);
        earlier.anchors.extend(&piece.anchors);
        (wave.instructions, wave.timeline) = (earlier.instructions, earlier.timeline);
        (wave.anchors, wave.earlier_instructions) = (earlier.anchors, 0);
        if matches!(record, Record::Wave(_)) {
            return self.decoded.record(Record::Wave(&wave));
        }
        assert!(!piece.instructions.is_empty() && !piece.ended);
        self.pieces += 1;
        self.running.insert(wave.offset, wave);
        ControlFlow::Continue(())
    }
}

/// Decodes `trace` with long waves in pieces, and holds progress records to their promise.
#[track_caller]
pub fn decode_in_pieces(trace: &[u8], rules: PieceRules, program: &mut dyn Program) -> Joined {
    let mut joined = Joined::default();
    let ending = Decoder::new().with_pieces(Some(rules)).with_scouting(true).decode(
        trace,
        program,
        &mut joined,
    );
    joined.decoded.error = ending.err();
    assert!(joined.running.is_empty());
    let setback = setback(trace);
    for (index, wave) in joined.decoded.waves.iter().enumerate().filter(|it| it.1.ended) {
        let promises = joined.promises.iter().zip(&joined.decoded.progress);
        for ((settled, given), _) in promises.take_while(|(_, (_, delivered))| *delivered <= index)
        {
            let next =
                given.get(&wave.offset).map_or(wave.begin, |&count| wave.instructions[count].time);
            assert!(
                next + setback >= *settled,
                "{settled} is past {next}, in the wave at byte {}",
                wave.offset
            );
        }
    }
    joined
}

/// Pieces that are cut every `step_bytes` make up the waves of a whole decode. Returns how many
/// there were.
#[track_caller]
pub fn assert_pieces_make_the_whole(
    trace: &[u8],
    step_bytes: usize,
    program: &mut dyn Program,
) -> usize {
    let mut whole = Decoded::default();
    whole.error = Decoder::new().decode(trace, program, &mut whole).err();
    // A doubt is decided by all the rest of its wave, as for a whole one, and then by very little.
    let [patient, hasty] = [usize::MAX, 16].map(|evidence_entries| {
        let rules = PieceRules { long_bytes: step_bytes, step_bytes, evidence_entries };
        let mut joined = decode_in_pieces(trace, rules, program);
        joined.decoded.waves.sort_by_key(|wave| wave.offset);
        joined
    });
    whole.waves.sort_by_key(|wave| wave.offset);
    let has_replays = has_gfx9_replays(trace);
    for Joined { decoded, .. } in [&patient, &hasty] {
        assert_same_but_waves(decoded, &whole);
        assert_eq!((&decoded.error, decoded.waves.len()), (&whole.error, whole.waves.len()));
        for (found, expected) in decoded.waves.iter().zip(&whole.waves) {
            let facts =
                |it: &Wave| (it.offset, it.place, it.begin, it.ended, it.lost_data, it.trapped);
            assert_eq!(facts(found), facts(expected));
            assert_eq!(fixed_entries(found), fixed_entries(expected));
        }
    }
    for (found, expected) in patient.decoded.waves.iter().zip(&whole.waves) {
        // A marker or a loss can come too late for what has been delivered.
        if found.anchors != expected.anchors || found.entry != expected.entry {
            let indexes = |wave: &Wave| Vec::from_iter(wave.anchors.iter().map(|it| it.index));
            assert!(whole.events.iter().any(|event| event.offset > found.offset));
            assert_same("anchor", &indexes(found), &indexes(expected));
        } else if !expected.lost_data {
            assert_same_wave(found, expected, has_replays);
        }
    }
    patient.pieces + hasty.pieces
}

#[track_caller]
fn assert_same_wave(found: &Wave, expected: &Wave, has_replays: bool) {
    assert_eq!(found.misfit, expected.misfit);
    // A span saturates at this length, and its timeline then no longer keeps time.
    let is_ancient = expected.instructions.iter().any(|it| it.time - expected.begin >= 1 << 31);
    if expected.misfit.is_none() && !has_replays && !is_ancient {
        return assert_same_waves(std::slice::from_ref(found), std::slice::from_ref(expected));
    }
    // A repair withholds the PCs of some earlier entries, and may need more of the wave to succeed.
    let fitting = expected.misfit.map_or(usize::MAX, |misfit| misfit.index);
    for (found, expected) in found.instructions.iter().zip(&expected.instructions).take(fitting) {
        assert_eq!(found.category, expected.category);
        assert!(found.pc == expected.pc || found.pc.is_null() || expected.pc.is_null());
    }
}

/// The number of entries that stitching cannot have made up.
fn fixed_entries(wave: &Wave) -> usize {
    wave.instructions.iter().filter(|it: &&Instruction| it.category != Category::Immediate).count()
}

/// A gfx9 replay lengthens an earlier entry, unless that has been delivered.
fn has_gfx9_replays(trace: &[u8]) -> bool {
    let is_replay = |(name, value): (&str, u64)| name == "type" && (19..=24).contains(&value);
    let mut tokens = Tokens::new(trace).into_iter().flatten().flatten();
    Generation::detect(trace) == Ok(Generation::Gfx9)
        && tokens.any(|token| token.fields().any(is_replay))
}
