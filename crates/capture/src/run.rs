//! The traces that were recorded together.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use wavesight_isa::Description;
use wavesight_sqtt::{Pc, PieceRules};

use crate::find::names::RunKey;
use crate::parallel::Threads;
use crate::side::SideFiles;
use crate::{Code, DerivedSamples, Error, Fold, Totals, Trace, TraceOutcome, decode};

/// The traces that were recorded together, one for each shader engine. They hold one dispatch or
/// several.
pub struct Run {
    pub(crate) format: Format,
    /// The folder of `.att` files, the `.rgp` file or the `ui_output` folder.
    pub(crate) path: PathBuf,
    /// For a `ui_output` folder that is read in place of its raw traces, the folder of those.
    pub(crate) raw_folder: Option<PathBuf>,
    /// What its process's files start with, or the name of a file that stands alone.
    pub(crate) prefix: String,
    pub(crate) run_key: Option<RunKey>,
    pub(crate) number: u64,
    pub(crate) code: Code,
    /// Whether it should have a trace for every engine of its `ui_output` folder.
    pub(crate) expects_all_engines: bool,
    pub(crate) doubts: Vec<Error>,
    pub(crate) side_files: Arc<SideFiles>,
    pub(crate) described_gpu: Option<Description>,
    pub(crate) derived_counters: Option<Result<DerivedSamples, Error>>,
    pub(crate) realtime_frequency: Option<u64>,
    pub(crate) piece_rules: Option<PieceRules>,
    pub(crate) decoded_bytes: AtomicU64,
}

/// How a run is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Raw `.att` files.
    Att,
    /// A Radeon GPU Profiler file.
    Rgp,
    /// The JSON that AMD's tools decoded, without the raw files.
    UiOutput,
}

/// What [`Run::fold`] gives.
#[non_exhaustive]
pub struct Folded<F> {
    /// The merged analysis.
    pub fold: F,
    /// How each trace ended.
    pub traces: Vec<TraceOutcome>,
}

/// Says for each shader engine how many bytes of its trace to decode, or `None` to skip it.
pub type Reach<'a> = &'a (dyn Fn(u32) -> Option<u64> + Sync);

/// The totals that AMD's tools left in a `code.json`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordedTotals {
    /// Every executed instruction, by PC.
    pub rows: Vec<(Pc, Totals)>,
    /// False for the earliest files, whose stall and idle totals read as 0.
    pub has_stall_and_idle: bool,
}

impl Run {
    pub(crate) fn new(format: Format, path: &Path, prefix: String, code: Code) -> Self {
        Self {
            format,
            path: path.into(),
            raw_folder: None,
            prefix,
            run_key: None,
            number: 0,
            code,
            expects_all_engines: false,
            doubts: Vec::new(),
            side_files: Arc::default(),
            described_gpu: None,
            derived_counters: None,
            realtime_frequency: None,
            piece_rules: None,
            decoded_bytes: AtomicU64::new(0),
        }
    }

    /// Decodes the run on rayon's threads, into folds from `make`, and merges those.
    ///
    /// Damage costs only what lies behind it in the same trace; see [`TraceOutcome::faults`].
    pub fn fold<F: Fold>(&self, make: impl Fn() -> F + Sync) -> Folded<F> {
        self.fold_within(&|_| Some(u64::MAX), true, make)
    }

    /// How many portions [`Run::fold_portion`] takes it in: each raw trace, or a whole folder.
    pub fn portions(&self) -> usize {
        self.traces().len().max(1)
    }

    /// Decodes one portion in an order that never varies, with a fold for each trace.
    pub fn fold_portion<F: Fold>(
        &self,
        portion: usize,
        reach: Reach<'_>,
        make: impl Fn() -> F + Sync,
    ) -> Vec<(F, TraceOutcome)> {
        match (self.format, &self.code.ui) {
            (Format::UiOutput, Some(folder)) => folder.fold(self, reach, true, &make),
            _ => {
                let trace = &self.traces()[portion];
                Vec::from_iter(reach(trace.engine).map(|bytes| {
                    let total = self.traces().iter().map(Trace::size).sum();
                    let threads = Threads::of(bytes.min(trace.size()), total, false);
                    decode::fold_trace(self, portion, bytes, threads, &make)
                }))
            }
        }
    }

    /// Like [`Run::fold`], within `reach`. Unless it may take a trace `in_parts`, one fold gets all
    /// of that trace, so threads help only across traces.
    pub fn fold_within<F: Fold>(
        &self,
        reach: Reach<'_>,
        in_parts: bool,
        make: impl Fn() -> F + Sync,
    ) -> Folded<F> {
        let wanted = self.traces().iter().enumerate();
        let wanted = Vec::from_iter(
            wanted.filter_map(|(index, trace)| Some((index, reach(trace.engine)?, trace.size()))),
        );
        let total = wanted.iter().map(|&(_, bytes, size)| bytes.min(size)).sum();
        let alone = |(fold, outcome)| Folded { fold, traces: vec![outcome] };
        let join = |mut all: Folded<F>, more: Folded<F>| {
            all.fold.merge(more.fold);
            all.traces.extend(more.traces);
            all
        };
        let merged = match (self.format, &self.code.ui) {
            (Format::UiOutput, Some(folder)) => {
                folder.fold(self, reach, false, &make).into_iter().map(alone).reduce(join)
            }
            // Traces are merged as they finish, so that few folds exist at once.
            _ => (wanted.into_par_iter().with_max_len(1))
                .map(|(index, bytes, size)| {
                    let threads = Threads::of(bytes.min(size), total, in_parts);
                    alone(decode::fold_trace(self, index, bytes, threads, &make))
                })
                .reduce_with(join)
                .map(|mut all| {
                    let fault = self.code.ui.as_ref().and_then(|folder| folder.listing_fault());
                    all.traces[0].faults.extend(fault.cloned());
                    all
                }),
        };
        merged.unwrap_or_else(|| Folded { fold: make(), traces: Vec::new() })
    }

    /// How it is stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The folder of its `.att` files, its `.rgp` file or its `ui_output` folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Like [`path`](Self::path), but the folder of its `.att` files even if those are passed over
    /// for a `ui_output` folder, as they are for that of `rocprof` v2 when they lack their code.
    pub fn home(&self) -> &Path {
        self.raw_folder.as_ref().unwrap_or(&self.path)
    }

    /// Its first trace, or its `ui_output` folder. No other run has the same.
    pub fn first_file(&self) -> &Path {
        self.traces().first().map_or(&self.path, Trace::path)
    }

    /// What the files of its process start with: by default the process id.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// AMD's name for its output, such as `ui_output_agent_26423_dispatch_6`, or its file's name.
    ///
    /// Runs of two processes can have the same name.
    pub fn name(&self) -> String {
        match self.run_key {
            Some(RunKey { agent, dispatch }) => {
                format!("ui_output_agent_{agent}_dispatch_{dispatch}")
            }
            None => self.prefix.clone(),
        }
    }

    /// The dispatch number in its file names. Runs without one count from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The GPU's handle in its file names.
    pub fn agent(&self) -> Option<u64> {
        self.run_key.map(|run_key| run_key.agent)
    }

    /// The program that it ran.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// Its raw traces, by engine; none for [`Format::UiOutput`].
    pub fn traces(&self) -> &[Trace] {
        &self.code.traces
    }

    /// Why it may not be whole: traces that could belong to it, or a packed list of its engines.
    pub fn doubts(&self) -> &[Error] {
        &self.doubts
    }

    /// The files beside it that tell of its GPU, its launches and their counters.
    pub fn side_files(&self) -> &SideFiles {
        &self.side_files
    }

    /// Its GPU, if the file of its traces describes that.
    pub fn described_gpu(&self) -> Option<&Description> {
        self.described_gpu.as_ref()
    }

    /// The counters that its `.rgp` file has of the whole GPU.
    pub fn derived_counters(&self) -> Option<&DerivedSamples> {
        self.derived_counters.as_ref()?.as_ref().ok()
    }

    /// Why those could not be read, if the file has some.
    pub fn derived_counters_fault(&self) -> Option<&Error> {
        self.derived_counters.as_ref()?.as_ref().err()
    }

    /// How many bytes of its traces the folds so far have got through, for a progress bar.
    pub fn decoded_bytes(&self) -> u64 {
        self.decoded_bytes.load(Ordering::Relaxed)
    }

    /// The names of the streamed counters, which only a `ui_output` folder knows.
    pub fn counter_names(&self) -> &[String] {
        let index = self.code.ui.as_ref().and_then(|folder| folder.index().ok());
        index.map(|index| index.counter_names()).unwrap_or_default()
    }

    /// The names that the user has `given` for them, or else those.
    pub fn counter_names_or<'a>(&'a self, given: &'a [String]) -> &'a [String] {
        if given.is_empty() { self.counter_names() } else { given }
    }

    /// Whether it tells an instruction's stall from the rest of its duration.
    ///
    /// The JSON of `rocprof` v2 does not. Every stall then reads as 0, and the stalled cycles are
    /// part of the instruction's duration.
    pub fn has_stalls(&self) -> bool {
        !self.is_v2_json()
    }

    /// Whether its PCs are addresses. Those of `rocprof` v2's JSON only number the instructions.
    pub fn has_addresses(&self) -> bool {
        !self.is_v2_json()
    }

    /// If it is a `ui_output` folder that was exported with only a part of the waves, which part.
    pub fn exported_scope(&self) -> Option<&str> {
        self.code.ui.as_ref().filter(|_| self.format == Format::UiOutput)?.index().ok()?.scope()
    }

    fn is_v2_json(&self) -> bool {
        self.format == Format::UiOutput
            && self.code.ui.as_ref().is_some_and(|one| one.stems_from_v2())
    }

    /// For [`Format::UiOutput`], its totals. They include the waves whose files are missing.
    pub fn recorded_totals(&self) -> Option<RecordedTotals> {
        let folder = self.code.ui.as_ref().filter(|_| self.format == Format::UiOutput)?;
        let listing = folder.listing().ok()?;
        let rows = listing.rows.iter().map(|(&pc, row)| (pc, row.totals));
        Some(RecordedTotals {
            rows: rows.filter(|(_, totals)| totals.hits > 0).collect(),
            has_stall_and_idle: !listing.early,
        })
    }
}
