//! Everything that a trace reports, and the trait that receives it.

use std::ops::{ControlFlow, Range};

use crate::{Category, CodeObjectId, Cycle, Pc, Place, Wave};

/// Receives the records of a trace. A closure will do.
pub trait Sink {
    /// Takes one record or batch. `Break` ends the decode with [`Error::Stopped`](crate::Error).
    fn record(&mut self, record: Record<'_>) -> ControlFlow<()>;
}

impl<F: FnMut(Record<'_>) -> ControlFlow<()>> Sink for F {
    fn record(&mut self, record: Record<'_>) -> ControlFlow<()> {
        self(record)
    }
}

/// One record, or a batch of at least one. The decoder reuses the borrowed memory afterwards.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Record<'a> {
    /// A wave of the traced compute unit, or the rest of one that gave pieces. Waves do not arrive
    /// in time order.
    Wave(&'a Wave),
    /// What a long wave that is still running did next, if [pieces](crate::Decoder::with_pieces)
    /// are asked for. How it ends is not known yet.
    Piece(&'a Wave),
    /// Starts and ends of waves on every compute unit.
    Occupancy(&'a [Occupancy]),
    /// Streamed performance counters (gfx9).
    Counters(&'a [CounterSample]),
    /// Values written by `s_ttracedata`.
    ShaderData(&'a [ShaderData]),
    /// Pairs of the shader clock and the real-time clock.
    Realtime(&'a [Realtime]),
    /// The frequency of the real-time clock, in Hz.
    RealtimeFrequency(u64),
    /// Memory instructions of the SIMD that shares the traced one's pipes (gfx11 and later).
    OtherSimd(&'a [OtherSimd]),
    /// Something that happened to the whole engine or to a queue.
    Event(&'a Event),
    /// A kernel launch.
    Dispatch(&'a Dispatch),
    /// The hardware dropped trace data. Comes once, after the last wave.
    DataLost,
    /// How far the decoder has come. Only with [`Delivery::Prompt`](crate::Delivery).
    Progress(&'a Progress),
    /// These bytes were read ahead for long waves that had gone quiet, whose next pieces thus come
    /// early. Time that settles from now on depends on them.
    Scouted(&'a Range<u64>),
}

/// How far the decoder has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes of the trace that were read since the last such record.
    pub bytes: Range<u64>,
    /// A time span whose waves have all been delivered to this sink, a long one at least as far as
    /// the span goes: no other wave or piece overlaps it.
    ///
    /// A wave that has not [ended](Wave::ended) counts up to the start of its last instruction.
    /// Only a gfx9 timestamp that later sets the clock back can make this untrue.
    pub settled: Range<Cycle>,
}

impl Progress {
    /// Says that the waves of `settled` have been delivered, after reading `bytes`.
    pub fn new(bytes: Range<u64>, settled: Range<Cycle>) -> Self {
        Self { bytes, settled }
    }
}

/// The start or end of a wave on any compute unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The wave's entry point; null if it began before the trace.
    pub pc: Pc,
    /// When it happened; 0 for the start of a wave that began before the trace.
    pub time: Cycle,
    /// Where the wave runs.
    pub place: Place,
    /// True for a start.
    pub start: bool,
    /// The micro engine of the launching queue; 0 in most end records.
    pub me: u8,
    /// The pipe of that queue.
    pub pipe: u8,
    /// The workgroup's number on the compute unit, if the trace has the field.
    pub workgroup: Option<u8>,
    /// The cluster (MI400); 0 for none.
    pub cluster: u8,
}

/// One sample of a bank of four counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CounterSample {
    /// When it was taken.
    pub time: Cycle,
    /// The counters. A sample of zeros marks a gap in the series.
    pub values: [u16; 4],
    /// The compute unit.
    pub cu: u8,
    /// 0 for counters 0 to 3, 1 for counters 4 to 7.
    pub bank: u8,
}

/// A value that a wave wrote into the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderData {
    /// When it reached the trace.
    pub time: Cycle,
    /// The value.
    pub value: u32,
    /// The wave that wrote it.
    pub place: Place,
    /// Whether it is the 8-bit operand of `s_ttracedata_imm`.
    pub immediate: bool,
    /// Whether the trap handler wrote it.
    pub privileged: bool,
}

/// One instant on both clocks. The layout is that of AMD's C interface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub struct Realtime {
    /// The engine's own clock.
    pub shader_clock: Cycle,
    /// The clock that all engines share.
    pub realtime_clock: u64,
    reserved: u64,
}

impl Realtime {
    pub(crate) fn new(shader_clock: Cycle, realtime_clock: u64) -> Self {
        Self { shader_clock, realtime_clock, reserved: 0 }
    }
}

/// A memory instruction of the neighbouring SIMD. The layout is that of AMD's C interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub struct OtherSimd {
    size: u64,
    /// When it issued.
    pub time: Cycle,
    /// How long it held the pipe.
    pub cycles: u16,
    /// The WGP, in the form of [`Place::cu`].
    pub cu: u8,
    /// Its kind.
    pub category: Category,
    padding: u32,
}

impl OtherSimd {
    /// An instruction that issued at `time` on the WGP `cu`, and held the pipe for `cycles`.
    #[inline(always)]
    pub fn new(time: Cycle, cycles: u16, cu: u8, category: Category) -> Self {
        Self { size: size_of::<Self>() as u64, time, cycles, cu, category, padding: 0 }
    }
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// The queue waited for its compute waves to end.
    PartialFlush,
    /// A timestamp was written at the bottom of the pipe.
    BottomOfPipeTimestamp,
    /// Waves are about to be saved.
    SaveContext,
    /// A cache was flushed.
    CacheFlush,
    /// The hardware dropped trace data.
    PacketLoss,
    /// A code object was loaded.
    #[non_exhaustive]
    CodeObjectLoad {
        /// Its id.
        id: CodeObjectId,
        /// The GPU address of its ELF address 0.
        address: u64,
        /// Its size in memory.
        size: u64,
    },
    /// A code object was unloaded.
    #[non_exhaustive]
    CodeObjectUnload {
        /// Its id.
        id: CodeObjectId,
    },
    /// The trace unit began to hold up the waves.
    TraceStallBegin,
    /// It let them go on.
    TraceStallEnd,
    /// The trace buffer was flushed.
    TraceFlush,
    /// The power regulator began to hold up the waves.
    PowerStallBegin,
    /// It let them go on.
    PowerStallEnd,
    /// Dirty cache lines were written back.
    CacheRinse,
    /// The streaming performance monitor took a sample.
    MonitorSample,
}

/// Something that happened to the whole engine or to a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// When it happened.
    pub time: Cycle,
    /// What happened.
    pub kind: EventKind,
    /// The queue's micro engine.
    pub me: u8,
    /// The queue's pipe.
    pub pipe: u8,
    /// Whether it concerns that queue alone.
    pub per_pipe: bool,
    /// Whether it was reported at the bottom of the pipe.
    pub bottom_of_pipe: bool,
    /// The byte in which its token starts.
    pub offset: u64,
}

/// A kernel launch, as the compute registers describe it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dispatch {
    /// When it was launched.
    pub time: Cycle,
    /// The queue's micro engine.
    pub me: u8,
    /// The queue's pipe.
    pub pipe: u8,
    /// Where its waves start.
    pub entry: Pc,
    /// The GPU address of the dispatch packet.
    pub packet_address: u64,
    /// Threads per workgroup in x, y and z.
    pub workgroup_size: [u32; 3],
    /// Scalar registers that the launch fills in.
    pub user_sgprs: u16,
    /// Vector registers allocated per thread, accumulation registers included.
    pub vgprs: u32,
    /// Scalar registers allocated per wave.
    pub sgprs: u32,
    /// LDS per workgroup in bytes, static and dynamic.
    pub lds_bytes: u32,
    /// Whether the scalar cache is invalidated first.
    pub invalidates_scalar_cache: bool,
    /// Whether the vector cache is invalidated first.
    pub invalidates_vector_cache: bool,
    /// Whether it restores saved waves.
    pub restores_context: bool,
    /// Whether its waves have scratch memory.
    pub uses_scratch: bool,
    /// The byte in which its token starts.
    pub offset: u64,
}

impl Event {
    /// An event of the whole engine.
    pub(crate) fn new(kind: EventKind, time: Cycle, offset: u64) -> Self {
        Self { time, kind, me: 0, pipe: 0, per_pipe: false, bottom_of_pipe: false, offset }
    }
}
