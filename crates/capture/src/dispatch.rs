//! Divides a run among its dispatches, and chooses among them.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use wavesight_sqtt::{Cycle, Dispatch, Occupancy, Pc, Place, Record, Wave};

use crate::{Code, Context, Fold, Run, Trace};

/// How many dispatches of one trace are kept apart. Later ones are pooled by kernel, which bounds
/// the memory for a trace of any length; a [`Selection`] can still single one out.
pub const MAX_SEPARATE_DISPATCHES: u32 = 512;

/// The same for a run of more than [`LARGE_RUN_BYTES`]. Its dispatches are long, and the analysis
/// of each holds as much memory as its kernel has instructions.
const MAX_SEPARATE_IN_LARGE_RUN: u32 = 32;
const LARGE_RUN_BYTES: u64 = 64 << 20;

impl Code {
    fn separate_dispatches(&self) -> u32 {
        *self.separate_dispatches.get_or_init(|| {
            let large = self.traces.iter().map(Trace::size).sum::<u64>() > LARGE_RUN_BYTES;
            if large { MAX_SEPARATE_IN_LARGE_RUN } else { MAX_SEPARATE_DISPATCHES }
        })
    }
}

/// A dispatch as the user names it: `20` is a run, and `20.3` the third dispatch in its traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DispatchNumber {
    run: u64,
    ordinal: Option<u32>,
}

impl FromStr for DispatchNumber {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || match text.split_once('.') {
            None => Some(Self { run: text.parse().ok()?, ordinal: None }),
            Some((run, nth)) => {
                let ordinal = nth.parse::<u32>().ok()?.checked_sub(1)?;
                Some(Self { run: run.parse().ok()?, ordinal: Some(ordinal) })
            }
        };
        parse().ok_or_else(|| "expected a number such as 20, or 20.3 for its third dispatch".into())
    }
}

impl fmt::Display for DispatchNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.run)?;
        self.ordinal.map_or(Ok(()), |ordinal| write!(f, ".{}", u64::from(ordinal) + 1))
    }
}

/// The dispatches that the user wants. The default is all of them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only kernels whose name, mangled or not, contains this.
    pub kernel: Option<String>,
    /// Only this dispatch.
    pub dispatch: Option<DispatchNumber>,
    /// Of those, only the one with this key in the run with this [first file](Run::first_file).
    /// Unlike a number, that tells processes apart.
    pub only: Option<(PathBuf, DispatchKey)>,
}

impl Selection {
    /// Whether `run` is worth decoding.
    pub fn may_include(&self, run: &Run) -> bool {
        self.dispatch.is_none_or(|dispatch| dispatch.run == run.number())
            && self.only.as_ref().is_none_or(|(file, _)| file == run.first_file())
    }

    /// Whether it takes every wave of the runs that it includes.
    pub fn takes_whole_runs(&self) -> bool {
        self.kernel.is_none() && self.ordinal().is_none() && self.only.is_none()
    }

    /// The one dispatch wanted of each trace, counted from 0, if only one is.
    pub fn ordinal(&self) -> Option<u32> {
        self.dispatch?.ordinal
    }

    /// The dispatch under which [`ByDispatch`] puts `wave`, unless another number is wanted.
    pub fn key_of(&self, wave: &Wave, code: &Code) -> Option<DispatchKey> {
        self.key(wave.dispatch, wave.entry, code)
    }

    /// The same for the waves of launch number `ordinal` that start at `entry`.
    pub fn key(&self, ordinal: Option<u32>, entry: Pc, code: &Code) -> Option<DispatchKey> {
        let key = DispatchKey::new(self.position(ordinal, code.separate_dispatches())?, entry);
        self.only.as_ref().is_none_or(|(_, only)| *only == key).then_some(key)
    }

    fn position(&self, ordinal: Option<u32>, separate: u32) -> Option<Position> {
        Some(match (ordinal, self.ordinal()) {
            (ordinal, Some(wanted)) if ordinal.unwrap_or(0) != wanted => return None,
            (None, _) => Position::Unknown,
            (Some(ordinal), None) if ordinal >= separate => Position::Pooled,
            (Some(ordinal), _) => Position::At(ordinal),
        })
    }

    /// Whether the kernel that starts at `entry` is wanted.
    pub fn includes_kernel(&self, entry: Pc, code: &Code) -> bool {
        self.kernel.as_deref().is_none_or(|wanted| {
            code.kernel_name(entry).contains(wanted)
                || code.function(entry).is_some_and(|function| function.symbol.contains(wanted))
        })
    }
}

/// Identifies a dispatch within a run, across its shader engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct DispatchKey {
    /// Which of the trace's launches it is.
    pub position: Position,
    /// Where its waves start; null for waves that began before the trace.
    pub entry: Pc,
}

/// The place of a dispatch among those of its trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    /// The trace does not show the launch.
    Unknown,
    /// So many launches precede it.
    At(u32),
    /// All launches of the kernel that are not kept apart.
    Pooled,
}

impl DispatchKey {
    /// The dispatch at `position` whose waves start at `entry`.
    pub fn new(position: Position, entry: Pc) -> Self {
        Self { position, entry }
    }

    /// What the user calls it: `20`, or if the run has `others`, `20.3` or the pool `20.513+`.
    pub fn label(&self, run: &Run, others: bool) -> String {
        let number = |ordinal| DispatchNumber { run: run.number(), ordinal };
        match self.position {
            Position::At(ordinal) if others => number(Some(ordinal)).to_string(),
            Position::Pooled => format!("{}+", number(Some(run.code().separate_dispatches()))),
            _ => number(None).to_string(),
        }
    }
}

/// Keeps one fold for each selected dispatch that ran a wave on any compute unit.
///
/// Each gets its dispatch's waves and occupancy records, and its [`Record::Dispatch`] once for each
/// engine. All get [`Record::Progress`]. Other records belong to a whole engine and go to none:
/// fold those beside this one.
pub struct ByDispatch<'a, F> {
    selection: &'a Selection,
    make: &'a (dyn Fn() -> F + Sync),
    separate: u32,
    folds: BTreeMap<DispatchKey, F>,
    wanted_kernels: HashMap<Pc, bool>,
    launches: Launches,
}

impl<'a, F: Fold> ByDispatch<'a, F> {
    /// Calls `make` for each dispatch in `selection`.
    pub fn new(selection: &'a Selection, make: &'a (dyn Fn() -> F + Sync)) -> Self {
        Self {
            selection,
            make,
            separate: MAX_SEPARATE_DISPATCHES,
            folds: BTreeMap::new(),
            wanted_kernels: HashMap::new(),
            launches: Launches::default(),
        }
    }

    /// Pools all the dispatches of each kernel.
    #[must_use]
    pub fn pooled(self) -> Self {
        Self { separate: 0, ..self }
    }

    /// The folds, in the order of launch.
    pub fn into_folds(self) -> BTreeMap<DispatchKey, F> {
        self.folds
    }

    fn fold_for(&mut self, ordinal: Option<u32>, entry: Pc, code: &Code) -> Option<&mut F> {
        self.selection.key(ordinal, entry, code)?;
        let position =
            self.selection.position(ordinal, self.separate.min(code.separate_dispatches()))?;
        let includes = || self.selection.includes_kernel(entry, code);
        let wanted = *self.wanted_kernels.entry(entry).or_insert_with(includes);
        wanted.then(|| self.folds.entry(DispatchKey { position, entry }).or_insert_with(self.make))
    }

    fn occupancy(&mut self, record: &Occupancy, context: &Context<'_>) {
        let (ordinal, entry) = self.launches.origin_of(record);
        // Waves that were already running belong to no dispatch of this capture.
        if entry.is_null() {
            return;
        }
        let launch = ordinal.and_then(|ordinal| self.launches.take(ordinal));
        if let Some(fold) = self.fold_for(ordinal, entry, context.code) {
            if let Some(launch) = &launch {
                fold.record(Record::Dispatch(launch), context);
            }
            fold.record(Record::Occupancy(std::slice::from_ref(record)), context);
        }
    }
}

impl<F: Fold> Fold for ByDispatch<'_, F> {
    const TIMELINES: bool = F::TIMELINES;

    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        if let Some(fold) = self.fold_for(wave.dispatch, wave.entry, context.code) {
            fold.wave(wave, context);
        }
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        match record {
            Record::Dispatch(launch) => self.launches.push(launch),
            Record::Occupancy(batch) => batch.iter().for_each(|one| self.occupancy(one, context)),
            Record::Progress(_) => self.folds.values_mut().for_each(|f| f.record(record, context)),
            _ => {}
        }
    }

    fn merge(&mut self, other: Self) {
        for (key, theirs) in other.folds {
            match self.folds.get_mut(&key) {
                Some(ours) => ours.merge(theirs),
                None => drop(self.folds.insert(key, theirs)),
            }
        }
    }
}

/// The launches of one trace. Occupancy records come in batches, so they are matched by time.
#[derive(Default)]
pub struct Launches {
    undelivered: Vec<Option<Dispatch>>,
    by_queue: HashMap<(u8, u8), Vec<(Cycle, u32)>>,
    running: HashMap<Place, (Option<u32>, Pc)>,
}

impl Launches {
    /// Takes the trace's next [`Record::Dispatch`].
    pub fn push(&mut self, launch: &Dispatch) {
        let queue = self.by_queue.entry((launch.me & 1, launch.pipe)).or_default();
        queue.push((launch.time, self.undelivered.len() as u32));
        self.undelivered.push(Some(*launch));
    }

    /// The launch and the entry point of the wave that starts or ends in `record`.
    pub fn origin_of(&mut self, record: &Occupancy) -> (Option<u32>, Pc) {
        if !record.start {
            return self.running.remove(&record.place).unwrap_or((None, record.pc));
        }
        let ordinal = self.by_queue.get(&(record.me & 1, record.pipe)).and_then(|queue| {
            let earlier = queue.partition_point(|&(time, _)| time <= record.time);
            Some(queue[earlier.checked_sub(1)?].1)
        });
        self.running.insert(record.place, (ordinal, record.pc));
        (ordinal, record.pc)
    }

    fn take(&mut self, ordinal: u32) -> Option<Dispatch> {
        self.undelivered[ordinal as usize].take()
    }
}
