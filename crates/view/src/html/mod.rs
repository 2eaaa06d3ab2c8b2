//! The page with its replies for one dispatch, as one file that needs no server.

mod inline;
mod paths;
mod window;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::MissingSource;
use wavesight_model::ScopeError;
use wavesight_sqtt::Cycle;

use self::paths::PathShortener;
use self::window::Excerpt;
pub use self::window::Window;
use crate::Viewer;
use crate::replies::costs::{self, Costs, Measure};
use crate::replies::timeline::{Timeline, Tracks};
use crate::replies::{code, gpu, overview, seek, source};

const GPU_COLUMNS: usize = 1200;

/// An exported page.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// The whole file.
    pub text: String,
    /// The number of its dispatch, as `--dispatch` takes it.
    pub dispatch: String,
    /// How many other selected dispatches have instructions.
    pub other_dispatches: usize,
    /// The source files whose text it lacks, by the path that the code gives them.
    pub sources_left_out: BTreeMap<String, MissingSource>,
}

/// Why there is no page.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No selected dispatch has a traced instruction, or the window holds none.
    #[error(transparent)]
    Scope(#[from] ScopeError),
    /// The window holds too many instructions.
    #[error(
        "these cycles hold more than {} instructions; {begin}-{last} would fit",
        window::MOST_STEPS
    )]
    TooLong {
        /// Its first cycle.
        begin: Cycle,
        /// The last cycle of a window that would do.
        last: Cycle,
    },
}

/// The replies that an exported file holds. Its tracks are only those of its window.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Embedded<'s> {
    dispatch: usize,
    status: overview::ServerStatus<'s>,
    #[schemars(with = "overview::Capture<'s>")]
    capture: serde_json::Value,
    overview: overview::Overview,
    durations: overview::Durations,
    code: code::Code<'s>,
    costs: BothCosts,
    source: Vec<source::Source>,
    tracks: Tracks,
    timeline: BothTimelines,
    typical: Option<seek::Iteration>,
    gpu: gpu::Gpu,
}

#[derive(Serialize, JsonSchema)]
struct BothCosts {
    all: Costs,
    exposed: Costs,
}

#[derive(Serialize, JsonSchema)]
struct BothTimelines {
    wave: Timeline,
    unit: Timeline,
}

/// The page of the selected dispatch with the most wave time, with the timeline of `window`.
///
/// It holds no absolute path of the capture, and the whole text of those source files that
/// [others](wavesight_capture::Audience::Others) may see.
pub fn page(viewer: &Viewer<'_>, window: &Window) -> Result<Page, Error> {
    let side = &viewer.sides[0];
    let all = &side.survey().dispatches;
    let number = side
        .query()
        .costliest()
        .filter(|&one| all[one].waves() > 0)
        .ok_or(ScopeError::NoInstructions)?;
    let window = if window.takes_whole_dispatches() { &side.subject.scope } else { window };
    let dispatch = &side.dispatch_within(number, window)?;
    let (store, excerpt) = (dispatch.store(), Excerpt::choose(dispatch, window)?);

    let mut capture = overview::capture(side);
    (capture.dispatches, capture.costliest) = (vec![capture.dispatches.remove(number)], Some(0));
    capture.table = None;
    let mut durations = overview::durations(store);
    for wave in durations.median.iter_mut().chain(&mut durations.slowest) {
        wave.track = excerpt.track_of(wave.wave).unwrap_or(excerpt.track_count());
    }
    let mut gpu = gpu::gpu(dispatch, None, GPU_COLUMNS, 0..store.units.len());
    for link in gpu.rows.iter_mut().flat_map(|row| &mut row.waves).flat_map(|all| &mut all.wave) {
        *link = link.filter(|&wave| excerpt.track_of(wave).is_some());
    }

    let shortener = PathShortener::new(&side.subject);
    let mut capture = serde_json::to_value(capture).expect("replies are plain data");
    shortener.in_commands(&mut capture["health"]);
    let (source, sources_left_out) = source::shareable(dispatch);
    let embedded = Embedded {
        dispatch: 0,
        status: overview::status(viewer),
        capture,
        overview: overview::overview(dispatch),
        durations,
        code: code::code(dispatch),
        costs: BothCosts {
            all: costs::whole(dispatch, Measure::All),
            exposed: costs::whole(dispatch, Measure::Exposed),
        },
        source,
        tracks: excerpt.tracks(),
        timeline: BothTimelines { wave: excerpt.by_wave(dispatch), unit: excerpt.by_unit() },
        typical: seek::typical(dispatch, 0).and_then(|iteration| excerpt.holding(iteration)),
        gpu,
    };
    let json = serde_json::to_string(&embedded).expect("replies are plain data");
    Ok(Page {
        text: inline::page(&shortener.in_json(json)),
        sources_left_out,
        dispatch: all[number].number.clone(),
        other_dispatches: all.iter().filter(|one| one.waves() > 0).count() - 1,
    })
}
