//! What running a loop's loads one more iteration ahead would take.

use wavesight_model::WaveState;

use super::Case;
use super::case::lane_bytes;
use super::words::{count, number};
use crate::{Loop, RowCost, fraction};

/// The room for the bytes that a workgroup loads in one iteration, where they are loaded to.
pub(super) struct Stage {
    pub vgprs: u32,
    /// For a workgroup or, if its size is not known, for each thread.
    pub lds_bytes: u32,
    pub has_workgroup_size: bool,
    /// Whether there is that room without losing a wave, if the kernel's resources are known.
    pub fits: Option<bool>,
    reloads: bool,
}

pub(super) fn goes_to_lds(row: &RowCost) -> bool {
    row.semantics.access.is_some_and(|access| access.to_lds)
}

impl Stage {
    pub fn of(case: &Case<'_>, around: &Loop) -> Self {
        let is_own_load = |row: &&RowCost| {
            row.unit == Some(WaveState::Vmem)
                && row.is_load()
                && row.loops.last() == Some(&around.id)
        };
        let loads = || case.in_order.iter().copied().filter(is_own_load);
        let [in_registers, in_lds] = [false, true].map(|to_lds| {
            let bytes = loads()
                .filter(|row| goes_to_lds(row) == to_lds)
                .map(|row| lane_bytes(row).unwrap_or(0).max(4) * row.hits);
            fraction(bytes.sum(), around.iterations).ceil() as u32
        });
        let threads = case.of.occupancy.and_then(|it| it.resources.workgroup_size);
        let (vgprs, lds_bytes) =
            (in_registers.div_ceil(4), in_lds.saturating_mul(threads.unwrap_or(1)));
        // The wait for a spilled value is for the newest load, so it drains any stage.
        let reloads = loads().any(|row| case.is_scratch(&row.instruction));
        let fits = if reloads { Some(false) } else { case.has_room_for(vgprs, lds_bytes) };
        Self { vgprs, lds_bytes, has_workgroup_size: threads.is_some(), fits, reloads }
    }

    /// `up to 8 VGPRs, and there is room`.
    pub fn needs(&self) -> String {
        let lds = if self.has_workgroup_size { "of LDS" } else { "of LDS for each thread" };
        let parts = [
            (self.vgprs > 0).then(|| count(self.vgprs.into(), "VGPR")),
            (self.lds_bytes > 0).then(|| format!("{} bytes {lds}", number(self.lds_bytes.into()))),
        ];
        let room = match self.fits {
            Some(true) => ", and there is room",
            Some(false) if self.reloads => {
                ", but the loop reloads spilled registers, and the wait for those would drain it"
            }
            Some(false) => ", and there is no room",
            None => "; the capture does not show whether there is room",
        };
        format!("up to {}{room}", Vec::from_iter(parts.into_iter().flatten()).join(" and "))
    }
}
