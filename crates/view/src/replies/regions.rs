//! The regions between markers as a tree of their cycles, for a flame graph.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_query::MarkerSpan;
use wavesight_query::layout::percent;
use wavesight_sqtt::Cycle;

use super::costs::Limits;
use crate::request::{Result, dispatch_query};
use crate::viewer::Dispatch;

dispatch_query!(RegionsQuery { from: Option<Cycle>, to: Option<Cycle>, wave: Option<usize> });

#[derive(Serialize, JsonSchema)]
pub struct Regions {
    /// The cycles of the waves within the limits, in a region or not.
    total_cycles: u64,
    /// Each is followed by those inside it, costliest first.
    regions: Vec<RegionCost>,
}

#[derive(Serialize, JsonSchema)]
struct RegionCost {
    name: String,
    depth: usize,
    self_cycles: u64,
    inclusive_cycles: u64,
    self_share: String,
    inclusive_share: String,
    longest: Passage,
}

/// The time that one wave spent in a region once.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
#[schemars(inline)]
struct Passage {
    wave: u64,
    from: Cycle,
    to: Cycle,
}

/// A region in one chain of enclosing regions.
#[derive(Default)]
struct Node<'a> {
    cycles: u64,
    longest: Passage,
    inner: BTreeMap<&'a str, Node<'a>>,
}

impl<'a> Node<'a> {
    /// Counts a `passage`. `depths` has the markers of its track, from one level further in.
    fn add(&mut self, passage: Passage, depths: &'a [Vec<MarkerSpan>]) {
        let Passage { wave, from, to } = passage;
        self.cycles += to.abs_diff(from);
        if to - from > self.longest.to - self.longest.from {
            self.longest = passage;
        }
        let Some((markers, deeper)) = depths.split_first() else { return };
        let later = &markers[markers.partition_point(|marker| marker.time.end <= from)..];
        for MarkerSpan { name, time, .. } in later.iter().take_while(|one| one.time.start < to) {
            let (from, to) = (time.start.max(from), time.end.min(to));
            if from < to {
                self.inner.entry(name).or_default().add(Passage { wave, from, to }, deeper);
            }
        }
    }

    fn list_inner(&self, depth: usize, all: &mut Regions) {
        let mut inner = Vec::from_iter(&self.inner);
        inner.sort_by_key(|(_, node)| Reverse(node.cycles));
        for (&name, node) in inner {
            let inside = node.inner.values().map(|one| one.cycles).sum();
            let self_cycles = node.cycles.saturating_sub(inside);
            all.regions.push(RegionCost {
                name: name.into(),
                depth,
                self_cycles,
                inclusive_cycles: node.cycles,
                self_share: percent(self_cycles, all.total_cycles),
                inclusive_share: percent(node.cycles, all.total_cycles),
                longest: node.longest,
            });
            node.list_inner(depth + 1, all);
        }
    }
}

pub fn answer(dispatch: &Dispatch<'_, '_>, query: &RegionsQuery) -> Result<Regions> {
    Ok(within(dispatch, &Limits::new(dispatch, query.from, query.to, query.wave)?))
}

pub fn within(dispatch: &Dispatch<'_, '_>, limits: &Limits) -> Regions {
    let (store, span, mut root) = (dispatch.store(), limits.span(), Node::default());
    for wave in limits.waves(store).into_iter().map(|index| &store.waves[index]) {
        let Range { start, end } = wave.info.span();
        let (from, to) = (start.max(span.start), end.min(span.end));
        if from < to {
            let life = Passage { wave: wave.info.number, from, to };
            root.add(life, &dispatch.timeline().slots[wave.track].markers);
        }
    }
    let mut all = Regions { total_cycles: root.cycles, regions: Vec::new() };
    root.list_inner(0, &mut all);
    all
}
