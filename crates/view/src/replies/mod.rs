//! The reply of each route.
//!
//! Times are shader cycles on each engine's own clock. A span runs from `from` up to, but not
//! including, `to`. A "row" is an index into the columns of [`code::Code`]. A "kind" is an index into
//! the parts of the time split: first the units, and then the waits. Shares and means are rounded
//! and worded here, so that the page only draws them.

pub mod code;
pub mod costs;
pub mod diff;
pub mod gpu;
pub mod overview;
pub mod seek;
pub mod source;
mod steps;
mod summary;
pub mod timeline;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::Status;
use wavesight_analysis::explore::Execution;
use wavesight_sqtt::Cycle;

pub use self::diff::Comparison;
pub use self::source::Files;
use crate::index::Index;
use crate::request::{self, Result, SideName, dispatch_query};
use crate::viewer::{Dispatch, Side, Viewer};

pub fn side<'s, 'a>(viewer: &'s Viewer<'a>, name: Option<SideName>) -> Result<&'s Side<'a>> {
    let side = viewer.sides.get(name.unwrap_or(SideName::A) as usize);
    side.map_or_else(|| request::bad("`side` must be a, since there is only one capture"), Ok)
}

pub fn dispatch<'s, 'a>(
    viewer: &'s Viewer<'a>,
    name: Option<SideName>,
    index: usize,
) -> Result<Dispatch<'s, 'a>> {
    let side = side(viewer, name)?;
    let dispatches = side.explorer().report().dispatches.len();
    Ok(side.dispatch(request::index("dispatch", index, dispatches)?))
}

/// The index of the wave that has `number`.
fn wave(dispatch: &Dispatch<'_, '_>, number: usize) -> Result<usize> {
    Ok(request::within("wave", number, 1..=dispatch.index().waves.len())? - 1)
}

/// The loop that was asked for, or else the main one.
fn r#loop(dispatch: &Dispatch<'_, '_>, asked: Option<usize>) -> Result<Option<usize>> {
    let loops = dispatch.detail().report.costs.loops.len();
    asked.or((loops > 0).then_some(0)).map(|one| request::index("loop", one, loops)).transpose()
}

fn placed(row: u32) -> Option<u32> {
    (row != Execution::NO_ROW).then_some(row)
}

dispatch_query!(WaveQuery { wave: usize });

#[derive(Serialize, JsonSchema)]
pub struct Wave {
    /// Its number, as `annotate --wave` takes it.
    pub wave: usize,
    pub track: usize,
    begin: Cycle,
    end: Cycle,
    instructions: u64,
    status: Status,
}

impl Wave {
    pub fn answer(dispatch: &Dispatch<'_, '_>, query: &WaveQuery) -> Result<Self> {
        Ok(Self::of(dispatch.index(), wave(dispatch, query.wave)?))
    }

    fn of(index: &Index, wave: usize) -> Self {
        let crate::index::Wave { track, ref time, instructions, status, .. } = index.waves[wave];
        Self { wave: wave + 1, track, begin: time.start, end: time.end, instructions, status }
    }
}
