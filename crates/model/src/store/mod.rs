//! Every execution of one dispatch, kept so that any span of time is quick to show.
//!
//! | Module | Job |
//! |---|---|
//! | `packer` | Cuts each wave into [`Block`]s of executions that can be read alone |
//! | `pack` | The bytes of a block |
//! | [`cell`] | What a block did, summed by state |
//! | `track` | Stacks the cells of one wave slot into a pyramid |
//! | `units` | The starts and ends of the waves on every compute unit |
//! | `columns`, `lanes` | Lay time out across a screen, and overlapping waves down it |

pub mod cell;
mod columns;
mod lanes;
mod pack;
mod packer;
mod track;
mod units;

use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_sqtt::Cycle;

pub use self::columns::Columns;
use self::lanes::LaneAllocator;
pub use self::packer::{BLOCK_EXECUTIONS, Block, IterationStarts, Packer, StoredWave};
pub use self::track::{Piece, Track, touching};
pub use self::units::{ComputeUnit, Presence, Resident};
use crate::{Clock, Execution, Listing, Release, RowId, UsualAges, WaveState};

/// The decoder can put a wave's end this far beyond the begin of the next in its slot.
const END_MARGIN: Cycle = 8;

/// The executions of the waves that a scope takes of one dispatch.
#[derive(Default)]
#[non_exhaustive]
pub struct Store {
    /// In the order of their numbers.
    pub waves: Vec<StoredWave>,
    /// By engine and place. Only in a damaged trace do the waves of a slot need several.
    pub tracks: Vec<Track>,
    /// Each SIMD, as a range of `tracks`.
    pub simds: Vec<Range<usize>>,
    /// The execution units that any instruction went to.
    pub used_units: Vec<WaveState>,
    /// Whether `units` and `presence` have all engines on one axis.
    pub is_aligned: bool,
    /// The waves of every compute unit, traced or not.
    pub units: Vec<ComputeUnit>,
    /// How many of those ran at any time.
    pub presence: Presence,
    /// From the first cycle that the scope takes of `waves` to the last, if it takes any.
    pub scope_span: Option<Range<Cycle>>,
    /// What decides the causes of its waits.
    pub usual_ages: UsualAges,
    /// About how much memory the executions take.
    pub bytes: usize,
    /// For each [`RowId`], its index in the listing.
    listed: Vec<Option<usize>>,
}

impl Store {
    /// What `packer` has taken in. `clock` lines up the engines.
    pub fn new(packer: Packer<'_>, listing: &Listing, clock: Option<&Clock>) -> Self {
        let Packer { filter, waves: mut packed, used_units, residents, scope_span } = packer;
        packed.sort_unstable_by_key(|(wave, _)| wave.info.number);
        let bytes = packed.iter().map(|(wave, blocks)| {
            size_of::<StoredWave>()
                + wave.bytes.len()
                + size_of_val(&**blocks)
                + size_of_val(&*wave.iterations)
        });
        let bytes = bytes.sum();
        let (mut waves, blocks): (Vec<_>, Vec<_>) = packed.into_iter().unzip();
        let tracks = lay_out(&mut waves, blocks);
        let simd = |track: &Track| (track.engine, track.place.cu, track.place.simd);
        let simds = tracks.chunk_by(|one, next| simd(one) == simd(next)).scan(0, |end, some| {
            *end += some.len();
            Some(*end - some.len()..*end)
        });
        let offset = |engine| clock.and_then(|clock| clock.offset_of(engine));
        let units = residents
            .finish(offset, |engine| filter.dispatch.spans.get(&engine).map(|span| span.end));
        let is_used = |state: &WaveState| state.uses_unit() && used_units[*state as usize];
        let is_aligned = units.iter().all(|one| offset(one.engine).is_some())
            || units.iter().all(|one| one.engine == units[0].engine);
        let pcs = filter.dispatch.program.pcs();
        Self {
            simds: simds.collect(),
            used_units: WaveState::ALL.into_iter().filter(is_used).collect(),
            presence: Presence::of(units.iter().flat_map(ComputeUnit::waves)),
            listed: pcs.into_iter().map(|pc| listing.index_of(pc)).collect(),
            waves,
            tracks,
            usual_ages: filter.dispatch.usual_ages,
            is_aligned,
            units,
            bytes,
            scope_span,
        }
    }

    /// The index of `row` in the listing, if it is there.
    pub fn listed(&self, row: RowId) -> Option<usize> {
        *self.listed.get(row.index())?
    }

    /// The index in `waves` of the wave with this number, if it is stored.
    pub fn find_wave(&self, number: u64) -> Option<usize> {
        self.waves.binary_search_by_key(&number, |wave| wave.info.number).ok()
    }

    /// Calls `visit` with each execution of `block`, and with the list that holds its release.
    ///
    /// The state of a wait is that of its cause.
    #[inline]
    pub fn read(&self, block: &Block, visit: impl FnMut(&Execution, &[Release])) {
        let bytes = &self.waves[block.wave as usize].bytes[block.offset..];
        pack::read(bytes, block.executions.into(), block.cell.time.start, visit);
    }

    /// The waves of `track` that touch `span`, as indexes into `waves`.
    pub fn waves_in<'a>(&self, track: &'a Track, span: &Range<Cycle>) -> &'a [usize] {
        let first =
            track.waves.partition_point(|&wave| self.waves[wave].info.span().end < span.start);
        let later = &track.waves[first..];
        &later[..later.partition_point(|&wave| self.waves[wave].info.begin < span.end)]
    }

    /// The waves that figures cover.
    pub fn measured(&self) -> &[StoredWave] {
        &self.waves[..self.waves.partition_point(|wave| wave.is_measured)]
    }

    /// Its `scope_span`, or else a span that is not empty.
    pub fn span(&self) -> Range<Cycle> {
        let Range { start, end } = self.scope_span.clone().unwrap_or_default();
        start..end.max(start.saturating_add(1))
    }
}

/// Puts each of `waves` on a track, with its `blocks`.
fn lay_out(waves: &mut [StoredWave], mut blocks: Vec<Vec<Block>>) -> Vec<Track> {
    let mut by_start = Vec::from_iter(0..waves.len());
    by_start.sort_by_key(|&wave| waves[wave].info.begin);
    let (mut slots, mut tracks) =
        (BTreeMap::<_, LaneAllocator>::new(), BTreeMap::<_, Vec<_>>::new());
    for index in by_start {
        let (info, time) = (waves[index].info, waves[index].info.span());
        let sure_end = time.end.saturating_sub(END_MARGIN).max(time.start.saturating_add(1));
        let lane = slots.entry((info.engine, info.place)).or_default().take(time.start..sure_end);
        tracks.entry((info.engine, info.place, lane)).or_default().push(index);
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
