//! Shader markers as named regions, from the waves of every compute unit.

mod delays;
mod lives;
mod log;
mod table;
mod walker;

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Code;
use wavesight_model::RunModel;

pub use self::log::{Content, Mark, MarkKind, WritingWave, Written};
pub use self::walker::MarkerWalker;
pub(super) use self::walker::Totals;

/// What the markers of instrumented kernels say.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Markers {
    /// Each region is followed by those inside it, the costliest first.
    pub regions: Vec<Region>,
    /// Whether the cheapest regions are left out.
    pub regions_truncated: bool,
    /// Whether the shares are only of the waves on the traced SIMD or its WGP. From gfx11 on they are
    /// if no marker comes from elsewhere, since a recorder can drop those.
    pub only_traced_unit: bool,
    /// Markers that leave a region when none is open.
    pub unmatched_exits: u64,
    /// Markers whose id is not in the code object's `.sqtt_funcmap`.
    pub unknown_ids: u64,
    /// Markers that nest too deeply, or in too many ways, to be followed.
    pub ignored: u64,
}

/// A scope or point, in one chain of enclosing scopes.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Region {
    /// The kernel whose waves emitted it.
    pub kernel: String,
    /// Its name.
    pub name: String,
    /// Where it is in the source, if that is recorded.
    pub source: Option<String>,
    /// How many scopes enclose it.
    pub depth: usize,
    /// Whether it is a point, which takes no time.
    pub is_point: bool,
    /// How often it was entered or passed.
    pub hits: u64,
    /// How often it was still open when its wave or the trace ended.
    pub left_open: u64,
    /// The cycles from entering to leaving it.
    pub inclusive_cycles: u64,
    /// The part of `inclusive_cycles` outside its inner regions.
    pub self_cycles: u64,
    /// `inclusive_cycles` as a fraction of the life of the kernel's waves; see `only_traced_unit`.
    pub share: f64,
}

impl Markers {
    pub(super) fn of(totals: &Totals, model: &RunModel, code: &Code, top: usize) -> Option<Self> {
        if totals.scopes.is_empty() && totals.unmatched_exits == 0 {
            return None;
        }
        let waves = totals.lives.reporting(model);
        let mut scopes = Vec::from_iter(&totals.scopes);
        // A scope costs at least as much as one inside it and comes first, so none is orphaned.
        scopes.sort_by_key(|(_, sums)| Reverse(sums.cycles));
        let regions_truncated = scopes.len() > top;
        scopes.truncate(top);
        scopes.sort_by_cached_key(|((entry, path), _)| {
            let cost = |depth| totals.scopes.get(&(*entry, path[..=depth].to_vec()));
            let level = |depth| (Reverse(cost(depth).map(|sums| sums.cycles)), &path[depth]);
            (*entry, Vec::from_iter((0..path.len()).map(level)))
        });
        let regions = scopes.into_iter().filter_map(|((entry, path), sums)| {
            let (name, is_point) = path.last()?.clone();
            Some(Region {
                kernel: code.kernel_name(*entry),
                name: name.text,
                source: name.source,
                depth: path.len() - 1,
                is_point,
                hits: sums.hits,
                left_open: sums.left_open,
                inclusive_cycles: sums.cycles,
                self_cycles: sums.cycles.saturating_sub(sums.inner_cycles),
                share: sums.cycles as f64
                    / waves.cycles.get(entry).map_or(1, |&all| all.max(1)) as f64,
            })
        });
        Some(Self {
            regions: regions.collect(),
            regions_truncated,
            only_traced_unit: waves.leaves_out_waves,
            unmatched_exits: totals.unmatched_exits,
            unknown_ids: totals.unknown_ids,
            ignored: totals.ignored,
        })
    }
}
