//! The reply of each route in `web/src/api.d.ts`, which describes their fields.

pub mod code;
pub mod costs;
mod diff;
pub mod gpu;
pub mod overview;
pub mod seek;
pub mod source;
mod steps;
mod summary;
pub mod timeline;

use serde::Serialize;
use wavesight_analysis::Status;
use wavesight_analysis::explore::Execution;
use wavesight_sqtt::Cycle;

pub use self::diff::Comparison;
pub use self::source::Files;
use crate::index::Index;
use crate::query::{Query, Refusal, Required, Result};
use crate::viewer::{Dispatch, Side, Viewer};

/// The most columns and tracks that one reply covers.
const MAX_WIDTH: usize = 4096;
const MAX_TRACKS: usize = 256;

type OfDispatch = fn(&Dispatch<'_, '_>, Query) -> Result<Vec<u8>>;

/// The JSON that answers `route`.
pub fn answer(viewer: &Viewer<'_>, route: &str, mut query: Query) -> Result<Vec<u8>> {
    let of_dispatch: OfDispatch = match route {
        "status" => return plain(query, || overview::status(viewer)),
        "capture" => {
            let side = side(viewer, &mut query)?;
            return plain(query, || overview::capture(side));
        }
        "diff" => return json(diff::comparison(viewer, query)?),
        "alignment" => return json(diff::alignment(viewer, query)?),
        "overview" => |one, query| plain(query, || overview::overview(one)),
        "durations" => |one, query| plain(query, || overview::durations(one.index())),
        "code" => |one, query| plain(query, || code::code(one)),
        "costs" => |one, query| json(costs::answer(one, query)?),
        "source" => |one, mut query| {
            let file = query.index("file", one.files().names.len()).required("file")?;
            plain(query, || source::source(one, file))
        },
        "tracks" => |one, query| plain(query, || timeline::tracks(one.index())),
        "timeline" => |one, query| json(timeline::answer(one, query)?),
        "wave" => |one, mut query| {
            let wave = wave(one, &mut query).required("wave")?;
            plain(query, || Wave::of(one.index(), wave))
        },
        "iteration" => |one, query| json(seek::iteration(one, query)?),
        "occurrence" => |one, query| json(seek::occurrence(one, query)?),
        "gpu" => |one, query| json(gpu::answer(one, query)?),
        _ => return Err(Refusal::NoSuchRoute),
    };
    let side = side(viewer, &mut query)?;
    let dispatches = side.explorer().report().dispatches.len();
    of_dispatch(&side.dispatch(query.index("dispatch", dispatches).required("dispatch")?), query)
}

fn json(reply: impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&reply).expect("replies are plain data"))
}

/// For a route that reads no more of its query.
fn plain<T: Serialize>(query: Query, reply: impl FnOnce() -> T) -> Result<Vec<u8>> {
    query.finish()?;
    json(reply())
}

fn side<'s, 'a>(viewer: &'s Viewer<'a>, query: &mut Query) -> Result<&'s Side<'a>> {
    let sides = Vec::from_iter(["a", "b"].into_iter().zip(&viewer.sides));
    Ok(query.choice("side", &sides)?.unwrap_or(&viewer.sides[0]))
}

/// The index of the wave whose number the query gives.
fn wave(dispatch: &Dispatch<'_, '_>, query: &mut Query) -> Result<Option<usize>> {
    Ok(query.count("wave", dispatch.index().waves.len())?.map(|number| number - 1))
}

/// The loop that the query names, or else the main one.
fn r#loop(dispatch: &Dispatch<'_, '_>, query: &mut Query) -> Result<Option<usize>> {
    let loops = dispatch.detail().report.costs.loops.len();
    Ok(query.index("loop", loops)?.or((loops > 0).then_some(0)))
}

/// The rows on screen, of a list that has `length`. A screen can be longer than the list.
fn screen(query: &mut Query, length: usize) -> Result<std::ops::Range<usize>> {
    let first = query.index("first", length + 1)?.unwrap_or(0);
    let count = query.index("count", MAX_TRACKS + 1)?.unwrap_or(MAX_TRACKS);
    Ok(first..length.min(first + count))
}

fn placed(row: u32) -> Option<u32> {
    (row != Execution::NO_ROW).then_some(row)
}

#[derive(Serialize)]
pub struct Wave {
    pub wave: usize,
    pub track: usize,
    begin: Cycle,
    end: Cycle,
    instructions: u64,
    status: Status,
}

impl Wave {
    fn of(index: &Index, wave: usize) -> Self {
        let crate::index::Wave { track, ref time, instructions, status, .. } = index.waves[wave];
        Self { wave: wave + 1, track, begin: time.start, end: time.end, instructions, status }
    }
}
