//! `occupancy.json`: the starts and ends of all waves, and from format 3.1 the launches and events.
//!
//! Beside the keys named here, the file has each engine's number as the key of its rows.

use serde::{Deserialize, Serialize};
use wavesight_sqtt::{CodeObjectId, Occupancy, Pc, Place};

use super::Time;

pub const OCCUPANCY_FILE: &str = "occupancy.json";
/// The key of the kernels' names, by kernel id.
pub const KERNEL_NAMES_KEY: &str = "dispatches";
/// The key of each engine's list of [`Event`]s.
pub const EVENTS_KEY: &str = "events";

/// The name of a kernel that has no symbol.
pub fn name_of_entry(entry: Pc) -> String {
    format!("{} / {:#x}", entry.code_object, entry.address)
}

/// The entry point for which [`name_of_entry`] gives `name`.
pub fn entry_of_name(name: &str) -> Option<Pc> {
    let (id, address) = name.split_once(" / 0x")?;
    Some(Pc::new(CodeObjectId(id.parse().ok()?), u64::from_str_radix(address, 16).ok()?))
}

row! {
    /// The start or end of a wave. The columns after `kernel_id` came with format 3.1.
    OccupancyRow {
        time: Time,
        cu: u8,
        simd: u8,
        wave_id: u8,
        start: u8,
        kernel_id: i64,
        #[serde(default)]
        me_id: u8,
        #[serde(default)]
        pipe_id: u8,
        /// Whether `workgroup_id` is known.
        #[serde(default)]
        is_ext: u8,
        #[serde(default)]
        workgroup_id: u8,
        #[serde(default)]
        cluster_id: u8,
    }
}

impl OccupancyRow {
    pub fn new(record: &Occupancy, kernel_id: i64) -> Self {
        Self {
            time: Time(record.time),
            cu: record.place.cu,
            simd: record.place.simd,
            wave_id: record.place.slot,
            start: record.start.into(),
            kernel_id,
            me_id: record.me,
            pipe_id: record.pipe,
            is_ext: record.workgroup.is_some().into(),
            workgroup_id: record.workgroup.unwrap_or(0),
            cluster_id: record.cluster,
        }
    }

    /// The record for a wave whose kernel starts at `entry`.
    pub fn record(&self, entry: Pc) -> Occupancy {
        let mut record = Occupancy::default();
        (record.time, record.start, record.pc) = (self.time.0, self.start != 0, entry);
        record.place = Place { cu: self.cu, simd: self.simd, slot: self.wave_id };
        (record.me, record.pipe, record.cluster) = (self.me_id, self.pipe_id, self.cluster_id);
        record.workgroup = (self.is_ext != 0).then_some(self.workgroup_id);
        record
    }
}

/// Its `kind` is in its place in byte order only if it is written as a [`serde_json::Value`].
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Event {
    Dispatch(DispatchEvent),
    Event(QueueEvent),
    #[serde(other)]
    Unknown,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DispatchEvent {
    pub byte_offset: u64,
    pub dispatch_pkt_addr: u64,
    pub entry_point: Option<EntryPoint>,
    pub flags: u16,
    pub kernel_id: u64,
    #[serde(skip_deserializing)]
    pub kernel_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lds_size: Option<u32>,
    pub me_id: u8,
    pub pipe_id: u8,
    pub sgprs: u32,
    pub thread_dim_x: u32,
    pub thread_dim_y: u32,
    pub thread_dim_z: u32,
    pub time: Time,
    pub user_sgprs: u16,
    pub vgprs: u32,
}

#[derive(Serialize, Deserialize)]
pub struct EntryPoint {
    pub address: u64,
    pub code_object_id: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct QueueEvent {
    pub byte_offset: u64,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub code_object_id: Option<u64>,
    pub flags: u16,
    pub me_id: u8,
    pub payload: u64,
    pub pipe_id: u8,
    pub time: Time,
    pub r#type: u32,
}
