//! One dispatch in full, for a front end that asks many questions about it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use wavesight_analysis::{
    CostSummer, DispatchAnalysis, Profile, RowCost, RunAnalysis, SummedWave, diff,
};
use wavesight_capture::Run;
use wavesight_model::store::Store;
use wavesight_model::{Consumer, Dispatch, Filter, Listing, Scope, ScopeError};
use wavesight_sqtt::Cycle;

/// A dispatch with its whole lists and its listing.
pub struct OpenDispatch<'a> {
    /// The run that holds it.
    pub run: &'a Run,
    /// All that is measured of that run.
    pub analysis: Arc<RunAnalysis>,
    /// Its instructions, executed or not.
    pub listing: Listing,
    index: usize,
}

impl<'a> OpenDispatch<'a> {
    pub(crate) fn new(run: &'a Run, analysis: Arc<RunAnalysis>, index: usize) -> Self {
        let listing = Listing::of(&analysis.model.dispatches[index].program, run.code());
        Self { run, analysis, listing, index }
    }

    /// What it ran.
    pub fn model(&self) -> &Dispatch {
        &self.analysis.model.dispatches[self.index]
    }

    /// What that cost.
    pub fn figures(&self) -> &DispatchAnalysis {
        &self.analysis.dispatches[self.index]
    }

    /// What `scope` takes of it.
    pub fn filter<'s>(&'s self, scope: &'s Scope) -> Result<Filter<'s>, ScopeError> {
        Filter::new(&self.analysis.model, scope, [self.model()])
    }

    /// For each row of its listing, its cost in `profile`, if it has any.
    pub fn by_listing_row<'p>(&self, profile: &'p Profile) -> Vec<Option<&'p RowCost>> {
        let mut costs = vec![None; self.listing.rows.len()];
        for row in &profile.rows {
            if let Some(index) = self.listing.index_of(row.instruction.pc) {
                costs[index] = Some(row);
            }
        }
        costs
    }

    /// The costs within `span` of some `waves` of `store`, which are indexes there. They are those
    /// that a scope with these waves and cycles gives, but nothing is decoded for them.
    pub fn costs_within(&self, store: &Store, waves: &[usize], span: &Range<Cycle>) -> Profile {
        // A summer is as large as the listing, so each thread gets only a few.
        let share = waves.len().div_ceil(4 * rayon::current_num_threads()).max(1);
        let summers = waves.par_chunks(share).map(|some| {
            let mut summer = CostSummer::default();
            for wave in some.iter().map(|&index| &store.waves[index]) {
                let mut summed = SummedWave::default();
                for block in store.tracks[wave.track].blocks_of(wave, span) {
                    store.read(block, |execution, releases| {
                        summer.count_within(&mut summed, execution, releases, span)
                    });
                }
                let tail = wave.last_end.max(span.start)..wave.info.span().end.min(span.end);
                summer.end_wave(&summed, &tail);
            }
            summer
        });
        let merged = summers.reduce_with(|mut all, more| {
            all.merge(more);
            all
        });
        merged.unwrap_or_default().finish(self.model())
    }

    /// The executed rows of its listing and of that of `after`, paired as `diff` pairs them, with
    /// their cycles per wave. What only `after` has follows the instruction that precedes it there.
    pub fn align(&self, after: &OpenDispatch<'_>) -> Vec<([Option<usize>; 2], diff::Change)> {
        let pairs = diff::align([&self.figures().profile, &after.figures().profile]).into_iter();
        let mut rows = Vec::from_iter(pairs.map(|pair| {
            let old = pair.before.and_then(|row| self.listing.index_of(row.pc));
            ([old, pair.after.and_then(|row| after.listing.index_of(row.pc))], pair.cycles_per_wave)
        }));
        let partners = BTreeMap::from_iter(rows.iter().filter_map(|([old, new], _)| new.zip(*old)));
        rows.sort_by_key(|&([old, new], _)| match (old, new) {
            (None, Some(new)) => {
                (partners.range(..new).next_back().map(|(_, &old)| old), Some(new))
            }
            _ => (old, None),
        });
        rows
    }
}
