//! A sequence of packets, which names each string once and then refers to it by number.

use std::collections::HashMap;
use std::io::{self, Write};

use prost::Message;
use wavesight_sqtt::Cycle;

use super::proto::{self, Event, Interned, InternedString, Packet, Trace, TrackDescriptor};
use crate::spill::Stream;

/// The kinds of string, each with numbers of its own.
#[derive(Clone, Copy)]
pub(super) enum Table {
    Categories,
    EventNames,
    AnnotationNames,
    Texts,
}

pub(super) struct Sequence<'a> {
    id: u32,
    /// Nothing is written after the first fault.
    stream: io::Result<Stream<'a>>,
    bytes: Vec<u8>,
    ids: [HashMap<String, u64>; 4],
    /// What the next packet has to define.
    fresh: Option<Interned>,
}

impl<'a> Sequence<'a> {
    pub fn new(id: u32, stream: Stream<'a>) -> Self {
        let (bytes, ids, fresh) = Default::default();
        let mut sequence = Self { id, stream: Ok(stream), bytes, ids, fresh };
        sequence.send(Packet { sequence_flags: proto::STATE_CLEARED, ..Packet::default() });
        sequence
    }

    pub fn intern(&mut self, table: Table, text: &str) -> u64 {
        let ids = &mut self.ids[table as usize];
        if let Some(&id) = ids.get(text) {
            return id;
        }
        let (id, fresh) = (ids.len() as u64 + 1, self.fresh.get_or_insert_default());
        ids.insert(text.into(), id);
        let list = match table {
            Table::Categories => &mut fresh.categories,
            Table::EventNames => &mut fresh.event_names,
            Table::AnnotationNames => &mut fresh.annotation_names,
            Table::Texts => &mut fresh.texts,
        };
        list.push(InternedString { id, text: text.into() });
        id
    }

    pub fn track(&mut self, track: TrackDescriptor) {
        self.send(Packet { track: Some(track), ..Packet::default() });
    }

    /// Gives `event` back, so that its lists can be used again.
    pub fn event(&mut self, time: Cycle, event: Event) -> Event {
        let packet = Packet {
            timestamp: Some(time as u64),
            event: Some(event),
            interned: self.fresh.take(),
            sequence_flags: proto::NEEDS_STATE,
            ..Packet::default()
        };
        self.send(packet).event.unwrap_or_default()
    }

    fn send(&mut self, packet: Packet) -> Packet {
        let trace = Trace { packet: Packet { sequence: self.id, ..packet } };
        self.bytes.clear();
        if let Ok(stream) = &mut self.stream {
            let encoded = trace.encode(&mut self.bytes).map_err(io::Error::from);
            if let Err(fault) = encoded.and_then(|()| stream.write_all(&self.bytes)) {
                self.stream = Err(fault);
            }
        }
        trace.packet
    }

    pub fn copy_to(self, out: &mut dyn Write) -> io::Result<()> {
        self.stream?.copy_to(out)
    }
}
