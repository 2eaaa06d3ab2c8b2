//! The reply of each route.
//!
//! Times are shader cycles on each engine's own clock. A span runs from `from` up to, but not
//! including, `to`. A "row" is an index into the columns of [`code::Code`]. A "kind" is an index into
//! the parts of the time split: first the units, and then the waits. Shares and means are rounded
//! and worded here, so that the page only draws them.

pub mod code;
pub mod costly;
pub mod costs;
mod derived;
pub mod diff;
mod flaws;
pub mod gpu;
pub mod overview;
pub mod regions;
pub mod seek;
pub mod source;
mod states;
mod steps;
mod summary;
pub mod timeline;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::Status;
use wavesight_model::store::{Store, StoredWave};
use wavesight_sqtt::Cycle;

pub use self::diff::Comparison;
pub use self::source::Files;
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
    let dispatches = side.survey().dispatches.len();
    let opened = side.dispatch(request::index("dispatch", index, dispatches)?);
    opened.map_or_else(|| request::bad("the files of this dispatch have changed"), Ok)
}

/// The index in the store of the wave that has `number`.
fn wave(dispatch: &Dispatch<'_, '_>, number: usize) -> Result<usize> {
    request::within("wave", number, 1..=dispatch.open().model().waves.all().len())?;
    let index = dispatch.store().find_wave(number as u64);
    index.map_or_else(|| request::bad(format_args!("wave {number} is outside the scope")), Ok)
}

/// The loop that was asked for, or else the main one.
fn r#loop(dispatch: &Dispatch<'_, '_>, asked: Option<usize>) -> Result<Option<usize>> {
    let loops = dispatch.open().model().program.loops().len();
    asked.or((loops > 0).then_some(0)).map(|one| request::index("loop", one, loops)).transpose()
}

dispatch_query!(WaveQuery { wave: usize });

#[derive(Serialize, JsonSchema)]
pub struct Wave {
    /// Its number, as `annotate --wave` takes it.
    pub wave: u64,
    pub track: usize,
    begin: Cycle,
    end: Cycle,
    instructions: u64,
    status: Status,
}

impl Wave {
    pub fn answer(dispatch: &Dispatch<'_, '_>, query: &WaveQuery) -> Result<Self> {
        Ok(Self::of(dispatch.store(), wave(dispatch, query.wave)?))
    }

    fn of(store: &Store, wave: usize) -> Self {
        let StoredWave { track, info, .. } = store.waves[wave];
        let (begin, end) = (info.begin, info.span().end);
        Self {
            wave: info.number,
            track,
            begin,
            end,
            instructions: info.entries,
            status: info.status,
        }
    }
}
