//! What the page shows first.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::check::Health;
use wavesight_analysis::{DispatchReport, RunReport, Time};
use wavesight_model::store::Store;
use wavesight_query::health::HealthSheet;
use wavesight_query::layout::{self, count, number};
use wavesight_query::report::{self, DispatchSheet};
use wavesight_query::sheet::Section;

use super::Wave;
use crate::labels;
use crate::request::{Result, SideQuery};
use crate::viewer::{Dispatch, Progress, Side, Viewer};

/// The length of the overview's lists, as in `report --json`.
const TOP: usize = 10;
const MAX_BINS: u64 = 40;
/// How many rows each list of the overview has.
const ROWS: usize = 8;

/// The one reply that always comes at once. Every other route waits for what it needs.
#[derive(Serialize, JsonSchema)]
pub struct ServerStatus<'s> {
    /// The paths as the user gave them: one, or two for a diff.
    paths: Vec<&'s str>,
    /// A short name for each, which tells them apart.
    pub labels: Vec<String>,
    /// What is being decoded now.
    work: Option<Progress>,
}

/// A label has at most `label_names` names of its path.
pub fn status<'s>(viewer: &'s Viewer<'_>, label_names: usize) -> ServerStatus<'s> {
    let paths = Vec::from_iter(viewer.sides.iter().map(|side| side.subject.name.as_str()));
    let labels = labels::distinct(&Vec::from_iter(paths.iter().map(Path::new)), label_names);
    ServerStatus { paths, labels, work: viewer.progress() }
}

#[derive(Serialize, JsonSchema)]
pub struct Capture<'s> {
    pub health: &'s Health,
    pub dispatches: Vec<DispatchEntry<'s>>,
    /// The index of the dispatch with the most wave time.
    pub costliest: Option<usize>,
    pub verdict: HealthSheet,
    /// The costliest dispatches, if there are several.
    pub table: Option<Section>,
    /// Where its runs lie, if that is not one place.
    pub folders: Vec<Folder<'s>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Folder<'s> {
    /// Its path without what all share.
    pub name: String,
    pub health: &'s Health,
    pub verdict: HealthSheet,
}

#[derive(Serialize, JsonSchema)]
pub struct DispatchEntry<'s> {
    dispatch: &'s str,
    /// The kernel's name, shortened.
    label: String,
    /// Its traced waves that have instructions.
    waves: u64,
    /// An index into the capture's folders.
    pub folder: Option<usize>,
    target: &'s str,
    bound: String,
    time: Time,
    /// The cycles and the microseconds of `time`, as they are shown.
    time_texts: [String; 2],
}

pub fn capture<'s>(side: &'s Side<'_>) -> Capture<'s> {
    let survey = side.survey();
    let dispatches = survey.dispatches.iter().enumerate().map(|(nth, one)| {
        let time = one.time();
        let microseconds = time.microseconds.map(layout::microseconds).unwrap_or_default();
        DispatchEntry {
            dispatch: &one.number,
            label: layout::kernel_name(&one.kernel, 60),
            waves: one.waves(),
            folder: side.query().folder_of(nth),
            target: &one.target,
            bound: one.bound.to_string(),
            time,
            time_texts: [layout::time_cell(&time), microseconds],
        }
    });
    let paths = Vec::from_iter(survey.folders.iter().map(|folder| folder.path.as_path()));
    let folders = survey.folders.iter().zip(labels::below_shared(&paths)).map(|(one, name)| {
        Folder { verdict: HealthSheet::of(&one.health, "Its folder"), health: &one.health, name }
    });
    Capture {
        health: &survey.health,
        dispatches: dispatches.collect(),
        costliest: side.query().costliest(),
        verdict: HealthSheet::of(&survey.health, "The capture"),
        table: report::dispatches(&side.query().dispatch_rows(), None),
        folders: folders.collect(),
    }
}

pub fn answer<'s>(viewer: &'s Viewer<'_>, query: &SideQuery) -> Result<Capture<'s>> {
    Ok(capture(super::side(viewer, query.side)?))
}

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    report: DispatchReport,
    recording: RunReport,
    /// `report` and `recording` in words.
    sheet: DispatchSheet,
}

pub fn overview(dispatch: &Dispatch<'_, '_>) -> Overview {
    let open = dispatch.open();
    let report = DispatchReport::of(open.figures(), open.run, TOP);
    let recording = RunReport::of(&open.analysis, open.run, TOP);
    Overview { sheet: DispatchSheet::of(&report, Some(&recording), ROWS), report, recording }
}

/// A histogram of the lives of the measured waves.
#[derive(Serialize, JsonSchema)]
pub struct Durations {
    first_cycles: u64,
    bin_cycles: u64,
    counts: Vec<u64>,
    /// A wave of each bin that has one, and each bin in words.
    examples: Vec<Option<u64>>,
    titles: Vec<String>,
    pub caption: String,
    /// The labels under the first bin, in the middle and under the last.
    axis: [String; 3],
    /// The words for `median` and `slowest`.
    labels: [String; 2],
    pub median: Option<Wave>,
    pub slowest: Option<Wave>,
}

pub fn durations(store: &Store) -> Durations {
    let lives = store.measured().iter().enumerate().map(|(wave, one)| (one.info.life(), wave));
    let mut lives = Vec::from_iter(lives);
    lives.sort_unstable();
    let [least, most] = [lives.first(), lives.last()].map(|wave| wave.map_or(0, |wave| wave.0));
    let mut round = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    let bin_cycles = round.find(|bin| most / bin - least / bin < MAX_BINS).unwrap_or(1);
    let first_cycles = least - least % bin_cycles;
    let (mut counts, mut examples) = (Vec::new(), Vec::new());
    for &(life, wave) in &lives {
        let bin = ((life - first_cycles) / bin_cycles) as usize;
        counts.resize(bin + 1, 0);
        examples.resize(bin + 1, None);
        counts[bin] += 1;
        examples[bin] = Some(store.waves[wave].info.number);
    }
    let [median, slowest] = [lives.get(lives.len() / 2), lives.last()]
        .map(|chosen| chosen.map(|&(_, wave)| Wave::of(store, wave)));
    let edge = |bin: usize| number(first_cycles.saturating_add(bin as u64 * bin_cycles));
    let titles = counts.iter().enumerate().map(|(bin, &waves)| {
        format!("{} of {} to {} cycles", count(waves, "wave"), edge(bin), edge(bin + 1))
    });
    let labels = [("Median", &median), ("Slowest", &slowest)].map(|(name, wave)| {
        wave.as_ref().map_or_else(String::new, |one| {
            format!("{name}: wave {}, {}", one.wave, count(one.end.abs_diff(one.begin), "cycle"))
        })
    });
    let tallest = counts.iter().copied().max().unwrap_or(0);
    Durations {
        titles: titles.collect(),
        caption: format!("the tallest bar is {}", count(tallest, "wave")),
        axis: [edge(0), "cycles".into(), edge(counts.len())],
        labels,
        first_cycles,
        bin_cycles,
        counts,
        examples,
        median,
        slowest,
    }
}
