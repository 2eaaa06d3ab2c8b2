//! The resources of a launch, whose registers count in units that differ from GPU to GPU.

use wavesight_isa::{Hardware, RegisterFile};
use wavesight_sqtt::{Dispatch, Generation, Pc};

use super::Code;

/// Stands in a launch's `lds_bytes` where a `ui_output` folder does not give them.
pub(crate) const UNKNOWN_LDS_BYTES: u32 = u32::MAX;

impl Code {
    /// The LDS of each workgroup of `launch`, unless that depends on a GPU that is not known.
    pub fn launched_lds_bytes(&self, launch: &Dispatch) -> Option<u32> {
        // A gfx9 trace does not say whether it is from gfx950, whose unit is larger.
        let is_known =
            self.generation() != Generation::Gfx9 || self.lds_unit_bytes(launch.entry).is_some();
        Some(launch.lds_bytes)
            .filter(|&bytes| bytes != UNKNOWN_LDS_BYTES && (is_known || bytes == 0))
    }

    /// The LDS of each workgroup of `launch`, or else what its `ui_output` folder states. This is
    /// for writing a copy of that folder.
    pub fn stated_lds_bytes(&self, launch: &Dispatch) -> Option<u32> {
        let is_stated = self.traces.is_empty() && launch.lds_bytes != UNKNOWN_LDS_BYTES;
        self.launched_lds_bytes(launch).or(is_stated.then_some(launch.lds_bytes))
    }

    /// The vector registers of each thread of `launch`, if their unit is known.
    pub fn launched_vgprs(&self, launch: &Dispatch) -> Option<u32> {
        // The decoder counts in the unit of wave32, or on gfx9 in that of gfx90a and later.
        let has_half_the_unit = if self.generation() == Generation::Gfx9 {
            RegisterFile::of(&self.target_name(launch.entry)?)? == RegisterFile::Gfx9
        } else {
            self.resources(launch.entry).wave_size? == 64
        };
        Some(launch.vgprs >> u32::from(has_half_the_unit))
    }

    /// The unit of LDS for the kernel at `entry`, if its code says which GPU it is for.
    pub(super) fn lds_unit_bytes(&self, entry: Pc) -> Option<u32> {
        Hardware::fact(&self.target_name(entry)?, |hardware| hardware.lds_unit_bytes)
    }
}
