//! Events and launch flags as AMD's C interface and JSON files number them.

use crate::{CodeObjectId, Cycle, Dispatch, Event, EventKind};

const PLAIN_EVENTS: [(u8, EventKind); 12] = [
    (1, EventKind::PartialFlush),
    (2, EventKind::BottomOfPipeTimestamp),
    (3, EventKind::SaveContext),
    (5, EventKind::CacheFlush),
    (6, EventKind::PacketLoss),
    (9, EventKind::TraceStallBegin),
    (10, EventKind::TraceStallEnd),
    (11, EventKind::TraceFlush),
    (12, EventKind::PowerStallBegin),
    (13, EventKind::PowerStallEnd),
    (16, EventKind::CacheRinse),
    (17, EventKind::MonitorSample),
];
const LOAD: u8 = 7;
const UNLOAD: u8 = 8;

impl Event {
    /// AMD's `type` and `payload`.
    pub fn type_and_payload(&self) -> (u8, u64) {
        match self.kind {
            EventKind::CodeObjectLoad { id, .. } => (LOAD, id.0),
            EventKind::CodeObjectUnload { id } => (UNLOAD, id.0),
            kind => (PLAIN_EVENTS.iter().find(|one| one.1 == kind).map_or(0, |one| one.0), 0),
        }
    }

    /// AMD's `flags`.
    pub fn flags(&self) -> u16 {
        u16::from(self.per_pipe) | u16::from(self.bottom_of_pipe) << 1
    }

    /// The event with AMD's numbers, if its type is known. They give a load no address or size.
    pub fn from_numbers(time: Cycle, r#type: u8, payload: u64, flags: u16) -> Option<Self> {
        let id = CodeObjectId(payload);
        let kind = match r#type {
            LOAD => EventKind::CodeObjectLoad { id, address: 0, size: 0 },
            UNLOAD => EventKind::CodeObjectUnload { id },
            _ => PLAIN_EVENTS.iter().find(|one| one.0 == r#type)?.1,
        };
        let (per_pipe, bottom_of_pipe) = (flags & 1 != 0, flags & 2 != 0);
        Some(Self { per_pipe, bottom_of_pipe, ..Self::new(kind, time, 0) })
    }
}

impl Dispatch {
    /// AMD's `flags`.
    pub fn flags(&self) -> u16 {
        u16::from(self.invalidates_scalar_cache)
            | u16::from(self.invalidates_vector_cache) << 1
            | u16::from(self.restores_context) << 2
            | u16::from(self.uses_scratch) << 3
    }

    /// Sets the fields behind [`flags`](Self::flags).
    pub fn set_flags(&mut self, flags: u16) {
        [
            self.invalidates_scalar_cache,
            self.invalidates_vector_cache,
            self.restores_context,
            self.uses_scratch,
        ] = [1, 2, 4, 8].map(|bit| flags & bit != 0);
    }
}
