//! The packets in which the profiler describes the traced process.
//!
//! A packet is a header word (opcode in bits 0-7, type in 8-11, data in 12-31) and its payload
//! words, written one by one to a user-data register.

use super::objects::{LoadedObjects, Marker};
use super::{QUEUES, Write, set_half};
use crate::EventKind;

/// `USERDATA2`, which carries code-object markers and facts about the agent.
pub(crate) const PACKET_REGISTER: u16 = 0xC342;
/// `USERDATA3`, which carries real-time samples on gfx9.
pub(crate) const CLOCK_REGISTER: u16 = 0xC343;
/// The bytes `\0ROC`, which announce the protocol.
pub(crate) const ENABLE_WORD: u32 = 0x434F_5200;

pub(crate) const CODE_OBJECT: u8 = 4;
const FULL_TIMESTAMP: u8 = 5;
const AGENT_INFO: u8 = 6;
const LOW_TIMESTAMP: u8 = 7;

/// What a write amounts to.
pub(crate) enum Effect {
    Event(EventKind),
    CounterInterval(u32),
    Realtime(u64),
}

fn split(header: u32) -> (u8, u8, u32) {
    (header as u8, (header >> 8) as u8 & 15, header >> 12)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Userdata {
    pub enabled: bool,
    /// In Hz; 0 until the trace gives it.
    pub realtime_frequency: u64,
    /// The type of the code-object packet whose payload comes next.
    pub awaited: Option<u8>,
    pub staged: [Marker; QUEUES],
    clock: ClockReader,
}

impl Userdata {
    #[inline(always)]
    pub fn write(
        &mut self,
        write: Write,
        gfx9: bool,
        objects: &mut LoadedObjects,
    ) -> Option<Effect> {
        match write.address {
            PACKET_REGISTER => match self.awaited.take() {
                Some(kind) => self.marker_word(kind, write, objects).map(Effect::Event),
                None => self.header(write.value, gfx9),
            },
            CLOCK_REGISTER if gfx9 && self.enabled => {
                self.clock.write(write.value).map(Effect::Realtime)
            }
            _ => None,
        }
    }

    fn header(&mut self, word: u32, gfx9: bool) -> Option<Effect> {
        let packet = split(word);
        // Some rocprofv3 versions write gfx9 markers without the enable word.
        self.enabled |= word == ENABLE_WORD || gfx9 && matches!(packet, (CODE_OBJECT, 1..=6, 0));
        match packet {
            _ if !self.enabled => {}
            (CODE_OBJECT, kind, 0) if kind != 7 => self.awaited = Some(kind),
            (AGENT_INFO, 0, kilohertz) => self.realtime_frequency = u64::from(kilohertz) * 1000,
            (AGENT_INFO, 1, cycles) => return Some(Effect::CounterInterval(cycles)),
            _ => {}
        }
        None
    }

    fn marker_word(
        &mut self,
        kind: u8,
        write: Write,
        objects: &mut LoadedObjects,
    ) -> Option<EventKind> {
        let staged = &mut self.staged[write.queue.index()];
        let value = write.value;
        match kind {
            0 => {
                let id = if value >> 2 == 0 { staged.id } else { u64::from(value >> 2) };
                return match value & 1 {
                    0 => objects.load(Marker { id, ..*staged }, value & 2 != 0),
                    _ => objects.unload(id),
                };
            }
            1 | 4 => set_half(&mut staged.size, kind == 4, value),
            2 | 3 => set_half(&mut staged.address, kind == 3, value),
            5 | 6 => set_half(&mut staged.id, kind == 6, value),
            _ => {}
        }
        None
    }
}

/// Reads the 64-bit real-time clock from 32-bit words: low half, high half, low half again.
#[derive(Clone, Debug, Default)]
struct ClockReader {
    /// Payload words left in the packet.
    remaining: u32,
    /// The number of the remaining words that are read. The later words of a longer packet are
    /// skipped.
    wanted: u32,
    is_timestamp: bool,
    base: u32,
    high: u32,
    sample: u32,
}

impl ClockReader {
    fn write(&mut self, word: u32) -> Option<u64> {
        if self.remaining == 0 {
            let (opcode, _, length) = split(word);
            let default_length = match opcode {
                FULL_TIMESTAMP => 3,
                LOW_TIMESTAMP => {
                    self.base = self.sample;
                    1
                }
                _ => 0,
            };
            self.remaining = if length == 0 { default_length } else { length };
            self.wanted = default_length.min(self.remaining);
            self.is_timestamp = default_length != 0;
            return None;
        }
        match self.wanted {
            3 => self.base = word,
            2 => self.high = word,
            1 => self.sample = word,
            _ => {}
        }
        self.wanted = self.wanted.saturating_sub(1);
        self.remaining -= 1;
        if self.remaining > 0 || !self.is_timestamp {
            return None;
        }
        if self.sample < self.base {
            self.high = self.high.wrapping_add(1);
        }
        Some(u64::from(self.high) << 32 | u64::from(self.sample))
    }
}
