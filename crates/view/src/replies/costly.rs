//! Finds an execution that shows what an instruction costs.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Deserialize;
use wavesight_model::store::BLOCK_EXECUTIONS;
use wavesight_sqtt::Cycle;

use super::costs::Limits;
use super::seek::Occurrence;
use crate::request::{self, Result, dispatch_query};
use crate::viewer::Dispatch;

/// The search reads at most a million executions: in a large dispatch, an even sample of the blocks.
const MOST_BLOCKS_READ: usize = (1 << 20) / BLOCK_EXECUTIONS;

dispatch_query!(CostlyQuery { which: WhichCostly, row: usize, load: Option<usize>, from: Option<Cycle>, to: Option<Cycle>, wave: Option<usize> });

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum WhichCostly {
    /// Of several, the earliest.
    Longest,
    /// Half of the row's cycles lie in executions that are at least as long.
    Usual,
}

/// Only the cycles within the limits count, and with `load` only the waits for that row.
pub fn answer(dispatch: &Dispatch<'_, '_>, query: &CostlyQuery) -> Result<Option<Occurrence>> {
    let (rows, store) = (&dispatch.open().listing.rows, dispatch.store());
    let row = request::index("row", query.row, rows.len())?;
    let limits = Limits::new(dispatch, query.from, query.to, query.wave)?;
    let Some(id) = rows[row].row else { return Ok(None) };
    let (span, waves) = (limits.span(), limits.waves(store));
    let blocks = waves.iter().map(|&wave| &store.waves[wave]);
    let blocks = blocks.flat_map(|wave| store.tracks[wave.track].blocks_of(wave, &span));
    let blocks = blocks.filter(|block| block.may_hold(id));
    let stride = blocks.clone().count().div_ceil(MOST_BLOCKS_READ).max(1);
    let mut all = Vec::new();
    for block in blocks.step_by(stride) {
        store.read(block, |one, releases| {
            let awaited = || store.listed(one.release(releases)?.cause(store.usual_ages)?.row);
            let is_wanted = || query.load.is_none() || query.load == awaited();
            if one.row == id && one.lies_in(&span) && is_wanted() {
                let cycles = one.end.min(span.end).abs_diff(one.attempt.max(span.start));
                all.push((cycles, block.wave as usize, *one));
            }
        });
    }
    all.sort_unstable_by_key(|&(cycles, wave, one)| (Reverse(cycles), one.attempt, wave));
    let mut before = match query.which {
        WhichCostly::Longest => 0,
        WhichCostly::Usual => all.iter().map(|one| u128::from(one.0)).sum::<u128>() / 2,
    };
    let found = all.iter().find(|one| {
        before = before.saturating_sub(one.0.into());
        before == 0
    });
    Ok(found.map(|(_, wave, execution)| Occurrence::new(store, *wave, row, execution)))
}
