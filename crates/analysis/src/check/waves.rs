//! Every traced wave with its status.

use serde::Serialize;
use wavesight_capture::{Context, DispatchKey};
use wavesight_model::{Consumer, Filter, InParts, Needs, WaveEnd, WaveInfo, WaveStart};
use wavesight_sqtt::Cycle;

use super::WaveId;
use crate::Status;

/// One traced wave.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WaveRow {
    /// Its dispatch's number, as `--dispatch` takes it.
    pub dispatch: String,
    /// Its number there, as `--wave` takes it; null if it has no instructions.
    pub wave_number: Option<u64>,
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

/// The selected waves, each with the index of its trace and with its dispatch.
#[derive(Default)]
pub(super) struct WaveList(Vec<(usize, DispatchKey, WaveInfo)>);

impl Consumer for WaveList {
    type Wave = DispatchKey;

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<DispatchKey> {
        start.dispatch
    }

    fn end(&mut self, key: DispatchKey, end: &WaveEnd<'_>, context: &Context<'_>) {
        self.0.push((context.trace, key, end.info));
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

impl InParts for WaveList {}

impl WaveList {
    /// The waves that `filter` takes, in the order of their traces.
    pub fn rows(mut self, filter: &Filter<'_>) -> Vec<WaveRow> {
        self.0.sort_by_key(|(trace, _, wave)| (*trace, wave.byte_offset, WaveId::of(wave)));
        let rows = self.0.into_iter().filter_map(|(trace, key, wave)| {
            let taken = filter.get(key)?;
            let wave_number = taken.dispatch.waves.find(&wave).map(|row| row.number);
            let is_taken = filter.scope.takes_whole_dispatches()
                || wave_number.is_some_and(|number| taken.takes_wave(number));
            is_taken.then(|| WaveRow {
                dispatch: taken.dispatch.number.clone(),
                wave_number,
                file: filter.model.traces[trace].path.display().to_string(),
                engine: wave.engine,
                byte_offset: wave.byte_offset,
                id: WaveId::of(&wave),
                end_cycle: wave.end.max(wave.begin),
                instructions: wave.entries,
                status: wave.status,
            })
        });
        rows.collect()
    }
}
