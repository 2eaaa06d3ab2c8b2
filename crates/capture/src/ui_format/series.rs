//! The files of samples over time: clocks, counters, shader data and the other SIMD.

use serde::{Deserialize, Serialize};
use wavesight_sqtt::Cycle;

use super::{Rows, Time};

/// The file that has a [`ClockMetadata`], and for each engine a list of [`ClockRow`]s.
pub const CLOCKS_FILE: &str = "realtime.json";
pub const CLOCK_METADATA_KEY: &str = "metadata";
/// The key of an engine's readings is this and the engine's number.
pub const CLOCK_ENGINE_PREFIX: &str = "SE";

#[derive(Serialize, Deserialize)]
pub struct ClockMetadata {
    #[serde(skip_deserializing)]
    pub descriptor: &'static str,
    pub frequency: u64,
}

impl ClockMetadata {
    pub fn new(frequency: u64) -> Self {
        Self { descriptor: "[gfx_clock, realtime_clock]", frequency }
    }
}

row! {
    /// The shader clock and the real-time clock, read at one moment.
    ClockRow {
        gfx_clock: Time,
        realtime_clock: u64,
    }
}

pub fn counters_file(engine: u32) -> String {
    format!("se{engine}_perfcounter.json")
}

#[derive(Deserialize)]
pub struct CountersFile {
    pub data: Rows<CounterRow>,
}

impl CountersFile {
    /// The name of its one key, for a writer that streams the rows.
    pub const KEY: &str = "data";
}

row! {
    /// One sample of the four counters of a bank.
    CounterRow {
        time: Time,
        a: u16,
        b: u16,
        c: u16,
        d: u16,
        cu: u8,
        bank: u8,
    }
}

/// This is the one file whose keys are not in byte order.
#[derive(Serialize, Deserialize)]
pub struct ShaderDataFile<Records = Rows<ShaderDataRow>> {
    #[serde(skip_deserializing)]
    pub r#type: &'static str,
    #[serde(skip_deserializing)]
    pub begin_time: Cycle,
    #[serde(skip_deserializing)]
    pub end_time: Cycle,
    #[serde(skip_deserializing)]
    pub records_schema: &'static [&'static str],
    #[serde(skip_deserializing)]
    pub records_count: usize,
    pub records: Records,
}

row! {
    /// A value that a wave wrote into the trace.
    ShaderDataRow {
        time: Time,
        value: u32,
        cu: u8,
        simd: u8,
        wave_id: u8,
        flags: u8,
    }
}

impl ShaderDataRow {
    pub const IMMEDIATE: u8 = 1;
    pub const PRIVILEGED: u8 = 2;
}

#[derive(Serialize, Deserialize)]
pub struct OtherSimdFile<Instructions = Rows<OtherSimdRow>> {
    #[serde(skip_deserializing)]
    pub begin_time: Cycle,
    #[serde(skip_deserializing)]
    pub end_time: Cycle,
    pub instructions: Instructions,
    #[serde(skip_deserializing)]
    pub instructions_count: usize,
    #[serde(skip_deserializing)]
    pub instructions_schema: &'static [&'static str],
    #[serde(skip_deserializing)]
    pub r#type: &'static str,
    #[serde(default)]
    pub wgp: u8,
}

row! {
    /// An instruction of the SIMD beside the traced one.
    OtherSimdRow {
        time: Time,
        duration: u16,
        category: u8,
    }
}
