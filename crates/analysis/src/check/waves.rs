//! Every traced wave with its status.

use serde::Serialize;
use wavesight_capture::{Context, Fold, TraceOutcome};
use wavesight_sqtt::{Cycle, Wave};

use super::WaveId;
use crate::Status;

/// One traced wave.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WaveRow {
    /// The file that holds it, or the `ui_output` folder.
    pub file: String,
    /// Its shader engine.
    pub engine: u32,
    /// Where it starts in the engine's trace.
    pub byte_offset: u64,
    /// When it began, and where.
    #[serde(flatten)]
    pub id: WaveId,
    /// When it ended, or was last seen.
    pub end_cycle: Cycle,
    /// Its trace entries.
    pub instructions: u64,
    /// Whether it can be trusted.
    pub status: Status,
}

/// Each wave with the index of its trace.
#[derive(Default)]
pub(super) struct WaveList(Vec<(usize, WaveRow)>);

impl Fold for WaveList {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let row = WaveRow {
            file: String::new(),
            engine: context.engine,
            byte_offset: wave.offset,
            id: WaveId::of(wave),
            end_cycle: wave.end.max(wave.begin),
            instructions: wave.instructions.len() as u64,
            status: Status::of(wave),
        };
        self.0.push((context.trace, row));
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

/// The waves of `lists`, by trace and then as they began.
pub(super) fn rows(lists: impl Iterator<Item = WaveList>, traces: &[TraceOutcome]) -> Vec<WaveRow> {
    let mut rows: Vec<_> = lists.flat_map(|list| list.0).collect();
    rows.sort_by_key(|(trace, row)| (*trace, row.byte_offset, row.id));
    let named = |(trace, row): (usize, _)| WaveRow {
        file: traces[trace].path.display().to_string(),
        ..row
    };
    rows.into_iter().map(named).collect()
}
