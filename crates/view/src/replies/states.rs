//! What all the waves with instructions did together, over time.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::store::Columns;

use super::gpu::rounded;
use super::summary::Painter;
use crate::viewer::Dispatch;

/// Every track is painted, not only those of one screen, so it is done in fewer columns.
const MOST_COLUMNS: usize = 512;

/// The mean number of waves in each state, in equal columns.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct WaveStates {
    issuing: Vec<f32>,
    stalled: Vec<f32>,
    waiting: Vec<f32>,
    idle: Vec<f32>,
}

/// `shared` is on the axis that all engines share. Unless the store has every wave, there are none.
pub fn wave_states(dispatch: &Dispatch<'_, '_>, shared: &Columns) -> Option<WaveStates> {
    let store = dispatch.store();
    if store.waves.is_empty() || store.waves.len() < dispatch.open().model().waves.all().len() {
        return None;
    }
    let mut sums = vec![[0.0; 4]; shared.width.min(MOST_COLUMNS)];
    for tracks in store.tracks.chunk_by(|one, next| one.engine == next.engine) {
        let unit = store.units.iter().find(|unit| unit.engine == tracks[0].engine);
        let offset = unit.map_or(0, |unit| unit.offset);
        let own = shared.span.start.checked_sub(offset)?..shared.span.end.checked_sub(offset)?;
        let columns = Columns::new(own, sums.len());
        let picture = Painter::new(store, &columns, store.tracks.iter()).paint(tracks);
        for (sum, more) in sums.iter_mut().zip(picture.by_state()) {
            sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += f64::from(more));
        }
    }
    let [issuing, stalled, waiting, idle] =
        std::array::from_fn(|state| sums.iter().map(|sum| rounded(sum[state], 1000.0)).collect());
    Some(WaveStates { issuing, stalled, waiting, idle })
}
