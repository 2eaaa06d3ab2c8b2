//! `filenames.json`, by which readers know the folder and find its other files.

use serde::{Deserialize, Serialize};
use wavesight_isa::Description;
use wavesight_sqtt::{Cycle, Generation};

use super::{Map, Time};

pub const INDEX_FILE: &str = "filenames.json";

/// `Slot` lists the files of one wave slot, by the number of the wave.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct IndexFile<Slot: Default = Map<u64, FileSpan>> {
    pub counter_names: Option<Vec<String>>,
    pub gfxip: Option<u32>,
    pub gfxv: Option<String>,
    #[serde(skip_deserializing)]
    pub global_begin_time: Cycle,
    pub other_simd_filenames: Map<u32, Option<Vec<FileSpan>>>,
    pub shaderdata_filenames: Map<u32, Option<Vec<FileSpan>>>,
    /// False in a folder that PC sampling made.
    #[serde(skip_serializing)]
    pub thread_trace: Option<bool>,
    #[serde(skip_deserializing)]
    pub version: &'static str,
    /// By engine, SIMD and slot.
    pub wave_filenames: Map<u32, Map<u8, Map<u8, Slot>>>,
    pub wavesight: IndexExtras,
}

impl<Slot: Default> IndexFile<Slot> {
    /// An index of the current version that lists no file yet.
    pub fn new(generation: Generation) -> Self {
        Self {
            gfxip: Some(generation.gfxip().into()),
            gfxv: Some(if generation == Generation::Gfx9 { "vega" } else { "navi" }.into()),
            version: super::VERSION,
            wavesight: IndexExtras { generation: generation.to_string(), ..Default::default() },
            ..Self::default()
        }
    }

    /// The trace format that the folder was decoded from, unless its `gfxip` is unknown.
    pub fn generation(&self) -> Option<Generation> {
        match (self.gfxip, self.gfxv.as_deref()) {
            (Some(9), _) | (None, Some("vega") | None) => Some(Generation::Gfx9),
            (Some(10), _) | (None, _) => Some(Generation::Gfx10),
            (Some(11), _) => Some(Generation::Gfx11),
            (Some(12), _) if self.wavesight.generation == Generation::Mi400.to_string() => {
                Some(Generation::Mi400)
            }
            (Some(12), _) => Some(Generation::Gfx12),
            _ => None,
        }
    }

    /// The files of one wave slot, which is added if it is not listed yet.
    pub fn slot_mut(&mut self, engine: u32, simd: u8, slot: u8) -> &mut Slot {
        let simds = self.wave_filenames.0.entry(engine).or_default();
        simds.0.entry(simd).or_default().0.entry(slot).or_default()
    }
}

/// A file's name, and the first and last of the times that it covers.
#[derive(Clone, Serialize, Deserialize)]
pub struct FileSpan(pub String, pub Time, pub Time);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct IndexExtras {
    /// The names only stand in for the real ones, since AMD's viewer shows no counter without.
    pub counter_names_unknown: bool,
    pub engines: Map<u32, EngineExtras>,
    /// Whether the folder came from `rocprof` v2, so that its stalls and addresses are made up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_rocprof_v2: bool,
    /// The generation's name, which tells MI400 from gfx12. Those have the same `gfxip`.
    pub generation: String,
    /// The GPU, if the file of the traces described it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<Description>,
    /// The part of each engine's waves that the folder is limited to, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EngineExtras {
    pub lost_data: bool,
    pub traced_simd: Option<u8>,
    pub traced_unit: Option<u8>,
    /// The lives of the waves that the exported folder had no file for.
    pub unread_waves: Vec<(Time, Time)>,
    /// The CU, SIMD, slot, begin and end of each wave that gets no file.
    pub waves_without_instructions: Vec<(u8, u8, u8, Time, Time)>,
}
