//! Keeps from a fold what belongs to the dispatches that the user does not want.

use std::collections::{HashMap, VecDeque};

use wavesight_capture::{Code, Context, Fold, Launches, Selection};
use wavesight_sqtt::{Cycle, Dispatch, Occupancy, Pc, Place, Record, ShaderData, Wave};

/// Passes on the waves, launches, occupancy and shader data of the selected dispatches, and all
/// records of the engine as a whole.
pub(crate) struct Selected<'a, F> {
    pub fold: F,
    selection: &'a Selection,
    wanted_kernels: HashMap<Pc, bool>,
    launches: Launches,
    launched: u32,
    /// For each place, the times from which its wave is wanted, or no longer.
    turns: HashMap<Place, VecDeque<(Cycle, bool)>>,
}

impl<'a, F: Fold> Selected<'a, F> {
    pub fn new(selection: &'a Selection, fold: F) -> Self {
        let (wanted_kernels, launches, turns) = Default::default();
        Self { fold, selection, wanted_kernels, launches, launched: 0, turns }
    }

    fn wants(&mut self, ordinal: Option<u32>, entry: Pc, code: &Code) -> bool {
        let includes = || self.selection.includes_kernel(entry, code);
        self.selection.key(ordinal, entry, code).is_some()
            && *self.wanted_kernels.entry(entry).or_insert_with(includes)
    }

    fn wants_launch(&mut self, launch: &Dispatch, code: &Code) -> bool {
        self.launches.push(launch);
        self.launched += 1;
        self.wants(Some(self.launched - 1), launch.entry, code)
    }

    fn wants_occupancy(&mut self, record: &Occupancy, code: &Code) -> bool {
        let (ordinal, entry) = self.launches.origin_of(record);
        let wanted = !entry.is_null() && self.wants(ordinal, entry, code);
        let turns = self.turns.entry(record.place).or_default();
        if record.start && turns.back().is_none_or(|&(_, was)| was != wanted) {
            turns.push_back((record.time, wanted));
        }
        wanted
    }

    fn wants_shader_data(&mut self, record: &ShaderData) -> bool {
        let turns = self.turns.entry(record.place).or_default();
        while turns.get(1).is_some_and(|&(from, _)| from <= record.time) {
            turns.pop_front();
        }
        turns.front().is_some_and(|&(from, wanted)| wanted && from <= record.time)
    }

    fn pass_on<T>(&mut self, batch: &[T], kind: fn(&[T]) -> Record<'_>, context: &Context<'_>) {
        if !batch.is_empty() {
            self.fold.record(kind(batch), context);
        }
    }
}

impl<F: Fold> Fold for Selected<'_, F> {
    const TIMELINES: bool = F::TIMELINES;

    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        if self.wants(wave.dispatch, wave.entry, context.code) {
            self.fold.wave(wave, context);
        }
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        match record {
            _ if self.selection.takes_whole_runs() => self.fold.record(record, context),
            Record::Dispatch(launch) if !self.wants_launch(launch, context.code) => {}
            Record::Occupancy(batch) => {
                let mut kept = batch.to_vec();
                kept.retain(|one| self.wants_occupancy(one, context.code));
                self.pass_on(&kept, |kept| Record::Occupancy(kept), context);
            }
            Record::ShaderData(batch) => {
                let mut kept = batch.to_vec();
                kept.retain(|one| self.wants_shader_data(one));
                self.pass_on(&kept, |kept| Record::ShaderData(kept), context);
            }
            _ => self.fold.record(record, context),
        }
    }

    fn merge(&mut self, other: Self) {
        self.fold.merge(other.fold);
    }
}
