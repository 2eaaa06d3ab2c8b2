//! The few messages and fields of Perfetto's trace format that we write.
//!
//! The format tells a missing field from a 0, so a field that can be either is an `Option`.

use prost::{Message, Oneof};

/// A file is a list of packets in field 1, so it can be written a packet at a time.
#[derive(Message)]
pub(super) struct Trace {
    #[prost(message, required, tag = 1)]
    pub packet: Packet,
}

/// The sequence starts, with no strings interned yet.
pub(super) const STATE_CLEARED: u32 = 1;
pub(super) const NEEDS_STATE: u32 = 2;

#[derive(Message)]
pub(super) struct Packet {
    #[prost(uint64, optional, tag = 8)]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = 10)]
    pub sequence: u32,
    #[prost(message, optional, tag = 11)]
    pub event: Option<Event>,
    #[prost(message, optional, tag = 12)]
    pub interned: Option<Interned>,
    #[prost(uint32, tag = 13)]
    pub sequence_flags: u32,
    #[prost(message, optional, tag = 60)]
    pub track: Option<TrackDescriptor>,
}

pub(super) const SLICE_BEGIN: i32 = 1;
pub(super) const SLICE_END: i32 = 2;
pub(super) const INSTANT: i32 = 3;
pub(super) const COUNTER: i32 = 4;

#[derive(Message)]
pub(super) struct Event {
    /// The format has a list here, of which this is the only item.
    #[prost(uint64, tag = 3)]
    pub category: u64,
    #[prost(message, repeated, tag = 4)]
    pub annotations: Vec<Annotation>,
    #[prost(int32, tag = 9)]
    pub kind: i32,
    #[prost(uint64, tag = 10)]
    pub interned_name: u64,
    #[prost(uint64, tag = 11)]
    pub track: u64,
    #[prost(string, tag = 23)]
    pub name: String,
    #[prost(int64, optional, tag = 30)]
    pub counter_value: Option<i64>,
    #[prost(fixed64, repeated, packed = "false", tag = 47)]
    pub flows_out: Vec<u64>,
    #[prost(fixed64, repeated, packed = "false", tag = 48)]
    pub flows_in: Vec<u64>,
}

#[derive(Message)]
pub(super) struct Annotation {
    #[prost(uint64, tag = 1)]
    pub interned_name: u64,
    #[prost(oneof = "Value", tags = "3, 7, 17")]
    pub value: Option<Value>,
}

#[derive(Clone, Copy, Oneof)]
pub(super) enum Value {
    #[prost(uint64, tag = 3)]
    Number(u64),
    #[prost(uint64, tag = 7)]
    Address(u64),
    #[prost(uint64, tag = 17)]
    InternedText(u64),
}

#[derive(Message)]
pub(super) struct Interned {
    #[prost(message, repeated, tag = 1)]
    pub categories: Vec<InternedString>,
    #[prost(message, repeated, tag = 2)]
    pub event_names: Vec<InternedString>,
    #[prost(message, repeated, tag = 3)]
    pub annotation_names: Vec<InternedString>,
    #[prost(message, repeated, tag = 29)]
    pub texts: Vec<InternedString>,
}

#[derive(Message)]
pub(super) struct InternedString {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    #[prost(string, required, tag = 2)]
    pub text: String,
}

/// A track's children are in the order of their ranks.
pub(super) const BY_RANK: i32 = 3;

#[derive(Message)]
pub(super) struct TrackDescriptor {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(uint64, tag = 5)]
    pub parent: u64,
    #[prost(message, optional, tag = 8)]
    pub counter: Option<CounterDescriptor>,
    #[prost(int32, tag = 11)]
    pub child_order: i32,
    #[prost(int32, tag = 12)]
    pub rank: i32,
}

#[derive(Message)]
pub(super) struct CounterDescriptor {}
