//! The table of what each GPU has: wave slots, registers and LDS.

use self::RegisterFile::*;
use crate::gpu::agreed;
use crate::{Gpu, external};

/// What the SIMDs and compute units of a GPU hold. From gfx10 on, "compute unit" means a WGP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hardware {
    /// The most waves that a SIMD holds.
    pub wave_slots: u32,
    /// The vector registers of a SIMD, for each lane of a wave of the native size.
    pub vgprs: u32,
    /// Such a wave gets its vector registers in multiples of this.
    pub vgpr_unit: u32,
    /// How a kernel asks for its registers.
    pub register_file: RegisterFile,
    /// The LDS of a compute unit.
    pub lds_bytes: u32,
    /// A workgroup gets its LDS in multiples of this, and a launch counts in them.
    pub lds_unit_bytes: u32,
    /// Whether compilers reach scratch memory through `buffer_*` instructions.
    pub spills_through_buffers: bool,
}

/// The GPUs that read the register fields of a kernel descriptor alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterFile {
    /// gfx9, but for gfx90a and the data-centre GPUs after it.
    Gfx9,
    /// Vector and accumulation registers share one file.
    Gfx90a,
    /// gfx10 to gfx12.0.
    Rdna,
    /// MI400, which has only wave32.
    Gfx1250,
}

/// The facts by the start of a model's name. The first row that matches counts.
#[rustfmt::skip]
const MODELS: &[(&[&str], Hardware)] = &[
    //                                     slots VGPRs unit file     LDS KiB unit buffers
    (&["gfx950"],                        row( 8,  512,  8, Gfx90a,  160, 1280, false)),
    (&["gfx94"],                         row( 8,  512,  8, Gfx90a,   64,  512, false)),
    (&["gfx90a"],                        row( 8,  512,  8, Gfx90a,   64,  512, true)),
    (&["gfx90"],                         row(10,  256,  4, Gfx9,     64,  512, true)),
    (&["gfx101"],                        row(20, 1024,  8, Rdna,    128,  512, true)),
    (&["gfx103"],                        row(16, 1024, 16, Rdna,    128,  512, true)),
    (&["gfx1100", "gfx1101", "gfx1151"], row(16, 1536, 24, Rdna,    128,  512, false)),
    (&["gfx110", "gfx115", "gfx117"],    row(16, 1024, 16, Rdna,    128,  512, false)),
    (&["gfx120"],                        row(16, 1536, 24, Rdna,    128,  512, false)),
    (&["gfx125"],                        row(16, 1024, 16, Gfx1250, 320, 1024, false)),
];

const fn row(
    wave_slots: u32,
    vgprs: u32,
    vgpr_unit: u32,
    register_file: RegisterFile,
    lds_kib: u32,
    lds_unit_bytes: u32,
    spills_through_buffers: bool,
) -> Hardware {
    let lds_bytes = lds_kib << 10;
    Hardware {
        wave_slots,
        vgprs,
        vgpr_unit,
        register_file,
        lds_bytes,
        lds_unit_bytes,
        spills_through_buffers,
    }
}

impl Hardware {
    /// The SIMDs of a compute unit.
    pub const SIMDS: u32 = 4;

    /// The facts about the GPU called `name`, unless it is unknown or stands for unlike models.
    pub fn of(name: &str) -> Option<Self> {
        Self::fact(name, |hardware| hardware)
    }

    /// One fact about the GPU called `name`, if it holds for every model that the name stands for.
    pub fn fact<T: PartialEq>(name: &str, read: impl Fn(Self) -> T) -> Option<T> {
        let of_model = |name: &str| {
            let is_named = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
            MODELS.iter().find(|(starts, _)| is_named(starts)).map(|&(_, row)| read(row))
        };
        of_model(name)
            .or_else(|| agreed(Gpu::from_name(name)?.models().map(|it| of_model(it.name())))?)
    }

    fn is_gfx9(self) -> bool {
        matches!(self.register_file, Gfx9 | Gfx90a)
    }

    /// The lanes of a wave, unless its kernel asks for wave64 on a GPU that also has wave32.
    pub fn native_wave_size(self) -> u32 {
        if self.is_gfx9() { 64 } else { 32 }
    }

    /// The scalar registers of a SIMD. From gfx10 on there is no limit: each wave has a full set.
    pub fn sgprs(self) -> Option<u32> {
        self.is_gfx9().then_some(800)
    }

    /// The most vector registers that one thread can have, accumulation registers included.
    pub fn most_vgprs(self) -> u32 {
        match self.register_file {
            Gfx9 | Rdna => 256,
            Gfx90a => 512,
            Gfx1250 => 1024,
        }
    }

    /// The most LDS that one workgroup can have. Up to gfx12.0 that is half of a WGP's.
    pub fn most_lds_bytes(self) -> u32 {
        if self.register_file == Rdna { self.lds_bytes / 2 } else { self.lds_bytes }
    }

    /// The barriers of a compute unit. Each workgroup of several waves needs one.
    pub fn barriers(self) -> u32 {
        if self.is_gfx9() { 16 } else { 32 }
    }
}

impl RegisterFile {
    /// That of the GPU called `name`. A GPU that is newer than the table has that of its family.
    pub fn of(name: &str) -> Option<Self> {
        let of = |name: &str| Hardware::fact(name, |hardware| hardware.register_file);
        of(name).or_else(|| of(external::nearest_target(name)?.name()))
    }

    /// The unit in which a kernel descriptor and a launch count the vector registers of a thread.
    pub fn vgpr_granule(self, wave_size: u32) -> u32 {
        match (self, wave_size) {
            (Gfx9, _) | (Rdna, 64) => 4,
            (Gfx90a | Rdna, _) => 8,
            (Gfx1250, _) => 16,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target;

    #[test]
    fn every_model_has_a_row_of_its_generation() {
        for model in Target::all().filter(|target| !target.name().ends_with("generic")) {
            let hardware = Hardware::of(model.name()).unwrap_or_else(|| panic!("{model}"));
            let is_gfx9 = model.generation() == wavesight_sqtt::Generation::Gfx9;
            assert_eq!(hardware.is_gfx9(), is_gfx9, "{model}");
        }
    }

    #[test]
    fn a_name_for_several_models_has_the_facts_that_they_share() {
        let lds_unit = |name| Hardware::fact(name, |hardware| hardware.lds_unit_bytes);
        let names = ["gfx950", "gfx9-4-generic", "gfx9", "gfx9-generic", "gfx11-generic"];
        assert_eq!(names.map(lds_unit), [Some(1280), None, None, Some(512), Some(512)]);
        assert_eq!(Hardware::of("gfx11-generic"), None);
        assert_eq!(Hardware::of("gfx10-3-generic"), Hardware::of("gfx1030"));
        let names = ["gfx9-4-generic", "gfx1190", "gfx12-5-generic", "gfx1310"];
        assert_eq!(names.map(RegisterFile::of), [Some(Gfx90a), Some(Rdna), Some(Gfx1250), None]);
    }
}
