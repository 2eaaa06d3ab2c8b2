//! Reads a Perfetto trace back, and requires that its slices nest and its flows resolve.

use std::collections::{BTreeMap, HashMap};

use prost::Message;

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = 1)]
    packets: Vec<Packet>,
}

#[derive(Message)]
struct Packet {
    #[prost(int64, tag = 8)]
    time: i64,
    #[prost(uint32, tag = 10)]
    sequence: u32,
    #[prost(message, tag = 11)]
    event: Option<Event>,
    #[prost(message, tag = 12)]
    interned: Option<Interned>,
    #[prost(message, tag = 60)]
    track: Option<Named>,
}

#[derive(Message)]
struct Event {
    #[prost(int32, tag = 9)]
    kind: i32,
    #[prost(uint64, tag = 10)]
    name_id: u64,
    #[prost(uint64, tag = 11)]
    track: u64,
    #[prost(string, tag = 23)]
    name: String,
    #[prost(int64, tag = 30)]
    value: i64,
    #[prost(fixed64, repeated, tag = 47)]
    flows_out: Vec<u64>,
    #[prost(fixed64, repeated, tag = 48)]
    flows_in: Vec<u64>,
}

#[derive(Message)]
struct Interned {
    #[prost(message, repeated, tag = 2)]
    names: Vec<Named>,
}

#[derive(Message)]
struct Named {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(string, tag = 2)]
    name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    pub track: String,
    pub depth: usize,
    pub name: String,
    pub begin: i64,
    pub end: i64,
}

#[derive(Default)]
pub struct Timeline {
    /// In the order of their begins on each track. An instant is a slice of no length.
    pub slices: Vec<Slice>,
    /// The slices at both ends.
    pub flows: Vec<[usize; 2]>,
    /// By the track's name, its times and values.
    pub counters: BTreeMap<String, Vec<(i64, i64)>>,
}

impl Timeline {
    pub fn read(bytes: &[u8]) -> Self {
        let mut timeline = Self::default();
        let (mut names, mut tracks, mut flows) = (HashMap::new(), HashMap::new(), HashMap::new());
        for Packet { time, sequence, event, interned, track } in
            File::decode(bytes).unwrap().packets
        {
            tracks.extend(track.map(|track| (track.id, (track.name, 0, Vec::new()))));
            let fresh = interned.into_iter().flat_map(|interned| interned.names);
            names.extend(fresh.map(|named| ((sequence, named.id), named.name)));
            let Some(event) = event else { continue };
            let (track, now, open) = tracks.get_mut(&event.track).unwrap();
            assert!(std::mem::replace(now, time) <= time, "{track} goes back to {time}");
            let (index, depth) = (timeline.slices.len(), open.len());
            match event.kind {
                1 | 3 => {
                    let name = names.get(&(sequence, event.name_id)).unwrap_or(&event.name).clone();
                    let track = track.clone();
                    timeline.slices.push(Slice { track, depth, name, begin: time, end: time });
                    open.extend((event.kind == 1).then_some(index));
                }
                2 => timeline.slices[open.pop().unwrap()].end = time,
                _ => timeline.counters.entry(track.clone()).or_default().push((time, event.value)),
            }
            event.flows_out.iter().for_each(|&id| assert!(flows.insert(id, index).is_none()));
            let ends = event.flows_in.iter().map(|id| [flows.remove(id).unwrap(), index]);
            timeline.flows.extend(ends);
        }
        assert!(flows.is_empty() && tracks.values().all(|(_, _, open)| open.is_empty()));
        timeline
    }

    pub fn events(&self) -> usize {
        self.slices.len() + self.counters.values().map(Vec::len).sum::<usize>()
    }

    pub fn named(&self, prefix: &str) -> Vec<&Slice> {
        self.slices.iter().filter(|slice| slice.name.starts_with(prefix)).collect()
    }
}
