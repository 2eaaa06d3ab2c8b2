//! Register writes: dispatches, code object markers and clocks.

use wavesight_sqtt::Generation;

use super::Trace;
use crate::{gfx9, rdna};

/// Register addresses. Those of compute registers count from the first of them.
#[allow(missing_docs)]
pub mod register {
    pub const DISPATCH_INITIATOR: u8 = 0x00;
    pub const NUM_THREAD_X: u8 = 0x07;
    pub const PGM_LO: u8 = 0x0c;
    pub const PGM_HI: u8 = 0x0d;
    pub const PACKET_LO: u8 = 0x0e;
    pub const PACKET_HI: u8 = 0x0f;
    pub const RSRC1: u8 = 0x12;
    pub const RSRC2: u8 = 0x13;
    pub const NOWHERE: u8 = 0x7f;
    pub const USERDATA2: u16 = 0xc342;
    pub const USERDATA3: u16 = 0xc343;
}

/// What a code object marker says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeObjectLoad {
    /// The profiler's number for the object.
    pub id: u64,
    /// The GPU address of its ELF address 0.
    pub address: u64,
    /// Its size in memory.
    pub size: u64,
    /// Whether it was loaded before the trace began.
    pub before_trace: bool,
}

/// What each workgroup of a kernel needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// Threads per workgroup.
    pub workgroup_size: [u32; 3],
    /// Vector registers per thread, accumulation registers included.
    pub vgprs: u32,
    /// Scalar registers per wave.
    pub sgprs: u32,
    /// LDS per workgroup.
    pub lds_bytes: u32,
}

impl Default for Resources {
    fn default() -> Self {
        Self { workgroup_size: [256, 1, 1], vgprs: 64, sgprs: 32, lds_bytes: 0 }
    }
}

impl Resources {
    /// The values of the registers `RSRC1` and `RSRC2`, with LDS in units of `lds_unit` bytes.
    pub(crate) fn registers(&self, generation: Generation, lds_unit: u32) -> [u32; 2] {
        let vgpr_unit = if generation == Generation::Mi400 { 16 } else { 8 };
        let blocks = |count: u32, unit| count.max(1).div_ceil(unit) - 1;
        let sgprs = if generation == Generation::Gfx9 { blocks(self.sgprs, 16) } else { 0 };
        [blocks(self.vgprs, vgpr_unit) | sgprs << 7, self.lds_bytes.div_ceil(lds_unit) << 15]
    }
}

impl Trace {
    /// Writes a compute register.
    pub fn compute(&mut self, address: u8, value: u32) -> &mut Self {
        let queue = self.queue;
        let rdna = rdna::Token::Reg { queue, compute: true, address: address.into(), value };
        self.put(gfx9::Token::RegCs { queue, address, value }, rdna)
    }

    /// Writes each of `values` to a userdata register.
    pub fn userdata(&mut self, address: u16, values: &[u32]) -> &mut Self {
        let queue = self.queue;
        values.iter().fold(self, |trace, &value| {
            let rdna = rdna::Token::Reg { queue, compute: false, address, value };
            trace.put(gfx9::Token::Reg { queue, write: true, address, value }, rdna)
        })
    }

    /// Sets the GPU address, a multiple of 256, at which the queue's next waves start.
    #[track_caller]
    pub fn program(&mut self, address: u64) -> &mut Self {
        assert!(address.is_multiple_of(256), "a kernel cannot start at {address:#x}");
        self.compute(register::PGM_LO, (address >> 8) as u32);
        self.compute(register::PGM_HI, (address >> 40) as u32)
    }

    /// Describes the next dispatch. LDS counts in 1,280 bytes on gfx950, 1,024 on MI400, else 512.
    pub fn resources(&mut self, resources: &Resources, lds_unit: u32) -> &mut Self {
        for (address, threads) in (register::NUM_THREAD_X..).zip(resources.workgroup_size) {
            self.compute(address, threads);
        }
        let [rsrc1, rsrc2] = resources.registers(self.generation, lds_unit);
        self.compute(register::RSRC1, rsrc1).compute(register::RSRC2, rsrc2)
    }

    /// Launches a dispatch with the registers as they stand.
    pub fn dispatch(&mut self) -> &mut Self {
        let (queue, address) = (self.queue, register::DISPATCH_INITIATOR);
        let initiator = rdna::Token::Initiator { queue, kind: 2, value: 1 };
        self.put(gfx9::Token::RegCs { queue, address, value: 1 }, initiator)
    }

    /// The queue has waited for its waves to end.
    pub fn partial_flush(&mut self) -> &mut Self {
        let (queue, address) = (self.queue, register::NOWHERE);
        let event = rdna::Token::Event { queue, id: 7, bottom_of_pipe: false };
        self.put(gfx9::Token::RegCs { queue, address, value: 7 }, event)
    }

    /// Turns on the protocol that carries markers and clocks.
    pub fn enable_userdata(&mut self) -> &mut Self {
        self.userdata(register::USERDATA2, &[u32::from_le_bytes(*b"\0ROC")])
    }

    /// Writes one packet of a code object marker.
    pub fn marker_packet(&mut self, kind: u32, payload: u32) -> &mut Self {
        self.userdata(register::USERDATA2, &[4 | kind << 8, payload])
    }

    /// Announces a loaded code object.
    pub fn load(&mut self, object: CodeObjectLoad) -> &mut Self {
        self.marker_pair([5, 6], object.id).marker_pair([1, 4], object.size);
        self.marker_pair([2, 3], object.address);
        self.marker_packet(0, u32::from(object.before_trace) << 1)
    }

    /// Announces that a code object is gone.
    pub fn unload(&mut self, id: u64) -> &mut Self {
        self.marker_pair([5, 6], id).marker_packet(0, 1)
    }

    fn marker_pair(&mut self, [low, high]: [u32; 2], value: u64) -> &mut Self {
        self.marker_packet(low, value as u32).marker_packet(high, (value >> 32) as u32)
    }

    /// States the frequency of the real-time clock.
    pub fn realtime_khz(&mut self, khz: u32) -> &mut Self {
        self.userdata(register::USERDATA2, &[6 | khz << 12])
    }

    /// States the cycles between two counter samples.
    pub fn counter_interval(&mut self, cycles: u32) -> &mut Self {
        self.userdata(register::USERDATA2, &[6 | 1 << 8 | cycles << 12])
    }

    /// Samples the real-time clock.
    pub fn realtime(&mut self, clock: u64) -> &mut Self {
        let (low, high) = (clock as u32, (clock >> 32) as u32);
        if self.is_gfx9() {
            self.userdata(register::USERDATA3, &[5, low, high, low])
        } else {
            self.put_rdna(rdna::Token::Realtime(clock))
        }
    }
}
