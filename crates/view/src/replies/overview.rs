//! What the page shows first.

use serde::Serialize;
use wavesight_analysis::check::Health;
use wavesight_analysis::{DispatchReport, Recording};

use super::Wave;
use crate::index::Index;
use crate::viewer::{Dispatch, Progress, Side, Viewer};

const MAX_BINS: u64 = 40;

#[derive(Serialize)]
pub struct Status<'s> {
    paths: Vec<&'s str>,
    work: Option<Progress>,
}

pub fn status<'s>(viewer: &'s Viewer<'_>) -> Status<'s> {
    let paths = viewer.sides.iter().map(|side| side.subject.name.as_str()).collect();
    Status { paths, work: viewer.progress() }
}

#[derive(Serialize)]
pub struct Capture<'s> {
    health: &'s Health,
    pub dispatches: Vec<Entry<'s>>,
    pub costliest: Option<usize>,
}

#[derive(Serialize)]
pub struct Entry<'s> {
    dispatch: &'s str,
    process: &'s str,
    path: &'s str,
    kernel: &'s str,
    target: &'s str,
    waves: u64,
    launched_waves: u64,
    instructions: u64,
    wave_cycles: u64,
}

pub fn capture<'s>(side: &'s Side<'_>) -> Capture<'s> {
    let report = side.explorer().report();
    let dispatches = report.dispatches.iter().map(|one| Entry {
        dispatch: &one.dispatch,
        process: &one.process,
        path: &one.path,
        kernel: &one.kernel,
        target: &one.target,
        waves: one.waves,
        launched_waves: one.launched_waves,
        instructions: one.instructions,
        wave_cycles: one.costs.wave_cycles,
    });
    Capture { health: &report.check, dispatches: dispatches.collect(), costliest: side.costliest() }
}

#[derive(Serialize)]
pub struct Overview<'s> {
    report: DispatchReport,
    recording: Option<&'s Recording>,
}

pub fn overview<'s>(dispatch: &Dispatch<'s, '_>) -> Overview<'s> {
    let (explorer, number) = (dispatch.side.explorer(), dispatch.number);
    Overview { report: explorer.overview(number), recording: explorer.recording(number) }
}

#[derive(Serialize)]
pub struct Durations {
    first_cycles: u64,
    bin_cycles: u64,
    counts: Vec<u64>,
    examples: Vec<Option<usize>>,
    pub median: Option<Wave>,
    pub slowest: Option<Wave>,
}

pub fn durations(index: &Index) -> Durations {
    let lives = index.measured().iter().enumerate().map(|(wave, one)| (one.life(), wave));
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
        examples[bin] = Some(wave + 1);
    }
    let [median, slowest] = [lives.get(lives.len() / 2), lives.last()]
        .map(|chosen| chosen.map(|&(_, wave)| Wave::of(index, wave)));
    Durations { first_cycles, bin_cycles, counts, examples, median, slowest }
}
