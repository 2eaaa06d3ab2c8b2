//! The page with its replies for one dispatch or the diff of two, as one file that needs no server.

mod left_out;
mod paths;
mod window;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use wavesight_capture::MissingSource;
use wavesight_model::ScopeError;
use wavesight_sqtt::Cycle;

use self::paths::PathShortener;
use self::window::Excerpt;
pub use self::window::Window;
use crate::replies::costs::{self, Costs, Limits, Measure};
use crate::replies::timeline::{Timeline, Tracks};
use crate::replies::{code, diff, gpu, overview, regions, seek, source};
use crate::viewer::{Dispatch, Side};
use crate::{Viewer, inline};

const GPU_COLUMNS: usize = 2400;
/// Enough to tell `old/trace` from `new/trace`. More would give away where they lie.
const LABEL_NAMES: usize = 2;

/// An exported page.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// The whole file.
    pub text: String,
    /// The number of its dispatch, as `--dispatch` takes it. In a diff, it is that of A.
    pub dispatch: String,
    /// How many other selected dispatches there are. If its own has instructions, only such count.
    pub other_dispatches: usize,
    /// The source files whose text it lacks, by the path that the code gives them.
    pub sources_left_out: BTreeMap<String, MissingSource>,
}

/// Why there is no page.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No selected dispatch ran a wave, or the window holds nothing.
    #[error(transparent)]
    Scope(#[from] ScopeError),
    /// No kernel has instructions in both captures.
    #[error(
        "the two captures have no traced kernel in common; `wavesight diff` says what each has"
    )]
    NothingToCompare,
    /// The window holds too much.
    #[error(
        "these cycles hold more than {} instructions and values; {begin}-{last} would fit",
        window::MOST_STEPS
    )]
    TooLong {
        /// Its first cycle.
        begin: Cycle,
        /// The last cycle of a window that would do.
        last: Cycle,
    },
}

/// The replies that an exported file holds.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Export<'s> {
    status: overview::ServerStatus<'s>,
    /// One for each capture.
    sides: Vec<Embedded<'s>>,
    compared: Option<Compared>,
}

/// The replies about two captures. Of the pairs, they have only the one in the file.
#[derive(Serialize, JsonSchema)]
struct Compared {
    #[schemars(with = "diff::Comparison")]
    diff: Value,
    alignment: diff::Alignment,
}

/// The replies about one dispatch. Its tracks are only those of its window.
#[derive(Serialize, JsonSchema)]
struct Embedded<'s> {
    /// What the file lacks of the capture, in words.
    left_out: String,
    #[schemars(with = "overview::Capture<'s>")]
    capture: Value,
    overview: overview::Overview,
    durations: overview::Durations,
    code: code::Code<'s>,
    costs: BothCosts,
    regions: regions::Regions,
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

/// The page of the selected dispatch with the most wave time, with the timeline of `window`. For
/// two captures it is their diff, with the typical launches of the kernel that took longest in A.
///
/// It holds no absolute path of a capture, and the whole text of those source files that
/// [others](wavesight_capture::Audience::Others) may see.
pub fn page(viewer: &Viewer<'_>, window: &Window) -> Result<Page, Error> {
    let (first, comparison) = (&viewer.sides[0], diff::of_captures(viewer).ok());
    let is_traced = |side: &Side<'_>, number: usize| side.survey().dispatches[number].waves() > 0;
    let (pair, numbers) = match comparison {
        None => (0, vec![first.query().costliest().ok_or(ScopeError::NoInstructions)?]),
        Some(comparison) => (comparison.pairs.iter())
            .map(|pair| vec![pair.a[0], pair.b[0]])
            .enumerate()
            .find(|(_, both)| viewer.sides.iter().zip(both).all(|(side, &it)| is_traced(side, it)))
            .ok_or(Error::NothingToCompare)?,
    };
    let opened = viewer.sides.iter().zip(&numbers).map(|(side, &number)| {
        let own = &side.subject.scope;
        let mut window = if window.takes_whole_dispatches() { own } else { window }.clone();
        window.dispatches = own.dispatches.clone();
        Ok((side.dispatch_within(number, &window)?, number, window))
    });
    let opened = opened.collect::<Result<Vec<_>, ScopeError>>()?;
    let mut sources_left_out = BTreeMap::new();
    let sides = opened.iter().map(|(dispatch, number, window)| {
        Embedded::of(dispatch, *number, window, &mut sources_left_out)
    });
    let sides = sides.collect::<Result<Vec<_>, _>>()?;

    let shorteners = Vec::from_iter(viewer.sides.iter().map(|it| PathShortener::new(&it.subject)));
    let compared = comparison.map(|comparison| {
        let mut diff = serde_json::to_value(comparison).expect("replies are plain data");
        diff["pairs"] = json!([diff::Pair { a: vec![0], b: vec![0] }]);
        diff["sheets"] = json!([diff["sheets"][pair]]);
        shorteners.iter().for_each(|shortener| shortener.in_commands(&mut diff));
        Compared { diff, alignment: diff::align(opened[0].0.open(), opened[1].0.open()) }
    });
    let mut status = overview::status(viewer, LABEL_NAMES);
    // Of many paths, the first names the capture, but another may hold the dispatch.
    if let [(only, ..)] = &opened[..]
        && (first.subject.name.ends_with(" …") || !first.survey().folders.is_empty())
    {
        status.labels = vec![only.open().run.path().display().to_string()];
    }
    let json = serde_json::to_string(&Export { status, sides, compared });
    let json = json.expect("replies are plain data");
    let all = &first.survey().dispatches;
    Ok(Page {
        text: inline::exported(&shorteners.iter().fold(json, |json, one| one.in_json(json))),
        sources_left_out,
        dispatch: all[numbers[0]].number.clone(),
        other_dispatches: all
            .iter()
            .filter(|one| one.waves() > 0 || !is_traced(first, numbers[0]))
            .count()
            - 1,
    })
}

impl<'s> Embedded<'s> {
    /// The replies about `dispatch`, which has `number` in its survey.
    fn of(
        dispatch: &'s Dispatch<'_, '_>,
        number: usize,
        window: &Window,
        sources_left_out: &mut BTreeMap<String, MissingSource>,
    ) -> Result<Self, Error> {
        let (store, excerpt) = (dispatch.store(), Excerpt::choose(dispatch, window)?);
        let mut durations = overview::durations(store);
        durations.caption.insert_str(0, &left_out::of_durations(dispatch).unwrap_or_default());
        for wave in durations.median.iter_mut().chain(&mut durations.slowest) {
            wave.track = excerpt.track_of(wave.wave).unwrap_or(excerpt.track_count());
        }
        let mut gpu = gpu::gpu(dispatch, None, GPU_COLUMNS, 0..store.units.len());
        for link in gpu.rows.iter_mut().flat_map(|row| &mut row.waves).flat_map(|all| &mut all.wave)
        {
            *link = link.filter(|&wave| excerpt.track_of(wave).is_some());
        }
        let (source, lacking) = source::shareable(dispatch);
        sources_left_out.extend(lacking);
        Ok(Self {
            left_out: left_out::describe(dispatch, window, &excerpt),
            capture: capture_of(dispatch.side, number),
            overview: overview::overview(dispatch),
            durations,
            code: code::code(dispatch),
            costs: BothCosts {
                all: costs::whole(dispatch, Measure::All),
                exposed: costs::whole(dispatch, Measure::Exposed),
            },
            regions: regions::within(dispatch, &Limits::default()),
            source,
            tracks: excerpt.tracks(),
            timeline: BothTimelines { wave: excerpt.by_wave(dispatch), unit: excerpt.by_unit() },
            typical: seek::typical(dispatch, 0).and_then(|iteration| excerpt.holding(iteration)),
            gpu,
        })
    }
}

/// The reply about the capture, as if it had only dispatch `number` and the folder of that.
fn capture_of(side: &Side<'_>, number: usize) -> Value {
    let mut capture = overview::capture(side);
    let mut entry = capture.dispatches.remove(number);
    if let Some(index) = entry.folder {
        let mut folder = capture.folders.remove(index);
        // Its short name could show a part of the path that the page leaves out.
        folder.name = side.query().run_of(number).path().display().to_string();
        (capture.health, capture.verdict) = (folder.health, folder.verdict.clone());
        (capture.folders, entry.folder) = (vec![folder], Some(0));
    }
    (capture.dispatches, capture.costliest, capture.table) = (vec![entry], Some(0), None);
    let mut capture = serde_json::to_value(capture).expect("replies are plain data");
    PathShortener::new(&side.subject).in_commands(&mut capture);
    capture
}
