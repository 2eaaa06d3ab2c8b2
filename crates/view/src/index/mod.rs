//! Every executed instruction of one dispatch, kept so that any span of time is quick to show.
//!
//! A `wave` is written by `pack` into blocks that can be read alone, each summed up in a `cell`. A
//! `track` stacks those cells into a pyramid. `residents` has the waves of the other compute units.

pub mod cell;
mod clocks;
mod lanes;
mod pack;
mod residents;
mod track;
mod wave;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use wavesight_analysis::Recording;
use wavesight_analysis::explore::{Awaited, CounterCurves, Detail, Execution, Kind};
use wavesight_capture::ByDispatch;
use wavesight_sqtt::{Cycle, Generation};

use self::clocks::{Aligned, Offsets};
use self::lanes::Lanes;
use self::residents::Residents;
pub use self::residents::{ComputeUnit, Presence};
pub use self::track::{Piece, Track, touching};
use self::wave::Packer;
pub use self::wave::{BLOCK_ENTRIES, Block, Lap, Wave};

/// The decoder can put a wave's end this far beyond the begin of the next in its slot.
const END_MARGIN: Cycle = 8;

pub struct Index {
    /// In the order of their numbers: the measured ones, and then the others.
    pub waves: Vec<Wave>,
    /// By engine and place. Only in a damaged trace do the waves of a slot need several.
    pub tracks: Vec<Track>,
    /// Each SIMD, as a range of `tracks`.
    pub simds: Vec<Range<usize>>,
    pub used_units: Vec<Kind>,
    pub generation: Option<Generation>,
    /// Whether `units`, `presence` and `counters` have all engines on one axis.
    pub is_aligned: bool,
    pub units: Vec<ComputeUnit>,
    /// Of the waves of all `units`.
    pub presence: Presence,
    pub counters: Option<CounterCurves>,
    /// About how much memory the executions take.
    pub bytes: usize,
}

impl Index {
    /// Decodes the run of `detail` again.
    pub fn of(detail: &Detail<'_>, recording: Option<&Recording>) -> Self {
        let headers = wave::headers(detail);
        let counters = recording.and_then(|recording| recording.counters.as_ref());
        let interval = counters.and_then(|counters| counters.interval_cycles);
        let offsets = &Offsets::of(recording);
        let make = || {
            let counters =
                interval.map(CounterCurves::new).map(|curves| Aligned { offsets, curves });
            let residents = ByDispatch::new(&detail.selection, &Residents::default);
            (Packer::new(detail, &headers), (residents, counters))
        };
        let (packer, (residents, counters)) = detail.run.fold(make).fold;
        let Packer { waves: mut packed, generation, used_units, .. } = packer;
        packed.sort_unstable_by_key(|(wave, _)| {
            let Wave { is_measured, engine, time, place, instructions, .. } = wave;
            (!is_measured, *engine, time.start, *place, time.end, *instructions)
        });
        let bytes = packed.iter().map(|(wave, blocks)| {
            size_of::<Wave>() + wave.bytes.len() + size_of_val(&**blocks) + size_of_val(&*wave.laps)
        });
        let bytes = bytes.sum();
        let (mut waves, blocks): (Vec<_>, Vec<_>) = packed.into_iter().unzip();
        let mut tracks = lay_out(&mut waves, blocks);
        if recording.is_some_and(|recording| recording.markers.is_some()) {
            add_markers(detail, &waves, &mut tracks);
        }
        let simd = |track: &Track| (track.engine, track.place.cu, track.place.simd);
        let simds = tracks.chunk_by(|one, next| simd(one) == simd(next)).scan(0, |end, some| {
            *end += some.len();
            Some(*end - some.len()..*end)
        });

        let residents = residents.into_folds().remove(&detail.key()).unwrap_or_default();
        let units = residents.finish(offsets, |engine| {
            waves.iter().filter(|wave| wave.engine == engine).map(|wave| wave.time.end).max()
        });
        let is_used = |kind: &Kind| kind.uses_unit() && used_units[*kind as usize];
        Self {
            simds: simds.collect(),
            used_units: Kind::ALL.into_iter().filter(is_used).collect(),
            presence: Presence::of(units.iter().flat_map(ComputeUnit::waves)),
            waves,
            tracks,
            generation,
            is_aligned: offsets.are_known()
                || units.iter().all(|one| one.engine == units[0].engine),
            units,
            counters: counters.map(|aligned| aligned.curves),
            bytes,
        }
    }

    /// Calls `visit` with each entry of `block`.
    #[inline]
    pub fn read(&self, block: &Block, visit: impl FnMut(&Execution, &[Awaited])) {
        let bytes = &self.waves[block.wave as usize].bytes[block.offset..];
        pack::read(bytes, block.entries.into(), block.cell.time.start, visit);
    }

    /// Like [`read`](Self::read), but the two entries of a gfx9 barrier are one execution.
    pub fn executions(&self, block: &Block) -> Vec<(Execution, Vec<Awaited>)> {
        let mut all = Vec::<(Execution, _)>::with_capacity(block.entries.into());
        self.read(block, |execution, awaited| match all.last_mut() {
            Some((arrival, _)) if execution.times.is_release => {
                arrival.times.end = execution.times.end
            }
            _ => all.push((*execution, awaited.to_vec())),
        });
        all
    }

    /// The waves of `track` that touch `span`.
    pub fn waves_in<'a>(&self, track: &'a Track, span: &Range<Cycle>) -> &'a [usize] {
        let first = track.waves.partition_point(|&wave| self.waves[wave].time.end < span.start);
        let later = &track.waves[first..];
        &later[..later.partition_point(|&wave| self.waves[wave].time.start < span.end)]
    }

    /// The waves that the report's figures cover.
    pub fn measured(&self) -> &[Wave] {
        &self.waves[..self.waves.partition_point(|wave| wave.is_measured)]
    }

    /// From the first traced wave's begin to the last one's end; never empty.
    pub fn span(&self) -> Range<Cycle> {
        let blocks = || self.tracks.iter().map(|track| &track.blocks);
        let begin =
            blocks().filter_map(|all| Some(all.first()?.cell.time.start)).min().unwrap_or(0);
        let end = blocks().filter_map(|all| Some(all.last()?.cell.time.end)).max().unwrap_or(0);
        begin..end.max(begin.saturating_add(1))
    }
}

fn add_markers(detail: &Detail<'_>, waves: &[Wave], tracks: &mut [Track]) {
    let keyed = waves.iter().map(|wave| ((wave.engine, wave.place, wave.time.start), wave.track));
    for (track, span) in detail.marker_spans(&HashMap::from_iter(keyed)) {
        let depths = &mut tracks[track].markers;
        depths.resize_with(depths.len().max(span.depth + 1), Vec::new);
        depths[span.depth].push(span);
    }
}

/// Puts each of `waves` on a track, with its `blocks`.
fn lay_out(waves: &mut [Wave], mut blocks: Vec<Vec<Block>>) -> Vec<Track> {
    let mut by_start = Vec::from_iter(0..waves.len());
    by_start.sort_by_key(|&wave| waves[wave].time.start);
    let (mut slots, mut tracks) = (BTreeMap::<_, Lanes>::new(), BTreeMap::<_, Vec<_>>::new());
    for index in by_start {
        let Wave { engine, place, time, .. } = &waves[index];
        let sure_end = time.end.saturating_sub(END_MARGIN).max(time.start.saturating_add(1));
        let lane = slots.entry((*engine, *place)).or_default().take(time.start..sure_end);
        tracks.entry((*engine, *place, lane)).or_default().push(index);
    }
    let tracks = tracks.into_iter().enumerate().map(|(track, ((engine, place, _), members))| {
        let mut all = Vec::with_capacity(members.iter().map(|&wave| blocks[wave].len()).sum());
        for &index in &members {
            let own = std::mem::take(&mut blocks[index]);
            (waves[index].track, waves[index].blocks) = (track, all.len()..all.len() + own.len());
            all.extend(own.into_iter().map(|block| Block { wave: index as u32, ..block }));
        }
        Track::new(engine, place, members, all)
    });
    tracks.collect()
}
