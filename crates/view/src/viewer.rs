//! What is being viewed, and what has been decoded of it so far.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::Serialize;
use wavesight_analysis::check::Health;
use wavesight_analysis::{AnalysisOptions, GpuChoice};
use wavesight_capture::{Capture, Run, Trace};
use wavesight_model::store::Store;
use wavesight_model::{Scope, ScopeError};
use wavesight_query::{Error, OpenDispatch, Query, Survey, Timeline, Warning};

use crate::replies::{Comparison, Files};

/// When another dispatch is opened, so many earlier ones stay, and so much of their timelines.
const KEPT_DISPATCHES: usize = 8;
const KEPT_BYTES: usize = 128 << 20;

/// A capture, and what to show of it.
#[non_exhaustive]
pub struct Subject<'a> {
    /// What the page calls it, such as the path that the user gave.
    pub name: String,
    /// The capture.
    pub capture: &'a Capture,
    /// Its dispatches to show, and the part of each that its timeline holds.
    pub scope: Scope,
    /// Folders in which to look for source files first.
    pub source_roots: Vec<PathBuf>,
    /// The names of the streamed counters, in place of those that a `ui_output` folder gives.
    pub counter_names: Vec<String>,
    /// The GPU, for the dispatches that can have run on it.
    pub gpu: Option<GpuChoice>,
    /// The shader clock, for the launches whose traces do not measure it.
    pub clock_hertz: Option<f64>,
}

impl<'a> Subject<'a> {
    /// All of `capture`.
    pub fn new(name: impl Into<String>, capture: &'a Capture) -> Self {
        let (scope, source_roots, counter_names) = Default::default();
        Self {
            name: name.into(),
            capture,
            scope,
            source_roots,
            counter_names,
            gpu: None,
            clock_hertz: None,
        }
    }
}

/// Decodes each thing when it is first asked for, on rayon's threads.
///
/// Several threads may use it at once if none of them is one of rayon's.
pub struct Viewer<'a> {
    pub(crate) sides: Vec<Side<'a>>,
    pub(crate) comparison: OnceLock<Arc<Comparison>>,
    work: Arc<Work<'a>>,
}

pub(crate) struct Side<'a> {
    pub subject: Subject<'a>,
    query: Query<'a>,
    is_surveyed: OnceLock<()>,
    /// The latest first.
    opened: Mutex<Vec<(usize, Arc<Cached<'a>>)>>,
    work: Arc<Work<'a>>,
}

struct Cached<'a> {
    open: OpenDispatch<'a>,
    files: OnceLock<Files>,
    timeline: OnceLock<Timeline>,
}

/// One dispatch of a side.
pub(crate) struct Dispatch<'s, 'a> {
    pub side: &'s Side<'a>,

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
            let mut options = AnalysisOptions::default();
            options.counter_names = subject.counter_names.clone();
            (options.gpu, options.clock_hertz) = (subject.gpu, subject.clock_hertz);
            let query = Query::with_options(subject.capture, subject.scope.clone(), options);
            Side {
                subject,
                query,
                is_surveyed: OnceLock::new(),
                opened: Mutex::default(),
                work: work.clone(),
            }
        });
        Self { sides: sides.collect(), comparison: OnceLock::new(), work }
    }

    /// The verdict on each capture, for which it is decoded if it has not been.
    pub fn health(&self) -> impl Iterator<Item = &Health> {
        self.sides.iter().map(|side| &side.survey().health)
    }

    /// The warnings about its captures. It fails if one of them has nothing to show.
    pub fn accept(&self) -> Result<Vec<Warning>, Error> {
        let each = self.sides.iter().map(|side| {
            let in_capture = |error: Error| error.in_capture(&side.subject.name);
            let warnings = side.query.accept(&side.survey().health).map_err(in_capture)?;
            side.query.require_possible_gpu().map_err(in_capture)?;
            let costliest = side.query().costliest().and_then(|nth| side.dispatch(nth));
            let open = costliest.as_ref().map(Dispatch::open);
            let cause = open.and_then(|open| open.filter(&side.subject.scope).err());
            match cause {
                None => Ok(warnings),
                Some(cause) => Err(in_capture(Error::EmptyScope { cause, warnings })),
            }
        });
        Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Fails if a file has changed since it was opened. No reply is then to be trusted.
    pub(crate) fn require_unchanged(&self) -> Result<(), wavesight_capture::Error> {
        self.sides.iter().try_for_each(|side| side.subject.capture.watch().require_unchanged())
    }

    /// Decodes what the page will ask for first, beyond the overview.
    pub fn prepare(&self) {
        if let [side] = &self.sides[..]
            && let Some(costliest) = side.query().costliest().and_then(|nth| side.dispatch(nth))
        {
            costliest.timeline();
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
    /// Its query, once that has made its first pass.
    pub fn query(&self) -> &Query<'a> {
        self.is_surveyed.get_or_init(|| {
            let runs = self.subject.capture.selected_runs(&self.subject.scope.dispatches);
            self.work.run("report", runs, || self.query.survey());
        });
        &self.query
    }

    pub fn survey(&self) -> &Survey {
        self.query().survey()
    }

    /// Dispatch number `number` of the survey; `None` only if its files have changed.
    pub fn dispatch(&self, number: usize) -> Option<Dispatch<'_, 'a>> {
        let mut opened = lock(&self.opened);
        let entry = match opened.iter().position(|one| one.0 == number) {
            Some(position) => opened.remove(position),
            None => {
                let mut bytes = 0;
                opened.truncate(KEPT_DISPATCHES);
                opened.retain(|(_, cached)| {
                    bytes += cached.timeline.get().map_or(0, Timeline::bytes);
                    bytes <= KEPT_BYTES
                });
                (number, Cached::new(self.query().open(number)?, None))
            }
        };
        opened.insert(0, entry.clone());
        Some(Dispatch { side: self, cached: entry.1 })
    }

    /// Opens a dispatch with a timeline of its own, which holds `scope`.
    pub fn dispatch_within(
        &self,
        number: usize,
        scope: &Scope,
    ) -> Result<Dispatch<'_, 'a>, ScopeError> {
        let open = self.query().open(number).ok_or(ScopeError::NoInstructions)?;
        let timeline = open.timeline(scope)?;
        Ok(Dispatch { side: self, cached: Cached::new(open, Some(timeline)) })
    }
}

impl<'a> Cached<'a> {
    fn new(open: OpenDispatch<'a>, timeline: Option<Timeline>) -> Arc<Self> {
        Arc::new(Self {
            open,
            files: OnceLock::new(),
            timeline: timeline.map_or_else(OnceLock::new, OnceLock::from),
        })
    }
}

impl<'a> Dispatch<'_, 'a> {
    pub fn open(&self) -> &OpenDispatch<'a> {
        &self.cached.open
    }

    pub fn files(&self) -> &Files {
        self.cached.files.get_or_init(|| Files::of(self.open()))
    }

    /// The timeline, which is empty if the scope takes nothing of this dispatch.
    pub fn timeline(&self) -> &Timeline {
        self.cached.timeline.get_or_init(|| {
            let decode = || self.open().timeline(&self.side.subject.scope).unwrap_or_default();
            self.side.work.run("timeline", vec![self.open().run], decode)
        })
    }

    pub fn store(&self) -> &Store {
        &self.timeline().store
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
