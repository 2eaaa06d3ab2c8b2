//! Register writes, which mean the same on every generation: the compute registers that describe a
//! dispatch, and the profiler's packets.

mod map;
mod objects;
mod replay;
mod userdata;

pub(crate) use objects::LoadedObjects;
pub(crate) use replay::Replayed;
pub(crate) use userdata::Effect;
use userdata::Userdata;

use crate::bits::bits;
use crate::{Cycle, Dispatch, Pc, Program};

const NUM_THREAD_X: u16 = 0x07;
const NUM_THREAD_Z: u16 = 0x09;
const PROGRAM_LOW: u16 = 0x0C;
const PROGRAM_HIGH: u16 = 0x0D;
const PACKET_LOW: u16 = 0x0E;
const PACKET_HIGH: u16 = 0x0F;
const RSRC1: u16 = 0x12;
const RSRC2: u16 = 0x13;
const RSRC3: u16 = 0x2D;

const QUEUES: usize = 8;

/// A hardware queue: a micro engine and one of its four pipes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Queue {
    pub me: u8,
    pub pipe: u8,
}

impl Queue {
    fn index(self) -> usize {
        usize::from((self.me & 1) << 2 | self.pipe & 3)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    pub queue: Queue,
    pub address: u16,
    pub value: u32,
}

/// The units in which a generation's registers count a dispatch's resources.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResourceUnits {
    pub vgprs: u32,
    /// `None` where every wave gets 128.
    pub sgprs: Option<u32>,
    pub lds_bytes: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct QueueRegisters {
    program: u64,
    packet: u64,
    /// The number of the queue's latest dispatch.
    dispatch: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Registers {
    queues: [QueueRegisters; QUEUES],
    workgroup_size: [u32; 3],
    resources: [u32; 3],
    dispatches: u32,
    userdata: Userdata,
    pub objects: LoadedObjects,
}

fn set_half(pair: &mut u64, high: bool, value: u32) {
    let shift = if high { 32 } else { 0 };
    *pair = *pair & !(0xFFFF_FFFF << shift) | u64::from(value) << shift;
}

impl Registers {
    #[inline(always)]
    pub fn write_compute(&mut self, Write { queue, address, value }: Write) {
        let queue = &mut self.queues[queue.index()];
        match address {
            NUM_THREAD_X..=NUM_THREAD_Z => {
                self.workgroup_size[usize::from(address - NUM_THREAD_X)] = value;
            }
            PROGRAM_LOW | PROGRAM_HIGH => {
                set_half(&mut queue.program, address == PROGRAM_HIGH, value);
            }
            PACKET_LOW | PACKET_HIGH => set_half(&mut queue.packet, address == PACKET_HIGH, value),
            RSRC1 => self.resources[0] = value,
            RSRC2 => self.resources[1] = value,
            RSRC3 => self.resources[2] = value,
            _ => {}
        }
    }

    #[inline(always)]
    pub fn write_userdata(&mut self, write: Write, gfx9: bool) -> Option<Effect> {
        self.userdata.write(write, gfx9, &mut self.objects)
    }

    pub fn realtime_frequency(&self) -> u64 {
        self.userdata.realtime_frequency
    }

    /// Where the waves that `queue` launches start.
    pub fn entry(&self, queue: Queue) -> Pc {
        self.objects.translate(bits(self.queues[queue.index()].program << 8, 47, 0))
    }

    pub fn latest_dispatch(&self, queue: Queue) -> Option<u32> {
        self.queues[queue.index()].dispatch
    }

    pub fn launch(
        &mut self,
        queue: Queue,
        (time, offset): (Cycle, u64),
        units: ResourceUnits,
        program: &mut dyn Program,
    ) -> Dispatch {
        self.queues[queue.index()].dispatch = Some(self.dispatches);
        self.dispatches = self.dispatches.saturating_add(1);
        let entry = self.entry(queue);
        let rsrc1 = |high, low| bits(self.resources[0].into(), high, low) as u32;
        let rsrc2 = |high, low| bits(self.resources[1].into(), high, low) as u32;
        let lds_bytes = match rsrc2(23, 15) {
            0 => 0,
            count => count.saturating_mul(program.lds_unit(entry).unwrap_or(units.lds_bytes)),
        };
        Dispatch {
            time,
            me: queue.me,
            pipe: queue.pipe,
            entry,
            packet_address: self.queues[queue.index()].packet,
            workgroup_size: self.workgroup_size,
            user_sgprs: rsrc2(5, 1) as u16,
            vgprs: units.vgprs * (rsrc1(5, 0) + 1),
            sgprs: units.sgprs.map_or(128, |unit| unit * (rsrc1(9, 7) + 1)),
            lds_bytes,
            invalidates_scalar_cache: rsrc1(10, 10) == 1,
            invalidates_vector_cache: rsrc1(11, 11) == 1,
            restores_context: rsrc1(14, 14) == 1,
            uses_scratch: rsrc2(0, 0) == 1,
            offset,
        }
    }
}
