//! Records that wait to be delivered together.

use crate::gfx9::Counters;
use crate::output::room;
use crate::{Occupancy, OtherSimd, Pc, Place, Realtime, ShaderData};

/// The size at which a batch is full.
pub(crate) const BATCH: usize = 1 << 16;

#[derive(Debug, Default)]
pub(crate) struct Batches {
    pub occupancy: Vec<Occupancy>,
    /// The starts of waves that began before the trace. They head the batch, latest first.
    pub early_starts: Vec<Occupancy>,
    pub realtime: Vec<Realtime>,
    pub shader_data: Vec<ShaderData>,
    pub other_simd: Vec<OtherSimd>,
    pub counters: Counters,
}

impl Batches {
    pub fn retained_bytes(&self) -> usize {
        let Self { occupancy, early_starts, realtime, shader_data, other_simd, .. } = self;
        room(occupancy) + room(early_starts) + room(realtime) + room(shader_data) + room(other_simd)
    }

    pub fn clear(&mut self) {
        self.occupancy.clear();
        self.early_starts.clear();
        self.realtime.clear();
        self.shader_data.clear();
        self.other_simd.clear();
        self.counters = Counters::default();
    }
}

/// The entry point of the wave in each place of a shader engine that holds one.
#[derive(Clone, Debug, Default)]
pub(crate) struct EntryByPlace(Vec<Option<Pc>>);

impl EntryByPlace {
    #[inline]
    pub fn at(&mut self, Place { cu, simd, slot }: Place) -> &mut Option<Pc> {
        // The shader array moves from bit 7 to bit 0, which keeps the table short.
        let index =
            (usize::from(cu.rotate_left(1)) * 4 + usize::from(simd)) * 32 + usize::from(slot);
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        &mut self.0[index]
    }
}
