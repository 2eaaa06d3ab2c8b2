//! The traced waves: what is known at their begin and end, and the table that numbers them.

use std::collections::BTreeSet;
use std::ops::Range;

use wavesight_capture::{Context, DispatchKey};
use wavesight_sqtt::{Category, Cycle, Misfit, Pc, Place, UnknownCode, Wave};

use crate::{Iteration, Status, cycles_between};

/// What a [`Consumer`](crate::Consumer) knows of a wave before its first chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct WaveStart {
    /// Where it runs.
    pub place: Place,
    /// Its workgroup's number on the compute unit, where the trace gives one.
    pub workgroup: u8,
    /// When it began.
    pub begin: Cycle,
    /// The single launch that it belongs to, selected or not.
    pub launch: DispatchKey,
    /// Its dispatch, if that is selected. It differs from `launch` where launches are pooled.
    pub dispatch: Option<DispatchKey>,
    /// Its [number](WaveInfo::number). Only a second pass knows it.
    pub number: Option<u64>,
    /// The worst that is known of it so far. A long wave may yet turn out worse, but with
    /// [`Needs::STATUS`](crate::Needs::STATUS) only if all waves of its dispatch do.
    pub status: Status,
    /// Whether its dispatch is selected, and any of it may lie in the scope.
    pub in_scope: bool,
    /// Whether it is outside the scope, but shares a SIMD with a wave that is inside.
    pub is_neighbour: bool,
    /// Whether it can be among the [`Measured`](crate::Measured) waves, or is a neighbour of those.
    pub may_be_measured: bool,
    /// Whether it comes in pieces. Only then can other waves come between its begin and its end.
    pub is_long: bool,
    /// How many of its trace entries have been decoded, for reserving memory.
    pub expected_entries: usize,
}

/// What a [`Consumer`](crate::Consumer) knows of a wave after its last chunk.
#[non_exhaustive]
pub struct WaveEnd<'a> {
    /// Its row of the table. In a first pass its number is 0.
    pub info: WaveInfo,
    /// The idle cycles after its last execution, as far as they lie in the scope.
    pub tail: Range<Cycle>,
    /// Whether its end is in the trace.
    pub has_ended: bool,
    /// Whether the hardware dropped trace data during its life.
    pub lost_data: bool,
    /// How many of its entries have no PC. Traps and context switches never have one.
    pub unplaced_entries: u64,
    /// Where it stops fitting the program, if it does.
    pub misfit: Option<Misfit>,
    /// The first of its instructions whose code the decoder does not know.
    pub unknown_code: Option<UnknownCode>,
    /// The category of the entry that does not fit.
    pub misfit_category: Option<Category>,
    /// Whether it had executed the instruction that does not fit before.
    pub misfit_repeats: bool,
    /// The PCs that the trace states, from which the others were derived.
    pub stated_pcs: &'a BTreeSet<Pc>,
}

/// The engine, begin, place and byte offset of a wave.
pub(crate) type WaveIdentity = (u32, Cycle, Place, u64);

/// One traced wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaveInfo {
    /// Counts from 1 in each dispatch: the measured waves by engine and begin, and then the others.
    pub number: u64,
    /// Its shader engine.
    pub engine: u32,
    /// Where it ran.
    pub place: Place,
    /// When it began, on its engine's clock.
    pub begin: Cycle,
    /// When it ended or, if its end is not in the trace, a little after its last instruction.
    pub end: Cycle,
    /// Where the token that began it lies in its trace.
    pub byte_offset: u64,
    /// How many trace entries it has.
    pub entries: u64,
    /// Whether it can be trusted.
    pub status: Status,
}

impl WaveInfo {
    pub(crate) fn of(wave: &Wave, context: &Context<'_>) -> Self {
        Self {
            number: 0,
            engine: context.engine,
            place: wave.place,
            begin: wave.begin,
            end: wave.end,
            byte_offset: wave.offset,
            entries: (wave.earlier_instructions + wave.instructions.len()) as u64,
            status: Status::of(wave),
        }
    }

    /// The cycles from its begin to its end.
    pub fn life(&self) -> u64 {
        cycles_between(self.begin, self.end)
    }

    /// The wave's life as a span of time.
    pub fn span(&self) -> Range<Cycle> {
        self.begin..self.begin.saturating_add_unsigned(self.life())
    }

    /// What tells it from the other waves, even if a pass stops before it ends.
    pub(crate) fn identity(&self) -> WaveIdentity {
        (self.engine, self.begin, self.place, self.byte_offset)
    }
}

/// The waves of one dispatch that have instructions, in the order of their numbers.
#[derive(Debug, Default)]
pub struct WaveTable {
    waves: Vec<WaveInfo>,
    measured: usize,
}

impl WaveTable {
    pub(crate) fn new(mut waves: Vec<WaveInfo>) -> Self {
        let is_partial = |wave: &WaveInfo| wave.status != Status::Complete;
        waves.sort_unstable_by_key(|it| (is_partial(it), it.identity(), it.end, it.entries));
        waves.iter_mut().zip(1..).for_each(|(wave, number)| wave.number = number);
        let complete = waves.partition_point(|wave| !is_partial(wave));
        Self { measured: if complete > 0 { complete } else { waves.len() }, waves }
    }

    /// All of them.
    pub fn all(&self) -> &[WaveInfo] {
        &self.waves
    }

    /// The waves that the figures of the dispatch cover: the complete ones, or else all.
    pub fn measured(&self) -> &[WaveInfo] {
        &self.waves[..self.measured]
    }

    pub(crate) fn is_measured(&self, wave: &WaveInfo) -> bool {
        wave.number <= self.measured as u64
    }

    /// The wave with this number.
    pub fn get(&self, number: u64) -> Option<&WaveInfo> {
        self.waves.get(usize::try_from(number).ok()?.checked_sub(1)?)
    }

    /// The measured wave that ran `iteration`.
    pub fn holding(&self, iteration: &Iteration) -> Option<&WaveInfo> {
        let Iteration { engine, cu, simd, slot, begin_cycle, end_cycle, .. } = *iteration;
        self.measured().iter().find(|wave| {
            (wave.engine, wave.place) == (engine, Place { cu, simd, slot })
                && wave.begin <= begin_cycle
                && end_cycle <= wave.end
        })
    }

    /// The wave that began at `begin` in this place of `engine`.
    pub fn at(&self, engine: u32, place: Place, begin: Cycle) -> Option<&WaveInfo> {
        let (measured, others) = self.waves.split_at(self.measured);
        [measured, others].into_iter().find_map(|waves| {
            let key = |wave: &WaveInfo| (wave.engine, wave.begin, wave.place);
            Some(&waves[waves.binary_search_by_key(&(engine, begin, place), key).ok()?])
        })
    }

    /// The row of a wave that a pass has decoded.
    pub fn find(&self, wave: &WaveInfo) -> Option<&WaveInfo> {
        let (measured, others) = self.waves.split_at(self.measured);
        [measured, others].into_iter().find_map(|waves| {
            let index = waves.binary_search_by_key(&wave.identity(), WaveInfo::identity);
            Some(&waves[index.ok()?])
        })
    }
}
