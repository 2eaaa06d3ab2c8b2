//! What is being viewed, and what has been decoded of it so far.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::Serialize;
use wavesight_analysis::ReportOptions;
use wavesight_analysis::check::Health;
use wavesight_analysis::explore::{Detail, Explorer};
use wavesight_capture::{Capture, Run, Selection, Trace};

use crate::index::Index;
use crate::replies::{Comparison, Files};

/// The length of the overview's lists, as in `report --json`.
const TOP: usize = 10;
/// When another dispatch is opened, so many earlier ones stay, and so much of their indexes.
const KEPT_DISPATCHES: usize = 8;
const KEPT_BYTES: usize = 128 << 20;

/// A capture, and what to show of it.
#[non_exhaustive]
pub struct Subject<'a> {
    /// What the page calls it, such as the path that the user gave.
    pub name: String,
    /// The capture.
    pub capture: &'a Capture,
    /// Its dispatches to show.
    pub selection: Selection,
    /// Folders in which to look for source files first.
    pub source_roots: Vec<PathBuf>,
    /// The names of the streamed counters, in place of those that a `ui_output` folder gives.
    pub counter_names: Vec<String>,
}

impl<'a> Subject<'a> {
    /// All of `capture`.
    pub fn new(name: impl Into<String>, capture: &'a Capture) -> Self {
        let (selection, source_roots, counter_names) = Default::default();
        Self { name: name.into(), capture, selection, source_roots, counter_names }
    }
}

/// Decodes each thing when it is first asked for, on rayon's threads.
///
/// Several threads may use it at once if none of them is one of rayon's.
pub struct Viewer<'a> {
    pub(crate) sides: Vec<Side<'a>>,
    pub(crate) comparison: OnceLock<Comparison>,
    work: Arc<Work<'a>>,
}

pub(crate) struct Side<'a> {
    pub subject: Subject<'a>,
    explorer: OnceLock<Explorer<'a>>,
    /// The latest first.
    opened: Mutex<Vec<(usize, Arc<Cached<'a>>)>>,
    work: Arc<Work<'a>>,
}

#[derive(Default)]
struct Cached<'a> {
    detail: OnceLock<Detail<'a>>,
    files: OnceLock<Files>,
    index: OnceLock<Index>,
}

/// One dispatch of a side.
pub(crate) struct Dispatch<'s, 'a> {
    pub side: &'s Side<'a>,
    /// Its index in the report.
    pub number: usize,
    cached: Arc<Cached<'a>>,
}

impl<'a> Viewer<'a> {
    /// Shows one capture.
    pub fn new(subject: Subject<'a>) -> Self {
        Self::of([subject])
    }

    /// Shows two, and what changed from one to the other.
    pub fn comparing(before: Subject<'a>, after: Subject<'a>) -> Self {
        Self::of([before, after])
    }

    fn of(subjects: impl IntoIterator<Item = Subject<'a>>) -> Self {
        let work = Arc::<Work<'a>>::default();
        let sides = subjects.into_iter().map(|subject| {
            let (explorer, opened) = Default::default();
            Side { subject, explorer, opened, work: work.clone() }
        });
        Self { sides: sides.collect(), comparison: OnceLock::new(), work }
    }

    /// The verdict on each capture, for which it is decoded if it has not been.
    pub fn health(&self) -> impl Iterator<Item = &Health> {
        self.sides.iter().map(|side| &side.explorer().report().check)
    }

    /// Fails if a file has changed since it was opened. No reply is then to be trusted.
    pub(crate) fn require_unchanged(&self) -> Result<(), wavesight_capture::Error> {
        self.sides.iter().try_for_each(|side| side.subject.capture.watch().require_unchanged())
    }

    /// Decodes what the page will ask for first, beyond the overview.
    pub fn prepare(&self) {
        if let [side] = &self.sides[..]
            && let Some(costliest) = side.costliest()
        {
            side.dispatch(costliest).index();
        }
    }

    pub(crate) fn progress(&self) -> Option<Progress> {
        let running = lock(&self.work.running);
        let Running { stage, runs, decoded_before } = running.as_ref()?;
        let total_bytes = runs.iter().flat_map(|run| run.traces()).map(Trace::size).sum();
        let done_bytes = (decoded_bytes(runs) - decoded_before).min(total_bytes);
        Some(Progress { stage, done_bytes, total_bytes })
    }
}

impl<'a> Side<'a> {
    pub fn explorer(&self) -> &Explorer<'a> {
        self.explorer.get_or_init(|| {
            let Subject { capture, selection, counter_names, .. } = &self.subject;
            let mut options = ReportOptions::default();
            (options.top, options.counter_names) = (TOP, counter_names.clone());
            let runs = capture.runs().iter().filter(|run| selection.may_include(run));
            self.work.run("report", runs.collect(), || Explorer::new(capture, selection, &options))
        })
    }

    /// The dispatch that `report` shows in full.
    pub fn costliest(&self) -> Option<usize> {
        let dispatches = self.explorer().report().dispatches.iter().enumerate().rev();
        Some(dispatches.max_by_key(|(_, one)| (one.costs.wave_cycles, one.waves))?.0)
    }

    pub fn dispatch(&self, number: usize) -> Dispatch<'_, 'a> {
        let mut opened = lock(&self.opened);
        let entry = match opened.iter().position(|one| one.0 == number) {
            Some(position) => opened.remove(position),
            None => {
                let mut bytes = 0;
                opened.truncate(KEPT_DISPATCHES);
                opened.retain(|(_, cached)| {
                    bytes += cached.index.get().map_or(0, |index| index.bytes);
                    bytes <= KEPT_BYTES
                });
                (number, Arc::default())
            }
        };
        opened.insert(0, entry.clone());
        Dispatch { side: self, number, cached: entry.1 }
    }
}

impl<'a> Dispatch<'_, 'a> {
    pub fn detail(&self) -> &Detail<'a> {
        self.cached.detail.get_or_init(|| self.side.explorer().detail(self.number))
    }

    pub fn files(&self) -> &Files {
        self.cached.files.get_or_init(|| Files::of(self.detail()))
    }

    pub fn index(&self) -> &Index {
        self.cached.index.get_or_init(|| {
            let (detail, recording) = (self.detail(), self.side.explorer().recording(self.number));
            self.side.work.run("index", vec![detail.run], || Index::of(detail, recording))
        })
    }
}

/// Long decodes take turns, since each has all the threads.
#[derive(Default)]
struct Work<'a> {
    turn: Mutex<()>,
    running: Mutex<Option<Running<'a>>>,
}

struct Running<'a> {
    stage: &'static str,
    runs: Vec<&'a Run>,
    decoded_before: u64,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(crate) struct Progress {
    stage: &'static str,
    done_bytes: u64,
    total_bytes: u64,
}

impl<'a> Work<'a> {
    fn run<T>(&self, stage: &'static str, runs: Vec<&'a Run>, decode: impl FnOnce() -> T) -> T {
        let _turn = lock(&self.turn);
        *lock(&self.running) = Some(Running { stage, decoded_before: decoded_bytes(&runs), runs });
        let result = decode();
        *lock(&self.running) = None;
        result
    }
}

fn decoded_bytes(runs: &[&Run]) -> u64 {
    runs.iter().map(|run| run.decoded_bytes()).sum()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
