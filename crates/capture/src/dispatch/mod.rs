//! Divides a run among its dispatches, and chooses among them.

mod selection;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavesight_sqtt::{Cycle, Dispatch, Occupancy, Pc, Place, Record, Wave};

pub use self::selection::{DispatchNumber, Selection};
use crate::{Code, Context, Fold, Trace};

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

    /// The single launch with this number in its trace, if the trace shows it.
    pub fn of_launch(ordinal: Option<u32>, entry: Pc) -> Self {
        Self { position: ordinal.map_or(Position::Unknown, Position::At), entry }
    }

    /// How many launches precede it in its trace, if it is one launch that the trace shows.
    pub fn ordinal(&self) -> Option<u32> {
        match self.position {
            Position::At(ordinal) => Some(ordinal),
            Position::Unknown | Position::Pooled => None,
        }
    }

    /// Whether it stands for the waves that were running before the trace began.
    pub fn was_already_running(&self) -> bool {
        self.position == Position::Unknown && self.entry.is_null()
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
    is_pooled: bool,
    folds: BTreeMap<DispatchKey, F>,
    wanted_kernels: FxHashMap<Pc, bool>,
    launches: Launches,
}

impl<'a, F: Fold> ByDispatch<'a, F> {
    /// Calls `make` for each dispatch in `selection`.
    pub fn new(selection: &'a Selection, make: &'a (dyn Fn() -> F + Sync)) -> Self {
        Self {
            selection,
            make,
            is_pooled: false,
            folds: BTreeMap::new(),
            wanted_kernels: FxHashMap::default(),
            launches: Launches::default(),
        }
    }

    /// Pools all the dispatches of each kernel.
    #[must_use]
    pub fn pooled(self) -> Self {
        Self { is_pooled: true, ..self }
    }

    /// The folds, in the order of launch.
    pub fn into_folds(self) -> BTreeMap<DispatchKey, F> {
        self.folds
    }

    fn fold_for(&mut self, ordinal: Option<u32>, entry: Pc, code: &Code) -> Option<&mut F> {
        let mut key = self.selection.key(ordinal, entry, code)?;
        if self.is_pooled && ordinal.is_some() {
            key.position = Position::Pooled;
        }
        let includes = || self.selection.includes_kernel(entry, code);
        let wanted = *self.wanted_kernels.entry(entry).or_insert_with(includes);
        wanted.then(|| self.folds.entry(key).or_insert_with(self.make))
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
    by_queue: FxHashMap<(u8, u8), Vec<(Cycle, u32)>>,
    running: FxHashMap<Place, (Option<u32>, Pc)>,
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
