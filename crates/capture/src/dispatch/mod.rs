//! Tells the dispatches of a run apart, and chooses among them.

mod selection;

use rustc_hash::FxHashMap;
use wavesight_sqtt::{Cycle, Dispatch, Occupancy, Pc};

pub use self::selection::{DispatchNumber, Selection};
use crate::{Code, Trace};

/// How many dispatches of one trace are kept apart. Later ones are pooled by kernel, which bounds
/// the memory for a trace of any length; a [`Selection`] can still single one out.
pub const MAX_SEPARATE_DISPATCHES: u32 = 512;

/// The limit for a run of more than [`LARGE_RUN_BYTES`]. Its dispatches are long, and the analysis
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
    /// The number of launches that precede it.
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

/// The launches of one trace. The starts of waves come in batches, so they are matched by time.
#[derive(Default)]
pub struct Launches {
    all: Vec<Dispatch>,
    by_queue: FxHashMap<(u8, u8), Vec<(Cycle, u32)>>,
}

impl Launches {
    /// Takes the trace's next launch.
    pub fn push(&mut self, launch: &Dispatch) {
        let queue = self.by_queue.entry((launch.me & 1, launch.pipe)).or_default();
        queue.push((launch.time, self.all.len() as u32));
        self.all.push(*launch);
    }

    /// The launches so far, in order.
    pub fn all(&self) -> &[Dispatch] {
        &self.all
    }

    /// The index of the launch of the wave that starts in `record`, if the trace shows it.
    pub fn ordinal_of(&self, record: &Occupancy) -> Option<u32> {
        let queue = self.by_queue.get(&(record.me & 1, record.pipe))?;
        let earlier = queue.partition_point(|&(time, _)| time <= record.time);
        Some(queue[earlier.checked_sub(1)?].1)
    }
}
