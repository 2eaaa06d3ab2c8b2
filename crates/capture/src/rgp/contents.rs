//! What an `.rgp` file holds, whichever container it has. All numbers are little-endian.

use super::counters::DerivedSamples;
use super::gpu::GpuChunk;
use crate::{Error, TraceBytes};

pub(super) const LOAD_EVENT_BYTES: usize = 40;

pub(super) type Hash = [u64; 2];

#[derive(Default)]
pub(super) struct Contents {
    pub streams: Vec<Stream>,
    /// Each ELF file, with its hash if the container has that.
    pub objects: Vec<(TraceBytes, Option<Hash>)>,
    pub events: Vec<LoadEvent>,
    pub gpu: GpuChunk,
    pub counters: Option<Result<DerivedSamples, Error>>,
    /// The other parts that could not be read.
    pub faults: Vec<Error>,
}

/// The trace of one engine.
pub(super) struct Stream {
    pub bytes: TraceBytes,
    pub setup: Setup,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Setup {
    pub engine: u32,
    /// The version of the trace's format; 0 if it is not known.
    pub version: u32,
    pub traced_unit: u32,
}

pub(super) struct LoadEvent {
    pub unload: bool,
    pub base: u64,
    pub hash: Hash,
    pub time: u64,
}

impl LoadEvent {
    /// The containers' records differ only in where the kind of event is.
    pub fn read(record: &[u8], kind_offset: usize) -> Option<Self> {
        Some(Self {
            unload: word(record, kind_offset)? == 1,
            base: long(record, 8)?,
            hash: hash(record, 16)?,
            time: long(record, 32)?,
        })
    }
}

pub(super) fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

pub(super) fn long(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

pub(super) fn hash(bytes: &[u8], offset: usize) -> Option<Hash> {
    Some([long(bytes, offset)?, long(bytes, offset + 8)?])
}
