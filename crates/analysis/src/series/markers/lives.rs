//! The wave time of which regions are a share.
//!
//! From gfx11 on, a recorder can keep only the traced SIMD's shader data, and the trace does not say
//! so. The waves of the other SIMDs then seem to spend no time in any region, and must not count.

use std::collections::BTreeMap;

use wavesight_sqtt::{Generation, Pc, Place};

#[derive(Default)]
pub(super) struct Lives {
    /// The trace in hand, by kernel, compute unit and SIMD.
    simds: BTreeMap<(Pc, u8, u8), Simd>,
    kernels: BTreeMap<Pc, Kernel>,
    /// Whether some trace has shown that it keeps the shader data of every unit.
    has_every_unit: bool,
}

#[derive(Default)]
struct Simd {
    cycles: u64,
    has_markers: bool,
}

#[derive(Default)]
struct Kernel {
    cycles: u64,
    /// Those on the SIMDs that have any of its markers.
    marked_cycles: u64,
}

impl Lives {
    /// Counts a wave of the kernel at `entry`.
    pub fn add(&mut self, entry: Pc, place: Place, cycles: u64, has_markers: bool) {
        let simd = self.simds.entry((entry, place.cu, place.simd)).or_default();
        simd.cycles = simd.cycles.saturating_add(cycles);
        simd.has_markers |= has_markers;
    }

    pub fn end_trace(&mut self, generation: Generation) {
        self.has_every_unit |= matches!(generation, Generation::Gfx9 | Generation::Gfx10);
        let mut first_marked = None;
        for ((entry, cu, _), Simd { cycles, has_markers }) in std::mem::take(&mut self.simds) {
            self.has_every_unit |= has_markers && *first_marked.get_or_insert(cu) != cu;
            self.absorb(
                entry,
                Kernel { cycles, marked_cycles: if has_markers { cycles } else { 0 } },
            );
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.has_every_unit |= other.has_every_unit;
        other.kernels.into_iter().for_each(|(entry, kernel)| self.absorb(entry, kernel));
    }

    fn absorb(&mut self, entry: Pc, theirs: Kernel) {
        let ours = self.kernels.entry(entry).or_default();
        ours.cycles = ours.cycles.saturating_add(theirs.cycles);
        ours.marked_cycles = ours.marked_cycles.saturating_add(theirs.marked_cycles);
    }

    /// The life of those waves of the kernel at `entry` whose markers the traces would have.
    pub fn of(&self, entry: Pc) -> u64 {
        let kernel = self.kernels.get(&entry);
        kernel.map_or(0, |it| if self.has_every_unit { it.cycles } else { it.marked_cycles })
    }

    /// Whether [`of`](Self::of) leaves out waves of a kernel that has markers.
    pub fn leaves_out_waves(&self) -> bool {
        let is_partly_marked = |it: &Kernel| (1..it.cycles).contains(&it.marked_cycles);
        !self.has_every_unit && self.kernels.values().any(is_partly_marked)
    }
}
