//! The layouts of the C interface. Padding is spelled out, so that it is always zero.

#[cfg(test)]
mod layout;

use std::ffi::{c_char, c_void};

use wavesight_sqtt::{self as sqtt, Generation, Instruction, Pc, Span};

/// What a function or callback returns. C may pass any value, so this is no Rust enumeration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub i32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const OUT_OF_RESOURCES: Self = Self(2);
    pub const INVALID_ARGUMENT: Self = Self(3);
    pub const INVALID_SHADER_DATA: Self = Self(4);
    pub const NOT_IMPLEMENTED: Self = Self(5);

    pub fn result(self) -> Result<(), Self> {
        if self == Self::SUCCESS { Ok(()) } else { Err(self) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct HandleId(pub u64);

#[repr(C)]
pub struct Version {
    size: u64,
    major: u32,
    minor: u32,
    patch: u32,
    padding: u32,
}

impl Version {
    /// The version of AMD's library whose interface this is.
    pub const INTERFACE: Self =
        Self { size: size_of::<Self>() as u64, major: 0, minor: 2, patch: 2, padding: 0 };
}

/// A notice about the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Info(pub i32);

impl Info {
    pub const DATA_LOST: Self = Self(1);
    pub const STITCH_INCOMPLETE: Self = Self(2);
    pub const WAVE_INCOMPLETE: Self = Self(3);
}

#[derive(Clone, Copy, Debug)]
#[repr(i32)]
pub enum RecordType {
    Gfxip,
    Occupancy,
    PerfEvent,
    Wave,
    Info,
    Event,
    ShaderData,
    Realtime,
    RealtimeFrequency,
    OtherSimd,
    Dispatch,
}

pub type DataCallback = unsafe extern "C" fn(*mut *mut u8, *mut u64, *mut c_void) -> u64;
pub type RecordCallback = unsafe extern "C" fn(RecordType, *mut c_void, u64, *mut c_void) -> Status;
pub type IsaCallback =
    unsafe extern "C" fn(*mut c_char, *mut u64, *mut u64, Pc, *mut c_void) -> Status;

#[repr(C)]
pub struct Occupancy {
    pc: Pc,
    time: i64,
    reserved: u8,
    cu: u8,
    simd: u8,
    wave_id: u8,
    bits: u32,
}

impl From<&sqtt::Occupancy> for Occupancy {
    fn from(record: &sqtt::Occupancy) -> Self {
        let sqtt::Place { cu, simd, slot } = record.place;
        let bits = u32::from(record.start)
            | u32::from(record.me) << 1
            | u32::from(record.pipe) << 4
            | record.workgroup.map_or(0, |workgroup| 1 << 8 | u32::from(workgroup) << 9)
            | u32::from(record.cluster) << 16;
        Self { pc: record.pc, time: record.time, reserved: 0, cu, simd, wave_id: slot, bits }
    }
}

#[repr(C)]
pub struct PerfEvent {
    time: i64,
    events: [u16; 4],
    cu: u8,
    bank: u8,
    padding: [u8; 6],
}

impl From<&sqtt::CounterSample> for PerfEvent {
    fn from(&sqtt::CounterSample { time, values, cu, bank, .. }: &sqtt::CounterSample) -> Self {
        Self { time, events: values, cu, bank, padding: [0; 6] }
    }
}

#[repr(C)]
pub struct Wave {
    cu: u8,
    simd: u8,
    wave_id: u8,
    contexts: u8,
    dispatcher: u8,
    workgroup_id: u8,
    cluster_id: u8,
    reserved: u8,
    size: u64,
    begin_time: i64,
    end_time: i64,
    timeline_size: u64,
    instructions_size: u64,
    timeline_array: *const Span,
    instructions_array: *const Instruction,
}

fn pointer_or_null<T>(items: &[T]) -> *const T {
    if items.is_empty() { std::ptr::null() } else { items.as_ptr() }
}

impl Wave {
    pub fn new(wave: &sqtt::Wave, generation: Generation) -> Self {
        Self {
            cu: wave.place.cu,
            simd: wave.place.simd,
            wave_id: wave.place.slot,
            contexts: wave.contexts,
            dispatcher: 16 * wave.me + wave.pipe,
            // AMD's decoder puts the thread count here on gfx9.
            workgroup_id: if generation == Generation::Gfx9 {
                wave.threads
            } else {
                wave.workgroup
            },
            cluster_id: wave.cluster,
            reserved: 0,
            size: size_of::<Self>() as u64,
            begin_time: wave.begin,
            end_time: wave.end,
            timeline_size: wave.timeline.len() as u64,
            instructions_size: wave.instructions.len() as u64,
            timeline_array: pointer_or_null(&wave.timeline),
            instructions_array: pointer_or_null(&wave.instructions),
        }
    }
}

#[repr(C)]
pub struct ShaderData {
    time: i64,
    value: u64,
    cu: u8,
    simd: u8,
    wave_id: u8,
    flags: u8,
    reserved: u32,
}

impl From<&sqtt::ShaderData> for ShaderData {
    fn from(record: &sqtt::ShaderData) -> Self {
        let sqtt::Place { cu, simd, slot } = record.place;
        let flags = u8::from(record.immediate) | u8::from(record.privileged) << 1;
        let value = record.value.into();
        Self { time: record.time, value, cu, simd, wave_id: slot, flags, reserved: 0 }
    }
}

#[repr(C)]
pub struct Event {
    size: u64,
    time: i64,
    kind: i32,
    me_id: u8,
    pipe_id: u8,
    flags: u16,
    payload: u64,
    byte_offset: u64,
}

impl Event {
    pub fn new(event: &sqtt::Event, byte_offset: u64) -> Self {
        let (kind, payload) = event.type_and_payload();
        Self {
            size: size_of::<Self>() as u64,
            time: event.time,
            kind: kind.into(),
            me_id: event.me,
            pipe_id: event.pipe,
            flags: event.flags(),
            payload,
            byte_offset,
        }
    }
}

#[repr(C)]
pub struct Dispatch {
    size: u64,
    time: i64,
    me_id: u8,
    pipe_id: u8,
    user_sgprs: u16,
    flags: i32,
    vgprs: u32,
    sgprs: u32,
    lds_size: u32,
    thread_dim: [u32; 3],
    dispatch_pkt_addr: u64,
    byte_offset: u64,
    entry_point: Pc,
}

impl Dispatch {
    pub fn new(dispatch: &sqtt::Dispatch, byte_offset: u64) -> Self {
        Self {
            size: size_of::<Self>() as u64,
            time: dispatch.time,
            me_id: dispatch.me,
            pipe_id: dispatch.pipe,
            user_sgprs: dispatch.user_sgprs,
            flags: dispatch.flags().into(),
            vgprs: dispatch.vgprs,
            sgprs: dispatch.sgprs,
            lds_size: dispatch.lds_bytes,
            thread_dim: dispatch.workgroup_size,
            dispatch_pkt_addr: dispatch.packet_address,
            byte_offset,
            entry_point: dispatch.entry,
        }
    }
}
