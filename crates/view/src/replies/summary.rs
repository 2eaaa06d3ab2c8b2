//! A track column by column, where its instructions are too many to draw.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::WaveState;
use wavesight_model::store::cell::{self, Cell, IDLE, LANES, Lanes, STALLED, WORK};
use wavesight_model::store::{BLOCK_EXECUTIONS, Block, Columns, Piece, Store, Track};

/// If one reply would have to read more entries, each block is drawn as its mean.
const MOST_ENTRIES_READ: usize = 1 << 20;

pub struct Painter<'a> {
    store: &'a Store,
    columns: &'a Columns,
    reads_blocks: bool,
}

/// For each column, the fraction of it that each lane takes.
pub struct Picture(Vec<Lanes>);

impl<'a> Painter<'a> {
    /// `tracks` are all those of the reply, so that they are drawn alike.
    pub fn new<'t>(
        store: &'a Store,
        columns: &'a Columns,
        tracks: impl Iterator<Item = &'t Track>,
    ) -> Self {
        let wide = tracks.map(|track| track.blocks_in(&columns.span).len().min(columns.width));
        let reads_blocks = wide.sum::<usize>() * BLOCK_EXECUTIONS <= MOST_ENTRIES_READ;
        Self { store, columns, reads_blocks }
    }

    /// The sum of `tracks`.
    pub fn paint(&self, tracks: &[Track]) -> Picture {
        let mut picture = vec![[0.0; LANES]; self.columns.width];
        for track in tracks {
            track.pieces(self.columns, &mut |piece| match piece {
                Piece::Wide(block) if self.reads_blocks => self.paint_exactly(block, &mut picture),
                Piece::Wide(Block { cell, .. }) | Piece::Small(cell) => {
                    self.paint_evenly(cell, &mut picture)
                }
            });
        }
        Picture(picture)
    }

    fn paint_evenly(&self, cell: &Cell, picture: &mut [Lanes]) {
        let cover = |column: usize, fraction| cell.add_to(&mut picture[column], fraction);
        self.columns.spread(cell.time.clone(), cover);
    }

    fn paint_exactly(&self, block: &Block, picture: &mut [Lanes]) {
        let mut paint = |lane: usize, time: Range<_>| {
            if !time.is_empty() {
                self.columns.spread(time, |column, fraction| picture[column][lane] += fraction);
            }
        };
        let mut free = block.cell.time.start;
        self.store.read(block, |execution, _| {
            cell::parts(execution, &mut paint);
            free = execution.end;
        });
        paint(IDLE, free..block.cell.time.end);
    }
}

/// For each column, the percentage of it in each state, and the kind that has most of each state.
#[derive(Default, Serialize, JsonSchema)]
pub struct States {
    issuing: Vec<u8>,
    stalled: Vec<u8>,
    waiting: Vec<u8>,
    idle: Vec<u8>,
    unit: Vec<u8>,
    stall: Vec<u8>,
    wait: Vec<u8>,
}

impl Picture {
    /// For each column, how much of it is issuing, stalled, waiting and idle.
    pub fn by_state(&self) -> impl Iterator<Item = [f32; 4]> {
        self.0.iter().map(|lanes| {
            [0..WaveState::UNITS, STALLED..IDLE, WaveState::UNITS..STALLED, IDLE..WORK]
                .map(|part| lanes[part].iter().sum())
        })
    }

    pub fn states(&self) -> States {
        let mut states = States::default();
        for (lanes, parts) in self.0.iter().zip(self.by_state()) {
            let (units, waits) = lanes[..STALLED].split_at(WaveState::UNITS);
            let stalls = &lanes[STALLED..IDLE];
            // Rounding the running sum keeps the parts of a full column at 100.
            let (mut sum, mut shown) = (0.0, 0);
            let [issuing, stalled, waiting, idle] = parts.map(|part| {
                sum += part;
                let before = std::mem::replace(&mut shown, percent(sum));
                shown - before
            });
            states.issuing.push(issuing);
            states.stalled.push(stalled);
            states.waiting.push(waiting);
            states.idle.push(idle);
            states.unit.push(greatest(units));
            states.stall.push(greatest(stalls));
            states.wait.push(WaveState::UNITS as u8 + greatest(waits));
        }
        states
    }

    pub fn busy(&self, unit: WaveState) -> Vec<u8> {
        self.0.iter().map(|lanes| percent(lanes[WORK + unit as usize])).collect()
    }
}

/// Anything at all is at least 1, so that a short wave in a long column still shows.
fn percent(fraction: f32) -> u8 {
    ((100.0 * fraction + 0.5) as u8).clamp(u8::from(fraction > 0.0), 100)
}

fn greatest(lanes: &[f32]) -> u8 {
    (1..lanes.len()).fold(0, |best, lane| if lanes[lane] > lanes[best] { lane } else { best }) as u8
}
