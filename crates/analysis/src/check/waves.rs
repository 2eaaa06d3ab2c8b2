//! Every traced wave with its status.

use std::collections::HashSet;

use serde::Serialize;
use wavesight_capture::{Context, TraceOutcome};
use wavesight_model::{Consumer, Filter, InParts, Needs, WaveEnd, WaveInfo, WaveStart};
use wavesight_sqtt::Cycle;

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

/// The selected waves, each with the index of its trace.
#[derive(Default)]
pub(super) struct WaveList(Vec<(usize, WaveInfo)>);

impl Consumer for WaveList {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<()> {
        start.in_scope.then_some(())
    }

    fn end(&mut self, (): (), end: &WaveEnd<'_>, context: &Context<'_>) {
        self.0.push((context.trace, end.info));
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

impl InParts for WaveList {}

impl WaveList {
    /// The waves that `filter` takes, or all waves, in the order of their traces.
    pub fn rows(mut self, traces: &[TraceOutcome], filter: Option<&Filter<'_>>) -> Vec<WaveRow> {
        if let Some(filter) = filter {
            let taken = filter.dispatches().flat_map(|one| &one.waves);
            let taken: HashSet<_> = taken.map(|wave| (wave.engine, WaveId::of(wave))).collect();
            self.0.retain(|(_, wave)| taken.contains(&(wave.engine, WaveId::of(wave))));
        }
        self.0.sort_by_key(|(trace, wave)| (*trace, wave.byte_offset, WaveId::of(wave)));
        let row = |(trace, wave): (usize, WaveInfo)| WaveRow {
            file: traces[trace].path.display().to_string(),
            engine: wave.engine,
            byte_offset: wave.byte_offset,
            id: WaveId::of(&wave),
            end_cycle: wave.end.max(wave.begin),
            instructions: wave.entries,
            status: wave.status,
        };
        self.0.into_iter().map(row).collect()
    }
}
