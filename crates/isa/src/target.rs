//! The GPUs that we can disassemble for.

use std::fmt;

use wavesight_sqtt::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Mi400};

/// The machine id in `e_flags`, the name and the generation.
const MACHINES: &[(u8, &str, Generation)] = &[
    (0x2c, "gfx900", Gfx9),
    (0x2d, "gfx902", Gfx9),
    (0x2e, "gfx904", Gfx9),
    (0x2f, "gfx906", Gfx9),
    (0x30, "gfx908", Gfx9),
    (0x31, "gfx909", Gfx9),
    (0x3f, "gfx90a", Gfx9),
    (0x32, "gfx90c", Gfx9),
    (0x40, "gfx940", Gfx9),
    (0x4b, "gfx941", Gfx9),
    (0x4c, "gfx942", Gfx9),
    (0x4f, "gfx950", Gfx9),
    (0x51, "gfx9-generic", Gfx9),
    (0x5f, "gfx9-4-generic", Gfx9),
    (0x33, "gfx1010", Gfx10),
    (0x34, "gfx1011", Gfx10),
    (0x35, "gfx1012", Gfx10),
    (0x42, "gfx1013", Gfx10),
    (0x36, "gfx1030", Gfx10),
    (0x37, "gfx1031", Gfx10),
    (0x38, "gfx1032", Gfx10),
    (0x39, "gfx1033", Gfx10),
    (0x3e, "gfx1034", Gfx10),
    (0x3d, "gfx1035", Gfx10),
    (0x45, "gfx1036", Gfx10),
    (0x52, "gfx10-1-generic", Gfx10),
    (0x53, "gfx10-3-generic", Gfx10),
    (0x41, "gfx1100", Gfx11),
    (0x46, "gfx1101", Gfx11),
    (0x47, "gfx1102", Gfx11),
    (0x44, "gfx1103", Gfx11),
    (0x43, "gfx1150", Gfx11),
    (0x4a, "gfx1151", Gfx11),
    (0x55, "gfx1152", Gfx11),
    (0x58, "gfx1153", Gfx11),
    (0x57, "gfx1154", Gfx11),
    (0x54, "gfx11-generic", Gfx11),
    (0x5d, "gfx1170", Gfx11),
    (0x5e, "gfx1171", Gfx11),
    (0x5c, "gfx1172", Gfx11),
    (0x62, "gfx11-7-generic", Gfx11),
    (0x48, "gfx1200", Gfx12),
    (0x4e, "gfx1201", Gfx12),
    (0x59, "gfx12-generic", Gfx12),
    (0x49, "gfx1250", Mi400),
    (0x5a, "gfx1251", Mi400),
    (0x5b, "gfx12-5-generic", Mi400),
];

/// A GPU model such as gfx942, or a generic target such as gfx11-generic.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target(u8);

/// Why there is no [`Target`] for a machine id or name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// A GPU before gfx9.
    #[error("GPU machine id {id:#04x} is older than gfx9, the first generation that is supported")]
    TooOld {
        /// Bits 0-7 of `e_flags`.
        id: u8,
    },
    /// A GPU that came after the built-in tables.
    #[error("GPU machine id {id:#04x} is newer than the built-in instruction tables")]
    TooNew {
        /// Bits 0-7 of `e_flags`.
        id: u8,
    },
    /// Machine id 0, which a compiler writes when it was given no GPU.
    #[error("GPU machine id 0x00 names no GPU")]
    Unspecified,
    /// A name that is not in [`Target::all`].
    #[error("`{name}` is not a known GPU target; names look like gfx942 or gfx11-generic")]
    UnknownName {
        /// The name as given.
        name: String,
    },
}

impl Target {
    pub(crate) const COUNT: usize = MACHINES.len();

    /// Every target, by generation.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..Self::COUNT as u8).map(Self)
    }

    /// The target of a code object whose ELF header holds `e_flags`.
    pub fn from_elf_flags(e_flags: u32) -> Result<Self, TargetError> {
        let id = e_flags as u8;
        Self::all().find(|target| target.machine_id() == id).ok_or(match id {
            0 => TargetError::Unspecified,
            0x01..=0x2b | 0x3a..=0x3c => TargetError::TooOld { id },
            _ => TargetError::TooNew { id },
        })
    }

    /// The target called `name`. Features, as in `gfx942:xnack-`, are ignored.
    pub fn from_name(name: &str) -> Result<Self, TargetError> {
        let model = name.split_once(':').map_or(name, |(model, _features)| model);
        Self::all()
            .find(|target| target.name() == model)
            .ok_or_else(|| TargetError::UnknownName { name: name.to_owned() })
    }

    /// Bits 0-7 of the ELF header's `e_flags`.
    pub fn machine_id(self) -> u8 {
        MACHINES[self.index()].0
    }

    /// The name that compilers take, such as `gfx942`.
    pub fn name(self) -> &'static str {
        MACHINES[self.index()].1
    }

    /// The name to give [its LLVM](Self::llvm_version), or that of a model which has all its
    /// instructions, and whose table it shares.
    pub fn llvm_cpu(self) -> &'static str {
        match self.name() {
            "gfx940" | "gfx941" => "gfx942",
            "gfx1154" => "gfx1153",
            "gfx1171" | "gfx1172" | "gfx11-7-generic" => "gfx1170",
            "gfx12-5-generic" => "gfx1250",
            name => name,
        }
    }

    /// The major version of the LLVM whose text its table gives.
    pub fn llvm_version(self) -> u32 {
        if self.table() == "gfx11-7" { 23 } else { 22 }
    }

    /// The name of the file in `tables/` that has its instructions.
    #[doc(hidden)]
    pub fn table(self) -> &'static str {
        match self.generation() {
            Gfx9 => "gfx9",
            Gfx10 => "gfx10",
            Gfx11 if self.llvm_cpu() == "gfx1170" => "gfx11-7",
            Gfx11 => "gfx11",
            Gfx12 => "gfx12",
            _ => "mi400",
        }
    }

    /// The trace format that this GPU writes.
    pub fn generation(self) -> Generation {
        MACHINES[self.index()].2
    }

    pub(crate) fn index(self) -> usize {
        usize::from(self.0)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
