//! The wave time of which regions are a share.
//!
//! From gfx11 on, a recorder can keep only the traced unit's shader data, and the trace does not say
//! so. The other waves then seem to spend no time in any region, and must not count.

use std::collections::BTreeMap;

use wavesight_model::RunModel;
use wavesight_sqtt::{Generation, Pc, Place};

/// The lives of waves by kernel, trace, compute unit and SIMD.
#[derive(Default)]
pub(super) struct Lives(BTreeMap<(Pc, usize, u8, u8), Simd>);

#[derive(Clone, Copy, Default)]
struct Simd {
    cycles: u64,
    has_markers: bool,
}

/// How far a SIMD is from the traced one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Traced,
    SameUnit,
    OtherUnit,
}

/// The waves whose markers the traces would have.
pub(super) struct Reporting {
    /// Their life, by the kernel's entry point.
    pub cycles: BTreeMap<Pc, u64>,
    /// Whether there are others.
    pub leaves_out_waves: bool,
}

impl Lives {
    /// Counts a wave of the kernel at `entry`.
    pub fn add(&mut self, entry: Pc, trace: usize, place: Place, cycles: u64, has_markers: bool) {
        self.absorb((entry, trace, place.cu, place.simd), Simd { cycles, has_markers });
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, simd)| self.absorb(key, simd));
    }

    fn absorb(&mut self, key: (Pc, usize, u8, u8), theirs: Simd) {
        let ours = self.0.entry(key).or_default();
        ours.cycles = ours.cycles.saturating_add(theirs.cycles);
        ours.has_markers |= theirs.has_markers;
    }

    /// Takes the waves that are no further from the traced SIMD than the furthest marker.
    pub fn reporting(&self, model: &RunModel) -> Reporting {
        let traced = traced_simds(model);
        let simds = self.0.iter().map(|(&(entry, trace, cu, simd), sums)| {
            let distance = match traced.get(trace).copied().flatten() {
                Some(traced) if traced == (cu, simd) => Distance::Traced,
                Some((unit, _)) if unit == cu => Distance::SameUnit,
                _ => Distance::OtherUnit,
            };
            (entry, distance, sums)
        });
        let reach = simds.clone().filter(|it| it.2.has_markers).map(|it| it.1).max();
        let mut reporting = Reporting { cycles: BTreeMap::new(), leaves_out_waves: false };
        for (entry, distance, sums) in simds {
            if Some(distance) <= reach {
                let cycles = reporting.cycles.entry(entry).or_default();
                *cycles = cycles.saturating_add(sums.cycles);
            } else {
                reporting.leaves_out_waves = true;
            }
        }
        reporting
    }
}

/// For each trace whose recorder may have dropped shader data, its traced unit and SIMD.
fn traced_simds(model: &RunModel) -> Vec<Option<(u8, u8)>> {
    let each = model.traces.iter().map(|trace| {
        trace.generation.filter(|&generation| generation >= Generation::Gfx11)?;
        // A folder of `rocprofv3` shows them only by its waves.
        trace.traced_unit.zip(trace.traced_simd).or_else(|| {
            let mut waves = model.dispatches.iter().flat_map(|one| one.waves.all());
            let place = waves.find(|wave| wave.engine == trace.engine)?.place;
            Some((place.cu, place.simd))
        })
    });
    each.collect()
}
