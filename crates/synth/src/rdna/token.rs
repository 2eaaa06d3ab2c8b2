//! The tokens of gfx10 and later, as a test writes them.

use wavesight_sqtt::Place;

use crate::Queue;

/// The first token of a trace. A generation ignores the fields that it lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The traced WGP, with the shader array in bit 7.
    pub cu: u8,
    /// The traced SIMD.
    pub simd: u8,
    /// Whether a gfx10 trace has version 1 instead of 2.
    pub rdna1: bool,
    /// A double-precision operation takes 2 to the power of one less than this.
    pub dp_rate: u8,
    /// gfx12: a further factor for some of them, as a power of 2.
    pub dp_derate: u8,
    /// gfx12 and MI400: whether the capture was double-buffered.
    pub double_buffered: bool,
    /// gfx12: whether `s_barrier_wait` may leave no token.
    pub no_barrier_wait: bool,
    /// MI400: whether a transcendental takes 2 cycles instead of 4.
    pub fast_transcendental: bool,
}

/// What a [`Token::Misc`] reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Flags {
    /// gfx10 only.
    pub lost: bool,
    /// Not on gfx10.
    pub monitor_sample: bool,
    pub rinse: bool,
    pub save_context: bool,
    pub trace_stall_begin: bool,
    pub trace_stall_end: bool,
    pub power_stall_begin: bool,
    pub power_stall_end: bool,
    /// The cluster fields exist on MI400 only.
    pub cluster_first: bool,
    pub cluster_last: bool,
    pub cluster: u8,
}

/// One token, without its time. Bit 7 of a `cu` is the shader array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Token {
    Nop,
    Time,
    /// MI400 only.
    MediumTime,
    /// A timestamp that adds to the clock.
    LongTime,
    /// A timestamp that adds to the clock and reports packet loss. Not on gfx10.
    Lost,
    /// A timestamp that samples the real-time clock.
    Realtime(u64),
    Header(Header),
    Inst {
        slot: u8,
        code: u16,
    },
    Valu {
        slot: u8,
    },
    /// MI400's form of `Valu`: a position in the list of the five latest slots.
    RecentValu {
        position: u8,
    },
    Immediate {
        slot: u8,
    },
    ImmediateMask {
        slots: u16,
    },
    Ready {
        slots: u16,
    },
    NewPc {
        slot: u8,
        address: u64,
    },
    /// Not on MI400.
    AluExec,
    /// Not on MI400.
    MemExec,
    WaveStart {
        place: Place,
        queue: Queue,
        count: u8,
    },
    /// The workgroup exists from gfx12 on, where `None` selects the token's other form.
    WaveStartLong {
        place: Place,
        queue: Queue,
        count: u8,
        workgroup: Option<u8>,
    },
    WaveAlloc,
    WaveEnd(Place),
    /// `privileged` exists from gfx12 on.
    Data {
        place: Place,
        value: u32,
        privileged: bool,
    },
    DataShort {
        place: Place,
        value: u8,
        privileged: bool,
    },
    /// gfx11 only: a `DataShort` that is marked as holding no shader data.
    NotData,
    /// From gfx12 on.
    Popcount1,
    /// From gfx12 on.
    Popcount3,
    /// MI400 only.
    LdsConfig,
    Utilisation,
    Misc(Flags),
    Event {
        queue: Queue,
        id: u8,
        bottom_of_pipe: bool,
    },
    EventSync,
    Reg {
        queue: Queue,
        compute: bool,
        address: u16,
        value: u32,
    },
    Initiator {
        queue: Queue,
        kind: u8,
        value: u32,
    },
    Undefined,
}

/// Codes of a [`Token::Inst`]. Each takes one cycle unless it says otherwise.
#[allow(missing_docs)]
pub mod code {
    pub const SALU: u16 = 0;
    pub const SMEM_READ: u16 = 1;
    pub const JUMP: u16 = 3;
    pub const NEXT: u16 = 4;
    pub const INDIRECT_JUMP: u16 = 5;
    pub const TRAP: u16 = 6;
    pub const MESSAGE: u16 = 9;
    /// Double precision on gfx11.
    pub const VALU: u16 = 10;
    pub const BARRIER: u16 = 19;
    /// Four cycles from gfx11 on.
    pub const FLAT: u16 = 30;
    pub const LDS_READ: u16 = 41;
    pub const BUFFER_READ: u16 = 47;
    /// MI400 only.
    pub const REPLAY: u16 = 79;
    /// From gfx11 on.
    pub const OTHER_SIMD_LDS: u16 = 80;
    /// Eight cycles.
    pub const BVH: u16 = 103;
    pub const TRAP_RETURN: u16 = 117;
    /// MI400 only: the first half of a scaled matrix multiplication.
    pub const SCALE: u16 = 183;
}

/// Values of a wave start's `count`.
#[allow(missing_docs)]
pub mod count {
    pub const LAUNCH: u8 = 0;
    pub const SAVE: u8 = 66;
    pub const RESTORE: u8 = 68;
}
