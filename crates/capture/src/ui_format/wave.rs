//! The file of one wave.

use serde::{Deserialize, Serialize};
use wavesight_sqtt::Cycle;

use super::{Rows, Time};

/// The name of the file of the wave that was a slot's `number`th, counted from 0.
pub fn wave_file(engine: u32, simd: u8, slot: u8, number: u64) -> String {
    format!("se{engine}_sm{simd}_sl{slot}_wv{number}.json")
}

/// The arguments of [`wave_file`] that give `name`.
pub fn wave_file_numbers(name: &str) -> Option<(u32, u8, u8, u64)> {
    let (engine, rest) = name.strip_prefix("se")?.strip_suffix(".json")?.split_once("_sm")?;
    let (simd, rest) = rest.split_once("_sl")?;
    let (slot, number) = rest.split_once("_wv")?;
    Some((engine.parse().ok()?, simd.parse().ok()?, slot.parse().ok()?, number.parse().ok()?))
}

/// `Wave` is a [`WaveBody`].
#[derive(Serialize, Deserialize)]
pub struct WaveFile<Wave = WaveBody> {
    #[serde(skip_deserializing)]
    pub duration: Cycle,
    #[serde(skip_deserializing)]
    pub name: String,
    #[serde(skip_deserializing)]
    pub num_insts: usize,
    #[serde(skip_deserializing)]
    pub num_stitched: usize,
    pub wave: Wave,
    /// Only a wave that is not complete has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wavesight: Option<WaveExtras>,
}

#[derive(Serialize, Deserialize)]
pub struct WaveBody<Instructions = Rows<InstructionRow>, Timeline = Rows<StateRow>, Waits = ()> {
    pub begin: Time,
    pub cu: Option<u8>,
    pub end: Time,
    #[serde(skip_deserializing)]
    pub id: u64,
    /// Only `rocprof` v2 writes this.
    #[serde(skip_serializing)]
    pub info: Option<Issued>,
    pub instructions: Instructions,
    #[serde(default)]
    pub simd: u8,
    #[serde(default)]
    pub slot: u8,
    pub timeline: Timeline,
    /// Each row is the line of a wait, and a line and a 0 for each instruction that it waited for.
    #[serde(skip_deserializing)]
    pub waitcnt: Waits,
}

row! {
    /// One executed instruction.
    InstructionRow {
        time: Time,
        category: u8,
        stall: u32,
        duration: i32,
        /// The `number` of its row in `code.json`.
        line: u64,
    }
}

row! {
    /// A stretch of time that a wave spent in one state.
    StateRow {
        state: u8,
        duration: i32,
    }
}

#[derive(Serialize, Deserialize)]
pub struct WaveExtras {
    pub ended: bool,
    pub lost_data: bool,
    /// The index of the first instruction that did not fit the program.
    pub misfit: Option<usize>,
    /// The byte and the code of the first instruction whose code the decoder did not know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unknown_code: Option<(u64, u16)>,
}

/// How many instructions of each unit a wave issued, whether or not its file lists them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Issued {
    valu: u32,
    salu: u32,
    vmem: u32,
    smem: u32,
    flat: u32,
    lds: u32,
    br: u32,
}

impl Issued {
    pub fn total(&self) -> u64 {
        let Self { valu, salu, vmem, smem, flat, lds, br } = *self;
        [valu, salu, vmem, smem, flat, lds, br].into_iter().map(u64::from).sum()
    }
}
